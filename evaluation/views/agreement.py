"""The lead's dashboard, and the sentences behind each of its figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from annotation import gate
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.i18n import _
from corpus.models import Project, Role
from corpus.projects.label_names import label_name
from evaluation.agreement import ratings
from evaluation.agreement.drilldown import Drilldown, key_of
from evaluation.agreement.measures import Rating
from evaluation.dashboards.figures import AGREEMENT
from evaluation.display.charts import Chart, Series

PAGE_SIZE = 50
CONFUSIONS_SHOWN = 10
LINK_FIELDS = ("figure", "from", "reviewer", "label", "confused", "condition", "person", "drafter", "model", "prompt")


@dataclass(frozen=True, slots=True)
class Row:
    id: int
    spoken_text: str | None  # None if it may not be named, or has been replaced
    peers_hidden: bool
    ratings: Sequence[Rating]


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
    query = {name: request.GET.getlist(name) for name in LINK_FIELDS}
    summary = AGREEMENT.of(request.project, request.user)
    found = summary.value.behind.get(key_of(**query), Drilldown()) if summary.value else Drilldown()
    page = Paginator(found.first, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = _rows(request.project, list(page), query["reviewer"])
    if query["person"]:  # to name the sentence behind "100% of drafts accepted" would give a hidden answer away
        rows = [replace(row, spoken_text=None) if row.peers_hidden else row for row in rows]
    context = {"summary": summary, "found": found, "page": page, "rows": rows}
    return render(request, "agreement/sentences.html", context)


def _rows(project: Project, ids: Sequence[int], raters: Sequence[str]) -> list[Row]:
    """With the reviews of these raters, or of all if none is named."""
    states = gate.sentences(project).filter(pk__in=ids)
    spoken = dict(states.values_list("pk", "sentence__spoken_text"))
    peers_hidden = set(states.filter(gate.PEERS_HIDDEN).values_list("pk", flat=True))
    reviews = {
        item.id: [rating for rating in item.ratings if not raters or rating.rater in raters]
        for item in ratings.items_of(project, [pk for pk in ids if pk not in peers_hidden])
    }
    return [Row(pk, spoken.get(pk), pk in peers_hidden, reviews.get(pk, ())) for pk in ids]
