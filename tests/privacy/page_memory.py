"""Spares the walk from rendering a page again while every row that the page read is the same."""

from dataclasses import dataclass

from django.db import connection

# Nearly every step changes them, and they are only numbers.
SIDEBAR_COUNTS = "SELECT (SELECT COUNT(*) FROM ("


@dataclass(frozen=True)
class Page:
    status: int
    text: str


class PageMemory:
    """Repeating a page's queries takes a fraction of the time that building them and rendering it does. A page that
    changes a row is never remembered. The remembered text is still searched after every step."""

    def __init__(self, visit):
        self.visit = visit
        self.remembered = {}  # by address: the page, and each of its queries with its rows
        self.rows = {}  # by query, since the database last changed

    def note_change(self):
        self.rows.clear()

    def get(self, address):
        page, reads = self.remembered.pop(address, (None, ()))
        if page and all(self.rows_of(sql, params) == rows for sql, params, rows in reads):
            self.remembered[address] = page, reads
            return page
        queries, rows_written = [], []

        def record(execute, sql, params, many, context):
            result = execute(sql, params, many, context)
            if not sql.lstrip("( ").startswith("SELECT"):
                rows_written.append(sql.startswith("INSERT") or context["cursor"].rowcount > 0)
            elif not sql.startswith(SIDEBAR_COUNTS):
                queries.append((sql, params))
            return result

        with connection.execute_wrapper(record):
            page = self.visit(address)
        if any(rows_written):
            self.note_change()
        else:
            self.remembered[address] = page, [(sql, params, self.rows_of(sql, params)) for sql, params in queries]
        return page

    def rows_of(self, sql, params):
        key = sql, repr(params)
        if key not in self.rows:
            with connection.cursor() as cursor:
                cursor.execute(sql, params)
                self.rows[key] = cursor.fetchall()
        return self.rows[key]
