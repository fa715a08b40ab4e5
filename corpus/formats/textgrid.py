"""Praat TextGrid, long or short.

Praat's own rule is that only numbers and quoted texts count. Reading so, and holding the file to the sizes that it
declares, names the line where a file is broken; praatio reads a file that was cut short as if it were whole.
"""

import re
from collections.abc import Iterator

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import tiers
from corpus.formats.transcript import Transcript
from corpus.text import timestamps
from corpus.text.characters import clean
from corpus.text.records import MAX_NAME, Record, check_text

SIGNATURE = re.compile(r'\A\s*File type *= *"ooTextFile', re.IGNORECASE)
TOKEN = re.compile(r'"((?:[^"]++|"")*+)"|(?<![^\s=])(-?\d[\d.]*+(?:[eE][-+]?\d+)?)(?!\S)|![^\n]*')


class _Values:
    def __init__(self, text: str) -> None:
        self.text, self.line, self.at = text, 1, 0
        self.tokens = (token for token in TOKEN.finditer(text) if token.lastindex is not None)

    def string(self) -> str:
        return self._next(1).replace('""', '"')

    def number(self, unit: int = 1) -> int:
        if (found := timestamps.milliseconds(self._next(2), unit)) is None:
            raise self.broken()
        return found

    def skip_range(self) -> None:
        self.number()
        self.number()

    def _next(self, group: int) -> str:
        if (token := next(self.tokens, None)) is None:
            raise Refusal(_("The file ends before its last tier does, so it may be cut short."), self.line)
        self.line, self.at = self.line + self.text.count("\n", self.at, token.start()), token.start()
        if token.lastindex != group:
            raise self.broken()
        return token[group]

    def broken(self) -> Refusal:
        return Refusal(_("This is not a valid TextGrid. Save it again from Praat, as a text file."), self.line)


def read(text: str) -> Transcript:
    values = _Values(text)
    if not values.string().startswith("ooTextFile") or values.string() != "TextGrid":
        raise values.broken()
    values.skip_range()
    names: list[str] = []
    records = [record for _count in range(values.number()) for record in _tier(values, names)]
    if next(values.tokens, None):
        raise values.broken()
    return tiers.transcript("TextGrid", records)


def _tier(values: _Values, names: list[str]) -> Iterator[Record]:
    kind, name = values.string(), check_text(values.string().strip(), MAX_NAME, values.line)
    if kind not in ("IntervalTier", "TextTier"):
        raise values.broken()
    names.append(name if name and name not in names else f"{name} {len(names) + 1}".strip())
    values.skip_range()
    for _entry in range(values.number()):
        start = values.number(1000)
        end = values.number(1000) if kind == "IntervalTier" else start
        if said := clean(values.string()):
            yield Record(
                said, values.line, speaker=tiers.speaker_of(names[-1]), track=names[-1], start_ms=start, end_ms=end
            )
