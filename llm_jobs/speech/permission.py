"""Whether a recording may go to a recogniser. Sound cannot be masked, so it is all or nothing."""

from pathlib import Path

from django.db import transaction

from annotation import gate
from corpus.base.errors import Refusal, Withheld
from corpus.base.i18n import _
from corpus.models import Document, Project
from corpus.projects import media
from llm_jobs.llm import budgets
from llm_jobs.models import LlmSettings
from llm_jobs.recognisers.config import RecogniserConfig


def is_allowed(project: Project, config: RecogniserConfig) -> bool:
    """Permission is for a host, so a changed address needs it again."""
    return not config.on_another_machine or config.host in budgets.settings_of(project).sound_hosts


def set_allowed(project: Project, host: str, allowed: bool) -> None:
    with transaction.atomic():
        project.lock()
        others = [other for other in budgets.settings_of(project).sound_hosts if other != host]
        LlmSettings.objects.filter(project=project).update(sound_hosts=[*others, host] if allowed else others)


def is_withheld(project: Project, path: Path) -> bool:
    """Whether this file of the media folder is the recording of a withheld document, or a copy of that."""
    gate.reload_stamps(project)
    return media.is_among(path.name, _digest_of(project, path.name), gate.withheld_recordings(project))


def require(project: Project, config: RecogniserConfig, path: Path) -> None:
    """Raises Refusal unless this file of the media folder may go to the recogniser."""
    if is_withheld(project, path):
        raise Withheld(
            _("This recording goes to no model, because consent is withdrawn or a sentence in it is sensitive.")
        )
    if not is_allowed(project, config):
        raise Refusal(
            _(
                "Sound cannot be masked, so it goes to {host} only once an admin allows that for this project, under "
                "Settings → Speech recognisers or with “chengwen recogniser allow”.",
                host=config.host,
            )
        )


def _digest_of(project: Project, stored_name: str) -> str:
    """That of the file as it came. It waits to be imported, or is a document's."""
    if_waiting = project.recordings.filter(file=stored_name).values_list("sha256", flat=True)
    if_attached = Document.objects.of(project).filter(media=stored_name).values_list("media_digest", flat=True)
    return if_waiting.first() or if_attached.first() or ""
