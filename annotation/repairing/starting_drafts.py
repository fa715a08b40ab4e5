"""The drafts that a repair gives to its new sentences, made from the old sentences' finals or drafts."""

from collections.abc import Sequence

from annotation import answers
from annotation.answers import REPAIR_DRAFTER
from annotation.models import Annotation, Kind, SentenceState
from annotation.sentences import drafts
from annotation.text.carry_answers import carried
from corpus.models import Project, Sentence
from corpus.text.records import Answer


def carry_over(project: Project, old: Sequence[SentenceState], new: Sequence[Sentence]) -> None:
    """The old answers become the drafts. Nobody has written those for the new text, so they name no author."""
    starts = [_starting_point(state) for state in old]
    available = [start for start in starts if start]
    if not new or not available:
        return
    irreplaceable = [start for start in available if not _is_machine_draft(start)]
    if len(available) < len(starts) and not irreplaceable:
        return  # a draft of one half would keep every job from drafting the whole
    old_answers = []
    for state, start in zip(old, starts, strict=True):
        spoken = state.sentence.spoken_text
        old_answers.append((spoken, answers.answer_of(start, project.scheme) if start else Answer(spoken)))
    new_answers = carried(old_answers, [sentence.spoken_text for sentence in new])
    # The parent is what tells later repairs and jobs that a draft holds a person's work.
    parent = _origin(irreplaceable[0] if irreplaceable else available[0])
    new_drafts = [
        Annotation(sentence=sentence, kind=Kind.DRAFT, drafter=REPAIR_DRAFTER, parent=parent) for sentence in new
    ]
    answers.append(project.scheme, list(zip(new_drafts, new_answers, strict=True)))
    drafts.note_drafters(project, new_drafts)
    for draft in new_drafts:
        SentenceState.unfiltered.filter(pk=draft.sentence_id).update(draft=draft)


def _starting_point(state: SentenceState) -> Annotation | None:
    """In overlap, one person's answer must not become the start of another's."""
    return state.final if state.final and state.wanted == 1 else state.draft


def _origin(annotation: Annotation) -> Annotation:
    """The answer that it began as, before earlier repairs carried it over."""
    while annotation.drafter == REPAIR_DRAFTER and annotation.parent:
        annotation = annotation.parent
    return annotation


def _is_machine_draft(annotation: Annotation) -> bool:
    """Whether a drafter could make it again. That is not so of a person's answer, or of a rewrite from a file."""
    origin = _origin(annotation)
    return origin.kind == Kind.DRAFT and origin.drafter != REPAIR_DRAFTER and not origin.file_name
