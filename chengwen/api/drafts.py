"""Storing drafts that were made outside Chengwen."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import serializers
from rest_framework.response import Response

from chengwen.api.base import ProjectAPIView, id_field, validated_body
from chengwen.api.sentence_serializers import RewriteSerializer, to_answer
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.records import MAX_NAME
from llm_jobs.drafting import external_drafts

MAX_DRAFTS = 500


class DraftSerializer(RewriteSerializer):
    sentence = id_field()


@extend_schema_serializer(component_name="OutsideDrafts")
class ExternalDraftsSerializer(serializers.Serializer):
    drafter = serializers.CharField(help_text="A name that none of Chengwen's own drafters has.")
    model = serializers.CharField(default="", allow_blank=True, max_length=MAX_NAME)
    drafts = serializers.ListField(child=DraftSerializer(), allow_empty=False, max_length=MAX_DRAFTS)


class StoredDraftsSerializer(serializers.Serializer):
    stored = serializers.ListField(child=serializers.IntegerField())
    passed_over = serializers.ListField(
        child=serializers.IntegerField(), help_text="Reviewed, or reserved by a reviewer."
    )


class DraftsView(ProjectAPIView):
    required_role = Role.LEAD

    @extend_schema(operation_id="add_drafts", request=ExternalDraftsSerializer, responses=StoredDraftsSerializer)
    def post(self, request: Any, project: str) -> Response:
        """For leads. Stores up to 500 drafts that were made elsewhere. If one is invalid, none is stored."""
        body = validated_body(request, ExternalDraftsSerializer)
        drafts = {draft["sentence"]: to_answer(draft) for draft in body["drafts"]}
        if len(drafts) < len(body["drafts"]):
            raise Refusal(_("A sentence has two drafts."))
        stored_ids = external_drafts.store(request.project, request.user, body["drafter"], body["model"], drafts)
        return Response({"stored": stored_ids, "passed_over": sorted(drafts.keys() - stored_ids)})
