"""One call to an OpenAI-compatible chat endpoint, with a real deadline and bounded retries."""

import json
import os
import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from corpus.language import _, excerpt
from llm_jobs.drafters import DrafterStopped, DraftFailed
from llm_jobs.prompts import Message

TRIES = 4
FIRST_DELAY = 1.0
LONGEST_DELAY = 60.0
LARGEST_RESPONSE = 4 * 1024 * 1024
# The SDK sends these to any endpoint, though they were set for OpenAI's.
AMBIENT_VARIABLES = ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS", "OPENAI_ADMIN_KEY")
# DeepSeek thinks by default, which is slower, costs more and ignores the temperature.
DEEPSEEK_BODY = {"thinking": {"type": "disabled"}, "response_format": {"type": "json_object"}, "temperature": 0}


class Busy(Exception):
    """A failure that may pass."""

    def __init__(self, reason: str, retry_after: float | None = None, unreachable: bool = False) -> None:
        super().__init__(reason)
        self.retry_after = retry_after
        self.unreachable = unreachable


@dataclass(frozen=True, slots=True)
class Reply:
    content: str
    finish_reason: str


class Endpoint:
    def __init__(
        self, base_url: str, api_key: str, model: str, timeout: float, extra_body: Mapping[str, Any] | None
    ) -> None:
        address = urlsplit(base_url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise DrafterStopped(_("The endpoint's address must start with http:// or https://."))
        if not (api_key.isascii() and api_key.isprintable()):
            raise DrafterStopped(_("The API key holds characters that no key has. Copy it again."))
        for name in AMBIENT_VARIABLES:
            os.environ.pop(name, None)
        self.host, self.model, self.timeout, self._key = address.hostname, model, timeout, api_key
        self.extra_body = DEEPSEEK_BODY if extra_body is None and self.host == "api.deepseek.com" else extra_body
        self.client = openai.OpenAI(base_url=base_url, api_key=api_key or "none", max_retries=0, timeout=timeout)

    def complete(self, messages: Sequence[Message]) -> Reply:
        attempt = 0
        while True:
            try:
                return self._call(messages)
            except Busy as busy:
                attempt += 1
                if attempt == TRIES:
                    raise (DrafterStopped if busy.unreachable else DraftFailed)(str(busy)) from busy
                backoff = FIRST_DELAY * 2 ** (attempt - 1) * random.uniform(0.75, 1.25)
                time.sleep(min(backoff if busy.retry_after is None else busy.retry_after, LONGEST_DELAY))

    def _call(self, messages: Any) -> Reply:
        # The SDK's timeout is per read, and a queued request is kept alive with blank lines.
        deadline = time.monotonic() + self.timeout
        late = Busy(_("{host} gave no answer within {seconds:g} seconds.", host=self.host, seconds=self.timeout))
        body = bytearray()
        try:
            with self.client.chat.completions.with_streaming_response.create(
                model=self.model, messages=messages, extra_body=self.extra_body
            ) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if time.monotonic() > deadline:
                        raise late
                    if len(body) > LARGEST_RESPONSE:
                        raise DraftFailed(_("The reply is far too long."))
        except openai.APIStatusError as error:
            raise self._status_error(error) from error
        except (openai.APITimeoutError, httpx2.TimeoutException) as error:
            late.unreachable = isinstance(error.__cause__, httpx2.ConnectTimeout)
            raise late from error
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            if isinstance(error.__cause__, httpx2.ConnectError):
                raise Busy(_("{host} cannot be reached.", host=self.host), unreachable=True) from error
            raise Busy(_("The connection to {host} broke off.", host=self.host)) from error
        return self._reply(bytes(body))

    def _reply(self, body: bytes) -> Reply:
        try:
            choice = json.loads(body)["choices"][0]
            reply = Reply(choice["message"].get("content") or "", str(choice.get("finish_reason")))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            said = self._quote(body.decode(errors="replace").strip())
            raise Busy(_("{host} sent no chat completion: “{text}”", host=self.host, text=said)) from error
        if not isinstance(reply.content, str):
            raise DraftFailed(_("The reply is not text."))
        if reply.finish_reason in ("insufficient_system_resource", "aborted"):
            raise Busy(_("{host} broke off its reply.", host=self.host))
        return reply

    def _status_error(self, error: openai.APIStatusError) -> Exception:
        status, body = error.status_code, error.body
        said = self._quote(str(body.get("message", body) if isinstance(body, dict) else body or ""))
        about = {"host": self.host, "status": status, "text": said, "model": self.model}
        hint = str(body).lower()
        if status == 402 or "arrearage" in hint or "insufficient_quota" in hint:
            return DrafterStopped(_("The account at {host} has no balance left.", **about))
        if status in (401, 403):
            return DrafterStopped(_("{host} refused the API key (HTTP {status}).", **about))
        unknown = "model" in hint and any(words in hint for words in ("not exist", "not found", "invalid model"))
        if status in (404, 405) or (status < 500 and unknown):
            return DrafterStopped(
                _("{host} does not know the model “{model}”, or the address is wrong (HTTP {status}): {text}", **about)
            )
        reason = _("{host} answered HTTP {status}: {text}", **about)
        if status in (408, 409, 429) or status >= 500:
            wait = error.response.headers.get("Retry-After", "")
            return Busy(reason, float(wait) if wait.replace(".", "", 1).isdecimal() else None)
        return DraftFailed(reason)

    def _quote(self, text: str) -> str:
        return excerpt(text.replace(self._key, "…") if self._key else text, 160)
