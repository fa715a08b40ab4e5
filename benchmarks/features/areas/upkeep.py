"""Personal data, consent, erasure, backups."""

from benchmarks.features.bench import Bench
from benchmarks.features.feature import Area, Way
from benchmarks.installation import installed

AREA = Area("Upkeep")
PERSONAL_DATA = "documents/personal-data/"
SENTENCES = "annotation_sentencestate"

AREA.figures("the scan for personal data", PERSONAL_DATA, "Undecided")
AREA.form(
    "list a name as personal data",
    PERSONAL_DATA,
    {"action": "add", "kind": "name", "text": "王建国"},
    adds="corpus_project where cast(private_names as text) != '[]'",
)
AREA.form(
    "withhold a sentence", "sentences/{sentence}/", {"action": "sensitive"}, adds="annotation_exclusion", flat=True
)
AREA.form(
    "withdraw a document's consent",
    "documents/{document}/",
    {"consent": "withdrawn"},
    adds="corpus_document where consent = 'withdrawn'",
    flat=True,
)

backup = AREA.command("backup", "backup {folder}/backup.zip", "Backed up")


@AREA.add("restore", Way.COMMAND, "restore", needs=backup)
def restore(bench: Bench) -> None:
    with installed(bench.postgres) as empty:
        with bench.timed():
            bench.command("restore", bench.folder / "backup.zip", site=empty)
        assert empty.query(f"select count(*) from {SENTENCES}") == [(bench.count(SENTENCES),)]


AREA.page("what erasing a document would delete", "documents/{document}/erase/", 'name="reach"')
AREA.form("erase a document", "documents/{document}/erase/", {"name": "甲1"}, adds="evaluation_erasure where done")
AREA.command("erase a document", "erase p 甲2 --yes", "Sentences erased: 5")
