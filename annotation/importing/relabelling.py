"""Reads a file's labels as those of a project's scheme."""

from dataclasses import replace
from functools import cache, lru_cache

from corpus.base.copies import changed
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats.transcript import Transcript
from corpus.text import schemes
from corpus.text.records import Answer, AppliedLabel, Record
from corpus.text.schemes import SHIPPED, Scheme, shipped


def likely_scheme(transcript: Transcript) -> Scheme:
    """The scheme that a file's labels are in, for a look at the file outside any project."""
    if transcript.scheme:
        return transcript.scheme
    file_codes = {label.code for record in transcript.records if record.answer for label in record.answer.labels}
    for name in SHIPPED:
        try:
            codes = [code for file_code in file_codes for code in shipped(name).parse(file_code)]
        except Refusal:
            continue
        if codes:
            return shipped(name)
    return shipped("coas2w")


def brings_other_labels(transcript: Transcript, scheme: Scheme) -> bool:
    """Only the full format brings a scheme that is meant to be taken over."""
    if not (transcript.documents and transcript.scheme):
        return False
    return schemes.to_json(transcript.scheme) != schemes.to_json(scheme)


def relabel(transcript: Transcript, scheme: Scheme) -> Transcript:
    """The transcript with its labels as codes of the scheme. Its records change in place, since they may be many."""
    if transcript.documents:
        for record in transcript.records:
            _require_known_labels(record, scheme)
        return transcript
    changed_codes: dict[str, str] = {}

    @cache
    def project_codes(file_code: str) -> list[str]:
        if not transcript.scheme:
            return scheme.parse(file_code)
        code = scheme.counterpart(file_code, transcript.scheme)
        if not code:
            raise Refusal(_("The project has no label for “{label}”.", label=file_code))
        if code != file_code:
            changed_codes[file_code] = code
        return [code]

    @lru_cache(maxsize=1024)
    def project_labels(file_labels: tuple[AppliedLabel, ...]) -> tuple[AppliedLabel, ...]:
        labels = [
            AppliedLabel(code, label.start, label.end) for label in file_labels for code in project_codes(label.code)
        ]
        if not transcript.scheme:
            # A column of labels repeats what a column of spans says more exactly.
            codes_on_spans = {label.code for label in labels if label.start is not None}
            labels = [label for label in labels if label.start is not None or label.code not in codes_on_spans]
        return scheme.tidy(labels)

    for index, record in enumerate(transcript.records):
        if answer := record.answer:
            try:
                answer = Answer(answer.written_text, project_labels(answer.labels), answer.labelled)
            except Refusal as refusal:
                raise Refusal(str(refusal), record.line) from refusal
            transcript.records[index] = changed(record, answer=answer)
    notes = list(transcript.notes)
    if changed_codes:
        pairs = ", ".join(f"{old} → {new}" for old, new in sorted(changed_codes.items()))
        notes.append(_("The file's labels were mapped to this project's by their kind of edit: {pairs}.", pairs=pairs))
    return replace(transcript, notes=tuple(notes))


def _require_known_labels(record: Record, scheme: Scheme) -> None:
    """The annotations in a sentence's history are never translated into other labels."""
    if not record.history:
        return
    for annotation in record.history.annotations:
        for applied in annotation.labels:
            spec = scheme.by_code.get(applied.label)
            is_known = spec is not None and applied.name in ("", spec.name_zh)
            span_is_allowed = applied.start is None or scheme.on_spans
            if not (is_known and span_is_allowed):
                name = excerpt(f"{applied.label} {applied.name}".strip())
                raise Refusal(
                    _("The project has no label “{label}”. Import the file into an empty project.", label=name),
                    record.line,
                )
