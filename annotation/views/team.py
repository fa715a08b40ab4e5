"""A lead's levers: the process, the labels, work on whole documents, and removing a member."""

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import labels, process
from corpus.access import ProjectRequest, people_with, project_view
from corpus.language import _
from corpus.models import Document, Role
from corpus.refusal import Refusal
from corpus.schemes import EDITS
from corpus.views.fields import whole_number, whole_numbers

SHARES = ("blind", "second_round", "spot_checks")


@project_view(Role.LEAD)
def settings(request: ProjectRequest) -> HttpResponse:
    current = process.process_of(request.project)
    if request.method == "POST":
        fields = request.POST
        shares = {name: whole_number(fields, name, -1) for name in SHARES}
        overlap = whole_number(fields, "overlap", -1) if fields.get("overlap", "").strip() else None
        people = whole_number(fields, "overlap_people")
        if all(0 <= share <= 100 for share in (*shares.values(), overlap or 0)) and 2 <= people <= process.MOST_PEOPLE:
            process.change(request.project, overlap=overlap, overlap_people=people, drafts="drafts" in fields, **shares)
            messages.success(request, _("Saved. It applies to runs that nobody has begun."))
        else:
            messages.error(request, _("Shares are whole numbers from 0 to 100, and an overlap has 2 to 10 people."))
        return redirect("process", request.project.name)
    share, people = process.overlap_of(current)
    short = share and process.able_members(current).count() < people
    return render(request, "team/process.html", {"process": current, "overlap": share, "short": short})


@project_view(Role.LEAD)
def edit_labels(request: ProjectRequest) -> HttpResponse:
    project, pk = request.project, whole_number(request.POST, "label")
    error = None
    if request.method == "POST":
        try:
            match request.POST.get("action"):
                case "save":
                    labels.save(project, pk or None, request.POST.dict())
                case "retire" | "revive" as action:
                    labels.retire(project, pk, action == "retire")
                case "merge":
                    labels.merge(project, pk, whole_number(request.POST, "into"))
                case _other:
                    raise BadRequest
        except Refusal as refusal:
            error = refusal
        else:
            messages.success(request, _("Saved"))
            return redirect("labels", project.name)
    scheme, uses = project.scheme, labels.uses(project)
    groups = [label for label in scheme.labels if any(other.parent == label.code for other in scheme.labels)]
    context = {
        "rows": [(label, uses[label.code]) for label in scheme.labels],
        "groups": groups,
        "edits": EDITS,
        "error": error,
    }
    return render(request, "team/labels.html", context, status=400 if error else 200)


def chosen_documents(request: ProjectRequest) -> list[int]:
    chosen = Document.objects.of(request.project).filter(pk__in=whole_numbers(request.POST, "document"))
    return list(chosen.values_list("pk", flat=True))


@require_POST
@project_view(Role.LEAD)
def bulk(request: ProjectRequest) -> HttpResponse:
    project, documents = request.project, chosen_documents(request)
    match request.POST.get("action") if documents else "nothing":
        case "nothing":
            said = _("Tick some documents first.")
        case "assign":
            user = people_with(project, Role.REVIEWER).filter(pk=whole_number(request.POST, "assignee")).first()
            process.assign(project, documents, user)
            said = _("Saved")
        case "overlap":
            said = _("Sentences that now wait for one more review: {n}.", n=process.add_overlap(project, documents))
        case "waive":
            said = _("Sentences that no longer wait: {n}.", n=process.waive(project, documents))
        case "reopen":
            said = _("Sentences that return for review: {n}.", n=process.reopen(project, request.user, documents))
        case _other:
            raise BadRequest
    messages.info(request, said)
    return redirect("documents", project.name)


@require_POST
@project_view(Role.LEAD)
def remove_member(request: ProjectRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(request.project.members, pk=pk)
    if member.role >= request.role:
        raise PermissionDenied
    process.remove_member(member)
    messages.success(request, _("{name} is removed. All their work stays.", name=member.user))
    return redirect("members", request.project.name)
