"""The split that a file's name or folder gives to its sentences."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

from corpus.base.i18n import _
from corpus.formats import full, table
from corpus.formats.transcript import Choices, Transcript
from corpus.text.records import TEST, TRAIN

PUBLISHED_FORMS = ("COAS2W", "CS2W")
FILLER = re.compile(r"\d+|of|set|data|split")


def of_name(file_name: str) -> str:
    """train.json, cs2w_val.jsonl and 语料测试集.xlsx have a side; test10.srt has none."""
    words = [word for word in re.split(r"[\W_]", PurePosixPath(file_name).stem.lower()) if word]
    last = next((word for word in reversed(words) if not FILLER.fullmatch(word)), "")
    return table.split_named(last) or (table.split_named(last[-3:]) if last.endswith("集") else "")


def of_path(file_name: str) -> str:
    folders = (table.split_named(folder) for folder in reversed(PurePosixPath(file_name).parts[:-1]))
    return of_name(file_name) or next(filter(None, folders), "")


def kept(transcript: Transcript, file_name: str, choices: Choices, beside: Collection[str]) -> Transcript:
    """`beside` are the sides that the other files' names and earlier imports give.

    Any trial file may be called test, so a name counts only on a published form, on a table of rewrites, or
    where there is a train side and another.
    """
    split, records = of_path(file_name), transcript.records
    if not split or choices.split or transcript.format == full.NAME or any(record.split for record in records):
        return transcript
    corpus = bool(of_name(file_name)) and any(record.answer for record in records)
    paired = TRAIN in {split, *beside} and len({split, *beside} - {""}) > 1
    if paired or (corpus and (split != TEST or transcript.format in PUBLISHED_FORMS)):
        note = _("By its name, this is the {split} split, and its sentences stay on that side.", split=split)
        return replace(transcript, records=[replace(r, split=split) for r in records], notes=(*transcript.notes, note))
    if corpus:
        note = _("No train split is beside it, so it is split like any file. To keep it as test, choose that split.")
        return replace(transcript, notes=(*transcript.notes, note))
    return transcript
