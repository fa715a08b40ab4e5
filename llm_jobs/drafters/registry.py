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

from corpus.base.errors import Refusal
from corpus.base.extras import module_of, require
from corpus.base.i18n import _, excerpt
from llm_jobs.drafters import providers
from llm_jobs.drafters.config import CAUSAL, LLM, SEQ2SEQ, DrafterConfig
from llm_jobs.models import NamedDrafter

RULES = DrafterConfig("rules", "rules")
RESERVED = ("llm", "rules", "import", "repair", "copy")
PRETRAINED = (CAUSAL, SEQ2SEQ)
BASE = "@base"  # after a fine-tuned drafter's name, it names the model that it began from


def all_configs() -> list[DrafterConfig]:
    """The default comes first: llm if it is set up, else rules."""
    named = list(map(_config, NamedDrafter.objects.order_by("name")))
    return [DrafterConfig("llm", LLM, **settings.LLM), *named, RULES] if settings.LLM else [RULES, *named]


def _config(row: NamedDrafter) -> DrafterConfig:
    folder = {"folder": str(settings.MODELS_DIR / row.options["folder"])} if "folder" in row.options else {}
    key = os.environ.get(row.options.get("key_variable", ""), "").strip()
    return DrafterConfig(row.name, row.kind, api_key=key, **row.options | folder)


def find(name: str | None = None, prompted: bool = False) -> DrafterConfig:
    """Without a name, the default drafter; with `prompted`, only one that is a language model."""
    known = [config for config in all_configs() if config.prompted or not prompted]
    bases = [replace(s, name=s.name + BASE, folder="") for s in known if s.folder and s.kind in PRETRAINED]
    if config := next((config for config in (*known, *bases) if config.name == name or not name), None):
        return config
    if name == "llm" or not known:
        raise Refusal(_("No language model is set up. Set CHENGWEN_LLM_API_KEY, or CHENGWEN_LLM_BASE_URL."))
    names = ", ".join(config.name for config in known)
    raise Refusal(_("“{name}” is not a drafter that can do this. There are: {known}.", name=excerpt(name), known=names))


def build(config: DrafterConfig) -> Any:
    """What takes calls, for a prompted drafter; else a LocalDrafter."""
    return import_string(settings.DRAFTER_KINDS[config.kind])(config)


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,59}", name) or name in RESERVED:
        raise Refusal(
            _("A drafter's name has letters, digits and . - _, and is none of: {known}.", known=", ".join(RESERVED))
        )


def model_name(typed: str) -> str:
    """A folder is named from the root, since other processes start elsewhere."""
    return str(Path(typed).resolve()) if typed and Path(typed).is_dir() else typed


def add_local(name: str, model: str, options: dict[str, Any], overwrite: bool = False) -> DrafterConfig:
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
    if folder := _config(row).folder:
        shutil.rmtree(folder, ignore_errors=True)


def _store(name: str, kind: str, options: dict[str, Any], overwrite: bool) -> DrafterConfig:
    if old := NamedDrafter.objects.filter(name=name).first():
        if "folder" in old.options:
            raise Refusal(f"{name} is a trained model. Remove it first, or choose another name.")
        if not overwrite:
            raise Refusal(f"A drafter named {name} exists. Use --replace to change it.")
    NamedDrafter.objects.update_or_create(name=name, defaults={"kind": kind, "options": options})
    return find(name)


def add_endpoint(name: str, preset: str | None, options: dict[str, Any], overwrite: bool = False) -> DrafterConfig:
    options = providers.with_preset(preset, options)
    check_name(name)
    if not options.get("base_url") or not options.get("model"):
        raise Refusal("A drafter needs --model, and --url or --preset.")
    require_usable(DrafterConfig(name, LLM, **options))
    options.setdefault("key_variable", key_variable_for(options["base_url"]))
    if not re.fullmatch(r"[A-Z][A-Z0-9_]*", options["key_variable"]):
        raise Refusal("--key-env takes the name of an environment variable, in capitals, and never the key itself.")
    return _store(name, LLM, options, overwrite)


def key_variable_for(base_url: str) -> str:
    """Named after the host and port, so that a changed address never gets the old one's key."""
    return "CHENGWEN_KEY_" + re.sub(r"[^A-Z0-9_]", "_", urlsplit(base_url).netloc.upper().replace("-", "__"))


def require_usable(config: DrafterConfig) -> None:
    if not config.remote:
        if config.model:
            require("ml")
        if config.folder and not Path(config.folder).is_dir():
            raise Refusal(_("The files of {name} are missing from the data folder.", name=config.name))
        return
    if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?(?:/[^\s?#]*)?", config.base_url):
        raise Refusal(_("The endpoint's address must look like https://host/v1, with no password or query in it."))
    if not (config.api_key.isascii() and config.api_key.isprintable()):
        raise Refusal(_("The API key holds characters that no key has. Copy it again."))
    if own := {"n", "best_of", "stream", "messages"} & set(config.extra_body or {}):
        raise Refusal(_("The extra body cannot set “{name}”.", name=min(own)))
    prices = [price for price in (config.price_in, config.price_cached, config.price_out) if price is not None]
    if not all(0 <= price < 1e6 for price in prices) or (prices and config.cost(0, 0) is None):
        raise Refusal(_("Give prices for both input and output, for a million tokens, and none below zero."))
    if not (0 < config.timeout < math.inf and config.context_tokens >= 1024 and (config.max_tokens or 1) > 0):
        raise Refusal(_("The time-out and the reply's length must be above 0, and the context at least 1024 tokens."))
    if config.max_concurrency is not None and config.max_concurrency < 1:
        raise Refusal(_("An endpoint must take at least one call at a time."))
