from collections.abc import Iterable

from django.core.files.uploadedfile import UploadedFile as SentFile
from django.http import HttpResponse
from django.shortcuts import redirect

from annotation.models import Upload
from corpus.accounts.access import ProjectRequest
from corpus.web.params import file_of


def stage(request: ProjectRequest, files: Iterable[SentFile]) -> HttpResponse:
    staged = Upload.objects.create(project=request.project, user=request.user)
    for file in map(file_of, files):
        staged.files.create(name=file.name, data=file.read())
    return redirect("preview", request.project.name, staged.pk)
