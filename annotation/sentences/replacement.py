"""Changes which sentences a document has. Old ones retire with their annotations, and new ones start afresh."""

from collections import Counter, defaultdict
from collections.abc import Sequence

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
    """The document's states in order, held until the transaction ends."""
    document.project.lock()
    states = SentenceState.unfiltered.filter(run__document=document)
    states.update(status=F("status"))
    return list(states.select_related("sentence").in_order())


def rearrange(document: Document, states: Sequence[SentenceState], wanted: Sequence[Sentence]) -> None:
    """Makes `wanted` the document's sentences, after `lock`.

    A new sentence is unsaved, with the position of the sentence that it stands in for, whose run and side it takes.
    """
    by_position = {state.sentence.position: state for state in states}
    retired = {state.pk for state in states} - {sentence.pk for sentence in wanted}
    for ids in in_batches(retired):
        SentenceState.unfiltered.filter(pk__in=ids).delete()
        Sentence.unfiltered.filter(pk__in=ids).update(retired=True)
    # Imported reviews fill no slot, so a sentence may have wanted more people than its run has places for.
    places = Counter(Slot.objects.filter(run__document=document, second_round=False).values_list("run", flat=True))
    moves = defaultdict(list)
    new: list[SentenceState] = []
    for position, sentence in enumerate(wanted, 1):
        if sentence.pk is None:
            old = by_position[sentence.position]
            sentence.document, sentence.split, sentence.split_given = (
                document,
                old.sentence.split,
                old.sentence.split_given,
            )
            sentence.anchor = anchor_of(comparable(sentence.spoken_text))
            new.append(
                SentenceState(
                    sentence=sentence,
                    project_id=old.project_id,
                    run_id=old.run_id,
                    wanted=min(old.wanted, places[old.run_id]),
                    blind=old.blind,
                    draft_exposed=old.draft_exposed or old.peers_revealed or old.hidden_again_at is not None,
                    second_round=old.second_round,
                )
            )
        elif position != sentence.position:
            moves[position - sentence.position].append(sentence.pk)
        sentence.position = position
    for distance, moved in moves.items():
        for ids in in_batches(moved):
            Sentence.unfiltered.filter(pk__in=ids).update(position=F("position") + distance + PARKED)
    document.sentences.filter(position__gt=PARKED).update(position=F("position") - PARKED)
    Sentence.unfiltered.bulk_create(state.sentence for state in new)
    SentenceState.unfiltered.bulk_create(new)
    Slot.objects.filter(run__in={state.run_id for state in new}).update(done=False)
    Run.objects.filter(document=document, states=None).delete()
    Document.objects.filter(pk=document.pk).update(size=len(wanted))
    if new:
        evidence.note_around(document, new[0].sentence.position, new[-1].sentence.position)
