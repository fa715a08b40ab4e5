"""Consent belongs to the speaker, so it holds for every part, version and copy of a transcript."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction

from annotation import copies, gate, speakers
from annotation.models import SentenceState
from corpus.about import WITHDRAWN
from corpus.language import _, some_of
from corpus.models import Document, Project
from corpus.models.documents import Documents
from corpus.refusal import Conflict


@dataclass(frozen=True, slots=True)
class Change:
    """What a new consent did, by the names of documents."""

    withdrawn: tuple[str, ...] = ()
    given_back: tuple[str, ...] = ()
    copies: int = 0  # sentences of other transcripts


def transcript_of(document: Document) -> Documents:
    return Document.objects.of(document.project).filter(transcript=document.transcript).order_by("pk")


def record(project: Project, document: Document, consent: str) -> Change:
    with transaction.atomic():
        project.lock()
        documents = transcript_of(document)
        if documents.filter(erasing=True).exists() and consent != WITHDRAWN:
            raise Conflict(_("“{name}” is being erased, so its consent stays withdrawn.", name=document.name))
        turned = [one for one in documents if gate.is_withdrawn(one) != (consent == WITHDRAWN)]
        documents.update(consent=consent)
        if not turned:
            return Change()
        gate.note_withholding(project)
        names, sentences = tuple(one.name for one in turned), SentenceState.unfiltered.filter(run__document__in=turned)
        if consent == WITHDRAWN:
            return Change(withdrawn=names, copies=copies.withhold_copies_of(project, sentences))
        released = copies.release_copies_of(project, sentences.exclude(gate.SENSITIVE))
        speakers.apply_to(project, released)
        # While it was withdrawn, nothing looked in it for copies of what else is withheld.
        copies.exclude(project, copies.find_among(project, sentences))
        return Change(given_back=names)


def in_words(changes: Iterable[Change]) -> list[str]:
    changes, notes = list(changes), []
    if withdrawn := [name for change in changes for name in change.withdrawn]:
        notes.append(_("Consent is withdrawn for: {names}.", names=some_of(withdrawn)))
    if count := sum(change.copies for change in changes):
        notes.append(_("Sentences of other documents that copy their text, and are now withheld too: {n}.", n=count))
    if given_back := [name for change in changes for name in change.given_back]:
        notes.append(_("Consent is no longer withdrawn for: {names}.", names=some_of(given_back)))
    return notes
