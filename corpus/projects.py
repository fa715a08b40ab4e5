"""Making and finding projects."""

import re

from django.db import IntegrityError, transaction

from corpus.language import _, excerpt
from corpus.models import Label, Project
from corpus.refusal import Refusal
from corpus.schemes import Scheme

# The name is part of every address in the project.
NAME = re.compile(r"\w(?:[\w .-]{0,58}\w)?")


def create_project(name: str, scheme: Scheme) -> Project:
    name = name.strip()
    if not NAME.fullmatch(name):
        raise Refusal(
            _("A project name has up to 60 letters, digits or Chinese characters, with . - _ or spaces between.")
        )
    try:
        with transaction.atomic():
            project = Project.objects.create(name=name, scheme_name=scheme.name, on_spans=scheme.on_spans)
            labels: dict[str, Label] = {}
            for position, spec in enumerate(scheme.labels):
                labels[spec.code] = Label.objects.create(
                    project=project,
                    position=position,
                    code=spec.code,
                    name_zh=spec.name_zh,
                    name_en=spec.name_en,
                    definition_zh=spec.definition_zh,
                    definition_en=spec.definition_en,
                    examples=spec.examples,
                    parent=labels.get(spec.parent),
                    edit=spec.edit,
                )
    except IntegrityError as error:
        raise Refusal(_("A project named “{name}” already exists.", name=name)) from error
    return project


def find_project(name: str) -> Project:
    project = Project.objects.filter(name__iexact=name).first() if NAME.fullmatch(name) else None
    if project is None:
        raise Refusal(_("There is no project named “{name}”.", name=excerpt(name, 60)))
    return project
