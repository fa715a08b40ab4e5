"""Listing and opening sentences, taking the next one from the queue, and saving a review."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.response import Response

from annotation import gate
from annotation.models.work import States
from annotation.reviewing import admission, open_sentence, queue
from annotation.sentences import progress, search
from annotation.web import answer_forms, tickets
from chengwen.api import sentence_json
from chengwen.api.base import ProjectAPIView, id_field, validated_body
from chengwen.api.sentence_serializers import OpenSentenceSerializer, RewriteSerializer, SentenceSerializer, to_answer
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.models import Project
from corpus.web.params import whole_number

FILTERS = [
    OpenApiParameter("document", int, description="Its id."),
    OpenApiParameter("stage", enum=list(progress.STAGES)),
    OpenApiParameter("label", description="A label's code, in the final or else the draft."),
    OpenApiParameter("drafter"),
    OpenApiParameter("role", enum=list(search.ROLE_FILTERS), description="The speaker's, guessed or not."),
    OpenApiParameter("q", description="A part of the spoken or written text."),
]
QUERY_PARAMETERS = [*(parameter.name for parameter in FILTERS), "cursor", "limit"]


class FilterSerializer(serializers.Serializer):
    """Refuses a misspelt filter, which would otherwise list every sentence."""

    document = id_field(required=False)
    stage = serializers.ChoiceField(list(progress.STAGES), required=False)
    role = serializers.ChoiceField(list(search.ROLE_FILTERS), required=False)
    limit = serializers.IntegerField(required=False, min_value=1)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        for name in self.initial_data:
            _require_one_of(name, QUERY_PARAMETERS)
        if code := self.initial_data.get("label"):
            _require_one_of(code, list(self.context["scheme"].by_code))
        return attrs


def _require_one_of(text: str, allowed: list[str]) -> None:
    if text not in allowed:
        raise Refusal(_("“{text}” is not one of: {known}.", text=excerpt(text), known=", ".join(allowed)))


class ReviewSerializer(RewriteSerializer):
    ticket = serializers.CharField(help_text="From the sentence as it was opened.")
    seconds = serializers.IntegerField(
        default=None, allow_null=True, min_value=0, max_value=answer_forms.LONGEST_SITTING
    )


def project_states(project: Project) -> States:
    """With sensitive ones, whose text sentence_json hides from every role: API output may go on to a model."""
    return gate.counted(project).select_related("sentence__document", "exclusion")


@extend_schema_view(get=extend_schema(operation_id="list_sentences", parameters=FILTERS))
class SentenceListView(ProjectAPIView, ListAPIView):
    """In the order of their ids, which a repair takes out of the order of their positions."""

    serializer_class = SentenceSerializer

    def get_queryset(self) -> Any:
        project, user = self.request.project, self.request.user
        query = self.request.query_params
        FilterSerializer(data=query, context={"scheme": project.scheme}).is_valid(raise_exception=True)
        states = gate.listable(project_states(project), user, self.request.role)
        if document := whole_number(query, "document"):
            states = states.filter(run__document=document)
        return (
            search.filtered(states, query, project.scheme, user)
            .select_related("draft", "final__author")
            .prefetch_related("draft__labels", "final__labels")
            .annotate(first_sighting=gate.first_sighting(user))
        )

    def list(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        states = self.paginate_queryset(self.get_queryset()) or []
        gate.note_runs_seen(request.user, {state.run_id for state in states if state.first_sighting})
        return self.get_paginated_response([sentence_json.in_list(request.project, state) for state in states])


class SentenceDetailView(ProjectAPIView):
    @extend_schema(operation_id="get_sentence", responses=OpenSentenceSerializer)
    def get(self, request: Any, project: str, id: int) -> Response:
        """With its context, history and discussion."""
        state = get_object_or_404(project_states(request.project), sentence__id=id)
        task = open_sentence.task_for(request.user, state)
        return Response(sentence_json.opened(request, state, task))


class NextSentenceView(ProjectAPIView):
    @extend_schema(operation_id="next_sentence", request=None, responses={200: OpenSentenceSerializer, 204: None})
    def post(self, request: Any, project: str) -> Response:
        """Your next sentence, from a run that is then reserved for you. 204 if there is none for now, with
        Retry-After while you are waiting for drafts. 409 until you have passed the entry test, if the project
        requires one."""
        task = queue.next_task(request.project, request.user)
        if task is None:
            admission.require(request.project, request.user)
            is_waiting = queue.drafts_awaited(request.project, request.user)
            return Response(status=204, headers={"Retry-After": "3"} if is_waiting else {})
        return Response(sentence_json.opened(request, task.state, task))


class ReviewView(ProjectAPIView):
    @extend_schema(operation_id="review", request=ReviewSerializer, responses={204: None})
    def post(self, request: Any, project: str) -> Response:
        """Saves your review. Sending it again changes nothing. 409 if the sentence has changed since it was opened."""
        review = validated_body(request, ReviewSerializer)
        ticket = tickets.read(request, tickets.REVIEW, review["ticket"])
        open_sentence.save(request.project, request.user, ticket, to_answer(review), review["seconds"])
        return Response(status=204)
