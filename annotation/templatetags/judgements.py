"""Showing labels, diffs and authors in templates. Everything returned is plain text, to be escaped."""

from django import template
from django.utils.translation import get_language

from annotation import edits, progress
from annotation.answers import answer_of
from annotation.models import Annotation, SentenceState
from corpus.language import _
from corpus.records import Answer, Tag
from corpus.schemes import LabelSpec, Scheme

register = template.Library()


def _in_chinese() -> bool:
    return str(get_language()).startswith("zh")


@register.filter
def label_name(label: LabelSpec) -> str:
    return label.name_zh if _in_chinese() else label.name_en


@register.filter
def definition(label: LabelSpec) -> str:
    first, second = (label.definition_zh, label.definition_en)[:: 1 if _in_chinese() else -1]
    return first or second


@register.filter
def label_in(code: str, scheme: Scheme) -> LabelSpec | None:
    return scheme.by_code.get(code)


@register.filter
def answer_in(annotation: Annotation, scheme: Scheme) -> Answer:
    return answer_of(annotation, scheme)


@register.filter
def quoted_from(tag: Tag, spoken_text: str) -> str:
    return "" if tag.start is None else spoken_text[tag.start : tag.end] or "‸"


@register.filter
def diff_to(spoken_text: str, written_text: str) -> list[edits.Piece]:
    return edits.diff(spoken_text, written_text)


@register.filter
def origin(annotation: Annotation) -> str:
    """Who or what wrote it."""
    if annotation.author:
        name = annotation.author.username
        return _("{name}, from {file}", name=name, file=annotation.file_name) if annotation.file_name else name
    detail = annotation.model or annotation.file_name
    return f"{annotation.drafter} ({detail})" if detail else annotation.drafter


register.filter("stage_key", progress.stage_of)


@register.filter
def stage_name(state: SentenceState) -> str:
    return str(progress.STAGES[progress.stage_of(state)][0])
