"""A repair that fixes a slip, such as 千 for 干, voids nobody's work: the new sentence gets all of it, corrected."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

from annotation import answers
from annotation.answers import Entry
from annotation.models import Alert, Annotation, Example, Flag, Gold, Kind, Reopening, ReviewPass, SentenceState, Skip
from annotation.sentences import states
from annotation.text import carry_answers
from corpus.models import Project, Sentence


@dataclass(frozen=True, slots=True)
class Work:
    """All that has been done on a sentence. It is read before the sentence's state is deleted."""

    state: SentenceState
    history: list[Entry]
    review_passes: list[ReviewPass]
    skips: list[Skip]


def work_to_keep(project: Project, old: Sequence[SentenceState], texts: Sequence[str]) -> Work | None:
    """None unless the repair is a slip that every standing answer has merely copied. An answer that reworded the slip,
    or corrected it, rests on what it was."""
    if len(old) != 1 or len(texts) != 1 or not carry_answers.is_slip(old[0].sentence.spoken_text, texts[0]):
        return None
    (state,) = old
    history = states.history_of(state.pk, project.scheme)
    judged = [entry for entry in history if entry[0].kind not in (Kind.DRAFT, Kind.PRACTICE)]
    # After Reopen none may stand, but agreement still counts the earlier ones.
    latest = {
        (row.kind, row.author_id): answer for row, answer in states.current_history(state, judged) or judged
    }.values()
    if latest and all(carry_answers.corrected(state.sentence.spoken_text, texts[0], a.written_text)[1] for a in latest):
        return Work(state, history, list(state.review_passes.all()), list(state.skips.all()))
    return None


def keep(project: Project, work: Work, sentence: Sentence) -> None:
    """The old annotations stay with the old text, and the new sentence gets copies by the same authors."""
    old, copies = work.state, dict[int | None, Annotation]()
    for row, answer in work.history:
        copies[row.pk] = new = copy(row)
        new.pk, new.sentence = None, sentence
        new.parent, new.shown_draft = copies.get(row.parent_id, row.parent), copies.get(row.shown_draft_id)
        (carried,) = carry_answers.carried([(old.sentence.spoken_text, answer)], [sentence.spoken_text])
        answers.append(project.scheme, [(new, carried)])
        for alert in row.alerts.all():
            Alert.objects.create(annotation=new, kind=alert.kind, spoken=alert.spoken, written=alert.written)
        Example.objects.filter(ruling=row).update(ruling=new)
    for model in (Flag, Reopening, Gold):
        model.objects.filter(sentence=old.pk).update(sentence=sentence)
    ReviewPass.objects.bulk_create(
        ReviewPass(state_id=sentence.pk, user_id=fill.user_id, slot=fill.slot) for fill in work.review_passes
    )
    Skip.objects.bulk_create(Skip(state_id=sentence.pk, user_id=skip.user_id) for skip in work.skips)
    own = SentenceState.unfiltered.filter(pk=sentence.pk)
    own.update(
        draft=copies.get(old.draft_id),
        flag=old.flag_id,
        since=max((new.pk for pk, new in copies.items() if pk and pk <= old.since), default=0),
        wanted=old.wanted,
        peers_revealed=old.peers_revealed,
        hidden_again_at=old.hidden_again_at,
    )
    states.derive_statuses(list(own), project.scheme)
