"""The `chengwen` command: the management commands, with the data folder made and migrated first."""

import gc
import io
import os
import sys
from importlib.metadata import version
from typing import NoReturn

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, get_commands, load_command_class
from django.db import DatabaseError
from django.utils.module_loading import import_string

from chengwen.home import data_folder
from chengwen.server.stopping import Terminated, interrupt_on_sigterm
from corpus.base.errors import Refusal

COMMANDS = (
    "demo",
    "serve",
    "project",
    "user",
    "preview",
    "import",
    "describe",
    "attach",
    "segment",
    "draft",
    "dump",
    "export",
    "stats",
    "agreement",
    "score",
    "evaluate",
    "train",
    "erase",
    "drafter",
    "budget",
    "worker",
    "backup",
    "restore",
)
NOT_MIGRATED_FOR = ("preview", "score", "restore")


def main() -> None:
    gc.set_threshold(20_000)  # at Python's 700, an import spends a third of its time looking for garbage
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        interrupt_on_sigterm()
        _run(sys.argv[1:])
        sys.stdout.flush()
    except (CommandError, Refusal, ImproperlyConfigured) as error:
        _fail(str(error).removeprefix("Error: "))
    except DatabaseError as error:
        _fail(f"The database cannot be used: {str(error).strip().splitlines()[0]}")
    except BrokenPipeError:
        os._exit(1)  # the reader has left, as `head` does; a normal exit would complain while flushing
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except KeyboardInterrupt as interrupt:
        print("Interrupted.", file=sys.stderr, flush=True)
        # A normal exit would wait for the model calls that are under way.
        os._exit(143 if isinstance(interrupt, Terminated) else 130)


def _fail(message: str) -> NoReturn:
    sys.exit("\n".join(f"chengwen: {line}" for line in message.split("\n")))


def _run(arguments: list[str]) -> None:
    name, *rest = arguments or ["--help"]
    if name == "--version":
        print(version("chengwen"))
        return
    if name not in (*COMMANDS, "--help", "-h", "help"):
        raise CommandError(f"There is no command “{name}”. There are: {', '.join(COMMANDS)}.")
    if name == "demo":
        _enter_demo_folder()
    os.environ["DJANGO_SETTINGS_MODULE"] = "chengwen.settings"
    django.setup()
    commands = {command: get_commands()[command] for command in COMMANDS}
    if name not in commands:
        print("usage: chengwen COMMAND [--help]\n")
        for command, app in commands.items():
            print(f"  {command:11}{load_command_class(app, command).help}")
        print(f"\nData folder (CHENGWEN_HOME): {settings.HOME}")
        return
    command_object = load_command_class(commands[name], name)
    options = command_object.create_parser("chengwen", name).parse_args(rest)
    if name not in NOT_MIGRATED_FOR:
        import_string("chengwen.storage.schema.upgrade")()  # it needs the models, which only now can be loaded
    command_object.execute(**vars(options))


def _enter_demo_folder() -> None:
    """The demo signs people in without a password, so it must never open a real database."""
    os.environ["CHENGWEN_HOME"] = str(data_folder() / "demo")
    os.environ["CHENGWEN_DEMO"] = "1"
    for name in ("DATABASE_URL", "CELERY_BROKER_URL", "CHENGWEN_URL"):
        os.environ[name] = ""
