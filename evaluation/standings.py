"""How each reviewer and each drafter has done."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from statistics import fmean, median
from typing import Any

from django.db.models import Q
from rapidfuzz.distance import Levenshtein

from annotation import gate
from annotation.answers import agree, answer_of, tags_where
from annotation.models import Annotation, Kind, Outcome, Status
from corpus.batches import BATCH_SIZE, in_batches
from corpus.models import Project
from evaluation import agreement
from evaluation.agreement import Item, shared_edits


@dataclass(slots=True)
class Share:
    part: float = 0
    n: int = 0

    def add(self, part: float, whole: int = 1) -> None:
        self.part += part
        self.n += whole

    def fields(self, name: str) -> dict[str, Any]:
        return {name: self.part / self.n if self.n else None, f"{name}_n": self.n}


@dataclass(slots=True)
class Tally:
    count: int = 0
    values: list[float] = field(default_factory=list)
    shares: dict[str, Share] = field(default_factory=lambda: defaultdict(Share))

    def fields(self, *names: str) -> dict[str, Any]:
        return {key: value for name in names for key, value in self.shares[name].fields(name).items()}


def reviewers(project: Project) -> list[dict[str, Any]]:
    scheme, own = project.scheme, Annotation.unfiltered.filter(sentence__state__project=project)
    own = own.exclude(sentence__document__in=gate.withdrawn_documents(project))
    people: dict[tuple[str, int], Tally] = defaultdict(Tally)
    saves = own.filter(kind=Kind.REVIEW).order_by("sentence", "author", "pk")
    rows = saves.values_list("sentence", "author__username", "author", "seconds", "outcome").iterator(BATCH_SIZE)
    for (_sentence, name, pk), group in groupby(rows, lambda row: row[:3]):
        *_who, seconds, outcomes = zip(*group, strict=True)
        spent = [one for one in seconds if one is not None]
        tally = people[str(name), pk]
        tally.count += 1
        tally.values += [sum(spent)] if spent else []
        tally.shares["accepted"].add(outcomes[-1] == Outcome.ACCEPTED, bool(outcomes[-1]))
    judged = own.filter(
        Q(kind=Kind.PRACTICE) | Q(kind=Kind.REVIEW, sentence__state__final__kind=Kind.VERDICT),
        sentence__state__status=Status.FINAL,
    )
    judged = judged.select_related("author", "sentence__state__final").order_by("sentence", "author", "kind", "pk")
    tries = judged.prefetch_related("marks", "sentence__state__final__marks").iterator(BATCH_SIZE)
    for _key, (*_earlier, row) in groupby(tries, lambda row: (row.sentence_id, row.author_id, row.kind)):
        assert row.author and row.sentence.state.final
        given, final = answer_of(row, scheme), answer_of(row.sentence.state.final, scheme)
        shares = people[row.author.username, row.author.pk].shares
        if row.kind == Kind.REVIEW:
            shares["overturned"].add(not (row.sentence.state.final.all_right or agree(given, final)))
        else:
            shares["gold_labels"].add({tag.code for tag in given.tags} == {tag.code for tag in final.tags})
            shares["gold_edit_f1"].add(
                *shared_edits(row.sentence.spoken_text, [given.written_text, final.written_text])
            )
    return [
        {
            "name": name,
            "id": pk,
            "reviews": t.count,
            "median_seconds": median(t.values) if t.values else None,
            "median_seconds_n": len(t.values),
        }
        | t.fields("accepted", "gold_labels", "gold_edit_f1", "overturned")
        for (name, pk), t in sorted(people.items())
    ]


def drafters(project: Project) -> list[dict[str, Any]]:
    """Over the finals that began from a draft."""
    finals = gate.sentences(project).filter(final__shown_draft__isnull=False)
    of_draft = (f"final__shown_draft__{name}" for name in ("pk", "drafter", "model", "prompt_version", "labelled"))
    texts = ("final__shown_draft__written_text", "final__written_text")
    found: dict[tuple[str, str, int], Tally] = defaultdict(Tally)
    for rows in in_batches(finals.values_list("final", *of_draft, "final__outcome", *texts).iterator(BATCH_SIZE)):
        tags = tags_where(project.scheme, annotation__in=[pk for row in rows for pk in row[:2]])
        for final, draft, drafter, model, version, labelled, outcome, *both in rows:
            tally = found[drafter, model, version or 0]
            drafted, right = ({tag.code for tag in tags.get(pk, ())} for pk in (draft, final))
            tally.values.append(Levenshtein.distance(*both))
            tally.shares["accepted"].add(outcome == Outcome.ACCEPTED)
            if labelled:
                tally.shares["precision"].add(len(drafted & right), len(drafted))
                tally.shares["recall"].add(len(drafted & right), len(right))
    return [
        {
            "drafter": drafter,
            "model": model,
            "prompt_version": version or None,
            "finals": len(t.values),
            "edit_distance": fmean(t.values),
        }
        | t.fields("accepted", "precision", "recall")
        for (drafter, model, version), t in sorted(found.items())
    ]


def with_agreement(project: Project, items: Sequence[Item]) -> dict[str, Any]:
    return agreement.report(items, project.scheme) | {
        "per_reviewer": reviewers(project),
        "per_drafter": drafters(project),
    }
