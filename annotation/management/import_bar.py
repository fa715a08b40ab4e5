"""The import command's progress bar."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from annotation.importing import pipeline

TITLES = {pipeline.READING: "Reading files", pipeline.STORING: "Storing files"}


@contextmanager
def shown() -> Iterator[pipeline.OnProgress]:
    """On standard error, if that is a terminal. It is gone afterwards."""
    if not sys.stderr.isatty():
        yield pipeline.ignore_progress
        return
    from rich import progress as bars  # noqa: PLC0415
    from rich.console import Console  # noqa: PLC0415

    columns = bars.TextColumn("{task.description}"), bars.BarColumn(), bars.MofNCompleteColumn()
    with bars.Progress(*columns, bars.TimeRemainingColumn(), console=Console(stderr=True), transient=True) as bar:
        tasks = {stage: bar.add_task(title, visible=False) for stage, title in TITLES.items()}

        def show(progress: pipeline.Progress) -> None:
            for stage, task in tasks.items():
                bar.update(task, visible=stage == progress.stage)
            bar.update(tasks[progress.stage], completed=progress.done, total=progress.total)

        yield show
