"""`chengwen demo`: serve the sample project."""

import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from chengwen.demo import accounts, browser, sample_project
from chengwen.server.web_server import serve
from corpus.accounts import one_time_links
from corpus.base.errors import Refusal
from corpus.management import base
from corpus.models import Link


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-browser", action="store_true", help="only print the sign-in links")

    def handle(self, port: int, no_browser: bool, **options: Any) -> None:
        if not os.environ.get("CHENGWEN_DEMO"):
            raise Refusal("The demo needs a data folder of its own. Run it as: chengwen demo")
        settings.DEMO = True
        self.opens_browser = not no_browser
        self.project = sample_project.prepare()
        serve("127.0.0.1", port, self.announce)

    def announce(self, address: str) -> None:
        links = {
            user.username: address + one_time_links.issue(Link.Kind.DEMO, user=user, project=self.project)
            for user in accounts.sample_accounts(self.project)
        }
        self.say(f"The sample project is ready, in {settings.HOME}. Delete that folder to begin again.")
        self.say("Open a link to sign in; Ctrl+C stops the server.")
        for username, link in links.items():
            self.stdout.write(f"{username:16} {link}")
        self.stdout.flush()
        if self.opens_browser:
            browser.open_in_background(next(iter(links.values())))
