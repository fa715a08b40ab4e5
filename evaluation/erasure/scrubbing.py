"""Takes an erased transcript's words and personal data out of all else that a project stores."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.db.models import QuerySet
from pydantic_core import to_jsonable_python

from annotation import gate
from annotation.importing import staged_uploads, storing
from annotation.models import Example, SentenceState, Upload
from annotation.reviewing import examples
from corpus.base.batches import BATCH_SIZE, in_batches
from corpus.formats.datasets.json_values import strings_in, with_strings
from corpus.models import Batch, Document, Project, Sentence
from corpus.pii.known_values import KnownValues
from corpus.projects import glossaries, media
from corpus.text.glossary_names import names_only_in
from corpus.text.passage_index import PassageIndex
from evaluation.erasure import personal_data
from evaluation.erasure.scope import ErasureScope
from evaluation.models import Training
from evaluation.privacy import free_text
from evaluation.training.task import TASK_FILE, read_json, write_json
from llm_jobs.drafting import topics_job
from llm_jobs.models import Call, Job, TrialAnswer
from llm_jobs.recordings import waiting
from llm_jobs.speech import recognising, timing_job

DELETED = "[已删除]"
LABEL_TEXT_KEYS = ("definition_zh", "definition_en", "examples")

TextFilter = Callable[[str], str]


def unique_passages(project: Project, scope: ErasureScope) -> PassageIndex:
    """What only the erased documents say. A turn of phrase that another speaker uses too identifies nobody."""
    sensitive = SentenceState.unfiltered.filter(gate.SENSITIVE, run__document__in=scope.document_ids)
    passages = gate.passages_of(sensitive, True)
    for text in personal_data.transcript_texts(scope.document_ids):
        passages.add(text)
    copied_ids = scope.copied_sentence_ids
    current = Sentence.unfiltered.filter(document__in=Document.objects.of(project), retired=False)
    others = current.exclude(document__in=scope.document_ids)
    for pk, text in others.values_list("pk", "spoken_text").iterator(BATCH_SIZE):
        if pk not in copied_ids:
            passages.forget(text)
    return passages


def scrub(project: Project, scope: ErasureScope, passages: PassageIndex) -> int:
    """Returns how many lines of people's own text were removed."""
    _discard_pending_imports(project, passages)
    _discard_waiting_recordings(project, scope, passages)
    _cancel_timing(project, scope, passages)
    _scrub_calls(project, scope.document_ids, passages)
    _scrub_failures(project, passages)
    _scrub_trial_prompts(project, scope, passages)
    _scrub_imported_columns(project, scope.document_ids, passages)

    values = personal_data.sort_out(project, scope.document_ids, scope.copied_sentence_ids)
    replaced = gate.personal_data_of(project).replaced
    private = KnownValues({value: kind for value, kind in values.orphaned.items() if value in replaced})
    redact = partial(_without_values, private)

    removed_lines = _remove_guideline_examples(project, scope)
    removed_lines += _remove_glossary_entries(project, scope, passages, redact)
    removed_lines += _scrub_free_text(project, scope.document_ids, passages, redact)
    removed_lines += _scrub_label_examples(project, passages, redact)
    _scrub_trained_models(project, lambda text: redact(passages.without(text)))
    topics_job.forget(project, scope.affected_ids, lambda topic: passages.are_in(topic) or redact(topic) != topic)
    personal_data.update_decisions(project, values)
    return removed_lines


def _quotes_in_json(passages: PassageIndex, value: Any) -> bool:
    return any(map(passages.are_in, strings_in(value)))


def _without_values(private: KnownValues, text: str) -> str:
    if not private.replaced:
        return text
    for mention in reversed(personal_data.find_mentions(private, text)):
        text = text[: mention.start] + DELETED + text[mention.end :]
    return text


def _discard_pending_imports(project: Project, passages: PassageIndex) -> None:
    """The unfinished imports that quote it, and all uploads but those with unrelated edits."""
    uploads = Upload.objects.filter(project=project)
    spared_ids = [upload.pk for upload in uploads.exclude(edits={}) if not _may_quote(upload, passages)]
    storing.discard_uploads(uploads.exclude(pk__in=spared_ids))
    for batch in Batch.objects.filter(project=project, published=False):
        # A list, so that the read has ended before the delete begins.
        texts = list(personal_data.transcript_texts(batch.documents.values_list("pk", flat=True)))
        if any(map(passages.are_in, texts)):
            storing.discard(batch)


def _discard_waiting_recordings(project: Project, scope: ErasureScope, passages: PassageIndex) -> None:
    """Those that quote the transcript, and its own recording, which may have no text yet or other words."""
    erased = [(document.media, document.media_digest) for document in scope.affected_documents]
    for recording in project.recordings.filter(document=None):
        quotes_it = passages.are_in(waiting.text_so_far(recording)) or _quotes_in_json(passages, recording.edits)
        if quotes_it or media.is_among(recording.file, recording.sha256, erased):
            waiting.discard(recording)


def _cancel_timing(project: Project, scope: ErasureScope, passages: PassageIndex) -> None:
    """An unfinished timing job holds what it has recognised, and another document may have the same recording."""
    erased_recordings = [document.media for document in scope.affected_documents if document.media]
    for job in timing_job.unfinished_jobs(project):
        is_erased_recording = any(media.are_same(job.details["media"], name) for name in erased_recordings)
        heard = "".join(line.spoken_text for line in recognising.lines_of(job))
        if job.details["document"] in scope.affected_ids or is_erased_recording or passages.are_in(heard):
            timing_job.abandon([job])


def _may_quote(upload: Upload, passages: PassageIndex) -> bool:
    transcripts = staged_uploads.whole_transcripts(upload)
    if transcripts is None or _quotes_in_json(passages, upload.edits):
        return True
    return any(
        passages.are_in("".join(record.spoken_text for record in transcript.records))
        or _quotes_in_json(passages, to_jsonable_python([transcript.records, transcript.about]))
        for transcript in transcripts
    )


def _scrub_calls(project: Project, document_ids: Sequence[int], passages: PassageIndex) -> None:
    """A call keeps the model's reply until that is stored as a draft."""
    calls = Call.objects.filter(project=project)
    calls.filter(sentence__document__in=document_ids).update(reply="", failure="", digest="")
    with_reply = calls.exclude(reply="")
    with_reply.filter(sentence=None).update(reply="", digest="")
    quoting_ids = [pk for pk, reply in with_reply.values_list("pk", "reply") if passages.are_in(reply)]
    calls.filter(pk__in=quoting_ids).update(reply="", digest="")


def _scrub_failures(project: Project, passages: PassageIndex) -> None:
    """The reason for a failure may quote a model's reply."""
    failure_fields: list[tuple[QuerySet[Any], str]] = [
        (Call.objects.filter(project=project), "failure"),
        (Job.objects.filter(project=project), "reason"),
        (SentenceState.unfiltered.filter(project=project), "draft_failure"),
        (TrialAnswer.objects.filter(job__project=project), "failure"),
    ]
    for rows, field in failure_fields:
        failures = rows.exclude(**{field: ""}).values_list("pk", field)
        quoting_ids = [pk for pk, text in failures if passages.are_in(text)]
        for ids in in_batches(quoting_ids):
            rows.filter(pk__in=ids).update(**{field: DELETED})


def _scrub_trial_prompts(project: Project, scope: ErasureScope, passages: PassageIndex) -> None:
    trials = TrialAnswer.objects.filter(job__project=project)
    trials.filter(sentence__document__in=scope.affected_ids).update(messages=[])  # their summaries may retell it
    quoting_ids = [pk for pk, messages in trials.values_list("pk", "messages") if _quotes_in_json(passages, messages)]
    trials.filter(pk__in=quoting_ids).update(messages=[])


def _scrub_imported_columns(project: Project, document_ids: Sequence[int], passages: PassageIndex) -> None:
    """The contexts and other columns that the project's other sentences were imported with."""
    others = Sentence.unfiltered.filter(document__project=project).exclude(document__in=document_ids)
    rows = others.values_list("pk", "imported_fields").iterator(BATCH_SIZE)
    quoting = {pk: columns for pk, columns in rows if _quotes_in_json(passages, columns)}
    for pk, columns in quoting.items():
        if passages.are_in(columns.get("context", "")):
            del columns["context"]
        scrubbed = with_strings(columns, lambda cell: DELETED if passages.are_in(cell) else cell)
        others.filter(pk=pk).update(imported_fields=scrubbed)


def _remove_guideline_examples(project: Project, scope: ErasureScope) -> int:
    """Takes the erased sentences out of every version of the guideline. Returns how many examples they were."""
    document_ids = scope.document_ids
    copied_ids = scope.copied_sentence_ids
    rows = Example.objects.filter(sentence__document__project=project)
    example_ids = {
        pk
        for pk, sentence_id, document_id in rows.values_list("pk", "sentence", "sentence__document")
        if document_id in document_ids or sentence_id in copied_ids
    }
    if example_ids:
        for version in project.guidelines.all():
            project.guidelines.filter(pk=version.pk).update(text=examples.without(version.text, example_ids))
    return len(example_ids)


def _remove_glossary_entries(project: Project, scope: ErasureScope, passages: PassageIndex, redact: TextFilter) -> int:
    """Those that quote the transcript, or have its personal data or a name that only it says. Returns how many."""
    terms = glossaries.terms_of(project)
    copied_ids = scope.copied_sentence_ids
    others = SentenceState.unfiltered.of(project).exclude(run__document__in=scope.document_ids)
    rows = others.values_list("pk", "sentence__spoken_text", "final__written_text")
    other_texts = (
        f"{spoken}\n{final or ''}" for pk, spoken, final in rows.iterator(BATCH_SIZE) if pk not in copied_ids
    )
    names = names_only_in(terms, personal_data.transcript_texts(scope.document_ids), other_texts)

    def is_from_transcript(word: str) -> bool:
        return word in names or passages.are_in(word) or redact(word) != word

    erased = [term for term in terms if is_from_transcript(term.spoken) or is_from_transcript(term.written)]
    return glossaries.remove(project, erased)


def _scrub_free_text(project: Project, document_ids: Sequence[int], passages: PassageIndex, redact: TextFilter) -> int:
    """Takes quoting lines out of guidelines, prompts, notes and comments. Returns how many they were."""
    removed_lines = 0
    for field in free_text.fields_of(project):
        rows = list(field.rows_with_text(except_documents=document_ids).values_list("pk", field.name))
        for pk, text in rows:
            scrubbed = passages.without(text)
            removed_lines += _count_lines(text) - _count_lines(scrubbed)
            if "{format}" in text and "{format}" not in scrubbed:  # a prompt is of no use without it
                scrubbed += "\n\n{format}"
            scrubbed = redact(scrubbed)
            if not scrubbed and not field.may_be_empty:
                scrubbed = DELETED
            if scrubbed != text:
                field.rows.filter(pk=pk).update(**{field.name: scrubbed})
    return removed_lines


def _count_lines(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def _scrub_label_examples(project: Project, passages: PassageIndex, redact: TextFilter) -> int:
    """Returns how many examples were removed."""
    removed = 0
    for label in project.labels.all():
        remaining = [
            [redact(spoken), redact(written)]
            for spoken, written in label.examples
            if not passages.are_in(spoken) and not passages.are_in(written)
        ]
        removed += len(label.examples) - len(remaining)
        project.labels.filter(pk=label.pk).update(examples=remaining)
    return removed


def _scrub_trained_models(project: Project, scrub_text: TextFilter) -> None:
    """A trained model has a copy of the labels' definitions and examples, whatever it learned from."""
    for training in Training.objects.filter(job__project=project):
        path = training.folder / TASK_FILE
        if not path.is_file():
            continue
        task = read_json(path)
        labels = [_scrub_stored_label(label, scrub_text) for label in task["scheme"]["labels"]]
        if labels != task["scheme"]["labels"]:
            task["scheme"]["labels"] = labels
            temporary = path.with_suffix(".new")
            write_json(temporary, task)
            temporary.replace(path)


def _scrub_stored_label(label: dict[str, Any], scrub_text: TextFilter) -> dict[str, Any]:
    scrubbed = {
        key: with_strings(value, scrub_text) if key in LABEL_TEXT_KEYS else value for key, value in label.items()
    }
    # An example that has lost its spoken or its written text goes whole.
    scrubbed["examples"] = [example for example in scrubbed["examples"] if all(strings_in(example))]
    return scrubbed
