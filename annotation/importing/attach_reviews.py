"""Annotators' rows about a document that the project already has become reviews of its sentences."""

from collections import defaultdict
from functools import cache

from annotation import answers
from annotation.importing.group_rows import NewDocument
from annotation.models import Annotation, Kind, ReviewPass, SentenceState
from annotation.sentences import replacement, states
from corpus.accounts.users import annotator_account
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Document, Project
from corpus.text.records import Answer, Identifier


def reviewed_document(project: Project, new: NewDocument) -> Document | None:
    """The stored document that the rows review; None if they bring a new one."""
    if not any(imported.annotator for sentence in new.sentences for imported in sentence.answers):
        return None
    candidates = Document.objects.of(project).filter(family=new.family).order_by("pk")
    if new.related_to:
        candidates = candidates.filter(transcript=new.transcript)
    first_refusal = None
    for document in candidates:
        try:
            _matching_sentence_ids(document, new)
        except Refusal as refusal:
            first_refusal = first_refusal or refusal
        else:
            return document
    # Rows that have ids and share no text with a stored document merely happen to use the same file_id.
    is_another_document = not new.related_to and all(sentence.record.id is not None for sentence in new.sentences)
    if first_refusal and not is_another_document:
        raise first_refusal
    return None


def add_reviews(document: Document, new: NewDocument) -> None:
    """Call inside a transaction."""
    locked_states = {state.pk: state for state in replacement.lock(document)}
    account_of = cache(annotator_account)
    earlier_imports = _last_imported_reviews(document)
    entries = []
    for sentence_id, sentence in zip(_matching_sentence_ids(document, new), new.sentences, strict=True):
        for imported in sentence.answers:
            if imported.annotator:
                review = Annotation(
                    sentence_id=sentence_id,
                    kind=Kind.REVIEW,
                    author=account_of(imported.annotator),
                    file_name=imported.file_name,
                    independent=True,
                )
                # A later export repeats the old reviews, which must not replace what their authors saved since.
                if earlier_imports.get((sentence_id, review.author_id)) != imported.answer:
                    entries.append((review, imported.answer))
    answers.append(document.project.scheme, entries)

    passes = {(review.sentence_id, review.author_id) for review, _answer in entries if review.author_id}
    ReviewPass.objects.bulk_create(
        (ReviewPass(state_id=sentence_id, user_id=user_id) for sentence_id, user_id in passes), ignore_conflicts=True
    )
    reviewed_ids = {review.sentence_id for review, _answer in entries}
    states.derive_statuses([locked_states[pk] for pk in reviewed_ids], document.project.scheme)


def _last_imported_reviews(document: Document) -> dict[tuple[int, int | None], Answer]:
    """By sentence and author."""
    reviews = Annotation.unfiltered.filter(sentence__document=document, kind=Kind.REVIEW).exclude(file_name="")
    scheme = document.project.scheme
    return {
        (review.sentence_id, review.author_id): answers.answer_of(review, scheme)
        for review in reviews.order_by("pk").prefetch_related("labels")
    }


def _matching_sentence_ids(document: Document, new: NewDocument) -> list[int]:
    """For each row, the primary key of the stored sentence with its text. No sentence is matched twice."""
    unmatched_by_text = defaultdict(list)
    stored = SentenceState.unfiltered.filter(run__document=document).in_order()
    for pk, text, file_fields in stored.values_list("pk", "sentence__spoken_text", "sentence__imported_fields"):
        unmatched_by_text[text.strip()].append((pk, file_fields.get("id")))
    sentence_ids = []
    for sentence in new.sentences:
        record = sentence.record
        candidates = unmatched_by_text[record.spoken_text.strip()]
        if not candidates:
            raise Refusal(
                _("The document “{name}” already exists, without this sentence.", name=document.name), record.line
            )
        pk, _row_id = candidates.pop(_best_index(candidates, record.id))
        sentence_ids.append(pk)
    return sentence_ids


def _best_index(candidates: list[tuple[int, Identifier | None]], row_id: Identifier | None) -> int:
    """Of several sentences with one text, the one that was imported with this id, else the next in order."""
    for index, (_pk, stored_id) in enumerate(candidates):
        if stored_id is not None and str(stored_id) == str(row_id):
            return index
    return 0
