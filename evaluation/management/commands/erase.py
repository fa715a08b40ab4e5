"""`chengwen erase`: erases a document, or finishes an erasure that was cut short."""

from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import excerpt
from corpus.management import base
from corpus.models import Document
from corpus.projects.projects import find_project
from corpus.text.records import MAX_SENTENCE, validate_text
from evaluation.erasure import erasing, remaining_copies
from evaluation.erasure.scope import ErasureScope, sample_texts, scope_of
from evaluation.models import Erasure


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project_name", metavar="project")
        parser.add_argument("document_name", metavar="document", help="its name")
        parser.add_argument("--yes", action="store_true", help="erase it; otherwise only list what would be deleted")

    def handle(self, project_name: str, document_name: str, yes: bool, **options: Any) -> None:
        project = find_project(project_name, even_archived=True)
        document = Document.objects.of(project).filter(name=validate_text(document_name, MAX_SENTENCE)).first()
        if document:
            if not yes:
                raise Refusal(f"This would delete {', '.join(_describe(scope_of(document)))}. Add --yes to do it.")
            self._report(erasing.erase(document, None))
            return
        # A document's name is deleted with its rows. So any name finishes the erasures whose rows are already gone.
        unfinished = project.erasures.filter(done=False).exclude(deleted_at=None).order_by("pk")
        if not yes or not unfinished:
            raise Refusal(f"There is no document named “{excerpt(document_name)}”.")
        for erasure in unfinished:
            erasing.finish(erasure)
        self._report(erasure)

    def _report(self, erasure: Erasure) -> None:
        remaining = remaining_copies.after(erasure)
        self.stdout.write(f"Sentences erased: {erasure.sentences}. Lines that quoted them elsewhere: {erasure.lines}.")
        self.stdout.write(f"Releases whose files were deleted: {', '.join(erasure.releases) or 'none'}")
        self.stdout.write(f"Trained models that still contain it: {', '.join(remaining.models) or 'none'}")
        self.stdout.write(f"Backups that still contain it: {', '.join(remaining.backups) or 'none'}")
        self.say("Delete the original files, and any copies of those releases, yourself.")
        if not erasure.done:
            raise Refusal(
                "The text is still in the database's files, because another program is reading the database. "
                "Run this again when that has ended."
            )


def _describe(scope: ErasureScope) -> Iterator[str]:
    for document in scope.documents:
        yield f"{document.name} ({document.size} sentences)"
    for document, sentence_ids in scope.partial_copies.items():
        first_copy, *_others = sample_texts(sentence_ids)
        recording = " and its whole recording" if document.media else ""
        yield f"{len(sentence_ids)} copied sentences of {document.name} (“{excerpt(first_copy)}”){recording}"
    for release in scope.releases:
        yield f"release {release.name}"
    for path in remaining_copies.upgrade_copies():
        yield path.name
