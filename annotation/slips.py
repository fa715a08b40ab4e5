"""A repair that fixes a slip, such as 千 for 干, voids nobody's work: the new sentence gets all of it, corrected."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

from annotation import answers, carrying, states
from annotation.answers import Entry
from annotation.models import Alert, Annotation, Example, Fill, Flag, Gold, Kind, Reopening, SentenceState, Skip
from corpus.models import Project, Sentence


@dataclass(frozen=True, slots=True)
class Work:
    """All that has been done on a sentence. It is read before the sentence's state is deleted."""

    state: SentenceState
    history: list[Entry]
    fills: list[Fill]
    skips: list[Skip]


def work_to_keep(project: Project, old: Sequence[SentenceState], texts: Sequence[str]) -> Work | None:
    """None unless the repair is a slip that every standing answer has merely copied. An answer that reworded the slip,
    or corrected it, rests on what it was."""
    if len(old) != 1 or len(texts) != 1 or not carrying.is_slip(old[0].sentence.spoken_text, texts[0]):
        return None
    (state,) = old
    history = states.history_of(state.pk, project.scheme)
    judged = [entry for entry in history if entry[0].kind not in (Kind.DRAFT, Kind.PRACTICE)]
    # After Reopen none may stand, but agreement still counts the earlier ones.
    latest = {(row.kind, row.author_id): answer for row, answer in states.standing(state, judged) or judged}.values()
    if latest and all(carrying.corrected(state.sentence.spoken_text, texts[0], a.written_text)[1] for a in latest):
        return Work(state, history, list(state.fills.all()), list(state.skips.all()))
    return None


def keep(project: Project, work: Work, sentence: Sentence) -> None:
    """The old annotations stay with the old text, and the new sentence gets copies by the same authors."""
    old, copies = work.state, dict[int | None, Annotation]()
    for row, answer in work.history:
        copies[row.pk] = new = copy(row)
        new.pk, new.sentence = None, sentence
        new.parent, new.shown_draft = copies.get(row.parent_id, row.parent), copies.get(row.shown_draft_id)
        (carried,) = carrying.carried([(old.sentence.spoken_text, answer)], [sentence.spoken_text])
        answers.append(project.scheme, [(new, carried)])
        for alert in row.alerts.all():
            Alert.objects.create(annotation=new, kind=alert.kind, spoken=alert.spoken, written=alert.written)
        Example.objects.filter(ruling=row).update(ruling=new)
    for model in (Flag, Reopening, Gold):
        model.objects.filter(sentence=old.pk).update(sentence=sentence)
    Fill.objects.bulk_create(Fill(state_id=sentence.pk, user_id=fill.user_id, slot=fill.slot) for fill in work.fills)
    Skip.objects.bulk_create(Skip(state_id=sentence.pk, user_id=skip.user_id) for skip in work.skips)
    own = SentenceState.unfiltered.filter(pk=sentence.pk)
    own.update(
        draft=copies.get(old.draft_id),
        flag=old.flag_id,
        since=max((new.pk for pk, new in copies.items() if pk and pk <= old.since), default=0),
        wanted=old.wanted,
        unveiled=old.unveiled,
        hidden_again_at=old.hidden_again_at,
    )
    states.settle_all(list(own), project.scheme)
