"""Making, renaming and finding projects."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from corpus.base.compiled_queries import compiled_query
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.models import Document, FormerName, Label, Project
from corpus.text.schemes import Scheme, starter_guideline

# The name is part of every address in the project.
PROJECT_NAME = re.compile(r"\w(?:[\w .-]{0,58}\w)?")


def create_project(name: str, scheme: Scheme) -> Project:
    name = name.strip()
    with _taking_name(name):
        project = Project.objects.create(name=name, scheme_name=scheme.name, on_spans=scheme.on_spans)
        _create_labels(project, scheme)
        project.guidelines.create(version=0, text=starter_guideline(scheme))
    return project


def rename(project: Project, name: str) -> None:
    """The old name stays the project's, so that no open tab, bookmark or script can ever reach another by it."""
    name = name.strip()
    with _taking_name(name):
        project.lock()
        row = Project.objects.filter(pk=project.pk)
        project.former_names.get_or_create(name=row.values_list("name", flat=True).get())
        project.former_names.filter(name=name).delete()
        row.update(name=name)
    project.name = name


@contextmanager
def _taking_name(name: str) -> Iterator[None]:
    """A transaction whose block gives a project this name."""
    if not PROJECT_NAME.fullmatch(name):
        raise Refusal(
            _("A project name has up to 60 letters, digits or Chinese characters, with . - _ or spaces between.")
        )
    try:
        with transaction.atomic():
            yield
            # Only now, since the block has waited for any transaction that was giving up the name.
            if former := FormerName.objects.filter(name__iexact=name).exclude(project__name=name).first():
                message = _(
                    "“{name}” is an earlier name of the project “{project}”, and still leads there. Choose another.",
                    name=former.name,
                    project=former.project.name,
                )
                raise Refusal(message)
    except IntegrityError as error:
        raise Refusal(_("A project named “{name}” already exists.", name=name)) from error


def adopt_scheme(project: Project, scheme: Scheme) -> None:
    """Replaces the labels of a project that has no documents yet."""
    with transaction.atomic():
        project.lock()
        if Document.objects.filter(project=project).exists():
            raise Refusal(_("The file has other labels than this project. Import it into an empty project."))
        project.labels.update(parent=None, merged_into=None)
        project.labels.all().delete()
        project.scheme_name = scheme.name
        project.on_spans = scheme.on_spans
        project.save(update_fields=["scheme_name", "on_spans"])
        _create_labels(project, scheme)
        project.guidelines.filter(version=0).update(text=starter_guideline(scheme))
    vars(project).pop("scheme", None)  # clears the cached property


def _create_labels(project: Project, scheme: Scheme) -> None:
    labels: dict[str, Label] = {}
    for position, spec in enumerate(scheme.labels):
        columns = {name: value for name, value in asdict(spec).items() if name not in ("id", "parent", "merged_edits")}
        labels[spec.code] = Label.objects.create(
            project=project, position=position, parent=labels.get(spec.parent), **columns
        )


@compiled_query
def _projects_named(name: str) -> QuerySet[Project]:
    return Project.objects.filter(Q(name=name) | Q(pk__in=FormerName.objects.filter(name=name).values("project")))


def project_named(name: str) -> Project | None:
    """The one that has or had exactly this name."""
    if not PROJECT_NAME.fullmatch(name):
        return None
    return next(iter(_projects_named(name)), None)


def find_project(name: str, even_archived: bool = False) -> Project:
    """For commands. One that only reads, or that withholds or erases, passes `even_archived`."""
    named = Project.objects.filter(Q(name__iexact=name) | Q(former_names__name__iexact=name))
    project = named.first() if PROJECT_NAME.fullmatch(name) else None
    if project is None:
        raise Refusal(_("There is no project named “{name}”.", name=excerpt(name, 60)))
    if not even_archived:
        project.require_not_archived()
    return project
