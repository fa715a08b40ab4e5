"""The personal data that a project knows of: what its documents give evidence for, and what a lead has decided."""

import secrets
from functools import lru_cache

from corpus.models import Evidence, PrivacyDecision, Project
from corpus.pii import mentions
from corpus.pii.kinds import NAME
from corpus.pii.known_values import KnownValues


@lru_cache(maxsize=16)
def _load(project: int, _stamp: str) -> tuple[KnownValues, bool]:
    """The known values, and whether they are masked for models. A new stamp makes the cache miss."""
    names, masking = Project.objects.values_list("private_names", "masking").get(pk=project)
    decisions = list(PrivacyDecision.objects.filter(project=project).order_by("pk"))
    harmless = {decision.value for decision in decisions if not decision.replace}
    # Withheld documents count too: a name that one of them introduces may be said in another.
    evidence = Evidence.objects.filter(document__project=project).order_by("pk").values_list("value", "kind")
    replaced = {value: kind for value, kind in evidence if value not in harmless}
    replaced |= {decision.value: decision.kind for decision in decisions if decision.replace}
    replaced |= {mentions.value_of(NAME, name): NAME for name in names}
    return KnownValues(replaced, harmless), masking


def personal_data_of(project: Project) -> KnownValues:
    known, _masking = _load(project.pk, project.personal_stamp)
    return known


def masked_for_models(project: Project) -> KnownValues | None:
    """None if a lead has turned masking off."""
    known, masking = _load(project.pk, project.personal_stamp)
    return known if masking else None


def note_personal_data(project: Project) -> None:
    """Call in the transaction that changes the evidence, the decisions or the masking."""
    project.personal_stamp = secrets.token_hex(8)
    project.save(update_fields=["personal_stamp"])
