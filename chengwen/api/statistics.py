"""A project's corpus statistics."""

from dataclasses import asdict
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from chengwen.api.base import ProjectAPIView
from chengwen.api.jobs import JobStateSerializer
from corpus.models import Role
from corpus.text.records import SPLITS
from evaluation.dashboards.corpus_figures import STATISTICS
from evaluation.study import populations


class StatisticsQuerySerializer(serializers.Serializer):
    release = serializers.CharField(default="", help_text="A release's name. Without it, today's finals are counted.")
    split = serializers.ChoiceField(SPLITS, required=False, help_text="Only this split of the release.")
    subject_only = serializers.BooleanField(
        default=False, help_text="Leaves out interviewers and narrators, also where the role is a guess."
    )


class StatisticsView(ProjectAPIView):
    required_role = Role.LEAD

    @extend_schema(
        operation_id="get_statistics",
        parameters=[StatisticsQuerySerializer],
        responses={200: dict, 202: JobStateSerializer},
    )
    def get(self, request: Any, project: str) -> Response:
        """For leads. The tables of `chengwen stats --json`, and `made_at`. In a large project a job makes them, and
        the answer is 202 until it has."""
        query = StatisticsQuerySerializer(data=request.query_params.dict())
        query.is_valid(raise_exception=True)
        asked = query.validated_data
        population = populations.choose(
            request.project, asked["release"], asked.get("split", ""), asked["subject_only"]
        )
        summary = STATISTICS.of(population, request.user)
        if summary.value is None:
            job = summary.stored.job if summary.stored else None
            return Response(JobStateSerializer(job).data, status=202)
        tables = {table.key: asdict(table) for table in summary.value.tables}
        return Response(tables | {"made_at": summary.stored.made_at if summary.stored else timezone.now()})
