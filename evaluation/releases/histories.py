"""The sentences' histories for the full format, without what the gate withholds."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from annotation import gate
from annotation.sentences import full_history
from corpus.base.batches import in_weighted_batches
from corpus.base.copies import changed
from corpus.models import Project, User
from corpus.text.context import WINDOW
from corpus.text.history_schema import ActionEntry, AnnotationEntry, SentenceHistory
from corpus.text.records import Record
from evaluation.statistics.snapshot import DocumentSnapshot, SentenceSnapshot

SENTENCES_AT_ONCE = 1000


def attach(
    project: Project, documents: Iterator[DocumentSnapshot], pseudonyms: Mapping[str, str], hide_peers: bool
) -> Iterator[DocumentSnapshot]:
    """The documents, with a history on each record. The histories of several small documents are read together."""
    names = {pk: pseudonyms.get(username, username) for pk, username in User.objects.values_list("pk", "username")}
    for batch in in_weighted_batches(documents, lambda document: len(document.sentences), SENTENCES_AT_ONCE):
        histories = full_history.read([document.pk for document in batch], project.scheme, names, hide_peers)
        for document in batch:
            yield _with_histories(project, document, histories)


def _with_histories(
    project: Project, document: DocumentSnapshot, histories: Mapping[int, SentenceHistory]
) -> DocumentSnapshot:
    near_sensitive = _near_sensitive(document)
    any_withheld = bool(gate.withheld_passages(project))

    def with_history(sentence: SentenceSnapshot) -> Record:
        record = sentence.record
        history = histories.get(sentence.pk) or SentenceHistory()
        if any_withheld:
            history = _without_withheld_quotes(project, history, record.spoken_text)
        # An imported context quotes the neighbours, so it has to go where one of them is sensitive.
        if "context" in history.imported_fields and (sentence.pk in near_sensitive or record.context is None):
            history = replace(
                history,
                imported_fields={key: value for key, value in history.imported_fields.items() if key != "context"},
            )
        if sentence.sensitive:
            history = SentenceHistory(
                imported_fields=history.imported_fields, status=history.status, exclusions=history.exclusions
            )
        if record.answer and not history.annotations:  # a repair replaced the sentence after its final was read
            return changed(record, answer=None, history=history)
        return changed(record, history=history)

    return document.map_records(with_history)


def _near_sensitive(document: DocumentSnapshot) -> set[int]:
    """The ids of the sentences whose context holds a sensitive one."""
    ids: set[int] = set()
    for position, sentence in enumerate(document.sentences):
        if sentence.sensitive:
            window = document.sentences[max(position - WINDOW, 0) : position + WINDOW + 1]
            ids.update(neighbour.pk for neighbour in window)
    return ids


def _without_withheld_quotes(project: Project, history: SentenceHistory, spoken: str) -> SentenceHistory:
    """Without the lines of its comments, reasons and notes that quote what is withheld."""

    def clean(text: str) -> str:
        return gate.remark(project, text, spoken)

    def clean_action(action: ActionEntry) -> ActionEntry:
        return replace(action, text=clean(action.text))

    def clean_annotation(annotation: AnnotationEntry) -> AnnotationEntry:
        labels = tuple(replace(label, note=clean(label.note)) for label in annotation.labels)
        return replace(annotation, labels=labels, reason=clean(annotation.reason))

    threads = (replace(thread, comments=tuple(map(clean_action, thread.comments))) for thread in history.threads)
    return replace(
        history,
        annotations=tuple(map(clean_annotation, history.annotations)),
        threads=tuple(threads),
        reopenings=tuple(replace(reopening, text=clean(reopening.text)) for reopening in history.reopenings),
        gold=clean_action(history.gold) if history.gold else None,
        draft_failure=clean(history.draft_failure),
    )
