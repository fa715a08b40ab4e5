"""Where each sentence stands, and who is working on it."""

from django.db import models
from django.db.models import Case, F, Q, When
from django.utils.translation import gettext_lazy

from annotation.models.annotations import Annotation, Exclusion, Flag, Settlement
from corpus.models import Document, Project, Sentence, User


class Status(models.TextChoices):
    OPEN = "open", gettext_lazy("to review")
    FLAGGED = "flagged", gettext_lazy("in discussion")
    CHECKING = "checking", gettext_lazy("awaits the second round")
    DISPUTED = "disputed", gettext_lazy("reviews differ")
    EXCLUDED = "excluded", gettext_lazy("excluded")
    FINAL = "final", gettext_lazy("final")


class Run(models.Model):
    """Consecutive sentences that one person reviews in order, since each rewrite is the next one's context."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="runs")
    planned = models.BooleanField(default=False)  # whether its overlap and blindness are decided
    blind = models.BooleanField(default=False)  # as it was decided; its sentences also are while drafts are off


class Slot(models.Model):
    """A place for one person to review a run. Whoever leases it holds it until it expires."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="slots")
    extra = models.BooleanField(default=False)  # an overlap slot, beyond the first
    second_round = models.BooleanField(default=False)
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    holder = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    expires_at = models.DateTimeField(null=True)
    done = models.BooleanField(default=False)

    class Meta:
        indexes = [
            # Only what is unfinished, so that the queue stays as quick however much is done.
            models.Index(fields=["project", "id"], condition=Q(done=False), name="slot_queue"),
            models.Index(fields=["project", "holder", "id"], condition=Q(done=False), name="slot_held"),
            models.Index(fields=["project", "assignee", "id"], condition=Q(done=False), name="slot_assigned"),
            models.Index(fields=["project", "id"], condition=Q(extra=True, done=False), name="slot_overlap"),
        ]


# As a condition on states: the final is the rule's choice, or a change in bulk to that.
SETTLED_BY_RULE = Q(final=F("settlement__chosen")) | Q(final__in_bulk=True, final__parent=F("settlement__chosen"))


def of_judged_final(field: str) -> Case:
    """For each state, a field of the final as people arrived at it one by one, before any change in bulk."""
    return Case(When(final__in_bulk=True, then=F(f"final__parent__{field}")), default=F(f"final__{field}"))


class States(models.QuerySet["SentenceState"]):
    def of(self, project: Project) -> "States":
        return self.filter(project=project, run__document__batch__published=True)

    def around(self, sentence: Sentence, reach: int) -> "States":
        positions = (sentence.position - reach, sentence.position + reach)
        return self.filter(sentence__document=sentence.document_id, sentence__position__range=positions).in_order()

    def in_order(self) -> "States":
        return self.order_by("sentence__document", "sentence__position")


class SentenceState(models.Model):
    """The one row that lists and counts read. annotation.sentences.states derives it from the history."""

    sentence = models.OneToOneField(Sentence, models.CASCADE, primary_key=True, related_name="state")
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="states")
    status = models.CharField(max_length=8, choices=Status, default=Status.OPEN)
    # It is open until `wanted` people have passed over it, each with a review or a flag.
    wanted = models.PositiveSmallIntegerField(default=1)
    passes = models.PositiveSmallIntegerField(default=0)
    blind = models.BooleanField(default=False)
    draft_exposed = models.BooleanField(default=False)  # anyone may have read its draft before it became blind
    second_round = models.BooleanField(default=False)
    peers_revealed = models.BooleanField(default=False)  # people have been able to see each other's work on it
    hidden_again_at = models.DateTimeField(null=True)  # when a lead last asked for more reviews after that
    label_dispute = models.BooleanField(default=False)
    # The id of the last annotation before a lead reopened it. Those up to it no longer count.
    set_aside_up_to = models.PositiveBigIntegerField(default=0)
    draft = models.ForeignKey(Annotation, models.RESTRICT, null=True, related_name="+")
    # Why the last attempt at a draft failed, if it did, and the number of the job that made that attempt.
    draft_failure = models.TextField(blank=True)
    draft_job = models.PositiveBigIntegerField(default=0)
    final = models.ForeignKey(Annotation, models.RESTRICT, null=True, related_name="+")
    flag = models.ForeignKey(Flag, models.RESTRICT, null=True, related_name="+")
    exclusion = models.ForeignKey(Exclusion, models.RESTRICT, null=True, related_name="+")
    settlement = models.ForeignKey(Settlement, models.SET_NULL, null=True, related_name="+")  # the latest

    unfiltered = States.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "status"], name="state_by_status"),
            models.Index(fields=["project", "final"], condition=Q(final__isnull=False), name="state_by_final"),
            models.Index(fields=["project", "sentence"], condition=~Q(draft_failure=""), name="state_failed"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(status="final", final__isnull=False, flag=None, exclusion=None)
                | (~Q(status="final") & Q(final=None)),
                name="final_only_when_nothing_suspends_it",
            )
        ]

    @property
    def peers_hidden(self) -> bool:
        """Reviews are still to come, or would be if its exclusion were lifted."""
        return self.status == Status.OPEN or not self.peers_revealed


class Sighting(models.Model):
    """The person was shown drafts of a run before anyone had taken it, so they cannot review it blind."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="sightings", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "user"], name="sighting_once")]


class DraftingNotice(models.Model):
    """Tells the queue that drafts are coming. A job renews it, so it lapses if the job dies."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    until = models.DateTimeField(null=True)  # from a job that drafts or segments until it is done
    ahead_until = models.DateTimeField(null=True)  # from the job that drafts only what reviewers are about to get


class DrafterName(models.Model):
    """A drafter that the project has had drafts from, so that a list can offer them without reading the drafts."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="drafter_names", db_index=False)
    name = models.CharField(max_length=70)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="drafter_name_once")]


class Skip(models.Model):
    """The sentence stays open, and is offered to others first."""

    state = models.ForeignKey(SentenceState, models.CASCADE, related_name="skips")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["state", "user"], name="skip_once")]


class ReviewPass(models.Model):
    """One person's pass over a sentence, and the id of the slot that they held."""

    state = models.ForeignKey(SentenceState, models.CASCADE, related_name="review_passes", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    slot = models.PositiveBigIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["state", "user"], name="fill_once")]
