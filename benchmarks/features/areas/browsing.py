"""Lists of sentences, their filters, and search."""

from benchmarks.features.feature import Area

AREA = Area("Sentences")
ROW = 'name="sentence"'

AREA.page("the list", "sentences/", ROW)
AREA.page("the list, for a reviewer", "sentences/", "甲0", as_reviewer=True)
AREA.page("the last page", "sentences/?page=999999", ROW)
AREA.page("of one document", "sentences/?document={document}", ROW, flat=True)
AREA.page("by state", "sentences/?stage=disputed", ROW)
AREA.page("by label", "sentences/?label=4", ROW)
AREA.page("by reviewer", "sentences/?reviewer={reviewer}", ROW)
AREA.page("by drafter", "sentences/?drafter=import", ROW)
AREA.page("search for a rare word", "sentences/?q={rare}", ROW)
AREA.page("search for a common character", "sentences/?q={common}", ROW)
AREA.page("search by a regular expression", r"sentences/?q=(\w)\1&regex=1", ROW)
AREA.page("one, with its history", "sentences/{sentence}/", "sample-a1", flat=True)

AREA.api("the list", "sentences/", '"spoken_text"', flat=True)
AREA.api("by state", "sentences/?stage=drafted", '"spoken_text"', flat=True)
AREA.api("search for a rare word", "sentences/?q={rare}", "{rare}")
AREA.api("search for a common character", "sentences/?q={common}", "{common}")
AREA.api("one, with its history", "sentences/{sentence}/", "sample-a1", flat=True)

AREA.page("dump", "export/dump.jsonl", "乙0")
AREA.command("dump", "dump p", "乙0")
