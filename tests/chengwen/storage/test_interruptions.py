"""A command that is killed while it changes the database works when it is run again."""

import signal
import subprocess
import sys

import pytest

from tests import format1
from tests.sites import ROOT, Visitor

pytestmark = pytest.mark.first_start

# Kills its process just before the first statement that holds both texts.
KILLER = """
import os, runpy, sys
from django.db.backends.utils import CursorWrapper

_, statement, value, *sys.argv = sys.argv
execute = CursorWrapper.execute

def execute_or_die(cursor, sql, params=None):
    if statement in sql and value in " ".join(map(str, params or ())):
        os.kill(os.getpid(), 9)
    return execute(cursor, sql, params)

CursorWrapper.execute = execute_or_die
runpy.run_path(sys.argv[0], run_name="__main__")
"""
RECORDING_A_MIGRATION = 'INSERT INTO "django_migrations"'


def kill_at(site, statement, value, *arguments, script="chengwen/__main__.py"):
    command = [sys.executable, "-c", KILLER, statement, value, ROOT / script, *map(str, arguments)]
    assert subprocess.run(command, env=site.env, cwd=site.home.parent, timeout=60).returncode == -signal.SIGKILL


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_a_first_command(request, site, database):
    if database == "PostgreSQL":
        site.env["DATABASE_URL"] = request.getfixturevalue("postgres")
    kill_at(site, RECORDING_A_MIGRATION, "corpus 0001", "migrate", "-v0", script="manage.py")
    kill_at(site, RECORDING_A_MIGRATION, "annotation 0001", "project", "create", "p")
    site.run("project", "create", "p")
    assert site.query("select name from corpus_project") == [("p",)]


def test_a_first_command_that_has_made_all_the_tables(site):
    kill_at(site, RECORDING_A_MIGRATION, "sessions 0001", "project", "create", "p")
    site.run("project", "create", "p")
    assert site.query("select name from corpus_project") == [("p",)]


def test_an_upgrade_leaves_the_old_database_as_it_was(sqlite_site):
    format1.unpack_home(sqlite_site.home)
    tables = sqlite_site.query("select sql from sqlite_master")
    kill_at(sqlite_site, RECORDING_A_MIGRATION, "annotation 0002", "project", "list")
    assert sqlite_site.query("select sql from sqlite_master") == tables
    assert {"spans", "talks"} <= set(sqlite_site.run("project", "list").stdout.split())


def test_a_restore_that_had_only_its_jobs_left_to_pause(site):
    kill_at(site, 'UPDATE "llm_jobs_job"', "paused", "restore", format1.BACKUP)
    assert "projects 3, sentences 137" in site.run("restore", format1.BACKUP).stdout
    assert site.query("select count(*) from corpus_sentence") == [(137,)]


def test_the_demo_once_it_has_written_its_release_and_its_tagger(sqlite_site):
    kill_at(sqlite_site, 'UPDATE "llm_jobs_job"', "done", "demo", "--port", 0, "--no-browser")
    assert all(any((sqlite_site.home / "demo" / folder).iterdir()) for folder in ("releases", "models"))
    visitor = Visitor().get(sqlite_site.serve(command="demo"))
    assert "sample-tagger" in visitor.get(f"{sqlite_site.url}/projects/sample/experiments/2/").text
    assert "v1-simulated" in visitor.get(f"{sqlite_site.url}/projects/sample/export/").text
