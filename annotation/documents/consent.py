"""Consent belongs to the speaker, so it holds for every part, version and copy of a transcript."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction

from annotation import gate
from annotation.documents import context_speakers, withheld_copies
from annotation.models import SentenceState
from corpus.base.errors import Conflict
from corpus.base.i18n import _, some_of
from corpus.formats.metadata_parsing import GIVEN, WITHDRAWN
from corpus.models import Document, Project
from corpus.models.documents import Documents
from corpus.text.records import new_transcript_id


@dataclass(frozen=True, slots=True)
class Change:
    """What a new consent did, by the names of documents."""

    withdrawn: tuple[str, ...] = ()
    given_back: tuple[str, ...] = ()
    held_by: tuple[str, ...] = ()  # their own withdrawal stands, so nothing was given back
    copies: int = 0  # sentences of other transcripts


def transcript_of(document: Document) -> Documents:
    return Document.objects.of(document.project).filter(transcript=document.transcript).order_by("pk")


def record(project: Project, document: Document, consent: str) -> Change:
    """A withdrawal ends only on the document that it was recorded for."""
    with transaction.atomic():
        project.lock()
        document.refresh_from_db(fields=["transcript"])
        documents = transcript_of(document)
        if documents.filter(erasing=True).exists() and consent != WITHDRAWN:
            raise Conflict(_("“{name}” is being erased, so its consent stays withdrawn.", name=document.name))
        own, others = documents.filter(pk=document.pk), documents.exclude(pk=document.pk)
        if consent != WITHDRAWN and (held_by := tuple(withdrawing(others).values_list("name", flat=True))):
            own.update(consent_inherited=True)
            return Change(held_by=held_by)
        turned = [one for one in documents.all() if gate.is_withdrawn(one) != (consent == WITHDRAWN)]
        others.exclude(consent=consent).update(consent=consent, consent_inherited=bool(consent))
        own.update(consent=consent, consent_inherited=False)
        if not turned:
            return Change()
        gate.note_withholding(project)
        names, sentences = tuple(one.name for one in turned), SentenceState.unfiltered.filter(run__document__in=turned)
        if consent == WITHDRAWN:
            return Change(withdrawn=names, copies=withheld_copies.withhold_copies_of(project, sentences))
        released = withheld_copies.release_copies_of(project, sentences.exclude(gate.SENSITIVE))
        context_speakers.apply_to(project, released)
        # While it was withdrawn, nothing looked in it for copies of what else is withheld.
        withheld_copies.exclude(project, withheld_copies.find_among(project, sentences))
        return Change(given_back=names)


def part(document: Document, consent: str | None = None) -> list[Change]:
    """For a document that only looks like the others of its transcript. `consent` is recorded for it alone.

    A consent stays where it was recorded, and a withdrawal still covers the sentences that copy that document."""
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
        changes = [] if consent is None else [record(project, document, consent)]
        for split in (document, other) if other else ():
            inherited = transcript_of(split).filter(consent_inherited=True, consent__in=(GIVEN, WITHDRAWN)).first()
            if inherited and not transcript_of(split).filter(consent=inherited.consent, consent_inherited=False):
                changes.append(record(project, inherited, ""))
        return changes


def withdrawing(documents: Documents) -> Documents:
    """Those that a withdrawal was recorded for."""
    return documents.filter(consent=WITHDRAWN, consent_inherited=False)


def in_words(changes: Iterable[Change]) -> list[str]:
    changes, notes = list(changes), []
    if withdrawn := [name for change in changes for name in change.withdrawn]:
        notes.append(_("Consent is withdrawn for: {names}.", names=some_of(withdrawn)))
    if count := sum(change.copies for change in changes):
        notes.append(_("Sentences of other documents that copy their text, and are now withheld too: {n}.", n=count))
    if given_back := [name for change in changes for name in change.given_back]:
        notes.append(_("Consent is no longer withdrawn for: {names}.", names=some_of(given_back)))
    if held_by := list(dict.fromkeys(name for change in changes for name in change.held_by if name not in given_back)):
        notes.append(
            _(
                "Consent stays withdrawn, because it was withdrawn for the same transcript under: {names}.",
                names=some_of(held_by),
            )
        )
    return notes
