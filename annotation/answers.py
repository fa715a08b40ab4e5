"""Between an Answer, which text logic uses, and the Annotation and Mark rows that store it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from annotation.models import Annotation, AnnotationLabel, Outcome
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.records import Answer, AppliedLabel, typed_text
from corpus.text.schemes import Scheme

MAX_LABELS = 200
MAX_NOTE = 200
NARROW_PUNCTUATION = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F) if not chr(wide).isalnum()}

LABEL_FIELDS = ("annotation", "label", "start", "end", "note")

Entry = tuple[Annotation, Answer]
LabelRow = tuple[Any, ...]


def answer_of(annotation: Annotation, scheme: Scheme) -> Answer:
    """Prefetch `marks` where there are many."""
    marks = ((mark.label_id, mark.start, mark.end, mark.note) for mark in annotation.labels.all())
    return Answer(annotation.written_text, _labels(marks, scheme), annotation.labelled)


def labels_where(scheme: Scheme, **lookups: Any) -> dict[int, tuple[AppliedLabel, ...]]:
    """By annotation, in one query. Read the annotations first, since each is stored together with its marks."""
    return labels_by_annotation(AnnotationLabel.objects.filter(**lookups).values_list(*LABEL_FIELDS), scheme)


def labels_by_annotation(marks: Iterable[LabelRow], scheme: Scheme) -> dict[int, tuple[AppliedLabel, ...]]:
    grouped = defaultdict(list)
    for mark in marks:
        grouped[mark[0]].append(mark[1:])
    labels = cache(partial(_labels, scheme=scheme))  # most annotations have one of a few sets of labels
    return {annotation: labels(tuple(own)) for annotation, own in grouped.items()}


def _labels(marks: Iterable[LabelRow], scheme: Scheme) -> tuple[AppliedLabel, ...]:
    return scheme.tidy(AppliedLabel(scheme.by_id[label].code, start, end, note) for label, start, end, note in marks)


def append(scheme: Scheme, entries: Sequence[Entry]) -> None:
    """Stores each unsaved annotation with its answer."""
    for row, answer in entries:
        row.written_text, row.labelled = answer.written_text, answer.labelled
    Annotation.unfiltered.bulk_create(row for row, _answer in entries)
    AnnotationLabel.objects.bulk_create(
        AnnotationLabel(
            annotation_id=row.pk,
            label_id=scheme.by_code[applied.code].id,
            start=applied.start,
            end=applied.end,
            note=applied.note,
        )
        for row, answer in entries
        for applied in answer.labels
    )


def validated(answer: Answer, spoken_text: str, scheme: Scheme) -> Answer:
    """A person's answer, tidied, if it is one that can be stored."""
    written = typed_text(answer.written_text)
    if not written:
        raise Refusal(_("The rewrite is empty. If nothing of the sentence remains, exclude it instead."))
    if len(answer.labels) > MAX_LABELS:
        raise Refusal(_("A sentence can have at most {limit} labels.", limit=MAX_LABELS))
    codes = {label.code for label in scheme.labels if label.retired or label in scheme.leaves}
    for applied in answer.labels:
        if applied.code not in codes:
            raise Refusal(_("One of the labels is not in this project's scheme."))
        if (applied.start, applied.end) != (None, None) and not (
            applied.start is not None
            and applied.end is not None
            and 0 <= applied.start <= applied.end <= len(spoken_text)
        ):
            raise Refusal(_("A span lies outside the sentence."))
    return Answer(
        written, scheme.tidy(replace(applied, note=typed_text(applied.note, MAX_NOTE)) for applied in answer.labels)
    )


def identical(first: Answer, second: Answer) -> bool:
    """Equal, notes and all."""
    return first == second and [applied.note for applied in first.labels] == [applied.note for applied in second.labels]


def agree(first: Answer, second: Answer) -> bool:
    """Whether two people gave one answer, spaces and the width of punctuation aside."""
    texts = {"".join(answer.written_text.split()).translate(NARROW_PUNCTUATION) for answer in (first, second)}
    return len(texts) == 1 and first.labels == second.labels


def outcome(draft: Answer, answer: Answer) -> Outcome:
    if draft.written_text.replace("\r\n", "\n").strip() != answer.written_text:
        return Outcome.REWRITTEN
    return Outcome.ACCEPTED if draft.labels == answer.labels else Outcome.RELABELLED


def origin(author: str | None, drafter: str, model: str, file_name: str) -> str:
    """Who or what wrote an annotation, in words."""
    if author:
        return _("{name}, from {file}", name=author, file=file_name) if file_name else author
    return f"{drafter} ({detail})" if (detail := model or file_name) else drafter
