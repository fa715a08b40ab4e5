"""The cheapest keys from a draft to its rewrite.

Words are first moved, where that pays. The remaining differences are then mended one by one, from the left or from the
right. Each is a breadth-first search over real keys, which starts from every good way to have mended the one before.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel

from annotation.text.edits import Span, character_edits, edits
from benchmarks.rewrite_keys.keyboard import Box, Keyboard, Press, Step, Typing

# A search goes on for so many keys after its first find, and hands on the finds that cost at most so much more.
SLACK = 2
# After its first keys, the cursor may lag only so many characters behind the nearest that any plan has come.
FREE_KEYS = 2
LAG = 5
MOVES_TRIED = 2
CLAUSE = re.compile(r"[^，。！？；：…,.!?;:]+")
PRONOUNS = ("他", "她", "它")


class Plan(NamedTuple):
    box: Box
    keystrokes: int = 0
    steps: tuple[Step, ...] = ()

    def then(self, step: Step, box: Box) -> "Plan":
        return Plan(box, self.keystrokes + step.keystrokes, (*self.steps, step))


@dataclass
class Task:
    goal: str
    region: Span  # of the text that it starts from; nothing is selected outside it
    on_the_way: set[str] = field(default_factory=set)  # the texts that it may pass through
    deletes: bool = False
    commands: list[str] = field(default_factory=list)
    # Typing, cutting and pasting, by the text and the selection at which they fit
    inputs: dict[tuple[str, Span], list[tuple[Step, str]]] = field(default_factory=lambda: defaultdict(list))

    def distance(self, cursor: int) -> int:
        start, end = self.region
        return max(start - cursor, cursor - end, 0)


def _cheapest_of(plans: Sequence[Plan]) -> Plan:
    return min(plans, key=lambda plan: plan.keystrokes)


class Search:
    def __init__(self, keyboard: Keyboard, target: str, with_word_keys: bool) -> None:
        self.keyboard = keyboard
        self.target = target
        self.with_word_keys = with_word_keys

    def cheapest(self, draft: str) -> Plan:
        """The cursor starts at the end, as the editor opens."""
        opening = Plan(Box(draft, len(draft), len(draft)))
        retyped = opening.then(Press("Control+a"), Box(draft, 0, len(draft)))
        retyped = retyped.then(Typing(self.target), retyped.box.with_text(0, len(draft), self.target))
        plans = [opening]
        best = _cheapest_of([self._mend_all(plans), retyped])
        while moves := sorted(filter(None, self._moves(plans)), key=self._estimate)[:MOVES_TRIED]:
            options = [(self._mend_all(moved), moved) for moved in moves]
            finished, plans = min(options, key=lambda option: option[0].keystrokes)
            if finished.keystrokes >= best.keystrokes:
                break
            best = finished
        return best

    def _estimate(self, plans: list[Plan]) -> float:
        """Roughly what they will cost in the end, to choose the moves that are worth a whole search."""
        plan = _cheapest_of(plans)
        changes = character_edits(plan.box.text, self.target)
        return plan.keystrokes + sum(1 + len(change.old) / 2 + Typing(change.new).keystrokes for change in changes)

    def _mend_all(self, plans: list[Plan]) -> Plan:
        text = plans[0].box.text
        changes = character_edits(text, self.target)
        from_left = from_right = plans
        for change in changes:
            task = self._mending(self.target[: change.at], change.old, change.new, text[change.end :])
            from_left = self._do(task, from_left)
        for change in reversed(changes):
            task = self._mending(text[: change.start], change.old, change.new, self.target[change.written_end :])
            from_right = self._do(task, from_right)
        return _cheapest_of([*from_left, *from_right])

    def _mending(self, before: str, old: str, new: str, after: str) -> Task:
        text, goal = before + old + after, before + new + after
        people = [person for person in self.keyboard.people if person in new and self.with_word_keys]
        # Either of two repeats may be deleted, so the difference can lie in more than one place.
        starts = [
            start
            for start in range(len(text) - len(old) + 1)
            if text[:start] + goal[start : start + len(new)] + text[start + len(old) :] == goal
        ]
        task = Task(goal, (starts[0], starts[-1] + len(old)), deletes=bool(old))
        for start in starts:
            _add_ways(task, text, (start, start + len(old)), goal[start : start + len(new)], people)
        if self.with_word_keys:
            task.commands = ["find-filler", "delete-word", "bring-back"]
            if old in PRONOUNS and new in PRONOUNS:
                task.commands.append("swap-pronoun")
                task.on_the_way |= {before + pronoun + after for pronoun in PRONOUNS}
            for person in people:
                task.commands.append("next-person")
                typed = new[: new.index(person)]
                task.on_the_way |= {before + typed + other + after for other in self.keyboard.people}
        return task

    def _moves(self, plans: list[Plan]) -> Iterator[list[Plan]]:
        """The plans after each move that brings the text nearer to the target."""
        text = plans[0].box.text
        changes = edits(text, self.target)
        departures = {change.move: change.spoken_span for change in changes if change.move and change.old}
        moves = [(departures[change.move], change.start) for change in changes if change.move and change.new]
        for first, second in pairwise(CLAUSE.finditer(text)):
            between = text[first.end() : second.start()]
            swapped = text[: first.start()] + second[0] + between + first[0] + text[second.end() :]
            if Indel.distance(swapped, self.target) < Indel.distance(text, self.target):
                moves += [(first.span(), second.end()), (second.span(), first.start())]
                moves += [((first.start(), second.start()), second.end()), ((first.end(), second.end()), first.start())]
                if self.with_word_keys:
                    yield self._do(
                        Task(swapped, (first.start(), second.end()), commands=["move-left", "move-right"]), plans
                    )
        for (start, end), place in moves:
            piece, rest = text[start:end], text[:start] + text[end:]
            at = place if place <= start else place - len(piece)
            moved = rest[:at] + piece + rest[at:]
            cut, paste = Task(rest, (start, end)), Task(moved, (at, at))
            cut.inputs[text, (start, end)].append((Press("Control+x"), ""))
            paste.inputs[rest, (at, at)].append((Press("Control+v"), piece))
            yield self._do(paste, self._do(cut, plans))
            if self.with_word_keys:
                passed = {rest[:stop] + piece + rest[stop:] for stop in range(min(at, start), max(at, start))}
                yield self._do(Task(moved, (start, end), passed, commands=["move-left", "move-right"]), plans)

    def _do(self, task: Task, plans: list[Plan]) -> list[Plan]:
        """The good plans that reach the task's goal. There may be none, if it allows only commands."""
        text = plans[0].box.text
        cheapest = {plan.box: plan for plan in plans}
        level = plans
        rounds_left = SLACK + 1
        nearest = len(text)
        for depth in count():
            if not (level and rounds_left):
                break
            nearest = min(nearest, *(task.distance(plan.box.focus) for plan in level))
            reach = len(text) if depth < FREE_KEYS else nearest + LAG
            self.keyboard.ask([plan.box for plan in level], task.commands)
            reached = {}
            for plan in level:
                moves = self._cursor_moves(task, plan.box, reach) if plan.box.text == text else ()
                for step, box in (*moves, *self._changes(task, plan.box)):
                    if box not in cheapest or plan.keystrokes + step.keystrokes < cheapest[box].keystrokes:
                        cheapest[box] = reached[box] = plan.then(step, box)
            level = [plan for plan in reached.values() if plan.box.text != task.goal]
            if len(level) < len(reached) or rounds_left <= SLACK:
                rounds_left -= 1
        done = [plan for plan in cheapest.values() if plan.box.text == task.goal]
        return [plan for plan in done if plan.keystrokes <= _cheapest_of(done).keystrokes + SLACK]

    def _cursor_moves(self, task: Task, box: Box, reach: int) -> Iterator[tuple[Step, Box]]:
        for key, moved in self.keyboard.cursor_moves(box).items():
            if moved.anchor == moved.focus:
                is_useful = task.distance(moved.focus) <= reach
            else:
                is_useful = task.distance(moved.anchor) == 0 and task.distance(moved.focus) <= 1
            if is_useful:
                yield Press(key), moved

    def _changes(self, task: Task, box: Box) -> Iterator[tuple[Step, Box]]:
        changes = self.keyboard.deletions(box) if task.deletes else {}
        changes |= {command: outcome for command in task.commands if (outcome := self.keyboard.outcome(box, command))}
        for key, changed in changes.items():
            if changed.text in (task.goal, box.text) or changed.text in task.on_the_way:
                yield Press(key), changed
        for step, added in task.inputs.get((box.text, box.selection), ()):
            yield step, box.with_text(*box.selection, added)


def _add_ways(task: Task, text: str, span: Span, new: str, people: Sequence[str]) -> None:
    """The old characters go from either end, and then the new ones are typed, with a pause before a person."""
    start, end = span
    before, old, after = text[:start], text[start:end], text[end:]
    stops = {len(new), *(new.index(person) for person in people if person in new)} - {0}
    for rest in {"", *(old[first:last] for last in range(len(old) + 1) for first in range(last))}:
        task.on_the_way.add(before + rest + after)
        for stop in stops:
            task.inputs[before + rest + after, (start, start + len(rest))].append((Typing(new[:stop]), new[:stop]))
    for done in range(1, len(new)):
        task.on_the_way.add(before + new[:done] + after)
        for rest in (new[done:stop] for stop in stops if stop > done):
            task.inputs[before + new[:done] + after, (start + done, start + done)].append((Typing(rest), rest))
