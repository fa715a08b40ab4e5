"""Erasing a document, and the list of past erasures."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from corpus.accounts.access import ProjectRequest, always, project_view
from corpus.base.i18n import _
from corpus.models import Document, Role
from corpus.web.params import whole_number
from evaluation.erasure import erasing, remaining_copies
from evaluation.erasure.scope import sample_texts, scope_of

ERASURES_SHOWN = 100


@project_view(Role.ADMIN, while_archived=always)
def erase(request: ProjectRequest, pk: int) -> HttpResponse:
    project = request.project
    if request.method == "POST" and erasing.has_erased(project, pk):  # the form was sent twice
        return redirect("erased", project.name)
    document = get_object_or_404(Document.objects.of(project), pk=pk)
    scope = scope_of(document)
    copies = scope.whole_copies | scope.partial_copies
    spared_documents = [other for other in copies if str(other.pk) in request.POST.getlist("spare")]
    error = None
    if request.method == "POST":
        if request.POST.get("name", "").split() != document.name.split():
            error = _("That is not the document's name, so nothing was erased.")
        elif request.POST.get("reach", scope.fingerprint) != scope.fingerprint:
            error = _("What would be erased has changed since you opened this page, so nothing was. Read it again.")
        else:
            spared_ids = [sentence_id for other in spared_documents for sentence_id in copies[other]]
            erasing.erase(document, request.user, spared_ids)
            return redirect("erased", project.name)
    context = {
        "document": document,
        "scope": scope,
        "release_names": [release.name for release in scope.releases],
        "copies": [
            {"document": other, "count": len(ids), "samples": sample_texts(ids), "spared": other in spared_documents}
            for other, ids in copies.items()
        ],
        "remaining": remaining_copies.find(project, scope.affected_ids, scope.imported_at),
        "upgrade_copies": remaining_copies.upgrade_copies(),
        "error": error,
    }
    return render(request, "documents/erase.html", context, status=400 if error else 200)


@project_view(Role.ADMIN, while_archived=always)
def erased(request: ProjectRequest) -> HttpResponse:
    erasures = request.project.erasures.select_related("erased_by").order_by("-pk")
    if request.method == "POST":
        if unfinished := erasures.filter(done=False, pk=whole_number(request.POST, "finish")).first():
            erasing.finish(unfinished)
        return redirect("erased", request.project.name)
    context = {"erasures": [(erasure, remaining_copies.after(erasure)) for erasure in erasures[:ERASURES_SHOWN]]}
    return render(request, "documents/erased.html", context)
