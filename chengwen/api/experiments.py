"""Listing and starting experiments, and reading their results."""

from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.response import Response

from chengwen.api.base import DownloadView, ProjectAPIView, id_field, validated_body
from chengwen.api.jobs import CallOptionsSerializer, JobStateSerializer
from corpus.models import Role
from corpus.text.records import DEV, TEST
from corpus.web.params import from_upload
from evaluation.experiments import prediction_files
from evaluation.experiments.designs import EXAMPLES, PRESETS, SWITCHES, VARIED, Design
from evaluation.models import Experiment
from llm_jobs.engine import dispatching


class NewExperimentSerializer(CallOptionsSerializer):
    release = id_field()
    preset = serializers.ChoiceField(list(PRESETS), default="systems")
    drafters = serializers.ListField(child=serializers.CharField(), default=list, max_length=100)
    predictions = serializers.ListField(
        child=serializers.FileField(), default=list, help_text="In a multipart request."
    )
    english = serializers.FileField(default=None, allow_null=True)
    translator = serializers.CharField(default="", allow_blank=True)
    side = serializers.ChoiceField([TEST, DEV], source="split", default="", allow_blank=True)
    sample = serializers.IntegerField(default=0, min_value=0, max_value=2**31)
    seed = serializers.IntegerField(default=0, min_value=0, max_value=2**31)
    shots = serializers.IntegerField(default=0)
    examples = serializers.ChoiceField(list(EXAMPLES), default=VARIED)
    similar = serializers.IntegerField(default=0, help_text="Further examples, which resemble the sentence.")
    without = serializers.ListField(child=serializers.ChoiceField(SWITCHES), default=list, max_length=len(SWITCHES))
    own_context = serializers.BooleanField(default=False)


class ExperimentRowSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="pk", help_text="Also the id of its job.")
    release = serializers.IntegerField(source="release_id")
    preset = serializers.CharField()
    job = JobStateSerializer()
    systems = serializers.SerializerMethodField()

    def get_systems(self, experiment: Experiment) -> list[str]:
        return [system.name for system in experiment.systems.all()]


class ExperimentResultsSerializer(ExperimentRowSerializer):
    results = serializers.JSONField(
        allow_null=True, help_text="As from `chengwen evaluate --json`; null until it is done."
    )


@extend_schema_view(get=extend_schema(operation_id="list_experiments"))
class ExperimentListView(ProjectAPIView, ListAPIView):
    """For leads."""

    required_role = Role.LEAD
    serializer_class = ExperimentRowSerializer
    parser_classes = [JSONParser, MultiPartParser]

    def get_queryset(self) -> QuerySet[Experiment]:
        experiments = Experiment.objects.filter(release__project=self.request.project)
        return experiments.defer("results").select_related("job").prefetch_related("systems")

    @extend_schema(
        operation_id="start_experiment", request=NewExperimentSerializer, responses={201: ExperimentRowSerializer}
    )
    def post(self, request: Any, project: str) -> Response:
        """For leads. Runs systems on a release's test split."""
        from evaluation.experiments import planning  # noqa: PLC0415 (the metrics take 20 MB)

        options = validated_body(request, NewExperimentSerializer)
        release = get_object_or_404(request.project.releases, pk=options.pop("release"), published=True)
        predictions = [from_upload(upload) for upload in options.pop("predictions")]
        english = options.pop("english")
        concurrency = options.pop("concurrency")
        plan = planning.plan(release, Design(**options), predictions, from_upload(english) if english else None)
        experiment = planning.start(plan, request.user, concurrency)
        dispatching.resume(experiment.job)
        return Response(ExperimentRowSerializer(experiment).data, status=201)


@extend_schema_view(get=extend_schema(operation_id="get_experiment"))
class ExperimentDetailView(ProjectAPIView, RetrieveAPIView):
    """For leads."""

    required_role = Role.LEAD
    serializer_class = ExperimentResultsSerializer

    def get_queryset(self) -> QuerySet[Experiment]:
        return Experiment.objects.filter(release__project=self.request.project)


class PredictionsView(DownloadView):
    required_role = Role.LEAD

    @extend_schema(operation_id="get_predictions", responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Any, project: str, id: int) -> StreamingHttpResponse:
        """For leads. A finished experiment's references and each system's predictions, for `chengwen score`."""
        experiment = get_object_or_404(Experiment, pk=id, release__project=request.project)
        return StreamingHttpResponse(prediction_files.as_zip(experiment), content_type="application/zip")
