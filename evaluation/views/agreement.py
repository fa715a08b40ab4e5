"""The lead's agreement dashboard, and the sentences that each of its figures counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from annotation import gate
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.i18n import _
from corpus.models import Project, Role
from corpus.projects.label_names import label_name
from evaluation.agreement import ratings
from evaluation.agreement.drilldown import Drilldown, link_key
from evaluation.agreement.items import Rating
from evaluation.agreement.tables import AgreementTables, sentences_link
from evaluation.dashboards.figures import AGREEMENT
from evaluation.display.charts import Chart, Series

PAGE_SIZE = 50
LINK_FIELDS = ("figure", "from", "reviewer", "label", "confused", "condition", "person", "drafter", "model", "prompt")


@dataclass(frozen=True, slots=True)
class RatedSentence:
    id: int
    spoken_text: str | None  # None if it may not be named, or has been replaced
    peers_hidden: bool
    ratings: Sequence[Rating]


@project_view(Role.LEAD)
def dashboard(request: ProjectRequest) -> HttpResponse:
    project = request.project
    summary = AGREEMENT.of(project, request.user)
    if summary.value is None:
        return render(request, "agreement/dashboard.html", {"summary": summary})
    report = summary.value.report
    context = {
        "summary": summary,
        "report": report,
        "tables": AgreementTables(project, report),
        "label_chart": _label_chart(project, report["labels"]["per_label"]),
        "trend_chart": _trend_chart(project, report["trend"]),
    }
    return render(request, "agreement/dashboard.html", context)


@project_view(Role.LEAD)
def sentences(request: ProjectRequest) -> HttpResponse:
    """The list and its order are as old as the figures. What is shown of each sentence is read now."""
    query = {name: request.GET.getlist(name) for name in LINK_FIELDS}
    summary = AGREEMENT.of(request.project, request.user)
    drilldowns = summary.value.drilldowns if summary.value else {}
    drilldown = drilldowns.get(link_key(**query), Drilldown())
    page = Paginator(drilldown.sentence_ids, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = _sentence_rows(request.project, list(page), query["reviewer"])
    if query["person"]:  # to name a sentence under "100% of drafts accepted" would give a hidden answer away
        rows = [replace(row, spoken_text=None) if row.peers_hidden else row for row in rows]
    context = {"summary": summary, "drilldown": drilldown, "page": page, "rows": rows}
    return render(request, "agreement/sentences.html", context)


def _label_chart(project: Project, per_label: dict[str, Any]) -> Chart:
    names = [label_name(project.scheme.by_code[code]) for code in per_label]
    alphas = [figures["alpha"] for figures in per_label.values()]
    intervals = [figures["alpha_interval"] for figures in per_label.values()]
    series = [Series("α", alphas, intervals)]
    links = [sentences_link(project, {"label": code}) for code in per_label]
    return Chart("agreement-by-label", _("Each label"), "bars", names, series, axis="α", most=1, links=links)


def _trend_chart(project: Project, periods: list[dict[str, Any]]) -> Chart:
    names = [f"{period['from']}\nn={period['edit_f1_n']}" for period in periods]
    series = [
        Series(_("Label sets: α"), [period["alpha"] for period in periods]),
        Series(_("Edit F1"), [period["edit_f1"] for period in periods]),
    ]
    links = [sentences_link(project, {"from": period["from"]}) for period in periods]
    return Chart("agreement-over-time", _("Over time"), "lines", names, series, most=1, links=links)


def _sentence_rows(project: Project, ids: Sequence[int], raters: Sequence[str]) -> list[RatedSentence]:
    """With the reviews of these raters, or of all if none is named."""
    states = gate.sentences(project).filter(pk__in=ids)
    spoken_texts = dict(states.values_list("pk", "sentence__spoken_text"))
    peers_hidden = set(states.filter(gate.PEERS_HIDDEN).values_list("pk", flat=True))
    reviews = {
        item.id: [rating for rating in item.ratings if not raters or rating.rater in raters]
        for item in ratings.items_of(project, [pk for pk in ids if pk not in peers_hidden])
    }
    return [RatedSentence(pk, spoken_texts.get(pk), pk in peers_hidden, reviews.get(pk, ())) for pk in ids]
