"""Showing labels, diffs and authors in templates."""

from collections.abc import Container, Mapping, Sequence

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from annotation import answers, gate
from annotation.answers import answer_of
from annotation.importing import planned_speakers
from annotation.models import Annotation, SentenceState
from annotation.sentences import progress
from annotation.text import checks, patterns
from annotation.text.edits import edits
from annotation.web import looks
from corpus.base.i18n import _
from corpus.projects.label_names import in_chinese, label_name
from corpus.text import timestamps
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import LabelSpec, Scheme
from corpus.text.speakers import UNKNOWN_SPEAKER

register = template.Library()
register.filter(label_name)
register.filter(looks.look)
register.filter(answers.drafter_name)
register.filter("check_name", checks.name_of)
register.filter("has_as_context", planned_speakers.is_context_only)
register.filter(planned_speakers.is_named_after_role)
register.filter(planned_speakers.role_with_guess)


@register.filter
def definition(label: LabelSpec) -> str:
    if in_chinese():
        return label.definition_zh or label.definition_en
    return label.definition_en or label.definition_zh


@register.simple_tag
def speaker_name(speaker: str, guess: str, speaker_looks: Mapping[str, str] | None = None) -> str:
    """A guessed speaker has a question mark."""
    if not speaker:
        return ""
    look = f" voice {speaker_looks[speaker]}" if speaker_looks and speaker in speaker_looks else ""
    if guess in UNKNOWN_SPEAKER:
        title = _("The speaker is a guess that nobody has confirmed.")
        return format_html('<span class="speaker guessed{}" title="{}">{}?</span>', look, title, speaker)
    return format_html('<span class="speaker{}">{}</span>', look, speaker)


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
    all_judged: bool = True,
) -> str:
    """The answer's labels. Those that are not among the `agreed` stand out."""
    if not answer.labels:
        if not answer.labelled:
            return _plain_chip(_("no labels given"))
        return _plain_chip(_("no errors") if all_judged else _("not judged"))
    specs = (scheme or context["request"].project.scheme).by_code
    chips = []
    for label in answer.labels:
        content = escape(label_name(specs.get(label.code)))
        if label.start is not None:
            content += format_html(' <q lang="zh-Hans">{}</q>', spoken_text[label.start : label.end] or "‸")
        if label.note:
            content += format_html(" · {}", label.note)
        classes = "tag differs" if agreed is not None and label not in agreed else "tag"
        chips.append(f'<span class="{classes}">{content}</span> ')
    if not all_judged:
        chips.append(_plain_chip(_("other labels not judged")))
    return SafeString("".join(chips))


@register.simple_tag
def marked(text: str, hits: Sequence[patterns.Hit]) -> SafeString:
    parts = patterns.stretches(text, (hit for hit in hits if hit.start < hit.end))
    return SafeString("".join(format_html("<mark>{}</mark>", part) if hit else escape(part) for part, hit in parts))


def _plain_chip(text: str) -> SafeString:
    return format_html('<span class="tag none">{}</span>', text)


@register.filter
def judges_every_label(annotation: Annotation) -> bool:
    return answers.judges_every_label(annotation.drafter, annotation.prompt_version)


@register.simple_tag
def diff(spoken_text: str, written_text: str, shared: Container[tuple[int, int, str]] = ()) -> SafeString:
    """The spoken text with its edits marked. Those that are `shared` are toned down."""
    parts: list[str] = []
    position = 0
    for edit in edits(spoken_text, written_text):
        classes = ["edit"]
        if edit.move:
            classes.append("moved")
        if (edit.start, edit.end, edit.new) in shared:
            classes.append("shared")
        deleted = f"<del>{escape(edit.old)}</del>" if edit.old else ""
        inserted = f"<ins>{escape(edit.new)}</ins>" if edit.new else ""
        parts.append(escape(spoken_text[position : edit.start]))
        parts.append(f'<span class="{" ".join(classes)}">{deleted}{inserted}</span>')
        position = edit.end
    parts.append(escape(spoken_text[position:]))
    return SafeString("".join(parts))


@register.filter
def origin(annotation: Annotation) -> str:
    author = annotation.author.username if annotation.author else None
    return answers.origin(author, annotation.drafter, annotation.model, annotation.file_name)


@register.simple_tag(takes_context=True)
def remark(context: template.Context, text: str, beside: str) -> str:
    return gate.remark(context["request"].project, text, beside)


register.filter("stage_key", progress.stage_of)
register.filter(timestamps.clock)


@register.filter
def stage_name(state: SentenceState) -> str:
    name, *_rest = progress.STAGES[progress.stage_of(state)]
    return str(name)
