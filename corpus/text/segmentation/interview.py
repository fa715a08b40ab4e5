"""Tells an interview from a monologue.

A lecture or a diary also says 你 and asks questions. What it lacks is someone who is spoken to and responds."""

from collections.abc import Sequence
from dataclasses import dataclass

from corpus.text.segmentation.turn_features import QUESTIONS, Features

ADDRESSES = frozenset(["polite you", "address", "opens with then you"])
PERSONAL = frozenset(["you", "polite you", "you beside polite you", "topic", "address"])  # what makes a question so
REACTIONS = frozenset(["backchannel", "opens with oh", "opens with yes"])
NO_REACTIONS = frozenset(["only okay", "only laughter"])  # people say these to themselves too
# How an answer starts, or what it has.
ANSWERS = frozenset(["backchannel", "opens with yes", "opens with no", "opens with I", "number", "very short"])
ECHOES = frozenset(["echo", "partial echo"])
# An interview has this many addresses and responses for each piece, and two more, which a monologue has by chance.
SIGNS_PER_PIECE = 0.06
SIGNS_BY_CHANCE = 2


@dataclass(slots=True)
class Signs:
    dashes: int = 0
    answered_polite: int = 0  # questions with 您
    addresses: int = 0
    responses: int = 0


def is_interview(pieces: Sequence[Features], boundaries: Sequence[Features]) -> bool:
    signs = _signs(pieces, boundaries)

    def reaches(count: int, share: float, least: int = 1) -> bool:
        return count >= max(share * len(pieces), least)

    if reaches(signs.dashes, 0.05) or reaches(signs.answered_polite, 0.03):
        return True
    if reaches(signs.answered_polite, 0.005, least=4):  # an oral history has long answers
        return True
    beyond_chance = signs.addresses + signs.responses - SIGNS_BY_CHANCE
    return reaches(signs.responses, 0.02, least=2) and reaches(beyond_chance, SIGNS_PER_PIECE)


def _signs(pieces: Sequence[Features], boundaries: Sequence[Features]) -> Signs:
    signs = Signs()
    for piece, boundary, following in zip(pieces, boundaries, pieces[1:], strict=False):
        signs.dashes += "dash" in boundary
        signs.addresses += len(ADDRESSES.intersection(piece))
        signs.responses += not REACTIONS.isdisjoint(following) and NO_REACTIONS.isdisjoint(following)
        signs.responses += "echo" in boundary and ("short" in following or "very short" in following)
        if QUESTIONS.isdisjoint(piece):
            continue
        is_answered = _is_answer(following, boundary)
        signs.answered_polite += is_answered and "polite you" in piece
        if "very long" not in piece:
            signs.responses += is_answered and not PERSONAL.isdisjoint(piece) and "rhetorical you" not in piece
            signs.responses += "number" in following
    return signs


def _is_answer(piece: Features, boundary: Features) -> bool:
    if "polite you" in piece or not QUESTIONS.isdisjoint(piece):
        return False
    return not (ANSWERS.isdisjoint(piece) and ECHOES.isdisjoint(boundary))
