"""The one way in which a transcript is repaired: typos, splits, merges, times, speakers and their roles.

The sentences that a repair touches return for review, unless it only fixed a typo, the speaker or the times.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db import transaction

from annotation import gate
from annotation.documents import context_speakers, withheld_copies
from annotation.gate import evidence
from annotation.models import Example, Repair, SentenceState
from annotation.repairing import effects, new_sentences, starting_drafts, typos
from annotation.repairing.changes import Change, Step, require_present, steps_of
from annotation.repairing.effects import Effects, SendsWorkBack, SentBack
from annotation.reviewing import examples
from annotation.reviewing.discussion import close_flag
from annotation.sentences import replacement
from corpus.base.batches import in_batches
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Document, Project, Sentence, User
from corpus.text.context import WINDOW
from corpus.text.edited_sentences import EditedSpeaker, new_names, new_roles

Voice = tuple[str, str, str]  # a sentence's speaker, role and guess
Replaced = Sequence[tuple[Step, list[Sentence]]]


class Repaired(NamedTuple):
    sentences: list[Sentence]  # the one that stands for each new sentence of the changes
    sent_back: list[SentBack]


def would_send_back(project: Project, document: Document, changes: Sequence[Change]) -> list[SentBack]:
    """What `apply` would send back for review. It stores nothing."""
    steps = [step for step in steps_of(changes, replacement.states_of(document)) if not step.keeps_text]
    return effects.of_steps(project, steps).sent_back


def apply(
    project: Project,
    user: User,
    document: Document,
    changes: Sequence[Change],
    speakers: Sequence[EditedSpeaker] = (),
    may_send_back: Collection[int] | None = None,
) -> Repaired:
    """Makes all the changes or none.

    The changes come in the document's order, and name speakers as `speakers` leaves them. Given the ids of the
    sentences that the person has agreed to send back, it raises SendsWorkBack if there are others.
    """
    with transaction.atomic():
        states = lock(project, document)
        old_roles = {state.sentence.speaker: state.sentence.role for state in states}
        require_present(speakers, old_roles)
        steps = list(steps_of(changes, states))
        rewording = [step for step in steps if not step.keeps_text]
        step_effects = effects.of_steps(project, rewording)
        effects.require_permission(project, user, rewording, step_effects)
        require_some_left(len(states) + sum(len(step.new) - len(step.old) for step in rewording))
        for step in rewording:
            require_mergeable(document.standalone, len(step.old), len(step.new))
        sent_back_ids = {sent.sentence_id for sent in step_effects.sent_back}
        if may_send_back is not None and not sent_back_ids.issubset(may_send_back):
            raise SendsWorkBack(step_effects.sent_back)

        speakers = [speaker.cleaned() for speaker in speakers]
        names = new_names(speakers)
        roles = new_roles(old_roles, speakers)
        _rename_context_speakers(document, names)
        revoiced_ids = _change_voices(user, document, states, steps, names, roles)
        _change_times(steps)
        lines = new_sentences.source_lines(document, rewording)
        replaced = [(step, new_sentences.unsaved(step, roles, lines)) for step in rewording]
        if replaced:
            _replace(project, user, document, states, replaced, step_effects)
        following_ids = [sentence.pk for step, new in replaced if _may_be_context(step, new) for sentence in new]
        context_speakers.follow(document, [*revoiced_ids, *following_ids], user)
        _withhold_copies(project, [sentence.pk for _step, new in replaced for sentence in new])

    new_by_start = {step.start: new for step, new in replaced}
    sentences = [sentence for step in steps for sentence in new_by_start.get(step.start, [step.old[0].sentence])]
    return Repaired(sentences, step_effects.sent_back)


def lock(project: Project, document: Document) -> list[SentenceState]:
    """The document's states in order. Call inside a transaction."""
    states = replacement.lock(document)
    if not gate.documents(project).filter(pk=document.pk).exists():
        raise Conflict(_("Consent for this document has been withdrawn, so nothing was saved."))
    document.refresh_from_db(fields=["context_speakers"])
    return states


def require_some_left(sentence_count: int) -> None:
    if not sentence_count:
        raise Refusal(_("A document needs at least one sentence."))


def require_mergeable(standalone: bool, old_count: int, new_count: int) -> None:
    if standalone and old_count > 1 and new_count:
        raise Refusal(_("This document's sentences are unrelated, so they cannot be merged."))


def _rename_context_speakers(document: Document, names: Mapping[str, str]) -> None:
    renamed = [names.get(name, name) for name in document.context_speakers]
    if renamed != document.context_speakers:
        document.context_speakers = [name for name in dict.fromkeys(renamed) if name]
        document.save(update_fields=["context_speakers"])


def _voice(sentence: Sentence) -> Voice:
    return sentence.speaker, sentence.role, sentence.guess


def _change_voices(
    user: User,
    document: Document,
    states: Sequence[SentenceState],
    steps: Sequence[Step],
    names: Mapping[str, str],
    roles: Mapping[str, str],
) -> list[int]:
    """Stores the speakers, roles and guesses of the sentences that stay.

    Returns the ids of those for which that is more than a new name of the same speaker.
    """
    edits = {step.old[0].pk: step.new[0] for step in steps if step.keeps_text}
    ids_by_voice: dict[Voice, list[int]] = defaultdict(list)
    by_old_speaker: dict[str, list[Sentence]] = defaultdict(list)
    revoiced_ids = []
    leaving = {state.pk for step in steps if not step.keeps_text for state in step.old}
    for sentence in (state.sentence for state in states if state.pk not in leaving):
        old_speaker, old_role, old_guess = _voice(sentence)
        old_fixes = sentence.suggested_fixes
        same_speaker = names.get(old_speaker, old_speaker)
        sentence.speaker = same_speaker
        sentence.role = roles.get(same_speaker, "")
        if sentence.pk in edits:
            new_sentences.set_voice(sentence, edits[sentence.pk], roles)
        if sentence.suggested_fixes != old_fixes:
            sentence.save(update_fields=["suggested_fixes"])
        if _voice(sentence) != (old_speaker, old_role, old_guess):
            ids_by_voice[_voice(sentence)].append(sentence.pk)
        if _voice(sentence) != (same_speaker, old_role, old_guess) or (old_speaker and not same_speaker):
            revoiced_ids.append(sentence.pk)
        if sentence.speaker != old_speaker:
            by_old_speaker[old_speaker].append(sentence)

    for (speaker, role, guess), sentence_ids in ids_by_voice.items():
        for ids in in_batches(sentence_ids):
            Sentence.unfiltered.filter(pk__in=ids).update(speaker=speaker, role=role, guess=guess)
    _store_repairs((Repair(author=user, old_speaker=name), [], new) for name, new in by_old_speaker.items())
    if positions := [sentence.position for sentences in by_old_speaker.values() for sentence in sentences]:
        evidence.note_around(document, min(positions), max(positions))
    return revoiced_ids


def _change_times(steps: Sequence[Step]) -> None:
    """Stores the times that were set for sentences that stay."""
    retimed = []
    for step in steps:
        if step.keeps_text and (times := step.new[0].times):
            sentence = step.old[0].sentence
            sentence.start_ms, sentence.end_ms = times
            retimed.append(sentence)
    for sentences in in_batches(retimed):
        Sentence.unfiltered.bulk_update(sentences, ["start_ms", "end_ms"])


def _replace(
    project: Project,
    user: User,
    document: Document,
    states: Sequence[SentenceState],
    replaced: Replaced,
    step_effects: Effects,
) -> None:
    sentences = [state.sentence for state in states]
    for step, new in reversed(replaced):
        end = step.start + len(step.old)
        sentences[step.start : end] = new
        _drop_imported_contexts([*states[max(step.start - WINDOW, 0) : step.start], *states[end : end + WINDOW]])
        if step.start not in step_effects.kept:
            for state in step.old:
                close_flag(state, user)
    replacement.rearrange(document, states, sentences)
    _store_repairs(
        (
            Repair(author=user, proofreading=_is_proofreading(step, new), kept_answers=step.start in step_effects.kept),
            [state.sentence for state in step.old],
            new,
        )
        for step, new in replaced
    )
    example_ids = set(Example.objects.filter(sentence__document=document).values_list("sentence", flat=True))
    for step, new in replaced:
        if work := step_effects.kept.get(step.start):
            typos.keep(project, work, new[0])
        else:
            starting_drafts.carry_over(project, step.old, new)
        old_ids = [state.pk for state in step.old]
        if new and example_ids.intersection(old_ids):
            examples.follow_repair(old_ids, new[0].pk)
    new_sentences.inherit_exclusions(project, replaced)


def _is_proofreading(step: Step, new: Sequence[Sentence]) -> bool:
    """Whether it only corrects or removes words, and decides nothing about where sentences end or who says them."""
    return not new or (len(step.old) == len(new) == 1 and _voice(new[0]) == _voice(step.old[0].sentence))


def _store_repairs(entries: Iterable[tuple[Repair, Sequence[Sentence], Sequence[Sentence]]]) -> None:
    """Each entry is an unsaved repair, with its old and its new sentences."""
    entries = list(entries)
    Repair.objects.bulk_create(repair for repair, _old, _new in entries)
    OldLink = Repair.old.through
    NewLink = Repair.new.through
    OldLink.objects.bulk_create(
        OldLink(repair_id=repair.pk, sentence_id=sentence.pk) for repair, old, _new in entries for sentence in old
    )
    NewLink.objects.bulk_create(
        NewLink(repair_id=repair.pk, sentence_id=sentence.pk) for repair, _old, new in entries for sentence in new
    )


def _may_be_context(step: Step, new: Sequence[Sentence]) -> bool:
    """Whether the new sentences may be context only. If the speaker stays, what was restored on purpose is not."""
    voices = {_voice(sentence) for sentence in (*new, *(state.sentence for state in step.old))}
    return len(voices) > 1 or any(state.exclusion_id for state in step.old)


def _withhold_copies(project: Project, new_ids: Sequence[int]) -> None:
    for ids in in_batches(new_ids):
        copies = withheld_copies.find_among(project, SentenceState.unfiltered.filter(pk__in=ids))
        withheld_copies.exclude(project, copies)


def _drop_imported_contexts(neighbours: Sequence[SentenceState]) -> None:
    """They would go on quoting the old text."""
    for state in neighbours:
        context = state.sentence.imported_fields.pop("context", None)
        if context is not None:
            state.sentence.save(update_fields=["imported_fields"])
