"""The rule that settles a dispute without a senior: the labels agree, no check speaks, and the rewrites differ only in
punctuation or style. `states` applies it whenever it finds a sentence disputed."""

from collections.abc import Sequence
from itertools import combinations

from rapidfuzz.distance import Levenshtein

from annotation import gate
from annotation.answers import Entry
from annotation.models import Alert, Annotation, Kind, ReviewSettings, SentenceState, Settlement
from annotation.text import checks, style
from corpus.models import Project
from corpus.text.context import WINDOW, Context, context_of
from corpus.text.schemes import Scheme

Dispute = tuple[SentenceState, Sequence[Entry]]  # a locked state, and the versions that differ


def settle(disputes: Sequence[Dispute], scheme: Scheme) -> None:
    """Stores a settlement for each of one project's disputes that the rule covers, and sets it on the unsaved state."""
    candidates = [(state, versions) for state, versions in disputes if _may_be_settled(state, versions)]
    if not candidates:
        return
    first_state, _versions = candidates[0]
    turned_on = ReviewSettings.objects.filter(project=first_state.project_id, settle_by_rule=True)
    settings = turned_on.select_related("project").first()
    if settings is None:
        return
    project = settings.project
    number = Settlement.objects.filter(project=project).count()
    for state, versions in candidates:
        if not _differ_only_in_style(versions) or _some_check_speaks(project, scheme, state, versions):
            continue
        number += 1
        state.settlement = Settlement.objects.create(
            project=project,
            sentence_id=state.pk,
            chosen=_best_punctuated(state.sentence.spoken_text, versions),
            last_review_id=max(row.pk for row, _answer in versions),
            sampled=_is_sampled(number, settings.settled_sample),
        )


def settled_review(state: SentenceState, versions: Sequence[Entry]) -> Entry | None:
    """The version that the rule has chosen from these. None if it chose from others, or if a senior is to decide."""
    settlement = state.settlement
    if settlement is None or settlement.is_for_a_senior:
        return None
    by_id = {row.pk: (row, answer) for row, answer in versions}
    return by_id.get(settlement.chosen_id) if max(by_id, default=0) == settlement.last_review_id else None


def _may_be_settled(state: SentenceState, versions: Sequence[Entry]) -> bool:
    """An objection in the second round asks for a senior. What has gone to one stays, even if a review changes."""
    if state.label_dispute or not all(row.kind == Kind.REVIEW and answer.labelled for row, answer in versions):
        return False
    earlier = state.settlement
    return not (earlier and earlier.is_for_a_senior and earlier.last_review_id > state.set_aside_up_to)


def _differ_only_in_style(versions: Sequence[Entry]) -> bool:
    texts = {answer.written_text for _row, answer in versions}
    return all(style.differ_only_in_style(first, second) for first, second in combinations(texts, 2))


def _some_check_speaks(project: Project, scheme: Scheme, state: SentenceState, versions: Sequence[Entry]) -> bool:
    """When a version was saved, or now: the glossary may have grown, and no check has read an imported review."""
    if Alert.objects.filter(annotation__in=[row.pk for row, _answer in versions]).exists():
        return True
    context = _spoken_context(project, state)
    glossary = gate.glossary(project)
    cases = (
        checks.Case(context, answer, scheme, project.private_names, glossary=glossary) for _row, answer in versions
    )
    return any(map(checks.alerts_for, cases))


def _spoken_context(project: Project, state: SentenceState) -> Context:
    sentence = state.sentence
    nearby = list(SentenceState.unfiltered.around(sentence, WINDOW).select_related("sentence", "exclusion"))
    lines = [
        gate.context_line(
            project,
            other.sentence.position,
            other.sentence.spoken_text,
            None,
            other.sentence.speaker,
            # The caller may be about to store that this sentence's exclusion is lifted.
            other.exclusion.reason if other.exclusion and other != state else None,
            other.sentence.imported_fields,
            other.sentence.role,
            other.sentence.guess,
        )
        for other in nearby
    ]
    if state not in nearby:  # a repair has just moved it
        return Context(sentence.spoken_text)
    return context_of(lines, nearby.index(state), sentence.document.standalone)


def _best_punctuated(spoken_text: str, versions: Sequence[Entry]) -> Annotation:
    """Of equally good ones, the closest to the spoken text, and then the earliest."""

    def rank(version: Entry) -> tuple[int, int]:
        _row, answer = version
        return style.punctuation_faults(answer.written_text), Levenshtein.distance(spoken_text, answer.written_text)

    row, _answer = min(versions, key=rank)
    return row


def _is_sampled(number: int, share: int) -> bool:
    """Evenly spaced among the project's settlements: at 10%, the 5th, the 15th and so on."""
    return (number * share + 50) // 100 > ((number - 1) * share + 50) // 100
