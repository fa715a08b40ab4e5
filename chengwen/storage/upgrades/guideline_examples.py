"""Turns the example lines of a format 1 guideline into markers that refer to their sentences.

Format 1 copied each example into the text, as `- spoken → written（labels） reason`.
"""

import re

from annotation.models import Annotation, Example, Kind
from annotation.repairing import lineage
from annotation.reviewing import examples
from corpus.models import Project, Sentence

LINE = re.compile(r"- (?P<spoken>.+?) → (?P<rest>.+)")
ESCAPE = re.compile(r"\\(.)")
LABELS_AND_REASON = re.compile(r"（(?:[^（）]|（[^（）]*）)+）(?: (?P<reason>.*))?")


def replace_with_markers(project: Project) -> None:
    """A line that no longer matches a sentence and one of its answers is the lead's own text, and stays."""
    versions = list(project.guidelines.all())
    distinct_lines = dict.fromkeys(line for version in versions for line in version.text.split("\n"))
    markers = {}
    for line in distinct_lines:
        if example := _create_example(project, line):
            markers[line] = f"- {examples.marker_of(example)}"
    for version in versions:
        version.text = "\n".join(markers.get(line, line) for line in version.text.split("\n"))
        version.save(update_fields=["text"])


def _create_example(project: Project, line: str) -> Example | None:
    """From the newest review or ruling that the line quotes, if there is one."""
    quoted = LINE.fullmatch(ESCAPE.sub(r"\1", line))
    if not quoted:
        return None
    # The line has single spaces where the sentence may have other whitespace, so only one word is searched for.
    longest_word = max(quoted["spoken"].split(), key=len, default=" ")
    candidates = Annotation.unfiltered.filter(
        sentence__document__project=project,
        kind__in=[Kind.REVIEW, Kind.RULING],
        sentence__spoken_text__contains=longest_word,
    )
    for annotation in candidates.select_related("sentence").order_by("-pk"):
        spoken = _collapse_whitespace(annotation.sentence.spoken_text)
        written = _collapse_whitespace(annotation.written_text)
        if spoken != quoted["spoken"] or not quoted["rest"].startswith(written):
            continue
        tail = LABELS_AND_REASON.fullmatch(quoted["rest"].removeprefix(written))
        if not tail:
            continue
        if sentence_id := _current_sentence_id(project, annotation.sentence):
            return Example.objects.create(sentence_id=sentence_id, ruling=annotation, reason=tail["reason"] or "")
    return None


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def _current_sentence_id(project: Project, sentence: Sentence) -> int | None:
    return lineage.successor(project, sentence.pk) if sentence.retired else sentence.pk
