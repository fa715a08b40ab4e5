from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.importing import group_rows, relabelling
from annotation.importing.pipeline import BatchReader
from annotation.sentences.dump import answer_fields
from corpus.base.errors import Refusal
from corpus.formats import containers
from corpus.formats.containers import File
from corpus.formats.transcript import DetectedLayout
from corpus.management import base
from corpus.text import schemes
from corpus.text.history_schema import DocumentMetadata
from llm_jobs.management import reading
from llm_jobs.video import video_job
from llm_jobs.video.area import Area, transcript_of


class Command(base.Command):
    help = "Show the sentences that importing a file, video, folder or zip would make, as JSON Lines. Stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--scheme", help="the scheme of the file's labels; default: the shipped one that fits")
        reading.add_flags(parser)

    def handle(self, file: Path, scheme: str | None, **options: Any) -> None:
        given, choices = schemes.load(scheme) if scheme else None, reading.choices_of(options)
        films = [_video(path, options["band"]) for path in reading.videos_in(file)]
        batch = BatchReader(films or containers.of_paths([file]), lambda _name: choices)
        failures = []
        for one in (one for one in batch.files if one.wanted):
            try:
                self._show(batch, one, given)
            except Refusal as refusal:
                failures.append(f"{one.name}: {reading.with_hint(refusal)}")
        if failures:
            raise Refusal("\n".join(failures))

    def _show(self, batch: BatchReader, file: File, given: schemes.Scheme | None) -> None:
        transcript = batch.transcript(file)
        scheme = given or relabelling.likely_scheme(transcript)
        transcript = relabelling.relabel(transcript, scheme)
        for document in group_rows.documents_of(group_rows.parts_of(file.name, batch.title(file), transcript)):
            self.write_rows(_rows(document, scheme))
        for note in (*_chosen(transcript.offer), *transcript.notes):
            self.say(f"{file.name}: {note}")


def _video(path: Path, area: Area | None) -> File:
    name = containers.storable(path.name)
    return File(
        name,
        bytes,
        transcript=lambda _choices: transcript_of(video_job.reading_of(path).whole(area), DocumentMetadata()),
    )


def _chosen(offer: DetectedLayout) -> Iterator[str]:
    if offer.columns:
        yield "Columns: " + ", ".join(role if role == key else f"{role}={key}" for role, key in offer.columns.items())
    if offer.tiers:
        yield "Tiers: " + ", ".join(f"{name} ({offer.tiers[name]})" for name in offer.chosen_tiers)
    if offer.speakers:
        yield "Speakers: " + ", ".join(f"{name} ({lines})" for name, lines in list(offer.speakers.items())[:20])


def _rows(document: group_rows.NewDocument, scheme: schemes.Scheme) -> Iterator[dict[str, Any]]:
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
            "context_only": record.speaker in document.about.context_speakers,
            "split": record.split or None,
            "extra": record.extra,
        }
