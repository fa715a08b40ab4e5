"""Converts between an Answer, which text logic uses, and the Annotation and AnnotationLabel rows that store it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from annotation.models import Annotation, AnnotationLabel, Outcome
from corpus.base import bulk_rows
from corpus.base.batches import in_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.records import Answer, AppliedLabel, clean_form_text
from corpus.text.schemes import Scheme

IMPORT_DRAFTER = "import"  # the drafter of a rewrite that came in a file
REPAIR_DRAFTER = "repair"  # the drafter of an answer that a repair carried over to a new sentence
MAX_LABELS = 200
MAX_NOTE = 200
NARROW_PUNCTUATION = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F) if not chr(wide).isalnum()}

# One item of a sentence's history. Unpack it as `annotation, answer`.
Entry = tuple[Annotation, Answer]

LABEL_FIELDS = ("annotation", "label", "start", "end", "note")
LabelRow = tuple[Any, ...]  # the LABEL_FIELDS of an AnnotationLabel
StoredLabel = tuple[int, int | None, int | None, str]  # the same without its annotation


def answer_of(annotation: Annotation, scheme: Scheme) -> Answer:
    """For many annotations, prefetch their `labels`."""
    stored = ((label.label_id, label.start, label.end, label.note) for label in annotation.labels.all())
    return Answer(annotation.written_text, _applied_labels(stored, scheme), annotation.labelled)


def by_id(scheme: Scheme, ids: Iterable[int]) -> dict[int, Answer]:
    found: dict[int, Answer] = {}
    for batch in in_batches(ids):
        rows = list(Annotation.unfiltered.filter(pk__in=batch).values_list("pk", "written_text", "labelled"))
        labels = labels_where(scheme, annotation__in=batch)
        found |= {pk: Answer(text, labels.get(pk, ()), labelled) for pk, text, labelled in rows}
    return found


def labels_where(scheme: Scheme, **lookups: Any) -> dict[int, tuple[AppliedLabel, ...]]:
    """By annotation, in one query. Read the annotations first, or one that is saved in between lacks its labels."""
    return labels_by_annotation(AnnotationLabel.objects.filter(**lookups).values_list(*LABEL_FIELDS), scheme)


def labels_by_annotation(rows: Iterable[LabelRow], scheme: Scheme) -> dict[int, tuple[AppliedLabel, ...]]:
    by_annotation = defaultdict(list)
    for annotation_id, label_id, start, end, note in rows:
        by_annotation[annotation_id].append((label_id, start, end, note))
    convert = cache(partial(_applied_labels, scheme=scheme))  # most annotations have one of a few sets of labels
    return {annotation_id: convert(tuple(stored)) for annotation_id, stored in by_annotation.items()}


def _applied_labels(stored: Iterable[StoredLabel], scheme: Scheme) -> tuple[AppliedLabel, ...]:
    return scheme.tidy(AppliedLabel(scheme.by_id[label].code, start, end, note) for label, start, end, note in stored)


def append(scheme: Scheme, entries: Sequence[Entry]) -> None:
    """Stores each unsaved annotation with its answer."""
    for annotation, answer in entries:
        annotation.written_text = answer.written_text
        annotation.labelled = answer.labelled
    bulk_rows.insert(annotation for annotation, _answer in entries)
    labels = (
        {
            "annotation_id": annotation.pk,
            "label_id": scheme.by_code[label.code].id,
            "start": label.start,
            "end": label.end,
            "note": label.note,
        }
        for annotation, answer in entries
        for label in answer.labels
    )
    bulk_rows.insert_values(AnnotationLabel, labels)


def validated(answer: Answer, spoken_text: str, scheme: Scheme) -> Answer:
    """A person's answer, tidied. Raises Refusal if it cannot be stored."""
    written = clean_form_text(answer.written_text)
    if not written:
        raise Refusal(_("The rewrite is empty. If nothing of the sentence remains, exclude it instead."))
    if len(answer.labels) > MAX_LABELS:
        raise Refusal(_("A sentence can have at most {limit} labels.", limit=MAX_LABELS))
    codes = {spec.code for spec in scheme.labels if spec.retired or spec in scheme.leaves}
    for label in answer.labels:
        if label.code not in codes:
            raise Refusal(_("One of the labels is not in this project's scheme."))
        if not _fits(label, spoken_text):
            raise Refusal(_("A span lies outside the sentence."))
    labels = (replace(label, note=clean_form_text(label.note, MAX_NOTE)) for label in answer.labels)
    return Answer(written, scheme.tidy(labels))


def _fits(label: AppliedLabel, spoken_text: str) -> bool:
    if label.start is None or label.end is None:
        return label.start is None and label.end is None
    return 0 <= label.start <= label.end <= len(spoken_text)


def identical(first: Answer, second: Answer) -> bool:
    """Equal in their labels' notes too, which `==` ignores."""
    return first == second and [label.note for label in first.labels] == [label.note for label in second.labels]


def agree(first: Answer, second: Answer) -> bool:
    """Whether two people gave the same answer, spaces and the width of punctuation aside."""
    return first.labels == second.labels and _normalised(first.written_text) == _normalised(second.written_text)


def _normalised(text: str) -> str:
    return "".join(text.split()).translate(NARROW_PUNCTUATION)


def outcome(draft: Answer, answer: Answer) -> Outcome:
    if draft.written_text.replace("\r\n", "\n").strip() != answer.written_text:
        return Outcome.REWRITTEN
    return Outcome.ACCEPTED if draft.labels == answer.labels else Outcome.RELABELLED


def judges_every_label(drafter: str, prompt_version: int | None) -> bool:
    """Whether a label that an annotation lacks is known to have been ruled out.

    People, files and prompted models answer for the whole scheme. Other drafters, such as `rules`, label what they
    changed, and a repair's draft is for a text that nobody has judged.
    """
    return drafter in ("", IMPORT_DRAFTER) or prompt_version is not None


def drafter_name(drafter: str) -> str:
    """What a page calls the drafter. Real drafters keep the names by which people choose them."""
    if drafter == IMPORT_DRAFTER:
        return _("file import")
    if drafter == REPAIR_DRAFTER:
        return _("transcript repair")
    return drafter


def origin(author: str | None, drafter: str, model: str, file_name: str) -> str:
    """Who or what wrote an annotation, in words."""
    if author:
        return _("{name}, from {file}", name=author, file=file_name) if file_name else author
    detail = model or file_name
    name = drafter_name(drafter)
    return f"{name} ({detail})" if detail else name
