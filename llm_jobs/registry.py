"""The drafters that the operator has set up, by environment or by `chengwen drafter add`."""

import math
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.module_loading import import_string

from corpus.extras import module_of, require
from corpus.language import _, excerpt
from corpus.refusal import Refusal
from llm_jobs import providers
from llm_jobs.drafters import CAUSAL, LLM, SEQ2SEQ, Setup
from llm_jobs.models import NamedDrafter

RULES = Setup("rules", "rules")
RESERVED = ("llm", "rules", "import", "repair", "copy")
PRETRAINED = (CAUSAL, SEQ2SEQ)
BASE = "@base"  # after a fine-tuned drafter's name, it names the model that it began from


def setups() -> list[Setup]:
    """The default comes first: llm if it is set up, else rules."""
    named = list(map(_setup, NamedDrafter.objects.order_by("name")))
    return [Setup("llm", LLM, **settings.LLM), *named, RULES] if settings.LLM else [RULES, *named]


def _setup(row: NamedDrafter) -> Setup:
    folder = {"folder": str(settings.MODELS_DIR / row.options["folder"])} if "folder" in row.options else {}
    key = os.environ.get(row.options.get("key_variable", ""), "").strip()
    return Setup(row.name, row.kind, api_key=key, **row.options | folder)


def find(name: str | None = None, prompted: bool = False) -> Setup:
    """Without a name, the default drafter; with `prompted`, only one that is a language model."""
    known = [setup for setup in setups() if setup.prompted or not prompted]
    bases = [replace(s, name=s.name + BASE, folder="") for s in known if s.folder and s.kind in PRETRAINED]
    if setup := next((setup for setup in (*known, *bases) if setup.name == name or not name), None):
        return setup
    if name == "llm" or not known:
        raise Refusal(_("No language model is set up. Set CHENGWEN_LLM_API_KEY, or CHENGWEN_LLM_BASE_URL."))
    names = ", ".join(setup.name for setup in known)
    raise Refusal(_("“{name}” is not a drafter that can do this. There are: {known}.", name=excerpt(name), known=names))


def build(setup: Setup) -> Any:
    """What takes calls, for a prompted drafter; else a LocalDrafter."""
    return import_string(settings.DRAFTER_KINDS[setup.kind])(setup)


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,59}", name) or name in RESERVED:
        raise Refusal(
            _("A drafter's name has letters, digits and . - _, and is none of: {known}.", known=", ".join(RESERVED))
        )


def model_name(typed: str) -> str:
    """A folder is named from the root, since other processes start elsewhere."""
    return str(Path(typed).resolve()) if typed and Path(typed).is_dir() else typed


def add_local(name: str, model: str, options: dict[str, Any], overwrite: bool = False) -> Setup:
    check_name(name)
    trust = bool(options.get("trust_remote_code"))
    kind = SEQ2SEQ if module_of("ml", "llm_jobs.drafters.pretrained").is_seq2seq(model, trust) else CAUSAL
    own = {key: options[key] for key in ("context_tokens", "max_tokens") if options.get(key)}
    return _store(name, kind, own | {"model": model_name(model), "trust_remote_code": trust}, overwrite)


def remove(name: str) -> None:
    """A model that was trained here is deleted with it."""
    if not (row := NamedDrafter.objects.filter(name=name).first()):
        raise Refusal("No drafter of that name was added. See: chengwen drafter list")
    row.delete()
    if folder := _setup(row).folder:
        shutil.rmtree(folder, ignore_errors=True)


def _store(name: str, kind: str, options: dict[str, Any], overwrite: bool) -> Setup:
    if old := NamedDrafter.objects.filter(name=name).first():
        if "folder" in old.options:
            raise Refusal(f"{name} is a trained model. Remove it first, or choose another name.")
        if not overwrite:
            raise Refusal(f"A drafter named {name} exists. Use --replace to change it.")
    NamedDrafter.objects.update_or_create(name=name, defaults={"kind": kind, "options": options})
    return find(name)


def add_endpoint(name: str, preset: str | None, options: dict[str, Any], overwrite: bool = False) -> Setup:
    options = providers.with_preset(preset, options)
    check_name(name)
    if not options.get("base_url") or not options.get("model"):
        raise Refusal("A drafter needs --model, and --url or --preset.")
    check(Setup(name, LLM, **options))
    options.setdefault("key_variable", key_variable_for(options["base_url"]))
    if not re.fullmatch(r"[A-Z][A-Z0-9_]*", options["key_variable"]):
        raise Refusal("--key-env takes the name of an environment variable, in capitals, and never the key itself.")
    return _store(name, LLM, options, overwrite)


def key_variable_for(base_url: str) -> str:
    """Named after the host and port, so that a changed address never gets the old one's key."""
    return "CHENGWEN_KEY_" + re.sub(r"[^A-Z0-9_]", "_", urlsplit(base_url).netloc.upper().replace("-", "__"))


def check(setup: Setup) -> None:
    if not setup.remote:
        if setup.model:
            require("ml")
        if setup.folder and not Path(setup.folder).is_dir():
            raise Refusal(_("The files of {name} are missing from the data folder.", name=setup.name))
        return
    if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?(?:/[^\s?#]*)?", setup.base_url):
        raise Refusal(_("The endpoint's address must look like https://host/v1, with no password or query in it."))
    if not (setup.api_key.isascii() and setup.api_key.isprintable()):
        raise Refusal(_("The API key holds characters that no key has. Copy it again."))
    if own := {"n", "best_of", "stream", "messages"} & set(setup.extra_body or {}):
        raise Refusal(_("The extra body cannot set “{name}”.", name=min(own)))
    prices = [price for price in (setup.price_in, setup.price_cached, setup.price_out) if price is not None]
    if not all(0 <= price < 1e6 for price in prices) or (prices and setup.cost(0, 0) is None):
        raise Refusal(_("Give prices for both input and output, for a million tokens, and none below zero."))
    if not (0 < setup.timeout < math.inf and setup.context_tokens >= 1024 and (setup.max_tokens or 1) > 0):
        raise Refusal(_("The time-out and the reply's length must be above 0, and the context at least 1024 tokens."))
    if setup.max_concurrency is not None and setup.max_concurrency < 1:
        raise Refusal(_("An endpoint must take at least one call at a time."))
