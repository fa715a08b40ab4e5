"""Queries that run on every save. Django takes several times longer to build one than the database to answer it."""

import threading
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import cache, wraps
from inspect import signature
from typing import Any, TypeVar

from django.db import connections
from django.db.models import BigIntegerField, Expression, QuerySet

Row = TypeVar("Row")


class Argument(Expression):
    """Holds the place of an argument among the parameters of the compiled SQL."""

    def __init__(self, index: int) -> None:
        super().__init__(BigIntegerField())
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


@dataclass(frozen=True, slots=True)
class _Compiled:
    queryset: Any
    compiler: Any
    sql: str
    parameters: Sequence[Any]


def compiled_query(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Builds and compiles the query once. Every call runs it again, with its own arguments.

    `build` receives placeholders, which it may use in lookups but cannot branch on. Django has no public way to run a
    compiled query twice, so this relies on its SQL compiler and on `QuerySet._iterable_class`.
    """
    thread = threading.local()

    @cache
    def compile_once() -> _Compiled:
        placeholders = map(Argument, range(len(signature(build).parameters)))
        return _compile(build(*placeholders))

    @wraps(build)
    def run(*arguments: int | str | datetime) -> list[Row]:
        query = compile_once()
        if not hasattr(thread, "queryset"):  # each thread has its own connection
            thread.compiler = copy(query.compiler)
            thread.compiler.connection = connections[query.queryset.db]
            thread.queryset = query.queryset.all()
            thread.queryset.query.get_compiler = lambda *_args, **_kwargs: thread.compiler
        adapt = thread.compiler.connection.ops.adapt_datetimefield_value
        values = [adapt(value) if isinstance(value, datetime) else value for value in arguments]
        parameters = [values[item.index] if isinstance(item, Argument) else item for item in query.parameters]
        thread.compiler.as_sql = lambda: (query.sql, parameters)
        return list(query.queryset._iterable_class(thread.queryset))

    return run


def _compile(queryset: Any) -> _Compiled:
    compiler = queryset.query.get_compiler(queryset.db)
    sql, parameters = compiler.as_sql()
    converters = compiler.get_converters([column for column, _sql, _alias in compiler.select])
    compiler.get_converters = lambda _columns: converters
    return _Compiled(queryset, compiler, sql, parameters)
