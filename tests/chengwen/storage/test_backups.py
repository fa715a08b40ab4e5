import json
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection, connections

from chengwen.storage import backups
from corpus.models import Sentence
from tests.films import wav
from tests.scenes import add_texts, interview, jsonl
from tests.sites import Site, Visitor


def rows_in(path):
    with zipfile.ZipFile(path) as archive:
        names = set(archive.namelist()) - {backups.MANIFEST, "rows/evaluation.Backup.jsonl"}
        read = {name: archive.read(name) for name in names}
    return {
        name: list(map(json.loads, data.splitlines())) if name.startswith("rows/") else data
        for name, data in read.items()
    }


def test_a_backup_restores_whole_also_into_postgresql(site, postgres, tmp_path):
    site.run("project", "create", "p")
    site.add_user("lea", "--project", "p", "--role", "lead")
    site.load("p", "talk.jsonl", jsonl([*interview("a", 6), *interview("b", 5)]), "--as", "final")
    (sound := tmp_path / "a.wav").write_bytes(wav())
    site.run("attach", "p", sound)
    site.run("export", "p", "--out", tmp_path / "out")
    first = tmp_path / "first.zip"
    assert "sentences 11" in site.run("backup", first).stdout
    assert {name.split("/")[0] for name in rows_in(first)} == {"rows", "media", "releases"}
    assert "exists already" in site.run("backup", first, ok=False).stderr
    assert "in use" in site.run("restore", first, ok=False).stderr

    with Site(tmp_path / "second") as second:
        if "DATABASE_URL" not in site.env:
            second.env["DATABASE_URL"] = postgres
        (cut := tmp_path / "cut.zip").write_bytes(first.read_bytes()[:-300])
        assert "damaged" in second.run("restore", cut, ok=False).stderr
        second.run("restore", first)
        second.run("backup", again := tmp_path / "again.zip")
        assert rows_in(again) == rows_in(first)
        second.load("p", "more.jsonl", jsonl(interview("c", 2)))
        assert second.dump("p")[:11] == site.dump("p")
        second.serve()
        assert Visitor().sign_in(second.url, "lea")
    assert "first.zip" in site.run("erase", "p", "a", "--yes").stdout


def test_after_a_restore_no_document_gets_the_id_of_an_erased_one(site, postgres, tmp_path):
    site.run("project", "create", "p")
    site.load("p", "talk.jsonl", jsonl([*interview("a", 1), *interview("b", 1)]))
    site.run("erase", "p", "b", "--yes")
    site.run("backup", tmp_path / "b.zip")
    with Site(tmp_path / "second") as second:
        if "DATABASE_URL" in site.env:
            second.env["DATABASE_URL"] = postgres
        second.run("restore", tmp_path / "b.zip")
        second.load("p", "more.jsonl", jsonl(interview("c", 1)))
        assert second.query("select id, name from corpus_document order by id") == [(1, "a"), (3, "c")]


@pytest.mark.django_db(transaction=True)
def test_a_backup_is_of_one_moment_and_keeps_no_writer_waiting(project, tmp_path, monkeypatch):
    add_texts(project, "先说的话。")
    write_rows = backups._write_rows

    def with_a_writer(archive, model):
        if model is Sentence:
            with ThreadPoolExecutor(1) as other:
                other.submit(add_texts, project, "后说的话。", document="later").result()
                other.submit(connections.close_all)
        return write_rows(archive, model)

    monkeypatch.setattr(backups, "_write_rows", with_a_writer)
    rows = backups.write(tmp_path / "b.zip")
    assert (rows["corpus.Sentence"], rows["annotation.SentenceState"], Sentence.unfiltered.count()) == (1, 1, 2)
    assert connection.get_autocommit()


def test_sqlite_is_copied_before_a_migration_and_a_newer_database_is_refused(tmp_path):
    with Site(tmp_path / "home") as site:
        site.run("project", "create", "p")
        assert not list(site.home.glob("before-*"))
        site.query("drop table django_session")
        site.query("delete from django_migrations where app = 'sessions'")
        site.run("project", "list")
        assert site.query("select count(*) from django_session") == [(0,)]
        (copy,) = site.home.glob("before-upgrade-*.sqlite3")
        with closing(sqlite3.connect(copy)) as before:
            assert before.execute("select name from corpus_project").fetchall() == [("p",)]
        site.query("insert into django_migrations (app, name, applied) values ('corpus', '0099_later', '2030-01-01')")
        assert "newer Chengwen" in site.run("project", "list", ok=False).stderr
