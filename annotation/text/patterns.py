"""Finds and replaces literal text or a regular expression that a person typed, within a time limit."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import regex

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.records import MAX_SENTENCE

T = TypeVar("T")

TIME_LIMIT = 5.0  # seconds, for all the texts that one Pattern is given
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

    def found_in(self, rows: Iterable[Sequence[Any]]) -> list[Any]:
        """Each row is a key and its texts, which may be None. Returns the keys of those with a hit.

        The limit is on the clock here, and includes the time that the rows take to come.
        """
        deadline = time.monotonic() + self._seconds_left
        keys = []
        for key, *texts in rows:
            for text in texts:
                if text and _run(self._compiled.search, text, self._seconds_left):
                    keys.append(key)
                    break
            self._seconds_left = deadline - time.monotonic()
            if self._seconds_left < 0:
                raise _too_slow()
        return keys

    def hits(self, text: str, replacement: str = "") -> list[Hit]:
        """In order, and without overlaps. For a regular expression, `\\1` in the replacement is its first group."""
        has_groups = self.is_regex and "\\" in replacement

        def find(text: str, **limits: Any) -> list[Hit]:
            matches = self._compiled.finditer(text, **limits)
            if has_groups:
                return _expanded(matches, replacement)
            return [Hit(match.start(), match.end(), replacement) for match in matches]

        if not self.is_regex:
            return find(text)
        began = time.thread_time()
        hits = _run(find, text, self._seconds_left)
        self._seconds_left -= time.thread_time() - began
        if self._seconds_left < 0:
            raise _too_slow()
        return _in_order(hits)


def _run(match: Callable[..., T], text: str, seconds: float) -> T:
    try:
        try:
            return match(text, concurrent=False, timeout=QUICK_MATCH)
        except TimeoutError:
            return match(text, concurrent=True, timeout=max(seconds, 0))
    except (TimeoutError, MemoryError) as error:
        raise _too_slow() from error


def _in_order(hits: list[Hit]) -> list[Hit]:
    """The flag r finds them from the end, and `\\K` in a lookaround can put a hit's start anywhere."""
    hits.sort(key=lambda hit: (hit.start, hit.end))
    offsets = [offset for hit in hits for offset in (hit.start, hit.end)]
    if offsets != sorted(offsets):
        raise Refusal(_("The regular expression has hits that overlap. Make it simpler."))
    return hits


def _expanded(matches: Iterable[regex.Match[str]], replacement: str) -> list[Hit]:
    hits = []
    length = 0
    for match in matches:
        try:
            new = match.expand(replacement)
        except (regex.error, IndexError, ValueError, OverflowError) as error:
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
