"""The deletions, insertions, replacements and moves that a population's rewrites make most often."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from annotation.text.edits import DELETE, INSERT, MOVE, REPLACE, Edit
from corpus.base.i18n import _
from evaluation.display.tables import mean
from evaluation.statistics.counted_table import CountedTable
from evaluation.study import counterparts
from evaluation.study.counterparts import SPOKEN, WRITTEN
from evaluation.study.finals import Final
from evaluation.study.lines import Line, Occurrence, lines_of
from evaluation.study.population import Census, Population

KINDS = (DELETE, INSERT, REPLACE, MOVE)
MOST_LISTED = 200  # of each kind
LONGEST_LISTED = 20  # characters on either side; a longer edit rewords a passage


class Wording(NamedTuple):
    """An edit, wherever it is made, and without the punctuation at its ends."""

    kind: str
    old: str
    new: str

    @property
    def name(self) -> str:
        return f"{self.old} → {self.new}" if self.kind == REPLACE else self.old or self.new

    @property
    def side(self) -> str:
        """The text in which its examples are aligned."""
        return WRITTEN if self.kind == INSERT else SPOKEN


@dataclass(frozen=True, slots=True)
class FrequentEdit:
    wording: Wording
    count: int
    documents: int
    sentence_ids: list[int]


@dataclass(frozen=True, slots=True)
class FrequentEdits:
    """A large population's are stored as JSON, under these field names."""

    population: str
    sentences: int
    totals: dict[str, int]  # by kind, the unlisted ones too
    by_kind: dict[str, list[FrequentEdit]]  # the most frequent first

    def find(self, wording: Wording) -> FrequentEdit | None:
        return next((edit for edit in self.by_kind.get(wording.kind, ()) if edit.wording == wording), None)


def kind_titles() -> dict[str, str]:
    return {
        DELETE: _("Deleted words"),
        INSERT: _("Inserted words"),
        REPLACE: _("Replaced words"),
        MOVE: _("Moved words"),
    }


def of(population: Population) -> FrequentEdits:
    made_in: dict[Wording, list[tuple[int, int]]] = defaultdict(list)  # the ids of each one's document and sentence
    totals: Counter[str] = Counter()
    sentences_by_document: Counter[int] = Counter()
    for final in population.finals():
        sentences_by_document[final.document.pk] += 1
        for wording, _edit in _edits_in(final):
            totals[wording.kind] += 1
            if max(len(wording.old), len(wording.new)) <= LONGEST_LISTED:
                made_in[wording].append((final.document.pk, final.pk))
    by_kind: dict[str, list[FrequentEdit]] = {kind: [] for kind in KINDS}
    for wording, places in sorted(made_in.items(), key=lambda item: (-len(item[1]), item[0])):
        if len(by_kind[wording.kind]) < MOST_LISTED:
            documents = {document_id for document_id, _pk in places}
            sentence_ids = list(dict.fromkeys(pk for _document_id, pk in places))
            by_kind[wording.kind].append(FrequentEdit(wording, len(places), len(documents), sentence_ids))
    census = Census(sentences_by_document.total(), len(sentences_by_document))
    return FrequentEdits(population.describe(census), census.sentences, {kind: totals[kind] for kind in KINDS}, by_kind)


def _edits_in(final: Final) -> Iterator[tuple[Wording, Edit]]:
    """A change of punctuation is no edit here, and a move counts once, where the words were."""
    for edit in counterparts.edits_from(SPOKEN, final.spoken, final.written):
        kind = edit.kind
        if kind and (kind != MOVE or edit.old):
            yield Wording(kind, _trimmed(edit.old), _trimmed(edit.new)), edit


def _trimmed(text: str) -> str:
    return text.strip("".join(character for character in text if not character.isalnum()))


def examples(finals: Iterable[Final], wording: Wording) -> list[Line]:
    occurrences = []
    for final in finals:
        for edit in (edit for found, edit in _edits_in(final) if found == wording):
            if wording.side == SPOKEN:
                text, start, keyword = final.spoken, edit.start + edit.old.index(wording.old), wording.old
            else:
                text, start, keyword = final.written, edit.at + edit.new.index(wording.new), wording.new
            occurrences.append(Occurrence(final, text, start, start + len(keyword)))
    return list(lines_of(occurrences, wording.side))


def table(edits: FrequentEdits, kind: str, listed: Sequence[FrequentEdit], links: Sequence[str]) -> CountedTable:
    header = (_("Wording"), _("Count"), _("Documents"), _("Per 1,000 sentences"))
    rows = [
        (edit.wording.name, edit.count, edit.documents, mean(1000 * edit.count, edits.sentences)) for edit in listed
    ]
    shown = sum(edit.count for edit in listed)
    note = _("These rows cover {shown:,} of {total:,} such edits.", shown=shown, total=edits.totals[kind])
    return CountedTable(f"edits-{kind}", kind_titles()[kind], header, rows, note, links, population=edits.population)
