"""M2, the format of edits that grammatical error correction is scored in."""

from django.utils.translation import gettext_lazy

from corpus.text.records import Record
from evaluation.releases.writers.base import SplitWriter


class M2Writer(SplitWriter):
    title = gettext_lazy("M2 edits")
    suffix = ".m2"

    def text(self, record: Record) -> str:
        from evaluation.metrics import m2  # noqa: PLC0415

        return m2.block(record.spoken_text, *record.references)
