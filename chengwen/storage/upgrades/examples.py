"""Format 1 copied each example into the guideline as a line: `- spoken → written（labels） reason`."""

import re

from annotation.models import Annotation, Example, Kind
from annotation.repairing import repairs
from annotation.reviewing import examples
from corpus.models import Project, Sentence

LINE = re.compile(r"- (?P<spoken>.+?) → (?P<rest>.+)")
ESCAPE = re.compile(r"\\(.)")
LABELS_AND_REASON = re.compile(r"（(?:[^（）]|（[^（）]*）)+）(?: (?P<reason>.*))?")


def refer(project: Project) -> None:
    """A line that no longer reads as its sentence and one of its answers is the lead's own text, and stays."""
    versions = list(project.guidelines.all())
    lines = dict.fromkeys(line for version in versions for line in version.text.split("\n"))
    markers = {line: f"- {examples.marker_of(found)}" for line in lines if (found := _example_in(project, line))}
    for version in versions:
        version.text = "\n".join(markers.get(line, line) for line in version.text.split("\n"))
        version.save(update_fields=["text"])


def _example_in(project: Project, line: str) -> Example | None:
    if not (parts := LINE.fullmatch(ESCAPE.sub(r"\1", line))):
        return None
    answers = Annotation.unfiltered.filter(sentence__document__project=project, kind__in=[Kind.REVIEW, Kind.RULING])
    # The line has single spaces where the sentence may have others.
    alike = answers.filter(sentence__spoken_text__contains=max(parts["spoken"].split(), key=len, default=" "))
    for ruling in alike.select_related("sentence").order_by("-pk"):
        spoken, written = (" ".join(text.split()) for text in (ruling.sentence.spoken_text, ruling.written_text))
        if spoken != parts["spoken"] or not parts["rest"].startswith(written):
            continue
        if (tail := LABELS_AND_REASON.fullmatch(parts["rest"][len(written) :])) and (
            pk := _current(project, ruling.sentence)
        ):
            return Example.objects.create(sentence_id=pk, ruling=ruling, reason=tail["reason"] or "")
    return None


def _current(project: Project, sentence: Sentence) -> int | None:
    return repairs.successor(project, sentence.pk) if sentence.retired else sentence.pk
