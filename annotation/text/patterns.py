"""Finds and replaces literal text or a regular expression that a person typed, within a time limit."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import regex

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.records import MAX_SENTENCE

T = TypeVar("T")

TIME_LIMIT = 2.0  # seconds of matching, for all the texts that one Pattern is given
# Giving up the interpreter's lock for each of 100,000 quick matches is slow on a busy server, so only a match that
# takes longer than this does so.
QUICK_MATCH = 0.01

# The library's time limit covers neither compiling, which writes each repeat out, nor the memory of a recursion.
MOST_COPIES = 10_000
OUTER_REPEAT = regex.compile(r"(?<=[)}])(?:\+|\{([0-9]+))")
COUNTED_REPEAT = regex.compile(r"\{([0-9]+)")
RECURSION_OR_VERBOSE = regex.compile(r"\(\?(?:R|[-+]?[0-9]|&|P[>&]|[a-zA-Z0-9]*x)")


@dataclass(frozen=True, slots=True)
class Hit:
    start: int
    end: int
    new: str = ""  # what takes its place


class Pattern:
    """Make one for each request. Its methods raise Refusal once they have used up the time limit together."""

    def __init__(self, text: str, is_regex: bool, ignore_case: bool = False) -> None:
        self.is_regex = is_regex
        if is_regex:
            _require_simple(text)
        source = text if is_regex else regex.escape(text)
        try:
            self._compiled = regex.compile(source, regex.IGNORECASE if ignore_case else 0, cache_pattern=False)
        except (regex.error, ValueError, KeyError, OverflowError) as error:
            raise Refusal(_("This is not a regular expression: {error}.", error=error)) from error
        self._seconds_left = TIME_LIMIT

    def is_in(self, text: str) -> bool:
        return self._within_limit(lambda **limits: self._compiled.search(text, **limits) is not None)

    def hits(self, text: str, replacement: str = "") -> list[Hit]:
        """In order, and without overlaps. For a regular expression, `\\1` in the replacement is its first group."""
        has_groups = self.is_regex and "\\" in replacement

        def find(**limits: Any) -> list[Hit]:
            matches = self._compiled.finditer(text, **limits)
            if has_groups:
                return _expanded(matches, replacement)
            return [Hit(match.start(), match.end(), replacement) for match in matches]

        return self._within_limit(find)

    def _within_limit(self, work: Callable[..., T]) -> T:
        if not self.is_regex:
            return work()
        began = time.thread_time()
        try:
            try:
                result = work(concurrent=False, timeout=QUICK_MATCH)
            except TimeoutError:
                result = work(concurrent=True, timeout=max(self._seconds_left, 0))
        except (TimeoutError, MemoryError) as error:
            raise _too_slow() from error
        self._seconds_left -= time.thread_time() - began
        if self._seconds_left < 0:
            raise _too_slow()
        return result


def _expanded(matches: Iterable[regex.Match[str]], replacement: str) -> list[Hit]:
    hits = []
    length = 0
    for match in matches:
        try:
            new = match.expand(replacement)
        except (regex.error, IndexError, ValueError) as error:
            raise Refusal(_("The replacement does not fit the regular expression: {error}.", error=error)) from error
        length += len(new)
        if length > MAX_SENTENCE:
            raise Refusal(_("The replacement would make a rewrite too long."))
        hits.append(Hit(match.start(), match.end(), new))
    return hits


def _too_slow() -> Refusal:
    return Refusal(
        _(
            "The regular expression was stopped after {seconds:g} seconds. Make it simpler, or narrow the filters.",
            seconds=TIME_LIMIT,
        )
    )


def _require_simple(expression: str) -> None:
    if RECURSION_OR_VERBOSE.search(expression):
        raise Refusal(_("A regular expression cannot use recursion or the flag x."))
    # An upper bound, as if each repeated group held all the others.
    copies = math.prod(int(count or 1) + 1 for count in OUTER_REPEAT.findall(expression))
    copies *= max(map(int, COUNTED_REPEAT.findall(expression)), default=0) + 1
    if copies > MOST_COPIES:
        raise Refusal(_("The regular expression has too many repeats. Make it simpler."))


def replaced(text: str, hits: Iterable[Hit]) -> str:
    return "".join(stretch if hit is None else hit.new for stretch, hit in stretches(text, hits))


def stretches(text: str, hits: Iterable[Hit]) -> list[tuple[str, Hit | None]]:
    """The whole text in order: each hit's text with the hit, and what lies between with None."""
    parts: list[tuple[str, Hit | None]] = []
    position = 0
    for hit in hits:
        parts += [(text[position : hit.start], None), (text[hit.start : hit.end], hit)]
        position = hit.end
    return [*parts, (text[position:], None)]


def is_made(text: str, hit: Hit) -> bool:
    """Whether the hit is a part of its replacement already, as 王 is of 王奶奶."""
    old = text[hit.start : hit.end]
    places = (inner for inner in range(min(hit.start, len(hit.new)) + 1) if hit.new.startswith(old, inner))
    return any(text.startswith(hit.new, hit.start - inner) for inner in places)
