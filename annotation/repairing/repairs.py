"""Repairs of the transcript itself: a typo, a split, a merge, a speaker.

The sentences that a repair touches return for review, unless it only fixed a typo or the speaker.
"""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Max, Min

from annotation import gate
from annotation.documents import context_speakers, withheld_copies
from annotation.gate import evidence
from annotation.models import Kind, Repair, ReviewPass, SentenceState, Status
from annotation.repairing import starting_drafts, typos
from annotation.reviewing import examples
from annotation.reviewing.discussion import close_flag
from annotation.sentences import replacement
from annotation.text.patch_lines import patched
from corpus.accounts.access import has_role
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.formats import cs2w
from corpus.models import Document, Project, Role, Sentence, User
from corpus.text.context import WINDOW
from corpus.text.records import MAX_NAME, MAX_SENTENCE, clean_form_text, validate_text

MOST_PARTS = 20


def correct_or_split(project: Project, user: User, sentence_id: int, text: str, speaker: str) -> Sentence:
    """Each line of the text becomes a sentence. Returns the first."""
    texts = _lines(text)
    speaker = clean_form_text(speaker, MAX_NAME)
    with transaction.atomic():
        document, states, index = _lock(project, sentence_id)
        sentence = states[index].sentence
        if not _is_unchanged(sentence, text):
            first, *_rest = _replace(project, user, document, states, range(index, index + 1), texts, speaker)
            return first
        if speaker != sentence.speaker:
            # No annotation depends on the speaker, so the sentence and its reviews stay.
            repair = Repair.objects.create(author=user, old_speaker=sentence.speaker)
            repair.new.add(sentence)
            sentence.speaker = speaker
            sentence.save(update_fields=["speaker"])
            context_speakers.follow(document, [sentence_id], user)
            evidence.note_around(document, sentence.position, sentence.position)
        return sentence


def merge(
    project: Project, user: User, sentence_id: int, with_next: bool, text: str | None = None, speaker: str | None = None
) -> Sentence:
    """`text` and `speaker` correct this sentence in the same repair."""
    with transaction.atomic():
        document, states, index = _lock(project, sentence_id)
        other_index = index + 1 if with_next else index - 1
        if document.standalone or not 0 <= other_index < len(states):
            raise Refusal(_("There is no sentence on that side to merge with."))
        sentence = states[index].sentence
        other = states[other_index].sentence
        text, *more_lines = [sentence.spoken_text] if text is None else new_texts(sentence, text)
        if more_lines:
            raise Refusal(_("A sentence cannot be split and merged at once. Remove the line break, or press Repair."))
        if speaker is None:
            speaker = sentence.speaker
        elif speaker != sentence.speaker:
            speaker = clean_form_text(speaker, MAX_NAME)
        if speaker != other.speaker:
            raise Refusal(_("The two sentences have different speakers. Change the speaker first."))
        if _reviewed_by_others(user, [sentence.pk, other.pk]) and not has_role(user, project, Role.SENIOR):
            raise Refusal(_("Someone else has reviewed one of the two, so only a senior can merge them. Use Discuss."))
        joined = _joined(text, other.spoken_text) if with_next else _joined(other.spoken_text, text)
        first = min(index, other_index)
        (merged,) = _replace(project, user, document, states, range(first, first + 2), [joined], speaker)
        return merged


def _joined(head: str, tail: str) -> str:
    if head.endswith("。"):
        head = head.removesuffix("。") + "，"
    space = " " if head[-1].isascii() and tail[0].isascii() else ""
    return validate_text(head + space + tail, MAX_SENTENCE)


def correct_line(document: Document, user: User, start_ms: int, end_ms: int, old: str, new: str) -> None:
    """Corrects a timed source line, and the sentences that were made of it. An empty text takes the line out."""
    with transaction.atomic():
        states = replacement.lock(document)
        sentences = [state.sentence for state in states if _covers(state.sentence, start_ms, end_ms)]
        first_ms = sentences[0].start_ms if sentences else 0
        earlier_lines = document.lines.filter(start_ms__gte=first_ms, start_ms__lt=start_ms)
        before = "".join(earlier_lines.values_list("text", flat=True))
        texts = patched([sentence.spoken_text for sentence in sentences], before, old, new)
        if texts is None:
            raise Refusal(_("The sentence no longer contains this line's text. Repair the sentence instead."))
        if len(sentences) == len(states) and not any(texts):
            raise Refusal(_("This is the document's last line. Erase the document instead."))
        line = document.lines.filter(start_ms=start_ms, end_ms=end_ms, text=old)
        if new:
            line.update(text=new)
        else:
            line.delete()
        changes = [
            (sentence, text) for sentence, text in zip(sentences, texts, strict=True) if text != sentence.spoken_text
        ]
        for number, (sentence, text) in enumerate(changes):
            if number > 0:
                states = replacement.lock(document)  # the last change may have moved them
            _proofread(document, user, states, sentence, text)


def _covers(sentence: Sentence, start_ms: int, end_ms: int) -> bool:
    return (sentence.start_ms or 0) <= start_ms and end_ms <= (sentence.end_ms or 0)


def _proofread(document: Document, user: User, states: list[SentenceState], sentence: Sentence, text: str) -> None:
    """Replaces the sentence, or drops it if the text is empty. The new one has the times of the lines that are left."""
    index = [state.pk for state in states].index(sentence.pk)
    texts = [validate_text(text, MAX_SENTENCE)] if text else []
    indexes = range(index, index + 1)
    new = _replace(document.project, user, document, states, indexes, texts, sentence.speaker, proofreading=True)
    lines = document.lines.filter(start_ms__gte=sentence.start_ms, end_ms__lte=sentence.end_ms)
    times = lines.aggregate(first=Min("start_ms"), last=Max("end_ms"))
    Sentence.unfiltered.filter(pk__in=[heir.pk for heir in new]).update(start_ms=times["first"], end_ms=times["last"])


def new_texts(sentence: Sentence, text: str) -> list[str]:
    """The sentences that this text would make of it."""
    return [sentence.spoken_text] if _is_unchanged(sentence, text) else _lines(text)


def _is_unchanged(sentence: Sentence, text: str) -> bool:
    return clean_form_text(text) == sentence.spoken_text.strip()


def _lines(text: str) -> list[str]:
    lines = [line.strip() for line in clean_form_text(text).split("\n") if line.strip()]
    if not 0 < len(lines) <= MOST_PARTS:
        raise Refusal(_("Give 1 to {limit} lines. To drop the sentence, exclude it instead.", limit=MOST_PARTS))
    return lines


def _lock(project: Project, sentence_id: int) -> tuple[Document, list[SentenceState], int]:
    """The sentence's document, all its states in order, and the index of this sentence's among them."""
    document = Document.objects.get(project=project, sentences=sentence_id)
    states = replacement.lock(document)
    if gate.withdrawn_documents(project).filter(pk=document.pk).exists():
        raise Conflict(_("Consent for this document has been withdrawn, so nothing was saved."))
    for index, state in enumerate(states):
        if state.pk == sentence_id:
            return document, states, index
    raise Conflict(_("This sentence has been replaced meanwhile."))


def _replace(
    project: Project,
    user: User,
    document: Document,
    states: list[SentenceState],
    indexes: range,
    texts: list[str],
    speaker: str,
    proofreading: bool = False,
) -> list[Sentence]:
    """Puts a new sentence for each text in the place of the document's `states` at these indexes."""
    before, old, after = states[: indexes.start], states[indexes.start : indexes.stop], states[indexes.stop :]
    work = typos.work_to_keep(project, old, texts)
    _require_permission(project, user, old, keeps_answers=work is not None)
    new = _unsaved_sentences(old, texts, speaker)
    if not work:
        for state in old:
            close_flag(state, user)
    _drop_imported_contexts([*before[-WINDOW:], *after[:WINDOW]])
    sentences = [*(state.sentence for state in before), *new, *(state.sentence for state in after)]
    replacement.rearrange(document, states, sentences)
    repair = Repair.objects.create(author=user, proofreading=proofreading, kept_answers=work is not None)
    repair.old.set(state.sentence for state in old)
    repair.new.set(new)
    if work:
        typos.keep(project, work, new[0])
    else:
        starting_drafts.carry_over(project, old, new)
    if new:
        new_ids = [sentence.pk for sentence in new]
        examples.follow_repair([state.pk for state in old], new_ids[0])
        # If the speaker stays, a sentence that was restored on purpose must not be set aside again.
        if any(state.exclusion_id or state.sentence.speaker != speaker for state in old):
            context_speakers.follow(document, new_ids, user)
        copies = withheld_copies.find_among(project, SentenceState.unfiltered.filter(pk__in=new_ids))
        withheld_copies.exclude(project, copies)
    return new


def _require_permission(project: Project, user: User, old: Sequence[SentenceState], keeps_answers: bool) -> None:
    if any(state.exclusion_id for state in old):
        raise Refusal(_("An excluded sentence cannot be repaired. Restore it first."))
    if any(map(_is_for_seniors, old)) and not has_role(user, project, Role.SENIOR):
        raise Refusal(_("Only a senior can repair a sentence that is in discussion or has a ruling."))
    decided = [state.pk for state in old if state.status != Status.OPEN]
    if not keeps_answers and _reviewed_by_others(user, decided) and not has_role(user, project, Role.SENIOR):
        raise Refusal(
            _("This repair would undo a colleague's finished review, so only a senior can make it. Use Discuss.")
        )


def _is_for_seniors(state: SentenceState) -> bool:
    if state.status == Status.FLAGGED or hasattr(state.sentence, "gold"):
        return True
    return state.final is not None and state.final.kind == Kind.RULING


def _reviewed_by_others(user: User, sentence_ids: Sequence[int]) -> bool:
    return ReviewPass.objects.filter(state__in=sentence_ids).exclude(user=user).exists()


def _unsaved_sentences(old: Sequence[SentenceState], texts: Sequence[str], speaker: str) -> list[Sentence]:
    """The first of them inherits what the first old one was imported with, apart from what repeats the old text."""
    first, last = old[0].sentence, old[-1].sentence
    new = [
        Sentence(
            position=first.position, spoken_text=text, speaker=speaker, start_ms=first.start_ms, end_ms=last.end_ms
        )
        for text in texts
    ]
    if new:
        imported_fields = {key: value for key, value in first.imported_fields.items() if key != "context"}
        if "extra" in imported_fields:
            imported_fields["extra"] = cs2w.without_strings(imported_fields["extra"])
        new[0].imported_fields = imported_fields
    return new


def _drop_imported_contexts(neighbours: Sequence[SentenceState]) -> None:
    """They would go on quoting the old text."""
    for state in neighbours:
        context = state.sentence.imported_fields.pop("context", None)
        if context is not None:
            state.sentence.save(update_fields=["imported_fields"])
