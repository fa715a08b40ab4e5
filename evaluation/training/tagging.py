"""A rewrite as tags on the spoken characters, and back.

Each character is kept or deleted. A replacement or an insertion is a Rule, which training collects, and which may fire
wherever its text stands. A model gives the chances of both, and `rewritten` carries out the likely ones.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from annotation.text.edits import MOVE, Edit, edits, suggested_label
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import Scheme
from evaluation.training.task import Example

KEEP = "K"
LONGEST_PHRASE = 4
MOST_RULES = 1_500
# An insertion can go anywhere, so it is tried only beside a character that it was seen beside.
FEWEST_USES = 2


@dataclass(frozen=True, slots=True)
class Rule:
    old: str
    new: str


@dataclass(frozen=True, slots=True)
class Use:
    at: int
    rule: int


@dataclass(frozen=True, slots=True)
class Thresholds:
    delete: float = 0.5
    rule: float = 0.5
    encoder: float = 0.0  # its weight beside the light model's


@dataclass
class Chances:
    """Of one sentence: that each character goes, under which label, and that each rule fires where it could."""

    deleted: list[float]
    labels: list[str]
    uses: dict[Use, float] = field(default_factory=dict)

    def mixed(self, other: "Chances", weight: float) -> "Chances":
        deleted = [
            (1 - weight) * own + weight * theirs for own, theirs in zip(self.deleted, other.deleted, strict=True)
        ]
        uses = {use: (1 - weight) * own + weight * other.uses.get(use, own) for use, own in self.uses.items()}
        return Chances(deleted, [own or theirs for own, theirs in zip(self.labels, other.labels, strict=True)], uses)


class Rules:
    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        """Each row is the old text, the new, the label's code, and the characters that it may follow or precede."""
        self.rows = rows
        self.rules = [Rule(old, new) for old, new, *_rest in rows]
        self.numbers = {rule: number for number, rule in enumerate(self.rules)}
        self._by_anchor = defaultdict(list)
        for number, (old, _new, _code, before, after) in enumerate(rows):
            for anchor in [old[0]] if old else [*(f"{char}_" for char in before), *(f"_{char}" for char in after)]:
                self._by_anchor[anchor].append(number)

    @classmethod
    def learned(cls, examples: Sequence[Example], scheme: Scheme) -> "Rules":
        seen = defaultdict(list)
        for example in examples:
            for edit in _edits(example):
                if edit.new and len(edit.old) <= LONGEST_PHRASE and len(edit.new) <= LONGEST_PHRASE:
                    seen[Rule(edit.old, edit.new)].append(
                        (_label(edit, example, scheme), *_beside(example.spoken, edit.start))
                    )
        rows = []
        for rule, uses in sorted(seen.items(), key=lambda pair: -len(pair[1]))[:MOST_RULES]:
            codes, *splits = (Counter(column) for column in zip(*uses, strict=True))
            anchors = ["".join(char for char, n in split.items() if n >= FEWEST_USES) for split in splits]
            if len(uses) >= FEWEST_USES and (rule.old or any(anchors)):
                rows.append([rule.old, rule.new, codes.most_common(1)[0][0], *anchors])
        return cls(rows)

    def possible(self, text: str) -> Iterator[Use]:
        for at in range(len(text) + 1):
            before, after = _beside(text, at)
            numbers = dict.fromkeys(
                n for anchor in (after, f"{before}_", f"_{after}") for n in self._by_anchor.get(anchor, ())
            )
            yield from (Use(at, number) for number in numbers if text.startswith(self.rules[number].old, at))

    def targets(self, example: Example, scheme: Scheme) -> tuple[list[str], set[Use]]:
        """Each character's tag, and the rules that fire. What no rule can rewrite, or what moves, is kept."""
        tags, uses = [KEEP] * len(example.spoken), set()
        for edit in _edits(example):
            if (number := self.numbers.get(Rule(edit.old, edit.new))) is not None:
                uses.add(Use(edit.start, number))
            elif not edit.new or len(edit.old) > 2 * len(edit.new) + 1:
                tags[edit.start : edit.end] = [f"D{_label(edit, example, scheme)}"] * len(edit.old)
        return tags, uses

    def rewritten(self, text: str, chances: Chances, thresholds: Thresholds) -> Answer:
        pieces = [
            "" if chance > thresholds.delete else char for char, chance in zip(text, chances.deleted, strict=True)
        ]
        if not any(map(str.isalnum, pieces)):
            pieces = list(text)  # a rewrite is never empty
        tags: list[AppliedLabel] = []
        for at, (piece, code) in enumerate(zip(pieces, chances.labels, strict=True)):
            if not piece and code:
                tags.append(
                    AppliedLabel(
                        code, tags.pop().start if tags and (tags[-1].code, tags[-1].end) == (code, at) else at, at + 1
                    )
                )
        pieces.append("")
        taken: set[int] = set()
        for use, chance in sorted(chances.uses.items(), key=lambda pair: -pair[1]):
            old, new, code, *_anchors = self.rows[use.rule]
            places = range(use.at, use.at + max(len(old), 1))
            if chance > thresholds.rule and taken.isdisjoint(places) and all(pieces[use.at : use.at + len(old)]):
                taken.update(places)
                pieces[use.at : use.at + len(old)] = [""] * len(old)
                pieces[use.at] = new + pieces[use.at]
                tags += [AppliedLabel(code, use.at, use.at + len(old))] if code else []
        return Answer("".join(pieces), tuple(tags))


def _edits(example: Example) -> list[Edit]:
    return [edit for edit in edits(example.spoken, example.answer.written_text) if edit.kind != MOVE]


def _beside(text: str, at: int) -> tuple[str, str]:
    return text[at - 1] if at else "¶", text[at] if at < len(text) else "¶"


def _label(edit: Edit, example: Example, scheme: Scheme) -> str:
    """The label of the span that the reviewer put there, else the one that this kind of edit suggests."""
    for tag in example.answer.labels:
        if tag.start is not None and tag.end is not None and scheme.by_code[tag.code].edit != MOVE:
            overlaps = tag.start < edit.end and edit.start < tag.end
            if overlaps or (not edit.old and tag.start <= edit.start <= tag.end):
                return tag.code
    suggested = suggested_label(edit, example.spoken, scheme) if edit.kind else None
    return suggested.code if suggested else ""
