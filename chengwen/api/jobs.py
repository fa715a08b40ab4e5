"""Listing, starting, pausing, resuming and cancelling jobs."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_serializer, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.response import Response

from chengwen.api.base import ProjectAPIView, id_field, validated_body
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.context import DEFAULT_MODE, MODES
from llm_jobs.drafting import ahead_job, drafting_job, topics_job
from llm_jobs.engine import dispatching, jobs
from llm_jobs.engine.kinds import all_kinds, drafting_page_kinds
from llm_jobs.models import Job
from llm_jobs.models.jobs import AHEAD_KIND, DEFAULT_CONCURRENCY
from llm_jobs.web.job_cards import controllable_job_or_404


class JobKindField(serializers.ChoiceField):
    """Its choices are read from the settings each time that a serializer is made."""

    def __init__(self, list_choices: Callable[[], list[Any]], **options: Any) -> None:
        super().__init__(list_choices(), **options)


class JobStateSerializer(serializers.ModelSerializer):
    kind = JobKindField(lambda: [(kind.name, kind.title) for kind in all_kinds()], required=False)
    release = serializers.IntegerField(
        source="details.release", default=None, allow_null=True, help_text="The release that the job made."
    )

    document = serializers.IntegerField(
        source="details.document", default=None, allow_null=True, help_text="The document that it makes, or times."
    )

    runs_ahead = serializers.IntegerField(
        source="details.runs_ahead", default=None, allow_null=True, help_text="Of a job that drafts ahead."
    )

    class Meta:
        model = Job
        fields = [
            "id",
            "kind",
            "drafter",
            "model",
            "state",
            "resting",
            "reason",
            "last_error",
            "next_try_at",
            "silent_since",
            "total",
            "succeeded",
            "failed",
            "created_at",
            "release",
            "document",
            "runs_ahead",
        ]


class CallOptionsSerializer(serializers.Serializer):
    context_mode = serializers.ChoiceField(list(MODES), default=DEFAULT_MODE)
    concurrency = serializers.IntegerField(default=DEFAULT_CONCURRENCY, min_value=1, max_value=jobs.MAX_CONCURRENCY)


class NewJobSerializer(CallOptionsSerializer):
    kind = JobKindField(lambda: [kind.name for kind in drafting_page_kinds()], default=drafting_job.KIND)
    drafter = serializers.CharField(
        default=None, allow_null=True, help_text="By default the one an admin chose, else llm, else rules."
    )
    scope = serializers.ChoiceField(Job.Scope.values, default=Job.Scope.MISSING.value)
    documents = serializers.ListField(
        child=id_field(), default=None, allow_null=True, max_length=500, help_text="By default all."
    )
    runs_ahead = serializers.IntegerField(
        default=None,
        allow_null=True,
        min_value=1,
        max_value=ahead_job.MOST_RUNS,
        help_text="For the kind ahead. By default one for each reviewer, and at least 3.",
    )
    topics = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        help_text="For the kind topics: those that the model chooses among. By default the project's.",
    )


@extend_schema_serializer(component_name="Steering")
class JobActionSerializer(serializers.Serializer):
    action = serializers.ChoiceField(list(dispatching.ACTIONS))


@extend_schema_view(get=extend_schema(operation_id="list_jobs"))
class JobListView(ProjectAPIView, ListAPIView):
    """For leads."""

    required_role = Role.LEAD
    serializer_class = JobStateSerializer

    def get_queryset(self) -> Any:
        return self.request.project.jobs.all()

    @extend_schema(operation_id="start_job", request=NewJobSerializer, responses={201: JobStateSerializer, 204: None})
    def post(self, request: Any, project: str) -> Response:
        """For leads. Starts drafting, drafting ahead, segmenting, summarising or proposing topics.
        204 if there is nothing to do."""
        options = validated_body(request, NewJobSerializer)
        if runs_ahead := options.pop("runs_ahead"):
            if options["kind"] != AHEAD_KIND:
                raise serializers.ValidationError({"runs_ahead": [_("It goes only with the kind “ahead”.")]})
            options["details"] = {ahead_job.RUNS_AHEAD: runs_ahead}
        if topics := options.pop("topics"):
            if options["kind"] != topics_job.KIND:
                raise serializers.ValidationError({"topics": [_("It goes only with the kind “topics”.")]})
            options["details"] = topics_job.details_for("\n".join(topics))
        job = jobs.start(jobs.plan(request.project, started_by=request.user, **options))
        if job is None:
            return Response(status=204)
        dispatching.dispatch(job.pk)
        return Response(JobStateSerializer(job).data, status=201)


@extend_schema_view(get=extend_schema(operation_id="get_job"))
class JobDetailView(ProjectAPIView, RetrieveAPIView):
    """For leads."""

    required_role = Role.LEAD
    serializer_class = JobStateSerializer

    def get_queryset(self) -> Any:
        return self.request.project.jobs.all()

    @extend_schema(operation_id="steer_job", request=JobActionSerializer)
    def post(self, request: Any, project: str, id: int) -> Response:
        """For leads. Pauses, resumes or cancels the job."""
        job = controllable_job_or_404(request.project, request.role, id)
        action = validated_body(request, JobActionSerializer)["action"]
        dispatching.ACTIONS[action](job)
        return self.retrieve(request)
