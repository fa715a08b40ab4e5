"""Jobs, and the experiments that run as jobs."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.response import Response

from chengwen.api.base import View, identifier, lists
from corpus.models import Role
from corpus.text.context import DEFAULT_MODE, MODES
from corpus.text.records import DEV, TEST
from corpus.web.params import file_of
from evaluation.experiments.designs import EXAMPLES, PRESETS, VARIED, Design
from evaluation.models import Experiment
from llm_jobs.engine import jobs, runner
from llm_jobs.models import Job
from llm_jobs.models.jobs import DEFAULT_CONCURRENCY


class JobState(fields.ModelSerializer):
    release = fields.IntegerField(source="details.release", default=None, allow_null=True, help_text="That it made.")

    class Meta:
        model = Job
        fields = [
            "id",
            "kind",
            "drafter",
            "model",
            "state",
            "reason",
            "last_error",
            "next_try_at",
            "silent_since",
            "total",
            "succeeded",
            "failed",
            "created_at",
            "release",
        ]


class Calling(fields.Serializer):
    context_mode = fields.ChoiceField(list(MODES), default=DEFAULT_MODE)
    concurrency = fields.IntegerField(default=DEFAULT_CONCURRENCY, min_value=1, max_value=jobs.MAX_CONCURRENCY)


class NewJob(Calling):
    kind = fields.ChoiceField([kind.value for kind in jobs.EXCLUSIVE], default=Job.Kind.DRAFT.value)
    drafter = fields.CharField(default=None, allow_null=True, help_text="By default llm if it is set up, else rules.")
    scope = fields.ChoiceField(Job.Scope.values, default=Job.Scope.MISSING.value)
    documents = fields.ListField(
        child=identifier(), default=None, allow_null=True, max_length=500, help_text="By default all."
    )


class Steering(fields.Serializer):
    action = fields.ChoiceField(list(runner.STEERING))


class NewExperiment(Calling):
    release = identifier()
    preset = fields.ChoiceField(list(PRESETS), default="systems")
    drafters = fields.ListField(child=fields.CharField(), default=list, max_length=100)
    predictions = fields.ListField(child=fields.FileField(), default=list, help_text="In a multipart request.")
    english = fields.FileField(default=None, allow_null=True)
    translator = fields.CharField(default="", allow_blank=True)
    side = fields.ChoiceField([TEST, DEV], source="split", default="", allow_blank=True)
    sample = fields.IntegerField(default=0, min_value=0, max_value=2**31)
    seed = fields.IntegerField(default=0, min_value=0, max_value=2**31)
    shots = fields.IntegerField(default=0)
    examples = fields.ChoiceField(list(EXAMPLES), default=VARIED)
    own_context = fields.BooleanField(default=False)


class ExperimentRow(fields.Serializer):
    id = fields.IntegerField(source="pk", help_text="Also its job's.")
    release = fields.IntegerField(source="release_id")
    preset = fields.CharField()
    job = JobState()
    systems = fields.SerializerMethodField()

    def get_systems(self, experiment: Experiment) -> list[str]:
        return [system.name for system in experiment.systems.all()]


class ExperimentResults(ExperimentRow):
    results = fields.JSONField(allow_null=True, help_text="As from `chengwen evaluate --json`; null until it is done.")


class Jobs(View):
    least = Role.LEAD

    @lists(JobState, "jobs")
    def get(self, request: Any, project: str) -> Response:
        """For leads."""
        return self.paged(request.project.jobs.all(), lambda rows: JobState(rows, many=True).data)

    @extend_schema(operation_id="start_job", request=NewJob, responses={201: JobState, 204: None})
    def post(self, request: Any, project: str) -> Response:
        """For leads. Starts drafting or segmenting. 204 if there is nothing to do."""
        if not (job := jobs.start(jobs.plan(request.project, started_by=request.user, **self.given(NewJob)))):
            return Response(status=204)
        runner.dispatch(job.pk)
        return Response(JobState(job).data, 201)


class OneJob(View):
    least = Role.LEAD

    @extend_schema(operation_id="get_job", responses=JobState)
    def get(self, request: Any, project: str, id: int) -> Response:
        """For leads."""
        return Response(JobState(get_object_or_404(request.project.jobs, pk=id)).data)

    @extend_schema(operation_id="steer_job", request=Steering, responses=JobState)
    def post(self, request: Any, project: str, id: int) -> Response:
        """For leads. Pauses, resumes or cancels it."""
        job = get_object_or_404(jobs.steerable(request.project, request.role), pk=id)
        runner.STEERING[self.given(Steering)["action"]](job)
        return self.get(request, project, id)


class Experiments(View):
    least = Role.LEAD
    parser_classes = [JSONParser, MultiPartParser]

    @lists(ExperimentRow, "experiments")
    def get(self, request: Any, project: str) -> Response:
        """For leads."""
        made = Experiment.objects.filter(release__project=request.project).defer("results")
        made = made.select_related("job").prefetch_related("systems")
        return self.paged(made, lambda rows: ExperimentRow(rows, many=True).data)

    @extend_schema(operation_id="start_experiment", request=NewExperiment, responses={201: ExperimentRow})
    def post(self, request: Any, project: str) -> Response:
        """For leads. Runs systems on a release's test split."""
        from evaluation.experiments import planning  # noqa: PLC0415 (the metrics take 20 MB)

        given = self.given(NewExperiment)
        release = get_object_or_404(request.project.releases, pk=given.pop("release"), published=True)
        predictions, english, concurrency = map(given.pop, ("predictions", "english", "concurrency"))
        planned = planning.plan(release, Design(**given), list(map(file_of, predictions)), english and file_of(english))
        experiment = planning.start(planned, request.user, concurrency)
        runner.resume(experiment.job)
        return Response(ExperimentRow(experiment).data, 201)


class OneExperiment(View):
    least = Role.LEAD

    @extend_schema(operation_id="get_experiment", responses=ExperimentResults)
    def get(self, request: Any, project: str, id: int) -> Response:
        """For leads."""
        return Response(ExperimentResults(get_object_or_404(Experiment, pk=id, release__project=request.project)).data)
