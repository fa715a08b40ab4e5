"""The share of sentences that have each label, for each group of speakers or documents."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from corpus.base.i18n import _
from corpus.projects.label_names import label_name
from corpus.text.schemes import LabelSpec, Scheme
from evaluation.display.charts import Chart, Series
from evaluation.display.tables import Cell, percent
from evaluation.statistics.counted_table import CountedTable
from evaluation.study import groups, intervals
from evaluation.study.finals import Final, StudiedDocument
from evaluation.study.population import Census, Population

ANY_LABEL = ""  # in place of a label's code
MOST_GROUPS = 40  # regions and topics are free text


@dataclass(frozen=True, slots=True)
class Rate:
    hits: int
    interval: tuple[float, float] | None


@dataclass(frozen=True, slots=True)
class GroupRates:
    name: str
    documents: int
    sentences: int
    rates: dict[str, Rate]  # by label code


@dataclass(frozen=True, slots=True)
class Breakdown:
    groups: list[GroupRates]
    left_off: int  # the number of groups beyond MOST_GROUPS
    all_unknown: bool


@dataclass(frozen=True, slots=True)
class LabelRates:
    """A large population's are stored as JSON, under these field names."""

    population: str
    unjudged: int  # finals that came without labels
    label_names: dict[str, str]  # by code
    overall: GroupRates
    breakdowns: dict[str, Breakdown]  # by grouping


@dataclass(slots=True)
class _Tally:
    """Of one document's sentences in one group."""

    sentences: int = 0
    hits: Counter[str] = field(default_factory=Counter)


# How many sentences have each set of labels, by the document's id and the speaker's role.
_LabelSets = dict[tuple[int, str], Counter[frozenset[str]]]


def of(population: Population) -> LabelRates:
    label_sets, unjudged = _count(population.finals(with_labels=True))
    scheme = population.scheme
    tallies = {key: _tally(counts, scheme) for key, counts in label_sets.items()}
    used = {code for tally in tallies.values() for code in tally.hits}
    names = {ANY_LABEL: _("With any label")} | {label.code: label_name(label) for label in _shown_labels(scheme, used)}
    everyone = [(document_id, tally) for (document_id, _role), tally in tallies.items()]
    overall = _rates(_("All"), everyone, names)
    breakdowns = {grouping: _breakdown(grouping, tallies, population.documents, names) for grouping in groups.GROUPINGS}
    qualifier = _("with labels judged") if unjudged else ""
    description = population.describe(Census(overall.sentences, overall.documents), qualifier)
    return LabelRates(description, unjudged, names, overall, breakdowns)


def _count(finals: Iterable[Final]) -> tuple[_LabelSets, int]:
    label_sets: _LabelSets = defaultdict(Counter)
    unjudged = 0
    for final in finals:
        if final.labels is None:
            unjudged += 1
        else:
            label_sets[final.document.pk, final.role][final.labels] += 1
    return label_sets, unjudged


def with_parents(codes: frozenset[str], scheme: Scheme) -> frozenset[str]:
    return codes.union(filter(None, (scheme.by_code[code].parent for code in codes)))


def _tally(label_sets: Counter[frozenset[str]], scheme: Scheme) -> _Tally:
    tally = _Tally(label_sets.total())
    for codes, count in label_sets.items():
        if codes:
            for code in (ANY_LABEL, *with_parents(codes, scheme)):
                tally.hits[code] += count
    return tally


def _shown_labels(scheme: Scheme, used: set[str]) -> list[LabelSpec]:
    return [label for label in scheme.labels if not label.retired or label.code in used]


def _breakdown(
    grouping: str, tallies: dict[tuple[int, str], _Tally], documents: dict[int, StudiedDocument], codes: Iterable[str]
) -> Breakdown:
    members: dict[str, list[tuple[int, _Tally]]] = defaultdict(list)
    sizes: Counter[str] = Counter()
    for (document_id, role), tally in tallies.items():
        for group in groups.groups_of(grouping, documents[document_id].about, role):
            members[group].append((document_id, tally))
            sizes[group] += tally.sentences
    known = [group for group, _size in sizes.most_common() if group != groups.UNKNOWN]
    shown = known[:MOST_GROUPS] + ([groups.UNKNOWN] if groups.UNKNOWN in members else [])
    rows = [
        _rates(groups.name_of(grouping, group), members[group], codes) for group in groups.in_order(grouping, shown)
    ]
    return Breakdown(rows, len(members) - len(shown), all_unknown=not known)


def _rates(name: str, members: Sequence[tuple[int, _Tally]], codes: Iterable[str]) -> GroupRates:
    """A document with speakers in several roles has several tallies, and is still one document."""
    by_document: dict[int, _Tally] = defaultdict(_Tally)
    for document_id, tally in members:
        by_document[document_id].sentences += tally.sentences
        by_document[document_id].hits.update(tally.hits)
    sizes = [tally.sentences for tally in by_document.values()]
    rates = {}
    for code in codes:
        hits = [tally.hits[code] for tally in by_document.values()]
        rates[code] = Rate(sum(hits), intervals.interval(hits, sizes))
    return GroupRates(name, len(sizes), sum(sizes), rates)


def table(rates: LabelRates, grouping: str) -> CountedTable:
    breakdown = rates.breakdowns[grouping]
    shown = [*breakdown.groups, rates.overall]
    header = [groups.titles()[grouping], _("Documents"), _("Sentences"), *rates.label_names.values()]
    rows: list[list[Cell]] = [
        [group.name, group.documents, group.sentences, *(_cell(group, code) for code in rates.label_names)]
        for group in shown
    ]
    notes = [_("The share of sentences that have the label, with an interval (95%) that allows for documents.")]
    if any(group.documents < intervals.LEAST_DOCUMENTS for group in shown):
        notes.append(_("A group with fewer than {n} documents has no interval.", n=intervals.LEAST_DOCUMENTS))
    if rates.overall.documents >= intervals.LEAST_DOCUMENTS:
        notes.append(_("An interval can be too narrow for a rare label that a few speakers account for."))
    if grouping in groups.OF_THE_SUBJECT:
        notes.append(_("A document's details describe its subject, so interviewers and narrators count as not known."))
    if grouping == "topic":
        notes.append(_("A document counts under each of its topics."))
    if breakdown.left_off:
        notes.append(_("Smaller groups that are not listed: {n}.", n=breakdown.left_off))
    if rates.unjudged:
        notes.append(_("Finals that came without labels count in no label's figures: {n}.", n=rates.unjudged))
    title = _("Label rates: {grouping}", grouping=groups.titles()[grouping])
    return CountedTable(f"rates-{grouping}", title, header, rows, " ".join(notes), population=rates.population)


def _cell(group: GroupRates, code: str) -> Cell:
    rate = group.rates[code]
    share = percent(rate.hits, group.sentences)
    if rate.interval is None:
        return share
    low, high = rate.interval
    return f"{share} [{percent(low, 1)}, {percent(high, 1)}]"


def chart(rates: LabelRates, grouping: str, code: str) -> Chart:
    shown = [*rates.breakdowns[grouping].groups, rates.overall]
    shares = [100 * group.rates[code].hits / group.sentences for group in shown]
    bounds = [group.rates[code].interval for group in shown]
    name = rates.label_names[code]
    series = Series(name, shares, [pair and [100 * end for end in pair] for pair in bounds])
    categories = [group.name for group in shown]
    title = _("{label}: share of sentences (%)", label=name)
    return Chart(f"rates-{grouping}", title, "bars", categories, [series], title, population=rates.population)
