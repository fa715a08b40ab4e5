"""`chengwen preview`: what an import would make of a file, without a project or a database."""

import shlex
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from annotation.importing import group_rows, media_importers, planned_speakers, relabelling, speech_only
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
from corpus.text import schemes, timestamps

SPEAKERS_LISTED = 20


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--scheme", help="the scheme of the file's labels; default: the built-in one that fits")
        parser.add_argument(
            "--readable", action="store_true", help="print times, speakers, roles and text for a person, not JSON"
        )
        reading_flags.add_flags(parser)

    def handle(self, file: Path, scheme: str | None, readable: bool, **options: Any) -> None:
        chosen_scheme = schemes.load(scheme) if scheme else None
        choices = reading_flags.choices_of(options)
        reader = BatchReader(_files_in(file, options), lambda _name: choices)
        failures = []
        for member in reader.files:
            if not member.wanted:
                continue
            try:
                self._show(reader, member, chosen_scheme, readable)
            except Refusal as refusal:
                hint = reading_flags.hint_for(refusal.offer) if isinstance(refusal, NeedsChoice) else ""
                failures.append(f"{member.name}: {refusal}{hint}")
        if failures:
            raise Refusal("\n".join(failures))

    def _show(self, reader: BatchReader, file: File, chosen_scheme: schemes.Scheme | None, readable: bool) -> None:
        transcript = reader.transcript(file)
        scheme = chosen_scheme or relabelling.likely_scheme(transcript)
        transcript = relabelling.relabel(transcript, scheme)
        parts = group_rows.parts_of(file.name, reader.title(file), transcript)
        speech = speech_only.speech_of(transcript, parts, reader.choose(file.name).put_back)
        speech.require_some()
        documents = group_rows.documents_of(speech.parts)
        for document in documents:
            if readable:
                self.stdout.write("\n".join(_readable_lines(document)))
            else:
                self.write_rows(_rows(document, scheme))
        notes = [*_layout_notes(transcript.offer), *_role_notes(documents), *transcript.notes, *_removal_notes(speech)]
        for note in notes:
            self.say(f"{file.name}: {note}")


def _files_in(path: Path, options: Mapping[str, Any]) -> list[File]:
    if media_files := media_importers.media_files_in(path, media_importers.installed()):
        return [_previewed(file, options) for file in media_files]
    return list(containers.files_at([path]))


def _previewed(file: MediaFile, options: Mapping[str, Any]) -> File:
    name = containers.storable_name(file.path.name)
    return File(name, read=bytes, transcript=partial(file.importer.preview, file.path, options))


def _layout_notes(layout: DetectedLayout) -> Iterator[str]:
    if layout.has_choice_of_sheets:
        for sheet in layout.sheets:
            if sheet.chosen:
                yield f"Sheet {sheet.name} ({sheet.size}): {_listed_columns(sheet.columns)}"
    else:
        if layout.columns:
            yield f"Columns: {_listed_columns(layout.columns)}"
        if layout.tiers:
            yield "Tiers: " + ", ".join(f"{name} ({layout.tiers[name]})" for name in layout.chosen_tiers)
    if layout.speakers:
        speakers = [f"{name} ({line_count})" for name, line_count in layout.speakers.items()]
        yield "Speakers: " + ", ".join(speakers[:SPEAKERS_LISTED])


def _listed_columns(columns: Mapping[str, str]) -> str:
    return ", ".join(role if role == name else f"{role}={name}" for role, name in columns.items())


def _role_notes(documents: Sequence[group_rows.NewDocument]) -> Iterator[str]:
    if roles := [f"{name}={role}" for name, role in planned_speakers.roles_of(documents).items()]:
        yield "Roles: " + ", ".join(roles[:SPEAKERS_LISTED])


def _readable_lines(document: group_rows.NewDocument) -> Iterator[str]:
    yield f"# {_on_one_line(document.name)}"
    for position, sentence in enumerate(document.sentences, 1):
        record = sentence.record
        fields = [f"{position:>4}"]
        if record.start_ms is not None:
            fields.append("–".join(timestamps.clock(ms) for ms in (record.start_ms, record.end_ms) if ms is not None))
        if record.speaker:
            fields.append(record.speaker)
        if record.role or record.guess:
            fields.append(f"[{planned_speakers.role_with_guess(record)}]")
        if planned_speakers.is_context_only(document, record):
            fields.append("[context only]")
        fields.append(record.spoken_text)
        if sentence.answers:
            fields.append(f"→ {sentence.answers[0].answer.written_text}")
        yield _on_one_line("  ".join(fields))


def _on_one_line(text: str) -> str:
    return excerpt(text, len(text))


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
            "role": record.role or None,
            "role_guessed": bool(record.guess),
            "start_ms": record.start_ms,
            "end_ms": record.end_ms,
            "spoken_text": record.spoken_text,
            **first_answer,
            "annotators": [imported.annotator for imported in sentence.answers if imported.annotator],
            "context_only": planned_speakers.is_context_only(document, record),
            "split": record.split or None,
            "extra": record.extra,
        }
