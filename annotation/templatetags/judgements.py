"""Showing labels, diffs and authors in templates."""

import json
from dataclasses import dataclass

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from annotation import progress
from annotation.answers import answer_of
from annotation.discussion import unread
from annotation.edits import edits
from annotation.models import Annotation, SentenceState
from annotation.visibility import sees_draft
from corpus.access import ProjectRequest
from corpus.language import _
from corpus.records import Answer, Tag
from corpus.schemes import LabelSpec, Scheme

register = template.Library()


@dataclass(frozen=True, slots=True)
class Piece:
    """Text that is kept, and then the edit that follows it."""

    kept: str
    old: str = ""
    new: str = ""
    moved: bool = False
    place: tuple[int, int, str] | None = None
    undo: str = ""  # JSON: what to put where in the rewrite, last place first, to take the edit back


def _in_chinese() -> bool:
    return str(get_language()).startswith("zh")


@register.filter
def label_name(label: LabelSpec | None) -> str:
    return "" if label is None else label.name_zh if _in_chinese() else label.name_en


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
def diff_to(spoken_text: str, written_text: str) -> list[Piece]:
    found = edits(spoken_text, written_text)
    pieces, at = [], 0
    for edit in found:
        together = [other for other in reversed(found) if other.move == edit.move] if edit.move else [edit]
        undo = json.dumps([[other.at, len(other.new), other.old] for other in together], ensure_ascii=False)
        pieces.append(
            Piece(
                spoken_text[at : edit.start],
                edit.old,
                edit.new,
                bool(edit.move),
                (edit.start, edit.end, edit.new),
                undo,
            )
        )
        at = edit.end
    return [*pieces, Piece(spoken_text[at:])]


@register.filter
def exact(text: str) -> SafeString:
    """An HTML parser drops a carriage return before a line feed, which would shift every offset after it."""
    return SafeString(escape(text).replace("\r", "&#13;"))


@register.filter
def origin(annotation: Annotation) -> str:
    """Who or what wrote it."""
    if annotation.author:
        name = annotation.author.username
        return _("{name}, from {file}", name=name, file=annotation.file_name) if annotation.file_name else name
    detail = annotation.model or annotation.file_name
    return f"{annotation.drafter} ({detail})" if detail else annotation.drafter


@register.filter
def shown_answer(state: SentenceState) -> Annotation | None:
    return state.final or (state.draft if sees_draft(state) else None)


@register.simple_tag
def unread_count(request: ProjectRequest) -> int:
    return unread(request.project, request.user).count()


register.filter("stage_key", progress.stage_of)


@register.filter
def clock(ms: int) -> str:
    return f"{ms // 60_000}:{ms // 1000 % 60:02}"


@register.filter
def stage_name(state: SentenceState) -> str:
    return str(progress.STAGES[progress.stage_of(state)][0])
