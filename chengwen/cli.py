"""The `chengwen` command: the management commands, with the data folder made and migrated first."""

import os
import sys
from importlib.metadata import version
from typing import NoReturn

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, CommandError, get_commands, load_command_class
from django.db import DatabaseError, connections
from django.utils.module_loading import import_string

from chengwen import process
from chengwen.server.sigterm import Terminated, interrupt_on_sigterm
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
    "summarise",
    "topics",
    "draft",
    "dump",
    "export",
    "stats",
    "agreement",
    "work",
    "score",
    "evaluate",
    "train",
    "erase",
    "drafter",
    "recogniser",
    "budget",
    "worker",
    "backup",
    "restore",
)
COMMANDS_WITHOUT_MIGRATION = ("preview", "score", "restore")
# As shells report them: 128 and the number of the signal.
EXIT_ON_CTRL_C = 130
EXIT_ON_SIGTERM = 143


def main() -> None:
    process.collect_garbage_less_often()
    process.collect_no_garbage_at_exit()
    process.use_utf8_streams()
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
        os._exit(EXIT_ON_SIGTERM if isinstance(interrupt, Terminated) else EXIT_ON_CTRL_C)


def _fail(message: str) -> NoReturn:
    sys.exit("\n".join(f"chengwen: {line}" for line in message.split("\n")))


def _run(command_line: list[str]) -> None:
    name, *arguments = command_line or ["--help"]
    if name == "--version":
        print(version("chengwen"))
    elif name in ("--help", "-h", "help"):
        _print_help()
    elif name in COMMANDS:
        _run_command(name, arguments)
    else:
        raise CommandError(f"There is no command “{name}”. There are: {', '.join(COMMANDS)}.")


def _print_help() -> None:
    _set_up_django()
    print("usage: chengwen COMMAND [--help]\n")
    for name in COMMANDS:
        print(f"  {name:11}{_load_command(name).help}")
    print(f"\nData folder (CHENGWEN_HOME): {settings.HOME}")


def _run_command(name: str, arguments: list[str]) -> None:
    if name == "demo":
        process.use_demo_folder()
    _set_up_django()
    command = _load_command(name)
    options = command.create_parser("chengwen", name).parse_args(arguments)
    try:
        if name not in COMMANDS_WITHOUT_MIGRATION:
            # Imported by name, because its models can be loaded only now that Django is set up.
            import_string("chengwen.storage.migrating.upgrade")()
        command.execute(**vars(options))
    finally:
        connections.close_all()  # SQLite then moves its write-ahead log into the database file


def _set_up_django() -> None:
    process.force_own_settings()
    django.setup()


def _load_command(name: str) -> BaseCommand:
    return load_command_class(get_commands()[name], name)
