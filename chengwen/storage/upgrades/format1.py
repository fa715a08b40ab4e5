"""From storage format 1, which grouped documents by their names and kept examples as text."""

from django.db import connection

from annotation import gate
from annotation.documents import consent, context_speakers, withheld_copies
from annotation.gate import evidence
from annotation.importing import related_documents
from annotation.importing.group_rows import NewDocument, NewSentence
from annotation.models import Run, SentenceState, Status
from chengwen.storage.upgrades import examples, interleaved, pseudonyms
from corpus.base.batches import in_batches
from corpus.base.i18n import some_of
from corpus.formats import metadata_parsing
from corpus.models import Batch, Document, Project, Sentence
from corpus.text.records import Record, new_transcript_id


def upgrade(project: Project) -> list[str]:
    """Returns what a lead should check."""
    documents = Document.objects.of(project)
    before = dict(documents.values_list("pk", "consent"))
    # A table's 授权 column was taken for the licence, also where it said no.
    for ids in in_batches([one.pk for one in documents.filter(consent="") if metadata_parsing.says_no(one.licence)]):
        documents.filter(pk__in=ids).update(consent=metadata_parsing.WITHDRAWN)
    pseudonyms.keep(project)
    examples.refer(project)
    for batch in project.batches.filter(published=True).order_by("pk"):
        interleaved.part(batch)
        _read_documents(batch)
    _withhold(project)
    gate.note_personal_data(project)
    own = SentenceState.unfiltered.filter(project=project)
    own.filter(status=Status.OPEN, run__planned=False, blind=False, draft__isnull=False).update(draft_exposed=True)
    Run.objects.filter(pk__in=own.filter(blind=True, wanted__gt=1).values("run")).update(blind=True)
    for document in Document.objects.of(project).exclude(context_speakers=[]):
        context_speakers.apply(document, own.filter(run__document=document, sentence__exclusions=None))
    changed = {
        "parted from another speaker's document": [one.name for one in documents.all() if one.pk not in before],
        "now withdrawn": [
            one.name for one in gate.withdrawn_documents(project) if before.get(one.pk) != metadata_parsing.WITHDRAWN
        ],
    }
    return [f"In {project.name}, these are {what}: {some_of(names)}." for what, names in changed.items() if names]


def _read_documents(batch: Batch) -> None:
    """Gives its documents what an import now does: anchors, evidence of personal data, and their transcripts."""
    project, rows, documents = batch.project, list(batch.documents.order_by("pk")), []
    for row in rows:
        current = row.sentences.filter(retired=False).order_by("position")
        said = list(current.values_list("pk", "spoken_text", "speaker", "given"))
        sentences = [
            NewSentence(Record(text, id=given.get("id"), speaker=speaker)) for _pk, text, speaker, given in said
        ]
        _store_anchors([(sentence.anchor, pk) for sentence, (pk, *_rest) in zip(sentences, said, strict=True)])
        records = [sentence.record for sentence in sentences]
        evidence.store(project, evidence.rows_of(row, [r.spoken_text for r in records], (r.speaker for r in records)))
        documents.append(NewDocument(row.name, row.family, row.numbered, row.about, [], sentences, new_transcript_id()))
    earlier = Document.objects.of(project).filter(batch__lt=batch.pk)
    for row, placed in zip(rows, related_documents.link_related(earlier, documents), strict=True):
        row.transcript, row.family = placed.transcript, placed.family
    Document.objects.bulk_update(rows, ["transcript", "family"], batch_size=500)


def _store_anchors(pairs: list[tuple[int | None, int]]) -> None:
    """bulk_update would take many minutes for a million."""
    with connection.cursor() as cursor:
        for chunk in in_batches(pairs):
            cursor.executemany(f"UPDATE {Sentence._meta.db_table} SET anchor = %s WHERE id = %s", chunk)


def _withhold(project: Project) -> None:
    documents = Document.objects.of(project)
    for document in list(gate.withdrawn_documents(project)):
        consent.record(project, document, metadata_parsing.WITHDRAWN)
    for erasure in project.erasures.filter(done=False):
        documents.filter(pk__in=erasure.documents).update(erasing=True)
    own = SentenceState.unfiltered.of(project)
    if own.filter(gate.SENSITIVE | ~gate.CONSENTED).exists():
        withheld_copies.withhold_copies_of(project, own.filter(gate.SENSITIVE, exclusion__original=None))
        withheld_copies.exclude(project, withheld_copies.find_among(project, own))
        gate.note_withholding(project)
