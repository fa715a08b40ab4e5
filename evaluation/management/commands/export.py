from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from corpus.base.errors import Refusal
from corpus.management import base
from corpus.projects.projects import find_project
from evaluation.models import Release
from evaluation.releases import folders, reports
from evaluation.releases.contents import Options
from evaluation.releases.making import ReleaseRequest, find_release, make_release
from evaluation.releases.writers import FORMATS


class Command(base.Command):
    help = "Make a release of the finals, and write it to a folder: train.json, test.json and a dataset card."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument(
            "--format",
            action="append",
            default=[],
            dest="formats",
            metavar="NAME",
            help=f"{', '.join(FORMATS)} or all; may be repeated",
        )
        parser.add_argument("--name", default="", help="default: v1, v2, …")
        parser.add_argument(
            "--ratio", default="", help="such as 8:2 or 8:1:1; default: the project's last, at first 8:2"
        )
        parser.add_argument("--seed", type=int)
        parser.add_argument("--afresh", action="store_true", help="forget the sides that earlier releases gave")
        parser.add_argument("--by-sentence", action="store_true", help="split as the papers do, and report the leak")
        parser.add_argument("--keep-personal-data", action="store_true", dest="keep_personal")
        parser.add_argument("--real-names", action="store_true", help="reviewers' usernames, not pseudonyms")
        parser.add_argument("--release", metavar="NAME", help="write this earlier release again, and make none")

    def handle(self, project: str, out: Path, **given: Any) -> None:
        found, began = find_project(project), timezone.now()
        if out.exists() and not out.is_dir():
            raise Refusal(f"--out must be a folder, and {out} is a file.")
        names = [name.strip() for listed in given["formats"] for name in listed.lower().split(",")]
        options = Options(
            list(FORMATS) if "all" in names else names,
            given["by_sentence"],
            given["keep_personal"],
            given["real_names"],
        )
        order = ReleaseRequest(options, given["name"], given["ratio"], given["seed"], given["afresh"])
        if given["release"] and order != ReleaseRequest(Options([])):
            raise Refusal("A release never changes, so --release goes with --out alone.")
        release = find_release(found, given["release"]) if given["release"] else make_release(found, None, order)
        folders.copy_to(release, out)
        self._report(release, out, unchanged=release.created_at < began and not given["release"])

    def _report(self, release: Release, out: Path, unchanged: bool) -> None:
        for file in (file for file in release.files if "records" in file):
            self.stdout.write(f"{out / file['name']}: {file['records']} records")
        self.say(f"Release {release.name}{', unchanged' * unchanged}, SHA-256 {release.sha256}")
        for reason, count in reports.left_out(release):
            self.say(f"Left out: {count} ({reason})")
        findings = (finding for _clean, finding in reports.leaks(release))
        for line in (*findings, reports.personal_data(release), *reports.warnings(release)):
            self.say(line)
