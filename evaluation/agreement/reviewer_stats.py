"""How each reviewer and each drafter has done."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from statistics import median
from typing import Any

from django.db.models import Q
from rapidfuzz.distance import Levenshtein

from annotation import gate
from annotation.answers import agree, answer_of, labels_where
from annotation.models import Annotation, Kind, Outcome, Status
from corpus.base.batches import BATCH_SIZE, in_batches
from corpus.models import Project
from evaluation.agreement import measures
from evaluation.agreement.drilldown import Drilldown, key_of
from evaluation.agreement.measures import Item, shared_edits


@dataclass(slots=True)
class Share:
    part: float = 0
    n: int = 0
    sentences: Drilldown = field(default_factory=Drilldown)

    def add(self, sentence: int, part: float, whole: int = 1) -> None:
        if whole:
            self.part += part
            self.n += whole
            self.sentences.add(sentence)

    def fields(self, name: str) -> dict[str, Any]:
        value = self.part / self.n if self.n else None
        return {name: value, f"{name}_n": self.n, f"{name}_sentences": self.sentences.count}


@dataclass(slots=True)
class Tally:
    sentences: Drilldown = field(default_factory=Drilldown)
    seconds: list[float] = field(default_factory=list)
    timed: Drilldown = field(default_factory=Drilldown)
    shares: dict[str, Share] = field(default_factory=lambda: defaultdict(Share))

    def fields(self, *names: str) -> dict[str, Any]:
        return {key: value for name in names for key, value in self.shares[name].fields(name).items()}

    def index(self, **whose: str) -> dict[str, Drilldown]:
        figures = {name: share.sentences for name, share in self.shares.items()} | {"median_seconds": self.timed}
        by_link = {key_of(figure=name, **whose): sentences for name, sentences in figures.items()}
        return by_link | {key_of(**whose): self.sentences}


def reviewers(project: Project, index: dict[str, Drilldown] | None = None) -> list[dict[str, Any]]:
    """Adds the sentences behind each figure to `index`."""
    scheme, own = project.scheme, Annotation.unfiltered.filter(sentence__state__project=project)
    own = own.exclude(sentence__document__in=gate.withdrawn_documents(project))
    people: dict[tuple[str, int], Tally] = defaultdict(Tally)
    saves = own.filter(kind=Kind.REVIEW).order_by("sentence", "author", "pk")
    rows = saves.values_list("sentence", "author__username", "author", "seconds", "outcome").iterator(BATCH_SIZE)
    for (sentence, name, pk), group in groupby(rows, lambda row: row[:3]):
        *_who, seconds, outcomes = zip(*group, strict=True)
        spent = [one for one in seconds if one is not None]
        tally = people[str(name), pk]
        tally.sentences.add(sentence)
        if spent:
            tally.seconds.append(sum(spent))
            tally.timed.add(sentence)
        tally.shares["accepted"].add(sentence, outcomes[-1] == Outcome.ACCEPTED, bool(outcomes[-1]))
    judged = own.filter(
        Q(kind=Kind.PRACTICE) | Q(kind=Kind.REVIEW, sentence__state__final__kind=Kind.RULING),
        sentence__state__status=Status.FINAL,
    )
    judged = judged.select_related("author", "sentence__state__final").order_by("sentence", "author", "kind", "pk")
    tries = judged.prefetch_related("labels", "sentence__state__final__labels").iterator(BATCH_SIZE)
    for (sentence, _author, _kind), (*_earlier, row) in groupby(
        tries, lambda row: (row.sentence_id, row.author_id, row.kind)
    ):
        assert row.author and row.sentence.state.final
        given, final = answer_of(row, scheme), answer_of(row.sentence.state.final, scheme)
        shares = people[row.author.username, row.author.pk].shares
        if row.kind == Kind.REVIEW:
            shares["overturned"].add(sentence, not (row.sentence.state.final.all_right or agree(given, final)))
        else:
            shares["gold_labels"].add(
                sentence, {applied.code for applied in given.labels} == {applied.code for applied in final.labels}
            )
            shares["gold_edit_f1"].add(
                sentence, *shared_edits(row.sentence.spoken_text, [given.written_text, final.written_text])
            )
    if index is not None:
        for (_name, pk), tally in people.items():
            index.update(tally.index(person=str(pk)))
    return [
        {
            "name": name,
            "id": pk,
            "reviews": t.sentences.count,
            "median_seconds": median(t.seconds) if t.seconds else None,
            "median_seconds_n": len(t.seconds),
        }
        | t.fields("accepted", "gold_labels", "gold_edit_f1", "overturned")
        for (name, pk), t in sorted(people.items())
    ]


def drafters(project: Project, index: dict[str, Drilldown] | None = None) -> list[dict[str, Any]]:
    """Over the finals that began from a draft. Adds the sentences behind each figure to `index`."""
    finals = gate.sentences(project).filter(final__shown_draft__isnull=False)
    of_draft = (f"final__shown_draft__{name}" for name in ("pk", "drafter", "model", "prompt_version", "labelled"))
    texts = ("final__shown_draft__written_text", "final__written_text")
    found: dict[tuple[str, str, int], Tally] = defaultdict(Tally)
    for rows in in_batches(finals.values_list("final", *of_draft, "pk", "final__outcome", *texts).iterator(BATCH_SIZE)):
        labels = labels_where(project.scheme, annotation__in=[pk for row in rows for pk in row[:2]])
        for final, draft, drafter, model, version, labelled, sentence, outcome, *both in rows:
            tally = found[drafter, model, version or 0]
            drafted, right = ({applied.code for applied in labels.get(pk, ())} for pk in (draft, final))
            tally.sentences.add(sentence)
            tally.shares["edit_distance"].add(sentence, Levenshtein.distance(*both))
            tally.shares["accepted"].add(sentence, outcome == Outcome.ACCEPTED)
            if labelled:
                tally.shares["precision"].add(sentence, len(drafted & right), len(drafted))
                tally.shares["recall"].add(sentence, len(drafted & right), len(right))
    if index is not None:
        for (drafter, model, version), tally in found.items():
            index.update(tally.index(drafter=drafter, model=model, prompt=str(version)))
    return [
        {
            "drafter": drafter,
            "model": model,
            "prompt_version": version or None,
            "finals": t.sentences.count,
        }
        | t.fields("edit_distance", "accepted", "precision", "recall")
        for (drafter, model, version), t in sorted(found.items())
    ]


def with_agreement(
    project: Project, items: Sequence[Item], index: dict[str, Drilldown] | None = None
) -> dict[str, Any]:
    return measures.report(items, project.scheme) | {
        "per_reviewer": reviewers(project, index),
        "per_drafter": drafters(project, index),
    }
