"""Finds a keyword in the spoken or the written text of a population, and sorts the hits by their context."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from annotation.text.edits import words
from annotation.text.patterns import Pattern
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.tables import delimited
from corpus.text.schemes import Scheme
from evaluation.study import groups
from evaluation.study.counterparts import ABSENT, FATES, REPLACED, SPOKEN
from evaluation.study.finals import Final
from evaluation.study.label_rates import with_parents
from evaluation.study.lines import Occurrence, lines_of
from evaluation.study.population import Population

MOST_HITS = 200_000
# Finding a counterpart takes a diff. A page's own lines always get one, and all hits do up to so many characters.
MOST_COMPARED = 100_000
MOST_DOWNLOADED = 50_000  # hits
SORTED_CHARACTERS = 12
REPLACEMENTS_NAMED = 5
CSV_HEADER = (
    *("document", "sentence", "speaker", "role", "split", "labels", "left", "keyword", "right"),
    *("fate", "counterpart", "spoken_text", "written_text", "population"),
)


@dataclass(frozen=True, slots=True)
class Query:
    pattern: Pattern
    literal: str = ""  # the pattern's text, unless it is a regular expression
    side: str = SPOKEN
    whole_words: bool = False
    document: int = 0
    label: str = ""
    groups: Mapping[str, str] = field(default_factory=dict)  # by grouping
    fate: str = ""
    order: str = "place"


@dataclass(frozen=True, slots=True)
class Fates:
    counts: dict[str, int]
    replacements: list[tuple[str, int]]  # the commonest counterparts of those that were replaced


@dataclass(frozen=True, slots=True)
class Concordance:
    occurrences: list[Occurrence]
    fates: Fates | None  # before the filter on them; None if there is too much to compare
    under_review: int  # the population's sentences that were not searched, since they are being reviewed again

    @property
    def sentences(self) -> int:
        return len({occurrence.final.pk for occurrence in self.occurrences})

    @property
    def documents(self) -> int:
        return len({occurrence.final.document.pk for occurrence in self.occurrences})


def _collated(text: str) -> bytes:
    """GB 18030 has the 3,755 commonest characters in the order of their pinyin."""
    return text.casefold().encode("gb18030")


def _left(hit: Occurrence) -> bytes:
    """From the keyword outwards."""
    return _collated(hit.text[max(hit.start - SORTED_CHARACTERS, 0) : hit.start][::-1])


def _right(hit: Occurrence) -> bytes:
    return _collated(hit.text[hit.end : hit.end + SORTED_CHARACTERS])


def _keyword(hit: Occurrence) -> tuple[bytes, bytes]:
    return _collated(hit.text[hit.start : hit.end]), _right(hit)


SORT_KEYS: dict[str, Callable[[Occurrence], Any]] = {"left": _left, "right": _right, "keyword": _keyword}


def order_names() -> dict[str, str]:
    return {"place": _("Place"), "left": _("Left context"), "right": _("Right context"), "keyword": _("Keyword")}


def find(population: Population, query: Query, with_labels: bool = False) -> Concordance:
    """Raises Refusal for a search that is too slow or too wide."""
    hidden = population.not_to_be_shown()
    with closing(population.finals(query.literal, with_labels or bool(query.label))) as finals:
        searched = (final for final in finals if final.pk not in hidden and _passes(final, query, population.scheme))
        occurrences = list(_occurrences(searched, query))
    fates = None
    if sum({hit.final.pk: len(hit.text) for hit in occurrences}.values()) <= MOST_COMPARED:
        fates, occurrences = _by_fate(occurrences, query)
    elif query.fate:
        raise Refusal(_("There are too many hits to filter them by what became of them. Narrow the search."))
    if query.order in SORT_KEYS:
        occurrences.sort(key=SORT_KEYS[query.order])
    return Concordance(occurrences, fates, len(hidden))


def _passes(final: Final, query: Query, scheme: Scheme) -> bool:
    if query.document and final.document.pk != query.document:
        return False
    if query.label and query.label not in with_parents(final.labels or frozenset(), scheme):
        return False
    for grouping, group in query.groups.items():
        if group not in groups.groups_of(grouping, final.document.about, final.role):
            return False
    return True


def _occurrences(finals: Iterable[Final], query: Query) -> Iterator[Occurrence]:
    count = 0
    for final in finals:
        text = final.spoken if query.side == SPOKEN else final.written
        hits = [hit for hit in query.pattern.hits(text) if hit.end > hit.start]
        if hits and query.whole_words:
            breaks = {offset for span in words(text) for offset in span}
            hits = [hit for hit in hits if hit.start in breaks and hit.end in breaks]
        count += len(hits)
        if count > MOST_HITS:
            raise Refusal(_("There are more than {limit:,} hits. Narrow the search.", limit=MOST_HITS))
        for hit in hits:
            yield Occurrence(final, text, hit.start, hit.end)


def _by_fate(occurrences: Sequence[Occurrence], query: Query) -> tuple[Fates, list[Occurrence]]:
    """The counts, and the occurrences whose fate the query asks for."""
    counts = dict.fromkeys(FATES, 0)
    replacements: Counter[str] = Counter()
    wanted = []
    for occurrence, line in zip(occurrences, lines_of(occurrences, query.side), strict=True):
        counts[line.fate] += 1
        if line.fate == REPLACED:
            replacements[line.counterpart.middle] += 1
        if query.fate in ("", line.fate):
            wanted.append(occurrence)
    return Fates(counts, replacements.most_common(REPLACEMENTS_NAMED)), wanted


def to_csv(population: Population, query: Query) -> str:
    """One row for each hit. Its headings and fates are in English, for programs."""
    occurrences = find(population, query, with_labels=True).occurrences
    if len(occurrences) > MOST_DOWNLOADED:
        raise Refusal(_("A download can have at most {limit:,} hits. Narrow the search.", limit=MOST_DOWNLOADED))
    description = population.describe(population.census())
    absent = "deleted" if query.side == SPOKEN else "inserted"
    rows: list[Sequence[Any]] = [CSV_HEADER]
    for final, keyword, counterpart, fate, _fate_name in lines_of(occurrences, query.side):
        labels = None if final.labels is None else " ".join(sorted(final.labels)) or "none"
        place = (final.document.name, final.number, final.speaker, final.role, final.split, labels)
        outcome = (absent if fate == ABSENT else fate, counterpart.middle)
        rows.append((*place, *keyword, *outcome, final.spoken, final.written, description))
    return delimited.to_csv(rows)
