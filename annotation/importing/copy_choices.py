"""“Apply to all files like it”: copies the choices for one file of an upload to the similar ones."""

from dataclasses import replace

from annotation.importing import staged_uploads
from annotation.importing.pipeline import Report
from annotation.models import Upload
from corpus.formats.transcript import Choices, DetectedLayout
from corpus.text import non_speech


def to_similar_files(upload: Upload, source_name: str, source_before: Choices) -> list[str]:
    """Returns the files' names. `source_before` is what the source's choices were before the user's last edit."""
    source = staged_uploads.choices_for(upload, source_name)
    reports = staged_uploads.reports_without_choices(upload)
    source_report = reports.pop(source_name, None)
    similar_names = [name for name, report in reports.items() if source_report and _are_similar(source_report, report)]
    if not similar_names:
        return []
    for name in similar_names:
        target = staged_uploads.choices_for(upload, name)
        staged_uploads.set_choices(upload, name, _with_layout_of(source, source_before, target))
    # Which speakers a file has follows from its columns and tiers, so it is read again.
    reports = staged_uploads.reports_as_chosen(upload)
    for name in similar_names:
        target = staged_uploads.choices_for(upload, name)
        layout = reports[name].layout or DetectedLayout()
        staged_uploads.set_choices(upload, name, _with_speakers_of(source, source_before, target, layout))
    return similar_names


def _are_similar(report: Report, other: Report) -> bool:
    """They have the same columns and tiers; or, where there are none, the same format and a speaker in common."""
    if report.layout is None or other.layout is None:
        return False
    if list(report.layout.header) != list(other.layout.header) or set(report.layout.tiers) != set(other.layout.tiers):
        return False
    if report.layout.header or report.layout.tiers:
        return True
    speakers = set(report.layout.speakers)
    other_speakers = set(other.layout.speakers)
    return report.format == other.format and (speakers == other_speakers or not speakers.isdisjoint(other_speakers))


def _with_layout_of(source: Choices, source_before: Choices, target: Choices) -> Choices:
    """Copies all but the speakers. Where the source has chosen nothing, the target keeps its choice."""
    if source.tiers or source_before.tiers:
        target = replace(target, tiers=source.tiers)
    if source.strip_markup or source_before.strip_markup:
        target = replace(target, strip_markup=source.strip_markup)
    # Only whole kinds are copied, since a single text belongs to its file.
    decided_kinds = set(non_speech.KINDS) & {*source.put_back, *source_before.put_back}
    if decided_kinds:
        put_back = (set(target.put_back) - decided_kinds) | (set(source.put_back) & decided_kinds)
        target = replace(target, put_back=sorted(put_back))
    if source.split or source_before.split:
        target = replace(target, split=source.split)
    if _sets_columns(source) or _sets_columns(source_before):
        target = replace(target, columns=source.columns, header=source.header)
    return target


def _sets_columns(choices: Choices) -> bool:
    return bool(choices.columns) or not choices.header


def _with_speakers_of(source: Choices, source_before: Choices, target: Choices, layout: DetectedLayout) -> Choices:
    """Copies what the source has decided about the speakers that the target has too."""
    decided = _decided_speakers(source) | _decided_speakers(source_before)
    copied = decided & {*layout.speakers, *target.not_speakers}
    renames = {name: stored for name, stored in target.speakers.items() if name not in copied}
    renames |= {name: stored for name, stored in source.speakers.items() if name in copied}
    context_only = (set(target.context_only) - copied) | (set(source.context_only) & copied)
    not_speakers = (set(target.not_speakers) - copied) | (set(source.not_speakers) & copied)
    return replace(target, speakers=renames, context_only=sorted(context_only), not_speakers=sorted(not_speakers))


def _decided_speakers(choices: Choices) -> set[str]:
    return {*choices.speakers, *choices.context_only, *choices.not_speakers}
