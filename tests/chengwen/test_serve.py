import html
import re
import socket

import pytest

from tests.sites import PASSWORD, Visitor

NEW = {"password1": PASSWORD, "password2": PASSWORD}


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


def test_a_port_in_use_gets_a_clear_message(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in site.run("serve", "--port", taken.getsockname()[1], ok=False).stderr


@pytest.mark.parametrize("name", ["CHENGWEN_URL", "DATABASE_URL"])
def test_a_wrong_setting_is_named(site, name):
    site.env[name] = "nonsense"
    assert name in site.run("project", "list", ok=False).stderr


def test_the_demo_is_ready_to_review_in_a_folder_of_its_own_and_keeps_its_work(site):
    site.env["DATABASE_URL"] = "postgres://never@/used"
    visitor = Visitor().get(site.serve(command="demo"))
    assert visitor.url.endswith("/projects/sample/review/") and "模型编写" in visitor.text
    ticket = html.unescape(re.search(r'name="ticket" value="([^"]*)"', visitor.text)[1])
    visitor.post(visitor.url + "save/", ticket=ticket, written_text="好。")
    overview = visitor.get(f"{site.url}/projects/sample/").text
    assert "no draft" not in overview and "sample-admin<td" in overview
    for page, sign in {
        "agreement/": "simulated-a",
        "discussion/": "mentions you",
        "discussion/adjudicate/": "pick:",
    }.items():
        assert sign in visitor.get(f"{site.url}/projects/sample/{page}").text
    site.server.kill()
    visitor = Visitor().get(site.serve(command="demo"))
    assert "2 / 18" in visitor.text
    assert [path.name for path in site.home.iterdir()] == ["demo"]
