"""Decides, by their names, which of the recordings that come with transcripts belong to which."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from corpus.base.i18n import _
from corpus.projects import media


@dataclass(frozen=True, slots=True)
class Match:
    """What becomes of one recording."""

    transcripts: tuple[int, ...] = ()  # their indexes. Several are one transcript in several formats.
    is_guess: bool = False  # the names differ
    why_skipped: str = ""
    # It is a video whose subtitles are read. It may yet be a transcript's recording, so its speech is not transcribed.
    subtitles_only: bool = False

    @property
    def is_own_document(self) -> bool:
        return not (self.transcripts or self.why_skipped)


def match(transcripts: Sequence[str], recordings: Sequence[str], transcribe: bool = False) -> list[Match]:
    """For each recording. Both are paths. `transcribe` says that a recording with another name is a document."""
    by_stem = defaultdict(list)
    for index, name in enumerate(transcripts):
        by_stem[_stem(name)].append(index)
    namesakes = [by_stem.get(_stem(name), []) if media.is_recording(name) else [] for name in recordings]
    folders = [PurePosixPath(name).parent for name in transcripts]
    beside = [
        [index for index in indexes if folders[index] == PurePosixPath(name).parent]
        for name, indexes in zip(recordings, namesakes, strict=True)
    ]
    counts = Counter([*transcripts, *recordings])

    matches: dict[int, Match] = {}
    taken: set[int] = set()
    # One that lies beside its transcript comes before one in another folder, as with audio/a.mp3 and text/a.docx.
    for position in sorted(range(len(recordings)), key=lambda position: not beside[position]):
        indexes = beside[position] or namesakes[position]
        if not indexes:
            continue
        names = [recordings[position], *(transcripts[index] for index in indexes)]
        if len({folders[index] for index in indexes}) > 1 or any(counts[name] > 1 for name in names):
            reason = _("Skipped: several files have this name. Attach it on its document's page.")
            matches[position] = Match(why_skipped=reason)
        elif taken.intersection(indexes):
            matches[position] = Match(why_skipped=_("Skipped: its transcript came with another recording too."))
        else:
            matches[position] = Match(tuple(indexes))
            taken.update(indexes)

    if transcribe or len(taken) == len(transcripts):
        return [matches.get(position, Match()) for position in range(len(recordings))]
    is_only_pair = len(transcripts) == len(recordings) == 1
    return [matches.get(position) or _of_other_name(name, is_only_pair) for position, name in enumerate(recordings)]


def _of_other_name(name: str, is_only_pair: bool) -> Match:
    """It may belong to a transcript that has no recording, so nobody pays for its speech without asking for that."""
    if not media.is_recording(name):  # it is for another MediaImporter
        return Match()
    if media.is_video(name):
        return Match(subtitles_only=True)
    if is_only_pair:
        return Match((0,), is_guess=True)
    return Match(why_skipped=no_transcript_named())


def no_transcript_named() -> str:
    return _(
        "Skipped: no transcript has its name. Attach it on its document's page, or import it by itself to have it "
        "transcribed."
    )


def _stem(name: str) -> str:
    """Recognisers name their output after the whole file, as in a.mp3.srt. macOS stores accents apart."""
    stem = PurePosixPath(name).stem
    if media.is_recording(stem):
        stem = PurePosixPath(stem).stem
    return unicodedata.normalize("NFKC", stem).strip().casefold()
