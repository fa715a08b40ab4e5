"""The Statistics and Label rates pages."""

from corpus.accounts.access import ProjectRequest, project_view
from corpus.models import Role
from evaluation.dashboards.corpus_figures import LABEL_RATES, STATISTICS
from evaluation.study import groups, label_rates
from evaluation.study.population import Population
from evaluation.web.corpus_pages import Context, corpus_page


@project_view(Role.LEAD)
@corpus_page("documents/statistics.html")
def statistics(request: ProjectRequest, population: Population) -> Context:
    return {"summary": STATISTICS.of(population, request.user)}


@project_view(Role.LEAD)
@corpus_page("corpus/label_rates.html")
def rates(request: ProjectRequest, population: Population) -> Context:
    summary = LABEL_RATES.of(population, request.user)
    figures = summary.value
    if figures is None or not figures.overall.sentences:
        return {"summary": summary}
    grouping = request.GET.get("by", "")
    if grouping not in groups.GROUPINGS:
        known = (name for name in groups.GROUPINGS if not figures.breakdowns[name].all_unknown)
        grouping = next(known, groups.GROUPINGS[0])
    code = request.GET.get("label", "")
    if code not in figures.label_names:
        code = label_rates.ANY_LABEL
    return {
        "summary": summary,
        "groupings": groups.titles().items(),
        "grouping": grouping,
        "all_unknown": figures.breakdowns[grouping].all_unknown,
        "labels": figures.label_names.items(),
        "label": code,
        "table": label_rates.table(figures, grouping),
        "chart": label_rates.chart(figures, grouping, code),
    }
