import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from corpus import commands
from corpus.projects import find_project
from corpus.refusal import Refusal
from evaluation import releases


class Command(commands.Command):
    help = "Make a release of the finals, and write its train.json and test.json."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--format", choices=["coas2w"], default="coas2w")

    def handle(self, project: str, out: Path, **options: Any) -> None:
        found = find_project(project)
        if out.exists() and not out.is_dir():
            raise Refusal(f"--out must be a folder, and {out} is a file.")
        release = releases.make_release(found)
        out.mkdir(parents=True, exist_ok=True)
        # Copied under other names first, so that a full disk leaves no new train.json beside an old test.json.
        copies = {out / file["name"]: out / f".{file['name']}.part" for file in release.files}
        try:
            for target, copy in copies.items():
                shutil.copyfile(release.folder / target.name, copy)
            for (target, copy), file in zip(copies.items(), release.files, strict=True):
                copy.replace(target)
                self.stdout.write(f"{target}: {file['records']} records")
        finally:
            for copy in copies.values():
                copy.unlink(missing_ok=True)
        for reason, count in releases.left_out(release):
            self.say(f"Left out: {count} ({reason})")
        if release.unlabelled:
            self.say(f"{release.unlabelled} finals were imported without labels, so their error_type is empty.")
        if not all(file["records"] for file in release.files):
            self.say("There are too few finals to fill both files without sharing context between them.")
