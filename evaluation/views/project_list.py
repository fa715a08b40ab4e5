"""The list of a person's projects."""

from django.http import HttpResponse
from django.shortcuts import render

from corpus.accounts.access import SignedInRequest
from evaluation.dashboards import project_states


def home(request: SignedInRequest) -> HttpResponse:
    states = project_states.of_user(request.user)
    context = {
        "active": [state for state in states if not state.project.archived],
        "archived": [state for state in states if state.project.archived],
    }
    return render(request, "projects/list.html", context)
