"""A random sample of documents or sentences for review. The others are excluded as not in the sample.

The exclusions are all that is stored. Where there are any, a draw only adds to the sample, so no draft or review is
wasted, and asking for the same size again changes nothing.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil

from django.db.models import Count, Max, Q, Sum

from annotation import gate
from annotation.models import Exclusion
from annotation.reviewing import bulk_exclusions
from annotation.reviewing.bulk_exclusions import Documents
from corpus.base.errors import Conflict
from corpus.base.i18n import _
from corpus.models import Project
from corpus.text.characters import content

REASON = Exclusion.Reason.NOT_SAMPLED


@dataclass(frozen=True, slots=True)
class SampleDesign:
    size: int  # of the whole sample, with what is in it already
    is_share: bool = False  # the size is in percent
    by_document: bool = False
    seed: int = 0
    min_characters: int = 0  # a shorter sentence is not drawn; whole documents are drawn regardless


@dataclass(frozen=True, slots=True)
class CurrentSample:
    size: int  # in sentences
    left_out: int
    stamp: str  # changes with the sample, and with the documents that it would be drawn from


@dataclass(frozen=True, slots=True)
class SamplePlan:
    """`population`, `kept` and `drawn` count documents or sentences, as the design does."""

    current: CurrentSample
    population: int
    wanted: int
    kept: int  # in the sample whatever the draw
    drawn: int
    sentences: int  # in the sample afterwards
    leaving: list[int]  # the ids of sentences
    returning: list[int]

    @property
    def size(self) -> int:
        return self.kept + self.drawn


@dataclass(slots=True)
class Unit:
    """A document or a sentence, which is drawn as a whole."""

    in_review: list[int] = field(default_factory=list)
    left_out: list[int] = field(default_factory=list)
    has_work: bool = False  # or is held
    too_short: bool = False


def current(project: Project, documents: Documents) -> CurrentSample:
    left_out = bulk_exclusions.in_force(project, documents, REASON).aggregate(n=Count("pk"), ids=Sum("pk", default=0))
    scope = gate.documents(project) if documents is None else gate.documents(project).filter(pk__in=documents)
    imported = scope.aggregate(n=Count("pk"), newest=Max("pk", default=0))
    size = bulk_exclusions.within(gate.sentences(project), documents).filter(exclusion=None).count()
    return CurrentSample(size, left_out["n"], "-".join(map(str, (*left_out.values(), *imported.values()))))


def plan(project: Project, documents: Documents, design: SampleDesign) -> SamplePlan:
    """What `draw` would do now."""
    sample = current(project, documents)
    units = _units(project, documents, design)
    wanted = ceil(len(units) * design.size / 100) if design.is_share else design.size
    kept, candidates = [], []
    for key, unit in units.items():
        stays = not unit.left_out if sample.left_out else unit.has_work
        if stays:
            kept.append(key)
        elif not unit.too_short:
            candidates.append(key)
    candidates.sort(key=lambda key: hashlib.sha256(f"sample:{design.seed}:{key}".encode()).digest())
    drawn = candidates[: max(wanted - len(kept), 0)]
    chosen = {*kept, *drawn}
    leaving = []
    if not sample.left_out:
        leaving = [pk for key, unit in units.items() if key not in chosen for pk in unit.in_review]
    returning = sorted(pk for key in drawn for pk in units[key].left_out)
    sentences = sample.size - len(leaving) + len(returning)
    return SamplePlan(sample, len(units), wanted, len(kept), len(drawn), sentences, leaving, returning)


def draw(project: Project, documents: Documents, design: SampleDesign, shown_stamp: str) -> tuple[int, int]:
    """Draws or enlarges the sample. Returns how many sentences left review, and how many returned to it."""

    def check() -> None:
        _require_as_shown(current(project, documents), shown_stamp)

    planned = plan(project, documents, design)
    _require_as_shown(planned.current, shown_stamp)
    left_count = bulk_exclusions.set_aside(project, planned.leaving, REASON, check)
    back_count, _still_excluded = bulk_exclusions.bring_back(project, planned.returning, REASON, check)
    return left_count, back_count


def end(project: Project, documents: Documents, shown_stamp: str) -> tuple[int, int]:
    """Returns what bulk_exclusions.bring_back does."""

    def check() -> None:
        _require_as_shown(current(project, documents), shown_stamp)

    left_out = bulk_exclusions.in_force(project, documents, REASON).values_list("sentence", flat=True)
    return bulk_exclusions.bring_back(project, sorted(left_out), REASON, check)


def _require_as_shown(sample: CurrentSample, shown_stamp: str) -> None:
    if sample.stamp != shown_stamp:
        raise Conflict(_("The sample or the documents have changed since you opened this page, so nothing was done."))


def _units(project: Project, documents: Documents, design: SampleDesign) -> dict[str, Unit]:
    """By a key made of names and text, so that the same files and seed give the same sample in any project."""
    units: dict[str, Unit] = defaultdict(Unit)
    for document_key, sentence_key, row in _keyed_sentences(project, documents):
        unit = units[document_key if design.by_document else sentence_key]
        if row.excluded:
            unit.left_out.append(row.pk)
        else:
            unit.in_review.append(row.pk)
            unit.has_work = unit.has_work or row.worked_on or row.held
        unit.too_short = not design.by_document and len(content(row.spoken_text)) < design.min_characters
    return units


def _keyed_sentences(project: Project, documents: Documents) -> Iterator[tuple[str, str, bulk_exclusions.Standing]]:
    """Those that are in review, or would be without a sample. Equal names and equal texts are numbered."""
    seen: Counter[str] = Counter()

    def numbered(key: str) -> str:
        seen[key] += 1
        return f"{seen[key]}:{key}"

    document_keys = {
        pk: numbered(name) for pk, name in gate.documents(project).order_by("pk").values_list("pk", "name")
    }
    sentences = gate.sentences(project).filter(Q(exclusion=None) | Q(exclusion__reason=REASON))
    for row in bulk_exclusions.standings(project, bulk_exclusions.within(sentences, documents).in_order()):
        # A document that was imported a moment ago has no key, and changes the stamp.
        if row.document in document_keys and not (row.excluded and row.context_speaker):
            document_key = document_keys[row.document]
            yield document_key, numbered(f"{document_key}\n{row.spoken_text}"), row
