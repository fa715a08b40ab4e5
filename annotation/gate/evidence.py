"""Notes the personal data that a document plainly holds, so that the gate knows it in every other sentence."""

from collections.abc import Iterable, Sequence

from annotation import gate
from corpus.models import Document, Evidence, Project
from corpus.pii import mentions

REACH = 10  # sentences over which a number may be dictated


def unsaved_rows(document: Document, texts: Sequence[str], speakers: Iterable[str]) -> list[Evidence]:
    kind_by_value = mentions.certain_values(texts, set(speakers), document.standalone)
    return [Evidence(document=document, kind=kind, value=value) for value, kind in kind_by_value.items()]


def store(project: Project, rows: Sequence[Evidence]) -> None:
    """Call inside a transaction that has locked the project."""
    if rows:
        Evidence.objects.bulk_create(rows, ignore_conflicts=True)
        gate.note_personal_data(project)


def note_around(document: Document, first: int, last: int) -> None:
    """After the sentences at these positions have changed. What the old text held stays known."""
    nearby = document.sentences.filter(retired=False, position__range=(first - REACH, last + REACH))
    lines = list(nearby.order_by("position").values_list("spoken_text", "speaker"))
    known = set(document.evidence.values_list("value", flat=True))
    rows = unsaved_rows(document, [text for text, _speaker in lines], (speaker for _text, speaker in lines))
    store(document.project, [row for row in rows if row.value not in known])
