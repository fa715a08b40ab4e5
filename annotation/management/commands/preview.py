from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation import merging
from annotation.dump import answer_fields
from corpus import commands, formats, schemes
from corpus.formats.decoding import read_bytes
from corpus.refusal import Refusal


class Command(commands.Command):
    help = "Show the sentences that importing a file would make, as JSON Lines. Stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--scheme", help="the scheme of the file's labels; default: the shipped one that fits")

    def handle(self, file: Path, scheme: str | None, **options: Any) -> None:
        name = commands.file_name(file)
        given = schemes.load(scheme) if scheme else None
        try:
            transcript = formats.read(name, read_bytes(file))
            chosen = given or merging.likely_scheme(transcript)
            transcript = merging.relabel(transcript, chosen)
            documents = merging.documents_of(merging.parts_of(name, transcript))
        except Refusal as refusal:
            raise Refusal(f"{name}: {refusal}") from refusal
        for document in documents:
            self.write_rows(_rows(document, chosen))
        for note in transcript.notes:
            self.say(f"{name}: {note}")


def _rows(document: merging.NewDocument, scheme: schemes.Scheme) -> Iterator[dict[str, Any]]:
    for position, new in enumerate(document.sentences, 1):
        record = new.record
        yield {
            "document": document.name,
            "position": position,
            "id": record.id,
            "speaker": record.speaker,
            "start_ms": record.start_ms,
            "end_ms": record.end_ms,
            "spoken_text": record.spoken_text,
            **(answer_fields(new.answers[0].answer, scheme) if new.answers else {}),
            "annotators": [given.annotator for given in new.answers if given.annotator],
        }
