"""Brings the database up to this version, with a copy first where it is SQLite."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from chengwen import upgrades
from chengwen.home import private_file
from corpus.refusal import Refusal
from evaluation.models import Backup


def lock() -> FileLock:
    return FileLock(settings.HOME / "migrate.lock")


def check_known(executor: MigrationExecutor, applied: Iterable[tuple[str, str]], what: str) -> None:
    if unknown := sorted(set(applied) - set(executor.loader.graph.nodes)):
        raise Refusal(f"{what} comes from a newer Chengwen (it has {'.'.join(unknown[-1])}). Upgrade Chengwen.")


def close_folders() -> None:
    """The data folder itself may be one that the user made, and that others can read."""
    for folder in (settings.RELEASES_DIR, settings.MODELS_DIR, settings.MEDIA_DIR):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            with suppress(PermissionError):  # a mounted disk that has no such permissions, or another owner
                folder.chmod(0o700)


def upgrade() -> None:
    with lock():
        close_folders()
        executor = MigrationExecutor(connection)
        check_known(executor, applied := executor.loader.applied_migrations, "The database")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            _migrate(with_copy=bool(applied) and connection.vendor == "sqlite")
        upgrades.run()


def _migrate(with_copy: bool) -> None:
    copy = settings.HOME / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    if with_copy:
        with closing(sqlite3.connect(private_file(copy))) as target:
            connection.connection.backup(target)
    call_command("migrate", verbosity=0, interactive=False)
    if with_copy:
        Backup.objects.create(path=str(copy))
