from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import excerpt
from corpus.management import base
from corpus.models import Document
from corpus.projects.projects import find_project
from corpus.text.records import MAX_SENTENCE, check_text
from evaluation.erasure import erasing, remaining_copies


class Command(base.Command):
    help = "Erase a document for good, with its reviews and all that quotes it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("document", help="its name")
        parser.add_argument("--yes", action="store_true", help="do it; without this, it only says what would go")

    def handle(self, project: str, document: str, yes: bool, **options: Any) -> None:
        own = find_project(project)
        found = Document.objects.of(own).filter(name=check_text(document, MAX_SENTENCE)).first()
        # Its name went with its rows, so an erasure that only has the files left is known by that alone.
        unfinished = own.erasures.filter(done=False).exclude(deleted_at=None).order_by("pk")
        if found and not yes:
            raise Refusal(f"This would delete {', '.join(_going(erasing.reach_of(found)))}. Add --yes to do it.")
        if found:
            done = erasing.erase(found, None)
        elif yes and unfinished:
            *_earlier, done = map(erasing.finish, unfinished)
        else:
            raise Refusal(f"There is no document named “{excerpt(document)}”.")
        self.stdout.write(f"Sentences erased: {done.sentences}. Lines that quoted them elsewhere: {done.lines}.")
        left = remaining_copies.after(done)
        self.stdout.write(f"Releases whose files were deleted: {', '.join(done.releases) or 'none'}")
        self.stdout.write(f"Trained models that still hold it: {', '.join(left.models) or 'none'}")
        self.stdout.write(f"Backups that still hold it: {', '.join(left.backups) or 'none'}")
        self.say("Delete the original files, and any copies of those releases, yourself.")
        if not done.done:
            raise Refusal(
                "The text is still in the database's files, because another program is reading the database. "
                "Run this again when that has ended."
            )


def _going(reach: erasing.Reach) -> Iterator[str]:
    yield from (f"{one.name} ({one.size} sentences)" for one in reach.documents)
    for one, copied in reach.copies.items():
        recording = " and its whole recording" * bool(one.media)
        yield f"{len(copied)} copied sentences of {one.name} (“{excerpt(erasing.samples(copied)[0])}”){recording}"
    yield from (f"release {release.name}" for release in reach.releases)
    yield from (path.name for path in remaining_copies.upgrade_copies())
