"""The check for a clause that the rewrite takes from a neighbouring sentence."""

import re
from collections.abc import Iterable, Iterator

from annotation.text.checks.base import Case, Check, RaisedAlert
from annotation.text.edits import INSERT, Span
from corpus.base.i18n import _, excerpt
from corpus.text.characters import content

CLAUSE = re.compile(r"[^\W_]+")
SHORTEST_CLAUSE = 4  # characters
PHRASE_LENGTH = 8


class BorrowedCheck(Check):
    kind = "borrowed"

    @property
    def name(self) -> str:
        return _("text from a neighbour")

    def alerts(self, case: Case) -> Iterator[RaisedAlert]:
        before, after = case.around
        later = _clauses(after)
        if borrowed := _first_borrowed(case, [*later, *_phrases(later)]):
            text, span = borrowed
            yield self.alert(_("“{text}” comes from a later sentence.", text=excerpt(text)), written=span)
            return
        earlier = _clauses(before)
        if case.explains(INSERT):
            # An omitted subject or topic is rightly taken from an earlier sentence, so only a longer clause counts.
            earlier = [clause for clause in earlier if len(clause) >= PHRASE_LENGTH]
        if borrowed := _first_borrowed(case, earlier):
            text, span = borrowed
            yield self.alert(_("“{text}” comes from an earlier sentence.", text=excerpt(text)), written=span)


def _clauses(text: str) -> list[str]:
    return [clause for clause in CLAUSE.findall(text) if len(clause) >= SHORTEST_CLAUSE]


def _phrases(clauses: Iterable[str]) -> Iterator[str]:
    for clause in clauses:
        for start in range(len(clause) - PHRASE_LENGTH + 1):
            yield clause[start : start + PHRASE_LENGTH]


def _first_borrowed(case: Case, candidates: Iterable[str]) -> tuple[str, Span] | None:
    """The first of these texts that the rewrite has and the speaker did not say here, with its place."""
    spoken = content(case.spoken)
    for text in candidates:
        start = case.written.find(text)
        end = start + len(text)
        if start >= 0 and text not in spoken and _is_mostly_inserted(case, start, end):
            return text, (start, end)
    return None


def _is_mostly_inserted(case: Case, start: int, end: int) -> bool:
    inserted = 0
    for edit in case.edits:
        if not edit.move:
            inserted += max(min(end, edit.written_end) - max(start, edit.at), 0)
    return 2 * inserted > end - start
