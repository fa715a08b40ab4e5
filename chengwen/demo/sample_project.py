"""Makes the sample project, once."""

import shutil

from django.conf import settings
from django.db import transaction

from annotation.documents import metadata
from annotation.importing.pipeline import import_files
from chengwen.demo import clock, interviews, story
from corpus.models import Document, Project
from corpus.projects.projects import create_project
from corpus.text import schemes

NAME = "sample"


@transaction.atomic
def prepare() -> Project:
    """One transaction, so a start that is interrupted leaves no half of it. A restart keeps the visitor's work, also
    if they have renamed the project."""
    if project := Project.objects.order_by("pk").first():
        return project
    _remove_files_of_an_interrupted_start()
    with clock.put_back() as past:
        past.begin_day(story.DAYS)
        project = create_project(NAME, schemes.shipped("coas2w"))
        _import_interviews(project)
        story.Story(project, past).play()
    return project


def _remove_files_of_an_interrupted_start() -> None:
    for folder in (*settings.RELEASES_DIR.glob("*/"), *settings.MODELS_DIR.glob("*/")):
        shutil.rmtree(folder)


def _import_interviews(project: Project) -> None:
    import_files(project, interviews.files())
    for interview in interviews.by_title().values():
        metadata.describe(Document.objects.of(project).get(name=interview.name), interview.details)
