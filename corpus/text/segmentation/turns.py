"""Finds the turns of an interview in speech that names no speakers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from corpus.text.segmentation.interview import is_interview
from corpus.text.segmentation.pieces import Piece
from corpus.text.segmentation.turn_features import Features, features_of
from corpus.text.segmentation.turn_model import Triple, Weights, decode
from corpus.text.speakers import DEFAULT_NAMES, DOUBTFUL, INTERVIEWER, NARRATOR, SPEAKER_GUESSED, SPEAKER_ROLES, SUBJECT

# A sentence is doubtful if one of its pieces is less likely than this to have its role.
SURE = 0.6
# The words with which a listener comes in, in the middle or at the end of a line that starts as someone else's.
INNER_TURN = re.compile(
    r"[吗呢][\s,，]*[^\W啊呀哈]"  # after a question
    r"|\w\w[\s,，]*(?:哎[呦哟呀]|对对|那倒是|这倒是|是的|是啊)"
    r"|[哦噢哈][^\W哦噢哈啊]{0,3}您"
)


class Attribution(NamedTuple):
    """Who says a sentence, as in the fields of a Record."""

    speaker: str
    role: str
    guess: str


MONOLOGUE = Attribution("", SUBJECT, SPEAKER_GUESSED)


@dataclass(frozen=True, slots=True)
class Turns:
    """Each list has an entry for each piece."""

    pieces: Sequence[Piece]
    roles: list[Triple]  # the probability of each role
    changes: list[float]  # the probability that someone else speaks next

    def attribution(self, span: slice) -> Attribution:
        """A sentence is the subject's if most of its characters are expected to be."""
        subject, interviewer, narrator = self.characters_by_role(range(span.start, span.stop))
        other_role = INTERVIEWER if interviewer >= narrator else NARRATOR
        role = SUBJECT if subject >= interviewer + narrator else other_role
        guess = DOUBTFUL if self._is_doubtful(span, role) else SPEAKER_GUESSED
        return Attribution(DEFAULT_NAMES[role], role, guess)

    def characters_by_role(self, indexes: Iterable[int]) -> Triple:
        """How many characters of these pieces are expected in each role."""
        subject = interviewer = narrator = 0.0
        for index in indexes:
            length = len(self.pieces[index].text)
            probabilities = self.roles[index]
            subject += length * probabilities[0]
            interviewer += length * probabilities[1]
            narrator += length * probabilities[2]
        return subject, interviewer, narrator

    def _is_doubtful(self, span: slice, role: str) -> bool:
        column = SPEAKER_ROLES.index(role)
        for index in range(span.start, span.stop):
            if self.roles[index][column] < SURE or INNER_TURN.search(self.pieces[index].plain):
                return True
        return False


def find(pieces: Sequence[Piece], weights: Weights) -> Turns | None:
    """None for a monologue."""
    if len(pieces) < 2:
        return None
    features, boundaries = features_of(pieces)
    if not is_interview(features, boundaries):
        return None
    return decoded(pieces, features, boundaries, weights)


def decoded(
    pieces: Sequence[Piece], features: Sequence[Features], boundaries: Sequence[Features], weights: Weights
) -> Turns:
    posterior = decode([piece.plain for piece in pieces], features, boundaries, weights)
    return Turns(pieces, posterior.roles, [*map(sum, posterior.changes), 0.0])
