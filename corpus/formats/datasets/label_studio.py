"""Label Studio's JSON export. Each annotation with a rewrite is a review, and a prediction is a draft."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ValidationError

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt, short_list
from corpus.formats.datasets.json_values import JsonValue
from corpus.formats.tables import columns, table
from corpus.formats.tables.grid import Row
from corpus.formats.transcript import Choices, Transcript

FORMAT = "Label Studio"


class Value(BaseModel):
    text: str | list[str] = ""
    choices: list[str] = []
    labels: list[str] = []
    start: int | float | None = None
    end: int | float | None = None


class Result(BaseModel):
    """What was entered in one control of the labelling form."""

    from_name: str = ""
    type: str = ""
    value: Value = Value()


class Account(BaseModel):
    email: str


class Submission(BaseModel):
    """An annotation or a prediction."""

    result: list[Result] = []
    completed_by: int | str | Account | None = None
    was_cancelled: bool = False

    @property
    def annotator(self) -> str:
        """The export usually gives only the account's number."""
        if isinstance(self.completed_by, Account):
            return self.completed_by.email
        if isinstance(self.completed_by, str) and not self.completed_by.isdecimal():
            return self.completed_by
        return f"label-studio-{self.completed_by or 0}"


class Task(BaseModel):
    id: int | str | None = None
    data: dict[str, Any]
    annotations: list[Submission] = []
    predictions: list[Submission | int] = []  # some versions export only their ids


def fits(data: Any) -> bool:
    if not isinstance(data, dict) or not isinstance(data.get("data"), dict):
        return False
    return isinstance(data.get("annotations", data.get("predictions")), list)


def read(values: Sequence[JsonValue], choices: Choices) -> Transcript:
    tasks = [(value.line, _task(value)) for value in values]
    results = [
        result
        for _line, task in tasks
        for submission in (*task.annotations, *task.predictions)
        if isinstance(submission, Submission)
        for result in submission.result
    ]
    text_areas = list(dict.fromkeys(result.from_name for result in results if result.type == "textarea"))
    if not text_areas:
        return _read_without_rewrites(values, choices)
    controls = {_rewrite_control(text_areas), *_label_controls(results)}
    skipped_lines: list[int] = []
    transcript = table.read(FORMAT, _rows(tasks, controls, skipped_lines), choices)

    notes = [_("Label Studio's annotations become reviews, and its predictions become drafts."), *transcript.notes]
    if unread := sorted({result.from_name or result.type for result in results} - controls):
        notes.append(_("These fields of the annotations were not read: {names}.", names=short_list(unread)))
    if skipped_lines:
        note = _(
            "Annotations and predictions that were cancelled, replaced by a later one or without a rewrite were "
            "skipped: {lines}.",
            lines=table.list_lines(skipped_lines),
        )
        notes.append(note)
    return replace(transcript, notes=tuple(notes))


def _read_without_rewrites(values: Sequence[JsonValue], choices: Choices) -> Transcript:
    rows = []
    for value in values:
        task_fields = {key: cell for key, cell in value.data.items() if key != "data"}
        rows.append((value.line, task_fields | value.data["data"]))
    transcript = table.read(FORMAT, rows, choices)
    note = _("No annotation has a text area with a rewrite, so the annotations were kept as an extra column only.")
    return replace(transcript, notes=(*transcript.notes, note))


def _task(value: JsonValue) -> Task:
    try:
        return Task.model_validate(value.data)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise Refusal(_("The Label Studio task has no valid “{key}”.", key=excerpt(place, 80)), value.line) from error


def _rewrite_control(text_areas: Sequence[str]) -> str:
    if len(text_areas) == 1:
        return text_areas[0]
    if name := columns.find(text_areas).get("written_text"):
        return name
    message = _(
        "The annotations have several text areas: {names}. In the file, rename the one with the rewrite to “rewrite”.",
        names=short_list(text_areas),
    )
    raise Refusal(message)


def _label_controls(results: Sequence[Result]) -> set[str]:
    """Spans, and the choices that are named as error types. If none is so named, all choices."""
    span_controls = {result.from_name for result in results if result.type == "labels"}
    choice_controls = {result.from_name for result in results if result.type == "choices"}
    named = columns.find(sorted(choice_controls), {"labels": columns.ROLES["error_type"] + " errors"})
    return span_controls | (set(named.values()) or choice_controls)


def _rows(tasks: Sequence[tuple[int, Task]], controls: set[str], skipped_lines: list[int]) -> Iterator[Row]:
    has_labels = len(controls) > 1
    for position, (line, task) in enumerate(tasks, 1):
        task_row = {"id": position if task.id is None else task.id} | task.data
        submissions = [("", prediction) for prediction in task.predictions]
        submissions += [(annotation.annotator, annotation) for annotation in task.annotations]
        # The last answer of each annotator, and under "" the last prediction.
        answers = {}
        for annotator, submission in submissions:
            if isinstance(submission, Submission) and (answer := _answer(submission, controls, has_labels)):
                answers[annotator] = answer
        skipped_lines += [line] * (len(submissions) - len(answers))
        brings_its_own_draft = "" not in answers and "written_text" in columns.find(task.data)
        if not answers or brings_its_own_draft:
            yield line, task_row
        for annotator, answer in answers.items():
            yield line, task_row | answer | {"annotator": annotator}


def _answer(submission: Submission, controls: set[str], has_labels: bool) -> dict[str, Any] | None:
    """The cells of a table's row."""
    rewrite = ""
    labels = []
    spans = []
    for result in submission.result:
        value = result.value
        if result.from_name not in controls:
            continue
        if result.type == "textarea":
            rewrite += "".join(value.text)
        labels += value.choices
        spans += [[value.start, value.end, label] for label in value.labels]
    if submission.was_cancelled or not rewrite.strip():
        return None
    if not has_labels:
        return {"written_text": rewrite}
    return {"written_text": rewrite, "error_type": labels, "spans": spans}
