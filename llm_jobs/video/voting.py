"""Makes one text of several readings of the same subtitle."""

from collections import defaultdict
from collections.abc import Sequence

from llm_jobs.video.ocr import Reading


def voted(readings: Sequence[Reading]) -> Reading:
    """Character by character, among the readings of the likeliest length. Disagreement lowers the confidence."""
    by_length = defaultdict(list)
    for reading in readings:
        by_length[len(without_spaces(reading.text))].append(reading)
    voters = max(by_length.values(), key=lambda group: sum(map(_weight, group)))

    weights = [_weight(reading) for reading in voters]
    positions = zip(*(without_spaces(reading.text) for reading in voters), strict=True)
    winners = (_heaviest(chars, weights) for chars in positions)
    # Spaces and line breaks stay where the most confident reading has them.
    best = max(voters, key=lambda reading: reading.confidence)
    text = "".join(char if char.isspace() else next(winners) for char in best.text)

    agreement = sum(reading.text.split() == text.split() for reading in readings) / len(readings)
    return Reading(text, best.confidence * (1 + agreement) / 2)


def without_spaces(text: str) -> str:
    return "".join(text.split())


def _weight(reading: Reading) -> float:
    """Confidences lie close together near 1, and the power spreads them."""
    return reading.confidence**4


def _heaviest(chars: Sequence[str], weights: Sequence[float]) -> str:
    totals: dict[str, float] = defaultdict(float)
    for char, weight in zip(chars, weights, strict=True):
        totals[char] += weight
    return max(totals, key=lambda char: totals[char])
