"""The Concordance page, and its download."""

from collections.abc import Sequence
from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.utils.http import content_disposition_header

from annotation.sentences import search
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.projects.label_names import label_name
from corpus.text.speakers import SPEAKER_ROLES
from corpus.web.params import whole_number
from evaluation.study import concordance, counterparts, groups
from evaluation.study.concordance import Query
from evaluation.study.counterparts import FATES, SPOKEN, WRITTEN
from evaluation.study.lines import lines_of
from evaluation.study.population import Population
from evaluation.web.corpus_pages import LINES_ON_A_PAGE, Context, corpus_page

UNKNOWN = "-"  # in an address, where an empty value means any group
MOST_OPTIONS = 2_000
REPEATED_WORDS = r"(\w{1,3})\1"  # a search to try


class Filter(NamedTuple):
    name: str
    title: str
    value: str
    options: Sequence[tuple[str, str]]


@project_view(Role.LEAD)
@corpus_page("corpus/concordance.html")
def page(request: ProjectRequest, population: Population) -> Context | HttpResponse:
    census = population.census()
    filters = _filters(request.GET, population)
    context: Context = {
        "population": population.describe(census),
        "has_sentences": bool(census.sentences),
        "filters": filters,
        "is_filtered": any(each.value for each in filters),
        "orders": concordance.order_names().items(),
    }
    if not search.typed(request.GET, "q"):
        return context | {"repeated_words": REPEATED_WORDS}
    try:
        query = _query(request.GET)
        if request.GET.get("format") == "csv":
            return _download(request, population, query)
        found = concordance.find(population, query)
    except Refusal as refusal:
        return context | {"refusal": refusal}
    shown = Paginator(found.occurrences, LINES_ON_A_PAGE).get_page(request.GET.get("page"))
    names = counterparts.fate_names(query.side)
    counts = found.fates.counts if found.fates else {}
    return context | {
        "found": found,
        "page": shown,
        "lines": list(lines_of(shown, query.side)),
        "side": query.side,
        "fate": query.fate,
        "fates": [(fate, names[fate], count) for fate, count in counts.items() if count or fate == query.fate],
    }


def _query(fields: QueryDict) -> Query:
    chosen_groups = {grouping: search.typed(fields, grouping) for grouping in groups.GROUPINGS}
    fate = fields.get("fate", "")
    return Query(
        search.pattern_of(fields),
        literal="" if search.is_regex(fields) else search.typed(fields, "q"),
        side=WRITTEN if fields.get("side") == WRITTEN else SPOKEN,
        whole_words=bool(fields.get("words")),
        document=whole_number(fields, "document"),
        label=search.typed(fields, "label"),
        groups={name: groups.UNKNOWN if value == UNKNOWN else value for name, value in chosen_groups.items() if value},
        fate=fate if fate in FATES else "",
        order=fields.get("sort", ""),
    )


def _download(request: ProjectRequest, population: Population, query: Query) -> HttpResponse:
    # Without the byte order mark, Excel reads Chinese in the system's code page.
    content = concordance.to_csv(population, query).encode("utf-8-sig")
    disposition = content_disposition_header(True, f"{request.project.name}-concordance.csv")
    return HttpResponse(content, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})


def _filters(fields: QueryDict, population: Population) -> list[Filter]:
    """Those that can make a difference, and any that the address sets."""
    documents = population.documents.values()
    choices = {
        "document": (_("Document"), {str(document.pk): document.name for document in documents}),
        "label": (_("Label"), {label.code: label_name(label) for label in population.scheme.labels}),
    }
    for grouping, title in groups.titles().items():
        present = {group for document in documents for group in groups.groups_of(grouping, document.about, "")}
        if grouping == "role":
            present.update(SPEAKER_ROLES)
        ordered = groups.in_order(grouping, sorted(present))
        choices[grouping] = (title, {group or UNKNOWN: groups.name_of(grouping, group) for group in ordered})
    filters = []
    for name, (title, names) in choices.items():
        value = search.typed(fields, name)
        options = dict(list(names.items())[:MOST_OPTIONS])
        if value:  # it may have been chosen in another population
            options[value] = names.get(value, value)
        if value or len(options) > 1:
            filters.append(Filter(name, title, value, list(options.items())))
    return filters
