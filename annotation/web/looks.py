"""The look of each speaker and each label: a hue and a pattern, as classes of static/chengwen/rewriting/looks.css."""

from typing import Any

from django.db.models import Min, QuerySet

from annotation import gate
from corpus.base.compiled_queries import compiled_query
from corpus.models import Project, Sentence
from corpus.text.context import Context

# The two numbers share no factor, so no pair comes twice in the first 42 looks.
HUES = 7
PATTERNS = 6
# Most speakers have spoken by then. Only for one who has not is the document read further.
OPENING_SENTENCES = 100


def look(number: int) -> str:
    return f"hue-{number % HUES} pattern-{number % PATTERNS}"


@compiled_query
def _speakers_up_to(project: Any, document: int, position: int) -> QuerySet[Any, tuple[str, int]]:
    return (
        gate.counted(project)
        .filter(sentence__document=document, sentence__position__lte=position)
        .exclude(sentence__speaker="")
        .values_list("sentence__speaker")
        .annotate(first=Min("sentence__position"))
        .order_by("first")
    )


def speaker_looks(project: Project, sentence: Sentence, context: Context) -> dict[str, str]:
    """Speakers are numbered as they first speak, so each keeps their look through the document."""
    shown = {sentence.speaker, *(neighbour.speaker for neighbour in (*context.before, *context.after))} - {""}
    speakers: list[str] = []
    for position in (OPENING_SENTENCES, sentence.position + gate.WIDEST_CONTEXT):
        if not shown.issubset(speakers):
            speakers = [speaker for speaker, _first in _speakers_up_to(project.pk, sentence.document_id, position)]
    return {speaker: look(number) for number, speaker in enumerate(speakers) if speaker in shown}
