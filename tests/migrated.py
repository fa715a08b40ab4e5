"""Copies of a database that the real command has migrated. Most tests are not about a first start."""

import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

from benchmarks.servers import new_database
from tests.sites import Site


class MigratedDatabases(ExitStack):
    """Each original is made when its first copy is wanted, and holds nothing but what the migrations put there."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.sqlite_file = None
        self.demo_home = None
        self.template_by_server = {}

    def copy_into(self, home):
        if not self.sqlite_file:
            site = Site(self.folder / "sqlite")
            site.run("project", "list")
            site.query("pragma wal_checkpoint(truncate)")
            self.sqlite_file = site.home / "chengwen.sqlite3"
        home.mkdir(mode=0o700)
        shutil.copy(self.sqlite_file, home)

    def copy_demo_into(self, home):
        """The demo's folder, as its first start leaves it."""
        if not self.demo_home:
            with Site(self.folder / "demo") as site:
                site.serve(command="demo")
            self.demo_home = site.home
        shutil.copytree(self.demo_home, home)

    def new_database(self, server):
        """A context manager that gives the address of a copy on this PostgreSQL server."""
        if server not in self.template_by_server:
            site = Site(self.folder / "postgres")
            site.env["DATABASE_URL"] = url = self.enter_context(new_database(server))
            site.run("project", "list")
            self.template_by_server[server] = urlsplit(url).path.removeprefix("/")
        return new_database(server, self.template_by_server[server])
