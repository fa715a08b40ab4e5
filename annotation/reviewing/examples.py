"""The guideline as people and models get it. Its text holds a marker for each example, and the example is rendered
from its sentence when it is used, so it follows a new ruling, a renamed label, an exclusion and an erasure."""

import re
from collections.abc import Collection, Iterable

from django.db import transaction

from annotation import answers, gate
from annotation.models import Comment, Example, SentenceState, Status
from annotation.reviewing.explanations import Explanation
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role, User
from corpus.projects import guidelines
from corpus.text.records import Answer, clean_form_text
from corpus.text.schemes import Scheme

MARKER = re.compile(r"\[\[example (\d{1,15})\]\]")
MARKER_ALONE = re.compile(rf"^ *(?:[-*+]|\d+\.) +{MARKER.pattern} *$\n?", re.MULTILINE)  # as an item of a list
STARTERS_HEADING = "## 示例"  # the first example begins a part of its own in the starter guideline
MARKDOWN_SYNTAX = re.compile(r"([\\`*_\[\]<>#|&!~])")


def marker_of(example: Example) -> str:
    return f"[[example {example.pk}]]"


def add(project: Project, user: User, state: SentenceState, reason: Explanation) -> None:
    """Appends the sentence to the guideline. If it is there already, this gives it another reason."""
    with transaction.atomic():
        project.lock()
        final = gate.sentences(project).filter(pk=state.pk, status=Status.FINAL).values_list("final", flat=True).first()
        if final is None:
            raise Refusal(_("Only a final can be an example."))
        example = example_of(project, state) or Example(sentence_id=state.pk)
        reason.require_current(final, example.reason)
        example.ruling_id = final
        example.reason = " ".join(clean_form_text(reason.text).split())
        example.save()
        current = guidelines.current(project)
        if marker_of(example) not in current.text:
            last_line = current.text.split("\n")[-1]
            separator = "\n" if last_line.startswith("- ") else "\n\n"
            if current.text and not current.version:
                separator = f"\n\n{STARTERS_HEADING}\n\n"
            guidelines.revise(project, user, f"{current.text}{separator}- {marker_of(example)}", current.version)


def example_of(project: Project, state: SentenceState) -> Example | None:
    """None unless the current guideline has the sentence."""
    return Example.objects.filter(sentence=state.pk, pk__in=_example_ids(guidelines.current(project).text)).first()


def sentence_ids(project: Project) -> set[int]:
    """Of the current guideline's examples."""
    examples = Example.objects.filter(pk__in=_example_ids(guidelines.current(project).text))
    return set(examples.values_list("sentence", flat=True))


def likely_reason(state: SentenceState) -> str:
    """For a senior to edit: the last thing that the final's author said of the sentence."""
    author = state.final.author_id if state.final else None
    comment = Comment.unfiltered.filter(flag__sentence=state.pk, author=author or 0).last()
    return " ".join(comment.text.split()) if comment else ""


def for_model(project: Project, text: str) -> str:
    """A guideline's text, as it goes into a prompt. A reply that copied a retired label would be refused, so an
    example with one is left out."""
    lines = rendered(project, text, with_retired_labels=False)
    return _replace_markers(gate.without_quotes(project, text), lines)


def for_reader(project: Project, text: str, user: User, role: Role) -> str:
    """An example that is gold is left out for those who have not tried it."""
    trainee = user if role < Role.SENIOR else None
    return _replace_markers(gate.remark(project, text), rendered(project, text, trainee))


def rendered(
    project: Project, text: str, trainee: User | None = None, with_retired_labels: bool = True
) -> dict[int, str]:
    """By id, as Markdown, those of the text's examples that can be shown now.

    Where a repair has merged several into one sentence, the oldest shows it, and the others are empty.
    """
    if not (ids := _example_ids(text)):
        return {}
    finals = gate.sentences(project).filter(status=Status.FINAL, sentence__examples__in=ids)
    if trainee:
        finals = finals.exclude(gate.untried_gold(trainee))
    examples = Example.objects.filter(pk__in=ids, sentence__in=finals.values("pk"))
    examples = examples.select_related("sentence__state__final", "ruling")
    examples = examples.prefetch_related("sentence__state__final__labels", "ruling__labels")
    lines = {}
    shown_sentence_ids = set()
    for example in examples.order_by("pk"):
        final = example.sentence.state.final
        assert final is not None
        answer = answers.answer_of(final, project.scheme)
        if not (with_retired_labels or project.scheme.offers(answer.labels)):
            continue
        is_shown = example.sentence_id in shown_sentence_ids
        lines[example.pk] = "" if is_shown else _example_line(project, example, answer)
        shown_sentence_ids.add(example.sentence_id)
    return lines


def without(text: str, examples: Collection[int]) -> str:
    """The text without the lines that hold these examples' markers."""
    return "\n".join(line for line in text.split("\n") if set(_example_ids(line)).isdisjoint(examples))


def follow_repair(old: Iterable[int], heir: int) -> None:
    """The example shows again once the new sentence has a final."""
    Example.objects.filter(sentence__in=old).update(sentence=heir)


def _example_ids(text: str) -> list[int]:
    return list(map(int, MARKER.findall(text)))


def _replace_markers(text: str, lines: dict[int, str]) -> str:
    shown_text = without(text, set(_example_ids(text)) - set(lines))
    shown_text = MARKER_ALONE.sub(lambda item: item[0] if lines[int(item[1])] else "", shown_text)
    return MARKER.sub(lambda marker: lines[int(marker[1])], shown_text).strip()


def reason_holds(example: Example, final: Answer, scheme: Scheme) -> bool:
    """A reason that was given for another answer may argue against this one."""
    return example.ruling is not None and answers.agree(answers.answer_of(example.ruling, scheme), final)


def _example_line(project: Project, example: Example, answer: Answer) -> str:
    scheme = project.scheme
    spoken = example.sentence.spoken_text
    label_names = dict.fromkeys(scheme.by_code[label.code].name_zh for label in answer.labels)
    labels = "、".join(label_names) or ("无错误" if answer.labelled else "未标注标签")
    reason = ""
    if reason_holds(example, answer, scheme):
        reason = gate.withheld_passages(project).without(example.reason, spoken)
    line = " ".join(f"{spoken} → {answer.written_text}（{labels}） {reason}".split())
    return MARKDOWN_SYNTAX.sub(r"\\\1", line)
