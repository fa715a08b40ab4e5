"""The drafters that the operator has set up."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.module_loading import import_string

from corpus.language import _, excerpt
from corpus.refusal import Refusal
from llm_jobs.drafters import Drafter, DrafterStopped


@dataclass(frozen=True, slots=True)
class Choice:
    name: str
    model: str
    host: str


def choices() -> list[Choice]:
    """The default comes first."""
    return [
        Choice(name, options.get("model", ""), urlsplit(options.get("base_url", "")).hostname or "")
        for name, (_kind, options) in settings.DRAFTERS.items()
    ]


def load(name: str) -> Drafter:
    if name == "llm" and name not in settings.DRAFTERS:
        raise Refusal(_("The llm drafter is not set up. Set CHENGWEN_LLM_API_KEY, or CHENGWEN_LLM_BASE_URL."))
    if name not in settings.DRAFTERS:
        known = ", ".join(settings.DRAFTERS)
        raise Refusal(_("There is no drafter named “{name}”. There are: {known}.", name=excerpt(name), known=known))
    kind, options = settings.DRAFTERS[name]
    try:
        drafter: Drafter = import_string(kind)(**options)
    except DrafterStopped as error:
        raise Refusal(str(error)) from error
    return drafter
