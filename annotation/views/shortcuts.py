"""The page on which a person changes their keys."""

from dataclasses import dataclass
from typing import Any, cast

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from annotation.shortcuts import keys, own_keys
from annotation.shortcuts.commands import COMMANDS, GROUPS, Command
from corpus.base.errors import Refusal
from corpus.models import User


@dataclass(frozen=True, slots=True)
class Row:
    command: Command
    caption: str
    default_caption: str
    usual_owner: str


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def shortcuts(request: HttpRequest) -> HttpResponse:
    """A post changes one key, so two tabs never undo each other's changes."""
    user = cast(User, request.user)
    context: dict[str, Any] = {}
    status = 200
    if request.method == "POST":
        context["posted"] = request.POST.get("reset") or request.POST.get("command") or "all"
        try:
            _change(user, request.POST)
        except Refusal as refusal:
            context["error"] = refusal
            status = refusal.http_status
    context["groups"] = [(title, [_row(user, command) for command in group]) for title, group in GROUPS.items()]
    is_part = "HX-Request" in request.headers
    return render(request, "shortcuts/list.html" if is_part else "shortcuts/page.html", context, status=status)


def _change(user: User, fields: QueryDict) -> None:
    if "reset_all" in fields:
        own_keys.reset_all(user)
    elif command := COMMANDS.get(fields.get("reset", "")):
        own_keys.change(user, command, command.default_key)
    elif (command := COMMANDS.get(fields.get("command", ""))) and "key" in fields:
        own_keys.change(user, command, fields.get("key", ""))
    else:
        raise BadRequest


def _row(user: User, command: Command) -> Row:
    key = own_keys.key_of(user, command)
    return Row(command, keys.caption(key), keys.caption(command.default_key), keys.usual_owner(key))
