"""The finals that a prompt shows as examples: a fixed few that cover the labels, and those most like each sentence.

All are of the train split. They are chosen by id, and read through the gate whenever they are used.
"""

import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from django.db.models import F
from django.db.models.functions import Length

from annotation import answers, gate
from annotation.models import Outcome, Status
from annotation.models.work import States
from corpus.base.batches import in_batches
from corpus.models import Project
from corpus.projects.assign_splits import assign_train
from corpus.text.context import DEFAULT_MODE, WINDOW, Context
from corpus.text.records import DEV, TEST, TRAIN, Answer
from llm_jobs.llm.drafting_contexts import contexts_for
from llm_jobs.text.prompts import Example

if TYPE_CHECKING:
    from llm_jobs.text.similar_sentences import SimilarSentences

CANDIDATES = 200  # for the fixed examples
LONGEST_EXAMPLE = 120
MOST_SEARCHED = 100_000  # the newest finals
SPARE_MATCHES = 2  # one may be the sentence itself, and another no longer final
CORRECTED = (Outcome.RELABELLED, Outcome.REWRITTEN)
# A project with so many finals is read again only every so many seconds.
MANY_FINALS = 2_000
KEPT_SECONDS = 300


@dataclass(frozen=True, slots=True)
class ExamplePool:
    """The train finals at one moment, without their text."""

    label_ids: Mapping[int, Set[int]]  # of the candidates for the fixed examples
    sentence_ids: Sequence[int]
    index: "SimilarSentences"


def pool_of(project: Project, assigns_splits: bool = True) -> ExamplePool:
    """Without `assigns_splits`, it changes nothing, and has only the finals that are in train already."""
    if not (assigns_splits and _finals(project)[MANY_FINALS:].exists()):
        return _read_pool(project, assigns_splits)
    return _kept_pool(project, project.created_at, time.monotonic() // KEPT_SECONDS)


@lru_cache(maxsize=8)
def _kept_pool(project: Project, *_key: Hashable) -> ExamplePool:
    return _read_pool(project, assigns_splits=True)


def _read_pool(project: Project, assigns_splits: bool) -> ExamplePool:
    from llm_jobs.text.similar_sentences import SimilarSentences  # noqa: PLC0415

    if assigns_splits:
        assign_train(project, _finals(project))
    usable = _usable(project)
    edited = usable.filter(final__labelled=True).exclude(final__written_text=F("sentence__spoken_text"))
    oldest = edited.order_by("final").select_related("final").prefetch_related("final__labels")[:CANDIDATES]
    label_ids = {state.pk: {label.label_id for label in state.final.labels.all()} for state in oldest if state.final}
    # One for each text: the newest in which the draft was corrected, or else the newest.
    by_text: dict[str, tuple[int, bool]] = {}
    newest_first = usable.order_by("-final").values_list("pk", "sentence__spoken_text", "final__outcome")
    for pk, spoken, outcome in newest_first[:MOST_SEARCHED]:
        corrected = outcome in CORRECTED
        if spoken not in by_text or corrected > by_text[spoken][1]:
            by_text[spoken] = (pk, corrected)
    index = SimilarSentences(list(by_text), [corrected for _pk, corrected in by_text.values()])
    return ExamplePool(label_ids, [pk for pk, _corrected in by_text.values()], index)


def fixed_examples(project: Project, pool: ExamplePool, count: int, apart_from: Collection[int]) -> dict[int, Example]:
    """By sentence id, finals that between them show as many labels as they can. The same finals give the same choice,
    so the prompt's fixed part stays cached from job to job. None shows the answer to a sentence of `apart_from`."""
    read = {}

    def is_usable(pk: int) -> bool:
        if example := _with_context(project, pk, apart_from):
            read[pk] = example
        return pk in read

    return {pk: read[pk] for pk in most_varied(pool.label_ids, count, is_usable)}


def most_varied(labels: Mapping[int, Set[Hashable]], count: int, usable: Callable[[int], bool]) -> list[int]:
    """Each next choice adds most of the labels that have been shown least."""
    candidates = dict(labels)
    times_shown = Counter[Hashable]()
    chosen: list[int] = []
    while candidates and len(chosen) < count:
        best = max(candidates, key=lambda key: sum(0.25 ** times_shown[label] for label in candidates[key]))
        if usable(best):
            chosen.append(best)
            times_shown.update(candidates[best])
        del candidates[best]
    return chosen


def similar_examples(
    project: Project, pool: ExamplePool, texts: Mapping[int, str], count: int, shown: Collection[int]
) -> dict[int, list[Example]]:
    """For each sentence id in `texts`, with the most similar last. They come without their neighbours. None is the
    sentence itself, or one of those that are `shown` already."""
    matches = {}
    for pk, text in texts.items():
        nearest = (pool.sentence_ids[index] for index in pool.index.nearest(text, count + len(shown) + SPARE_MATCHES))
        matches[pk] = [other for other in nearest if other != pk and other not in shown][: count + 1]
    read: dict[int, Example] = {}
    for ids in in_batches({other for others in matches.values() for other in others}):
        read |= _without_context(project, ids)
    return {pk: [read[other] for other in others if other in read][:count][::-1] for pk, others in matches.items()}


def _finals(project: Project) -> States:
    return gate.sentences(project).filter(status=Status.FINAL)


def _usable(project: Project) -> States:
    in_train = _finals(project).filter(sentence__split=TRAIN)
    return in_train.alias(length=Length("sentence__spoken_text")).filter(length__lte=LONGEST_EXAMPLE)


def _without_context(project: Project, ids: Collection[int]) -> dict[int, Example]:
    """Those that are still train finals, and have no retired label. A reply that copied one would be refused."""
    fields = ("sentence__spoken_text", "sentence__speaker", "sentence__role", "sentence__guess")
    rows = list(
        _usable(project)
        .filter(pk__in=ids)
        .values_list("pk", *fields, "final", "final__written_text", "final__labelled")
    )
    labels = answers.labels_where(project.scheme, annotation__in=[final for *_sentence, final, _text, _flag in rows])
    examples = {}
    for pk, spoken, speaker, role, guess, final, written, labelled in rows:
        answer = Answer(written, labels.get(final, ()), labelled)
        if project.scheme.offers(answer.labels):
            examples[pk] = (Context(spoken, speaker=speaker, role=role, guess=guess), answer)
    return examples


def _with_context(project: Project, pk: int, apart_from: Collection[int]) -> Example | None:
    """None also if its context would quote another split, or show the answer to a sentence of `apart_from`."""
    near = _window(project, pk)
    if any(split in (DEV, TEST) or (other in apart_from and not is_after) for other, split, is_after in near):
        return None
    alone = _without_context(project, [pk])
    contexts = contexts_for(project, _usable(project).filter(pk=pk), DEFAULT_MODE, with_drafts=False)
    if not (alone and contexts):
        return None
    _no_context, answer = alone[pk]
    return contexts[pk], answer


def answers_shown_by(project: Project, example_ids: Iterable[int]) -> set[int]:
    """The ids of the fixed examples, and of the sentences before them, which appear as rewritten."""
    return {other for pk in example_ids for other, _split, is_after in _window(project, pk) if not is_after}


def _window(project: Project, pk: int) -> list[tuple[int, str, bool]]:
    """The sentence and its neighbours: the id, the split, and whether it comes after the sentence."""
    state = gate.counted(project).filter(pk=pk).select_related("sentence__document").first()
    if state is None:
        return []
    sentence = state.sentence
    near = gate.counted(project).around(sentence, 0 if sentence.document.standalone else WINDOW)
    rows = near.values_list("pk", "sentence__split", "sentence__position")
    return [(other, split, position > sentence.position) for other, split, position in rows]
