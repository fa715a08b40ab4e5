"""The blind preference study of COAS2W A.5: raters choose the most complete output, and the most fluent."""

from collections import defaultdict
from collections.abc import Sequence

import numpy
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from corpus.language import _
from corpus.models import Project, User
from corpus.refusal import Conflict, Refusal
from evaluation.metrics.scores import RESAMPLES, SEED, interval
from evaluation.models import Experiment, Item, System, Vote
from evaluation.tables import Cell, Table

RESPECTS = ("complete", "fluent")

Option = tuple[str, list[int]]  # a text, and the systems that gave it


def open_in(project: Project) -> QuerySet[Experiment]:
    return Experiment.objects.filter(release__project=project, study_open=True, results__isnull=False).order_by("pk")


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


def rates(experiment: Experiment, systems: Sequence[System]) -> Table | None:
    """Intervals resample the sentences, each with all its votes."""
    votes = list(Vote.objects.filter(item__experiment=experiment))
    if not votes:
        return None
    places = {pk: n for n, pk in enumerate(sorted({one.item_id for one in votes}))}
    chosen, cast = numpy.zeros((len(places), len(systems), 3)), numpy.zeros(len(places))
    for one in votes:
        cast[places[one.item_id]] += 1
        chosen[places[one.item_id]] += [
            (a := s.pk in one.complete, b := s.pk in one.fluent, (a + b) / 2) for s in systems
        ]
    weights = numpy.random.default_rng(SEED).multinomial(len(places), [1 / len(places)] * len(places), RESAMPLES)

    def rate(counts: numpy.ndarray) -> Cell:
        low, high = interval(weights @ counts / (weights @ cast)) or (0, 0)
        return f"{counts.sum() / len(votes):.1%} [{low:.1%}, {high:.1%}]"

    rows = [[system.name, *(rate(chosen[:, n, respect]) for respect in range(3))] for n, system in enumerate(systems)]
    note = _(
        "Votes: {votes:,}. Raters: {raters}. Equal outputs are chosen together, so rates can add up to over "
        "100%. The paper's total is twice the mean.",
        votes=len(votes),
        raters=len({one.rater_id for one in votes}),
    )
    header = [_("System"), _("Completeness"), _("Fluency"), _("Mean")]
    return Table("preference", _("Selection rates (COAS2W Table 10)"), header, rows, note)
