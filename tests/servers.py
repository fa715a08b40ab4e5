"""Real PostgreSQL databases and Redis servers for a test."""

import secrets
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg

from tests.sites import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def new_database(server_url):
    name = f"chengwen_{secrets.token_hex(6)}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Redis:
    """It saves nothing, so a restart loses its queue."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        command = [
            "redis-server",
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--save",
            "",
            "--loglevel",
            "warning",
        ]
        self.process = subprocess.Popen(command)
        wait_until(lambda: listening(self.port))
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
