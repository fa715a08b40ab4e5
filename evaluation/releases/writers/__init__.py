"""The formats of a release. Each is a `Writer` subclass and one line of `FORMATS`.

The Export page, the `export` command, the API and the dataset card all take their formats from `FORMATS`.
"""

from evaluation.releases.writers import corpus_json, documents, edits, fine_tuning, spreadsheets
from evaluation.releases.writers.base import Writer

# The keys are stored in releases and typed by users, so they never change. Files are listed in this order.
FORMATS: dict[str, type[Writer]] = {
    "coas2w": corpus_json.Coas2wWriter,
    "cs2w": corpus_json.Cs2wWriter,
    "full": corpus_json.FullWriter,
    "chat": fine_tuning.ChatWriter,
    "alpaca": fine_tuning.AlpacaWriter,
    "m2": edits.M2Writer,
    "xlsx": spreadsheets.XlsxWriter,
    "csv": spreadsheets.CsvWriter,
    "docx": documents.DocxWriter,
    "srt": documents.SrtWriter,
}
DEFAULT_FORMAT = "coas2w"
