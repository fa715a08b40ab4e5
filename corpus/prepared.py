"""Queries that run on every save. Django takes several times longer to build one than the database to answer it."""

import threading
from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any, TypeVar

from django.db.models import BigIntegerField, Expression, QuerySet

Row = TypeVar("Row")


class Argument(Expression):
    def __init__(self, place: int) -> None:
        super().__init__(BigIntegerField())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


def prepared(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Builds and compiles the query once for each thread. Every call runs it again, with its own arguments.

    `build` is given stand-ins, which it may put in lookups and cannot branch on. Call it with ids and texts.
    """
    own = threading.local()

    @wraps(build)
    def run(*arguments: int | str) -> list[Row]:
        if not hasattr(own, "compiled"):
            rows: Any = build(*map(Argument, range(len(signature(build).parameters))))
            compiler = rows.query.get_compiler(rows.db)
            own.compiled = (rows, compiler, *compiler.as_sql())
            converters = compiler.get_converters([column for column, _sql, _alias in compiler.select])
            compiler.get_converters = lambda _columns: converters
            rows.query.get_compiler = lambda *_given, **_named: compiler
        rows, compiler, sql, values = own.compiled
        filled = [arguments[value.place] if isinstance(value, Argument) else value for value in values]
        compiler.as_sql = lambda: (sql, filled)
        return list(rows._iterable_class(rows))

    return run
