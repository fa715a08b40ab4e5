"""Actions on many sentences, taken through their form as a lead takes them."""

from django.http import QueryDict

from annotation.bulk import actions
from annotation.web.bulk_form import BulkForm
from corpus.base.errors import Refusal


def previewed(project, user, states, kind, **fields):
    posted = QueryDict(mutable=True)
    posted.update({"kind": kind} | {name: str(value) for name, value in fields.items()})
    form = BulkForm(project, posted)
    if not form.is_valid():
        raise Refusal(form.errors.as_text())
    action = form.unsaved_action(user)
    actions.preview(action, [state.pk for state in states])
    return action


def apply(action, unticked=()):
    actions.start(action, unticked)
    assert actions.advance(action, seconds=600)
    return action


def act(project, user, states, kind, **fields):
    return apply(previewed(project, user, states, kind, **fields))


def undo(action, user):
    actions.start_undo(action, user)
    assert actions.advance(action, seconds=600)


def results(action):
    return dict(action.changes.order_by("pk").values_list("sentence", "result"))
