"""The `chengwen` command: the management commands, with the data folder made and migrated first."""

import os
import sys
from typing import NoReturn

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, get_commands, load_command_class
from django.db import DatabaseError, connections
from django.utils.module_loading import import_string

from chengwen import process
from chengwen.data_folder import find_data_folder
from chengwen.server.sigterm import Terminated, interrupt_on_sigterm
from corpus.base.errors import Refusal

# Each with its summary. They stand here so that `--help` need not load the commands and all that they import.
COMMANDS = {
    "demo": "Serve a sample project, in a data folder of its own, and open it in the browser.",
    "serve": "Serve the site, and run its jobs.",
    "project": "Create, list, rename or archive projects.",
    "user": "Add a user, reset a password, make an API token, or list the users.",
    "preview": "Show the sentences that a file, recording, folder or zip would make, as JSON Lines. Stores nothing.",
    "import": "Import transcripts, audio, videos or their URLs, folders or zips. No file is imported in part.",
    "describe": "Load the documents' source, duration, topics, speaker and consent from a CSV or Excel table.",
    "attach": "Attach each audio or video file to the document with the same name, and time the sentences.",
    "segment": "Use a language model to split unreviewed documents into sentences, and to guess who speaks.",
    "summarise": "Use a language model to summarise each document that has no summary, for drafting and for reviewers.",
    "topics": "Use a language model to propose topics for each document that has none, for a lead to confirm.",
    "draft": "Draft the sentences that have no draft, and wait until that is done.",
    "dump": "Print every sentence with its draft and final, as JSON Lines.",
    "export": "Make a release of the finals, and write it to a folder: train.json, test.json and a dataset card.",
    "stats": "Print the corpus statistics, in the tables of the COAS2W and CS2W papers, and recognisers' error rates.",
    "agreement": "Print how far independent reviews agree, and how reviewers and drafters have done.",
    "work": "Print each person's reviews, second rounds, rulings and active hours for a period.",
    "score": "Score predictions against references, row by row, with a copy baseline. Needs no project.",
    "evaluate": "Run an experiment on a release's test split. Run it again to resume it.",
    "train": "Train a drafter on the project's train split. Run it again to resume from the last checkpoint.",
    "erase": "Permanently erase a document, with its reviews and everything that quotes it.",
    "drafter": "Add, test, list or remove drafters.",
    "recogniser": "Add, test, list or remove speech recognisers, or allow a project's sound to go to one.",
    "budget": "Show what a project's calls have cost, or set its budget.",
    "worker": "Run jobs for a server that has CELERY_BROKER_URL set.",
    "backup": "Back up all data to one file, even while the server runs. Keys and settings are left out.",
    "restore": "Restore a backup into a new data folder or an empty database.",
}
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
        from importlib.metadata import version  # noqa: PLC0415

        print(version("chengwen"))
    elif name in ("--help", "-h", "help"):
        _print_help()
    elif name in COMMANDS:
        _run_command(name, arguments)
    else:
        raise CommandError(f"There is no command “{name}”. There are: {', '.join(COMMANDS)}.")


def _print_help() -> None:
    print("usage: chengwen COMMAND [--help]\n")
    for name, summary in COMMANDS.items():
        print(f"  {name:11}{summary}")
    print(f"\nData folder (CHENGWEN_HOME): {find_data_folder()}")


def _run_command(name: str, arguments: list[str]) -> None:
    if name == "demo":
        process.use_demo_folder()
    process.force_own_settings()
    with process.loading_code():
        django.setup()
        command = load_command_class(get_commands()[name], name)
    command.help = COMMANDS[name]
    options = command.create_parser("chengwen", name).parse_args(arguments)
    try:
        if name not in COMMANDS_WITHOUT_MIGRATION:
            # Imported by name, because its models can be loaded only now that Django is set up.
            import_string("chengwen.storage.migrating.upgrade")()
        command.execute(**vars(options))
    finally:
        connections.close_all()  # SQLite then moves its write-ahead log into the database file
