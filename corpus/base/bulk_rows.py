"""Inserts many rows: with `executemany` on SQLite, and with COPY on PostgreSQL.

It stores what `bulk_create` would, and raises the same errors. That method compiles SQL for every single value, which
takes several times as long as the database needs to store it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from operator import attrgetter, itemgetter
from types import NoneType
from typing import Any, TypeAlias, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, Model

M = TypeVar("M", bound=Model)
AnyField: TypeAlias = "Field[Any, Any]"

# For each class of field, the type of value that Django passes to the database as it is.
PASSED_UNCHANGED: dict[type, type] = {
    models.BigAutoField: int,
    models.BooleanField: bool,
    models.CharField: str,
    models.FloatField: float,
    models.IntegerField: int,
    models.PositiveBigIntegerField: int,
    models.PositiveIntegerField: int,
    models.PositiveSmallIntegerField: int,
    models.TextField: str,
}


def insert(instances: Iterable[M]) -> list[M]:
    """Stores unsaved instances of one model, all or none, and gives them ascending ids. No value is an expression."""
    rows = list(instances)
    if not rows:
        return rows
    model = type(rows[0])
    if len(rows) == 1:  # this takes one query, with the id
        return model._base_manager.bulk_create(rows)
    has_auto_id = model._meta.auto_field is not None
    if has_auto_id and any(row.pk is not None for row in rows):
        raise ValueError(f"The database chooses the ids of {model.__name__}.")
    ids = _write(model, {field: _values_of(field, rows) for field in _written_fields(model)}, has_auto_id)
    if has_auto_id:
        for row, pk in zip(rows, ids, strict=True):
            row.pk = pk
    for row in rows:
        row._state.adding = False
        row._state.db = DEFAULT_DB_ALIAS
    return rows


def insert_values(model: type[Model], rows: Iterable[Mapping[str, Any]], with_ids: bool = False) -> Sequence[int]:
    """The same for rows that are not needed as instances, which are slow to make. Returns their ids, if asked to.

    All rows have the same keys, such as `position` and `document_id`. The other fields get their defaults.
    """
    rows = list(rows)
    if not rows:
        return ()
    names = rows[0].keys()
    fields = _written_fields(model)
    if not names <= {field.attname for field in fields} or any(len(row) != len(names) for row in rows):
        raise ValueError(f"The rows must all have the same fields of {model.__name__}.")
    template = model()
    columns = {}
    for field in fields:
        if field.attname in names:
            columns[field] = list(map(itemgetter(field.attname), rows))
        elif _has_fresh_default(field):
            columns[field] = [field.get_default() for _row in rows]
        else:
            columns[field] = [field.pre_save(template, add=True)] * len(rows)
    return _write(model, columns, with_ids)


def unsaved(model: type[M], /, **values: Any) -> M:
    """`model(**values)` in half the time. A foreign key must be given by its id."""
    defaults, makers = _defaults_of(model)
    row = defaults | values
    if len(row) > len(defaults):
        raise TypeError(f"{model.__name__} has no columns {row.keys() - defaults.keys()}.")
    for name, make_default in makers:
        if name not in values:
            row[name] = make_default()
    return model(*row.values())


@cache
def _defaults_of(model: type[Model]) -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]]]:
    """Every field's default, in their order, and the functions for those that each row gets afresh."""
    fields = model._meta.concrete_fields
    makers = [(field.attname, field.get_default) for field in fields if _has_fresh_default(field)]
    return {field.attname: field.get_default() for field in fields}, makers


def _has_fresh_default(field: AnyField) -> bool:
    return field.has_default() and callable(field.default)


def _written_fields(model: type[Model]) -> list[AnyField]:
    return [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]


def _values_of(field: AnyField, rows: Sequence[Model]) -> list[Any]:
    if isinstance(field, models.ForeignKey):
        _take_related_ids(field, rows)
    elif type(field).pre_save is not Field.pre_save:  # such as a time with auto_now_add
        return [field.pre_save(row, add=True) for row in rows]
    return list(map(attrgetter(field.attname), rows))


def _take_related_ids(field: "models.ForeignKey[Any, Any]", rows: Sequence[Model]) -> None:
    """An object may have been saved only after it was assigned."""
    for row in filter(field.is_cached, rows):
        related = getattr(row, field.name, None)
        if related is not None and getattr(row, field.attname) is None:
            if related.pk is None:
                raise ValueError(f"{field} refers to an unsaved object.")
            setattr(row, field.name, related)


def _write(model: type[Model], columns: Mapping[AnyField, list[Any]], with_ids: bool) -> Sequence[int]:
    connection = connections[DEFAULT_DB_ALIAS]
    count = len(next(iter(columns.values())))
    prepared = {
        str(field.column): _prepared(field, values, connection)
        for field, values in columns.items()
        if not field.null or values.count(None) < count  # NULL need not be sent
    }
    write = _copy if connection.vendor == "postgresql" else _execute_many
    # On SQLite, the transaction also waits its turn among the writers.
    with transaction.atomic(savepoint=False):
        return write(connection, model, prepared, count if with_ids else 0)


def _prepared(field: AnyField, values: list[Any], connection: BaseDatabaseWrapper) -> list[Any]:
    stored_as = field
    while isinstance(stored_as, models.ForeignKey):
        stored_as = stored_as.target_field
    unchanged = (NoneType, PASSED_UNCHANGED.get(type(stored_as)))
    if all(value_type in unchanged for value_type in set(map(type, values))):
        return values
    return [field.get_db_prep_save(value, connection) for value in values]


def _execute_many(
    connection: BaseDatabaseWrapper, model: type[Model], columns: dict[str, list[Any]], id_count: int
) -> Sequence[int]:
    placeholders = ", ".join(["%s"] * len(columns))
    with connection.cursor() as cursor:
        rows = list(zip(*columns.values(), strict=True))
        cursor.executemany(f"INSERT INTO {_target(connection, model, columns)} VALUES ({placeholders})", rows)
        if not id_count:
            return ()
        # Nobody else can write during this transaction, so the ids are consecutive.
        cursor.execute("SELECT last_insert_rowid()")
        (last_id,) = cursor.fetchone()
    return range(last_id - id_count + 1, last_id + 1)


def _copy(
    connection: BaseDatabaseWrapper, model: type[Model], columns: dict[str, list[Any]], id_count: int
) -> Sequence[int]:
    ids = []
    with connection.cursor() as cursor:
        if id_count:  # COPY returns nothing, so they are drawn first
            id_column = str(model._meta.pk.column)
            cursor.execute(
                "SELECT nextval((SELECT pg_get_serial_sequence(%s, %s)::regclass)) FROM generate_series(1, %s)",
                [connection.ops.quote_name(model._meta.db_table), id_column, id_count],
            )
            ids = sorted(pk for (pk,) in cursor.fetchall())
            columns = columns | {id_column: ids}
        with (
            connection.wrap_database_errors,
            cursor.copy(f"COPY {_target(connection, model, columns)} FROM STDIN") as copy,
        ):
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)
    return ids


def _target(connection: BaseDatabaseWrapper, model: type[Model], columns: Iterable[str]) -> str:
    quote = connection.ops.quote_name
    return f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
