"""An endpoint's own list of its models."""

import json
from contextlib import closing
from dataclasses import replace
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from llm_jobs.drafters.model_config import ModelConfig
from llm_jobs.text.messages import CallError

LONGEST_WAIT_SECONDS = 15
MOST_MODELS = 2000
LONGEST_NAME = 200
# What vLLM, OpenRouter and Groq call a model's context window.
WINDOW_FIELDS = ("max_model_len", "context_length", "context_window")

ModelList = dict[str, int | None]  # by name, the context window if the endpoint tells it


def fetch(config: ModelConfig) -> ModelList:
    """Empty if the endpoint answers without a list. Raises Refusal if no call to it could work."""
    from llm_jobs.drafters.connection import UNSUPPORTED_REGION, Connection, StatusError  # noqa: PLC0415

    try:
        with closing(Connection(replace(config, timeout=LONGEST_WAIT_SECONDS))) as connection:
            body = connection.get("/models")
    except StatusError as error:
        if error.status == 401 and config.api_key:
            raise Refusal(_("{host} refused this key. Copy it again.", host=config.host)) from error
        if error.status == 401:
            raise Refusal(_("{host} needs a key.", host=config.host)) from error
        if error.status < 400 or error.mentions(UNSUPPORTED_REGION):
            raise Refusal(str(error)) from error
        return {}  # also a 403, since a key may be allowed to call models and not to list them
    except CallError as error:
        raise Refusal(str(error)) from error
    return parse(body)


def parse(body: bytes) -> ModelList:
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    entries = reply.get("data") if isinstance(reply, dict) else reply
    if not isinstance(entries, list):
        return {}
    named = [entry for entry in entries if isinstance(entry, dict) and is_model_name(entry.get("id"))]
    return {entry["id"]: _window(entry) for entry in named[:MOST_MODELS]}


def is_model_name(name: object) -> bool:
    return isinstance(name, str) and 0 < len(name) <= LONGEST_NAME and name.isprintable() and name == name.strip()


def _window(entry: dict[str, Any]) -> int | None:
    sizes = (entry.get(field) for field in WINDOW_FIELDS)
    return next((size for size in sizes if isinstance(size, int) and 1024 <= size < 10**9), None)
