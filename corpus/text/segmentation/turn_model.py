"""A linear-chain conditional random field over the three roles. `python -m benchmarks.fit_turns` fits its weights."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from math import exp

from corpus.text.segmentation.turn_features import Features

WEIGHTS_FILE = "turn_weights.json"

# Three numbers. For a piece: one for each role, in the order of speakers.SPEAKER_ROLES. For a boundary: one for each
# kind of change, which are subject to interviewer, interviewer to subject, and to or from the narrator.
Triple = tuple[float, float, float]
Table = Mapping[str, Sequence[float]]


@dataclass(frozen=True, slots=True)
class Weights:
    """Each table has three weights for each feature."""

    role: Table  # of a piece's features, for its role
    characters: Table  # of the characters that a piece has, for its role
    before: Table  # of a piece's features, for a change after it
    after: Table  # of a piece's features, for a change before it
    boundary: Table


@dataclass(frozen=True, slots=True)
class Posterior:
    roles: list[Triple]
    changes: list[Triple]


@cache
def fitted_weights() -> Weights:
    return Weights(**json.loads((files(__package__) / WEIGHTS_FILE).read_bytes()))


def decode(
    texts: Sequence[str], pieces: Sequence[Features], boundaries: Sequence[Features], weights: Weights
) -> Posterior:
    # A document has far fewer combinations of features than pieces.
    before = {features: _odds(weights.before, features) for features in set(pieces)}
    after = {features: _odds(weights.after, features) for features in before}
    role = {features: _odds(weights.role, features) for features in before}
    between = {features: _odds(weights.boundary, features) for features in set(boundaries)}
    changes = []
    for left, boundary, right in zip(pieces, boundaries, pieces[1:], strict=False):
        first, second, third = before[left], between[boundary], after[right]
        changes.append(
            (first[0] * second[0] * third[0], first[1] * second[1] * third[1], first[2] * second[2] * third[2])
        )
    roles = []
    for text, features in zip(texts, pieces, strict=True):
        first, second = role[features], _odds(weights.characters, dict.fromkeys(text))
        roles.append((first[0] * second[0], first[1] * second[1], first[2] * second[2]))
    return forward_backward(roles, changes)


def _odds(table: Table, features: Iterable[str]) -> Triple:
    first = second = third = 0.0
    for feature in features:
        if row := table.get(feature):
            first += row[0]
            second += row[1]
            third += row[2]
    return exp(first), exp(second), exp(third)


def forward_backward(role_odds: Sequence[Triple], change_odds: Sequence[Triple]) -> Posterior:
    """The probabilities, given the whole document. The odds of a change are against keeping the role.

    The sums over the three roles are written out, which is several times faster than loops."""
    forward = [normalised(*role_odds[0])]
    for (ask, answer, cut), odds in zip(change_odds, role_odds[1:], strict=True):
        subject, interviewer, narrator = forward[-1]
        forward.append(
            normalised(
                odds[0] * (subject + interviewer * answer + narrator * cut),
                odds[1] * (subject * ask + interviewer + narrator * cut),
                odds[2] * ((subject + interviewer) * cut + narrator),
            )
        )

    roles = [forward.pop()]
    changes = []
    to_subject, to_interviewer, to_narrator = role_odds[-1]  # how well the rest fits, if the next piece has that role
    for index in reversed(range(len(change_odds))):
        ask, answer, cut = change_odds[index]
        subject, interviewer, narrator = forward.pop()
        from_subject = to_subject + to_interviewer * ask + to_narrator * cut
        from_interviewer = to_subject * answer + to_interviewer + to_narrator * cut
        from_narrator = (to_subject + to_interviewer) * cut + to_narrator
        scale = 1 / (subject * from_subject + interviewer * from_interviewer + narrator * from_narrator)
        from_subject *= scale
        from_interviewer *= scale
        from_narrator *= scale
        roles.append((subject * from_subject, interviewer * from_interviewer, narrator * from_narrator))
        with_narrator = (subject + interviewer) * to_narrator + narrator * (to_subject + to_interviewer)
        changes.append(
            (
                subject * ask * to_interviewer * scale,
                interviewer * answer * to_subject * scale,
                with_narrator * cut * scale,
            )
        )
        odds = role_odds[index]
        to_subject = odds[0] * from_subject
        to_interviewer = odds[1] * from_interviewer
        to_narrator = odds[2] * from_narrator
    return Posterior(roles[::-1], changes[::-1])


def normalised(first: float, second: float, third: float) -> Triple:
    total = first + second + third
    return first / total, second / total, third / total
