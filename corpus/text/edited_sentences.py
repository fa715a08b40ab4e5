"""A sentence as a person has edited it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class SuggestedFix:
    old: str  # occurs once in the sentence
    new: str  # empty if `old` is not speech


@dataclass(frozen=True, slots=True)
class EditedSentence:
    text: str
    speaker: str = ""
    guess: str = ""  # see corpus.text.speakers
    fixes: tuple[SuggestedFix, ...] = ()  # those that are still to be decided
