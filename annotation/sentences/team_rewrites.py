"""How a word was rewritten in the finals of other sentences."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Exists, OuterRef
from rapidfuzz.distance import LCSseq

from annotation import gate
from annotation.models import SentenceState, Status
from annotation.text.edits import Span
from annotation.text.word_treatments import Treatment, treatments
from corpus.models import Project, Role, Sentence, User
from corpus.text.characters import comparable

LONGEST_WORD = 12  # characters
MOST_READ = 200  # sentences
TWIN_SHARE = 0.8  # of the longer sentence's characters, in the same order
LONGEST_STOCK_PHRASE = 7  # characters


@dataclass(frozen=True, slots=True)
class Use:
    sentence_id: int
    document: str
    position: int
    spoken: str
    written: str
    place: Span


@dataclass(frozen=True, slots=True)
class TeamRewrites:
    by_treatment: list[tuple[Treatment, list[Use]]]  # the most common first
    sentence_count: int
    is_partial: bool  # the project has more finals with the word than were read


def of_word(project: Project, user: User, role: Role, state: SentenceState, word: str) -> TeamRewrites:
    """Only finals that the person could also read on the Sentences page. Whatever says nearly the same as the open
    sentence is left out, since it would give away a colleague's or the gold answer to that."""
    finals = gate.listable(gate.sentences(project), user, role).filter(status=Status.FINAL).exclude(gate.PEERS_HIDDEN)
    shown = Sentence.unfiltered.filter(Exists(finals.filter(pk=OuterRef("pk")))).order_by("-pk")
    # A plain scan of one table, which stops once it has enough, is several times quicker than one over the joins.
    ids = list(shown.filter(spoken_text__contains=word).values_list("pk", flat=True)[: MOST_READ + 1])
    rows = shown.filter(pk__in=ids[:MOST_READ]).values_list(
        "pk", "document__name", "position", "spoken_text", "state__final__written_text"
    )
    open_words = comparable(state.sentence.spoken_text)
    withheld = gate.withheld_passages(project)
    uses = defaultdict(list)
    sentence_count = 0
    for pk, document, position, spoken, written in rows:
        if _are_twins(open_words, comparable(spoken)) or withheld.are_in(written, spoken):
            continue
        found = treatments(word, spoken, written)
        sentence_count += bool(found)
        for treatment, place in found.items():
            uses[treatment].append(Use(pk, document, position, spoken, written, place))
    by_treatment = sorted(uses.items(), key=lambda item: -len(item[1]))
    return TeamRewrites(by_treatment, sentence_count, len(ids) > MOST_READ)


def _are_twins(first: str, second: str) -> bool:
    """Also one that was split off the other, if it is long enough to be more than a stock phrase."""
    shorter, longer = sorted((first, second), key=len)
    if len(shorter) > LONGEST_STOCK_PHRASE and shorter in longer:
        return True
    return LCSseq.similarity(first, second) >= TWIN_SHARE * len(longer)
