"""The blind preference study of COAS2W A.5: raters choose the most complete output, and the most fluent."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from corpus.base.errors import Conflict, Refusal, Withheld
from corpus.base.i18n import _
from corpus.models import Project, User
from evaluation.models import Experiment, Item, System, Vote
from evaluation.releases import withholding

CRITERIA = ("complete", "fluent")


class Option(NamedTuple):
    text: str
    system_ids: list[int]  # of all that gave this text


def open_in(project: Project) -> QuerySet[Experiment]:
    finished = Experiment.objects.filter(release__project=project, study_open=True, results__isnull=False)
    return finished.select_related("release__project").defer("results").order_by("pk")


def waits_for(experiment: Experiment, rater: User) -> bool:
    return unrated(experiment, rater).exists() and not withholding.reason(experiment.release)


def require_not_withheld(experiment: Experiment) -> None:
    if withholding.reason(experiment.release):
        raise Withheld(_("This study has stopped, because some of its text has been withheld since it began."))


def unrated(experiment: Experiment, rater: User) -> QuerySet[Item]:
    return experiment.items.exclude(votes__rater=rater).order_by("pk")


def options_for(item: Item, rater: User) -> list[Option]:
    """Equal outputs are one option. The order is this rater's own, and stays when the page is loaded again."""
    system_ids = defaultdict(list)
    predictions = item.predictions.exclude(written_text="").exclude(system__kind=System.Kind.REFERENCE)
    for system_id, text in predictions.values_list("system", "written_text").order_by("system"):
        system_ids[text].append(system_id)
    options = [Option(text, ids) for text, ids in system_ids.items()]
    return sorted(options, key=lambda option: salted_hmac("study", f"{item.pk}:{rater.pk}:{option.text}").digest())


def vote(item: Item, rater: User, complete: Sequence[int], fluent: Sequence[int]) -> None:
    """Each criterion has the indexes of one or more options. The first vote stands."""
    options = options_for(item, rater)

    def system_ids(indexes: Sequence[int]) -> list[int]:
        if not indexes or max(indexes) >= len(options):
            raise Refusal(_("Choose at least one text for each criterion."))
        return sorted({pk for index in indexes for pk in options[index].system_ids})

    chosen = {"complete": system_ids(complete), "fluent": system_ids(fluent)}
    stored, _created = Vote.objects.get_or_create(item=item, rater=rater, defaults=chosen)
    if stored.complete != chosen["complete"] or stored.fluent != chosen["fluent"]:
        raise Conflict(_("You have rated that sentence already, in another tab. That rating stands."))
