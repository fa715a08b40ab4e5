"""The entry test, as a reviewer takes it and as a lead requires it."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.reviewing import admission, entry_requirement, entry_tests
from annotation.reviewing.admission import Stage
from annotation.reviewing.reviews import Ticket
from annotation.web import answer_forms, cards, editor_pages, tickets
from annotation.web.entry_test_form import EntryTestForm
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.records import Answer
from corpus.web.params import whole_number

PAGE = "entry-test"  # the name of its URL and its template, and the purpose of its tickets


@cards.view(PAGE, Role.REVIEWER)
def take(request: ProjectRequest) -> HttpResponse:
    project, user = request.project, request.user
    if request.method == "POST":
        ticket = tickets.read(request, PAGE)
        typed = answer_forms.posted_answer(request)
        try:
            entry_tests.save(project, user, ticket, typed, answer_forms.posted_seconds(request))
        except Conflict as conflict:
            return cards.gone(request, PAGE, conflict)
        except Refusal as refusal:
            state = answer_forms.state_or_404(request, ticket.sentence_id)
            page = cards.card(request, PAGE, state, ticket, typed, None, unsaved=True, error=refusal)
            return cards.refused(page, refusal)
    standing = entry_tests.finish_if_complete(project, user)
    if standing.stage != Stage.TESTING:
        return editor_pages.entry_test_page(request)
    assert standing.open_test
    state = answer_forms.state_or_404(request, entry_tests.next_sentence_id(standing))
    draft = next((answer for row, answer in cards.history(request, state) if row.pk == state.draft_id), None)
    start = draft or Answer(state.sentence.spoken_text)
    place = f"{standing.open_test.answers.count() + 1} / {standing.open_test.size}"
    ticket = Ticket(state.pk, state.draft_id if draft else None)
    return cards.card(request, PAGE, state, ticket, start, start, place=place)


@require_POST
@project_view(Role.REVIEWER)
def start(request: ProjectRequest) -> HttpResponse:
    entry_tests.start(request.project, request.user, whole_number(request.POST, "last_attempt"))
    return redirect(PAGE, request.project.name)


@project_view(Role.LEAD)
def edit_requirement(request: ProjectRequest) -> HttpResponse:
    project = request.project
    form = EntryTestForm(request)
    if form.save():
        messages.success(request, _("Saved."))
        if count := admission.held_back(project).count():
            messages.info(request, _("Reviewers who have to pass before they can work: {n}.", n=count))
        return redirect("entry-requirement", project.name)
    gold = entry_requirement.usable_gold(project)
    context = {
        "form": form,
        "gold_count": len(gold),
        "shortest_test": admission.SHORTEST_TEST,
        "score_without_effort": entry_requirement.score_without_effort(project, gold),
        "candidates": entry_requirement.candidates(project),
    }
    return render(request, "learning/entry_requirement.html", context, status=form.http_status)


@require_POST
@project_view(Role.LEAD)
def decide_on_member(request: ProjectRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(admission.reviewers_of(request.project), pk=pk).user
    last_shown = whole_number(request.POST, "last_result")
    try:
        match request.POST.get("action"):
            case "admit":
                entry_requirement.admit(request.project, request.user, user, last_shown)
                messages.success(request, _("{name} may work now.", name=user))
            case "test-again":
                entry_requirement.require_again(request.project, user, last_shown)
                messages.success(request, _("{name} has to pass the test again.", name=user))
            case _other:
                raise BadRequest
    except Conflict as conflict:
        messages.error(request, str(conflict))
    return redirect("entry-requirement", request.project.name)
