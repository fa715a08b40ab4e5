"""A lead's pages: the process, the labels, work on whole documents, and removing a member."""

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.documents import speaker_counts
from annotation.reviewing import lead_actions, review_settings, settlements
from annotation.sentences import drafts, label_changes, suggesters
from annotation.text.suggestions.learning import FEWEST_FINALS
from annotation.web.settings_forms import LabelForm, ProcessForm
from corpus.accounts.access import ProjectRequest, always, project_view, users_with_role
from corpus.base.i18n import _
from corpus.models import Document, Role
from corpus.web.forms import posted_data
from corpus.web.params import whole_number, whole_numbers

DOCUMENTS_NAMED = 10


@project_view(Role.LEAD)
def edit_review_settings(request: ProjectRequest) -> HttpResponse:
    form = ProcessForm(request)
    if form.save():
        messages.success(request, form.report())
        if form.changed.get("settle_by_rule"):
            count = settlements.settle_waiting(request.project)
            messages.info(request, _("Waiting sentences that no longer need a senior: {n}.", n=count))
        return redirect("process", request.project.name)
    share, people = review_settings.overlap_of(form.process)
    form.fields["overlap"].widget.attrs["placeholder"] = share
    guessed = speaker_counts.guessed_others(request.project) if form.process.subject_only else []
    context = {
        "form": form,
        "settled": settlements.overview(request.project),
        "too_few_people": share > 0 and review_settings.active_members(form.process).count() < people,
        "guessed_count": sum(document.sentences for document in guessed),
        "guessed_documents": guessed[:DOCUMENTS_NAMED],
        "unnamed_count": len(guessed[DOCUMENTS_NAMED:]),
    }
    return render(request, "team/process.html", context, status=form.http_status)


@project_view(Role.LEAD)
def edit_labels(request: ProjectRequest) -> HttpResponse:
    project = request.project
    posted = LabelForm(project, whole_number(request.POST, "label"), posted_data(request))
    if posted.is_bound and posted.action not in LabelForm.ACTIONS:
        raise BadRequest
    if posted.save():
        messages.success(request, posted.report())
        if drafts.are_coming(project):
            messages.info(
                request, _("The running job keeps the labels that it began with. Pause and resume it to use these.")
            )
        return redirect("labels", project.name)
    posted.reload()  # a refused save was rolled back
    scheme = project.scheme
    uses = label_changes.uses(project)
    suggester = suggesters.of(project)
    parent_codes = {label.parent for label in scheme.labels}
    context = {
        "rows": [
            (
                label,
                uses[label.code],
                suggester.standings.get(label.code),
                posted if label.id == posted.pk else LabelForm(project, label.id),
            )
            for label in scheme.labels
        ],
        "suggester": suggester,
        "fewest_finals": FEWEST_FINALS,
        "new_label": LabelForm(project, 0) if posted.label else posted,
        "groups": [label for label in scheme.labels if label.code in parent_codes],
    }
    return render(request, "team/labels.html", context, status=posted.http_status)


def _ticked_documents(request: ProjectRequest) -> list[int]:
    ticked = Document.objects.of(request.project).filter(pk__in=whole_numbers(request.POST, "document"))
    return list(ticked.values_list("pk", flat=True))


@require_POST
@project_view(Role.LEAD)
def bulk(request: ProjectRequest) -> HttpResponse:
    project = request.project
    documents = _ticked_documents(request)
    same_list = reverse("documents", args=[project.name], query=request.GET)
    if not documents:
        messages.info(request, _("Tick some documents first."))
        return redirect(same_list)
    match request.POST.get("action"):
        case "assign":
            assignee = whole_number(request.POST, "assignee")
            user = users_with_role(project, Role.REVIEWER).filter(pk=assignee).first()
            if assignee and user is None:
                messages.error(request, _("That person is no longer in the project, so nothing was changed."))
                return redirect(same_list)
            lead_actions.assign(project, documents, user)
            message = _("Saved")
        case "overlap":
            last_slot = whole_number(request.POST, "last_slot")
            if last_slot and lead_actions.has_gained_overlap(documents, last_slot):
                messages.info(request, _("Runs that have gained overlap since you opened the page got no more."))
            count = lead_actions.add_overlap(project, documents, last_slot)
            message = _("Sentences that now wait for one more review: {n}.", n=count)
        case "waive":
            waived = lead_actions.waive(project, documents)
            message = _("Sentences that no longer wait: {n}.", n=waived.no_longer_waiting)
            if waived.unreviewed:
                message += " " + _("Sentences that now need only their first review: {n}.", n=waived.unreviewed)
        case "reopen":
            count = lead_actions.reopen(project, request.user, documents)
            message = _("Sentences that return for review: {n}.", n=count)
        case _other:
            raise BadRequest
    messages.info(request, message)
    return redirect(same_list)


@require_POST
@project_view(Role.LEAD, while_archived=always)
def remove_member(request: ProjectRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(request.project.members, pk=pk)
    if member.role >= request.role:
        raise PermissionDenied
    lead_actions.remove_member(member)
    messages.success(request, _("{name} is removed. All their work stays.", name=member.user))
    return redirect("members", request.project.name)
