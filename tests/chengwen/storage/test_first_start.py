"""An empty database gets its tables at once, and must not differ from one on which each migration has run."""

import json
import sys
from contextlib import ExitStack

import pytest

from benchmarks.servers import new_database
from tests.sites import ROOT, Site

pytestmark = pytest.mark.first_start

# Columns are in the order in which they were added, and Django finds the indexes and constraints that it named itself
# by their columns. So that order and those names may differ, as may the ids and times of the rows.
DESCRIBE = r"""
import json, re
from django.apps import apps
from django.contrib.auth.models import Permission
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

metas = [model._meta for model in apps.get_models()]
given_names = {each.name for meta in metas for each in (*meta.indexes, *meta.constraints)}
cursor = connection.cursor()

def select(sql):
    cursor.execute(sql)
    return cursor.fetchall()

def describe(table):
    columns = connection.introspection.get_table_description(cursor, table)
    constraints = connection.introspection.get_constraints(cursor, table)
    return {
        "columns": sorted(map(repr, columns)),
        "constraints": sorted(repr((name in given_names and name, facts)) for name, facts in constraints.items()),
        "rows": select(f'select count(*) from "{table}"'),
    }

if connection.vendor == "sqlite":
    indexes = select("select sql from sqlite_master where type = 'index' and sql is not null")
    tables = select("select name, sql from sqlite_master where type = 'table'")
    bodies = {name: sql[:-1].partition("(")[2] for name, sql in tables}
    parts = [f"{name} {part}" for name, body in bodies.items() for part in re.split(r', (?="|CONSTRAINT)', body)]
else:
    indexes = select("select indexdef from pg_indexes where schemaname = 'public'")
    constraints = select("select conrelid::regclass, pg_get_constraintdef(oid) from pg_constraint where conrelid > 0")
    parts = [" ".join(row) for row in constraints]

print(json.dumps({
    **{table: describe(table) for table in connection.introspection.table_names()},
    "definitions": sorted([sql.partition(" ON ")[2] for (sql,) in indexes] + parts),
    "migrations": sorted(MigrationRecorder(connection).applied_migrations()),
    "permissions": sorted(Permission.objects.values_list("content_type__model", "codename", "name")),
}))
"""


@pytest.fixture
def new_postgres(request):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(new_database(request.getfixturevalue("postgres_server")))


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_two_first_commands_at_once_make_what_the_migrations_make(tmp_path, database, new_postgres):
    manage = (sys.executable, ROOT / "manage.py")
    with Site(tmp_path / "created") as created, Site(tmp_path / "migrated", manage) as migrated:
        if database == "PostgreSQL":
            created.env["DATABASE_URL"] = new_postgres()
            migrated.env["DATABASE_URL"] = new_postgres()
        commands = [created.start("project", "list"), created.start("user", "list"), migrated.start("migrate", "-v0")]
        assert [command.wait() for command in commands] == [0, 0, 0]
        created.command = manage
        ours, theirs = (json.loads(site.run("shell", "-v0", "-c", DESCRIBE).stdout) for site in (created, migrated))
    assert len(theirs["corpus_sentence"]["constraints"]) > 2 and len(theirs["definitions"]) > 100
    assert ours == theirs
