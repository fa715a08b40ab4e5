"""One file with every row and every stored file. It names its migrations, so that a later version can read it."""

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

from chengwen.home import private_file
from chengwen.storage import schema, upgrades
from corpus.base.batches import in_batches
from corpus.base.errors import Refusal
from corpus.models import Batch, Document, Project, User
from evaluation.models import Backup, Erasure
from llm_jobs.models import Job

MANIFEST = "chengwen-backup.json"
APPS = ("corpus", "annotation", "llm_jobs", "evaluation")


def _folders() -> dict[str, Path]:
    return {"releases": settings.RELEASES_DIR, "models": settings.MODELS_DIR, "media": settings.MEDIA_DIR}


def _models(registry: Any) -> list[type[Model]]:
    return [model for model in registry.get_models(include_auto_created=True) if model._meta.app_label in APPS]


def write(path: Path) -> dict[str, int]:
    """The number of rows in each table. The file appears only once it is whole."""
    if path.exists():
        raise Refusal(f"{path} exists already. Give a new file's name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    entry = Backup.objects.create(path=str(path.absolute()))
    scratch = entry.unfinished_path
    try:
        with zipfile.ZipFile(
            private_file(scratch), "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            with _one_moment():
                migrations = sorted(MigrationExecutor(connection).loader.applied_migrations)
                rows = {model._meta.label: _write_rows(archive, model) for model in _models(apps)}
            # A file is whole before a row names it, and is never changed afterwards.
            for name, folder in _folders().items():
                for file in filter(Path.is_file, sorted(folder.rglob("*"))):
                    with suppress(FileNotFoundError):  # erased or replaced meanwhile
                        archive.write(file, f"{name}/{file.relative_to(folder).as_posix()}", zipfile.ZIP_STORED)
            archive.writestr(MANIFEST, json.dumps({"migrations": migrations, "rows": rows}))
        if not scratch.exists():
            raise Refusal("A document was erased meanwhile, and this backup held it. Make the backup again.")
        scratch.replace(path)
    except BaseException:
        scratch.unlink(missing_ok=True)
        Backup.objects.filter(pk=entry.pk).delete()
        raise
    return rows


@contextmanager
def _one_moment() -> Iterator[None]:
    """Every read within sees the same state, and no writer waits."""
    with connection.cursor() as cursor:
        sqlite = connection.vendor == "sqlite"
        cursor.execute("BEGIN DEFERRED" if sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_rows(archive: zipfile.ZipFile, model: type[Model]) -> int:
    names, count = [field.attname for field in model._meta.concrete_fields], 0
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


def restore(path: Path) -> dict[str, int]:
    """Into an installation with no people and no projects, on either database. One that is cut short leaves
    the database as it was."""
    try:
        with schema.lock(), zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(damaged)
            with schema.all_or_nothing():
                _restore(archive, [tuple(one) for one in manifest["migrations"]])
                schema.migrate()
                upgrades.run()
                # Nothing spends money, or rivals the installation that it came from, until someone says so.
                Job.objects.filter(state=Job.State.RUNNING).update(state=Job.State.PAUSED)
                _pass_erased_ids()
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError) as error:
        raise Refusal(f"{path.name} is damaged, or is no backup of Chengwen.") from error
    return dict(manifest["rows"])


def _pass_erased_ids() -> None:
    """Trained models go on naming an erased document by its id, so no new document may get it."""
    last = max((pk for erasure in Erasure.objects.all() for pk in erasure.documents), default=0)
    if last and not Document.objects.filter(pk__gte=last).exists():
        with connection.cursor() as cursor:
            batch = Batch.objects.create(project=Project.objects.all()[0])
            Document.objects.create(pk=last, project=batch.project, batch=batch, size=0)
            for statement in connection.ops.sequence_reset_sql(no_style(), [Document]):
                cursor.execute(statement)
            batch.delete()


def _restore(archive: zipfile.ZipFile, migrations: list[Any]) -> None:
    executor = MigrationExecutor(connection)
    schema.check_known(executor, migrations, "The backup")
    tables = connection.introspection.table_names()
    if any(model._meta.db_table in tables and model._base_manager.exists() for model in (User, Project)):
        raise Refusal("This installation is in use. Restore into a new CHENGWEN_HOME, or an empty DATABASE_URL.")
    latest = list({app: (app, name) for app, name in sorted(migrations)}.values())
    schema.migrate_to(latest)
    models = _models(executor.loader.project_state(latest).apps)
    schema.close_folders()
    archive.extractall(settings.HOME, [name for name in archive.namelist() if name.partition("/")[0] in _folders()])
    with connection.cursor() as cursor:
        for model in models:
            model._base_manager.all().delete()
        for model in models:
            _read_rows(archive, model)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _read_rows(archive: zipfile.ZipFile, model: type[Model]) -> None:
    by_name: dict[str, Any] = {field.attname: field for field in model._meta.concrete_fields}
    for field in by_name.values():  # the model is the migrations' own copy
        field.auto_now = field.auto_now_add = False
    with archive.open(f"rows/{model._meta.label}.jsonl") as file:
        rows = map(json.loads, file)
        fields = [by_name[name] for name in next(rows)]
        for batch in in_batches(rows):
            model._base_manager.bulk_create(
                model(**{f.attname: None if v is None else f.to_python(v) for f, v in zip(fields, row, strict=True)})
                for row in batch
            )


def summary(rows: dict[str, int]) -> str:
    names = {"projects": "corpus.Project", "sentences": "corpus.Sentence", "annotations": "annotation.Annotation"}
    return ", ".join(f"{name} {rows[label]}" for name, label in names.items())
