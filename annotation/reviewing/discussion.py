"""Flags, their threads, and who has something to read."""

import re
from collections.abc import Iterable

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation import answers, gate
from annotation.models import Annotation, Comment, Flag, Kind, Notice, SentenceState, Status
from annotation.models.work import States
from annotation.reviewing import admission
from annotation.reviewing.reviews import Ticket, new_entry
from annotation.sentences import states
from corpus.accounts.access import has_role, users_with_role
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role, User
from corpus.text.records import Answer, clean_form_text


def open_flags(project: Project, user: User) -> States:
    """The sentences in discussion, and those that this person has flagged while they wait for another review."""
    shown = Q(status=Status.FLAGGED) | Q(status=Status.OPEN, flag__raised_by=user)
    flagged = gate.sentences(project).filter(shown, flag__isnull=False).in_order()
    return flagged.select_related("sentence__document", "flag__raised_by").prefetch_related("flag__comments")


def as_shown(project: Project, state: SentenceState, comments: Iterable[Comment]) -> list[Comment]:
    """A sentence's comments, without the lines that quote what is withheld. Never save these."""
    shown = list(comments)
    for comment in shown:
        comment.text = gate.remark(project, comment.text, state.sentence.spoken_text)
    return shown


def comments_for(project: Project, user: User, state: SentenceState) -> list[Comment]:
    """Of all the sentence's discussions, those that the person may see."""
    comments = Comment.unfiltered.filter(flag__sentence=state.pk).select_related("author").order_by("pk")
    if not gate.sees_peers(user, state):
        comments = comments.filter(Q(author=user) | Q(flag__in=gate.own_threads(user, state)))
    return as_shown(project, state, comments)


def raise_flag(
    project: Project, user: User, ticket: Ticket, text: str, typed: Answer | None = None, reason: str = ""
) -> None:
    """Opens a discussion, or joins the open one. What the person had changed so far is kept as a proposal."""
    with states.changing(project, ticket.sentence_id) as (state, history):
        if state.exclusion_id:
            raise Conflict(_("This sentence is excluded. Restore it before you discuss it."))
        if state.flag is None or state.status == Status.OPEN:  # anyone may join a discussion that all can see
            admission.require(project, user)
        seniors: Iterable[User] = ()
        if state.flag is None:
            seniors = users_with_role(project, Role.SENIOR)
            reason = reason if reason in Flag.Reason.values else Flag.Reason.OTHER
            state.flag = Flag.objects.create(sentence=state.sentence, raised_by=user, reason=reason)
        _comment(project, state.flag, user, text, also_notify=seniors)
        # The flag is this person's answer for now. A bystander's takes nobody's place in an overlap.
        if state.status == Status.OPEN and (ticket.slot_id or state.wanted == 1):
            states.count_pass(state, user, ticket.slot_id)
        if typed and typed.written_text.strip():
            typed = answers.validated(typed, state.sentence.spoken_text, project.scheme)
            unchanged = [Answer(state.sentence.spoken_text)]
            for annotation, answer in history:
                if annotation.pk == ticket.draft_id or annotation.author_id == user.pk:
                    unchanged.append(answer)
            if not any(answers.identical(typed, answer) for answer in unchanged):
                history.append(new_entry(Kind.PROPOSAL, user, ticket, typed, history, None))


def reply(project: Project, user: User, flag: Flag, text: str) -> None:
    """A reply that arrives just after the ruling still joins the thread."""
    with states.changing(project, flag.sentence_id):
        _comment(project, flag, user, text)


def announce_ruling(project: Project, flag: Flag, user: User, reason: str) -> None:
    if reason.strip():
        _comment(project, flag, user, reason)
    else:
        _notify(project, flag, user, "")


def _comment(project: Project, flag: Flag, user: User, text: str, also_notify: Iterable[User] = ()) -> None:
    if not (text := clean_form_text(text)):
        raise Refusal(_("Write a comment first."))
    if flag.comments.values_list("author", "text").last() != (user.pk, text):  # else it was sent twice
        Comment.unfiltered.create(flag=flag, author=user, text=text)
        _notify(project, flag, user, text, also_notify)


def _notify(project: Project, flag: Flag, author: User, text: str, also_notify: Iterable[User] = ()) -> None:
    """Tells those in the thread, and those named after an @."""
    mentioned = _mentioned(project, text)
    following = {*flag.comments.values_list("author", flat=True), *(user.pk for user in also_notify)}
    Notice.objects.bulk_create(
        Notice(user_id=pk, flag=flag, mention=pk in mentioned) for pk in (mentioned | following) - {author.pk}
    )


def _mentioned(project: Project, text: str) -> set[int]:
    """Chinese puts no space after a name, so this looks for the members' names, the longest first."""
    id_by_name = {user.username.casefold(): user.pk for user in users_with_role(project, Role.REVIEWER)}
    any_name = "|".join(map(re.escape, sorted(id_by_name, key=len, reverse=True)))
    return {id_by_name[name] for name in re.findall(f"[@＠]({any_name})(?![a-z0-9])", text.casefold()) if name}


def unread(project: Project, user: User) -> QuerySet[Notice]:
    peers_revealed = gate.sentences(project).filter(peers_revealed=True)
    took_part = Comment.unfiltered.filter(flag=OuterRef("flag"), author=user)
    readable = Q(Exists(took_part)) | ~Q(flag__sentence__state__status=Status.OPEN)
    return Notice.objects.filter(readable, user=user, flag__sentence__in=peers_revealed.values("pk"))


def mark_read(user: User, state: SentenceState) -> None:
    if state.peers_revealed:
        Notice.objects.filter(user=user, flag__sentence=state.pk).delete()


def may_undo(project: Project, user: User, author_id: int | None) -> bool:
    """A flag or an exclusion can be taken back by whoever made it, or by a senior."""
    return author_id == user.pk or has_role(user, project, Role.SENIOR)


def withdraw_flag(project: Project, user: User, sentence_id: int, shown: int = 0) -> None:
    """`shown` is the id of the flag that the person saw."""
    with states.changing(project, sentence_id) as (state, _history):
        if shown and state.flag_id not in (None, shown):
            raise Conflict(_("The sentence was flagged again since you opened this page, so nothing was withdrawn."))
        if Flag.objects.filter(pk=shown, closed_at__isnull=False).exists():
            raise Conflict(_("This discussion is already closed."))
        if state.flag and not may_undo(project, user, state.flag.raised_by_id):
            raise PermissionDenied
        close_flag(state, user)


def close_flag(state: SentenceState, user: User) -> None:
    """Whoever only flagged the sentence has not answered it, so their place is open again."""
    if state.flag_id:
        state.sentence.flags.filter(closed_at=None).update(closed_by=user, closed_at=timezone.now())
        reviews = Annotation.unfiltered.filter(sentence=state.pk, kind=Kind.REVIEW, pk__gt=state.set_aside_up_to)
        flag_only = state.review_passes.exclude(user__in=reviews.values("author"))
        # Where its slot was waived, nobody can take the place, so the sentence must not wait for it.
        waived_count = flag_only.exclude(slot=None).exclude(slot__in=state.run.slots.values("pk")).count()
        if waived_count:
            state.wanted = max(state.wanted - waived_count, 1)
            state.save(update_fields=["wanted"])
        deleted_count, _by_model = flag_only.delete()
        state.passes -= deleted_count
        state.flag = None
