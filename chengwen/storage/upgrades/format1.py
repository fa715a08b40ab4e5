"""Upgrades a project from storage format 1, which grouped documents by their names and kept examples as text."""

from django.db import connection

from annotation import gate
from annotation.documents import consent, context_speakers, withheld_copies
from annotation.gate import evidence
from annotation.importing import related_documents
from annotation.importing.group_rows import NewDocument, NewSentence
from annotation.models import Run, SentenceState, Status
from chengwen.storage.upgrades import guideline_examples, merged_documents, pseudonyms
from corpus.base.batches import in_batches
from corpus.base.i18n import short_list
from corpus.formats import metadata_parsing
from corpus.models import Batch, Document, Project, Sentence
from corpus.text.consent import WITHDRAWN
from corpus.text.records import Record, new_transcript_id


def upgrade(project: Project) -> list[str]:
    """Returns notes on what a lead should check."""
    consent_before = dict(Document.objects.of(project).values_list("pk", "consent"))
    _withdraw_where_licence_says_no(project)
    pseudonyms.store(project)
    guideline_examples.replace_with_markers(project)
    for batch in project.batches.filter(published=True).order_by("pk"):
        merged_documents.separate(batch)
        _index_documents(batch)
    _apply_withholding(project)
    gate.note_personal_data(project)
    _record_blindness(project)
    _exclude_context_speakers(project)
    return _notes_on_changes(project, consent_before)


def _withdraw_where_licence_says_no(project: Project) -> None:
    """Format 1 read a table's 授权 column as the licence, even where it refused consent."""
    documents = Document.objects.of(project)
    refused = [document.pk for document in documents.filter(consent="") if metadata_parsing.says_no(document.licence)]
    for ids in in_batches(refused):
        documents.filter(pk__in=ids).update(consent=WITHDRAWN)


def _index_documents(batch: Batch) -> None:
    """Stores what an import now does: anchors, evidence of personal data, and the links between related documents."""
    documents = list(batch.documents.order_by("pk"))
    as_imported = [_index_sentences(batch.project, document) for document in documents]
    earlier = Document.objects.of(batch.project).filter(batch__lt=batch.pk)
    for document, linked in zip(documents, related_documents.link_related(earlier, as_imported), strict=True):
        document.transcript = linked.transcript
        document.family = linked.family
    Document.objects.bulk_update(documents, ["transcript", "family"], batch_size=500)


def _index_sentences(project: Project, document: Document) -> NewDocument:
    """Stores the anchors and the evidence. Returns the document in the form that an import works with."""
    rows = document.sentences.filter(retired=False).order_by("position")
    sentences_by_id = {
        pk: NewSentence(Record(text, id=imported.get("id"), speaker=speaker))
        for pk, text, speaker, imported in rows.values_list("pk", "spoken_text", "speaker", "imported_fields")
    }
    _store_anchors([(sentence.anchor, pk) for pk, sentence in sentences_by_id.items()])
    sentences = list(sentences_by_id.values())
    texts = [sentence.record.spoken_text for sentence in sentences]
    speakers = [sentence.record.speaker for sentence in sentences]
    evidence.store(project, evidence.unsaved_rows(document, texts, speakers))
    return NewDocument(
        document.name, document.family, document.numbered, document.about, [], sentences, new_transcript_id()
    )


def _store_anchors(anchors_and_ids: list[tuple[int | None, int]]) -> None:
    """bulk_update would take many minutes for a million."""
    with connection.cursor() as cursor:
        for chunk in in_batches(anchors_and_ids):
            cursor.executemany(f"UPDATE {Sentence._meta.db_table} SET anchor = %s WHERE id = %s", chunk)


def _apply_withholding(project: Project) -> None:
    """Extends withdrawals to related documents and exclusions to copies, and marks unfinished erasures."""
    for document in list(gate.withdrawn_documents(project)):
        consent.record(project, document, WITHDRAWN)
    for erasure in project.erasures.filter(done=False):
        Document.objects.of(project).filter(pk__in=erasure.documents).update(erasing=True)
    states = SentenceState.unfiltered.of(project)
    if states.filter(gate.SENSITIVE | ~gate.CONSENTED).exists():
        withheld_copies.withhold_copies_of(project, states.filter(gate.SENSITIVE, exclusion__original=None))
        withheld_copies.exclude(project, withheld_copies.find_among(project, states))
        gate.note_withholding(project)


def _record_blindness(project: Project) -> None:
    """Format 1 stored neither which drafts may have been seen, nor which runs are blind."""
    states = SentenceState.unfiltered.filter(project=project)
    states.filter(status=Status.OPEN, run__planned=False, blind=False, draft__isnull=False).update(draft_exposed=True)
    Run.objects.filter(pk__in=states.filter(blind=True, wanted__gt=1).values("run")).update(blind=True)


def _exclude_context_speakers(project: Project) -> None:
    for document in Document.objects.of(project).exclude(context_speakers=[]):
        states = SentenceState.unfiltered.filter(project=project, run__document=document, sentence__exclusions=None)
        context_speakers.apply(document, states)


def _notes_on_changes(project: Project, consent_before: dict[int, str]) -> list[str]:
    separated = [document.name for document in Document.objects.of(project) if document.pk not in consent_before]
    newly_withdrawn = [
        document.name for document in gate.withdrawn_documents(project) if consent_before.get(document.pk) != WITHDRAWN
    ]
    notes = []
    if separated:
        notes.append(
            f"In {project.name}, these were separated from another speaker's document: {short_list(separated)}."
        )
    if newly_withdrawn:
        notes.append(f"In {project.name}, these are now withdrawn: {short_list(newly_withdrawn)}.")
    return notes
