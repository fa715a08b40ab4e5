"""Corpus statistics, in the tables and charts of the COAS2W and CS2W papers. Sentences count once they are final."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

from corpus.base.i18n import _
from corpus.text.characters import content
from corpus.text.history_schema import DocumentInfo, DocumentMetadata
from corpus.text.records import SPLITS, Record
from corpus.text.schemes import LabelSpec, Scheme
from corpus.text.speakers import OTHER_ROLES
from evaluation.display.charts import Chart, Series
from evaluation.display.tables import Cell, Table, mean, percent
from evaluation.statistics.counts import MAX_ERRORS, DocumentCounts, SplitCounts, count_document, count_words

MAX_TOPICS = 30
AGE_BANDS = ((0, "< 65"), (65, "65–74"), (75, "75–84"), (85, "85–94"), (95, "95+"))  # each with its lowest age
# COAS2W Table 4, by the kind of edit that each error type stands for: its own shares, and CS2W's.
PUBLISHED_SHARES = {
    "insert": ("32.06%", "2.91%"),
    "move": ("33.63%", "0.23%"),
    "replace": ("13.82%", None),
    "delete": ("20.49%", "88.93%"),
}

Row = Sequence[Cell]


class CorpusStatistics:
    """Add each document, and then ask for tables and charts."""

    def __init__(self, scheme: Scheme, name_of: Callable[[LabelSpec], str], subject_only: bool = False) -> None:
        self.scheme = scheme
        self.name_of = name_of
        self.subject_only = subject_only
        self.left_out = 0  # interviewers' and narrators' sentences, final or not
        self.left_out_on_a_guess = 0
        self.documents: list[DocumentCounts] = []
        self.by_split: dict[str, SplitCounts] = defaultdict(SplitCounts)  # "" holds the finals without a split
        self.total = SplitCounts()

    def add(self, info: DocumentInfo, records: Sequence[Record]) -> None:
        counted = self._without_others(records) if self.subject_only else records
        if counted:
            self.documents.append(count_document(info, records, counted))
        for record in counted:
            if record.answer:
                content_characters = len(content(record.spoken_text))
                words = count_words(record.spoken_text)
                for counts in (self.by_split[record.split], self.total):
                    counts.add(record.spoken_text, record.answer, content_characters, words)

    def _without_others(self, records: Sequence[Record]) -> list[Record]:
        others = [record for record in records if record.role in OTHER_ROLES]
        self.left_out += len(others)
        self.left_out_on_a_guess += sum(bool(record.guess) for record in others)
        return [record for record in records if record.role not in OTHER_ROLES]

    @property
    def labels(self) -> list[LabelSpec]:
        """Those that can be chosen, and any other that a final has."""
        return [
            label for label in self.scheme.labels if label in self.scheme.leaves or self.total.label_uses[label.code]
        ]

    @property
    def metadata(self) -> list[DocumentMetadata]:
        return [document.metadata for document in self.documents]

    def tables_of_finals(self) -> list[Table]:
        tables = [self.sentences_table(), self.shares_table(), self.combinations_table(), self.spans_table()]
        if any(label.parent for label in self.labels):
            tables.append(self.main_types_table())
        return tables

    def charts(self) -> dict[str, Chart]:
        """By the key of the table that each goes with."""
        if not self.total.labelled_sentences:
            return {}
        return {"shares": self._shares_chart(), "combinations": self._sunburst_chart(), "spans": self._errors_chart()}

    def documents_table(self, finals_only: bool = False) -> Table:
        """`finals_only` counts only finals, and the documents that have some."""
        documents = self._documents(finals_only)
        sentence_count = sum(document.finals if finals_only else document.sentences for document in documents)
        durations = [document.seconds for document in documents if document.seconds]
        topics = Counter(topic for document in documents for topic in document.metadata.topics)
        rows: list[Row] = [
            (_("Documents"), len(documents)),
            (_("Sentences per document"), mean(sentence_count, len(documents), 1)),
            (_("Seconds per document"), mean(sum(durations), len(durations), 1)),
        ]
        if self.subject_only and not finals_only:
            rows += [
                (_("Interviewers' and narrators' sentences, left out"), self.left_out),
                (_("Of those, on an unconfirmed guess"), self.left_out_on_a_guess),
            ]
        for topic, count in topics.most_common(MAX_TOPICS):
            rows.append((_("Topic: {name}", name=topic), count))
        known = len(durations)
        if finals_only:
            note = _("A duration is that of the whole document. Documents with a known duration: {n}.", n=known)
        else:
            note = _("All sentences count here, final or not. Documents with a known duration: {n}.", n=known)
        return Table("documents", _("Documents (COAS2W Table 2)"), (_("Property"), _("Value")), rows, note)

    def sentences_table(self) -> Table:
        columns = self._split_columns()
        splits = columns.values()
        rows: list[Row] = [[_("Sentences"), *(split.sentences for split in splits)]]
        for label in self.labels:
            rows.append([self.name_of(label), *(split.sentences_by_label[label.code] for split in splits)])
        rows += [
            [_("Characters"), *(split.spoken_characters for split in splits)],
            [_("Characters per sentence"), *(mean(split.spoken_characters, split.sentences) for split in splits)],
            [_("Characters per rewrite"), *(mean(split.written_characters, split.sentences) for split in splits)],
        ]
        note = _("Finals only. Characters include punctuation.")
        if unlabelled := self.total.sentences - self.total.labelled_sentences:
            note += " " + _("Finals that came without labels count in no label's figures: {n}.", n=unlabelled)
        return Table("sentences", _("Sentences (COAS2W Table 3)"), ["", *columns], rows, note)

    def shares_table(self) -> Table:
        """With CS2W's kind of scheme every span counts, as in its Figure 2."""
        uses = self.total.label_uses
        comparable_to_papers = sorted(label.edit for label in self.labels) == sorted(PUBLISHED_SHARES)
        header = [_("Error type"), _("Count"), _("Share")]
        note = ""
        if comparable_to_papers:
            header += ["COAS2W", "CS2W"]
            note = _("The last two columns are the published figures.")
        rows = []
        for label in self.labels:
            row: list[Cell] = [self.name_of(label), uses[label.code], percent(uses[label.code], uses.total())]
            if comparable_to_papers:
                row += PUBLISHED_SHARES[label.edit]
            rows.append(row)
        return Table("shares", _("Error types (COAS2W Table 4, CS2W Figure 2)"), header, rows, note)

    def combinations_table(self) -> Table:
        total = self.total.labelled_sentences
        rows: list[Row] = []
        for group in self._sunburst_rings():
            rows.append((group["name"], group["value"], percent(group["value"], total)))
            for label_set in group["children"]:
                indented_name = f"\u3000{label_set['name']}"
                rows.append((indented_name, label_set["value"], percent(label_set["value"], total)))
        title = _("Error types in one sentence (COAS2W Figure 2)")
        return Table("combinations", title, (_("Error types"), _("Sentences"), _("Share")), rows)

    def spans_table(self) -> Table:
        columns = self._split_columns()
        splits = columns.values()
        rows: list[Row] = [[_("Sentences"), *(split.sentences for split in splits)]]
        for error_count, title in _error_count_titles().items():
            rows.append([title, *(split.sentences_by_error_count[error_count] for split in splits)])
        if self.scheme.on_spans:
            per_sentence = [mean(split.label_uses.total(), split.labelled_sentences, 3) for split in splits]
            rows += [
                [_("Spans"), *(split.label_uses.total() for split in splits)],
                [_("Spans per sentence"), *per_sentence],
                [_("Characters per span"), *(mean(split.span_characters, split.spans, 3) for split in splits)],
            ]
        rows += [
            [_("Characters"), *(split.content_characters for split in splits)],
            [_("Characters per sentence"), *(mean(split.content_characters, split.sentences, 3) for split in splits)],
            [_("Words"), *(split.words for split in splits)],
            [_("Words per sentence"), *(mean(split.words, split.sentences, 3) for split in splits)],
        ]
        note = _("Punctuation is not counted. Words are jieba's.")
        return Table("spans", _("Errors and words (CS2W Table 4)"), ["", *columns], rows, note)

    def main_types_table(self) -> Table:
        """Each subtype counts as its main type. A row is one main type, or several that a sentence has together."""
        main_type = {label.code: label.parent or label.code for label in self.scheme.labels}
        uses: Counter[str] = Counter()
        for code, count in self.total.label_uses.items():
            uses[main_type[code]] += count
        sentences: Counter[frozenset[str]] = Counter()
        for codes, count in self.total.sentences_by_label_set.items():
            sentences[frozenset(main_type[code] for code in codes)] += count

        type_sets = {frozenset([code]) for code in main_type.values()} | {codes for codes in sentences if codes}
        rows: list[Row] = []
        for codes in sorted(type_sets, key=lambda codes: (len(codes), -sentences[codes], sorted(codes))):
            span_cells: Row = (None, None)
            if len(codes) == 1:
                (code,) = codes
                span_cells = (uses[code], percent(uses[code], uses.total()))
            share = percent(sentences[codes], sentences.total())
            rows.append((self._label_set_name(codes), *span_cells, sentences[codes], share))
        header = (_("Types"), _("Spans"), _("Share"), _("Sentences with just these"), _("Share"))
        return Table("types", _("Main types (CS2W Figures 2 and 3)"), header, rows)

    def speakers_table(self, finals_only: bool = False) -> Table:
        speakers = [document.metadata for document in self._documents(finals_only)]
        rows = [(_("Speakers"), len(speakers)), *_age_rows(speakers), *_gender_rows(speakers), *_region_rows(speakers)]
        note = _("Each document counts as one speaker.")
        return Table("speakers", _("Speakers (COAS2W Table 8)"), (_("Property"), _("Value")), rows, note)

    def _documents(self, finals_only: bool) -> list[DocumentCounts]:
        return [document for document in self.documents if document.finals or not finals_only]

    def _shares_chart(self) -> Chart:
        uses = self.total.label_uses
        names = [self.name_of(label) for label in self.labels]
        shares = [100 * uses[label.code] / (uses.total() or 1) for label in self.labels]
        return Chart("error-types", _("Error types"), "bars", names, [Series("", shares)], axis="%")

    def _sunburst_chart(self) -> Chart:
        legend = " · ".join(f"{label.code}: {self.name_of(label)}" for label in self.labels)
        return Chart("sunburst", self.combinations_table().title, "sunburst", axis=legend, rings=self._sunburst_rings())

    def _errors_chart(self) -> Chart:
        titles = _error_count_titles()
        series = Series("", [self.total.sentences_by_error_count[error_count] for error_count in titles])
        title = _("Errors in one sentence")
        return Chart("errors-per-sentence", title, "bars", list(titles.values()), [series], axis=_("Sentences"))

    def _sunburst_rings(self) -> list[dict[str, Any]]:
        """The inner ring groups sentences by their number of error types, and the outer one by the types themselves."""
        sentences = self.total.sentences_by_label_set
        label_sets_by_size: dict[int, list[dict[str, Any]]] = defaultdict(list)
        for codes in sorted(sentences, key=lambda codes: (-sentences[codes], sorted(codes))):
            label_sets_by_size[len(codes)].append(
                {"name": self._label_set_name(codes), "codes": self._in_scheme_order(codes), "value": sentences[codes]}
            )
        return [
            {
                "name": _("Error types: {n}", n=size) if size else _("No error"),
                "size": size,
                "value": sum(label_set["value"] for label_set in label_sets),
                "children": label_sets if size else [],
            }
            for size, label_sets in sorted(label_sets_by_size.items())
        ]

    def _split_columns(self) -> dict[str, SplitCounts]:
        """By heading. Until some final has a split there is only the total."""
        columns = {split: self.by_split[split] for split in SPLITS if split in self.by_split}
        if columns and "" in self.by_split:
            columns[_("not split yet")] = self.by_split[""]
        columns[_("Total")] = self.total
        return columns

    def _in_scheme_order(self, codes: Collection[str]) -> list[str]:
        return [code for code in self.scheme.by_code if code in codes]

    def _label_set_name(self, codes: Collection[str]) -> str:
        return " + ".join(self.name_of(self.scheme.by_code[code]) for code in self._in_scheme_order(codes))


def _error_count_titles() -> dict[int, str]:
    titles = {count: _("With errors: {n}", n=count) for count in range(MAX_ERRORS)}
    titles[MAX_ERRORS] = _("With errors: {n}", n=f"≥ {MAX_ERRORS}")
    return titles


def _age_rows(speakers: Sequence[DocumentMetadata]) -> list[Row]:
    ages = [speaker.age for speaker in speakers if speaker.age is not None]
    counts = Counter(map(age_band, ages))
    rows: list[Row] = [(_("Mean age"), mean(sum(ages), len(ages)))]
    for lowest_age, band in AGE_BANDS:
        if lowest_age > 0 or counts[band]:  # the paper has no band for those under 65
            rows.append((_("Age: {name}", name=band), counts[band]))
    rows.append((_("Age: {name}", name=_("not known")), len(speakers) - len(ages)))
    return rows


def age_band(age: int) -> str:
    return next(band for lowest_age, band in reversed(AGE_BANDS) if age >= lowest_age)


def gender_names() -> dict[str, str]:
    return {"male": _("male"), "female": _("female"), "other": _("other"), "": _("not known")}


def _gender_rows(speakers: Sequence[DocumentMetadata]) -> list[Row]:
    counts = Counter[str](speaker.gender for speaker in speakers)
    names = gender_names()
    if not counts["other"]:
        del names["other"]
    return [(_("Gender: {name}", name=name), counts[gender]) for gender, name in names.items()]


def _region_rows(speakers: Sequence[DocumentMetadata]) -> list[Row]:
    counts = Counter(speaker.region for speaker in speakers)
    unknown_count = counts.pop("", 0)
    regions = [*counts.most_common(), (_("not known"), unknown_count)]
    return [(_("Region: {name}", name=name), count) for name, count in regions]
