"""All that a project knows of a document and its sentences beyond their text, as the full format carries it.

People are usernames, and one annotation points to another by its place in the list.

A field's alias is its key in exported files, and never changes. A new field needs a default, since older files lack it.
"""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from annotated_types import Interval, Len, Predicate
from pydantic import AwareDatetime, Field

from corpus.text.timestamps import LATEST_MS

OLDEST = 130
LONGEST_CHECK_KIND = 40

Count = Annotated[int, Interval(ge=0, lt=2**31)]
Person = Annotated[str, Len(1, 150), Predicate(str.isprintable)]
Span = Annotated[tuple[Count, ...], Len(2, 2)]
Age = Annotated[int, Interval(ge=0, le=OLDEST)]
Seconds = Annotated[float, Interval(ge=0, le=LATEST_MS / 1000)]
# Not a fixed list, since the file may come from an installation with other checks.
CheckKind = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=LONGEST_CHECK_KIND)]
AnnotationKind = Literal["draft", "review", "proposal", "check", "practice", "verdict", "variant"]
ExclusionReason = Literal[
    "filler", "incomplete", "needs_context", "too_short", "context_only", "not_sampled", "sensitive"
]


@dataclass(frozen=True, slots=True)
class DocumentMetadata:
    """The fields of COAS2W Tables 2 and 8, and the consent or licence."""

    source: Annotated[str, Field(alias="source")] = ""
    uploader: Annotated[str, Field(alias="uploader")] = ""
    duration_s: Annotated[Seconds | None, Field(alias="duration_s")] = None
    topics: Annotated[tuple[str, ...], Field(alias="topics")] = ()
    age: Annotated[Age | None, Field(alias="age")] = None
    gender: Annotated[Literal["", "female", "male", "other"], Field(alias="gender")] = ""
    region: Annotated[str, Field(alias="region")] = ""
    consent: Annotated[Literal["", "given", "withdrawn"], Field(alias="consent")] = ""
    licence: Annotated[str, Field(alias="licence")] = ""
    note: Annotated[str, Field(alias="note")] = ""
    # Their sentences stand as context, and are not reviewed.
    context_speakers: Annotated[tuple[str, ...], Field(alias="context_speakers")] = ()
    # The speech recognition model that made the text, and whether a person has checked all of it against the recording.
    recogniser: Annotated[str, Len(0, 1_000), Field(alias="recogniser")] = ""
    proofread: Annotated[bool, Field(alias="proofread")] = False


@dataclass(frozen=True, slots=True)
class DocumentInfo:
    """A document without its sentences. Documents that share a split form a `family`, named after the first."""

    name: Annotated[str, Len(1, 1_000), Field(alias="name")]
    about: Annotated[DocumentMetadata, Field(alias="about")] = DocumentMetadata()
    standalone: Annotated[bool, Field(alias="standalone")] = False
    numbered: Annotated[bool, Field(alias="numbered")] = False
    family: Annotated[str, Field(alias="family")] = ""
    # A random id that the parts and versions of one transcript share.
    transcript: Annotated[str, Len(0, 64), Predicate(str.isascii), Field(alias="transcript")] = ""
    summary: Annotated[str, Len(0, 5_000), Field(alias="summary")] = ""
    summary_model: Annotated[str, Len(0, 1_000), Field(alias="summary_model")] = ""


@dataclass(frozen=True, slots=True)
class LabelEntry:
    label: Annotated[str, Field(alias="label")]
    name: Annotated[str, Field(alias="name")] = ""
    start: Annotated[Count | None, Field(alias="start")] = None
    end: Annotated[Count | None, Field(alias="end")] = None
    note: Annotated[str, Field(alias="note")] = ""


@dataclass(frozen=True, slots=True)
class AlertEntry:
    kind: Annotated[CheckKind, Field(alias="kind")]
    spoken: Annotated[Span | None, Field(alias="spoken")] = None
    written: Annotated[Span | None, Field(alias="written")] = None


@dataclass(frozen=True, slots=True)
class AnnotationEntry:
    kind: Annotated[AnnotationKind, Field(alias="kind")]
    written_text: Annotated[str, Len(1, 5_000), Field(alias="written_text")]
    labels: Annotated[tuple[LabelEntry, ...], Field(alias="labels")]
    created_at: Annotated[AwareDatetime, Field(alias="created_at")]
    labelled: Annotated[bool, Field(alias="labelled")] = True
    author: Annotated[Person | None, Field(alias="author")] = None
    asked_by: Annotated[Person | None, Field(alias="asked_by")] = None
    drafter: Annotated[str, Len(0, 70), Field(alias="drafter")] = ""
    model: Annotated[str, Field(alias="model")] = ""
    prompt_version: Annotated[Count | None, Field(alias="prompt_version")] = None
    context_cut: Annotated[bool, Field(alias="context_cut")] = False
    file_name: Annotated[str, Field(alias="file_name")] = ""
    parent: Annotated[Count | None, Field(alias="parent")] = None
    shown_draft: Annotated[Count | None, Field(alias="shown_draft")] = None
    outcome: Annotated[Literal["", "accepted", "relabelled", "rewritten"], Field(alias="outcome")] = ""
    independent: Annotated[bool, Field(alias="independent")] = False
    draft_seen: Annotated[bool, Field(alias="draft_seen")] = False
    from_earlier_answer: Annotated[bool, Field(alias="from_earlier_answer")] = False
    guideline_version: Annotated[Count | None, Field(alias="guideline_version")] = None
    questions: Annotated[tuple[bool, ...], Field(alias="questions")] = ()
    all_right: Annotated[bool, Field(alias="all_right")] = False
    # A ruling's: the other versions that it keeps as references.
    alternatives: Annotated[tuple[Count, ...], Field(alias="alternatives")] = ()
    spot_check: Annotated[bool, Field(alias="spot_check")] = False
    seconds: Annotated[float | None, Field(alias="seconds")] = None
    alerts: Annotated[tuple[AlertEntry, ...], Field(alias="alerts")] = ()
    # A ruling that was made on many finals at once. Its parent is the final that people arrived at one by one.
    in_bulk: Annotated[bool, Field(alias="in_bulk")] = False
    undone_by: Annotated[Person | None, Field(alias="undone_by")] = None
    undone_at: Annotated[AwareDatetime | None, Field(alias="undone_at")] = None


@dataclass(frozen=True, slots=True)
class ActionEntry:
    """A comment, a reopening, or the choice of a gold sentence."""

    author: Annotated[Person, Field(alias="author")]
    created_at: Annotated[AwareDatetime | None, Field(alias="created_at")] = None
    text: Annotated[str, Field(alias="text")] = ""


@dataclass(frozen=True, slots=True)
class ReopeningEntry(ActionEntry):
    undone_by: Annotated[Person | None, Field(alias="undone_by")] = None
    undone_at: Annotated[AwareDatetime | None, Field(alias="undone_at")] = None


@dataclass(frozen=True, slots=True)
class ThreadEntry:
    reason: Annotated[Literal["labels", "rewrite", "transcript", "guideline", "other"], Field(alias="reason")]
    raised_by: Annotated[Person, Field(alias="raised_by")]
    created_at: Annotated[AwareDatetime, Field(alias="created_at")]
    closed_by: Annotated[Person | None, Field(alias="closed_by")] = None
    closed_at: Annotated[AwareDatetime | None, Field(alias="closed_at")] = None
    comments: Annotated[tuple[ActionEntry, ...], Field(alias="comments")] = ()


@dataclass(frozen=True, slots=True)
class ExclusionEntry:
    reason: Annotated[ExclusionReason, Field(alias="reason")]
    created_at: Annotated[AwareDatetime, Field(alias="created_at")]
    author: Annotated[Person | None, Field(alias="author")] = None
    lifted_by: Annotated[Person | None, Field(alias="lifted_by")] = None
    lifted_at: Annotated[AwareDatetime | None, Field(alias="lifted_at")] = None


@dataclass(frozen=True, slots=True)
class SettlementEntry:
    """The rule's choice among the reviews up to `last_review`."""

    chosen: Annotated[Count, Field(alias="chosen")]
    last_review: Annotated[Count, Field(alias="last_review")]
    created_at: Annotated[AwareDatetime, Field(alias="created_at")]
    sampled: Annotated[bool, Field(alias="sampled")] = False
    recalled_by: Annotated[Person | None, Field(alias="recalled_by")] = None
    recalled_at: Annotated[AwareDatetime | None, Field(alias="recalled_at")] = None


@dataclass(frozen=True, slots=True)
class SentenceHistory:
    # The id and the context that the imported row had.
    imported_fields: Annotated[dict[str, Any], Field(alias="given")] = field(default_factory=dict)
    split_given: Annotated[bool, Field(alias="side_given")] = False
    status: Annotated[str, Field(alias="status")] = ""  # for readers; an import derives it again from the rest
    annotations: Annotated[tuple[AnnotationEntry, ...], Field(alias="judgements")] = ()
    threads: Annotated[tuple[ThreadEntry, ...], Field(alias="threads")] = ()
    exclusions: Annotated[tuple[ExclusionEntry, ...], Field(alias="exclusions")] = ()
    reopenings: Annotated[tuple[ReopeningEntry, ...], Field(alias="reopenings")] = ()
    settlements: Annotated[tuple[SettlementEntry, ...], Field(alias="settlements")] = ()
    gold: Annotated[ActionEntry | None, Field(alias="gold")] = None
    draft: Annotated[Count | None, Field(alias="draft")] = None
    draft_failure: Annotated[str, Field(alias="draft_failure")] = ""
    set_aside: Annotated[Count, Field(alias="set_aside")] = 0  # how many of the first annotations a reopening set aside
    passed: Annotated[tuple[Person, ...], Field(alias="passed")] = ()
    wanted: Annotated[int, Interval(ge=1, le=100), Field(alias="wanted")] = 1
    blind: Annotated[bool, Field(alias="blind")] = False
    second_round: Annotated[bool, Field(alias="second_round")] = False
    peers_revealed: Annotated[bool, Field(alias="unveiled")] = False
    hidden_again_at: Annotated[AwareDatetime | None, Field(alias="hidden_again_at")] = None

    @property
    def people(self) -> set[str]:
        """Every username in the history."""
        names: list[str | None] = [*self.passed, *(settlement.recalled_by for settlement in self.settlements)]
        for reopening in self.reopenings:
            names += (reopening.author, reopening.undone_by)
        if self.gold:
            names.append(self.gold.author)
        for annotation in self.annotations:
            names += (annotation.author, annotation.asked_by, annotation.undone_by)
        for exclusion in self.exclusions:
            names += (exclusion.author, exclusion.lifted_by)
        for thread in self.threads:
            names += (thread.raised_by, thread.closed_by, *(comment.author for comment in thread.comments))
        return {name for name in names if name}
