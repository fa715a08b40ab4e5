"""The actions that change what happens to sentences next, and leave their answers as they are."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from django.utils import timezone

from annotation import gate
from annotation.bulk.operation import Obstacle, Operation, held_up_as_right, row_ids
from annotation.bulk.targets import Target
from annotation.documents import context_speakers
from annotation.models import (
    BulkAction,
    BulkChange,
    Exclusion,
    Flag,
    Notice,
    Reopening,
    ReviewPass,
    SentenceState,
    Status,
)
from annotation.reviewing import bulk_exclusions, discussion, exclusions, lead_actions
from annotation.reviewing.reviews import Ticket
from annotation.sentences import states
from corpus.accounts.access import users_with_role
from corpus.base.errors import Conflict
from corpus.base.i18n import _
from corpus.models import Role, User

RUNS_AT_ONCE = 10


class Exclude(Operation):
    """An open flag stays open under the exclusion, so that undoing brings its discussion back."""

    def description(self) -> str:
        return _("Exclude as: {reason}", reason=Exclusion.Reason(self.options["reason"]).label)

    def explanation(self) -> str:
        return _("They leave review and releases, and stay as their neighbours' context. Their answers are kept.")

    def obstacle(self, target: Target) -> Obstacle | None:
        if target.exclusion:
            return Obstacle.EXCLUDED
        return held_up_as_right(target)

    def apply(self, locked: Sequence[SentenceState], targets: Sequence[Target]) -> list[BulkChange]:
        restored = context_speakers.restored_among(self.project, [state.pk for state in locked])
        rows = Exclusion.objects.bulk_create(
            Exclusion(sentence_id=state.pk, reason=self.options["reason"], author=self.action.author)
            for state in locked
        )
        bulk_exclusions.apply_exclusions(self.project, [state.pk for state in locked])
        bulk_exclusions.close_empty_runs({state.run_id for state in locked})
        return [
            BulkChange(
                sentence_id=state.pk, row_id=row.pk, before={"status": state.status, "restored": state.pk in restored}
            )
            for state, row in zip(locked, rows, strict=True)
        ]

    def undo(self, user: User, locked: Sequence[SentenceState], changes: Sequence[BulkChange]) -> None:
        ids = [state.pk for state in locked]
        rows = Exclusion.objects.filter(pk__in=row_ids(changes))
        rows.update(lifted_by=user, lifted_at=timezone.now())
        in_review = [change.sentence_id for change in changes if change.before["status"] == Status.OPEN]
        bulk_exclusions.follow_run_plans(self.project, in_review)
        bulk_exclusions.apply_exclusions(self.project, ids)
        self.after_lifting(ids)
        not_restored = [change.sentence_id for change in changes if not change.before.get("restored")]
        context_speakers.apply_to(self.project, not_restored)

    def after_lifting(self, ids: Sequence[int]) -> None:
        """What else follows for these sentences."""


class Withhold(Exclude):
    """Excludes as sensitive. Nothing stands in the way of that, neither gold nor work done since the preview."""

    # The whole project is searched for each sentence's copies, and nobody can save meanwhile.
    batch_size = 1
    most_sentences = 500

    def explanation(self) -> str:
        return _(
            "They are withheld from reviewers, models and releases. So is any sentence that copies or quotes one of "
            "them, although it is not listed here."
        )

    def obstacle(self, target: Target) -> Obstacle | None:
        is_withheld = gate.is_sensitive(target.exclusion_reason) and not target.withheld_original
        return Obstacle.EXCLUDED if is_withheld else None

    def basis(self, target: Target) -> tuple[object, ...]:
        return ()

    def basis_for_undo(self, target: Target) -> tuple[object, ...]:
        return (target.exclusion,)

    def apply(self, locked: Sequence[SentenceState], targets: Sequence[Target]) -> list[BulkChange]:
        changes = super().apply(locked, targets)
        for state in locked:
            exclusions.withhold_copies(self.project, state.pk)
        return changes

    def after_lifting(self, ids: Sequence[int]) -> None:
        exclusions.release_copies(self.project, ids)


class Reopen(Operation):
    RESTORED_FIELDS = ("set_aside_up_to", "wanted", "peers_revealed", "blind", "draft_exposed")

    def description(self) -> str:
        return _("Reopen")

    def explanation(self) -> str:
        return _("They return for review. Their answers stay in the history, and no longer make a final.")

    def obstacle(self, target: Target) -> Obstacle | None:
        if target.exclusion:
            return Obstacle.EXCLUDED
        if target.status not in lead_actions.DECIDED:
            return Obstacle.UNDECIDED
        return held_up_as_right(target)

    def apply(self, locked: Sequence[SentenceState], targets: Sequence[Target]) -> list[BulkChange]:
        passes = defaultdict(list)
        stored = ReviewPass.objects.filter(state__in=locked).order_by("pk")
        for sentence_id, user_id, slot in stored.values_list("state", "user", "slot"):
            passes[sentence_id].append([user_id, slot])
        changes = []
        for state in locked:
            before = {name: getattr(state, name) for name in self.RESTORED_FIELDS}
            before["hidden_again_at"] = state.hidden_again_at and state.hidden_again_at.isoformat()
            before["second_round"] = state.second_round
            before["passes"] = passes[state.pk]
            changes.append(BulkChange(sentence_id=state.pk, before=before))
        reopenings = lead_actions.reopen_locked(self.project, self.action.author, locked, self.action.comment)
        for change, reopening in zip(changes, reopenings, strict=True):
            change.row_id = reopening.pk
        return changes

    def undo(self, user: User, locked: Sequence[SentenceState], changes: Sequence[BulkChange]) -> None:
        passes = []
        for state, change in zip(locked, changes, strict=True):
            before = change.before
            for name in self.RESTORED_FIELDS:
                setattr(state, name, before[name])
            state.hidden_again_at = before["hidden_again_at"] and datetime.fromisoformat(before["hidden_again_at"])
            # One that was planned for the new reviews goes, and one that has been waived since does not return.
            state.second_round = state.second_round and before["second_round"]
            passes += [ReviewPass(state=state, user_id=user_id, slot=slot) for user_id, slot in before["passes"]]
        ReviewPass.objects.bulk_create(passes)
        reopenings = Reopening.objects.filter(pk__in=row_ids(changes))
        reopenings.update(undone_by=user, undone_at=timezone.now())
        restored_fields = [name for name in self.RESTORED_FIELDS if name not in states.DERIVED_FIELDS]
        states.derive_statuses(locked, self.project.scheme, *restored_fields, "hidden_again_at", "second_round")
        bulk_exclusions.close_empty_runs({state.run_id for state in locked})


class Assign(Operation):
    """Work is handed out by the run, so this assigns each sentence's run."""

    @cached_property
    def assignee(self) -> User | None:
        return User.objects.filter(pk=self.options["assignee"] or 0).first()

    def description(self) -> str:
        return _("Assign to: {name}", name=self.assignee or _("anyone"))

    def explanation(self) -> str:
        return _(
            "Work is handed out in runs of up to 40 consecutive sentences, so each of these takes along whatever else "
            "waits in its run. Someone else who is reviewing such a run loses it. Overlap stays open to all."
        )

    def obstacle(self, target: Target) -> Obstacle | None:
        if target.status != Status.OPEN or target.passes:
            return Obstacle.REVIEWED
        return Obstacle.UNCHANGED if target.assignee == self.options["assignee"] else None

    def basis(self, target: Target) -> tuple[object, ...]:
        return (target.assignee,)

    def apply(self, locked: Sequence[SentenceState], targets: Sequence[Target]) -> list[BulkChange]:
        if self.assignee and not self._member(self.assignee.pk):
            raise Conflict(_("That person is no longer in the project, so nothing more was changed."))
        lead_actions.assign_runs({target.run for target in targets}, self.assignee)
        return [BulkChange(sentence_id=target.pk, before={"assignee": target.assignee}) for target in targets]

    def undo(self, user: User, locked: Sequence[SentenceState], changes: Sequence[BulkChange]) -> None:
        runs_by_assignee = defaultdict(set)
        for state, change in zip(locked, changes, strict=True):
            runs_by_assignee[change.before["assignee"]].add(state.run_id)
        for assignee_id, runs in runs_by_assignee.items():
            lead_actions.assign_runs(runs, self._member(assignee_id))

    def _member(self, user_id: int | None) -> User | None:
        return users_with_role(self.project, Role.REVIEWER).filter(pk=user_id or 0).first()


class RaiseFlags(Operation):
    # Each is a discussion of its own, on which a senior has to rule.
    batch_size = 10
    most_sentences = 1_000

    def description(self) -> str:
        return _("Flag: {reason}", reason=Flag.Reason(self.options["reason"]).label)

    def explanation(self) -> str:
        return _("Each gets a discussion that begins with your comment, and has no final until that is closed.")

    def obstacle(self, target: Target) -> Obstacle | None:
        if target.exclusion:
            return Obstacle.EXCLUDED
        if target.flag:
            return Obstacle.FLAGGED
        return held_up_as_right(target)

    def apply(self, locked: Sequence[SentenceState], targets: Sequence[Target]) -> list[BulkChange]:
        for state in locked:
            discussion.raise_flag(
                self.project, self.action.author, Ticket(state.pk), self.action.comment, reason=self.options["reason"]
            )
        flags = dict(Flag.objects.filter(sentence__state__in=locked, closed_at=None).values_list("sentence", "pk"))
        return [
            BulkChange(sentence_id=state.pk, row_id=flags[state.pk], before={"peers_revealed": state.peers_revealed})
            for state in locked
        ]

    def undo(self, user: User, locked: Sequence[SentenceState], changes: Sequence[BulkChange]) -> None:
        """A sentence that only the flag revealed is hidden again, so that it can still be reviewed independently."""
        for state, change in zip(locked, changes, strict=True):
            discussion.close_flag(state, user)
            if not change.before["peers_revealed"]:
                lead_actions.hide_peers_again(state)
        states.derive_statuses(locked, self.project.scheme, "flag", "hidden_again_at")
        Notice.objects.filter(flag__in=row_ids(changes)).delete()


def exclusion_for(action: BulkAction) -> Operation:
    return Withhold(action) if gate.is_sensitive(action.options["reason"]) else Exclude(action)
