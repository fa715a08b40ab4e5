"""A lead's levers: the process, the labels, work on whole documents, and removing a member."""

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.reviewing import workflow
from annotation.sentences import label_changes
from annotation.web.settings_forms import LabelForm, ProcessForm
from corpus.accounts.access import ProjectRequest, people_with, project_view
from corpus.base.i18n import _
from corpus.models import Document, Role
from corpus.web.forms import posted_in
from corpus.web.params import whole_number, whole_numbers


@project_view(Role.LEAD)
def settings(request: ProjectRequest) -> HttpResponse:
    form = ProcessForm(request.project, posted_in(request))
    had_drafts = form.process.drafts
    if form.save():
        notes = [_("Saved. It applies to runs that nobody has begun.")]
        if had_drafts and not workflow.settings_of(request.project).drafts:
            notes.append(_("Drafts are hidden at once, in begun runs too. A running drafting job stops."))
        messages.success(request, " ".join(notes))
        return redirect("process", request.project.name)
    share, people = workflow.overlap_of(form.process)
    form.fields["overlap"].widget.attrs["placeholder"] = share
    short = share and workflow.able_members(form.process).count() < people
    return render(request, "team/process.html", {"form": form, "short": short}, status=form.http_status)


@project_view(Role.LEAD)
def edit_labels(request: ProjectRequest) -> HttpResponse:
    project = request.project
    sent = LabelForm(project, whole_number(request.POST, "label"), posted_in(request))
    if sent.is_bound and sent.action not in LabelForm.ACTIONS:
        raise BadRequest
    if sent.save():
        messages.success(request, _("Saved"))
        return redirect("labels", project.name)
    sent.reload()  # a refused save was rolled back
    scheme, uses = project.scheme, label_changes.uses(project)
    context = {
        "rows": [
            (label, uses[label.code], sent if label.id == sent.pk else LabelForm(project, label.id))
            for label in scheme.labels
        ],
        "new_label": LabelForm(project, 0) if sent.label else sent,
        "groups": [label for label in scheme.labels if any(other.parent == label.code for other in scheme.labels)],
    }
    return render(request, "team/labels.html", context, status=sent.http_status)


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
            assignee = whole_number(request.POST, "assignee")
            user = people_with(project, Role.REVIEWER).filter(pk=assignee).first()
            if assignee and user is None:
                messages.error(request, _("That person is no longer in the project, so nothing was changed."))
                return redirect("documents", project.name)
            workflow.assign(project, documents, user)
            said = _("Saved")
        case "overlap":
            said = _("Sentences that now wait for one more review: {n}.", n=workflow.add_overlap(project, documents))
        case "waive":
            said = _("Sentences that no longer wait: {n}.", n=workflow.waive(project, documents))
        case "reopen":
            said = _("Sentences that return for review: {n}.", n=workflow.reopen(project, request.user, documents))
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
    workflow.remove_member(member)
    messages.success(request, _("{name} is removed. All their work stays.", name=member.user))
    return redirect("members", request.project.name)
