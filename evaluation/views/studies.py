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
    studies.check_not_withheld(experiment)
    left, total = studies.unrated(experiment, request.user), experiment.items.count()
    item = left.first()
    ticked = {name: whole_numbers(request.POST, name) for name in studies.RESPECTS}
    if request.method == "POST":
        rated = get_object_or_404(experiment.items, pk=whole_number(request.POST, "item"))
        try:
            studies.vote(rated, request.user, *ticked.values())
        except Refusal as refusal:
            messages.error(request, str(refusal))
        if rated != item or not left.filter(pk=rated.pk).exists():
            return redirect("rate", request.project.name, pk)
    context = {
        "item": item,
        "ticked": ticked,
        "options": [text for text, _systems in studies.options_for(item, request.user)] if item else [],
        "done": total - left.count(),
        "total": total,
    }
    return render(request, "experiments/rate.html", context)
