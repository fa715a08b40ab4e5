"""`chengwen preview`: what an import would make of a file, without a project or a database."""

import shlex
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from annotation.importing import group_rows, media_importers, relabelling, speech_only
from annotation.importing.batch_reader import BatchReader
from annotation.importing.media_importers import MediaFile
from annotation.management import reading_flags
from annotation.sentences.dump import answer_fields
from corpus.base.errors import Refusal
from corpus.base.i18n import excerpt
from corpus.formats import containers
from corpus.formats.containers import File
from corpus.formats.transcript import DetectedLayout, NeedsChoice
from corpus.management import base
from corpus.text import schemes

SPEAKERS_LISTED = 20


class Command(base.Command):
    help = "Show the sentences that importing a file, video, folder or zip would make, as JSON Lines. Stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--scheme", help="the scheme of the file's labels; default: the built-in one that fits")
        reading_flags.add_flags(parser)

    def handle(self, file: Path, scheme: str | None, **options: Any) -> None:
        chosen_scheme = schemes.load(scheme) if scheme else None
        choices = reading_flags.choices_of(options)
        reader = BatchReader(_files_in(file, options), lambda _name: choices)
        failures = []
        for member in reader.files:
            if not member.wanted:
                continue
            try:
                self._show(reader, member, chosen_scheme)
            except Refusal as refusal:
                hint = reading_flags.COLUMN_HINT if isinstance(refusal, NeedsChoice) else ""
                failures.append(f"{member.name}: {refusal}{hint}")
        if failures:
            raise Refusal("\n".join(failures))

    def _show(self, reader: BatchReader, file: File, chosen_scheme: schemes.Scheme | None) -> None:
        transcript = reader.transcript(file)
        scheme = chosen_scheme or relabelling.likely_scheme(transcript)
        transcript = relabelling.relabel(transcript, scheme)
        parts = group_rows.parts_of(file.name, reader.title(file), transcript)
        speech = speech_only.speech_of(transcript, parts, reader.choose(file.name).put_back)
        speech.require_some()
        for document in group_rows.documents_of(speech.parts):
            self.write_rows(_rows(document, scheme))
        for note in (*_layout_notes(transcript.offer), *transcript.notes, *_removal_notes(speech)):
            self.say(f"{file.name}: {note}")


def _files_in(path: Path, options: Mapping[str, Any]) -> list[File]:
    if media_files := media_importers.media_files_in(path, media_importers.installed()):
        return [_previewed(file, options) for file in media_files]
    return list(containers.files_at([path]))


def _previewed(file: MediaFile, options: Mapping[str, Any]) -> File:
    name = containers.storable_name(file.path.name)
    return File(name, read=bytes, transcript=lambda _choices: file.importer.preview(file.path, options))


def _layout_notes(layout: DetectedLayout) -> Iterator[str]:
    if layout.columns:
        columns = [role if role == name else f"{role}={name}" for role, name in layout.columns.items()]
        yield "Columns: " + ", ".join(columns)
    if layout.tiers:
        yield "Tiers: " + ", ".join(f"{name} ({layout.tiers[name]})" for name in layout.chosen_tiers)
    if layout.speakers:
        speakers = [f"{name} ({line_count})" for name, line_count in layout.speakers.items()]
        yield "Speakers: " + ", ".join(speakers[:SPEAKERS_LISTED])


def _removal_notes(speech: speech_only.Speech) -> Iterator[str]:
    """The report's notes, and then every text, as the flag that puts it back."""
    yield from speech.notes
    for finding in speech.findings:
        if not finding.put_back:
            text = excerpt(finding.text, len(finding.text))
            yield f"  {finding.kind} ×{finding.count}: --put-back={shlex.quote(text)}"


def _rows(document: group_rows.NewDocument, scheme: schemes.Scheme) -> Iterator[dict[str, Any]]:
    for position, sentence in enumerate(document.sentences, 1):
        record = sentence.record
        first_answer = answer_fields(sentence.answers[0].answer, scheme) if sentence.answers else {}
        yield {
            "document": document.name,
            "position": position,
            "id": record.id,
            "speaker": record.speaker,
            "start_ms": record.start_ms,
            "end_ms": record.end_ms,
            "spoken_text": record.spoken_text,
            **first_answer,
            "annotators": [imported.annotator for imported in sentence.answers if imported.annotator],
            "context_only": record.speaker in document.about.context_speakers,
            "split": record.split or None,
            "extra": record.extra,
        }
