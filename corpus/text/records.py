"""The one record type that every reader yields and every writer takes."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.context import Context
from corpus.text.history_schema import SentenceHistory

MAX_SENTENCE = 5_000
MAX_NAME = 200
MAX_ROWS = 1_000_000
MAX_VALUE = 1_000_000
MAX_NESTING = 20
# PostgreSQL cannot store NUL, and UTF-8 cannot encode a lone surrogate.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

Identifier = int | str

TRAIN = "train"
DEV = "dev"
TEST = "test"
SPLITS = (TRAIN, DEV, TEST)


@dataclass(frozen=True, slots=True)
class AppliedLabel:
    """A label on a sentence or, with offsets (code points, half-open), on a span of its spoken text."""

    code: str
    start: int | None = None
    end: int | None = None
    note: str = field(default="", compare=False)  # two people agree on a label whatever they note on it


@dataclass(frozen=True, slots=True)
class Answer:
    written_text: str
    labels: tuple[AppliedLabel, ...] = ()
    # False where a file gave a rewrite and no labels, which is not the same as "no errors".
    labelled: bool = True


@dataclass(frozen=True, slots=True)
class Record:
    spoken_text: str
    line: int = 0
    id: Identifier | None = None
    document: Identifier | None = None
    speaker: str = ""
    role: str = ""  # this and `guess` take the values in corpus.text.speakers
    guess: str = ""
    opens_turn: bool = field(default=False, compare=False)  # a subtitle's dash says that someone else speaks now
    track: str = ""
    start_ms: int | None = None
    end_ms: int | None = None
    context: str | None = None
    answer: Answer | None = None
    annotator: str = ""
    split: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict)
    window: Context | None = None  # in exports only: the context as separate sentences, for prompts
    history: SentenceHistory | None = None
    alternatives: tuple[str, ...] = ()  # in exports only: the rewrites that a ruling accepts beside the answer's

    @property
    def references(self) -> tuple[str, ...]:
        """Each right rewrite once, the answer's first."""
        return tuple(dict.fromkeys((self.answer.written_text, *self.alternatives))) if self.answer else ()


def validate_text(text: str, limit: int, line: int | None = None) -> str:
    """The text itself, if every database and export can hold it."""
    if unstorable := UNSTORABLE.search(text):
        raise Refusal(_("The character U+{code:04X} cannot be stored. Remove it.", code=ord(unstorable[0])), line)
    if len(text) > limit:
        raise Refusal(_("A text of {n:,} characters is over the limit of {limit:,}.", n=len(text), limit=limit), line)
    return text


def clean_form_text(text: str, limit: int = MAX_SENTENCE) -> str:
    """Text from a form, as it is stored."""
    # A browser sends U+FFFD in place of half a character.
    if "\ufffd" in text:
        raise Refusal(_("The character U+{code:04X} cannot be stored. Remove it.", code=0xFFFD))
    return validate_text(re.sub("\r\n?", "\n", text).strip(), limit)


def new_transcript_id() -> str:
    return secrets.token_hex(8)
