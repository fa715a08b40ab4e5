"""`chengwen serve`: run the web server."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from chengwen.server.web_server import serve
from corpus.accounts import one_time_links, users
from corpus.management import base
from corpus.models import Link


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 allows access from the local network")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, host: str, port: int, **options: Any) -> None:
        serve(host, port, self.announce)

    def announce(self, address: str) -> None:
        self.say(f"Chengwen is serving {settings.HOME}. Ctrl+C stops it.")
        if not users.has_admin():
            self.say("There is no admin yet. This one-time link makes one:")
            address += one_time_links.issue(Link.Kind.SETUP)
        self.stdout.write(address)
        self.stdout.flush()
