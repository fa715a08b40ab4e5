"""The pages and commands that sum up the work."""

from benchmarks.features.feature import Area

AREA = Area("Figures")

AREA.page("the list of projects", "/", "/projects/p/")
AREA.figures("Overview", "", "sample-a1")
AREA.page("a reviewer's Overview", "", "/review/", as_reviewer=True)
AREA.page("a reviewer's own work", "own-work/", "sample-a0", as_reviewer=True)
AREA.page("a reviewer's own record", "own-work/", "Colleagues", as_reviewer=True, is_part=True)
AREA.page("corrections of drafts", "corrections/", "<table", is_part=True)
AREA.api("progress", "", '"final"')

AREA.figures("agreement", "agreement/", "sample-b")
AREA.page("the sentences behind agreement", "agreement/sentences/?label=1", "sample-b")
AREA.api("agreement", "agreement/", '"alpha"')
AREA.command("agreement", "agreement p", "alpha")
