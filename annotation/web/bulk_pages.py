"""The sentences of an action on many, as its preview and its page list them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.http import QueryDict

from annotation import gate
from annotation.bulk import actions, amending
from annotation.models import BulkAction
from annotation.repairing import lineage
from annotation.sentences import listing
from annotation.sentences.listing import SentenceRow
from annotation.text import patterns
from annotation.text.patterns import Hit
from corpus.accounts.access import ProjectRequest
from corpus.text.records import Answer


@dataclass(frozen=True, slots=True)
class Stretch:
    """A part of a rewrite. A hit has a tick."""

    text: str
    new: str = ""
    tick: str = ""


@dataclass(slots=True)
class PreviewRow:
    row: SentenceRow
    stale: bool  # it has changed since the preview was made, and will be left alone
    relabelled: Answer | None = None
    rewrites: list[list[Stretch]] = field(default_factory=list)  # of a replacement: the final, then its alternatives

    @property
    def ticks(self) -> list[str]:
        if self.stale:
            return []
        hit_ticks = [stretch.tick for rewrite in self.rewrites for stretch in rewrite if stretch.tick]
        return hit_ticks or [str(self.row.pk)]


def rows(request: ProjectRequest, ids: Sequence[int]) -> list[SentenceRow]:
    """Without those whose consent is withdrawn. One that a repair has replaced is shown by its successor."""
    project = request.project
    current = set(gate.counted(project).filter(pk__in=ids).values_list("pk", flat=True))
    successors = (lineage.open_successor(project, pk) for pk in ids if pk not in current)
    current.update(state.pk for state in successors if state)
    return listing.rows(project, request.user, request.role, list(current))


def preview_rows(request: ProjectRequest, action: BulkAction, ids: Sequence[int]) -> list[PreviewRow]:
    operation = actions.operation_of(action)
    stamps = actions.planned_stamps(action)
    targets = {target.pk: target for target in actions.read(operation, ids)}
    shown = []
    for row in rows(request, ids):
        target = targets.get(row.pk)
        if target is None or operation.stamp(target) != stamps[row.pk]:
            shown.append(PreviewRow(row, stale=True))
            continue
        item = PreviewRow(row, stale=False)
        if isinstance(operation, amending.Relabel) and row.answer:
            item.relabelled = operation.relabelled(row.answer)
        elif isinstance(operation, amending.Replace):
            references = operation.references(target)
            item.rewrites = [
                _stretches(answer.written_text, operation.hits_in(pk)) for pk, answer in references.items()
            ]
        shown.append(item)
    return shown


def _stretches(written: str, hits: Mapping[str, Hit]) -> list[Stretch]:
    tick_of = {hit: tick for tick, hit in hits.items()}
    parts = patterns.stretches(written, tick_of)
    return [Stretch(text, hit.new, tick_of[hit]) if hit else Stretch(text) for text, hit in parts]


def posted_unticked(fields: QueryDict) -> set[str]:
    """A preview's page carries what was unticked on its other pages, and the ticks that it offered itself."""
    offered = set(fields.get("offered", "").split())
    elsewhere = set(fields.get("unticked", "").split()) - offered
    unticked = elsewhere | (offered - set(fields.getlist("tick")))
    return {tick for tick in unticked if actions.TICK.fullmatch(tick)}
