import threading
import time

import pytest
from django.db import OperationalError
from django.db.utils import ConnectionHandler

from benchmarks.servers import wait_until
from chengwen.storage.sqlite import base


def test_a_writer_who_waits_comes_before_the_next_transaction_of_a_long_write(tmp_path, django_db_blocker):
    options = {"transaction_mode": "IMMEDIATE", "timeout": 20, "init_command": "PRAGMA journal_mode=WAL"}
    databases = ConnectionHandler(
        {"default": {"ENGINE": "chengwen.storage.sqlite", "NAME": tmp_path / "db", "OPTIONS": options}}
    )

    def run(*statements):
        with databases["default"].cursor() as cursor:
            for sql in statements:
                cursor.execute(sql)
            return cursor.fetchall()

    def save():
        run("INSERT INTO turns VALUES ('reviewer')")
        databases.close_all()

    step = ("BEGIN IMMEDIATE", "INSERT INTO turns VALUES ('import')")
    with django_db_blocker.unblock():
        run("CREATE TABLE turns (who)", *step)
        (reviewer := threading.Thread(target=save)).start()
        wait_until(base._thread_turnstile.locked)
        time.sleep(0.3)  # by now it tries only every 0.1 s
        run("COMMIT", *step, "COMMIT")
        reviewer.join()
        assert run("SELECT who FROM turns") == [("import",), ("reviewer",), ("import",)]
        databases.close_all()


def test_a_transaction_waits_for_the_database_until_the_timeout(tmp_path, django_db_blocker):
    options = {"transaction_mode": "IMMEDIATE", "timeout": 0.2, "init_command": "PRAGMA journal_mode=WAL"}
    settings = {"default": {"ENGINE": "chengwen.storage.sqlite", "NAME": tmp_path / "db", "OPTIONS": options}}
    holder, waiter = (ConnectionHandler(settings)["default"] for _ in range(2))
    with django_db_blocker.unblock(), holder.cursor() as holding, waiter.cursor() as waiting:
        holding.execute("BEGIN IMMEDIATE")
        began = time.monotonic()
        with pytest.raises(OperationalError, match="locked"):
            waiting.execute("BEGIN IMMEDIATE")
        assert time.monotonic() - began >= 0.2
        assert waiting.execute("PRAGMA busy_timeout").fetchall() == [(200,)]
        holding.execute("COMMIT")
        waiting.execute("BEGIN IMMEDIATE")
        assert waiter.connection.in_transaction
    holder.close()
    waiter.close()


def test_a_transaction_that_can_never_begin_does_not_keep_other_writers_waiting(tmp_path, django_db_blocker):
    options = {"transaction_mode": "IMMEDIATE", "timeout": 1, "init_command": "PRAGMA journal_mode=WAL"}
    settings = {"default": {"ENGINE": "chengwen.storage.sqlite", "NAME": tmp_path / "db", "OPTIONS": options}}
    writer, reader = (ConnectionHandler(settings)["default"] for _ in range(2))
    with django_db_blocker.unblock(), writer.cursor() as writing, reader.cursor() as reading, reader.cursor() as late:
        writing.execute("CREATE TABLE turns AS VALUES (1), (2), (3)")
        reading.execute("SELECT * FROM turns").fetchone()
        writing.execute("INSERT INTO turns VALUES (4)")  # which outdates the open read
        statements = []
        reader.connection.set_trace_callback(statements.append)
        with pytest.raises(OperationalError, match="locked"):
            late.execute(base.BEGIN)
        assert statements.count(base.BEGIN) == 1
    writer.close()
    reader.close()
