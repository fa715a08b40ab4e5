"""MaxMatch (Dahlmeier and Ng, 2012): of all the cheapest ways to edit the source into the output, the one that shares
most edits with the reference counts."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy
from rapidfuzz.distance import Indel

MOST_UNCHANGED = 2
# Past this many ways to align two unlike texts, one alignment is taken as it is.
MOST_NODES = 20_000

Tokens = tuple[str, ...]
Node = tuple[int, int]


class Edit(NamedTuple):
    start: int
    end: int
    new: Tokens


class Counts(NamedTuple):
    right: int
    wrong: int
    missed: int


def edits_between(source: Tokens, target: Tokens) -> frozenset[Edit]:
    """Changes that touch are one edit."""
    found: list[Edit] = []
    for step in Indel.opcodes(source, target):
        if step.tag != "equal":
            new = target[step.dest_start : step.dest_end]
            last = (
                found.pop() if found and found[-1].end == step.src_start else Edit(step.src_start, step.src_start, ())
            )
            found.append(Edit(last.start, step.src_end, last.new + new))
    return frozenset(found)


def compared(made: Collection[Edit], gold: Collection[Edit]) -> Counts:
    right = sum(edit in gold for edit in made)
    return Counts(right, len(made) - right, len(gold) - right)


def matched(source: Tokens, output: Tokens, golds: Sequence[frozenset[Edit]]) -> list[Counts]:
    """The counts against each reference's edits."""
    plain = edits_between(source, output)
    if not plain or all(plain == gold for gold in golds) or (steps := _lattice(source, output)) is None:
        return [compared(plain, gold) for gold in golds]
    return [_best_path(source, output, steps, gold) for gold in golds]


def chosen(options: Sequence[Sequence[Counts]]) -> Iterator[Counts]:
    """For each sentence, the reference that gives the best score so far, as both published scorers choose."""
    total = Counts(0, 0, 0)
    for own in options:
        sums = [(Counts(*map(sum, zip(total, counts, strict=True))), counts) for counts in own]
        total, best = max(
            sums, key=lambda pair: (round(f_half(*pair[0]), 4), pair[1].right, -pair[1].wrong, -pair[1].missed)
        )
        yield best


def precision(right: float, wrong: float, _missed: float) -> float:
    return right / (right + wrong) if wrong else 1.0


def recall(right: float, _wrong: float, missed: float) -> float:
    return right / (right + missed) if missed else 1.0


def f_half(*counts: float) -> float:
    p, r = precision(*counts), recall(*counts)
    return 1.25 * p * r / (0.25 * p + r) if p + r else 0.0


def _lattice(source: Tokens, output: Tokens) -> dict[Node, set[Node]] | None:
    """Each step of each cheapest alignment, with a replacement costing one and costing two."""
    numbers = {token: number for number, token in enumerate({*source, *output})}
    targets, columns = numpy.array([numbers[token] for token in output]), numpy.arange(len(output) + 1)
    steps: dict[Node, set[Node]] = defaultdict(set)
    for replacing in (1, 2):
        costs = numpy.empty((len(source) + 1, len(output) + 1), numpy.int32)
        costs[0] = columns
        for i, token in enumerate(source, 1):
            costs[i] = costs[i - 1] + 1
            costs[i, 1:] = numpy.minimum(costs[i, 1:], costs[i - 1, :-1] + replacing * (targets != numbers[token]))
            costs[i] = numpy.minimum.accumulate(costs[i] - columns) + columns
        waiting, seen = [(len(source), len(output))], set()
        while waiting:
            i, j = waiting.pop()
            diagonal = replacing * (source[i - 1] != output[j - 1]) if i and j else 0
            for before, cost in (((i - 1, j - 1), diagonal), ((i - 1, j), 1), ((i, j - 1), 1)):
                if min(before) >= 0 and costs[before] + cost == costs[i, j]:
                    steps[before].add((i, j))
                    waiting += [before] * (before not in seen)
                    seen.add(before)
            if len(seen) > MOST_NODES:
                return None
    return steps


def _best_path(source: Tokens, output: Tokens, steps: dict[Node, set[Node]], gold: frozenset[Edit]) -> Counts:
    """A path's worth is its right edits, and then the fewness of its wrong ones. Its state is how many unchanged
    tokens its open edit holds (None with no edit open), and whether it has used the reference's insertion here."""
    starting = defaultdict(list)
    for edit in gold:
        starting[edit.start].append(edit)
    best: dict[Node, dict[tuple[int | None, bool], tuple[int, int]]] = defaultdict(
        dict, {(0, 0): {(None, False): (0, 0)}}
    )

    def reach(node: Node, unchanged: int | None, inserted: bool, *worth: int) -> None:
        state = unchanged, inserted
        best[node][state] = max(best[node].get(state, (-1, 0)), (worth[0], worth[1]))

    for i, j in sorted(steps):
        for (unchanged, inserted), (right, fewness) in best.pop((i, j), {}).items():
            for start, end, new in starting[i]:
                node = end, j + len(new)
                if (
                    output[j : node[1]] == new
                    and node != (i, j)
                    and not (inserted and start == end)
                    and _leads(steps, (i, j), node)
                ):
                    reach(node, None, start == end, right + 1, fewness)
            for node in steps[i, j]:
                if node == (i + 1, j + 1) and source[i] == output[j]:
                    reach(node, None, False, right, fewness)
                    if unchanged is not None and unchanged < MOST_UNCHANGED:
                        reach(node, unchanged + 1, False, right, fewness)
                else:
                    reach(node, 0, inserted and node[0] == i, right, fewness - 1)
                    if unchanged is not None:
                        reach(node, unchanged, inserted and node[0] == i, right, fewness)
    right, fewness = max(best[len(source), len(output)].values())
    return Counts(right, -fewness, len(gold) - right)


def _leads(steps: dict[Node, set[Node]], start: Node, end: Node) -> bool:
    reached = {start}
    while reached and end not in reached:
        reached = {
            after for node in reached for after in steps.get(node, ()) if after[0] <= end[0] and after[1] <= end[1]
        }
    return bool(reached)
