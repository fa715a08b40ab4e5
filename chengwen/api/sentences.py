"""Sentences, and what is done to them: drafts, reviews and flags."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers as fields
from rest_framework.response import Response

from annotation import gate
from annotation.models import Flag, SentenceState
from annotation.models.work import States
from annotation.reviewing import discussion, open_sentence, queue
from annotation.reviewing.reviews import Ticket
from annotation.sentences import progress, search
from annotation.web import answer_forms, tickets
from annotation.web.tickets import REVIEW
from chengwen.api import shapes
from chengwen.api.base import View, identifier, lists
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.models import Role
from corpus.text.records import MAX_NAME, MAX_SENTENCE
from corpus.web.params import whole_number
from llm_jobs.drafting import external_drafts

MOST_DRAFTS = 500
FILTERS = [
    OpenApiParameter("document", int, description="Its id."),
    OpenApiParameter("stage", enum=list(progress.STAGES)),
    OpenApiParameter("label", description="A label's code, in the final or else the draft."),
    OpenApiParameter("drafter"),
    OpenApiParameter("q", description="A part of the spoken or written text."),
]


class Filters(fields.Serializer):
    """A misspelt filter must not pass for none."""

    document = identifier(required=False)
    stage = fields.ChoiceField(list(progress.STAGES), required=False)
    limit = fields.IntegerField(required=False, min_value=1)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        known = [*(one.name for one in FILTERS), "cursor", "limit"]
        if unknown := [name for name in self.initial_data if name not in known]:
            raise Refusal(_("“{text}” is not one of: {known}.", text=excerpt(unknown[0]), known=", ".join(known)))
        if (label := self.initial_data.get("label")) and label not in (codes := self.context["scheme"].by_code):
            raise Refusal(_("“{text}” is not one of: {known}.", text=excerpt(label), known=", ".join(codes)))
        return given


class Review(shapes.Rewrite):
    ticket = fields.CharField(help_text="From the sentence as it was opened.")
    seconds = fields.IntegerField(default=None, allow_null=True, min_value=0, max_value=answer_forms.LONGEST_SITTING)


class Draft(shapes.Rewrite):
    sentence = identifier()


class OutsideDrafts(fields.Serializer):
    drafter = fields.CharField(help_text="A name that none of Chengwen's own drafters has.")
    model = fields.CharField(default="", allow_blank=True, max_length=MAX_NAME)
    drafts = fields.ListField(child=Draft(), allow_empty=False, max_length=MOST_DRAFTS)


class StoredDrafts(fields.Serializer):
    stored = fields.ListField(child=fields.IntegerField())
    passed_over = fields.ListField(child=fields.IntegerField(), help_text="Reviewed, or in a reviewer's hands.")


class NewFlag(fields.Serializer):
    sentence = identifier()
    comment = fields.CharField(max_length=MAX_SENTENCE)
    reason = fields.ChoiceField(Flag.Reason.values, default=Flag.Reason.OTHER.value)


class OpenFlag(fields.Serializer):
    sentence = fields.IntegerField(source="pk")
    reason = fields.CharField(source="flag.reason")
    raised_by = fields.CharField(source="flag.raised_by.username")
    created_at = fields.DateTimeField(source="flag.created_at")


def _usable(request: Any) -> States:
    """What is here may go on to a model, so nobody gets the text of what is withheld, whatever their role."""
    return gate.counted(request.project).select_related("sentence__document", "exclusion")


def _opened(request: Any, state: SentenceState, task: queue.Task | None) -> dict[str, Any]:
    project, user = request.project, request.user
    opening = open_sentence.opened(project, user, task or queue.Task(state, None))
    final = next((entry for entry in opening.history if entry[0].pk == state.final_id), None)
    shown = shapes.sentence(state, opening.draft, final)
    shown["context"] = shapes.surroundings(gate.context_for(project, user, state))
    if gate.why_withheld(state):
        return shown | {"history": [], "comments": [], "answer": None, "ticket": None}
    if state.final_id and gate.is_untried_gold(user, state):  # it must look like any other sentence to review
        shown["stage"] = "drafted" if state.draft_id else "undrafted"
    return shown | {
        "history": list(map(shapes.judgement, opening.history)),
        "comments": shapes.Remark(discussion.comments_for(project, user, state), many=True).data,
        "answer": shapes.rewrite(opening.start) if task else None,
        "ticket": tickets.sign(request, REVIEW, opening.ticket) if task else None,
    }


class Sentences(View):
    @lists(shapes.Sentence, "sentences", *FILTERS)
    def get(self, request: Any, project: str) -> Response:
        """In the order of their ids, which a repair takes out of the order of their positions."""
        Filters(data=request.query_params, context={"scheme": request.project.scheme}).is_valid(raise_exception=True)
        states = gate.listable(_usable(request), request.user, request.role)
        if document := whole_number(request.query_params, "document"):
            states = states.filter(run__document=document)
        states = search.filtered(states, request.query_params, request.project.scheme, request.user)
        states = states.select_related("draft", "final__author").prefetch_related("draft__labels", "final__labels")

        def show(rows: list[Any]) -> list[dict[str, Any]]:
            gate.note_runs_seen(request.user, {state.run_id for state in rows if state.first_sighting})
            return shapes.listed(request.project, rows)

        return self.paged(states.annotate(first_sighting=gate.first_sighting(request.user)), show)


class OneSentence(View):
    @extend_schema(operation_id="get_sentence", responses=shapes.OpenSentence)
    def get(self, request: Any, project: str, id: int) -> Response:
        """With its context, history and discussion."""
        state = get_object_or_404(_usable(request), pk=id)
        return Response(_opened(request, state, open_sentence.task_for(request.user, state)))


class Next(View):
    @extend_schema(operation_id="next_sentence", request=None, responses={200: shapes.OpenSentence, 204: None})
    def post(self, request: Any, project: str) -> Response:
        """Your next sentence, from a run that this leases to you. 204 if there is none for now."""
        task = queue.next_task(request.project, request.user)
        return Response(_opened(request, task.state, task)) if task else Response(status=204)


class Reviews(View):
    @extend_schema(operation_id="review", request=Review, responses={204: None})
    def post(self, request: Any, project: str) -> Response:
        """Saves your review. Sending it again changes nothing. 409 if the sentence has changed since it was opened."""
        given = self.given(Review)
        ticket = tickets.read(request, REVIEW, given["ticket"])
        open_sentence.save(request.project, request.user, ticket, shapes.answer_in(given), given["seconds"])
        return Response(status=204)


class Drafts(View):
    least = Role.LEAD

    @extend_schema(operation_id="add_drafts", request=OutsideDrafts, responses=StoredDrafts)
    def post(self, request: Any, project: str) -> Response:
        """For leads. Stores up to 500 drafts that were made elsewhere. One that is faulty refuses them all."""
        given = self.given(OutsideDrafts)
        drafts = {draft["sentence"]: shapes.answer_in(draft) for draft in given["drafts"]}
        if len(drafts) < len(given["drafts"]):
            raise Refusal(_("A sentence has two drafts."))
        stored = external_drafts.store(request.project, request.user, given["drafter"], given["model"], drafts)
        return Response({"stored": stored, "passed_over": sorted(drafts.keys() - stored)})


class Flags(View):
    @lists(OpenFlag, "flags")
    def get(self, request: Any, project: str) -> Response:
        """The sentences in discussion. Each one's own address has its comments."""
        flagged = gate.listable(discussion.open_flags(request.project, request.user), request.user, request.role)
        return self.paged(flagged, lambda rows: OpenFlag(rows, many=True).data)

    @extend_schema(operation_id="flag", request=NewFlag, responses={204: None})
    def post(self, request: Any, project: str) -> Response:
        """Opens a discussion of a sentence, or joins the open one."""
        given = self.given(NewFlag)
        state = get_object_or_404(_usable(request), pk=given["sentence"])
        ticket = Ticket(state.pk, slot_id=queue.slot_for(request.user, state))
        discussion.raise_flag(request.project, request.user, ticket, given["comment"], reason=given["reason"])
        return Response(status=204)
