"""The actions that change finals. Each adds a ruling that is marked `in_bulk`, and undoing marks that as undone."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from django.utils import timezone

from annotation import answers, gate
from annotation.answers import Entry
from annotation.bulk.operation import Obstacle, Operation, row_ids
from annotation.bulk.targets import Target
from annotation.models import Annotation, BulkAction, BulkChange, Kind, SentenceState
from annotation.sentences import states
from annotation.text import patterns
from annotation.text.patterns import Hit, Pattern
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.models import User
from corpus.projects import guidelines
from corpus.projects.label_names import label_name
from corpus.text.records import Answer, AppliedLabel, clean_form_text
from corpus.text.schemes import LabelSpec

MOST_HITS = 50  # in one sentence; each is a field of the preview's form


class Amend(Operation):
    batch_size = 50  # each new answer is checked, as a saved one is

    def __init__(self, action: BulkAction) -> None:
        super().__init__(action)
        self._labels: dict[int, tuple[AppliedLabel, ...]] = {}

    def explanation(self) -> str:
        return _(
            "Each gets a new final under your name, marked as changed in bulk. It counts as neither a review nor a "
            "ruling on the reviewers' work."
        )

    @abstractmethod
    def amended(self, target: Target) -> Answer:
        """The answer that is to take the final's place."""

    def prepare(self, targets: Sequence[Target]) -> None:
        final_ids = [target.final for target in targets if target.final]
        self._labels = answers.labels_where(self.project.scheme, annotation__in=final_ids)

    def final(self, target: Target) -> Answer:
        return Answer(target.written or "", self._labels.get(target.final or 0, ()), bool(target.labelled))

    def obstacle(self, target: Target) -> Obstacle | None:
        if not target.final:
            return Obstacle.NO_FINAL
        if self.amended(target) == self.final(target):
            return Obstacle.UNCHANGED
        return Obstacle.GOLD if target.gold else None

    def basis_for_undo(self, target: Target) -> tuple[object, ...]:
        return target.work

    def apply(self, locked: Sequence[SentenceState], targets: Sequence[Target]) -> list[BulkChange]:
        scheme = self.project.scheme
        guideline_version = guidelines.version(self.project)
        finals = Annotation.unfiltered.select_related("shown_draft").prefetch_related("shown_draft__labels")
        old_finals = finals.in_bulk([target.final for target in targets])
        entries: list[Entry] = []
        for target in targets:
            old = old_finals[target.final]
            answer = self.amended(target)
            draft = old.shown_draft
            ruling = Annotation(
                sentence_id=target.pk,
                kind=Kind.RULING,
                in_bulk=True,
                author=self.action.author,
                parent_id=old.parent_id if old.in_bulk else old.pk,
                # The final still began from that draft, but may no longer be the draft untouched.
                shown_draft=draft,
                outcome=answers.outcome(answers.answer_of(draft, scheme), answer) if draft else "",
                guideline_version=guideline_version,
            )
            entries.append((ruling, answer))
        states.append_to_each(self.project, self.action.author, locked, entries)
        return [BulkChange(sentence_id=ruling.sentence_id, row_id=ruling.pk) for ruling, _answer in entries]

    def undo(self, user: User, locked: Sequence[SentenceState], changes: Sequence[BulkChange]) -> None:
        rulings = Annotation.unfiltered.filter(pk__in=row_ids(changes))
        rulings.update(undone_by=user, undone_at=timezone.now())
        states.derive_statuses(locked, self.project.scheme)


class Relabel(Amend):
    """Takes one label off, puts one on, or both. With both, the new one keeps the old one's spans and notes."""

    @property
    def old(self) -> LabelSpec | None:
        return self.project.scheme.by_id.get(self.options["old_label"])

    @property
    def new(self) -> LabelSpec | None:
        return self.project.scheme.by_id.get(self.options["new_label"])

    def description(self) -> str:
        if self.old and self.new:
            return _("Change the label {old} to {new}", old=label_name(self.old), new=label_name(self.new))
        if self.old:
            return _("Remove the label {label}", label=label_name(self.old))
        return _("Add the label {label}", label=label_name(self.new))

    def amended(self, target: Target) -> Answer:
        final = self.final(target)
        old, new = self.old, self.new
        labels = [label for label in final.labels if not (old and label.code == old.code)]
        if old and new:
            labels += [replace(label, code=new.code) for label in final.labels if label.code == old.code]
        elif new:
            labels.append(AppliedLabel(new.code))
        return replace(final, labels=self.project.scheme.tidy(labels))

    def obstacle(self, target: Target) -> Obstacle | None:
        # One label on such a final would claim that the others had been ruled out.
        return Obstacle.UNLABELLED if target.final and not target.labelled else super().obstacle(target)

    def basis(self, target: Target) -> tuple[object, ...]:
        """With the labels as they are now, since either may be merged into another or retired."""
        return (*target.work, *(label and (label.id, label.retired) for label in (self.old, self.new)))


class Replace(Amend):
    """A label's spans lie in the spoken text, so they stay as they are."""

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern(self.action.find, self.options["regex"])

    @cached_property
    def unticked(self) -> set[str]:
        return set(self.action.unticked)

    def description(self) -> str:
        old, new = (excerpt(gate.remark(self.project, text)) for text in (self.action.find, self.action.replacement))
        return _("Replace “{old}” with “{new}” in rewrites", old=old, new=new)

    def prepare(self, targets: Sequence[Target]) -> None:
        super().prepare(targets)
        self._hits = {target.pk: self._find(target.written) for target in targets if target.written}

    def _find(self, written: str) -> list[Hit]:
        hits = self.pattern.hits(written, self.action.replacement)
        return [hit for hit in hits if not patterns.is_made(written, hit)]

    def hits(self, target: Target) -> dict[str, Hit]:
        """By the value of each one's tick."""
        return {f"{target.pk}:{number}": hit for number, hit in enumerate(self._hits.get(target.pk, ()))}

    def is_ticked(self, target: Target, unticked: set[str]) -> bool:
        hits = self.hits(target)
        return not (hits and unticked.issuperset(hits))

    def amended(self, target: Target) -> Answer:
        final = self.final(target)
        ticked = [hit for value, hit in self.hits(target).items() if value not in self.unticked]
        if not ticked:
            return final
        return replace(final, written_text=patterns.replaced(final.written_text, ticked).strip())

    def obstacle(self, target: Target) -> Obstacle | None:
        if obstacle := super().obstacle(target):
            return obstacle
        if len(self.hits(target)) > MOST_HITS:
            return Obstacle.TOO_MANY_HITS
        written = self.amended(target).written_text
        try:
            if not clean_form_text(written):
                return Obstacle.INVALID
        except Refusal:
            return Obstacle.INVALID
        withheld = gate.withheld_passages(self.project)
        return Obstacle.QUOTES_WITHHELD if withheld.are_in(written, f"{target.spoken}\n{target.written}") else None

    def basis(self, target: Target) -> tuple[object, ...]:
        """With the hits, since an erasure may change the stored text to find, or its replacement."""
        return (*target.work, *self.hits(target).values())
