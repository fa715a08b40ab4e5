"""The page on which a member rates the outputs of a preference study."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.models import Role
from corpus.web.params import whole_number, whole_numbers
from evaluation.experiments import studies
from evaluation.models import Experiment


@project_view(Role.REVIEWER)
def rate(request: ProjectRequest, pk: int) -> HttpResponse:
    experiment = studies.open_in(request.project).filter(pk=pk).first()
    if experiment is None:
        get_object_or_404(Experiment.objects.only("pk"), pk=pk, release__project=request.project)
        return render(request, "experiments/closed.html")
    studies.require_not_withheld(experiment)
    unrated = studies.unrated(experiment, request.user)
    total = experiment.items.count()
    item = unrated.first()
    ticked = {name: whole_numbers(request.POST, name) for name in studies.CRITERIA}
    if request.method == "POST":
        rated = get_object_or_404(experiment.items, pk=whole_number(request.POST, "item"))
        try:
            studies.vote(rated, request.user, ticked["complete"], ticked["fluent"])
        except Refusal as refusal:
            messages.error(request, str(refusal))
        # A refused vote on the current sentence shows it again, with its ticks.
        if rated != item or not unrated.filter(pk=rated.pk).exists():
            return redirect("rate", request.project.name, pk)
    options = studies.options_for(item, request.user) if item else []
    before, after = item.context if item else ([], [])
    context = {
        "item": item,
        "before": "".join(before),
        "after": "".join(after),
        "ticked": ticked,
        "options": [option.text for option in options],
        "done": total - unrated.count(),
        "total": total,
    }
    return render(request, "experiments/rate.html", context)
