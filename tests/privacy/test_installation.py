"""What an installation keeps from other local accounts and from strangers, and keeps the same across a restore."""

import json
import stat

import pytest
from django.test import Client

from corpus.accounts import throttle
from tests.films import wav
from tests.privacy.interviews import MINE, table
from tests.sites import PASSWORD, Site, Visitor


def readable_by_others(folder):
    for path in folder.iterdir():
        if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            yield from readable_by_others(path) if path.is_dir() else [path.name] * bool(path.stat().st_size)


def authors(site, out):
    site.run("export", "p", "--out", out, "--format", "full")
    lines = map(json.loads, (out / "full.jsonl").read_bytes().splitlines())
    return [judgement["author"] for line in lines for judgement in line["history"]["judgements"]]


def test_a_restore_keeps_the_pseudonyms_and_no_other_account_reads_a_folder_that_the_user_made(tmp_path):
    for name in ("first", "first/releases", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(0o755)
    with Site(tmp_path / "first") as first, Site(tmp_path / "second") as second:
        first.run("project", "create", "p")
        first.load("p", "甲.csv", table(MINE, 标注者=["amy", "bob"] * 2))
        (sound := tmp_path / "甲.wav").write_bytes(wav())
        first.run("attach", "p", sound)
        before = authors(first, tmp_path / "before")
        first.run("train", "p", "--name", "mine")
        first.run("backup", tmp_path / "backup.zip")
        second.run("restore", tmp_path / "backup.zip")
        assert not [name for site in (first, second) for name in readable_by_others(site.home)]
        second.load("p", "乙.csv", table(["又来了一句话。"]))
        assert authors(second, tmp_path / "after")[:4] == before and len(set(before)) == 2


def test_behind_a_proxy_a_strangers_wrong_passwords_do_not_lock_the_admin_out(site):
    def status(password, address):
        visitor, page = Visitor(), f"{site.url}/accounts/login/"
        visitor.opener.addheaders = [("X-Forwarded-For", f"10.9.9.9, {address}")]
        return visitor.get(page).post(page, username="ada", password=password).status

    site.add_user("ada", "--admin")
    site.env["CHENGWEN_URL"] = "http://127.0.0.1"
    site.serve()
    site.url = (site.home / "address").read_text()
    assert [status("wrong", "203.0.113.5") for _try in range(11)] == [200] * 10 + [429]
    assert (status(PASSWORD, "203.0.113.6"), status(PASSWORD, "203.0.113.5")) == (200, 429)


@pytest.mark.parametrize("addresses", [1, 50], ids=["a proxy that names no address", "a guesser with many"])
def test_a_browser_that_has_signed_in_before_is_never_locked_out_by_others(admin, settings, addresses):
    def status(client, password, **headers):
        return client.post("/accounts/login/", {"username": "ada", "password": password}, **headers).status_code

    settings.CHENGWEN_URL = "https://corpus.example.org"
    own, stranger = Client(HTTP_HOST="127.0.0.1"), Client(HTTP_HOST="127.0.0.1")
    assert status(own, PASSWORD) == 302
    own.post("/accounts/logout/")
    forwarded = [{"HTTP_X_FORWARDED_FOR": f"203.0.113.{n}"} if addresses > 1 else {} for n in range(addresses)]
    tries = [status(stranger, "wrong", **forwarded[n % addresses]) for n in range(110)]
    assert tries.count(200) == (
        throttle.MAX_ATTEMPTS_PER_SOURCE if addresses == 1 else throttle.MAX_ATTEMPTS_FROM_UNKNOWN_BROWSERS
    )
    assert status(own, PASSWORD) == 302 and status(stranger, PASSWORD, **forwarded[0]) == 429
