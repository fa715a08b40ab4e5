from argparse import ArgumentParser
from typing import Any

from corpus import commands
from corpus.language import excerpt
from corpus.models import Document
from corpus.projects import find_project
from corpus.records import MAX_SENTENCE, check_text
from corpus.refusal import Refusal
from evaluation import erasure, holders


class Command(commands.Command):
    help = "Erase a document for good, with its reviews and all that quotes it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("document", help="its name")
        parser.add_argument("--yes", action="store_true", help="do it; without this, it only says what would go")

    def handle(self, project: str, document: str, yes: bool, **options: Any) -> None:
        found = Document.objects.of(find_project(project)).filter(name=check_text(document, MAX_SENTENCE)).first()
        if found is None:
            raise Refusal(f"There is no document named “{excerpt(document)}”.")
        if not yes:
            family = erasure.family_of(found)
            going = [f"{one.name} ({one.size} sentences)" for one in family]
            going += (f"release {r.name}" for r in erasure.releases_with(found.project, [one.pk for one in family]))
            raise Refusal(f"This would delete {', '.join(going)}. Add --yes to do it.")
        done = erasure.erase(found, None)
        self.stdout.write(f"Sentences erased: {done.sentences}. Lines that quoted them elsewhere: {done.lines}.")
        left = holders.after(done)
        self.stdout.write(f"Releases whose files were deleted: {', '.join(done.releases) or 'none'}")
        self.stdout.write(f"Trained models that still hold it: {', '.join(left.models) or 'none'}")
        self.stdout.write(f"Backups that still hold it: {', '.join(left.backups) or 'none'}")
        self.say("Delete the original files, and any copies of those releases, yourself.")
