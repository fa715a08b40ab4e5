"""The General page of a project's settings: its facts, its name, and archiving."""

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy

from annotation import gate
from annotation.reviewing import queue
from annotation.sentences import progress
from corpus.accounts.access import ProjectRequest, always, project_view
from corpus.base.i18n import _
from corpus.models import Project, Role
from corpus.projects.projects import rename
from corpus.web.forms import FieldValues, SettingsForm, TextField
from evaluation import archiving
from llm_jobs.engine.kinds import kind_named
from llm_jobs.models import Job


class NameForm(SettingsForm):
    name = TextField(label=gettext_lazy("Name"), required=True)

    def reload(self) -> None:
        self.project.refresh_from_db(fields=["name"])

    def read(self) -> FieldValues:
        return {"name": self.project.name}

    def store(self, changes: FieldValues) -> None:
        if changes:
            rename(self.project, changes["name"])


@project_view(Role.LEAD, while_archived=always)
def general(request: ProjectRequest) -> HttpResponse:
    project = request.project
    form = NameForm(project, request.POST if request.POST.get("action") == "rename" else None)
    if request.method == "POST":
        if request.role < Role.ADMIN:
            raise PermissionDenied
        if message := _carry_out(request, form):
            messages.success(request, message)
            return redirect("settings", project.name)
    context = {
        "form": form,
        "former_names": project.former_names.order_by("pk").values_list("name", flat=True),
        "document_count": gate.documents(project).count(),
        "sentence_count": progress.size_of(project),
        "member_count": project.members.filter(removed=False).count(),
        "release_count": project.releases.filter(published=True).count(),
        "people_at_work": queue.people_at_work(project),
        "running_jobs": _jobs_that_would_stop(project),
    }
    return render(request, "projects/settings.html", context, status=form.http_status)


def _carry_out(request: ProjectRequest, form: NameForm) -> str:
    """Returns what was done, in words. Empty if the form was refused."""
    project = request.project
    match request.POST.get("action"):
        case "rename":
            return _("The project is named “{name}”.", name=project.name) if form.save() else ""
        case "archive":
            if stopped_count := archiving.archive(project):
                return _("The project is archived. Jobs stopped: {n}.", n=stopped_count)
            return _("The project is archived.")
        case "bring-back":
            archiving.bring_back(project)
            if project.jobs.filter(state=Job.State.STOPPED).exists():
                return _("The project is open again. Its stopped jobs stay so until you resume them.")
            return _("The project is open again.")
    raise BadRequest


def _jobs_that_would_stop(project: Project) -> list[str]:
    names = project.jobs.filter(state=Job.State.RUNNING).values_list("kind", flat=True).distinct()
    return [str(kind.title) for kind in map(kind_named, sorted(names)) if not kind.runs_while_archived]
