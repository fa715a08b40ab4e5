"""The flags that `preview` and `import` share, which say how a file is read."""

from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from annotation.importing import media_importers
from corpus.base.i18n import excerpt
from corpus.formats.tables import columns
from corpus.formats.transcript import NO_SPLIT, Choices, DetectedLayout, SheetChoices
from corpus.text import non_speech, speakers
from corpus.text.records import SPLITS

COLUMN_HINT = " Name it with --column spoken_text=NAME, and add --no-header if the first row is data."
SHEET_HINT = " Choose among the sheets ({sheets}) with --sheet NAME, followed by any --column and --no-header for it."


class _Sheet(Action):
    """Starts a sheet's own choices. `sheets` ends with the one that the next flags are about."""

    def __call__(self, _parser: ArgumentParser, options: Namespace, name: Any, _flag: str | None = None) -> None:
        earlier = dict(options.sheets)
        own = earlier.pop(name, SheetChoices(dict(options.column), header=not options.no_header))
        options.sheets = earlier | {name: own}


class _Column(Action):
    def __call__(self, _parser: ArgumentParser, options: Namespace, pair: Any, _flag: str | None = None) -> None:
        if options.sheets:
            name, own = list(options.sheets.items())[-1]
            options.sheets[name] = replace(own, columns={**own.columns, **dict([pair])})
        else:
            options.column = [*options.column, pair]


class _NoHeader(Action):
    def __call__(self, _parser: ArgumentParser, options: Namespace, _value: Any, _flag: str | None = None) -> None:
        if options.sheets:
            name, own = list(options.sheets.items())[-1]
            options.sheets[name] = replace(own, header=False)
        else:
            options.no_header = True


def add_flags(parser: ArgumentParser) -> None:
    repeatable: dict[str, Any] = {"action": "append", "default": []}
    roles = ", ".join(columns.ROLES)
    parser.add_argument(
        "--column", action=_Column, default=[], type=_column, metavar="ROLE=NAME", help=f"ROLE is one of {roles}"
    )
    parser.add_argument(
        "--no-header", action=_NoHeader, nargs=0, default=False, help="the first row is data; columns are named 1, 2, …"
    )
    parser.add_argument("--tier", metavar="NAME", help="a tier, subtitle style or sheet to read", **repeatable)
    parser.add_argument(
        "--sheet",
        action=_Sheet,
        dest="sheets",
        default={},
        metavar="NAME",
        help="a sheet to read; the --column and --no-header that follow are for it alone",
    )
    parser.add_argument("--speaker", type=_pair, metavar="OLD=NEW", help="rename a speaker", **repeatable)
    parser.add_argument(
        "--role",
        dest="speaker_roles",
        type=_speaker_role,
        metavar="NAME=ROLE",
        help=f"a speaker's role: {', '.join(speakers.SPEAKER_ROLES)}",
        **repeatable,
    )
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
        tiers=[*options["tier"], *options["sheets"]],
        sheets=options["sheets"],
        roles=dict(options["speaker_roles"]),
        speakers=dict(options["speaker"]),
        context_only=options["context_only"],
        not_speakers=options["not_speaker"],
        strip_markup=options["strip_markup"],
        split=options["split"] or "",
        put_back=options["put_back"],
    )


def hint_for(layout: DetectedLayout | None) -> str:
    """Which flags may help with a file that was refused."""
    if layout is None:
        return ""
    if layout.has_choice_of_sheets and any(sheet.failed for sheet in layout.sheets):
        return SHEET_HINT.format(sheets=excerpt(", ".join(sheet.name for sheet in layout.sheets), 200))
    return COLUMN_HINT if layout.header and "spoken_text" not in layout.columns else ""


def _speaker_role(text: str) -> tuple[str, str]:
    """The role may be given in Chinese too."""
    name, typed_role = _pair(text)
    for role in speakers.SPEAKER_ROLES:
        if typed_role.casefold() in (role, speakers.DEFAULT_NAMES[role]):
            return name, role
    raise ArgumentTypeError(f"“{typed_role}” is not one of {', '.join(speakers.SPEAKER_ROLES)}")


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
