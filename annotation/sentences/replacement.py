"""Changes which sentences a document has. Old ones retire with their annotations, and new ones start afresh."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from django.db.models import F

from annotation.gate import evidence
from annotation.models import Run, SentenceState, Slot
from corpus.base.batches import in_batches
from corpus.models import Document, Sentence
from corpus.text.characters import comparable
from corpus.text.similarity import anchor_of

# Positions are unique, so sentences that move are parked up here first.
PARKED = 1_000_000_000


def lock(document: Document) -> list[SentenceState]:
    """The document's states in order, locked until the transaction ends."""
    document.project.lock()
    SentenceState.unfiltered.filter(run__document=document).update(status=F("status"))
    return states_of(document)


def states_of(document: Document) -> list[SentenceState]:
    states = SentenceState.unfiltered.filter(run__document=document)
    return list(states.select_related("sentence", "exclusion").in_order())


def rearrange(document: Document, states: Sequence[SentenceState], sentences: Sequence[Sentence]) -> None:
    """Makes these the document's sentences. `states` is what `lock` returned.

    A new sentence is unsaved, with the position of the sentence that it stands in for, whose run and split it takes.
    """
    by_position = {state.sentence.position: state for state in states}
    retired = {state.pk for state in states} - {sentence.pk for sentence in sentences}
    for ids in in_batches(retired):
        SentenceState.unfiltered.filter(pk__in=ids).delete()
        Sentence.unfiltered.filter(pk__in=ids).update(retired=True)
    review_slots = Slot.objects.filter(run__document=document, second_round=False)
    slots_by_run = Counter(review_slots.values_list("run", flat=True))
    ids_by_distance = defaultdict(list)
    new_states: list[SentenceState] = []
    for position, sentence in enumerate(sentences, 1):
        if sentence.pk is None:
            old = by_position[sentence.position]
            sentence.document = document
            sentence.split = old.sentence.split
            sentence.split_given = old.sentence.split_given
            sentence.anchor = anchor_of(comparable(sentence.spoken_text))
            new_states.append(_fresh_state(sentence, old, slots_by_run[old.run_id]))
        elif position != sentence.position:
            ids_by_distance[position - sentence.position].append(sentence.pk)
        sentence.position = position
    _move(document, ids_by_distance)
    new_sentences = Sentence.unfiltered.bulk_create(state.sentence for state in new_states)
    SentenceState.unfiltered.bulk_create(new_states)
    Slot.objects.filter(run__in={state.run_id for state in new_states}).update(done=False)
    Run.objects.filter(document=document, states=None).delete()
    Document.objects.filter(pk=document.pk).update(size=len(sentences))
    if new_sentences:
        evidence.note_around(document, new_sentences[0].position, new_sentences[-1].position)


def _fresh_state(sentence: Sentence, old: SentenceState, slots: int) -> SentenceState:
    return SentenceState(
        sentence=sentence,
        project_id=old.project_id,
        run_id=old.run_id,
        # Imported reviews take no slot, so the old sentence may have wanted more people than its run has slots.
        wanted=min(old.wanted, slots),
        blind=old.blind,
        draft_exposed=old.draft_exposed or old.peers_revealed or old.hidden_again_at is not None,
        second_round=old.second_round,
    )


def _move(document: Document, ids_by_distance: Mapping[int, Sequence[int]]) -> None:
    for distance, moved in ids_by_distance.items():
        for ids in in_batches(moved):
            Sentence.unfiltered.filter(pk__in=ids).update(position=F("position") + distance + PARKED)
    document.sentences.filter(position__gt=PARKED).update(position=F("position") - PARKED)
