"""Backup and restore. A backup is a zip of all rows and files. It lists its migrations, so later versions read it."""

import base64
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from annotation.sentences import drafts
from chengwen.data_folder import private_file
from chengwen.storage import migrating, upgrades
from corpus.base.batches import in_batches
from corpus.base.errors import Refusal
from corpus.models import Batch, Document, Project, User
from evaluation.models import Backup, Erasure
from llm_jobs.models import Job

MANIFEST = "chengwen-backup.json"
APPS = ("corpus", "annotation", "llm_jobs", "evaluation")

RowCounts = dict[str, int]  # by model label, such as corpus.Project


def _folders() -> dict[str, Path]:
    return {"releases": settings.RELEASES_DIR, "models": settings.MODELS_DIR, "media": settings.MEDIA_DIR}


def _models(registry: Any) -> list[type[Model]]:
    return [model for model in registry.get_models(include_auto_created=True) if model._meta.app_label in APPS]


def write(path: Path) -> RowCounts:
    """The file appears only once it is complete."""
    if path.exists():
        raise Refusal(f"{path} exists already. Give a new file's name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    backup = Backup.objects.create(path=str(path.absolute()))
    unfinished = backup.unfinished_path
    try:
        row_counts = _write_archive(private_file(unfinished))
        if not unfinished.exists():
            raise Refusal("A document was erased meanwhile, and this backup contained it. Make the backup again.")
        unfinished.replace(path)
    except BaseException:
        unfinished.unlink(missing_ok=True)
        Backup.objects.filter(pk=backup.pk).delete()
        raise
    return row_counts


def _write_archive(path: Path) -> RowCounts:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        with _snapshot():
            migrations = sorted(MigrationExecutor(connection).loader.applied_migrations)
            row_counts = {}
            for model in _models(apps):
                row_counts[model._meta.label] = _write_rows(archive, model)
        _write_files(archive)
        archive.writestr(MANIFEST, json.dumps({"migrations": migrations, "rows": row_counts}))
    return row_counts


def _write_files(archive: zipfile.ZipFile) -> None:
    """Files need no snapshot: each is complete before a row names it, and never changes afterwards."""
    for name, folder in _folders().items():
        for file in filter(Path.is_file, sorted(folder.rglob("*"))):
            with suppress(FileNotFoundError):  # erased or replaced meanwhile
                archive.write(file, f"{name}/{file.relative_to(folder).as_posix()}", zipfile.ZIP_STORED)


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read within sees the same state, and no writer waits."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")
        else:
            cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_rows(archive: zipfile.ZipFile, model: type[Model]) -> int:
    """Writes a line of column names, then a line for each row. Returns the number of rows."""
    names = [field.attname for field in model._meta.concrete_fields]
    count = 0
    with archive.open(f"rows/{model._meta.label}.jsonl", "w", force_zip64=True) as file:
        file.write(json.dumps(names).encode() + b"\n")
        for row in model._base_manager.order_by("pk").values_list(*names).iterator(500):
            file.write(json.dumps(row, default=_as_text).encode() + b"\n")
            count += 1
    return count


def _as_text(value: Any) -> str:
    """In the forms that fields' `to_python` reads. Django's own encoder would cut times to milliseconds."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)


def restore(path: Path) -> RowCounts:
    """Restores into an installation with no users and no projects, on either database.

    A restore that is interrupted leaves the database as it was."""
    try:
        with migrating.lock(), zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(damaged)
            with migrating.atomic_migrations():
                _read_archive(archive, [tuple(migration) for migration in manifest["migrations"]])
                migrating.migrate()
                upgrades.run()
                # A job would spend money, and the original installation may still be running it.
                Job.objects.filter(state=Job.State.RUNNING).update(state=Job.State.PAUSED, resting=False)
                drafts.end_notices()  # or reviewers would wait for those jobs' drafts
                _reserve_erased_ids()
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError) as error:
        raise Refusal(f"{path.name} is damaged, or is not a Chengwen backup.") from error
    return dict(manifest["rows"])


def _reserve_erased_ids() -> None:
    """Trained models still name an erased document by its id, so no new document may get that id."""
    last_erased = max((pk for erasure in Erasure.objects.all() for pk in erasure.documents), default=0)
    if last_erased and not Document.objects.filter(pk__gte=last_erased).exists():
        # A placeholder with that id moves the sequence past it, on either database.
        batch = Batch.objects.create(project=Project.objects.all()[0])
        Document.objects.create(pk=last_erased, project=batch.project, batch=batch, size=0)
        _reset_sequences([Document])
        batch.delete()


def _reset_sequences(models: list[type[Model]]) -> None:
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _read_archive(archive: zipfile.ZipFile, migrations: list[Any]) -> None:
    """Migrates to the schema that the backup was made with, and loads its files and rows."""
    executor = MigrationExecutor(connection)
    migrating.require_known_migrations(executor, migrations, "The backup")
    _require_empty_installation()
    latest_by_app = dict(sorted(migrations))
    targets = list(latest_by_app.items())
    if set(migrations) == set(executor.loader.graph.nodes):
        migrating.migrate()  # which is far quicker on an empty database
    else:
        migrating.migrate_to(targets)
    models = _models(executor.loader.project_state(targets).apps)
    migrating.make_folders_private()
    files = [name for name in archive.namelist() if name.partition("/")[0] in _folders()]
    archive.extractall(settings.HOME, files)
    for model in models:
        model._base_manager.all().delete()
    for model in models:
        _read_rows(archive, model)
    _reset_sequences(models)


def _require_empty_installation() -> None:
    tables = connection.introspection.table_names()
    if any(model._meta.db_table in tables and model._base_manager.exists() for model in (User, Project)):
        raise Refusal("This installation is in use. Restore into a new CHENGWEN_HOME, or an empty DATABASE_URL.")


def _read_rows(archive: zipfile.ZipFile, model: type[Model]) -> None:
    fields_by_name: dict[str, Any] = {field.attname: field for field in model._meta.concrete_fields}
    # Rows keep their times. The model is the migrations' copy, so the real one is not affected.
    for field in fields_by_name.values():
        field.auto_now = False
        field.auto_now_add = False
    with archive.open(f"rows/{model._meta.label}.jsonl") as file:
        rows = map(json.loads, file)
        header = next(rows)
        fields = [fields_by_name[name] for name in header]
        for batch in in_batches(rows):
            model._base_manager.bulk_create(model(**_field_values(fields, row)) for row in batch)


def _field_values(fields: list[Any], row: list[Any]) -> dict[str, Any]:
    return {
        field.attname: None if value is None else field.to_python(value)
        for field, value in zip(fields, row, strict=True)
    }


def summary(row_counts: RowCounts) -> str:
    names = {"projects": "corpus.Project", "sentences": "corpus.Sentence", "annotations": "annotation.Annotation"}
    return ", ".join(f"{name} {row_counts[label]}" for name, label in names.items())
