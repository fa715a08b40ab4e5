"""Studying the finals, and a release."""

from benchmarks.features.areas.releases import first_release
from benchmarks.features.feature import Area

AREA = Area("Corpus")
HIT = 'class="hit"'
DOUBLED = r"(\w)\1"

for population, query, needs in (("the finals", "", None), ("a release", "release=first", first_release)):
    concordance = f"corpus/concordance/?{query}&q="
    AREA.figures(f"statistics of {population}", f"documents/statistics/?{query}", "<table", needs=needs)
    AREA.figures(f"edits in {population}", f"corpus/edits/?{query}", "kind=delete", needs=needs)
    AREA.figures(f"label rates in {population}", f"corpus/label-rates/?{query}", "<table", needs=needs)
    AREA.page(f"examples of an edit in {population}", f"corpus/edits/?{query}&kind=delete&old=嗯", HIT, needs=needs)
    AREA.page(f"concordance of a rare word in {population}", concordance + "{rare}", HIT, needs=needs)
    AREA.page(f"sorted concordance in {population}", concordance + "{common}&sort=left", HIT, needs=needs)
    AREA.page(f"concordance of a pattern in {population}", f"{concordance}{DOUBLED}&regex=1", HIT, needs=needs)
    AREA.page(
        f"download of a concordance in {population}", concordance + "{common}&format=csv", "{common}", needs=needs
    )

AREA.api("statistics of the finals", "statistics/", '"rows"')
AREA.command("statistics of the finals", "stats p --json", '"rows"')
