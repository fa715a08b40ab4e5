"""Queries that run on every save. Django takes several times longer to build one than the database to answer it."""

import threading
from collections.abc import Callable, Sequence
from copy import copy
from datetime import datetime
from functools import cache, wraps
from inspect import signature
from typing import Any, TypeVar

from django.db import connections
from django.db.models import BigIntegerField, Expression, QuerySet

Row = TypeVar("Row")


class Argument(Expression):
    def __init__(self, place: int) -> None:
        super().__init__(BigIntegerField())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


def compiled_query(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Builds and compiles the query once. Every call runs it again, with its own arguments.

    `build` is given stand-ins, which it may put in lookups and cannot branch on.
    """
    own = threading.local()

    @cache
    def compiled() -> tuple[Any, Any, str, Sequence[Any]]:
        rows: Any = build(*map(Argument, range(len(signature(build).parameters))))
        compiler = rows.query.get_compiler(rows.db)
        sql, values = compiler.as_sql()
        converters = compiler.get_converters([column for column, _sql, _alias in compiler.select])
        compiler.get_converters = lambda _columns: converters
        return rows, compiler, sql, values

    @wraps(build)
    def run(*arguments: int | str | datetime) -> list[Row]:
        rows, compiler, sql, values = compiled()
        if not hasattr(own, "rows"):  # each thread has its own connection
            own.rows, own.compiler = rows.all(), copy(compiler)
            own.compiler.connection = connections[rows.db]
            own.rows.query.get_compiler = lambda *_given, **_named: own.compiler
        adapt = own.compiler.connection.ops.adapt_datetimefield_value
        given = [adapt(value) if isinstance(value, datetime) else value for value in arguments]
        filled = [given[value.place] if isinstance(value, Argument) else value for value in values]
        own.compiler.as_sql = lambda: (sql, filled)
        return list(rows._iterable_class(own.rows))

    return run
