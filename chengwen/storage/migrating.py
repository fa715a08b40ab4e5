"""Migrates the database to this version in one transaction. An SQLite database is copied first."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from filelock import FileLock

from chengwen.data_folder import private_file
from chengwen.storage import upgrades
from corpus.base.errors import Refusal
from evaluation.models import Backup


def lock() -> FileLock:
    return FileLock(settings.HOME / "migrate.lock")


def require_known_migrations(executor: MigrationExecutor, applied: Iterable[tuple[str, str]], subject: str) -> None:
    if unknown := set(applied) - set(executor.loader.graph.nodes):
        app, name = max(unknown)
        raise Refusal(f"{subject} comes from a newer Chengwen (it has {app}.{name}). Upgrade Chengwen.")


def make_folders_private() -> None:
    """The data folder itself may be one that the user made, and that others can read."""
    for folder in (settings.RELEASES_DIR, settings.MODELS_DIR, settings.MEDIA_DIR, settings.KEYS_DIR):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            with suppress(PermissionError):  # a mounted disk that has no such permissions, or another owner
                folder.chmod(0o700)


@contextmanager
def atomic_migrations() -> Iterator[None]:
    """One transaction in which migrations can run. Left alone, Django commits a migration's tables before it records
    the migration, and a process that is killed in between leaves a database that cannot be migrated."""
    # SQLite changes a schema only with foreign keys off, and they cannot be turned off within a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield
        connection.check_constraints()


def migrate() -> None:
    """To this version, within `atomic_migrations`. It also completes a first `manage.py migrate` that was cut short."""
    with _immediate_constraints():
        if connection.introspection.table_names():
            call_command("migrate", verbosity=0, interactive=False, fake_initial=True)
        else:
            _create_tables()


def migrate_to(targets: Iterable[tuple[str, str]]) -> None:
    """Forwards or backwards, within `atomic_migrations`."""
    with _immediate_constraints():
        for target in targets:
            MigrationExecutor(connection).migrate([target], fake_initial=True)


def _create_tables() -> None:
    """Gives an empty database the tables that the migrations end with, and records the migrations as applied. Running
    them one by one takes seconds, and they have no rows to change. So a migration must not add rows of its own."""
    loader = MigrationLoader(None)
    with connection.schema_editor() as editor:
        for model in loader.project_state().apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
    recorder = MigrationRecorder(connection)
    for app, name in sorted(loader.graph.nodes):
        recorder.record_applied(app, name)
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)  # as `migrate` ends


@contextmanager
def _immediate_constraints() -> Iterator[None]:
    """PostgreSQL does not alter a table whose rows still await a deferred check."""
    _set_constraints("IMMEDIATE")
    yield
    _set_constraints("DEFERRED")


def _set_constraints(mode: str) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET CONSTRAINTS ALL {mode}")


def upgrade() -> None:
    """Brings the schema, and then the data, up to this version."""
    with lock():
        make_folders_private()
        executor = MigrationExecutor(connection)
        applied = executor.loader.applied_migrations
        require_known_migrations(executor, applied, "The database")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            copy_path = None
            if applied and connection.vendor == "sqlite":
                copy_path = _copy_sqlite()
            with atomic_migrations():
                migrate()
                if copy_path:
                    Backup.objects.create(path=str(copy_path))
        upgrades.run()


def _copy_sqlite() -> Path:
    """The copy gets its name only once it is whole."""
    unfinished = settings.HOME / "before-upgrade-unfinished.sqlite3.part"
    unfinished.unlink(missing_ok=True)
    with closing(sqlite3.connect(private_file(unfinished))) as target:
        connection.connection.backup(target)
    return Path(unfinished.replace(settings.HOME / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"))
