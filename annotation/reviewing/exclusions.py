"""Taking a sentence out of the corpus, and bringing it back."""

from collections.abc import Sequence

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from annotation import gate
from annotation.documents import context_speakers, withheld_copies
from annotation.models import Exclusion, Kind, SentenceState, Status
from annotation.reviewing import admission
from annotation.reviewing.discussion import close_flag, may_undo
from annotation.sentences import states
from corpus.accounts.access import has_role
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role, User

# Only annotation.reviewing.sampling leaves a sentence out of the sample.
REASONS_BY_HAND = [reason for reason in Exclusion.Reason if reason != Exclusion.Reason.NOT_SAMPLED]


def exclude(project: Project, user: User, sentence_id: int, reason: str) -> int:
    """Returns how many other sentences are withheld with it, as its copies."""
    if reason not in REASONS_BY_HAND:
        raise Refusal(_("Choose a reason for the exclusion."))
    is_senior = has_role(user, project, Role.SENIOR)
    sensitive = gate.is_sensitive(reason)
    if not sensitive:
        admission.require(project, user)
    with transaction.atomic():
        if sensitive:
            project.lock()
        with states.changing(project, sentence_id) as (state, history):
            if state.exclusion and state.exclusion.reason == reason:
                return 0
            answered_by_others = any(
                annotation.kind not in (Kind.DRAFT, Kind.PRACTICE) and annotation.author_id != user.pk
                for annotation, _answer in history
            )
            # Anyone may exclude a sensitive sentence at once; nothing else overrides a colleague.
            if not sensitive and state.exclusion:
                raise Conflict(_("This sentence is excluded already, for another reason."))
            if not (sensitive or is_senior) and (answered_by_others or state.flag_id):
                raise Conflict(_("Others have worked on this sentence, so only a senior can exclude it. Use Discuss."))
            if is_senior and state.status != Status.OPEN:
                close_flag(state, user)
            state.exclusion = Exclusion.objects.create(sentence=state.sentence, reason=reason, author=user)
        return withhold_copies(project, sentence_id) if sensitive else 0


def withhold_copies(project: Project, sentence_id: int) -> int:
    """For a sentence that has just been excluded as sensitive, under the project's lock. Returns how many it has."""
    gate.note_withholding(project)
    return withheld_copies.withhold_copies_of(project, SentenceState.unfiltered.filter(pk=sentence_id))


def release_copies(project: Project, ids: Sequence[int]) -> None:
    """For sentences whose exclusion as sensitive has just been lifted, under the project's lock."""
    gate.note_withholding(project)
    released = withheld_copies.release_copies_of(project, SentenceState.unfiltered.filter(pk__in=ids))
    context_speakers.apply_to(project, released)


def in_words(copies_withheld: int) -> str:
    if not copies_withheld:
        return _("Excluded")
    return _("Excluded. Sentences that copy or quote it, and are now withheld too: {n}.", n=copies_withheld)


def bring_back(project: Project, user: User, sentence_id: int, shown: int = 0) -> None:
    """`shown` is the id of the exclusion that the person saw."""
    with transaction.atomic():
        project.lock()
        with states.changing(project, sentence_id) as (state, _history):
            lifted = state.exclusion
            if lifted is None:
                return
            if shown and shown != lifted.pk:
                raise Conflict(_("Its exclusion has changed since you opened this page, so nothing was lifted."))
            if not may_undo(project, user, lifted.author_id):
                raise PermissionDenied
            in_force = state.sentence.exclusions.filter(lifted_at=None).order_by("pk")
            in_force.filter(pk=lifted.pk).update(lifted_by=user, lifted_at=timezone.now())
            state.exclusion = in_force.last()  # an earlier one, which "sensitive" had overridden
        if gate.is_sensitive(lifted.reason):
            release_copies(project, [sentence_id])
        if lifted.reason != Exclusion.Reason.CONTEXT_ONLY:
            context_speakers.apply_to(project, [sentence_id])
