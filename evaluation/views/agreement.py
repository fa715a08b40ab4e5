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
from evaluation import agreement, ratings
from evaluation.behind import Behind, key_of
from evaluation.charts import Chart, Series
from evaluation.figures import AGREEMENT

PAGE_SIZE = 50
CONFUSIONS_SHOWN = 10
FIGURES = ("from", "reviewer", "label", "confused", "condition")


@project_view(Role.LEAD)
def dashboard(request: ProjectRequest) -> HttpResponse:
    summary = AGREEMENT.of(request.project, request.user)
    if summary.value is None:
        return render(request, "agreement/dashboard.html", {"summary": summary})
    report = summary.value.report
    pairs = {frozenset(pair["reviewers"]): pair for pair in report["pairs"]}
    context = {
        "report": report,
        **_charts(request, report),
        "heat": [
            (one, [(two, pairs.get(frozenset((one, two)))) for two in report["reviewers"]])
            for one in report["reviewers"]
        ],
        "confusions": report["labels"]["confusions"][:CONFUSIONS_SHOWN],
        "reviewers": report["per_reviewer"],
        "drafters": report["per_drafter"],
        "summary": summary,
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
    """The order is as old as the figures. What is shown of each sentence is read now."""
    key = next((key_of(name, request.GET.getlist(name)) for name in FIGURES if name in request.GET), "")
    summary = AGREEMENT.of(request.project, request.user)
    found = summary.value.behind.get(key, Behind()) if summary.value else Behind()
    page = Paginator(found.first, PAGE_SIZE).get_page(request.GET.get("page"))
    items = ratings.items_of(request.project, list(page))
    if raters := sorted(request.GET.getlist("reviewer")):
        items = agreement.by_pair(items).get((raters[0], raters[-1]), [])
    items.sort(key=lambda item: found.first.index(item.id))
    context = {"summary": summary, "found": found, "page": page, "items": items}
    return render(request, "agreement/sentences.html", context)
