"""The selection rates of a blind preference study."""

from collections.abc import Sequence

import numpy

from corpus.base.i18n import _
from evaluation.display.tables import Cell, Table
from evaluation.metrics.scores import RESAMPLES, SEED, interval
from evaluation.models import Experiment, System, Vote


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
