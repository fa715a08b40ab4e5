"""Listing documents, and importing transcripts."""

from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from annotation.importing import pipeline
from chengwen.api.base import ProjectAPIView, validated_body
from corpus.formats.transcript import Choices
from corpus.models import Document, Role
from corpus.web.params import from_upload


class DataclassField(serializers.JSONField):
    def to_representation(self, value: Any) -> Any:
        return asdict(value)


class DocumentRowSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    size = serializers.IntegerField(help_text="Its sentences.")
    about = DataclassField()


class UploadSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), allow_empty=False)
    as_final = serializers.BooleanField(default=False, help_text="The files' rewrites become finals, not drafts.")
    context_only = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Speakers not to review."
    )


class FileReportSerializer(serializers.Serializer):
    name = serializers.CharField()
    status = serializers.ChoiceField([pipeline.NEW, pipeline.DUPLICATE, pipeline.FAILED, pipeline.PASSED_OVER])
    message = serializers.CharField()
    notes = serializers.ListField(child=serializers.CharField())
    sentences = serializers.IntegerField()
    documents = serializers.IntegerField()


@extend_schema_view(get=extend_schema(operation_id="list_documents"))
class DocumentListView(ProjectAPIView, ListAPIView):
    """For leads."""

    required_role = Role.LEAD
    serializer_class = DocumentRowSerializer

    def get_queryset(self) -> QuerySet[Document]:
        return Document.objects.of(self.request.project)


class UploadView(ProjectAPIView):
    required_role = Role.LEAD
    parser_classes = [MultiPartParser]

    @extend_schema(
        operation_id="upload",
        request=UploadSerializer,
        responses={200: FileReportSerializer(many=True), 400: FileReportSerializer(many=True)},
    )
    def post(self, request: Any, project: str) -> Response:
        """For leads. Imports transcripts or zips, never a file in part. If any is refused, the status is 400."""
        body = validated_body(request, UploadSerializer)
        files = map(from_upload, body["files"])
        choices = Choices(context_only=body["context_only"])
        reports = pipeline.import_files(request.project, files, body["as_final"], request.user, lambda _name: choices)
        any_failed = any(report.status == pipeline.FAILED for report in reports)
        return Response(FileReportSerializer(reports, many=True).data, status=400 if any_failed else 200)
