"""Reads a file's labels as those of a project's scheme."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats.transcript import Transcript
from corpus.text import schemes
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import SHIPPED, Scheme, shipped


def likely_scheme(transcript: Transcript) -> Scheme:
    """The scheme that a file's labels are in, for a look at the file outside any project."""
    if transcript.scheme:
        return transcript.scheme
    typed = {applied.code for record in transcript.records if record.answer for applied in record.answer.labels}
    for name in SHIPPED:
        with suppress(Refusal):
            if [code for text in typed for code in shipped(name).parse(text)]:
                return shipped(name)
    return shipped("coas2w")


def brings_other_labels(transcript: Transcript, scheme: Scheme) -> bool:
    """Only the full format brings a scheme that is meant to be taken over."""
    return bool(
        transcript.documents and transcript.scheme and schemes.to_json(transcript.scheme) != schemes.to_json(scheme)
    )


def relabel(transcript: Transcript, scheme: Scheme) -> Transcript:
    """The transcript with its labels as codes of the scheme. Its records change in place, since they may be many."""
    if transcript.documents:
        _check_histories(transcript, scheme)
        return transcript
    mapped: dict[str, str] = {}

    @cache
    def codes(typed: str) -> list[str]:
        if not transcript.scheme:
            return scheme.parse(typed)
        if not (code := scheme.counterpart(typed, transcript.scheme)):
            raise Refusal(_("The project has no label for “{label}”.", label=typed))
        if code != typed:
            mapped[typed] = code
        return [code]

    @lru_cache(maxsize=1024)
    def read(typed: tuple[AppliedLabel, ...]) -> tuple[AppliedLabel, ...]:
        labels = [AppliedLabel(code, applied.start, applied.end) for applied in typed for code in codes(applied.code)]
        # A column of labels says again what a column of spans says more exactly.
        placed = set() if transcript.scheme else {applied.code for applied in labels if applied.start is not None}
        return scheme.tidy(applied for applied in labels if applied.start is not None or applied.code not in placed)

    for index, record in enumerate(transcript.records):
        if answer := record.answer:
            try:
                answer = Answer(answer.written_text, read(answer.labels), answer.labelled)
            except Refusal as refusal:
                raise Refusal(str(refusal), record.line) from refusal
            transcript.records[index] = replace(record, answer=answer)
    notes = list(transcript.notes)
    if mapped:
        pairs = ", ".join(f"{old} → {new}" for old, new in sorted(mapped.items()))
        notes.append(_("The file's labels became this project's, by their kind of edit: {pairs}.", pairs=pairs))
    return replace(transcript, notes=tuple(notes))


def _check_histories(transcript: Transcript, scheme: Scheme) -> None:
    """People's judgements are never translated into other labels."""
    for record in transcript.records:
        for label in (label for one in (record.history.annotations if record.history else ()) for label in one.labels):
            own = scheme.by_code.get(label.label)
            if own is None or label.name not in ("", own.name_zh) or (label.start is not None and not scheme.on_spans):
                name = excerpt(f"{label.label} {label.name}".strip())
                raise Refusal(
                    _("The project has no label “{label}”. Import the file into an empty project.", label=name),
                    record.line,
                )
