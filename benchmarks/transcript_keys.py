"""The keystrokes that put imported subtitles right in the editor: python -m benchmarks.transcript_keys DATA LABELS

DATA and LABELS are as for benchmarks.turns. In Chromium, by keyboard alone, each sentence gets one speaker and the
right one, and what is labelled as no speech is taken out. What is stored must then agree with the labels.
Merging fragments and correcting characters need a reader, so they are not counted.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.browser import signed_in_page
from benchmarks.figures import cell, markdown_table
from benchmarks.installation import PROJECT, PROJECT_NAME, Admin, Site, installed
from benchmarks.turns import CUE_START, NO_SPEECH, ROLES, LabelledFile, argument_parser, labelled_files
from benchmarks.typist import PURPOSES, Typist
from corpus.text.characters import content
from corpus.text.speakers import DEFAULT_NAMES

CUES = "Cues"


@dataclass(frozen=True, slots=True)
class Part:
    """The letters, digits and Chinese characters that one voice has in a row, within one imported sentence."""

    voice: str
    text: str
    remaining: int  # as for Typist

    @property
    def speaker(self) -> str:
        return DEFAULT_NAMES[ROLES[self.voice]] if self.voice in ROLES else self.voice


def parts_of(file: LabelledFile) -> Iterator[Part]:
    start = 0
    for sentence in file.sentences:
        text = content(sentence.spoken_text)
        for voice, voices in groupby(file.voices[start : start + len(text)]):
            length = len(list(voices))
            yield Part(voice, text[:length], len(file.voices) - start)
            text = text[length:]
            start += length


@contextmanager
def imported(data: Path, files: Sequence[LabelledFile]) -> Iterator[tuple[Site, Page]]:
    with installed() as site:
        site.run("project", "create", PROJECT_NAME)
        site.run("import", PROJECT_NAME, *(data / f"{file.name}.srt" for file in files))
        site.serve()
        with signed_in_page(site.url, Admin(site).name, f"{PROJECT}/") as page:
            yield site, page


def open_editor(site: Site, page: Page, name: str) -> None:
    documents = dict(site.query("select name, id from corpus_document"))
    page.goto(f"{site.url}{PROJECT}/documents/{documents[name]}/transcript/")
    page.wait_for_selector("#transcript-field:focus")


def check_stored(site: Site, parts_by_file: dict[str, list[Part]]) -> None:
    output, _errors = site.start("dump", PROJECT_NAME).communicate()
    rows = [json.loads(line) for line in output.splitlines()]
    for name, parts in parts_by_file.items():
        intended = [(part.speaker, ROLES[part.voice[0]], part.text) for part in parts if part.voice != NO_SPEECH]
        stored = [
            (row["speaker"] or DEFAULT_NAMES[row["role"]], row["role"], content(row["spoken_text"]))
            for row in rows
            if row["document"] == name
        ]
        if stored != intended:
            raise SystemExit(f"{name} is not stored as intended: {set(stored) ^ set(intended)}")
    if site.query("select id from corpus_sentence where guess != '' and not retired"):
        raise SystemExit("Some speakers are still guesses.")


def cue_count(path: Path) -> int:
    return len(CUE_START.findall(path.read_text(encoding="utf-8-sig")))


def report(counts_by_file: dict[str, Counter[str]]) -> str:
    total = sum(counts_by_file.values(), Counter[str]())
    rows = []
    for name, counts in {**counts_by_file, "All": total}.items():
        keystrokes = [counts[purpose] for purpose in PURPOSES]
        rates = [cell(100 * count / counts[CUES]) for count in (*keystrokes, sum(keystrokes))]
        rows.append([name, cell(counts[CUES]), *rates])
    return markdown_table(["Keystrokes for each 100 cues", CUES, *PURPOSES, "In all"], rows)


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    files = labelled_files(arguments.data, arguments.labels)

    parts_by_file = {file.name: list(parts_of(file)) for file in files}
    counts_by_file = {}
    with imported(arguments.data, files) as (site, page):
        for name, parts in parts_by_file.items():
            open_editor(site, page, name)
            typist = Typist(page)
            for part in parts:
                if part.voice == NO_SPEECH:
                    typist.take_out(part.remaining, len(part.text))
                else:
                    typist.start_sentence(part.remaining, part.speaker)
            typist.finish()
            counts_by_file[name] = typist.counts + Counter({CUES: cue_count(arguments.data / f"{name}.srt")})
        check_stored(site, parts_by_file)
    print(report(counts_by_file))


if __name__ == "__main__":
    main()
