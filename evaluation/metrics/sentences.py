"""What is scored: each sentence's reference, and a system's output for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from corpus.base.errors import Refusal
from corpus.text.records import Answer

Tokens = tuple[str, ...]


class TokenEdit(NamedTuple):
    """The source's tokens from `start` up to `end` become `new`."""

    start: int
    end: int
    new: Tokens


@dataclass(frozen=True, slots=True)
class Reference:
    """A test sentence, with one or more right rewrites in `texts`."""

    spoken: str | None
    texts: Sequence[str]
    labels: frozenset[str] | None = None  # None where the sentence was not labelled
    edits: Sequence[frozenset[TokenEdit]] | None = None  # on characters, where an M2 file gives them
    id: str = ""

    @classmethod
    def of(cls, spoken: str, answer: Answer) -> "Reference":
        return cls(spoken, [answer.written_text], _label_codes(answer))


@dataclass(frozen=True, slots=True)
class Output:
    """A system's rewrite of one sentence. With no text it is a failure, which is wrong by every metric."""

    text: str = ""
    labels: frozenset[str] | None = None
    edits: frozenset[TokenEdit] | None = None

    @classmethod
    def of(cls, answer: Answer | Refusal | None) -> "Output":
        if isinstance(answer, Answer):
            return cls(answer.written_text, _label_codes(answer))
        return cls()

    @property
    def failed(self) -> bool:
        return not self.text.strip()


def copy_baseline(references: Sequence[Reference]) -> list[Output]:
    """Each sentence as it was spoken, with no label."""
    return [Output(reference.spoken or "", frozenset()) for reference in references]


def without_spaces(text: str) -> str:
    """Metrics that count characters ignore white space."""
    return "".join(text.split())


def _label_codes(answer: Answer) -> frozenset[str] | None:
    return frozenset(label.code for label in answer.labels) if answer.labelled else None
