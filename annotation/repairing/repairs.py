"""Mending the transcript itself: a slip, a split, a merge, a speaker. What it touches returns for review,
unless it was only a slip."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Max, Min

from annotation import answers, gate
from annotation.documents import context_speakers, withheld_copies
from annotation.gate import evidence
from annotation.models import Annotation, Gold, Kind, Repair, ReviewPass, SentenceState, Status
from annotation.repairing import slips
from annotation.reviewing import examples
from annotation.reviewing.discussion import close_flag
from annotation.sentences import drafts, replacement
from annotation.text.carry_answers import carried, is_slip
from annotation.text.patch_lines import patched
from corpus.accounts.access import has_role
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.formats import cs2w
from corpus.models import Document, Project, Role, Sentence, User
from corpus.text.context import WINDOW
from corpus.text.records import MAX_NAME, MAX_SENTENCE, Answer, check_text, typed_text

REPAIRED = "repair"
MOST_PARTS = 20


def correct(project: Project, user: User, sentence_id: int, text: str, speaker: str) -> Sentence:
    """Each line of the text becomes a sentence. Returns the first."""
    texts, speaker = _lines(text), typed_text(speaker, MAX_NAME)
    with transaction.atomic():
        document, states, index = _lock(project, sentence_id)
        sentence = states[index].sentence
        if typed_text(text) != sentence.spoken_text.strip():
            return _replace(project, user, document, states, range(index, index + 1), texts, speaker)[0]
        if speaker != sentence.speaker:
            # No judgement rests on the speaker, so the sentence and its reviews stay.
            Repair.objects.create(author=user, old_speaker=sentence.speaker).new.add(sentence)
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
        first = index if with_next else index - 1
        if document.standalone or not 0 <= first < len(states) - 1:
            raise Refusal(_("There is no sentence on that side to merge with."))
        own, other = states[index].sentence, states[index + 1 if with_next else first].sentence
        texts = [own.spoken_text] if text is None else new_texts(own, text)
        if len(texts) > 1:
            raise Refusal(_("A sentence cannot be split and merged at once. Remove the line break, or press Repair."))
        if other.speaker != (own.speaker if speaker in (None, own.speaker) else typed_text(speaker or "", MAX_NAME)):
            raise Refusal(_("The two sentences have different speakers. Change the speaker first."))
        by_others = ReviewPass.objects.filter(state__in=[own.pk, other.pk]).exclude(user=user)
        if by_others.exists() and not has_role(user, project, Role.SENIOR):
            raise Refusal(_("Someone else has reviewed one of the two, so only a senior can merge them. Use Discuss."))
        head, tail = (texts[0], other.spoken_text) if with_next else (other.spoken_text, texts[0])
        head = head[:-1] + "，" if head.endswith("。") else head
        joined = check_text(head + " " * (head[-1].isascii() and tail[0].isascii()) + tail, MAX_SENTENCE)
        return _replace(project, user, document, states, range(first, first + 2), [joined], other.speaker)[0]


def correct_line(document: Document, user: User, start_ms: int, end_ms: int, old: str, new: str) -> None:
    """Corrects a timed source line, and the sentences that were made of it. An empty text takes the line out."""
    with transaction.atomic():
        states = replacement.lock(document)
        sentences = [state.sentence for state in states]
        near = [one for one in sentences if (one.start_ms or 0) <= start_ms and end_ms <= (one.end_ms or 0)]
        earlier = document.lines.filter(start_ms__gte=near[0].start_ms if near else 0, start_ms__lt=start_ms)
        before = "".join(earlier.values_list("text", flat=True))
        if (texts := patched([one.spoken_text for one in near], before, old, new)) is None:
            raise Refusal(_("Its sentence no longer has this line's text. Repair the sentence instead."))
        if len(near) == len(sentences) and not any(texts):
            raise Refusal(_("This is the document's last line. Erase the document instead."))
        line = document.lines.filter(start_ms=start_ms, end_ms=end_ms, text=old)
        if new:
            line.update(text=new)
        else:
            line.delete()
        changed = [(one, text) for one, text in zip(near, texts, strict=True) if text != one.spoken_text]
        for count, (sentence, text) in enumerate(changed):
            states = replacement.lock(document) if count else states  # the last change may have moved them
            at = [state.pk for state in states].index(sentence.pk)
            own = [check_text(text, MAX_SENTENCE)] if text else []
            made = _replace(document.project, user, document, states, range(at, at + 1), own, sentence.speaker, True)
            left = document.lines.filter(start_ms__gte=sentence.start_ms, end_ms__lte=sentence.end_ms)
            times = left.aggregate(first=Min("start_ms"), last=Max("end_ms"))
            Sentence.unfiltered.filter(pk__in=[one.pk for one in made]).update(
                start_ms=times["first"], end_ms=times["last"]
            )


def is_replaced(project: Project, sentence_id: int) -> bool:
    return Sentence.unfiltered.filter(pk=sentence_id, document__project=project, retired=True).exists()


def successor(project: Project, sentence_id: int) -> int | None:
    """The first of the sentences that repairs have made of this one."""
    later = {heir for repair in Repair.objects.filter(old=sentence_id) for heir in heirs(repair)}
    return (
        SentenceState.unfiltered.filter(project=project, pk__in=later).in_order().values_list("pk", flat=True).first()
    )


def open_successor(project: Project, sentence_id: int) -> SentenceState | None:
    """None also if it is withheld."""
    return gate.sentences(project).filter(pk=successor(project, sentence_id) or 0).first()


def carried_past_slip(project: Project, sentence_id: int, answer: Answer) -> tuple[SentenceState, Answer] | None:
    """If this sentence has been replaced for a slip alone: its successor, and the answer as it fits that one."""
    if not (heir := open_successor(project, sentence_id)):
        return None
    old, new = Sentence.unfiltered.get(pk=sentence_id).spoken_text, heir.sentence.spoken_text
    return (heir, carried([(old, answer)], [new])[0]) if is_slip(old, new) else None


def outcome(sentence_id: int) -> str:
    """What the repair that has just made this sentence did to the work on the old ones, in words."""
    repair = Repair.objects.filter(new=sentence_id).latest("pk")
    if repair.kept_answers:
        return _("Repaired. The answers are corrected too, and are kept.")
    old = repair.old.all()
    if Gold.objects.filter(sentence__in=old).exists():
        return _("Repaired. It returns for review, and is no longer gold.")
    if Annotation.unfiltered.filter(sentence__in=old, kind__in=[Kind.REVIEW, Kind.RULING]).exists():
        return _("Repaired. It returns for review, and the earlier answers stay in its history.")
    return _("Repaired")


def ancestors(sentence: Sentence) -> list[Repair]:
    """The repairs that led to this sentence."""
    found: dict[int, Repair] = {}
    newest = [sentence.pk]
    while repairs := list(
        Repair.objects.filter(new__in=newest).exclude(pk__in=found).prefetch_related("old", "author")
    ):
        found |= {repair.pk: repair for repair in repairs}
        newest = [old.pk for repair in repairs for old in repair.old.all()]
    return list(found.values())


def heirs(repair: Repair) -> set[int]:
    """The sentences that were made of the repair's old ones, by it and by later repairs."""
    found: set[int] = set()
    newest = {sentence.pk for sentence in repair.new.all()}
    while newest:
        found |= newest
        newest = set(Repair.objects.filter(old__in=newest, new__isnull=False).values_list("new", flat=True)) - found
    return found


def new_texts(sentence: Sentence, text: str) -> list[str]:
    """The sentences that this text would make of it."""
    return [sentence.spoken_text] if typed_text(text) == sentence.spoken_text.strip() else _lines(text)


def _lines(text: str) -> list[str]:
    lines = [line.strip() for line in typed_text(text).split("\n") if line.strip()]
    if not 0 < len(lines) <= MOST_PARTS:
        raise Refusal(_("Give 1 to {limit} lines. To drop the sentence, exclude it instead.", limit=MOST_PARTS))
    return lines


def _lock(project: Project, sentence_id: int) -> tuple[Document, list[SentenceState], int]:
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
    span: range,
    texts: list[str],
    speaker: str,
    proofreading: bool = False,
) -> list[Sentence]:
    old = states[span.start : span.stop]
    if any(state.exclusion_id for state in old):
        raise Refusal(_("An excluded sentence cannot be repaired. Bring it back first."))
    ruled = any(
        state.status == Status.FLAGGED
        or hasattr(state.sentence, "gold")
        or (state.final and state.final.kind == Kind.RULING)
        for state in old
    )
    if ruled and not has_role(user, project, Role.SENIOR):
        raise Refusal(_("Only a senior can repair a sentence that is in discussion or has a ruling."))
    starts, work = [_starting_point(state) for state in old], slips.work_to_keep(project, old, texts)
    decided = [state.pk for state in old if state.status != Status.OPEN and not work]
    if ReviewPass.objects.filter(state__in=decided).exclude(user=user).exists() and not has_role(
        user, project, Role.SENIOR
    ):
        raise Refusal(
            _("This repair would undo a colleague's finished review, so only a senior can make it. Use Discuss.")
        )
    first, last = old[0].sentence, old[-1].sentence
    new = [
        Sentence(
            position=first.position, spoken_text=text, speaker=speaker, start_ms=first.start_ms, end_ms=last.end_ms
        )
        for text in texts
    ]
    for heir in new[:1]:
        heir.given = {key: value for key, value in first.given.items() if key != "context"}
        if "extra" in first.given:
            heir.given["extra"] = cs2w.without_strings(first.given["extra"])
    for state in () if work else old:
        close_flag(state, user)
    # An imported context would go on quoting the old text.
    for near in (
        state.sentence for state in states[max(span.start - WINDOW, 0) : span.stop + WINDOW] if state not in old
    ):
        if near.given.pop("context", None) is not None:
            near.save(update_fields=["given"])
    kept = [state.sentence for state in states]
    replacement.rearrange(document, states, [*kept[: span.start], *new, *kept[span.stop :]])
    repair = Repair.objects.create(author=user, proofreading=proofreading, kept_answers=bool(work))
    repair.old.set(state.sentence for state in old)
    repair.new.set(new)
    if work:
        slips.keep(project, work, new[0])
    else:
        _carry_over(project, [state.sentence for state in old], starts, new)
    if new:
        ids = [sentence.pk for sentence in new]
        examples.follow_repair([state.pk for state in old], ids[0])
        context_speakers.follow(document, ids, user)
        withheld_copies.exclude(
            project, withheld_copies.find_among(project, SentenceState.unfiltered.filter(pk__in=ids))
        )
    return new


def _starting_point(state: SentenceState) -> Annotation | None:
    """In overlap, one person's answer must not become the start of another's."""
    return state.final if state.final and state.wanted == 1 else state.draft


def _carry_over(
    project: Project, old: Sequence[Sentence], starts: Sequence[Annotation | None], new: Sequence[Sentence]
) -> None:
    """The old answer becomes the draft. It is nobody's judgement of the new text, so it names no author."""
    if not new or not (origin := next(filter(None, starts), None)):
        return
    scheme = project.scheme
    given = [
        (sentence.spoken_text, answers.answer_of(start, scheme) if start else Answer(sentence.spoken_text))
        for sentence, start in zip(old, starts, strict=True)
    ]
    entries = [
        (Annotation(sentence=sentence, kind=Kind.DRAFT, drafter=REPAIRED, parent=origin), answer)
        for sentence, answer in zip(new, carried(given, [sentence.spoken_text for sentence in new]), strict=True)
    ]
    answers.append(scheme, entries)
    drafts.note_drafters(project, (row for row, _answer in entries))
    for row, _answer in entries:
        SentenceState.unfiltered.filter(pk=row.sentence_id).update(draft=row)
