"""A senior sends finals that go against a ruling back for review. It is an action on many sentences like any other, so
it is in their histories and in the leads' list, and can be undone."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import QuerySet

from annotation import gate
from annotation.bulk import actions
from annotation.models import BulkAction, BulkChange
from annotation.sentences import states
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Project, User
from corpus.text.records import clean_form_text

MOST_SENTENCES = 200  # fewer than one batch of the action, so it needs no second request


def send_back(
    project: Project, user: User, ruled_id: int, ruling_id: int, shown_finals: Mapping[int, int], reason: str
) -> int:
    """`ruled_id` is the sentence with the ruling. `shown_finals` has, by sentence, the final that the senior saw. One
    that has another by now, or none, is left alone, and so are gold and the guideline's examples.

    Returns how many went back.
    """
    if not shown_finals:
        raise Refusal(_("Tick the finals to send back."))
    if len(shown_finals) > MOST_SENTENCES:
        raise Refusal(_("Send back at most {limit} finals at once.", limit=MOST_SENTENCES))
    if not (reason := clean_form_text(reason)):
        raise Refusal(_("Say why they go back. Their reviewers read it."))
    with transaction.atomic():
        project.lock()
        locked = states.lock_all(gate.sentences(project).filter(pk__in=[ruled_id, *shown_finals]))
        finals = {state.pk: state.final_id for state in locked}
        if finals.pop(ruled_id, None) != ruling_id:
            raise Conflict(_("The ruling has changed since you opened this page, so nothing was sent back."))
        action = BulkAction(
            project=project, author=user, kind=BulkAction.Kind.REOPEN, comment=reason, options={"like": ruled_id}
        )
        unchanged = {pk for pk, final_id in finals.items() if final_id == shown_finals[pk]}
        actions.preview(action, sorted(unchanged))
        if not action.planned_count:
            action.delete()
            return 0
        actions.start(action)
        actions.advance(action)
        return action.changes.filter(result=BulkChange.Result.MADE).count()


def earlier_actions(project: Project, user: User, ruled_id: int) -> QuerySet[BulkAction]:
    """Those in which this senior sent back finals like that sentence."""
    return project.bulk_actions.filter(author=user, kind=BulkAction.Kind.REOPEN, options__like=ruled_id).order_by("pk")


def undo(action: BulkAction, user: User) -> tuple[int, int]:
    """Returns how many are final again, and how many stay as they are because someone has worked on them since."""
    actions.start_undo(action, user)
    actions.advance(action)
    results = list(action.changes.values_list("result", flat=True))
    return results.count(BulkChange.Result.UNDONE), results.count(BulkChange.Result.KEPT)
