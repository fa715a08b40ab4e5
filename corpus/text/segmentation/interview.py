"""Tells an interview from a monologue.

A lecture or a diary also says 你 and asks questions. What it lacks is someone who is spoken to and responds."""

from collections.abc import Sequence
from dataclasses import dataclass

from corpus.text.segmentation.turn_features import Features

QUESTIONS = frozenset(["question", "question mark", "asks how", "ends with ma"])
RESPONSES = frozenset(["backchannel", "opens with oh", "opens with yes", "opens with then you", "address"])
# How an answer starts, or what it has.
ANSWERS = frozenset(["backchannel", "opens with yes", "opens with no", "opens with I", "number", "very short"])
ECHOES = frozenset(["echo", "partial echo"])
NO_RESPONSES = frozenset(["only okay", "only laughter"])  # people say these to themselves too


@dataclass(slots=True)
class Signs:
    """Numbers of pieces."""

    dashes: int = 0
    polite: int = 0  # with 您
    responses: int = 0
    answered: int = 0  # questions
    answered_polite: int = 0  # questions with 您
    answered_plain: int = 0  # questions with 你, and remarks that open with 那你


def is_interview(pieces: Sequence[Features], boundaries: Sequence[Features]) -> bool:
    signs = _signs(pieces, boundaries)

    def reaches(count: int, share: float, least: int = 1) -> bool:
        return count >= max(share * len(pieces), least)

    if reaches(signs.dashes, 0.05) or reaches(signs.answered_polite, 0.03):
        return True
    if reaches(signs.answered_polite, 0.005, least=4):  # an oral history has long answers
        return True
    addressing = signs.polite + signs.answered_plain
    if reaches(addressing, 0.01, least=2) and reaches(signs.responses, 0.02, least=2):
        return reaches(addressing + signs.responses, 0.06)
    return reaches(signs.answered, 0.02, least=2) and reaches(signs.responses, 0.08, least=3)


def _signs(pieces: Sequence[Features], boundaries: Sequence[Features]) -> Signs:
    signs = Signs()
    for piece, boundary, following in zip(pieces, boundaries, pieces[1:], strict=False):
        signs.dashes += "dash" in boundary
        signs.polite += "polite you" in piece
        signs.responses += not RESPONSES.isdisjoint(following) and NO_RESPONSES.isdisjoint(following)
        is_question = not QUESTIONS.isdisjoint(piece)
        if (is_question or "opens with then you" in piece) and _is_answer(following, boundary):
            signs.answered += is_question
            if "polite you" in piece:
                signs.answered_polite += is_question
            else:
                signs.answered_plain += "you" in piece or "you beside polite you" in piece
    return signs


def _is_answer(piece: Features, boundary: Features) -> bool:
    if "polite you" in piece or not QUESTIONS.isdisjoint(piece):
        return False
    return not (ANSWERS.isdisjoint(piece) and ECHOES.isdisjoint(boundary))
