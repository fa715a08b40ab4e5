"""Starting the program."""

from benchmarks import first_start
from benchmarks.client import Client
from benchmarks.features.bench import Bench
from benchmarks.features.feature import Area, Way
from benchmarks.installation import Site, installed

AREA = Area("Start")


@AREA.add("a first command, on an empty folder", Way.COMMAND, "project", flat=True)
def first_command(bench: Bench) -> None:
    with installed(bench.postgres) as empty:
        with bench.timed():
            bench.command("project", "create", "first", site=empty)
        assert empty.query("select name from corpus_project") == [("first",)]


@AREA.add("the server, until its first page", Way.COMMAND, "serve", flat=True)
def serve(bench: Bench) -> None:
    """A second one on the same data."""
    site = Site(bench.site.home, bench.site.settings, bench.site.processes)
    with bench.timed():
        bench.note_command("serve")
        server = site.serve()
        page = Client(site.url).call("GET", "/accounts/login/").text
    assert 'name="password"' in page
    server.terminate()
    server.wait()


@AREA.add("the demo, until its first sentence", Way.COMMAND, "demo", flat=True)
def demo(bench: Bench) -> None:
    with installed() as empty, bench.timed():
        bench.note_command("demo")
        first_start.demo(empty)
