"""Between an Answer, which text logic uses, and the Annotation and Mark rows that store it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from annotation.models import Annotation, Mark, Outcome
from corpus.language import _
from corpus.records import Answer, Tag, typed_text
from corpus.refusal import Refusal
from corpus.schemes import Scheme

MAX_TAGS = 200
MAX_NOTE = 200
NARROW_PUNCTUATION = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F) if not chr(wide).isalnum()}

MARK_FIELDS = ("annotation", "label", "start", "end", "note")

Entry = tuple[Annotation, Answer]
MarkRow = tuple[Any, ...]


def answer_of(annotation: Annotation, scheme: Scheme) -> Answer:
    """Prefetch `marks` where there are many."""
    marks = ((mark.label_id, mark.start, mark.end, mark.note) for mark in annotation.marks.all())
    return Answer(annotation.written_text, _tags(marks, scheme), annotation.labelled)


def tags_where(scheme: Scheme, **lookups: Any) -> dict[int, tuple[Tag, ...]]:
    """By annotation, in one query. Read the annotations first, since each is stored together with its marks."""
    return tags_by_annotation(Mark.objects.filter(**lookups).values_list(*MARK_FIELDS), scheme)


def tags_by_annotation(marks: Iterable[MarkRow], scheme: Scheme) -> dict[int, tuple[Tag, ...]]:
    grouped = defaultdict(list)
    for mark in marks:
        grouped[mark[0]].append(mark[1:])
    tags = cache(partial(_tags, scheme=scheme))  # most annotations have one of a few sets of labels
    return {annotation: tags(tuple(own)) for annotation, own in grouped.items()}


def _tags(marks: Iterable[MarkRow], scheme: Scheme) -> tuple[Tag, ...]:
    return scheme.tidy(Tag(scheme.by_id[label].code, start, end, note) for label, start, end, note in marks)


def append(scheme: Scheme, entries: Sequence[Entry]) -> None:
    """Stores each unsaved annotation with its answer."""
    for row, answer in entries:
        row.written_text, row.labelled = answer.written_text, answer.labelled
    Annotation.unfiltered.bulk_create(row for row, _answer in entries)
    Mark.objects.bulk_create(
        Mark(annotation_id=row.pk, label_id=scheme.by_code[tag.code].id, start=tag.start, end=tag.end, note=tag.note)
        for row, answer in entries
        for tag in answer.tags
    )


def checked(answer: Answer, spoken_text: str, scheme: Scheme) -> Answer:
    """A person's answer, tidied, if it is one that can be stored."""
    written = typed_text(answer.written_text)
    if not written:
        raise Refusal(_("The rewrite is empty. If nothing of the sentence remains, exclude it instead."))
    if len(answer.tags) > MAX_TAGS:
        raise Refusal(_("A sentence can have at most {limit} labels.", limit=MAX_TAGS))
    codes = {label.code for label in scheme.labels if label.retired or label in scheme.leaves}
    for tag in answer.tags:
        if tag.code not in codes:
            raise Refusal(_("One of the labels is not in this project's scheme."))
        if (tag.start, tag.end) != (None, None) and not (
            tag.start is not None and tag.end is not None and 0 <= tag.start <= tag.end <= len(spoken_text)
        ):
            raise Refusal(_("A span lies outside the sentence."))
    return Answer(written, scheme.tidy(replace(tag, note=typed_text(tag.note, MAX_NOTE)) for tag in answer.tags))


def identical(first: Answer, second: Answer) -> bool:
    """Equal, notes and all."""
    return first == second and [tag.note for tag in first.tags] == [tag.note for tag in second.tags]


def agree(first: Answer, second: Answer) -> bool:
    """Whether two people gave one answer, spaces and the width of punctuation aside."""
    texts = {"".join(answer.written_text.split()).translate(NARROW_PUNCTUATION) for answer in (first, second)}
    return len(texts) == 1 and first.tags == second.tags


def outcome(draft: Answer, answer: Answer) -> Outcome:
    if draft.written_text.replace("\r\n", "\n").strip() != answer.written_text:
        return Outcome.REWRITTEN
    return Outcome.ACCEPTED if draft.tags == answer.tags else Outcome.RELABELLED


def origin(author: str | None, drafter: str, model: str, file_name: str) -> str:
    """Who or what wrote an annotation, in words."""
    if author:
        return _("{name}, from {file}", name=author, file=file_name) if file_name else author
    return f"{drafter} ({detail})" if (detail := model or file_name) else drafter
