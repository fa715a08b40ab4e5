"""A project's review settings: overlap, blind review, the second round, drafts, and whose sentences are reviewed."""

from django.db import transaction
from django.db.models import QuerySet

from annotation.documents import context_speakers
from annotation.models import ReviewSettings, SentenceState, Status
from annotation.models.work import States
from corpus.accounts.users import CAN_SIGN_IN
from corpus.models import Member, Project, Role, User

DEFAULT_OVERLAP = 10  # percent of runs

UNDECIDED = (Status.OPEN, Status.FLAGGED, Status.EXCLUDED)
MOST_PEOPLE = 10  # who review one sentence


def settings_of(project: Project) -> ReviewSettings:
    settings, _created = ReviewSettings.objects.get_or_create(project=project)
    return settings


def change(project: Project, user: User | None = None, **values: int | None) -> context_speakers.Moved:
    """Stores these settings. To match, it hides or shows the drafts of undecided sentences, and sets aside or brings
    back the sentences of interviewers and narrators."""
    with transaction.atomic():
        project.lock()
        before = settings_of(project)
        settings, _created = ReviewSettings.objects.update_or_create(project=project, defaults=values)
        undecided = SentenceState.unfiltered.filter(project=project, status__in=UNDECIDED)
        if not settings.drafts or not before.drafts:
            apply_drafts_switch(settings, undecided)
        if settings.drafts:
            undecided.filter(status=Status.OPEN, run__planned=False).update(blind=always_blind(settings))
        if settings.subject_only == before.subject_only:
            return context_speakers.Moved()
        # An import that is still running catches up when it is published.
        published = SentenceState.unfiltered.filter(project=project, run__document__batch__published=True)
        return context_speakers.follow_subject_only(project, published, user)


def apply_drafts_switch(settings: ReviewSettings, sentences: States) -> None:
    """Hides their drafts while drafts are off, and otherwise shows them outside blind runs.

    A decided sentence keeps the record of how it was reviewed, so call this when it returns for review.
    """
    if settings.drafts:
        sentences.filter(run__planned=True, run__blind=False).update(blind=False)
    else:
        sentences.filter(run__planned=True, blind=False, draft__isnull=False).update(draft_exposed=True)
        sentences.update(blind=True)


def always_blind(settings: ReviewSettings) -> bool:
    """Whether drafts are hidden even in the runs that nobody has taken yet."""
    return not settings.drafts or settings.overlap == settings.blind == 100


def active_members(settings: ReviewSettings) -> QuerySet[Member]:
    """The members who can sign in."""
    return Member.objects.filter(project=settings.project_id, removed=False, user__in=User.objects.filter(CAN_SIGN_IN))


def overlap_of(settings: ReviewSettings) -> tuple[int, int]:
    """The share of runs, and how many people get each. What a lead has set holds, since people may yet join."""
    if settings.overlap is not None:
        return settings.overlap, settings.overlap_people
    # A lead may never review, and a sentence must not wait for one.
    people = min(active_members(settings).filter(role__lt=Role.LEAD).count(), settings.overlap_people)
    share = DEFAULT_OVERLAP if people > 1 else 0
    return share, people
