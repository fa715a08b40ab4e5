"""The split that a file's name or folder gives to its sentences."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

from corpus.base.i18n import _
from corpus.formats.datasets import full
from corpus.formats.tables import table
from corpus.formats.transcript import Choices, Transcript
from corpus.text.records import TEST, TRAIN
from corpus.text.splits import split_name

PUBLISHED_FORMATS = ("COAS2W", "CS2W")
IGNORED_WORD = re.compile(r"\d+|of|set|data|split")


def of_name(file_name: str) -> str:
    """train.json, cs2w_val.jsonl and 语料测试集.xlsx name a split; test10.srt does not."""
    words = re.split(r"[\W_]", PurePosixPath(file_name).stem.lower())
    last = next((word for word in reversed(words) if word and not IGNORED_WORD.fullmatch(word)), "")
    split = table.split_named(last)
    if not split and last.endswith("集"):  # Chinese has no separator before 测试集
        return table.split_named(last[-3:])
    return split


def of_path(file_name: str) -> str:
    """The split that the file names, or else the nearest folder that names one."""
    if split := of_name(file_name):
        return split
    for folder in reversed(PurePosixPath(file_name).parts[:-1]):
        if split := table.split_named(folder):
            return split
    return ""


def apply_split(transcript: Transcript, file_name: str, choices: Choices, beside: Collection[str]) -> Transcript:
    """The transcript in the split that its path names. `beside` are the splits of the other files and earlier imports.

    Any trial file may be called test, so a name counts only on a published format, on a table of rewrites, or
    where there is a train split and another.
    """
    split = of_path(file_name)
    records = transcript.records
    if not split or choices.split or transcript.format == full.NAME or any(record.split for record in records):
        return transcript
    is_corpus_file = bool(of_name(file_name)) and any(record.answer for record in records)
    splits = {split, *beside} - {""}
    has_train_and_another = TRAIN in splits and len(splits) > 1
    if has_train_and_another or (is_corpus_file and (split != TEST or transcript.format in PUBLISHED_FORMATS)):
        note = _(
            "Judging by its name, this file is the {split} split, so its sentences stay in that split.",
            split=split_name(split),
        )
        records = [replace(record, split=split) for record in records]
        return replace(transcript, records=records, notes=(*transcript.notes, note))
    if is_corpus_file:
        note = _(
            "No train split came with this file, so it is split like any other. To keep it as test, choose that split."
        )
        return replace(transcript, notes=(*transcript.notes, note))
    return transcript
