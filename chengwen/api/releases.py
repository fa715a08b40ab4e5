"""Releases and their files."""

from typing import Any

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.exceptions import PermissionDenied
from rest_framework.response import Response

from chengwen.api.base import View, lists
from chengwen.api.jobs import JobState
from corpus.models import Role
from evaluation.models import Release
from evaluation.releases import folders, release_job, withholding
from evaluation.releases.contents import Options
from evaluation.releases.making import ReleaseRequest
from evaluation.releases.writers import DEFAULT_FORMAT, FORMATS


class NewRelease(fields.Serializer):
    name = fields.CharField(default="", allow_blank=True)
    formats = fields.ListField(child=fields.ChoiceField(list(FORMATS)), default=[DEFAULT_FORMAT], max_length=50)
    ratio = fields.CharField(default="", allow_blank=True, max_length=50, help_text="Such as 8:2 or 8:1:1.")
    seed = fields.IntegerField(default=None, allow_null=True, min_value=0, max_value=2**31 - 1)
    afresh = fields.BooleanField(default=False)
    by_sentence = fields.BooleanField(default=False)
    keep_personal = fields.BooleanField(default=False)
    real_names = fields.BooleanField(default=False)


class ReleaseRow(fields.ModelSerializer):
    class Meta:
        model = Release
        fields = ["id", "name", "created_at", "sha256", "erased", "options"]


class ReleaseDetail(ReleaseRow):
    class Meta(ReleaseRow.Meta):
        fields = [*ReleaseRow.Meta.fields, "files", "report"]


def _release(request: Any, pk: int) -> Release:
    release: Release = get_object_or_404(request.project.releases, pk=pk, published=True)
    if reason := withholding.reason(release, on_a_page=True):
        raise PermissionDenied(reason)
    return release


class Releases(View):
    least = Role.ADMIN

    @lists(ReleaseRow, "releases")
    def get(self, request: Any, project: str) -> Response:
        """For admins."""
        made = request.project.releases.filter(published=True)
        return self.paged(made, lambda rows: ReleaseRow(rows, many=True).data)

    @extend_schema(operation_id="make_release", request=NewRelease, responses={201: ReleaseDetail, 202: JobState})
    def post(self, request: Any, project: str) -> Response:
        """For admins. Without a name, and with nothing changed since an earlier release, that one is returned.
        In a project of over 20,000 sentences a job makes it, and names it under `release` when it is done."""
        given = self.given(NewRelease)
        chosen = {key: given.pop(key) for key in ("formats", "by_sentence", "keep_personal", "real_names")}
        made = release_job.request(
            request.project, request.user, ReleaseRequest(Options(hide_peers=True, **chosen), **given)
        )
        return (
            Response(ReleaseDetail(made).data, 201) if isinstance(made, Release) else Response(JobState(made).data, 202)
        )


class OneRelease(View):
    least = Role.ADMIN

    @extend_schema(operation_id="get_release", responses=ReleaseDetail)
    def get(self, request: Any, project: str, id: int) -> Response:
        """For admins. Its files with their hashes, and its leak check."""
        return Response(ReleaseDetail(_release(request, id)).data)


class ReleaseFile(View):
    least = Role.ADMIN

    @extend_schema(operation_id="get_release_file", responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Any, project: str, id: int, name: str) -> FileResponse:
        """For admins. The same bytes each time."""
        release = _release(request, id)
        if not (file := next((file for file in release.files if file["name"] == name), None)):
            raise Http404
        withholding.note_download(release, request.user)
        return FileResponse(folders.checked_path(release, file).open("rb"), as_attachment=True)

    def perform_content_negotiation(self, request: Any, force: bool = False) -> Any:
        """A file is what it is, whatever the client says that it accepts."""
        return super().perform_content_negotiation(request, force=True)
