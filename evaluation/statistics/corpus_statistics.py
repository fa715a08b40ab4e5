"""Corpus statistics, in the tables of the two papers. Sentences count once they are final."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import rjieba

from corpus.base.i18n import _
from corpus.text.characters import content
from corpus.text.history_schema import DocumentInfo
from corpus.text.records import SPLITS, Record
from corpus.text.schemes import LabelSpec, Scheme
from evaluation.display.charts import Chart, Series
from evaluation.display.tables import Cell, Table, mean, percent

MOST_ERRORS = 4
MOST_ROWS = 30
AGE_BANDS = ((0, "< 65"), (65, "65–74"), (75, "75–84"), (85, "85–94"), (95, "95+"))
# COAS2W Table 4, by the kind of edit that each error type stands for: its own shares, and CS2W's.
PUBLISHED = {
    "insert": ("32.06%", "2.91%"),
    "move": ("33.63%", "0.23%"),
    "replace": ("13.82%", None),
    "delete": ("20.49%", "88.93%"),
}

Namer = Callable[[LabelSpec], str]


@dataclass
class SplitCounts:
    counts: Counter[str] = field(default_factory=Counter)
    sentences_with: Counter[str] = field(default_factory=Counter)
    marks: Counter[str] = field(default_factory=Counter)
    by_marks: Counter[int] = field(default_factory=Counter)
    sets: Counter[frozenset[str]] = field(default_factory=Counter)


class Statistics:
    def __init__(self, scheme: Scheme, name: Namer) -> None:
        self.scheme, self.name = scheme, name
        self.documents: list[tuple[DocumentInfo, int, float | None]] = []
        self.splits: dict[str, SplitCounts] = defaultdict(SplitCounts)
        self.all = SplitCounts()

    def add(self, facts: DocumentInfo, records: Sequence[Record]) -> None:
        last = max((record.end_ms or 0 for record in records), default=0)
        self.documents.append((facts, len(records), facts.about.duration_s or last / 1000 or None))
        for record in records:
            if answer := record.answer:
                spans = [
                    applied.end - applied.start
                    for applied in answer.labels
                    if applied.start is not None and applied.end is not None
                ]
                codes = [applied.code for applied in answer.labels]
                counts = {
                    "sentences": 1,
                    "labelled": answer.labelled,
                    "characters": len(record.spoken_text),
                    "written": len(answer.written_text),
                    "letters": len(content(record.spoken_text)),
                    "tokens": sum(any(map(str.isalnum, word)) for word in rjieba.cut(record.spoken_text)),
                    "spans": len(spans),
                    "span_length": sum(spans),
                }
                for split in (self.splits[record.split], self.all):
                    split.counts.update(counts)
                    if answer.labelled:
                        split.sentences_with.update(set(codes))
                        split.marks.update(codes)
                        split.by_marks[min(len(codes), MOST_ERRORS)] += 1
                        split.sets[frozenset(codes)] += 1

    def tables(self) -> list[Table]:
        tables = [self.of_documents(), self.of_sentences(), self.of_shares(), self.of_sets(), self.of_spans()]
        return [*tables, *([self.of_types()] if any(label.parent for label in self.labels) else []), self.of_speakers()]

    def charts(self) -> dict[str, Chart]:
        """By the key of the table that each goes with."""
        if not self.all.sets:
            return {}
        names, marks = list(map(self.name, self.labels)), self.all.marks
        shares = [100 * marks[label.code] / (marks.total() or 1) for label in self.labels]
        key = " · ".join(f"{label.code}: {self.name(label)}" for label in self.labels)
        sizes = [f"≥ {n}" if n == MOST_ERRORS else str(n) for n in range(MOST_ERRORS + 1)]
        by_size = Series("", [self.all.by_marks[n] for n in range(MOST_ERRORS + 1)])
        return {
            "shares": Chart("error-types", _("Error types"), "bars", names, [Series("", shares)], "%"),
            "combinations": Chart("sunburst", self.of_sets().title, "sunburst", axis=key, rings=self.sunburst()),
            "spans": Chart(
                "errors-per-sentence",
                _("Errors in one sentence"),
                "bars",
                [_("With errors: {n}", n=n) for n in sizes],
                [by_size],
                _("Sentences"),
            ),
        }

    @property
    def labels(self) -> list[LabelSpec]:
        return [label for label in self.scheme.labels if label in self.scheme.leaves or self.all.marks[label.code]]

    def of_documents(self) -> Table:
        durations = [duration for _facts, _size, duration in self.documents if duration]
        topics = Counter(topic for facts, _size, _duration in self.documents for topic in facts.about.topics)
        rows: list[Sequence[Cell]] = [
            (_("Documents"), len(self.documents)),
            (_("Sentences per document"), mean(sum(size for _f, size, _d in self.documents), len(self.documents), 1)),
            (_("Seconds per document"), mean(sum(durations), len(durations), 1)),
            *((_("Topic: {name}", name=topic), count) for topic, count in topics.most_common(MOST_ROWS)),
        ]
        note = _("All sentences count here, final or not. Documents with a known duration: {n}.", n=len(durations))
        return Table("documents", _("Documents (COAS2W Table 2)"), (_("Property"), _("Value")), rows, note)

    def of_sentences(self) -> Table:
        rows = [
            self._row(_("Sentences"), lambda split: split.counts["sentences"]),
            *(
                self._row(self.name(label), lambda split, c=label.code: split.sentences_with[c])
                for label in self.labels
            ),
            self._row(_("Characters"), lambda split: split.counts["characters"]),
            self._row(_("Characters per sentence"), lambda s: mean(s.counts["characters"], s.counts["sentences"])),
            self._row(_("Characters per rewrite"), lambda s: mean(s.counts["written"], s.counts["sentences"])),
        ]
        note = _("Finals only. Characters include punctuation.")
        if unlabelled := self.all.counts["sentences"] - self.all.counts["labelled"]:
            note += " " + _("Finals that came without labels count in no label's figures: {n}.", n=unlabelled)
        return Table("sentences", _("Sentences (COAS2W Table 3)"), self._header(), rows, note)

    def of_shares(self) -> Table:
        """With CS2W's kind of scheme every span counts, as in its Figure 2."""
        published = sorted(label.edit for label in self.labels) == sorted(PUBLISHED)
        rows = [
            (
                self.name(label),
                (n := self.all.marks[label.code]),
                percent(n, self.all.marks.total()),
                *(PUBLISHED[label.edit] if published else ()),
            )
            for label in self.labels
        ]
        header = (_("Error type"), _("Count"), _("Share"), *(("COAS2W", "CS2W") if published else ()))
        note = _("The last two columns are the published figures.") if published else ""
        return Table("shares", _("Error types (COAS2W Table 4, CS2W Figure 2)"), header, rows, note)

    def of_sets(self) -> Table:
        total, rows = self.all.sets.total(), list[Sequence[Cell]]()
        for ring in self.sunburst():
            rows.append((ring["name"], ring["value"], percent(ring["value"], total)))
            rows += ((f"\u3000{one['name']}", one["value"], percent(one["value"], total)) for one in ring["children"])
        title = _("Error types in one sentence (COAS2W Figure 2)")
        return Table("combinations", title, (_("Error types"), _("Sentences"), _("Share")), rows)

    def sunburst(self) -> list[dict[str, Any]]:
        """The number of error types inside, and their combinations outside."""
        by_size = defaultdict(list)
        for codes, count in sorted(self.all.sets.items(), key=lambda pair: (-pair[1], sorted(pair[0]))):
            by_size[len(codes)].append({"name": self._joined(codes), "codes": self._ordered(codes), "value": count})
        return [
            {
                "name": _("Error types: {n}", n=size) if size else _("No error"),
                "size": size,
                "value": sum(one["value"] for one in sets),
                "children": sets if size else [],
            }
            for size, sets in sorted(by_size.items())
        ]

    def of_spans(self) -> Table:
        def per_sentence(name: str, of: str = "sentences") -> Callable[[SplitCounts], Cell]:
            return lambda split: mean(split.counts[name], split.counts[of], 3)

        errors = [_("With errors: {n}", n=f"≥ {n}" if n == MOST_ERRORS else n) for n in range(MOST_ERRORS + 1)]
        spans = [
            self._row(_("Spans"), lambda split: split.marks.total()),
            self._row(_("Spans per sentence"), lambda split: mean(split.marks.total(), split.counts["labelled"], 3)),
            self._row(_("Characters per span"), per_sentence("span_length", "spans")),
        ]
        rows = [
            self._row(_("Sentences"), lambda split: split.counts["sentences"]),
            *(self._row(name, lambda split, n=n: split.by_marks[n]) for n, name in enumerate(errors)),
            *(spans if self.scheme.on_spans else []),
            self._row(_("Characters"), lambda split: split.counts["letters"]),
            self._row(_("Characters per sentence"), per_sentence("letters")),
            self._row(_("Words"), lambda split: split.counts["tokens"]),
            self._row(_("Words per sentence"), per_sentence("tokens")),
        ]
        note = _("Punctuation is not counted. Words are jieba's.")
        return Table("spans", _("Errors and words (CS2W Table 4)"), self._header(), rows, note)

    def of_types(self) -> Table:
        """Subtypes under their types, and the types that come together."""
        top = {label.code: label.parent or label.code for label in self.scheme.labels}
        marks, sets = Counter[str](), Counter[frozenset[str]]()
        for code, count in self.all.marks.items():
            marks[top[code]] += count
        for codes, count in self.all.sets.items():
            sets[frozenset(map(top.__getitem__, codes))] += count
        rows = [
            (
                self._joined(codes),
                marks[min(codes)] if len(codes) == 1 else None,
                percent(marks[min(codes)], marks.total()) if len(codes) == 1 else None,
                sets[codes],
                percent(sets[codes], sets.total()),
            )
            for codes in sorted(
                {*sets, *(frozenset([code]) for code in top.values())} - {frozenset()},
                key=lambda c: (len(c), -sets[c], sorted(c)),
            )
        ]
        header = (_("Types"), _("Spans"), _("Share"), _("Sentences with just these"), _("Share"))
        return Table("types", _("Main types (CS2W Figures 2 and 3)"), header, rows)

    def of_speakers(self) -> Table:
        abouts = [facts.about for facts, _size, _duration in self.documents]
        ages = [about.age for about in abouts if about.age is not None]
        bands = Counter(next(name for least, name in reversed(AGE_BANDS) if age >= least) for age in ages)
        genders, regions = Counter[str](about.gender for about in abouts), Counter(about.region for about in abouts)
        named = {"male": _("male"), "female": _("female"), "other": _("other"), "": _("not known")}
        unplaced = regions.pop("", 0)
        rows: list[Sequence[Cell]] = [
            (_("Speakers"), len(abouts)),
            (_("Mean age"), mean(sum(ages), len(ages))),
            *((_("Age: {name}", name=name), bands[name]) for least, name in AGE_BANDS if least or bands[name]),
            (_("Age: {name}", name=named[""]), len(abouts) - len(ages)),
            *(
                (_("Gender: {name}", name=name), genders[key])
                for key, name in named.items()
                if key != "other" or genders[key]
            ),
            *(
                (_("Region: {name}", name=name), count)
                for name, count in (*regions.most_common(), (named[""], unplaced))
            ),
        ]
        note = _("Each document counts as one speaker.")
        return Table("speakers", _("Speakers (COAS2W Table 8)"), (_("Property"), _("Value")), rows, note)

    def _columns(self) -> dict[str, SplitCounts]:
        named = {split or _("not split yet"): self.splits[split] for split in (*SPLITS, "") if split in self.splits}
        return (named if set(self.splits) - {""} else {}) | {_("Total"): self.all}

    def _header(self) -> list[str]:
        return ["", *self._columns()]

    def _row(self, name: str, figure: Callable[..., Cell]) -> Sequence[Cell]:
        return [name, *map(figure, self._columns().values())]

    def _ordered(self, codes: Iterable[str]) -> list[str]:
        return [code for code in self.scheme.by_code if code in set(codes)]

    def _joined(self, codes: Iterable[str]) -> str:
        return " + ".join(self.name(self.scheme.by_code[code]) for code in self._ordered(codes))
