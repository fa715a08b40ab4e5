"""What people and drafters did to sentences. Annotations, their labels and comments are only ever added."""

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy

from corpus.models import Label, Project, Sentence, User
from corpus.text.history_schema import LONGEST_CHECK_KIND


class Kind(models.TextChoices):
    DRAFT = "draft", gettext_lazy("draft")
    REVIEW = "review", gettext_lazy("review")
    # What a reviewer had typed when they flagged the sentence. It decides nothing.
    PROPOSAL = "proposal", gettext_lazy("proposal")
    SECOND_ROUND = "check", gettext_lazy("second round")
    # An answer to a gold sentence. It decides nothing either.
    PRACTICE = "practice", gettext_lazy("practice")
    RULING = "verdict", gettext_lazy("ruling")
    # A ruling's alternative as a replacement in bulk left it. It counts only through the ruling that lists it.
    VARIANT = "variant", gettext_lazy("also acceptable")


class Outcome(models.TextChoices):
    """What a person did with the draft on their screen."""

    ACCEPTED = "accepted", gettext_lazy("accepted the draft")
    RELABELLED = "relabelled", gettext_lazy("changed only the labels")
    REWRITTEN = "rewritten", gettext_lazy("corrected the rewrite")


class Annotation(models.Model):
    """One answer for a sentence, by a person or a drafter."""

    sentence = models.ForeignKey(Sentence, models.CASCADE, related_name="annotations")
    kind = models.CharField(max_length=8, choices=Kind)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="annotations", db_index=False)
    # A draft that a reviewer asked for is theirs alone.
    asked_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    drafter = models.CharField(max_length=70, blank=True)
    model = models.TextField(blank=True)
    prompt_version = models.PositiveIntegerField(null=True)
    # The document did not fit the model, which saw only the part around the sentence.
    context_cut = models.BooleanField(default=False)
    file_name = models.TextField(blank=True)
    # The answer that this one replaces: the author's last review, the last ruling, or what a repair carried over.
    parent = models.ForeignKey("self", models.RESTRICT, null=True, related_name="+")
    shown_draft = models.ForeignKey("self", models.RESTRICT, null=True, related_name="+")
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    written_text = models.TextField()
    labelled = models.BooleanField(default=True)
    # Saved while no colleague's work on the sentence could be seen. Only such reviews count for agreement.
    independent = models.BooleanField(default=False)
    # A review with no draft on screen is not blind if its author could have read the draft somewhere else.
    draft_seen = models.BooleanField(default=False)
    # It began from its author's own answer to the same words, so it has no shown draft and no outcome.
    from_earlier_answer = models.BooleanField(default=False)
    guideline_version = models.PositiveIntegerField(null=True)
    questions = models.JSONField(default=list)  # a second round's three answers
    all_right = models.BooleanField(default=False)  # a ruling by the tie rule, which overturns nobody
    # The ids of the other versions that such a ruling keeps as references. They are annotations of the same sentence.
    alternatives = models.JSONField(null=True)
    spot_check = models.BooleanField(default=False)  # a gold sentence that came unannounced
    # A ruling that a lead made on many finals at once. Its parent is the final that people arrived at one by one.
    in_bulk = models.BooleanField(default=False)
    # Only such a ruling, with its variants, can be undone. It then stays in the history, and no longer counts.
    undone_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    undone_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    unfiltered = models.Manager()

    class Meta:
        # Given one index for each column, SQLite may look for one sentence among all of an author's annotations.
        indexes = [models.Index(fields=["author", "sentence"], name="annotation_by_author")]
        constraints = [
            models.CheckConstraint(condition=~Q(written_text=""), name="rewrite_not_empty"),
            models.CheckConstraint(
                condition=(Q(author__isnull=False, drafter="") & ~Q(kind="draft"))
                | (Q(author__isnull=True, kind__in=["draft", "verdict"]) & ~Q(drafter="")),
                name="one_author_that_fits_the_kind",
            ),
        ]

    @property
    def judged_id(self) -> int | None:
        """Of a final: the id of the one that people arrived at one by one, before any change in bulk."""
        return self.parent_id if self.in_bulk else self.pk


class AnnotationLabel(models.Model):
    """A label on an annotation: on the whole sentence, or on a span in code points, half-open."""

    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="labels")
    label = models.ForeignKey(Label, models.PROTECT, related_name="+", db_index=False)
    start = models.PositiveIntegerField(null=True)
    end = models.PositiveIntegerField(null=True)
    note = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["label", "annotation"], name="mark_by_label")]
        constraints = [
            models.CheckConstraint(
                condition=Q(start__isnull=True, end__isnull=True)
                | Q(start__isnull=False, end__isnull=False, start__lte=F("end")),
                name="span_in_order",
            )
        ]


class Alert(models.Model):
    """What a check pointed at in an answer when it was saved."""

    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="alerts")
    # The kind of a check in annotation.text.checks, or of one that this installation does not have.
    kind = models.CharField(max_length=LONGEST_CHECK_KIND)
    spoken = models.JSONField(null=True)  # [start, end]
    written = models.JSONField(null=True)


class Settlement(models.Model):
    """The rule's choice among reviews that differ only in punctuation or style. It is nobody's judgement, and it holds
    only while those reviews are the sentence's latest."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    sentence = models.ForeignKey(Sentence, models.CASCADE, related_name="settlements")
    chosen = models.ForeignKey(Annotation, models.CASCADE, related_name="+")
    last_review = models.ForeignKey(Annotation, models.CASCADE, related_name="+")  # the newest that it compared
    sampled = models.BooleanField(default=False)  # a senior decides all the same, so that the rule can be judged
    created_at = models.DateTimeField(default=timezone.now)
    # The lead who took it back, and sent the sentence to a senior.
    recalled_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    recalled_at = models.DateTimeField(null=True)

    @property
    def is_for_a_senior(self) -> bool:
        return self.sampled or self.recalled_at is not None


class Repair(models.Model):
    """A change to the transcript. One that changes only the speaker has no old sentences."""

    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    old = models.ManyToManyField(Sentence, related_name="+")
    new = models.ManyToManyField(Sentence, related_name="+")
    old_speaker = models.TextField(blank=True)
    # It only corrected or removed words, so a model may still decide where the document's sentences end.
    proofreading = models.BooleanField(default=False)
    kept_answers = models.BooleanField(default=False)  # it fixed a typo, and all work went on with the new sentence
    created_at = models.DateTimeField(default=timezone.now)


class Flag(models.Model):
    """A request for a senior's ruling. Its comments are the discussion."""

    class Reason(models.TextChoices):
        LABELS = "labels", gettext_lazy("unsure of the labels")
        REWRITE = "rewrite", gettext_lazy("unsure of the rewrite")
        TRANSCRIPT = "transcript", gettext_lazy("the transcript is unclear")
        GUIDELINE = "guideline", gettext_lazy("the guideline does not cover it")
        OTHER = "other", gettext_lazy("something else")

    reason = models.CharField(max_length=10, choices=Reason, default=Reason.OTHER)
    sentence = models.ForeignKey(Sentence, models.CASCADE, related_name="flags")
    raised_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sentence"], condition=Q(closed_at=None), name="one_open_flag")]


class Comment(models.Model):
    flag = models.ForeignKey(Flag, models.CASCADE, related_name="comments")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    unfiltered = models.Manager()

    class Meta:
        ordering = ["pk"]


class Exclusion(models.Model):
    """Keeps a sentence out of review and releases, until it is lifted."""

    class Reason(models.TextChoices):
        FILLER = "filler", gettext_lazy("only fillers or noise")
        INCOMPLETE = "incomplete", gettext_lazy("incomplete")
        NEEDS_CONTEXT = "needs_context", gettext_lazy("needs more context")
        TOO_SHORT = "too_short", gettext_lazy("too short")
        CONTEXT_ONLY = "context_only", gettext_lazy("context only")
        NOT_SAMPLED = "not_sampled", gettext_lazy("not in the sample")
        SENSITIVE = "sensitive", gettext_lazy("sensitive")

    sentence = models.ForeignKey(Sentence, models.CASCADE, related_name="exclusions")
    reason = models.CharField(max_length=15, choices=Reason)
    # Nobody, where it follows from context speakers, another document's consent, or a lead's rule for many sentences.
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # The withheld sentence that this one copies. The exclusion ends when that one is no longer withheld.
    original = models.ForeignKey(Sentence, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    lifted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    lifted_at = models.DateTimeField(null=True)
