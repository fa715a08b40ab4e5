"""The lead's dashboard, and the sentences behind each of its figures."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from corpus.access import ProjectRequest, project_view
from corpus.models import Role
from evaluation import agreement, ratings, standings

PAGE_SIZE = 50
CONFUSIONS_SHOWN = 10


@project_view(Role.LEAD)
def dashboard(request: ProjectRequest) -> HttpResponse:
    project = request.project
    report = agreement.report(ratings.items_of(project), project.scheme)
    pairs = {frozenset(pair["reviewers"]): pair for pair in report["pairs"]}
    context = {
        "report": report,
        "heat": [
            (one, [(two, pairs.get(frozenset((one, two)))) for two in report["reviewers"]])
            for one in report["reviewers"]
        ],
        "confusions": report["labels"]["confusions"][:CONFUSIONS_SHOWN],
        "reviewers": standings.reviewers(project),
        "drafters": standings.drafters(project),
    }
    return render(request, "agreement/dashboard.html", context)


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
