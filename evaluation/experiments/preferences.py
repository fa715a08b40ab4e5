"""The selection rates of a blind preference study."""

from collections.abc import Sequence

import numpy

from corpus.base.i18n import _
from evaluation.display.charts import Chart, Series
from evaluation.display.tables import Table
from evaluation.metrics import bootstrap
from evaluation.metrics.bootstrap import Numbers
from evaluation.models import System, Vote


def selection_rates(votes: Sequence[Vote], systems: Sequence[System]) -> tuple[Table, Chart]:
    """Intervals resample the sentences, each with all its votes."""
    item_ids = sorted({vote.item_id for vote in votes})
    row_of_item = {item_id: row for row, item_id in enumerate(item_ids)}
    size = len(item_ids)
    # A row for each sentence, and a column for each system.
    complete = numpy.zeros((size, len(systems)))
    fluent = numpy.zeros((size, len(systems)))
    votes_cast = numpy.zeros(size)
    for vote in votes:
        row = row_of_item[vote.item_id]
        votes_cast[row] += 1
        complete[row] += [system.pk in vote.complete for system in systems]
        fluent[row] += [system.pk in vote.fluent for system in systems]
    # The bootstrap: for each resample, how often it draws each sentence.
    draws = numpy.random.default_rng(bootstrap.SEED).multinomial(size, [1 / size] * size, bootstrap.RESAMPLES)

    def rate(wins: Numbers) -> str:
        resampled_rates = (draws @ wins) / (draws @ votes_cast)
        low, high = bootstrap.interval(resampled_rates) or (0, 0)
        return f"{wins.sum() / len(votes):.1%} [{low:.1%}, {high:.1%}]"

    def percentages(wins: Numbers) -> list[float]:
        return [round(total / len(votes) * 100, 1) for total in wins.sum(0).tolist()]

    criteria = {_("Completeness"): complete, _("Fluency"): fluent}
    columns = criteria | {_("Mean"): (complete + fluent) / 2}
    rows = [[system.name, *(rate(wins[:, index]) for wins in columns.values())] for index, system in enumerate(systems)]
    note = _(
        "Votes: {votes:,}. Raters: {raters}. Equal outputs are chosen together, so rates can add up to over "
        "100%. The paper's total is twice the mean.",
        votes=len(votes),
        raters=len({vote.rater_id for vote in votes}),
    )
    title = _("Selection rates (COAS2W Table 10)")
    table = Table("preference", title, [_("System"), *columns], rows, note)
    table = table.with_best(dict.fromkeys(range(1, len(columns) + 1), True))
    series = [Series(name, percentages(wins)) for name, wins in criteria.items()]
    return table, Chart("preference", title, "bars", [system.name for system in systems], series, "%", 100)
