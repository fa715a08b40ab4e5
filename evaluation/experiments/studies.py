"""The blind preference study of COAS2W A.5: raters choose the most complete output, and the most fluent."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from corpus.base.errors import Conflict, Refusal, Withheld
from corpus.base.i18n import _
from corpus.models import Project, User
from evaluation.models import Experiment, Item, System, Vote
from evaluation.releases import withholding

RESPECTS = ("complete", "fluent")

Option = tuple[str, list[int]]  # a text, and the systems that gave it


def open_in(project: Project) -> QuerySet[Experiment]:
    finished = Experiment.objects.filter(release__project=project, study_open=True, results__isnull=False)
    return finished.select_related("release__project").defer("results").order_by("pk")


def waits_for(experiment: Experiment, rater: User) -> bool:
    return unrated(experiment, rater).exists() and not withholding.reason(experiment.release)


def check_not_withheld(experiment: Experiment) -> None:
    if withholding.reason(experiment.release):
        raise Withheld(_("This study has stopped, because some of its text has been withheld since it began."))


def unrated(experiment: Experiment, rater: User) -> QuerySet[Item]:
    return experiment.items.exclude(votes__rater=rater).order_by("pk")


def options_for(item: Item, rater: User) -> list[Option]:
    """Equal outputs are one option. The order is this rater's own, and stays when the page is loaded again."""
    systems = defaultdict(list)
    shown = item.predictions.exclude(written_text="").exclude(system__kind=System.Kind.REFERENCE)
    for system, text in shown.values_list("system", "written_text").order_by("system"):
        systems[text].append(system)
    return sorted(
        systems.items(), key=lambda option: salted_hmac("study", f"{item.pk}:{rater.pk}:{option[0]}").digest()
    )


def vote(item: Item, rater: User, complete: Sequence[int], fluent: Sequence[int]) -> None:
    """Each respect has the places of one or more options. The first vote stands."""
    options = options_for(item, rater)
    if not all(places and max(places) < len(options) for places in (complete, fluent)):
        raise Refusal(_("Choose at least one text in each respect."))
    chosen = {
        key: sorted({pk for n in places for pk in options[n][1]})
        for key, places in zip(RESPECTS, (complete, fluent), strict=True)
    }
    stored, _created = Vote.objects.get_or_create(item=item, rater=rater, defaults=chosen)
    if [stored.complete, stored.fluent] != list(chosen.values()):
        raise Conflict(_("You have rated that sentence already, in another tab. That rating stands."))
