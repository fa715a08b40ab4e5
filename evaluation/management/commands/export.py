"""`chengwen export`: makes a release, or takes an earlier one, and copies it to a folder."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from corpus.base.errors import Refusal
from corpus.management import base
from corpus.projects.projects import find_project
from evaluation.models import Release
from evaluation.releases import folders, reports
from evaluation.releases.changes import finding, wording
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.publishing import ReleaseRequest, find_release, make_release
from evaluation.releases.writers import FORMATS


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project_name", metavar="project")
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
        parser.add_argument("--afresh", action="store_true", help="ignore the splits of earlier releases")
        parser.add_argument("--by-sentence", action="store_true", help="split as the papers do, and report the leak")
        parser.add_argument("--subject-only", action="store_true", help="interviewers and narrators are only context")
        parser.add_argument("--clips", action="store_true", help="each record's sound; voices identify people")
        parser.add_argument("--keep-personal-data", action="store_true", dest="keep_personal")
        parser.add_argument("--real-names", action="store_true", help="reviewers' usernames, not pseudonyms")
        parser.add_argument("--release", metavar="NAME", help="write out this earlier release; make no new one")

    def handle(self, project_name: str, out: Path, **flags: Any) -> None:
        project = find_project(project_name, even_archived=bool(flags["release"]))
        if out.exists() and not out.is_dir():
            raise Refusal(f"--out must be a folder, and {out} is a file.")
        request = _read_flags(flags)
        if flags["release"]:
            if request != ReleaseRequest(ReleaseOptions(formats=[])):  # as it is without any flag
                raise Refusal("A release never changes, so --release goes with --out alone.")
            release = find_release(project, flags["release"])
            unchanged = False
        else:
            started_at = timezone.now()
            release = make_release(project, None, request)
            unchanged = release.created_at < started_at
        folders.copy_to(release, out)
        self._report(release, out, unchanged)

    def _report(self, release: Release, out: Path, unchanged: bool) -> None:
        for file in release.files:
            if "records" in file:
                self.stdout.write(f"{out / file['name']}: {file['records']} records")
        title = f"{release.name}, unchanged" if unchanged else release.name
        self.say(f"Release {title}, SHA-256 {release.sha256}")
        if changes := release.report.get(finding.REPORT_KEY):
            since = release.project.releases.get(pk=changes["since"]).name
            counts = [f"{name.lower()}: {number}" for _kind, name, number in wording.kind_counts(changes["sentences"])]
            self.say(f"Since {since}: {', '.join(counts) or 'no sentence has changed'}")
        if speakers := reports.speakers(release):
            self.say(speakers)
        for reason, count in reports.left_out(release):
            self.say(f"Left out: {count} ({reason})")
        if clips := reports.clips(release):
            self.say(clips)
        for reason, count in reports.without_clips(release):
            self.say(f"Without a clip: {count} ({reason})")
        for leak in reports.leaks(release):
            self.say(leak.message)
        self.say(reports.personal_data(release))
        for warning in reports.warnings(release):
            self.say(warning)


def _read_flags(flags: dict[str, Any]) -> ReleaseRequest:
    formats = [name.strip() for names in flags["formats"] for name in names.lower().split(",")]
    options = ReleaseOptions(
        formats=list(FORMATS) if "all" in formats else formats,
        by_sentence=flags["by_sentence"],
        keep_personal=flags["keep_personal"],
        real_names=flags["real_names"],
        subject_only=flags["subject_only"],
        clips=flags["clips"],
    )
    return ReleaseRequest(options, name=flags["name"], ratio=flags["ratio"], seed=flags["seed"], afresh=flags["afresh"])
