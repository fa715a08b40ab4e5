"""Projects, their documents and uploads, and their agreement."""

from dataclasses import asdict
from typing import Any

from django.core.exceptions import PermissionDenied
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from annotation import gate
from annotation.importing import pipeline
from annotation.sentences import progress
from chengwen.api.base import View, lists
from chengwen.api.jobs import JobState
from corpus.accounts.access import projects_of
from corpus.formats.transcript import Choices
from corpus.models import Document, Role
from corpus.projects.projects import create_project
from corpus.text import schemes
from corpus.web.params import file_of
from evaluation.dashboards.figures import AGREEMENT


class ProjectName(fields.Serializer):
    name = fields.CharField(max_length=100)
    scheme = fields.ChoiceField(list(schemes.SHIPPED), default="coas2w", write_only=True)


class ProjectDetail(fields.Serializer):
    name = fields.CharField()
    role = fields.CharField(help_text="Yours.")
    scheme = fields.JSONField(help_text="The labels, as in a scheme file.")
    progress = fields.DictField(child=fields.IntegerField(), help_text="Sentences at each stage.")


class DocumentRow(fields.Serializer):
    id = fields.IntegerField()
    name = fields.CharField()
    size = fields.IntegerField(help_text="Its sentences.")
    about = fields.JSONField()


class Upload(fields.Serializer):
    files = fields.ListField(child=fields.FileField(allow_empty_file=True), allow_empty=False)
    as_final = fields.BooleanField(default=False, help_text="The files' rewrites become finals, not drafts.")
    context_only = fields.ListField(child=fields.CharField(), default=list, help_text="Speakers not to review.")


class FileReport(fields.Serializer):
    name = fields.CharField()
    status = fields.ChoiceField([pipeline.NEW, pipeline.DUPLICATE, pipeline.FAILED, pipeline.PASSED_OVER])
    message = fields.CharField()
    notes = fields.ListField(child=fields.CharField())
    sentences = fields.IntegerField()
    documents = fields.IntegerField()


class Projects(View):
    @lists(ProjectName, "projects")
    def get(self, request: Any) -> Response:
        """The projects that you are in."""
        return self.paged(projects_of(request.user), lambda rows: ProjectName(rows, many=True).data)

    @extend_schema(operation_id="create_project", request=ProjectName, responses={201: ProjectName})
    def post(self, request: Any) -> Response:
        """For admins."""
        if not request.user.is_superuser:
            raise PermissionDenied
        given = self.given(ProjectName)
        return Response(ProjectName(create_project(given["name"], schemes.shipped(given["scheme"]))).data, 201)


class OneProject(View):
    @extend_schema(operation_id="get_project", responses=ProjectDetail)
    def get(self, request: Any, project: str) -> Response:
        """Its labels and its progress."""
        own = request.project
        counts = progress.of_project(own).counts
        scheme = schemes.to_json(gate.scheme(own))
        return Response({"name": own.name, "role": request.role.name.lower(), "scheme": scheme, "progress": counts})


class Documents(View):
    least = Role.LEAD

    @lists(DocumentRow, "documents")
    def get(self, request: Any, project: str) -> Response:
        """For leads."""
        return self.paged(
            Document.objects.of(request.project),
            lambda rows: ({"id": d.pk, "name": d.name, "size": d.size, "about": asdict(d.about)} for d in rows),
        )


class Uploads(View):
    least = Role.LEAD
    parser_classes = [MultiPartParser]

    @extend_schema(
        operation_id="upload", request=Upload, responses={200: FileReport(many=True), 400: FileReport(many=True)}
    )
    def post(self, request: Any, project: str) -> Response:
        """For leads. Imports transcripts or zips, each whole or not at all. If any is refused, the status is 400."""
        given = self.given(Upload)
        files, choices = map(file_of, given["files"]), Choices(context_only=given["context_only"])
        reports = pipeline.import_files(request.project, files, given["as_final"], request.user, lambda _name: choices)
        failed = any(report.status == pipeline.FAILED for report in reports)
        return Response(FileReport(reports, many=True).data, 400 if failed else 200)


class Agreement(View):
    least = Role.LEAD

    @extend_schema(operation_id="get_agreement", responses={200: dict, 202: JobState})
    def get(self, request: Any, project: str) -> Response:
        """For leads. The figures of `chengwen agreement --json`, and `made_at`. In a large project a job makes
        them, and the answer is 202 until it has."""
        summary = AGREEMENT.of(request.project, request.user)
        if summary.value is None:
            return Response(JobState(summary.stored and summary.stored.job).data, 202)
        return Response(
            summary.value.report | {"made_at": summary.stored.made_at if summary.stored else timezone.now()}
        )
