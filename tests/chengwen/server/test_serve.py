import html
import re
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from tests.films import wav
from tests.scenes import interview, jsonl
from tests.sites import PASSWORD, Visitor

NEW = {"password1": PASSWORD, "password2": PASSWORD}


@pytest.mark.first_start
def test_a_fresh_server_is_on_loopback_only_and_offers_one_admin_link(site):
    link = site.serve()
    assert link.startswith("http://127.0.0.1:")
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.2", int(site.url.rsplit(":", 1)[1]))) != 0
    assert "DEBUG" not in Visitor().get(site.url + "/no-such-page/").text
    assert "New project" in Visitor().get(link).post(link, username="ada", **NEW).text
    assert Visitor().get(link).status == 410
    assert site.serve() == site.url


def test_colleagues_get_in_by_invitation_on_the_served_address(site):
    site.run("project", "create", "p")
    site.serve("--host", "127.0.0.2")
    link = site.run("user", "add", "lea", "--project", "p", "--role", "lead").stdout.strip()
    assert link.startswith("http://127.0.0.2:")
    lead = Visitor().get(link).post(link, **NEW)
    page = lead.post(f"{site.url}/projects/p/members/invite/", role="reviewer").text
    invitation = html.unescape(re.search(r'id="issued-link" value="([^"]*)"', page)[1])
    assert invitation.startswith("http://127.0.0.2:")
    assert Visitor().get(invitation).post(invitation, username="rui", **NEW).url == f"{site.url}/projects/p/"


def test_on_every_address_links_name_a_real_one(site):
    link = site.serve("--host", "0.0.0.0")
    assert "0.0.0.0" not in link
    on_loopback = re.sub(r"//[^:]+", "//127.0.0.3", link, count=1)
    assert "New project" in Visitor().get(on_loopback).post(on_loopback, username="ada", **NEW).text


def test_a_lab_of_idle_browsers_paused_listeners_and_stalled_downloads_leaves_the_site_open(site, tmp_path):
    site.run("project", "create", "p")
    site.load("p", "a.jsonl", jsonl(interview("a", 1)))
    (tmp_path / "a.wav").write_bytes(sound := wav(2500))
    site.run("attach", "p", tmp_path / "a.wav")
    site.add_user("ada", "--admin")
    setup = """
import django, resource
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 4096))  # as on macOS
django.setup()
from annotation.sentences import dump
from chengwen import cli
from chengwen.server import web_server
dump.rows = lambda *_: [{"text": "a" * 2**20}] * 40
web_server.THREADS = 1
cli.main()
"""
    site.env["DJANGO_SETTINGS_MODULE"], site.command[1:] = "chengwen.settings", ["-c", setup]
    site.serve()
    visitor = Visitor()
    assert visitor.sign_in(site.url, "ada")
    cookies = "; ".join(f"{cookie.name}={cookie.value}" for cookie in visitor.cookies.cookiejar)
    with ExitStack() as connections:

        def ask(path, **headers):
            connection = HTTPConnection(site.url.removeprefix("http://"), timeout=30)
            connections.enter_context(closing(connection)).request("GET", path, headers={"Cookie": cookies, **headers})
            return connection.getresponse()

        assert {ask("/health/").status for _idle in range(150)} == {200}
        download = ask("/projects/p/export/dump.jsonl")
        listeners = [ask("/projects/p/documents/1/recording/", Range=f"bytes={n}-") for n in range(50)]
        assert {listener.status for listener in listeners} == {206}
        assert visitor.get(f"{site.url}/projects/p/").status == 200
        assert len(download.read().splitlines()) == 40
        # A listener is served from the file itself, and not from a copy that was made for them.
        with next(site.home.glob("media/*")).open("r+b") as stored:
            stored.write(sound := sound[:-3] + b"end")
        assert listeners[7].read() == sound[7:]
        for first, last in ((100, 70_000), (5, 5), (len(sound) - 1, len(sound) - 1)):
            part = ask("/projects/p/documents/1/recording/", Range=f"bytes={first}-{last}")
            assert (part.status, part.read()) == (206, sound[first : last + 1])


def test_a_port_in_use_gets_a_clear_message(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in site.run("serve", "--port", taken.getsockname()[1], ok=False).stderr


@pytest.mark.parametrize("name", ["CHENGWEN_URL", "DATABASE_URL"])
def test_a_wrong_setting_is_named(site, name):
    site.env[name] = "nonsense"
    assert name in site.run("project", "list", ok=False).stderr


@pytest.mark.first_start
def test_the_demo_is_ready_to_review_in_a_folder_of_its_own_and_keeps_its_work(site):
    site.env["DATABASE_URL"] = "postgres://never@/used"
    visitor = Visitor().get(site.serve(command="demo"))
    assert visitor.url.endswith("/projects/sample/review/") and "模型编写" in visitor.text
    ticket = html.unescape(re.search(r'name="ticket" value="([^"]*)"', visitor.text)[1])
    visitor.post(visitor.url + "save/", ticket=ticket, written_text="好。")
    overview = visitor.get(f"{site.url}/projects/sample/").text
    assert "no draft" not in overview and re.search(r"<td>\s*sample-admin\s*</td>", overview)
    for page, sign in {
        "agreement/": "simulated-a",
        "discussion/": "mentions you",
        "discussion/adjudicate/": "pick:",
    }.items():
        assert sign in visitor.get(f"{site.url}/projects/sample/{page}").text
    site.server.kill()
    visitor = Visitor().get(site.serve(command="demo"))
    assert "2 / 28" in visitor.text
    assert [path.name for path in site.home.iterdir()] == ["demo"]


def test_after_a_stop_the_database_file_alone_has_everything(site):
    site.add_user("ada", "--admin")
    site.serve()
    Visitor().sign_in(site.url, "ada")
    site.server.terminate()
    assert site.server.wait(60) == 0
    (site.home / "chengwen.sqlite3-wal").unlink(missing_ok=True)
    (site.home / "chengwen.sqlite3-shm").unlink(missing_ok=True)
    assert site.query("select count(*) from django_session") == [(1,)]
