"""Changing a project's labels. Annotations refer to labels by id, so no change rewrites or loses one."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from django.db import transaction
from django.db.models import Count
from django.db.models.functions import Coalesce

from annotation.models import AnnotationLabel, SentenceState, Status
from annotation.sentences import states
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Label, Project
from corpus.text import schemes

FIELDS = ("code", "name_zh", "name_en", "definition_zh", "definition_en", "edit")


def uses(project: Project) -> Counter[str]:
    """In how many annotations each label stands, by code."""
    applied = AnnotationLabel.objects.filter(label__project=project)
    by_label = applied.values_list(Coalesce("label__merged_into", "label"))
    counts: Counter[str] = Counter()
    for label_id, count in by_label.annotate(Count("annotation", distinct=True)).order_by():
        counts[project.scheme.by_id[label_id].code] += count
    return counts


def save(project: Project, pk: int | None, fields: Mapping[str, str]) -> None:
    """Adds a label, or changes the one with this id."""
    with transaction.atomic():
        project.lock()
        others = [label for label in _reload_scheme(project).labels if label.id != pk]
        spec = schemes.read_label({name: fields.get(name, "") for name in FIELDS})
        schemes.validate_labels([replace(label, parent="") for label in (*others, spec)])
        if project.labels.filter(code=spec.code).exclude(pk=pk or 0).exists():
            raise Refusal(_("A merged label still has the code {code}. Choose another.", code=spec.code))
        values = {name: getattr(spec, name) for name in FIELDS}
        updated_count = project.labels.filter(pk=pk or 0).update(**values)
        if not updated_count:
            named = (label for label in others if label.code == fields.get("parent"))
            parent_id = next((label.id for label in named if label.id in _group_ids(project)), None)
            if fields.get("parent") and parent_id is None:
                raise Refusal(_("The parent label has changed meanwhile, so nothing was saved. Choose it again."))
            Label.objects.create(project=project, position=project.labels.count(), parent_id=parent_id, **values)


def retire(project: Project, pk: int, retired: bool) -> None:
    """A retired label is no longer offered. The annotations that have it keep it."""
    with transaction.atomic():
        project.lock()
        if retired and all(label.id == pk for label in _reload_scheme(project).leaves):
            raise Refusal(_("A project needs at least one label."))
        project.labels.filter(pk=pk).exclude(pk__in=_group_ids(project)).update(retired=retired)


def merge(project: Project, pk: int, into: int) -> None:
    """From now on the one label reads as the other, everywhere. That can end a dispute."""
    with transaction.atomic():
        project.lock()
        scheme = _reload_scheme(project)
        mergeable = {label.id for label in scheme.labels} - _group_ids(project)
        in_use = {label.id for label in scheme.leaves}
        if pk == into or pk not in mergeable or into not in in_use:
            raise Refusal(_("Choose another label that is in use to merge it into."))
        project.labels.filter(pk__in=scheme.ids_of(scheme.by_id[pk].code)).update(merged_into=into)
        # A group that has lost its last label would otherwise be offered as a label itself.
        project.labels.filter(children=pk).exclude(pk__in=_group_ids(project)).update(retired=True)
        disputed = SentenceState.unfiltered.filter(project=project, status=Status.DISPUTED)
        states.derive_statuses(states.lock_all(disputed), _reload_scheme(project))


def _reload_scheme(project: Project) -> schemes.Scheme:
    vars(project).pop("scheme", None)  # a cached property
    return project.scheme


def _group_ids(project: Project) -> set[int]:
    return set(project.labels.filter(parent__isnull=False, merged_into=None).values_list("parent", flat=True))
