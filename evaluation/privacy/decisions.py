"""A lead's decisions on personal data: which values are replaced by placeholders, and which are kept.

Names to replace are stored in `Project.private_names`, and every other decision as a `PrivacyDecision`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction

from annotation import gate
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import PrivacyDecision, Project
from corpus.pii import kinds, mentions
from corpus.pii.kinds import ADDRESS, NAME
from corpus.text.records import MAX_NAME, clean_form_text

REPLACE = "replace"
KEEP = "keep"
UNDECIDED = ""

MAX_NAMES = 5_000
MAX_LIST_LENGTH = 50 * MAX_NAMES
NUMBER_KINDS = (kinds.PHONE, kinds.ID_CARD, kinds.BANK_CARD, kinds.NUMBER)
# Line ends, tabs, commas and semicolons; and spaces between Chinese names, since a Latin name has spaces of its own.
NAME_SEPARATOR = re.compile(r"[\n\t,，、;；]|(?<=[\u3400-\u9fff]{2})\s+(?=[\u3400-\u9fff]{2})")


@dataclass(frozen=True, slots=True)
class Decision:
    kind: str
    text: str  # the value as it was typed or found
    choice: str  # REPLACE or KEEP


def by_value(project: Project) -> dict[str, Decision]:
    """As they are stored now, whenever the project was loaded."""
    decisions = {
        row.value: Decision(row.kind, row.text or row.value, REPLACE if row.replace else KEEP)
        for row in project.decisions.order_by("pk")
    }
    for name in Project.objects.values_list("private_names", flat=True).get(pk=project.pk):
        decisions[mentions.value_of(NAME, name)] = Decision(NAME, name, REPLACE)
    return decisions


def decide(project: Project, choices: Mapping[tuple[str, str], str]) -> None:
    """Each key is a kind, with a value or with a name or address as someone typed it. UNDECIDED undoes a decision."""
    with transaction.atomic():
        project.lock()
        project.refresh_from_db(fields=["private_names"])
        names_by_value = {mentions.value_of(NAME, name): name for name in project.private_names}
        for (kind, typed), choice in choices.items():
            text = clean_form_text(typed, MAX_NAME)
            value = _validate_value(kind, text)
            project.decisions.filter(value=value).delete()
            name = names_by_value.pop(value, text)  # a name that is listed already keeps its spelling
            if kind == NAME and choice == REPLACE:
                names_by_value[value] = name
            elif choice != UNDECIDED:
                PrivacyDecision.objects.create(
                    project=project, kind=kind, value=value, text=text, replace=choice == REPLACE
                )
        _require_within_limit(len(names_by_value))
        _require_within_limit(project.decisions.filter(kind=ADDRESS, replace=True).count())
        project.private_names = list(names_by_value.values())
        project.save(update_fields=["private_names"])
        gate.note_personal_data(project)


def set_masking(project: Project, masking: bool) -> None:
    """Whether personal data is masked before text is sent to a model."""
    with transaction.atomic():
        project.masking = masking
        project.save(update_fields=["masking"])
        gate.note_personal_data(project)


def parse_list(typed: str, kind: str) -> list[str]:
    """The names or addresses that someone typed. Addresses come one to a line."""
    text = clean_form_text(typed, MAX_LIST_LENGTH)
    parts = NAME_SEPARATOR.split(text) if kind == NAME else text.split("\n")
    entries = [part.strip() for part in parts if part.strip()]
    if not entries:
        raise Refusal(_("Type a name or an address first."))
    _require_within_limit(len(entries))
    return entries


def _validate_value(kind: str, text: str) -> str:
    """The normal form of the text, under which all its spellings are found."""
    value = mentions.value_of(kind, text)
    if kind not in kinds.KINDS or not value.strip("#"):
        raise Refusal(_("Type a name or an address first."))
    return mentions.digits_of(text) if kind in NUMBER_KINDS else value


def _require_within_limit(count: int) -> None:
    if count > MAX_NAMES:
        raise Refusal(_("The list can hold {limit:,} names.", limit=MAX_NAMES))
