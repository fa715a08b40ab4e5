"""MaxMatch (Dahlmeier and Ng, 2012): of all the cheapest ways to edit the source into the output, the one that shares
most edits with the reference counts."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from evaluation.metrics.sentences import TokenEdit, Tokens

MAX_UNCHANGED = 2  # tokens inside one edit
# Past this many ways to align two unlike texts, one alignment is taken as it is.
MAX_NODES = 20_000

Node = tuple[int, int]  # how many tokens of the source and of the output lie behind
Lattice = dict[Node, set[Node]]  # each node's successors
# A path's state: how many unchanged tokens its open edit holds (None with no edit open), and whether it has already
# used the reference's insertion at this place.
State = tuple[int | None, bool]
# A path's merit, to be maximised: its right edits, and then minus its wrong ones.
Merit = tuple[int, int]


class EditCounts(NamedTuple):
    right: int
    wrong: int
    missed: int


def edits_between(source: Tokens, target: Tokens) -> frozenset[TokenEdit]:
    """Changes that touch are one edit."""
    edits: list[TokenEdit] = []
    for step in Indel.opcodes(source, target):
        if step.tag == "equal":
            continue
        new = target[step.dest_start : step.dest_end]
        if edits and edits[-1].end == step.src_start:
            previous = edits.pop()
            edits.append(TokenEdit(previous.start, step.src_end, previous.new + new))
        else:
            edits.append(TokenEdit(step.src_start, step.src_end, new))
    return frozenset(edits)


def compare(predicted: Collection[TokenEdit], expected: Collection[TokenEdit]) -> EditCounts:
    right = sum(edit in expected for edit in predicted)
    return EditCounts(right, len(predicted) - right, len(expected) - right)


def match(source: Tokens, output: Tokens, references: Sequence[frozenset[TokenEdit]]) -> list[EditCounts]:
    """The counts against each reference's edits."""
    predicted = edits_between(source, output)
    worth_searching = predicted and any(predicted != expected for expected in references)
    lattice = _lattice(source, output) if worth_searching else None
    if lattice is None:
        return [compare(predicted, expected) for expected in references]
    return [_best_path(source, output, lattice, expected) for expected in references]


def choose_references(sentences: Sequence[Sequence[EditCounts]]) -> list[EditCounts]:
    """For each sentence, its counts against the reference that gives the best running score, as both published
    scorers choose."""
    total = EditCounts(0, 0, 0)

    def rank(counts: EditCounts) -> tuple[float, int, int, int]:
        return round(f_half(*_add(total, counts)), 4), counts.right, -counts.wrong, -counts.missed

    chosen = []
    for alternatives in sentences:
        best = max(alternatives, key=rank)
        chosen.append(best)
        total = _add(total, best)
    return chosen


def _add(first: EditCounts, second: EditCounts) -> EditCounts:
    return EditCounts(first.right + second.right, first.wrong + second.wrong, first.missed + second.missed)


def precision(right: float, wrong: float, _missed: float) -> float:
    return right / (right + wrong) if wrong else 1.0


def recall(right: float, _wrong: float, missed: float) -> float:
    return right / (right + missed) if missed else 1.0


def f_half(right: float, wrong: float, missed: float) -> float:
    p = precision(right, wrong, missed)
    r = recall(right, wrong, missed)
    return 1.25 * p * r / (0.25 * p + r) if p + r else 0.0


def _lattice(source: Tokens, output: Tokens) -> Lattice | None:
    """Each step of each cheapest alignment, with a replacement costing one and costing two. None if too large."""
    lattice: Lattice = defaultdict(set)
    for replacement_cost in (1, 2):
        distances = _edit_distances(source, output, replacement_cost)
        waiting = [(len(source), len(output))]
        seen = set()
        while waiting:
            i, j = waiting.pop()
            diagonal_cost = replacement_cost if i and j and source[i - 1] != output[j - 1] else 0
            for before, cost in (((i - 1, j - 1), diagonal_cost), ((i - 1, j), 1), ((i, j - 1), 1)):
                if min(before) >= 0 and distances[before] + cost == distances[i, j]:
                    lattice[before].add((i, j))
                    if before not in seen:
                        seen.add(before)
                        waiting.append(before)
            if len(seen) > MAX_NODES:
                return None
    return lattice


def _edit_distances(source: Tokens, output: Tokens, replacement_cost: int) -> NDArray[numpy.int32]:
    """Levenshtein's table, filled a row at a time."""
    token_ids = {token: number for number, token in enumerate({*source, *output})}
    output_ids = numpy.array([token_ids[token] for token in output])
    columns = numpy.arange(len(output) + 1)
    distances = numpy.empty((len(source) + 1, len(output) + 1), numpy.int32)
    distances[0] = columns
    for i, token in enumerate(source, 1):
        distances[i] = distances[i - 1] + 1  # by deleting
        by_replacing = distances[i - 1, :-1] + numpy.where(output_ids == token_ids[token], 0, replacement_cost)
        distances[i, 1:] = numpy.minimum(distances[i, 1:], by_replacing)
        distances[i] = numpy.minimum.accumulate(distances[i] - columns) + columns  # by inserting
    return distances


def _best_path(source: Tokens, output: Tokens, lattice: Lattice, expected: frozenset[TokenEdit]) -> EditCounts:
    edits_from = defaultdict(list)
    for edit in expected:
        edits_from[edit.start].append(edit)
    best: dict[Node, dict[State, Merit]] = defaultdict(dict)
    best[0, 0][None, False] = (0, 0)

    def reach(node: Node, state: State, merit: Merit) -> None:
        best[node][state] = max(best[node].get(state, merit), merit)

    for i, j in sorted(lattice):
        for (unchanged, inserted), merit in best.pop((i, j), {}).items():
            right, minus_wrong = merit
            # Make one of the reference's edits.
            for start, end, new in edits_from[i]:
                node = end, j + len(new)
                is_insertion = start == end
                if output[j : j + len(new)] != new or node == (i, j) or (inserted and is_insertion):
                    continue
                if _is_reachable(lattice, (i, j), node):
                    reach(node, (None, is_insertion), (right + 1, minus_wrong))
            # Or take one step, which may close, continue or open a wrong edit.
            for node in lattice[i, j]:
                if node == (i + 1, j + 1) and source[i] == output[j]:
                    reach(node, (None, False), merit)
                    if unchanged is not None and unchanged < MAX_UNCHANGED:
                        reach(node, (unchanged + 1, False), merit)
                else:
                    next_i, _next_j = node
                    still_inserted = inserted and next_i == i
                    reach(node, (0, still_inserted), (right, minus_wrong - 1))
                    if unchanged is not None:
                        reach(node, (unchanged, still_inserted), merit)
    right, minus_wrong = max(best[len(source), len(output)].values())
    return EditCounts(right, -minus_wrong, len(expected) - right)


def _is_reachable(lattice: Lattice, start: Node, end: Node) -> bool:
    last_i, last_j = end
    frontier = {start}
    while frontier and end not in frontier:
        frontier = {(i, j) for node in frontier for i, j in lattice.get(node, ()) if i <= last_i and j <= last_j}
    return bool(frontier)
