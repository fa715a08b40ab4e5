"""Requests to an OpenAI-compatible endpoint, with a real deadline, and what its errors mean."""

import re
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx2
import openai

from corpus.base.i18n import _, excerpt
from llm_jobs.drafters import addresses
from llm_jobs.drafters.model_config import ModelConfig
from llm_jobs.text.messages import CallError, Remedy, Usage

LARGEST_RESPONSE = 4 * 1024 * 1024
# The SDK adds headers from variables such as OPENAI_ORG_ID to any request, though they were set for OpenAI's endpoint.
ALLOWED_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}
TOO_LONG = ("context length", "context_length", "context size", "range of input length")
UNKNOWN_MODEL = ("not exist", "not found", "invalid model", "model_not_found", "supported api model names")
UNSUPPORTED_REGION = "unsupported_country_region_territory"
BAD_KEY = re.compile(r"api[ _-]?key")


class StatusError(CallError):
    """The endpoint refused the request."""

    def __init__(self, reason: str, remedy: Remedy, error: openai.APIStatusError) -> None:
        super().__init__(reason, remedy, Usage(), _retry_after(error.response.headers.get("Retry-After", "")))
        self.status = error.status_code
        self._body = str(error.body).lower()

    def mentions(self, word: str) -> bool:
        return word in self._body


def _limited(chunks: Iterator[bytes]) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > LARGEST_RESPONSE:
            raise CallError(_("The reply is far too long."), Remedy.NONE)
        yield chunk


class _BoundedStream(httpx2.SyncByteStream):
    """The SDK's timeout is per read, and a queued request is kept alive with blank lines, even before an error."""

    def __init__(self, stream: Any, deadline: float) -> None:
        self.stream = stream
        self.deadline = deadline

    def __iter__(self) -> Iterator[bytes]:
        for chunk in _limited(self.stream):
            if time.monotonic() > self.deadline:
                raise httpx2.ReadTimeout("deadline")
            yield chunk

    def close(self) -> None:
        self.stream.close()


@cache
def _tls_context() -> ssl.SSLContext:
    """One for the process, since making it reads all the trusted certificates."""
    return httpx2.create_ssl_context()


class Connection:
    def __init__(self, config: ModelConfig) -> None:
        self.config = config
        self._of_thread = threading.local()
        self._clients: list[openai.OpenAI] = []

    def close(self) -> None:
        for client in self._clients:
            client.close()

    def post(self, path: str, fields: Mapping[str, Any], files: Mapping[str, Any] | None = None) -> bytes:
        """The reply's body. With files the request is a multipart form, and otherwise JSON."""
        headers = {"Content-Type": "multipart/form-data"} if files else {}
        return self._send(
            lambda client: client.post(
                path, body=dict(fields), files=files, options={"headers": headers}, cast_to=httpx2.Response, stream=True
            )
        )

    def get(self, path: str) -> bytes:
        return self._send(lambda client: client.get(path, cast_to=httpx2.Response, stream=True))

    def _send(self, request: Callable[[openai.OpenAI], httpx2.Response]) -> bytes:
        self._of_thread.deadline = time.monotonic() + self.config.timeout
        try:
            with closing(request(self._client())) as response:
                body = b"".join(_limited(response.iter_bytes()))  # once more, as it is unpacked
        except openai.APIStatusError as error:
            raise self._status_error(error) from error
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            raise self._connection_error(error) from error
        return self.config.without_key(body.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def _client(self) -> openai.OpenAI:
        """One for each thread: a shared pool spends more time on every request the more connections it has."""
        if not hasattr(self._of_thread, "client"):
            self._require_allowed_host()
            self._of_thread.client = openai.OpenAI(
                base_url=self.config.base_url,
                api_key=self.config.api_key or "none",
                max_retries=0,
                timeout=self.config.timeout,
                http_client=self._http_client(),
            )
            self._clients.append(self._of_thread.client)
        client: openai.OpenAI = self._of_thread.client
        return client

    def _require_allowed_host(self) -> None:
        """Asked for each client, since a name may lead elsewhere than it did when it was entered."""
        if self.config.provider and addresses.is_forbidden_host(self.config.host):
            reason = _("{host} is a link-local or cloud metadata address, which is not allowed.", host=self.config.host)
            raise CallError(reason, Remedy.STOP, Usage())

    def _http_client(self) -> httpx2.Client:
        # A redirect would carry the text or sound, and perhaps the key, to an address that the operator never set.
        # So would a proxy, for a model on this machine. Uncompressed, a reply's size is known as it arrives.
        try:
            return httpx2.Client(
                verify=_tls_context(),
                follow_redirects=False,
                trust_env=self.config.on_another_machine,
                headers={"Accept-Encoding": "identity"},
                event_hooks={"request": [self._restrict_headers], "response": [self._bound]},
            )
        except (ValueError, httpx2.InvalidURL) as error:
            # The error quotes the proxy's address, which may hold a password.
            reason = _(
                "Check ALL_PROXY, HTTPS_PROXY and HTTP_PROXY: each must look like http://host:port or socks5://host:port."
            )
            raise CallError(reason, Remedy.STOP, Usage()) from error

    def _restrict_headers(self, request: httpx2.Request) -> None:
        for name in set(request.headers) - ALLOWED_HEADERS:
            del request.headers[name]
        request.headers["Authorization"] = f"Bearer {self.config.api_key or 'none'}"

    def _bound(self, response: httpx2.Response) -> None:
        response.stream = _BoundedStream(response.stream, self._of_thread.deadline)

    def _connection_error(self, error: Exception) -> CallError:
        host = self.config.host
        if isinstance(error.__cause__, httpx2.ProxyError):
            return CallError(_("The proxy did not connect to {host}.", host=host), Remedy.WAIT_OR_STOP, Usage())
        if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            return CallError(_("{host} cannot be reached.", host=host), Remedy.WAIT_OR_STOP, Usage())
        if isinstance(error, openai.APITimeoutError | httpx2.TimeoutException):
            reason = _("{host} gave no answer within {seconds:g} seconds.", host=host, seconds=self.config.timeout)
            return CallError(reason, Remedy.WAIT)
        return CallError(_("The connection to {host} was lost.", host=host), Remedy.WAIT)

    def _status_error(self, error: openai.APIStatusError) -> CallError:
        status = error.status_code
        body = error.body or ""
        quoted = self.quote(str(body.get("message", body) if isinstance(body, dict) else body))
        host = self.config.host
        hint = str(body).lower()
        reason = _("{host} answered HTTP {status}: {text}", host=host, status=status, text=quoted)
        remedy = Remedy.STOP
        # DashScope's limit of tokens a minute has the code that means no balance at OpenAI.
        if status == 402 or "arrearage" in hint or ("insufficient_quota" in hint and "token-limit" not in hint):
            reason = _("The account at {host} has no balance left.", host=host)
        elif status == 429:
            reason = _("{host} is limiting the rate of calls (HTTP 429): {text}", host=host, text=quoted)
            remedy = Remedy.SLOW_DOWN
        elif UNSUPPORTED_REGION in hint:
            reason = _("{host} does not serve the country or region that the calls come from.", host=host)
        elif status == 401 or (status in (400, 403) and BAD_KEY.search(hint)):
            reason = self._key_refused(status)
        elif status == 403:
            reason = _("{host} denied access (HTTP 403): {text}", host=host, text=quoted)
        elif status < 400:
            reason = _("{host} redirects elsewhere. Set the address that it redirects to.", host=host)
        elif status in (404, 405) or (
            status < 500 and "model" in hint and any(words in hint for words in UNKNOWN_MODEL)
        ):
            reason = _(
                "{host} does not know the model “{model}”, or the address is wrong: {text}",
                host=host,
                model=self.config.model,
                text=quoted,
            )
        elif status in (408, 409) or status >= 500:
            remedy = Remedy.WAIT
        elif status == 413 or any(words in hint for words in TOO_LONG):
            remedy = Remedy.SHORTEN
        else:
            remedy = Remedy.NONE
        return StatusError(reason, remedy, error)

    def _key_refused(self, status: int) -> str:
        host = self.config.host
        if variable := self.config.key_variable:
            return _(
                "{host} refused the API key (HTTP {status}). Check {variable}.",
                host=host,
                status=status,
                variable=variable,
            )
        return _(
            "{host} refused the API key (HTTP {status}). An admin can enter another on the Models page.",
            host=host,
            status=status,
        )

    def quote(self, text: str) -> str:
        return excerpt(text.replace(self.config.api_key, "…") if self.config.api_key else text, 160)


def _retry_after(header: str) -> float | None:
    if header.replace(".", "", 1).isdecimal():
        return float(header)
    with suppress(ValueError):
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    return None
