"""The look of each speaker and each label: a hue and a pattern, as classes of static/chengwen/rewriting/looks.css."""

from django.db.models import Min

from annotation import gate
from corpus.models import Project, Sentence
from corpus.text.context import Context

# The two numbers share no factor, so no pair comes twice in the first 42 looks.
HUES = 7
PATTERNS = 6
# Only so many of a document's sentences are searched for its speakers, so that a long one opens as fast.
SEARCHED_SENTENCES = 500


def look(number: int) -> str:
    return f"hue-{number % HUES} pattern-{number % PATTERNS}"


def speaker_looks(project: Project, sentence: Sentence, context: Context) -> dict[str, str]:
    """Speakers are numbered as they first speak, so each keeps their look through the document."""
    shown = {sentence.speaker, *(neighbour.speaker for neighbour in (*context.before, *context.after))} - {""}
    if not shown:
        return {}
    in_order = (
        gate.counted(project)
        .filter(sentence__document=sentence.document_id, sentence__retired=False)
        .exclude(sentence__speaker="")
        .values_list("sentence__speaker")
        .annotate(first=Min("sentence__position"))
        .order_by("first")
    )
    speakers = [speaker for speaker, _first in in_order.filter(sentence__position__lte=SEARCHED_SENTENCES)]
    if not shown.issubset(speakers):
        speakers = [speaker for speaker, _first in in_order]
    return {speaker: look(number) for number, speaker in enumerate(speakers) if speaker in shown}
