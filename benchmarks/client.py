"""A person's HTTP session with a server."""

from typing import Any

import requests

PASSWORD = "benchmark-only"
TIMEOUT_SECONDS = 1800


class Client:
    def __init__(self, url: str) -> None:
        self.url = url
        self.http = requests.Session()
        self.http.trust_env = False  # no proxy stands between it and loopback

    def call(self, method: str, path: str, **options: Any) -> requests.Response:
        response = self.http.request(method, self.url + path, timeout=TIMEOUT_SECONDS, **options)
        response.raise_for_status()
        return response

    def post_form(self, path: str, fields: dict[str, Any], **options: Any) -> requests.Response:
        """Posts to a Django site, which has set its CSRF cookie on an earlier page."""
        csrf = {"csrfmiddlewaretoken": self.http.cookies["csrftoken"]}
        return self.call("POST", path, data=fields | csrf, **options)
