"""All that a project knows of a document and its sentences beyond their text, as the full format carries it.

People are usernames, and one judgement points to another by its place in the list.
"""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from annotated_types import Interval, Len, Predicate
from pydantic import AwareDatetime

from corpus.clock import LATEST_MS

OLDEST = 130

Count = Annotated[int, Interval(ge=0, lt=2**31)]
Person = Annotated[str, Len(1, 150), Predicate(str.isprintable)]
Span = Annotated[tuple[Count, ...], Len(2, 2)]


@dataclass(frozen=True, slots=True)
class About:
    """The fields of COAS2W Tables 2 and 8, and the consent or licence."""

    source: str = ""
    uploader: str = ""
    duration_s: Annotated[float, Interval(ge=0, le=LATEST_MS / 1000)] | None = None
    topics: tuple[str, ...] = ()
    age: Annotated[int, Interval(ge=0, le=OLDEST)] | None = None
    gender: Literal["", "female", "male", "other"] = ""
    region: str = ""
    consent: Literal["", "given", "withdrawn"] = ""
    licence: str = ""
    note: str = ""
    # Their sentences stand as context, and are not reviewed.
    context_speakers: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Facts:
    """Of a document. Its `family` is named after the first of the documents that split together with it."""

    name: Annotated[str, Len(1, 1_000)]
    about: About = About()
    standalone: bool = False
    numbered: bool = False
    family: str = ""


@dataclass(frozen=True, slots=True)
class Label:
    label: str
    name: str = ""
    start: Count | None = None
    end: Count | None = None
    note: str = ""


@dataclass(frozen=True, slots=True)
class Alert:
    kind: Literal["number", "negation", "name", "borrowed", "labels"]
    spoken: Span | None = None
    written: Span | None = None


@dataclass(frozen=True, slots=True)
class Judgement:
    kind: Literal["draft", "review", "proposal", "check", "practice", "verdict"]
    written_text: Annotated[str, Len(1, 5_000)]
    labels: tuple[Label, ...]
    created_at: AwareDatetime
    labelled: bool = True
    author: Person | None = None
    asked_by: Person | None = None
    drafter: Annotated[str, Len(0, 70)] = ""
    model: str = ""
    prompt_version: Count | None = None
    context_cut: bool = False
    file_name: str = ""
    parent: Count | None = None
    shown_draft: Count | None = None
    outcome: Literal["", "accepted", "relabelled", "rewritten"] = ""
    independent: bool = False
    guideline_version: Count | None = None
    questions: tuple[bool, ...] = ()
    all_right: bool = False
    spot_check: bool = False
    seconds: float | None = None
    alerts: tuple[Alert, ...] = ()


@dataclass(frozen=True, slots=True)
class Act:
    """A comment, a reopening, or the choice of a gold sentence."""

    author: Person
    created_at: AwareDatetime | None = None
    text: str = ""


@dataclass(frozen=True, slots=True)
class Thread:
    reason: Literal["labels", "rewrite", "transcript", "guideline", "other"]
    raised_by: Person
    created_at: AwareDatetime
    closed_by: Person | None = None
    closed_at: AwareDatetime | None = None
    comments: tuple[Act, ...] = ()


@dataclass(frozen=True, slots=True)
class Exclusion:
    reason: Literal["filler", "incomplete", "needs_context", "too_short", "context_only", "sensitive"]
    created_at: AwareDatetime
    author: Person | None = None
    lifted_by: Person | None = None
    lifted_at: AwareDatetime | None = None


@dataclass(frozen=True, slots=True)
class Dossier:
    given: dict[str, Any] = field(default_factory=dict)  # the id and the context that the imported row had
    side_given: bool = False
    status: str = ""  # for readers; an import derives it again from the rest
    judgements: tuple[Judgement, ...] = ()
    threads: tuple[Thread, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()
    reopenings: tuple[Act, ...] = ()
    gold: Act | None = None
    draft: Count | None = None
    draft_failure: str = ""
    set_aside: Count = 0  # how many of the first judgements a reopening set aside
    passed: tuple[Person, ...] = ()
    wanted: Annotated[int, Interval(ge=1, le=100)] = 1
    blind: bool = False
    second_round: bool = False
    unveiled: bool = False
    hidden_again_at: AwareDatetime | None = None

    @property
    def people(self) -> set[str]:
        names = [*self.passed, self.gold and self.gold.author, *(act.author for act in self.reopenings)]
        names += (name for one in self.judgements for name in (one.author, one.asked_by))
        names += (name for one in self.exclusions for name in (one.author, one.lifted_by))
        for thread in self.threads:
            names += (thread.raised_by, thread.closed_by, *(comment.author for comment in thread.comments))
        return {name for name in names if name}
