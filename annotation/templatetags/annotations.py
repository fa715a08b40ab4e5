"""Showing labels, diffs and authors in templates."""

import json
from collections.abc import Container
from dataclasses import dataclass

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from annotation import answers, gate
from annotation.answers import answer_of
from annotation.models import Annotation, SentenceState
from annotation.reviewing.discussion import unread
from annotation.sentences import progress
from annotation.text import checks
from annotation.text.edits import edits
from corpus.accounts.access import ProjectRequest
from corpus.base.i18n import _
from corpus.projects.label_names import in_chinese, label_name
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import LabelSpec, Scheme

register = template.Library()
register.filter(label_name)
register.filter("check_name", checks.name_of)


@dataclass(frozen=True, slots=True)
class Piece:
    """Text that is kept, and then the edit that follows it."""

    kept: str
    old: str = ""
    new: str = ""
    moved: bool = False
    place: tuple[int, int, str] | None = None
    undo: str = ""  # JSON: what to put where in the rewrite, last place first, to take the edit back


@register.filter
def definition(label: LabelSpec) -> str:
    first, second = (label.definition_zh, label.definition_en)[:: 1 if in_chinese() else -1]
    return first or second


@register.filter
def label_in(code: str, scheme: Scheme) -> LabelSpec | None:
    return scheme.by_code.get(code)


@register.filter
def answer_in(annotation: Annotation, scheme: Scheme) -> Answer:
    return answer_of(annotation, scheme)


@register.simple_tag(takes_context=True)
def label_chips(
    context: template.Context,
    answer: Answer,
    spoken_text: str,
    agreed: Container[AppliedLabel] | None = None,
    scheme: Scheme | None = None,
) -> str:
    """The answer's labels. Those that are not among the `agreed` stand out."""
    if not answer.labels:
        return format_html(
            '<span class="tag none">{}</span>', _("no errors") if answer.labelled else _("no labels given")
        )
    labels, parts = (scheme or context["request"].project.scheme).by_code, []
    for applied in answer.labels:
        quote = (
            ""
            if applied.start is None
            else f' <q lang="zh-Hans">{escape(spoken_text[applied.start : applied.end] or "‸")}</q>'
        )
        note = f" · {escape(applied.note)}" if applied.note else ""
        differs = " differs" if agreed is not None and applied not in agreed else ""
        parts.append(f'<span class="tag{differs}">{escape(label_name(labels.get(applied.code)))}{quote}{note}</span> ')
    return SafeString("".join(parts))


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
    author = annotation.author.username if annotation.author else None
    return answers.origin(author, annotation.drafter, annotation.model, annotation.file_name)


@register.simple_tag(takes_context=True)
def remark(context: template.Context, text: str, beside: str) -> str:
    return gate.remark(context["request"].project, text, beside)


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
