"""Consent belongs to the speaker, so it holds for every part, version and copy of a transcript."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from annotation import gate
from annotation.documents import context_speakers, withheld_copies
from annotation.models import SentenceState
from corpus.base.errors import Conflict
from corpus.base.i18n import _, short_list
from corpus.models import Document, Project
from corpus.models.documents import DocumentQuerySet
from corpus.text.consent import GIVEN, WITHDRAWN
from corpus.text.records import new_transcript_id


@dataclass(frozen=True, slots=True)
class ConsentChange:
    """What a new consent did, by the names of documents."""

    withdrawn: tuple[str, ...] = ()
    given_back: tuple[str, ...] = ()
    held_by: tuple[str, ...] = ()  # their own withdrawal stands, so nothing was given back
    copies: int = 0  # sentences of other transcripts


def transcript_of(document: Document) -> DocumentQuerySet:
    return Document.objects.of(document.project).filter(transcript=document.transcript).order_by("pk")


def record(project: Project, document: Document, consent: str) -> ConsentChange:
    """Sets the consent of the whole transcript. A withdrawal ends only on the document that it was recorded for."""
    withdraws = consent == WITHDRAWN
    with transaction.atomic():
        project.lock()
        document.refresh_from_db(fields=["transcript"])
        documents = transcript_of(document)
        if documents.filter(erasing=True).exists() and not withdraws:
            raise Conflict(_("“{name}” is being erased, so its consent stays withdrawn.", name=document.name))
        this_document = documents.filter(pk=document.pk)
        others = documents.exclude(pk=document.pk)
        if not withdraws and (held_by := tuple(withdrawing(others).values_list("name", flat=True))):
            this_document.update(consent_inherited=True)
            return ConsentChange(held_by=held_by)
        changed = [version for version in documents.all() if gate.is_withdrawn(version) != withdraws]
        others.exclude(consent=consent).update(consent=consent, consent_inherited=bool(consent))
        this_document.update(consent=consent, consent_inherited=False)
        if not changed:
            return ConsentChange()
        gate.note_withholding(project)
        names = tuple(version.name for version in changed)
        sentences = SentenceState.unfiltered.filter(run__document__in=changed)
        if withdraws:
            copies = withheld_copies.withhold_copies_of(project, sentences)
            return ConsentChange(withdrawn=names, copies=copies)
        released = withheld_copies.release_copies_of(project, sentences.exclude(gate.SENSITIVE))
        context_speakers.apply_to(project, released)
        # While these were withdrawn, they were not searched for copies of other withheld text.
        withheld_copies.exclude(project, withheld_copies.find_among(project, sentences))
        return ConsentChange(given_back=names)


def separate(document: Document, consent: str | None = None) -> list[ConsentChange]:
    """Gives a transcript of its own to a document that only looks like the others. `consent` is recorded for it alone.

    A consent stays where it was recorded, and a withdrawal still covers the sentences that copy that document.
    """
    project = document.project
    with transaction.atomic():
        project.lock()
        document.refresh_from_db()
        if document.erasing:
            raise Conflict(_("“{name}” is being erased, so its consent stays withdrawn.", name=document.name))
        other = transcript_of(document).exclude(pk=document.pk).first()
        if other:
            document.transcript = new_transcript_id()
            document.save(update_fields=["transcript"])
        changes = []
        if consent is not None:
            changes.append(record(project, document, consent))
        if other:
            for separated in (document, other):
                if orphan := _inheriting_from_nobody(separated):
                    changes.append(record(project, orphan, ""))
        return changes


def _inheriting_from_nobody(document: Document) -> Document | None:
    """A document of this transcript that has inherited its consent from one that is no longer part of it."""
    documents = transcript_of(document)
    inheriting = documents.filter(consent_inherited=True, consent__in=(GIVEN, WITHDRAWN)).first()
    if inheriting and not documents.filter(consent=inheriting.consent, consent_inherited=False).exists():
        return inheriting
    return None


def withdrawing(documents: DocumentQuerySet) -> DocumentQuerySet:
    """The documents that a withdrawal was recorded for, as against those that inherit one."""
    return documents.filter(consent=WITHDRAWN, consent_inherited=False)


def in_words(changes: Sequence[ConsentChange]) -> list[str]:
    notes = []
    if withdrawn := [name for change in changes for name in change.withdrawn]:
        notes.append(_("Consent is withdrawn for: {names}.", names=short_list(withdrawn)))
    if count := sum(change.copies for change in changes):
        notes.append(_("Sentences in other documents that copy their text are now withheld too: {n}.", n=count))
    if given_back := [name for change in changes for name in change.given_back]:
        notes.append(_("Consent is no longer withdrawn for: {names}.", names=short_list(given_back)))
    held_by = [name for change in changes for name in change.held_by if name not in given_back]
    if held_by:
        notes.append(
            _(
                "Consent stays withdrawn, because it was withdrawn for the same transcript under: {names}.",
                names=short_list(list(dict.fromkeys(held_by))),
            )
        )
    return notes
