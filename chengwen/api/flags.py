"""Listing the open flags, and flagging a sentence."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.response import Response

from annotation import gate
from annotation.models import Flag
from annotation.models.work import States
from annotation.reviewing import discussion, queue
from annotation.reviewing.reviews import Ticket
from chengwen.api.base import ProjectAPIView, id_field, validated_body
from chengwen.api.sentences import project_states
from corpus.text.records import MAX_SENTENCE


class NewFlagSerializer(serializers.Serializer):
    sentence = id_field()
    comment = serializers.CharField(max_length=MAX_SENTENCE)
    reason = serializers.ChoiceField(Flag.Reason.values, default=Flag.Reason.OTHER.value)


class OpenFlagSerializer(serializers.Serializer):
    sentence = serializers.IntegerField(source="pk")
    reason = serializers.CharField(source="flag.reason")
    raised_by = serializers.CharField(source="flag.raised_by.username")
    created_at = serializers.DateTimeField(source="flag.created_at")


@extend_schema_view(get=extend_schema(operation_id="list_flags"))
class FlagListView(ProjectAPIView, ListAPIView):
    """The sentences in discussion. Fetch a sentence to get its comments."""

    serializer_class = OpenFlagSerializer

    def get_queryset(self) -> States:
        flagged = discussion.open_flags(self.request.project, self.request.user)
        return gate.listable(flagged, self.request.user, self.request.role)

    @extend_schema(operation_id="flag", request=NewFlagSerializer, responses={204: None})
    def post(self, request: Any, project: str) -> Response:
        """Opens a discussion of a sentence, or joins the open one."""
        flag = validated_body(request, NewFlagSerializer)
        state = get_object_or_404(project_states(request.project), pk=flag["sentence"])
        ticket = Ticket(state.pk, slot_id=queue.slot_for(request.user, state))
        discussion.raise_flag(request.project, request.user, ticket, flag["comment"], reason=flag["reason"])
        return Response(status=204)
