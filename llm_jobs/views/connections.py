"""The Models page, where an admin connects, changes and removes the drafters and recognisers of all projects."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from corpus.accounts import confirmation
from corpus.accounts.access import ProjectRequest, SignedInRequest, View, require_role
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role
from corpus.projects.projects import project_named
from corpus.web.forms import posted_data
from corpus.web.secret_views import handles_secrets
from llm_jobs.connecting import setups
from llm_jobs.connecting.purposes import DRAFTING, PURPOSES, RECOGNISING, Purpose
from llm_jobs.drafters import named_models, registry
from llm_jobs.drafters.model_config import ModelConfig
from llm_jobs.drafting.connection_test import SAMPLE_SENTENCE
from llm_jobs.models import LlmSettings
from llm_jobs.web.connection_forms import AddressForm, ModelForm

TRIED = "tried_model"  # in the session, what the next Models page reports


def admin_view(view: View) -> View:
    """Models serve every project, so a lead may not change them."""

    @wraps(view)
    def guarded(request: SignedInRequest, **kwargs: Any) -> HttpResponseBase:
        if not settings.MODELS_PAGE:
            raise PermissionDenied(_("This page is turned off. Whoever runs the server sets up its models."))
        if not request.user.is_superuser:
            raise PermissionDenied(_("Only an admin can connect models."))
        if not confirmation.is_confirmed(request):
            return confirmation.ask(request, then=request.get_full_path())
        if "purpose" in kwargs:
            if kwargs["purpose"] not in PURPOSES:
                raise Http404
            kwargs["purpose"] = PURPOSES[kwargs["purpose"]]
        return view(request, **kwargs)

    return handles_secrets(guarded)


@admin_view
def model_list(request: SignedInRequest) -> HttpResponse:
    if request.method == "POST":
        try:
            _act(request)
        except Refusal as refusal:
            messages.error(request, str(refusal))
        return _go_to(request, "models")
    origin = _origin(request)
    context = {
        "drafters": _section(DRAFTING, registry.description_of),
        "recognisers": _section(RECOGNISING, lambda config: _("Offline.")),
        "tried": request.session.pop(TRIED, None),
        "sample_sentence": SAMPLE_SENTENCE,
        "next_projects": [origin] if origin else Project.objects.filter(archived_at=None),
    }
    return _render(request, "connections/list.html", context)


def _section(purpose: Purpose, describe: Callable[[Any], str]) -> dict[str, Any]:
    rows = [(config, describe(config)) for config in purpose.all_configs()]
    return {"purpose": purpose.name, "rows": rows, "fallback_name": purpose.fallback_name()}


def _act(request: SignedInRequest) -> None:
    purpose = PURPOSES.get(request.POST.get("purpose", ""))
    if purpose is None:
        raise BadRequest
    config = _shown_config(purpose, request.POST.get("name", ""), request.POST.get("revision", ""))
    action = request.POST.get("action")
    if action == "test" and config.remote:
        _report(request, purpose, config, purpose.try_out(config))
    elif action == "default" and (config.revision or config.name == purpose.fallback_name()):
        named_models.make_default(purpose.table, config.name)
        messages.success(request, _("{name} is now the default.", name=config.name))
    elif action == "remove" and config.is_added_endpoint:
        named_models.remove(purpose.table, config.name, config.revision)
        messages.success(request, _("{name} is removed. What it wrote stays.", name=config.name))
    else:
        raise BadRequest


def _shown_config(purpose: Purpose, name: str, revision: str) -> ModelConfig:
    """The model, if it still is what the page showed."""
    config = purpose.find(name)
    if config is None or config.revision != revision:
        raise named_models.ChangedMeanwhile(name[:60])
    return config


@admin_view
def enter_address(request: SignedInRequest, purpose: Purpose, name: str = "") -> HttpResponse:
    old = purpose.find(name) if name else None
    if name and not (old and old.is_added_endpoint):
        messages.error(request, _("There is no such connection. Someone may have removed it."))
        return _go_to(request, "models")
    form = AddressForm(posted_data(request), purpose, old)
    try:
        purpose.require_installed()
        if form.is_valid():
            if old:
                _shown_config(purpose, name, request.POST.get("revision", ""))
            setup_id = setups.begin(request.user, purpose, old=old, **form.cleaned_data)
            return _go_to(request, "choose-model", setup_id)
    except named_models.ChangedMeanwhile as conflict:
        messages.error(request, str(conflict))
        return _go_to(request, "models")
    except Refusal as refusal:
        form.refusal = refusal
    context = {"form": form, "purpose": purpose, "old": old}
    return _render(request, "connections/address.html", context, form.http_status)


@admin_view
def choose_model(request: SignedInRequest, setup_id: str) -> HttpResponse:
    setup = setups.find(request.user, setup_id)
    if setup is None:
        messages.info(request, _("That form was sent already, or has expired. This is what is connected now."))
        return _go_to(request, "models")
    if "cancel" in request.POST:
        setups.discard(setup_id)
        return _go_to(request, "models")
    form = ModelForm(posted_data(request), setup)
    if form.is_valid():
        name = form.cleaned_data["name"]
        try:
            sample = setups.finish(setup_id, setup, name, form.chosen())
        except named_models.ChangedMeanwhile as conflict:
            setups.discard(setup_id)
            messages.error(request, str(conflict))
            return _go_to(request, "models")
        except Refusal as refusal:
            form.refusal = refusal
        else:
            if form.cleaned_data["make_default"]:
                named_models.make_default(setup.purpose.table, name)
            _report(request, setup.purpose, setup.config(name, setup.options), sample)
            return _go_to(request, "models")
    form.drop_key()
    context = {
        "form": form,
        "purpose": setup.purpose,
        "endpoint": setup.config(setup.name, setup.options),
        "is_default": any(config.name == setup.name for config in setup.purpose.all_configs()[:1]),
        "has_budgets": LlmSettings.objects.exclude(budget=None).exists(),
    }
    return _render(request, "connections/model.html", context, form.http_status)


def _report(request: SignedInRequest, purpose: Purpose, config: ModelConfig, sample: str) -> None:
    request.session[TRIED] = {
        "purpose": purpose.name,
        "name": config.name,
        "on_another_machine": config.on_another_machine,
        "sample": sample,
    }


def _origin(request: SignedInRequest) -> Project | None:
    """The project that the admin came from, and will want to return to."""
    return project_named(request.GET.get("project", ""))


def _query(origin: Project | None) -> str:
    return "?" + urlencode({"project": origin.name}) if origin else ""


def _go_to(request: SignedInRequest, page: str, *args: str) -> HttpResponse:
    return redirect(reverse(page, args=args) + _query(_origin(request)))


def _render(request: SignedInRequest, template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    origin = _origin(request)
    if origin:  # the page keeps that project's sidebar
        require_role(cast(ProjectRequest, request), origin.name, Role.ADMIN)
    return render(request, template, context | {"origin": origin, "query": _query(origin)}, status=status)
