"""`chengwen demo`: serve the sample project."""

import os
from argparse import ArgumentParser
from typing import Any

from chengwen.demo import sample_project
from chengwen.server.web_server import serve
from corpus.accounts import one_time_links
from corpus.base.errors import Refusal
from corpus.management import base
from corpus.models import Link


class Command(base.Command):
    help = "Serve a sample project, in a data folder of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, port: int, **options: Any) -> None:
        if not os.environ.get("CHENGWEN_DEMO"):
            raise Refusal("The demo needs a data folder of its own. Run it as: chengwen demo")
        self.project, self.users = sample_project.prepare()
        serve("127.0.0.1", port, self.announce)

    def announce(self, address: str) -> None:
        self.say("The sample project is ready. Open a link to sign in; Ctrl+C stops the server.")
        for user in self.users:
            path = one_time_links.issue(Link.Kind.DEMO, user=user, project=self.project)
            self.stdout.write(f"{user.username:16} {address}{path}")
        self.stdout.flush()
