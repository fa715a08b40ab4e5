"""Reads the files that are imported or previewed together."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from corpus import formats
from corpus.formats import containers, split_from_name
from corpus.formats.containers import File
from corpus.formats.transcript import Choices, Transcript

# Given a file's name, how the user wants that file to be read.
Chooser = Callable[[str], Choices]


def default_choices(_name: str) -> Choices:
    return Choices()


class BatchReader:
    """A file's split and title may depend on the names of the other files in its batch."""

    def __init__(self, files: Iterable[File], choose: Chooser, earlier_splits: Iterable[str] = ()) -> None:
        self.files = list(containers.expand_zips(files))
        self.choose = choose
        names = [file.name for file in self.files if file.wanted]
        self.splits = {*earlier_splits, *map(split_from_name.of_path, names)}
        self.folders_by_stem = defaultdict(set)
        for path in map(PurePosixPath, names):
            self.folders_by_stem[path.stem].add(path.parent)

    def transcript(self, file: File) -> Transcript:
        choices = self.choose(file.name)
        transcript = file.transcript(choices) if file.transcript else formats.read(file.name, file.read(), choices)
        return split_from_name.apply_split(transcript, file.name, choices, self.splits)

    def title(self, file: File) -> str:
        """The file's name, preceded by its folder's if another folder has a file of that name."""
        path = PurePosixPath(file.name)
        if len(self.folders_by_stem[path.stem]) > 1:
            return f"{path.parent.name} {path.stem}".strip()
        return path.stem
