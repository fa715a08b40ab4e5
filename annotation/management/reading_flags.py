"""The flags that `preview` and `import` share, which say how a file is read."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from typing import Any

from annotation.importing import media_importers
from corpus.formats import columns
from corpus.formats.transcript import NO_SPLIT, Choices
from corpus.text import non_speech
from corpus.text.records import SPLITS

COLUMN_HINT = " Name it with --column spoken_text=NAME, and add --no-header if the first row is data."


def add_flags(parser: ArgumentParser) -> None:
    repeatable: dict[str, Any] = {"action": "append", "default": []}
    roles = ", ".join(columns.ROLES)
    parser.add_argument("--column", type=_column, metavar="ROLE=NAME", help=f"ROLE is one of {roles}", **repeatable)
    parser.add_argument("--no-header", action="store_true", help="the first row is data; columns are named 1, 2, …")
    parser.add_argument("--tier", metavar="NAME", help="a tier, subtitle style or sheet to read", **repeatable)
    parser.add_argument("--speaker", type=_pair, metavar="OLD=NEW", help="rename a speaker", **repeatable)
    parser.add_argument("--context-only", metavar="SPEAKER", help="keep as context, and do not review", **repeatable)
    parser.add_argument(
        "--not-speaker", metavar="WORD", help="a word before a colon that is not a speaker", **repeatable
    )
    parser.add_argument("--strip-markup", action="store_true", help="remove transcription marks and word spaces")
    kinds = ", ".join(non_speech.KINDS)
    parser.add_argument(
        "--put-back",
        metavar="KIND|TEXT",
        help=f"keep what counts as not speech: {kinds}, or a text",
        **repeatable,
    )
    for importer in media_importers.installed():
        importer.add_reading_flags(parser)
    parser.add_argument(
        "--split", choices=[*SPLITS, NO_SPLIT], help="put the files in this split; none ignores their own"
    )


def choices_of(options: Mapping[str, Any]) -> Choices:
    return Choices(
        columns=dict(options["column"]),
        header=not options["no_header"],
        tiers=options["tier"],
        speakers=dict(options["speaker"]),
        context_only=options["context_only"],
        not_speakers=options["not_speaker"],
        strip_markup=options["strip_markup"],
        split=options["split"] or "",
        put_back=options["put_back"],
    )


def _pair(text: str) -> tuple[str, str]:
    left, equals, right = text.replace("＝", "=").partition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” needs an = in it")
    return left.strip(), right.strip()


def _column(text: str) -> tuple[str, str]:
    """The role may be given by any column name that is recognised for it."""
    typed_role, column_name = _pair(text)
    matching_roles = list(columns.find([typed_role]))
    if not matching_roles:
        raise ArgumentTypeError(f"“{typed_role}” is not one of {', '.join(columns.ROLES)}")
    return matching_roles[0], column_name
