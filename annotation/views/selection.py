"""A lead's pages for choosing what is reviewed: without backchannels, and a sample."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.reviewing import backchannels, sampling
from annotation.web.document_scope import DocumentScope, scope_of
from annotation.web.sample_form import SampleForm
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Conflict
from corpus.base.i18n import _
from corpus.models import Role
from corpus.web.params import whole_number

WORDINGS_SHOWN = 500


@project_view(Role.LEAD)
def set_backchannels_aside(request: ProjectRequest) -> HttpResponse:
    scope = scope_of(request)
    if request.method == "POST":
        messages.success(request, _change_backchannels(request, scope))
        return _same_page(request, scope)
    found = backchannels.find(request.project, scope.ids)
    set_aside_count, newest_exclusion = backchannels.already_set_aside(request.project, scope.ids)
    context = {
        "scope": scope,
        "found": found,
        "wordings": found.wordings(may_answer=False)[:WORDINGS_SHOWN],
        "answers": found.wordings(may_answer=True)[:WORDINGS_SHOWN],
        "newest_sentence": max((item.key for item in found.free), default=0),
        "set_aside_count": set_aside_count,
        "newest_exclusion": newest_exclusion,
    }
    return render(request, "documents/backchannels.html", context)


def _change_backchannels(request: ProjectRequest, scope: DocumentScope) -> str:
    fields = request.POST
    newest_shown = whole_number(fields, "newest")
    match fields.get("action"):
        case "set-aside":
            wordings, answers = set(fields.getlist("wording")), set(fields.getlist("answer"))
            count, left_count = backchannels.set_aside(request.project, scope.ids, wordings, answers, newest_shown)
            notes = [_("Sentences that are now context only, and are not released as records: {n}.", n=count)]
            if left_count:
                notes.append(_("Left in review, because someone has worked on them or holds them: {n}.", n=left_count))
            return " ".join(notes)
        case "take-back":
            return _returned_in_words(*backchannels.take_back(request.project, scope.ids, newest_shown))
    raise BadRequest


@project_view(Role.LEAD)
def sample(request: ProjectRequest) -> HttpResponse:
    """The design is in the address, so that the page can say what it would do before it is posted."""
    scope = scope_of(request)
    form = SampleForm(request.GET if "size" in request.GET else None)
    if request.method == "POST":
        try:
            messages.success(request, _change_sample(request, scope, form))
            return _same_page(request, scope)
        except Conflict as conflict:
            form.refusal = conflict
    design = form.design() if form.is_valid() else None
    plan = sampling.plan(request.project, scope.ids, design) if design else None
    context = {
        "scope": scope,
        "form": form,
        "design": design,
        "plan": plan,
        "current": plan.current if plan else sampling.current(request.project, scope.ids),
    }
    return render(request, "documents/sample.html", context, status=form.http_status)


def _change_sample(request: ProjectRequest, scope: DocumentScope, form: SampleForm) -> str:
    stamp = request.POST.get("stamp", "")
    match request.POST.get("action"):
        case "draw" if form.is_valid():
            design = form.design()
            left_count, back_count = sampling.draw(request.project, scope.ids, design, stamp)
            if back_count:
                return _returned_in_words(back_count, 0)
            if left_count:
                return _("Drawn with seed {seed}. Sentences left out: {n}.", seed=design.seed, n=left_count)
            return _("Nothing was changed")
        case "end":
            return _returned_in_words(*sampling.end(request.project, scope.ids, stamp))
    raise BadRequest


def _returned_in_words(back_count: int, still_excluded_count: int) -> str:
    notes = [_("Sentences that return for review: {n}.", n=back_count)]
    if still_excluded_count:
        notes.append(_("Still excluded, for another reason: {n}.", n=still_excluded_count))
    return " ".join(notes)


def _same_page(request: ProjectRequest, scope: DocumentScope) -> HttpResponse:
    return redirect(f"{request.path}?{scope.query}" if scope.query else request.path)
