"""How each reviewer and each drafter has done."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from operator import attrgetter, itemgetter
from statistics import median
from typing import Any

from django.db.models import Q, QuerySet
from rapidfuzz.distance import Levenshtein

from annotation import gate
from annotation.answers import answer_of, labels_where
from annotation.models import Annotation, Kind, Outcome, Status
from annotation.reviewing.feedback import is_overruled
from annotation.sentences import alternatives
from annotation.text.shared_edits import closest_reference, count_edits
from corpus.base.batches import BATCH_SIZE, in_batches
from corpus.models import Project, User
from corpus.text.records import AppliedLabel
from corpus.text.schemes import Scheme
from evaluation.agreement import measures, ratings
from evaluation.agreement.drilldown import Drilldown, link_key
from evaluation.agreement.items import RatedItem

# Of a SentenceState whose final began from a draft.
DRAFTED_FINAL_COLUMNS = (
    "pk",
    "final",
    "final__outcome",
    "final__written_text",
    "final__shown_draft",
    "final__shown_draft__drafter",
    "final__shown_draft__model",
    "final__shown_draft__prompt_version",
    "final__shown_draft__labelled",
    "final__shown_draft__written_text",
)


@dataclass(slots=True)
class Rate:
    """The sum of some sentences' parts, over the sum of their wholes."""

    part: float = 0
    whole: int = 0
    sentences: Drilldown = field(default_factory=Drilldown)

    def add(self, sentence_id: int, part: float, whole: int = 1) -> None:
        if whole:
            self.part += part
            self.whole += whole
            self.sentences.add(sentence_id)


@dataclass(slots=True)
class Performance:
    """One reviewer's, or one drafter's."""

    sentences: Drilldown = field(default_factory=Drilldown)
    rates: dict[str, Rate] = field(default_factory=lambda: defaultdict(Rate))
    timed_sentences: Drilldown = field(default_factory=Drilldown)
    seconds: list[float] = field(default_factory=list)  # spent on each of the timed sentences

    def rate_fields(self, *names: str) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for name in names:
            rate = self.rates[name]
            fields[name] = rate.part / rate.whole if rate.whole else None
            fields[f"{name}_n"] = rate.whole
            fields[f"{name}_sentences"] = rate.sentences.count
        return fields

    def drilldowns(self, **query: str) -> dict[str, Drilldown]:
        """By `link_key`. The query names the reviewer or drafter."""
        by_link = {link_key(figure=name, **query): rate.sentences for name, rate in self.rates.items()}
        by_link[link_key(figure="median_seconds", **query)] = self.timed_sentences
        by_link[link_key(**query)] = self.sentences
        return by_link


ByReviewer = dict[tuple[str, int], Performance]  # by username and id


def full_report(
    project: Project, items: Sequence[RatedItem], drilldowns: dict[str, Drilldown] | None = None
) -> dict[str, Any]:
    """The agreement report, with a row for each reviewer and drafter. Adds those rows' sentences to `drilldowns`."""
    return measures.report(items, project.scheme) | {
        "per_reviewer": reviewers(project, drilldowns, items),
        "per_drafter": drafters(project, drilldowns),
    }


def reviewers(
    project: Project, drilldowns: dict[str, Drilldown] | None = None, items: Sequence[RatedItem] | None = None
) -> list[dict[str, Any]]:
    """Adds the sentences that each figure counts to `drilldowns`. `items` are the project's, if they are at hand."""
    by_reviewer = _performances(project, _annotations(project), ratings.items_of(project) if items is None else items)
    if drilldowns is not None:
        for (_username, user_id), performance in by_reviewer.items():
            drilldowns.update(performance.drilldowns(person=str(user_id)))
    return _reviewer_rows(by_reviewer)


def of_person(project: Project, user: User) -> dict[str, Any] | None:
    """Their row of `reviewers`, without reading the rest of the project. None until they have answered something."""
    own = _annotations(project).filter(author=user)
    reviewed = Annotation.unfiltered.filter(author=user, kind=Kind.REVIEW, independent=True).values("sentence")
    return next(iter(_reviewer_rows(_performances(project, own, ratings.items_of(project, reviewed)))), None)


def _annotations(project: Project) -> QuerySet[Annotation]:
    in_project = Annotation.unfiltered.filter(sentence__state__project=project)
    return in_project.exclude(sentence__document__in=gate.withdrawn_documents(project))


def _performances(project: Project, annotations: QuerySet[Annotation], items: Sequence[RatedItem]) -> ByReviewer:
    by_reviewer: ByReviewer = defaultdict(Performance)
    _count_reviews(annotations, by_reviewer)
    _compare_with_finals(annotations, project.scheme, by_reviewer)
    _compare_with_peers(items, {username: performance for (username, _id), performance in by_reviewer.items()})
    return by_reviewer


def _reviewer_rows(by_reviewer: ByReviewer) -> list[dict[str, Any]]:
    return [
        {
            "name": username,
            "id": user_id,
            "reviews": performance.sentences.count,
            "median_seconds": median(performance.seconds) if performance.seconds else None,
            "median_seconds_n": len(performance.seconds),
            **performance.rate_fields(
                "accepted", "peer_labels", "peer_edit_f1", "gold_labels", "gold_edit_f1", "overturned"
            ),
        }
        for (username, user_id), performance in sorted(by_reviewer.items())
    ]


def _count_reviews(annotations: QuerySet[Annotation], by_reviewer: ByReviewer) -> None:
    """A person's saves of one sentence are one review: their times add up, and the last has the outcome."""
    saves = annotations.filter(kind=Kind.REVIEW).order_by("sentence", "author", "pk")
    rows = saves.values_list("sentence", "author__username", "author", "seconds", "outcome").iterator(BATCH_SIZE)
    for (sentence_id, username, user_id), group in groupby(rows, itemgetter(0, 1, 2)):
        times = []
        last_outcome = ""
        for *_key, seconds, outcome in group:
            last_outcome = outcome
            if seconds is not None:
                times.append(seconds)
        performance = by_reviewer[str(username), user_id]
        performance.sentences.add(sentence_id)
        if times:
            performance.seconds.append(sum(times))
            performance.timed_sentences.add(sentence_id)
        if last_outcome:  # a review that began from no draft has none
            performance.rates["accepted"].add(sentence_id, last_outcome == Outcome.ACCEPTED)


def _compare_with_finals(annotations: QuerySet[Annotation], scheme: Scheme, by_reviewer: ByReviewer) -> None:
    """Each person's last answer to a gold sentence, and last review of a sentence that went to a ruling.

    A change in bulk is no ruling on a review, so a review is compared with the ruling that lies beneath it.
    """
    ruled = Q(sentence__state__final__kind=Kind.RULING, sentence__state__final__in_bulk=False)
    ruled |= Q(sentence__state__final__in_bulk=True, sentence__state__final__parent__kind=Kind.RULING)
    saves = (
        annotations.filter(
            Q(kind=Kind.PRACTICE) | Q(ruled, kind=Kind.REVIEW),
            sentence__state__status=Status.FINAL,
        )
        .select_related("author", "sentence__state__final__parent")
        .prefetch_related("labels", "sentence__state__final__labels", "sentence__state__final__parent__labels")
        .order_by("sentence", "author", "kind", "pk")
    )
    alternatives_of = cache(alternatives.of_final)
    for _key, group in groupby(saves.iterator(BATCH_SIZE), attrgetter("sentence_id", "author_id", "kind")):
        *_earlier, last_save = group
        sentence = last_save.sentence
        assert last_save.author and sentence.state.final
        answer = answer_of(last_save, scheme)
        final = answer_of(sentence.state.final, scheme)
        rates = by_reviewer[last_save.author.username, last_save.author.pk].rates
        if last_save.kind == Kind.REVIEW:
            ruling = sentence.state.final
            if ruling.in_bulk and ruling.parent:
                ruling = ruling.parent
            rates["overturned"].add(sentence.pk, is_overruled(answer, answer_of(ruling, scheme), ruling.all_right))
        else:
            rates["gold_labels"].add(sentence.pk, _codes(answer.labels) == _codes(final.labels))
            references = [final.written_text, *alternatives_of(sentence.state.final)]
            closest = closest_reference(sentence.spoken_text, answer.written_text, references)
            edits = count_edits(sentence.spoken_text, [answer.written_text, closest])
            rates["gold_edit_f1"].add(sentence.pk, edits.matched, edits.total)


def _compare_with_peers(items: Sequence[RatedItem], by_username: dict[str, Performance]) -> None:
    """Each independent review, with each other one of its sentence."""
    for item in items:
        for own in (rating for rating in item.ratings if rating.rater in by_username):
            rates = by_username[own.rater].rates
            others = [rating for rating in item.ratings if rating is not own]
            same = [own.labels == other.labels for other in others if own.answer.labelled and other.answer.labelled]
            rates["peer_labels"].add(item.id, sum(same), len(same))
            pairs = [[own.answer.written_text, other.answer.written_text] for other in others]
            counts = [count_edits(item.spoken_text, pair) for pair in pairs]
            rates["peer_edit_f1"].add(
                item.id, sum(edits.matched for edits in counts), sum(edits.total for edits in counts)
            )


def drafters(project: Project, drilldowns: dict[str, Drilldown] | None = None) -> list[dict[str, Any]]:
    """Over the finals that began from a draft. Adds the sentences that each figure counts to `drilldowns`."""
    by_drafter = _compare_drafts_with_finals(project)
    if drilldowns is not None:
        for (drafter, model, prompt_version), performance in by_drafter.items():
            drilldowns.update(performance.drilldowns(drafter=drafter, model=model, prompt=str(prompt_version)))
    return [
        {
            "drafter": drafter,
            "model": model,
            "prompt_version": prompt_version or None,
            "finals": performance.sentences.count,
            **performance.rate_fields("edit_distance", "accepted", "precision", "recall"),
        }
        for (drafter, model, prompt_version), performance in sorted(by_drafter.items())
    ]


def _compare_drafts_with_finals(project: Project) -> dict[tuple[str, str, int], Performance]:
    """By drafter, model and prompt version, which is 0 where there is no prompt."""
    finals = gate.sentences(project).filter(final__shown_draft__isnull=False)
    by_drafter: dict[tuple[str, str, int], Performance] = defaultdict(Performance)
    rows: Sequence[Any]
    for rows in in_batches(finals.values_list(*DRAFTED_FINAL_COLUMNS, named=True).iterator(BATCH_SIZE)):
        annotation_ids = [pk for row in rows for pk in (row.final, row.final__shown_draft)]
        labels = labels_where(project.scheme, annotation__in=annotation_ids)
        for row in rows:
            prompt_version = row.final__shown_draft__prompt_version or 0
            performance = by_drafter[row.final__shown_draft__drafter, row.final__shown_draft__model, prompt_version]
            performance.sentences.add(row.pk)
            distance = Levenshtein.distance(row.final__shown_draft__written_text, row.final__written_text)
            performance.rates["edit_distance"].add(row.pk, distance)
            performance.rates["accepted"].add(row.pk, row.final__outcome == Outcome.ACCEPTED)
            if row.final__shown_draft__labelled:
                draft_codes = _codes(labels.get(row.final__shown_draft, ()))
                final_codes = _codes(labels.get(row.final, ()))
                correct = len(draft_codes & final_codes)
                performance.rates["precision"].add(row.pk, correct, len(draft_codes))
                performance.rates["recall"].add(row.pk, correct, len(final_codes))
    return by_drafter


def _codes(labels: Iterable[AppliedLabel]) -> set[str]:
    return {label.code for label in labels}
