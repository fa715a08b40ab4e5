"""The finals that are like a sentence with a ruling, and were decided otherwise."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef, Q
from rapidfuzz.distance import Indel

from annotation import answers, gate
from annotation.answers import Entry
from annotation.models import AnnotationLabel, Kind, SentenceState, Status
from annotation.models.work import States
from annotation.reviewing import examples
from annotation.sentences import states, suggesters
from annotation.text import precedents, style
from annotation.text.differences import Piece, pieces
from annotation.text.edits import Span, edits
from annotation.text.precedents import LabelPoint, WordPoint
from annotation.text.word_treatments import places_of
from corpus.models import Project, Sentence
from corpus.models.documents import says_exactly
from corpus.text.records import Answer

MOST_WORD_POINTS = 6
MOST_LABEL_POINTS = 2
MOST_READ = 200  # finals for each point, the newest sentences first
MOST_SHOWN = 20  # for each point
CONTEXT = 6  # characters on each side of a word, by which the most alike come first

Point = WordPoint | LabelPoint | None  # None stands for the whole sentence, in the same words


@dataclass(frozen=True, slots=True)
class Match:
    sentence_id: int
    document: str
    position: int
    spoken: str
    final_id: int
    final: Answer
    is_ruling: bool
    in_bulk: bool
    author: str | None
    is_held_up: bool  # as gold or as an example in the guideline, so that only a ruling changes it
    place: Span | None = None  # of the word in the spoken text

    @property
    def tick(self) -> str:
        """The value of its checkbox. It names the final too, so that a newer one is not sent back unseen."""
        return f"{self.sentence_id}:{self.final_id}"

    @property
    def spoken_pieces(self) -> list[Piece]:
        return pieces(self.spoken, [self.place] if self.place else [])

    @property
    def written_pieces(self) -> list[Piece]:
        """With the word marked, if the final has kept it."""
        written = self.final.written_text
        return pieces(written, places_of(self.spoken[slice(*self.place)], written) if self.place else [])


@dataclass(frozen=True, slots=True)
class Group:
    point: Point
    matches: list[Match]  # the most alike first
    is_partial: bool  # the project may have more


def of_ruling(project: Project, state: SentenceState) -> list[Group]:
    """For a senior, since gold is among them. Each final is listed under the first point that it goes against."""
    history = states.current_history(state, states.history_of(state.pk, project.scheme))
    spoken = state.sentence.spoken_text
    accepted, rejected = _accepted_and_rejected(state, history)
    if not accepted:
        return []
    word_points = precedents.word_points(
        spoken, [answer.written_text for answer in accepted], [answer.written_text for answer in rejected]
    )
    label_points = precedents.label_points(spoken, accepted, rejected, _suggested_for(project, spoken, accepted[0]))
    others = gate.sentences(project).filter(status=Status.FINAL).exclude(pk=state.pk)
    example_ids = examples.sentence_ids(project)
    groups = []
    listed_ids: set[int] = set()
    for point in (None, *label_points[:MOST_LABEL_POINTS], *word_points[:MOST_WORD_POINTS]):
        ids = _candidate_ids(project, others, point, spoken)
        unlisted = _read(project, others, [pk for pk in ids[:MOST_READ] if pk not in listed_ids], example_ids)
        if matches := _conflicting(point, spoken, accepted, unlisted):
            groups.append(Group(point, matches[:MOST_SHOWN], len(ids) > MOST_READ or len(matches) > MOST_SHOWN))
            listed_ids.update(match.sentence_id for match in matches[:MOST_SHOWN])
    return groups


def _accepted_and_rejected(state: SentenceState, history: Sequence[Entry]) -> tuple[list[Answer], list[Answer]]:
    """The ruling's answer comes first. One that rejected nobody's is compared with the spoken text."""
    by_id = {row.pk: (row, answer) for row, answer in history}
    if state.final_id not in by_id:  # it has been reopened this very moment
        return [], []
    ruling, ruled = by_id[state.final_id]
    accepted = [ruled, *(answer for row, answer in history if row.pk in (ruling.alternatives or ()))]
    if ruling.all_right or ruling.alternatives:  # a change in bulk keeps only the latter
        return accepted, []
    rivals = [*states.versions(history), *states.of_kind(history, Kind.PROPOSAL), *states.of_kind(history, Kind.RULING)]
    rejected = [answer for _row, answer in rivals if not answers.agree(answer, ruled)]
    return accepted, rejected or [Answer(state.sentence.spoken_text, labelled=False)]


def _suggested_for(project: Project, spoken: str, ruled: Answer) -> dict[str, list[Span]]:
    places: dict[str, list[Span]] = defaultdict(list)
    for suggestion in suggesters.of(project).suggestions(edits(spoken, ruled.written_text), spoken):
        places[suggestion.label.code] += [edit.spoken_span for edit in suggestion.edits]
    return places


def _candidate_ids(project: Project, finals: States, point: Point, spoken: str) -> list[int]:
    """The database leaves out most of those that follow the ruling, so that they do not crowd out the others."""
    if point is None:
        says_it = says_exactly(spoken)
    else:
        says_it = reduce(or_, (Q(spoken_text__contains=phrase) for phrase in point.phrases))
    if isinstance(point, WordPoint):
        has_word = Q(final__written_text__contains=point.word)
        finals = finals.filter(~has_word if point.is_kept else has_word)
    elif isinstance(point, LabelPoint):
        label_id = project.scheme.by_code[point.code].id
        has_label = Exists(AnnotationLabel.objects.filter(annotation=OuterRef("final"), label=label_id))
        finals = finals.filter(~has_label if point.is_given else has_label)
    # A plain scan of one table, which stops once it has enough, is several times quicker than one over the joins.
    candidates = Sentence.unfiltered.filter(says_it, Exists(finals.filter(pk=OuterRef("pk"))))
    return list(candidates.order_by("-pk").values_list("pk", flat=True)[: MOST_READ + 1])


def _read(project: Project, finals: States, ids: Sequence[int], example_ids: set[int]) -> Iterator[Match]:
    if not ids:
        return
    rows = list(
        Sentence.unfiltered.filter(Exists(finals.filter(pk=OuterRef("pk"))), pk__in=ids).values_list(
            "pk",
            "document__name",
            "position",
            "spoken_text",
            "state__final",
            "state__final__written_text",
            "state__final__labelled",
            "state__final__kind",
            "state__final__in_bulk",
            "state__final__author__username",
            "gold",
        )
    )
    labels = answers.labels_where(project.scheme, annotation__in=[row[4] for row in rows])
    withheld = gate.withheld_passages(project)
    for pk, document, position, spoken, final_id, written, labelled, kind, in_bulk, author, gold in rows:
        if not withheld.are_in(written, spoken):
            final = gate.answer(project, Answer(written, labels.get(final_id, ()), labelled), spoken)
            is_ruling = kind == Kind.RULING and author is not None
            is_held_up = gold is not None or pk in example_ids
            yield Match(pk, document, position, spoken, final_id, final, is_ruling, in_bulk, author, is_held_up)


def _conflicting(point: Point, spoken: str, accepted: Sequence[Answer], candidates: Iterator[Match]) -> list[Match]:
    if point is None:
        return [match for match in candidates if not any(_same_decision(match.final, answer) for answer in accepted)]
    if isinstance(point, LabelPoint):
        matches = [match for match in candidates if point.conflicts_with(match.spoken, match.final)]
        return sorted(matches, key=lambda match: Indel.normalized_distance(spoken, match.spoken))
    placed = [replace(match, place=point.conflict_in(match.spoken, match.final.written_text)) for match in candidates]
    ruled_context = _around(spoken, next(point.places_in(spoken)))
    distances = {
        match.sentence_id: Indel.normalized_distance(ruled_context, _around(match.spoken, match.place))
        for match in placed
        if match.place
    }
    return sorted((match for match in placed if match.place), key=lambda match: distances[match.sentence_id])


def _same_decision(first: Answer, second: Answer) -> bool:
    same_labels = first.labels == second.labels or not (first.labelled and second.labelled)
    return same_labels and style.differ_only_in_style(first.written_text, second.written_text)


def _around(text: str, place: Span) -> str:
    start, end = place
    return text[max(start - CONTEXT, 0) : end + CONTEXT]
