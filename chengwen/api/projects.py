"""Listing, creating, renaming and archiving projects, and a project's progress and agreement."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.response import Response

from annotation import gate
from annotation.sentences import progress
from chengwen.api.base import ProjectAPIView, validated_body
from chengwen.api.jobs import JobStateSerializer
from corpus.accounts.access import ProjectRequest, projects_of
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role
from corpus.projects.projects import create_project, rename
from corpus.text import schemes
from evaluation import archiving
from evaluation.dashboards.figures import AGREEMENT


class ProjectNameSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    scheme = serializers.ChoiceField(list(schemes.SHIPPED), default="coas2w", write_only=True)
    archived = serializers.BooleanField(read_only=True)


class ProjectChangeSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100, required=False, help_text="The old name keeps working.")
    archived = serializers.BooleanField(required=False, help_text="An archived project refuses changes with 423.")


class ProjectDetailSerializer(serializers.Serializer):
    name = serializers.CharField()
    archived = serializers.BooleanField()
    role = serializers.CharField(help_text="Yours.")
    scheme = serializers.JSONField(help_text="The labels, as in a scheme file.")
    progress = serializers.DictField(child=serializers.IntegerField(), help_text="Sentences at each stage.")


@extend_schema_view(get=extend_schema(operation_id="list_projects"))
class ProjectListView(ListAPIView):
    """The projects that you are in."""

    serializer_class = ProjectNameSerializer
    request: Any

    def get_queryset(self) -> QuerySet[Project]:
        return projects_of(self.request.user)

    @extend_schema(operation_id="create_project", responses={201: ProjectNameSerializer})
    def post(self, request: Any) -> Response:
        """For admins."""
        if not request.user.is_superuser:
            raise PermissionDenied
        body = validated_body(request, ProjectNameSerializer)
        project = create_project(body["name"], schemes.shipped(body["scheme"]))
        return Response(ProjectNameSerializer(project).data, status=201)


class ProjectDetailView(ProjectAPIView):
    @extend_schema(operation_id="get_project", responses=ProjectDetailSerializer)
    def get(self, request: Any, project: str) -> Response:
        """The project's labels and progress."""
        return Response(
            {
                "name": request.project.name,
                "archived": request.project.archived,
                "role": request.role.name.lower(),
                "scheme": schemes.to_json(gate.scheme(request.project)),
                "progress": progress.of_project(request.project).counts,
            }
        )

    @extend_schema(operation_id="change_project", request=ProjectChangeSerializer, responses=ProjectNameSerializer)
    def patch(self, request: Any, project: str) -> Response:
        """For admins. Renames the project, archives it or brings it back."""
        if request.role < Role.ADMIN:
            raise PermissionDenied
        body = validated_body(request, ProjectChangeSerializer)
        if not body:
            raise Refusal(_("Give a name, or archived."))
        if "name" in body:  # first, since only this can be refused
            rename(request.project, body["name"])
        if body.get("archived"):
            archiving.archive(request.project)
        elif "archived" in body:
            archiving.bring_back(request.project)
        return Response(ProjectNameSerializer(request.project).data)

    def allows_while_archived(self, request: ProjectRequest) -> bool:
        return request.method == "PATCH"


class AgreementView(ProjectAPIView):
    required_role = Role.LEAD

    @extend_schema(operation_id="get_agreement", responses={200: dict, 202: JobStateSerializer})
    def get(self, request: Any, project: str) -> Response:
        """For leads. The figures of `chengwen agreement --json`, and `made_at`. In a large project a job makes
        them, and the answer is 202 until it has."""
        summary = AGREEMENT.of(request.project, request.user)
        if summary.value is None:
            job = summary.stored.job if summary.stored else None
            return Response(JobStateSerializer(job).data, status=202)
        made_at = summary.stored.made_at if summary.stored else timezone.now()
        return Response(summary.value.report | {"made_at": made_at})
