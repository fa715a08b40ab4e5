"""The actions that change finals. Each adds a ruling that is marked `in_bulk`, and undoing marks that as undone."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count

from django.utils import timezone

from annotation import answers, gate
from annotation.answers import Entry
from annotation.bulk.operation import Obstacle, Operation, held_up_as_right, row_ids
from annotation.bulk.targets import Target
from annotation.models import Annotation, BulkAction, BulkChange, Kind, SentenceState
from annotation.sentences import alternatives, states
from annotation.text import patterns
from annotation.text.patterns import Hit, Pattern
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.models import User
from corpus.projects import guidelines
from corpus.projects.label_names import label_name
from corpus.text.records import Answer, AppliedLabel, clean_form_text
from corpus.text.schemes import LabelSpec

References = dict[int, Answer]  # by the id of each one's annotation, the final first

MOST_HITS = 50  # in one sentence; each is a field of the preview's form


class Amend(Operation):
    """A sentence's references are its final and the alternatives that a ruling has accepted beside it."""

    batch_size = 50  # each new answer is checked, as a saved one is

    def __init__(self, action: BulkAction) -> None:
        super().__init__(action)
        self._references: dict[int, References] = {}

    def explanation(self) -> str:
        return _(
            "Each gets a new final under your name, marked as changed in bulk. It counts as neither a review nor a "
            "ruling on the reviewers' work."
        )

    @abstractmethod
    def amended(self, target: Target) -> References:
        """Under the same ids, the answers that are to take the references' places."""

    def prepare(self, targets: Sequence[Target]) -> None:
        texts = alternatives.texts_by_id(target.alternatives for target in targets)
        ids = [*(target.final for target in targets if target.final), *texts]
        labels = answers.labels_where(self.project.scheme, annotation__in=ids)
        self._references = {}
        for target in targets:
            references = self._references[target.pk] = {}
            if target.final and target.written:
                references[target.final] = Answer(target.written, labels.get(target.final, ()), bool(target.labelled))
            for pk in target.alternatives or ():
                if pk in texts:
                    references[pk] = Answer(texts[pk], labels.get(pk, ()))

    def references(self, target: Target) -> References:
        return self._references[target.pk]

    def obstacle(self, target: Target) -> Obstacle | None:
        if not target.final:
            return Obstacle.NO_FINAL
        if self.amended(target) == self.references(target):
            return Obstacle.UNCHANGED
        return held_up_as_right(target)

    def basis_for_undo(self, target: Target) -> tuple[object, ...]:
        return target.work

    def apply(self, locked: Sequence[SentenceState], targets: Sequence[Target]) -> list[BulkChange]:
        scheme = self.project.scheme
        guideline_version = guidelines.version(self.project)
        finals = Annotation.unfiltered.select_related("shown_draft").prefetch_related("shown_draft__labels")
        old_finals = finals.in_bulk([target.final for target in targets])
        entries: list[Entry] = []
        changes = []
        for target in targets:
            old = old_finals[target.final]
            amended = self.amended(target)
            answer = amended.pop(old.pk)
            variant_ids = self._store_variants(target, amended)
            draft = old.shown_draft
            ruling = Annotation(
                sentence_id=target.pk,
                kind=Kind.RULING,
                in_bulk=True,
                author=self.action.author,
                parent_id=old.judged_id,
                alternatives=sorted(variant_ids.get(pk, pk) for pk in amended) or None,
                # The final still began from that draft, but may no longer be the draft untouched.
                shown_draft=draft,
                outcome=answers.outcome(answers.answer_of(draft, scheme), answer) if draft else "",
                guideline_version=guideline_version,
            )
            entries.append((ruling, answer))
            changes.append(BulkChange(sentence_id=target.pk, before={"variants": list(variant_ids.values())}))
        states.append_to_each(self.project, self.action.author, locked, entries)
        for change, (ruling, _answer) in zip(changes, entries, strict=True):
            change.row_id = ruling.pk
        return changes

    def _store_variants(self, target: Target, amended_alternatives: References) -> dict[int, int]:
        """An alternative is someone's review, so a change to it is stored beside it. Returns the new ids by the old."""
        variants = {}
        for pk, answer in amended_alternatives.items():
            if answer != self.references(target)[pk]:
                variants[pk] = Annotation(
                    sentence_id=target.pk, kind=Kind.VARIANT, in_bulk=True, author=self.action.author, parent_id=pk
                )
        answers.append(self.project.scheme, [(variant, amended_alternatives[pk]) for pk, variant in variants.items()])
        return {pk: variant.pk for pk, variant in variants.items()}

    def undo(self, user: User, locked: Sequence[SentenceState], changes: Sequence[BulkChange]) -> None:
        variant_ids = [pk for change in changes for pk in change.before["variants"]]
        added = Annotation.unfiltered.filter(pk__in=[*row_ids(changes), *variant_ids])
        added.update(undone_by=user, undone_at=timezone.now())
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
            return _("Change the label “{old}” to “{new}”", old=label_name(self.old), new=label_name(self.new))
        if self.old:
            return _("Remove the label “{label}”", label=label_name(self.old))
        return _("Add the label “{label}”", label=label_name(self.new))

    def amended(self, target: Target) -> References:
        """The other references go out without labels, so they stay as they are."""
        assert target.final
        references = self.references(target)
        return references | {target.final: self.relabelled(references[target.final])}

    def relabelled(self, final: Answer) -> Answer:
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
    """It changes every reference. A label's spans lie in the spoken text, so they stay as they are."""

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
        self._hits: dict[int, dict[str, Hit]] = {}
        for target in targets:
            ticks = (f"{target.pk}:{number}" for number in count())
            for pk, answer in self.references(target).items():
                self._hits[pk] = {next(ticks): hit for hit in self._find(answer.written_text)}

    def _find(self, written: str) -> list[Hit]:
        hits = self.pattern.hits(written, self.action.replacement)
        return [hit for hit in hits if not patterns.is_made(written, hit)]

    def hits_in(self, reference_id: int) -> dict[str, Hit]:
        """By the value of each one's tick."""
        return self._hits[reference_id]

    def _hits_of(self, target: Target) -> dict[str, Hit]:
        return {tick: hit for pk in self.references(target) for tick, hit in self._hits[pk].items()}

    def is_ticked(self, target: Target, unticked: set[str]) -> bool:
        hits = self._hits_of(target)
        return not (hits and unticked.issuperset(hits))

    def amended(self, target: Target) -> References:
        amended = dict(self.references(target))
        for pk, answer in amended.items():
            if ticked := [hit for tick, hit in self._hits[pk].items() if tick not in self.unticked]:
                amended[pk] = replace(answer, written_text=patterns.replaced(answer.written_text, ticked).strip())
        return amended

    def obstacle(self, target: Target) -> Obstacle | None:
        if obstacle := super().obstacle(target):
            return obstacle
        if len(self._hits_of(target)) > MOST_HITS:
            return Obstacle.TOO_MANY_HITS
        withheld = gate.withheld_passages(self.project)
        for old, new in zip(self.references(target).values(), self.amended(target).values(), strict=True):
            if not _can_be_stored(new.written_text):
                return Obstacle.INVALID
            if withheld.are_in(new.written_text, f"{target.spoken}\n{old.written_text}"):
                return Obstacle.QUOTES_WITHHELD
        return None

    def basis(self, target: Target) -> tuple[object, ...]:
        """With the hits, since an erasure may change the stored text to find, or its replacement."""
        return (*target.work, *self._hits_of(target).values())


def _can_be_stored(written: str) -> bool:
    try:
        return bool(clean_form_text(written))
    except Refusal:
        return False
