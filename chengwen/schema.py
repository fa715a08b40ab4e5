"""Brings the database up to this version, with a copy first where it is SQLite."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from chengwen.home import private_file
from corpus.refusal import Refusal
from evaluation.models import Backup


def lock() -> FileLock:
    return FileLock(settings.HOME / "migrate.lock")


def check_known(executor: MigrationExecutor, applied: Iterable[tuple[str, str]], what: str) -> None:
    if unknown := sorted(set(applied) - set(executor.loader.graph.nodes)):
        raise Refusal(f"{what} comes from a newer Chengwen (it has {'.'.join(unknown[-1])}). Upgrade Chengwen.")


def upgrade() -> None:
    with lock():
        executor = MigrationExecutor(connection)
        check_known(executor, applied := executor.loader.applied_migrations, "The database")
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        copy = settings.HOME / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
        if applied and connection.vendor == "sqlite":
            with closing(sqlite3.connect(private_file(copy))) as target:
                connection.connection.backup(target)
        call_command("migrate", verbosity=0, interactive=False)
        if copy.exists():
            Backup.objects.create(path=str(copy))
