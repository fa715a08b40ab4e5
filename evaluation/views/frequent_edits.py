"""The Edits page: the most frequent edits, and the examples of one."""

from urllib.parse import urlencode

from django.core.paginator import Paginator

from corpus.accounts.access import ProjectRequest, project_view
from corpus.models import Role
from evaluation.dashboards.corpus_figures import EDITS
from evaluation.study import frequent_edits
from evaluation.study.frequent_edits import KINDS, FrequentEdits, Wording
from evaluation.study.population import Population, under_review
from evaluation.web.corpus_pages import LINES_ON_A_PAGE, Chosen, Context, corpus_page

FIRST_ROWS = 15  # of each kind, where all kinds are shown


@project_view(Role.LEAD)
@corpus_page("corpus/edits.html")
def edits(request: ProjectRequest, population: Population) -> Context:
    summary = EDITS.of(population, request.user)
    kind = request.GET.get("kind", "")
    context: Context = {"summary": summary, "kind": kind if kind in KINDS else ""}
    if summary.value is None:
        return context
    wording = Wording(kind, request.GET.get("old", ""), request.GET.get("new", ""))
    hidden = under_review(request.project)
    if kind in KINDS and (wording.old or wording.new):
        return context | _examples(request, population, summary.value, wording, hidden)
    return context | _lists(request, summary.value, context["kind"], hidden)


def _lists(request: ProjectRequest, figures: FrequentEdits, only_kind: str, hidden: set[int]) -> Context:
    parameters = Chosen.read(request.GET).parameters
    lists = []
    any_hidden = False
    for kind in [only_kind] if only_kind else KINDS:
        # An edit quotes its rewrites, so one that only hidden answers make is not named.
        listable = [edit for edit in figures.by_kind[kind] if not hidden.issuperset(edit.sentence_ids)]
        any_hidden |= len(listable) < len(figures.by_kind[kind])
        listed = listable if only_kind else listable[:FIRST_ROWS]
        if listed:
            links = [f"?{urlencode(parameters | edit.wording._asdict())}" for edit in listed]
            more = f"?{urlencode(parameters | {'kind': kind})}" if len(listed) < len(listable) else ""
            lists.append((frequent_edits.table(figures, kind, listed, links), more))
    return {"lists": lists, "any_hidden": any_hidden}


def _examples(
    request: ProjectRequest, population: Population, figures: FrequentEdits, wording: Wording, hidden: set[int]
) -> Context:
    edit = figures.find(wording)
    sentence_ids = [pk for pk in edit.sentence_ids if pk not in hidden] if edit else []
    if not (edit and sentence_ids):
        return {"edit_is_gone": True}
    page = Paginator(sentence_ids, LINES_ON_A_PAGE).get_page(request.GET.get("page"))
    return {
        "edit": edit,
        "kind_title": frequent_edits.kind_titles()[wording.kind],
        "any_hidden": len(sentence_ids) < len(edit.sentence_ids),
        "page": page,
        "lines": frequent_edits.examples(population.finals_among(list(page)), wording),
        "side": wording.side,
    }
