"""The groups that a sentence belongs to: its speaker's age, gender, region and role, and its document's topics."""

from collections.abc import Iterable

from corpus.base.i18n import _
from corpus.text.history_schema import DocumentMetadata
from corpus.text.speakers import OTHER_ROLES, SPEAKER_ROLES, role_names
from evaluation.statistics.corpus_statistics import AGE_BANDS, age_band, gender_names

UNKNOWN = ""
GROUPINGS = ("age", "gender", "region", "topic", "role")
OF_THE_SUBJECT = ("age", "gender", "region")  # a document's details describe its subject


def titles() -> dict[str, str]:
    return {"age": _("Age"), "gender": _("Gender"), "region": _("Region"), "topic": _("Topic"), "role": _("Role")}


def groups_of(grouping: str, about: DocumentMetadata, role: str) -> tuple[str, ...]:
    """One group, or one for each topic. The age, gender and region of an interviewer or narrator are unknown."""
    if grouping in OF_THE_SUBJECT and role in OTHER_ROLES:
        return (UNKNOWN,)
    match grouping:
        case "age":
            return (UNKNOWN if about.age is None else age_band(about.age),)
        case "gender":
            return (about.gender,)
        case "region":
            return (about.region,)
        case "topic":
            return tuple(dict.fromkeys(about.topics)) or (UNKNOWN,)
    return (role,)


def name_of(grouping: str, group: str) -> str:
    if group == UNKNOWN:
        return _("not known")
    if grouping == "gender":
        return gender_names().get(group, group)
    return role_names().get(group, group) if grouping == "role" else group


def in_order(grouping: str, groups: Iterable[str]) -> list[str]:
    """Ages, genders and roles have an order of their own, and the others keep theirs. The unknown comes last."""
    fixed_orders = {"age": [band for _age, band in AGE_BANDS], "gender": gender_names(), "role": SPEAKER_ROLES}
    ranks = {group: rank for rank, group in enumerate(fixed_orders.get(grouping, ()))}
    return sorted(groups, key=lambda group: (group == UNKNOWN, ranks.get(group, 0)))
