"""“Apply to all files like it”: copies the choices for one file of an upload to the similar ones."""

from collections.abc import Sequence
from dataclasses import replace

from annotation.importing import staged_uploads
from annotation.importing.pipeline import Report
from annotation.models import Upload
from corpus.formats.transcript import Choices, DetectedLayout, SheetLayout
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
        target = _with_layout_of(source, source_before, target)
        if source_sheets := _sheets_of(source_report):
            target = _with_sheets_of(source, source_before, target, source_sheets, _sheets_of(reports[name]))
        elif source.tiers or source_before.tiers:
            target = replace(target, tiers=source.tiers)
        staged_uploads.set_choices(upload, name, target)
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
    """Copies all but tiers, sheets and speakers. Where the source has chosen nothing, the target keeps its choice."""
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


def _sheets_of(report: Report | None) -> Sequence[SheetLayout]:
    return report.layout.sheets if report and report.layout else ()


def _with_sheets_of(
    source: Choices,
    source_before: Choices,
    target: Choices,
    source_sheets: Sequence[SheetLayout],
    target_sheets: Sequence[SheetLayout],
) -> Choices:
    """A sheet without a counterpart in the source stays as it was."""
    counterparts = _counterparts(source_sheets, target_sheets)
    own_choices = dict(target.sheets)
    ticked = []
    for sheet in target_sheets:
        is_ticked = sheet.name in target.tiers if target.tiers else sheet.chosen
        if counterpart := counterparts.get(sheet.name):
            is_ticked = counterpart.name in source.tiers
            own = source.sheets.get(counterpart.name)
            if own and (not own.header or counterpart.header == sheet.header):
                own_choices[sheet.name] = own
        if is_ticked:
            ticked.append(sheet.name)
    if source.tiers or source_before.tiers:
        target = replace(target, tiers=ticked if source.tiers else ())
    return replace(target, sheets=own_choices)


def _counterparts(source_sheets: Sequence[SheetLayout], target_sheets: Sequence[SheetLayout]) -> dict[str, SheetLayout]:
    """For a target's sheet, the source's of the same name; or else the next one left with the same columns."""
    unmatched = {sheet.name: sheet for sheet in source_sheets}
    counterparts = {sheet.name: unmatched.pop(sheet.name) for sheet in target_sheets if sheet.name in unmatched}
    for sheet in target_sheets:
        alike = [name for name, other in unmatched.items() if other.header == sheet.header]
        if alike and sheet.name not in counterparts:
            counterparts[sheet.name] = unmatched.pop(alike[0])
    return counterparts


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
    roles = {name: role for name, role in target.roles.items() if name not in copied}
    roles |= {name: role for name, role in source.roles.items() if name in copied}
    return replace(
        target, speakers=renames, roles=roles, context_only=sorted(context_only), not_speakers=sorted(not_speakers)
    )


def _decided_speakers(choices: Choices) -> set[str]:
    return {*choices.named_speakers, *choices.not_speakers}
