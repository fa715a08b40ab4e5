"""The lead's dashboard, and the sentences behind each of its figures."""

from collections.abc import Iterable
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from annotation.templatetags.judgements import label_name
from corpus.access import ProjectRequest, project_view
from corpus.language import _
from corpus.models import Role
from evaluation import agreement, ratings, standings
from evaluation.charts import Chart, Series

PAGE_SIZE = 50
CONFUSIONS_SHOWN = 10


@project_view(Role.LEAD)
def dashboard(request: ProjectRequest) -> HttpResponse:
    project = request.project
    report = agreement.report(ratings.items_of(project), project.scheme)
    pairs = {frozenset(pair["reviewers"]): pair for pair in report["pairs"]}
    context = {
        "report": report,
        **_charts(request, report),
        "heat": [
            (one, [(two, pairs.get(frozenset((one, two)))) for two in report["reviewers"]])
            for one in report["reviewers"]
        ],
        "confusions": report["labels"]["confusions"][:CONFUSIONS_SHOWN],
        "reviewers": standings.reviewers(project),
        "drafters": standings.drafters(project),
    }
    return render(request, "agreement/dashboard.html", context)


def _charts(request: ProjectRequest, report: dict[str, Any]) -> dict[str, Chart]:
    def links(key: str, values: Iterable[str]) -> list[str]:
        return [reverse("behind", args=[request.project.name], query={key: value}) for value in values]

    labels, trend = report["labels"]["per_label"], report["trend"]
    names = [label_name(request.project.scheme.by_code[code]) for code in labels]
    alphas = Series("α", [own["alpha"] for own in labels.values()], [own["alpha_interval"] for own in labels.values()])
    lines = [
        Series(name, [period[key] for period in trend])
        for key, name in (("alpha", _("Label sets: α")), ("edit_f1", _("Edit F1")))
    ]
    periods = [f"{period['from']}\nn={period['edit_f1_n']}" for period in trend]
    return {
        "label_chart": Chart(
            "agreement-by-label", _("Each label"), "bars", names, [alphas], "α", 1, links("label", labels)
        ),
        "trend_chart": Chart(
            "agreement-over-time",
            _("Over time"),
            "lines",
            periods,
            lines,
            "",
            1,
            links("from", (p["from"] for p in trend)),
        ),
    }


@project_view(Role.LEAD)
def behind(request: ProjectRequest) -> HttpResponse:
    """Disagreements come first."""
    query: Any = request.GET
    items = ratings.items_of(request.project)
    if "from" in query:
        items = next((own for day, own in agreement.periods(items).items() if str(day) == query["from"]), [])
    if raters := query.getlist("reviewer"):
        items = agreement.between(items, raters)
    if "label" in query:
        items = [item for item in items if any(query["label"] in rating.labels for rating in item.ratings)]
    if "confused" in query:
        items = [item for item in items if tuple(query.getlist("confused")) in agreement.confusions(item)]
    if "condition" in query:
        items = [item for item in items if item.condition == query["condition"]]
    items.sort(key=lambda item: (len({r.labels for r in item.ratings}) == 1, item.edit_counts[0] - item.edit_counts[1]))
    return render(
        request, "agreement/sentences.html", {"page": Paginator(items, PAGE_SIZE).get_page(query.get("page"))}
    )
