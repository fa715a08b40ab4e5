"""Listing and making releases, and downloading their files."""

from typing import Any

from django.http import FileResponse, Http404, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.generics import ListAPIView
from rest_framework.response import Response

from chengwen.api.base import DownloadView, ProjectAPIView, validated_body
from chengwen.api.jobs import JobStateSerializer
from corpus.models import Project, Role
from evaluation.models import Release
from evaluation.releases import folders, release_job, withholding
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.publishing import ReleaseRequest
from evaluation.releases.writers import DEFAULT_FORMAT, FORMATS


class NewReleaseSerializer(serializers.Serializer):
    name = serializers.CharField(default="", allow_blank=True)
    formats = serializers.ListField(
        child=serializers.ChoiceField(list(FORMATS)), default=[DEFAULT_FORMAT], max_length=50
    )
    ratio = serializers.CharField(default="", allow_blank=True, max_length=50, help_text="Such as 8:2 or 8:1:1.")
    seed = serializers.IntegerField(default=None, allow_null=True, min_value=0, max_value=2**31 - 1)
    afresh = serializers.BooleanField(default=False)
    by_sentence = serializers.BooleanField(default=False)
    keep_personal = serializers.BooleanField(default=False)
    real_names = serializers.BooleanField(default=False)
    subject_only = serializers.BooleanField(
        default=False, help_text="Interviewers and narrators are only context, also where the role is a guess."
    )
    clips = serializers.BooleanField(default=False, help_text="Adds each record's sound. Voices identify people.")


class ReleaseRowSerializer(serializers.ModelSerializer):
    class Meta:
        model = Release
        fields = ["id", "name", "created_at", "sha256", "erased", "options"]


class ReleaseDetailSerializer(ReleaseRowSerializer):
    class Meta(ReleaseRowSerializer.Meta):
        fields = [*ReleaseRowSerializer.Meta.fields, "files", "report"]


@extend_schema_view(get=extend_schema(operation_id="list_releases"))
class ReleaseListView(ProjectAPIView, ListAPIView):
    """For admins."""

    required_role = Role.ADMIN
    serializer_class = ReleaseRowSerializer

    def get_queryset(self) -> Any:
        return self.request.project.releases.filter(published=True)

    @extend_schema(
        operation_id="make_release",
        request=NewReleaseSerializer,
        responses={201: ReleaseDetailSerializer, 202: JobStateSerializer},
    )
    def post(self, request: Any, project: str) -> Response:
        """For admins. Without a name, and with nothing changed since an earlier release, that one is returned.
        With clips, or over 20,000 sentences, a job makes it, and names it under `release` when it is done."""
        body = validated_body(request, NewReleaseSerializer)
        options = ReleaseOptions(
            hide_peers=True,
            formats=body.pop("formats"),
            by_sentence=body.pop("by_sentence"),
            keep_personal=body.pop("keep_personal"),
            real_names=body.pop("real_names"),
            subject_only=body.pop("subject_only"),
            clips=body.pop("clips"),
        )
        release_or_job = release_job.request(request.project, request.user, ReleaseRequest(options, **body))
        if isinstance(release_or_job, Release):
            return Response(ReleaseDetailSerializer(release_or_job).data, status=201)
        return Response(JobStateSerializer(release_or_job).data, status=202)


class ReleaseDetailView(ProjectAPIView):
    required_role = Role.ADMIN

    @extend_schema(operation_id="get_release", responses=ReleaseDetailSerializer)
    def get(self, request: Any, project: str, id: int) -> Response:
        """For admins. The release's files with their hashes, and its leak check."""
        return Response(ReleaseDetailSerializer(_downloadable_release(request.project, id)).data)


class ReleaseFileView(DownloadView):
    required_role = Role.ADMIN

    @extend_schema(operation_id="get_release_file", responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Any, project: str, id: int, name: str) -> FileResponse:
        """For admins. The same bytes each time."""
        release = _downloadable_release(request.project, id)
        file = folders.find_file(release, name)
        if file is None:
            raise Http404
        withholding.note_download(release, request.user)
        return FileResponse(folders.verified_path(release, file).open("rb"), as_attachment=True)


class ReleaseZipView(DownloadView):
    required_role = Role.ADMIN

    @extend_schema(operation_id="get_release_zip", responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Any, project: str, id: int) -> StreamingHttpResponse:
        """For admins. All the release's files, with its clips."""
        release = _downloadable_release(request.project, id)
        withholding.note_download(release, request.user)
        return StreamingHttpResponse(folders.zip_with_clips(release), content_type="application/zip")


def _downloadable_release(project: Project, pk: int) -> Release:
    release: Release = get_object_or_404(project.releases, pk=pk, published=True)
    if reason := withholding.reason(release, on_a_page=True):
        raise PermissionDenied(reason)
    return release
