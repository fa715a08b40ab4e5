"""The training job: gathers the train split, and watches over the process that learns from it."""

import hashlib
import json
import math
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryFile
from threading import Thread
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotation import gate
from annotation.models import Status
from annotation.text.edits import edits, suggested_labels
from corpus.base import extras
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.base.spool import Spool
from corpus.models import Project, User
from corpus.projects.assign_splits import assign_splits
from corpus.text.characters import content
from corpus.text.records import TRAIN, Answer
from corpus.text.schemes import Scheme
from corpus.text.splits import lot
from evaluation.models import Training
from evaluation.releases.contents import Contents, Options
from evaluation.statistics.snapshot import Entry
from evaluation.training import task as tasks
from evaluation.training.task import LORA, TAGGER, Example, Settings, Task
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import CAUSAL
from llm_jobs.engine import jobs
from llm_jobs.models import Job, NamedDrafter

SEEN_FILE, LOG_FILE = "seen.json", "log.txt"
MOST_POINTS = 400


def start(
    project: Project, user: User | None, name: str, method: str, base: str, limit: int = 0, **chosen: Any
) -> Training:
    """`chosen` are settings other than the method's defaults. An unfinished run of the very same is carried on."""
    registry.check_name(name)
    if method not in tasks.METHODS:
        raise Refusal(_("“{text}” is not one of: {known}.", text=excerpt(method), known=", ".join(tasks.METHODS)))
    if method != TAGGER and not base:
        raise Refusal(_("The {method} method needs a base model.", method=method))
    if base:
        extras.require("ml")
    settings = _checked(replace(tasks.DEFAULTS[method], **chosen), limit)
    fields = {
        "name": name,
        "method": method,
        "base": registry.model_name(base),
        "limit": limit,
        "settings": settings.to_json(),
    }
    if NamedDrafter.objects.filter(name=name).exists():
        raise Refusal(_("A drafter named {name} exists. Choose another name.", name=name))
    finals = gate.sentences(project).filter(status=Status.FINAL)
    assign_splits(project, finals)
    if not finals.filter(sentence__split=TRAIN).exists():
        raise Refusal(_("The train split has no finals. Review some sentences, or import a corpus as final."))
    for earlier in Training.objects.filter(name=name, job__state__in=jobs.UNFINISHED).select_related("job"):
        own = earlier.job.project_id == project.pk
        if own and all(getattr(earlier, key) == value for key, value in fields.items()):
            return earlier
        # All projects share the drafters' names, so another project's run keeps its name even while it is paused.
        if not own or (earlier.job.running and not earlier.job.orphaned):
            raise Refusal(_("A drafter named {name} is being trained. Choose another name.", name=name))
        discard(earlier)
    for cancelled in Training.objects.filter(job__state=Job.State.CANCELLED):
        discard(cancelled)
    with transaction.atomic():
        return Training.objects.create(job=jobs.create(project, Job.Kind.TRAINING, user), **fields)


def discard(training: Training) -> None:
    jobs.cancel(training.job)
    shutil.rmtree(training.folder, ignore_errors=True)


def _checked(settings: Settings, limit: int) -> Settings:
    above_zero = (
        settings.epochs,
        settings.batch_size,
        settings.accumulation,
        settings.learning_rate,
        settings.rank,
        settings.alpha,
    )
    if not all(0 <= n < 2**31 for n in (settings.steps, settings.seed, limit)):
        raise Refusal(_("Steps, seed and limit are whole numbers from 0."))
    if not (all(0 < n < 10**6 for n in above_zero) and 0 <= settings.dropout < 1):
        raise Refusal(_("Epochs, batch size, learning rate and rank are above 0, and dropout is below 1."))
    return settings


def fingerprint(spoken_text: str) -> str:
    return hashlib.blake2b(content(spoken_text).encode(), digest_size=8).hexdigest()


def remaining(job: Job) -> int:
    return max(job.total - job.tried, 0)


def run(job: Job, _config: None, carry_on: Callable[[], bool]) -> None:
    training = Training.objects.get(job=job)
    if not (training.folder / SEEN_FILE).exists():
        with jobs.kept_alive(carry_on):
            _prepare(training, job.project)
    watch = _Watch(training, job.project)
    for message in _watched(training.folder, lambda: carry_on() and watch.is_clear()) if watch.is_clear() else ():
        if len(message) == 1:
            raise Refusal(message[0])
        _record(training, *message)
    if not watch.is_clear():
        shutil.rmtree(training.folder, ignore_errors=True)
        Training.objects.filter(pk=training.pk).update(stage="", curve={})
        raise Refusal(
            _("Some of the text that it was learning from has been withheld. Resume starts again without that.")
        )
    if carry_on():
        _register(training)
    elif Job.objects.filter(pk=job.pk, state=Job.State.CANCELLED).exists():
        discard(training)


class _Watch:
    """Notices when the gate withholds text of the documents that a run's examples came from."""

    def __init__(self, training: Training, project: Project) -> None:
        self.training, self.project = training, project
        self.stamp: str | None = None
        self.clear = True

    def is_clear(self) -> bool:
        if (stamp := gate.stamp(self.project)[0]) != self.stamp:
            marked = gate.marked_since(self.project, self.training.prepared_at or self.training.job.created_at)
            usable = set(gate.documents(self.project).values_list("pk", flat=True)) - marked
            self.stamp, self.clear = stamp, self.clear and usable.issuperset(self.training.documents)
        return self.clear


def _prepare(training: Training, project: Project) -> None:
    """The records are those that a release would put in its train file, without personal data."""
    settings, training.prepared_at = Settings.from_json(training.settings), timezone.now()
    with TemporaryFile() as spool:
        contents = Contents(project, Options(), Spool(spool))
        builder = replace(contents.builder(contents.held_out()), personal=gate.masked_for_models(project))
        found = [
            (one.stored.pk, entry)
            for one in contents.documents()
            for entry in one.released
            if entry.record.split == TRAIN
        ]
    if training.limit:
        found = sorted(found, key=lambda pair: lot(settings.seed, pair[1].pk))[: training.limit]
    if not found:
        raise Refusal(_("The train split has no finals. Review some sentences, or import a corpus as final."))

    def example(entry: Entry) -> Example:
        spoken, answer, window = entry.record.spoken_text, entry.record.answer, entry.record.window
        assert answer and window
        if training.method != LORA:
            return Example(spoken, answer)
        return Example(spoken, answer, builder.lesson(window, with_labels(spoken, answer, project.scheme)))

    training.documents, training.sentences = sorted({pk for pk, _entry in found}), len(found)
    training.save(update_fields=["documents", "sentences", "prepared_at"])
    Task(training.folder, training.method, training.base, contents.scheme, settings).save(
        [example(e) for _pk, e in found]
    )
    seen = {
        "sentences": [e.pk for _pk, e in found],
        "texts": sorted({fingerprint(e.record.spoken_text) for _pk, e in found}),
    }
    tasks.write_json(training.folder / SEEN_FILE, seen)


def with_labels(spoken: str, answer: Answer, scheme: Scheme) -> Answer:
    """A model must not learn to leave labels out, so a rewrite that came without gets those that its edits suggest."""
    if answer.labelled:
        return answer
    return Answer(answer.written_text, suggested_labels(edits(spoken, answer.written_text), spoken, scheme))


def _watched(folder: Path, carry_on: Callable[[], bool]) -> Iterator[list[Any]]:
    """Training runs apart, so that it never holds up a server and its memory goes back when it ends."""
    home = str(Path(tasks.__file__).parents[2])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [home, os.environ.get("PYTHONPATH")]))}
    lines: SimpleQueue[bytes] = SimpleQueue()
    command = [sys.executable, "-P", "-m", "evaluation.training", str(folder)]
    with (
        (folder / LOG_FILE).open("wb") as log,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, env=environment, start_new_session=True
        ) as process,
    ):
        Thread(target=_relay, args=(process.stdout, lines), daemon=True).start()
        try:
            while carry_on():
                try:
                    line = lines.get(timeout=0.5)
                except Empty:
                    continue
                if line.startswith(b"["):
                    yield json.loads(line)
                elif not line and process.wait():
                    last = (folder / LOG_FILE).read_text("utf-8", "replace").strip().rpartition("\n")[2]
                    reason = (
                        excerpt(last, 300)
                        if process.returncode > 0
                        else _("It was killed, perhaps for want of memory.")
                    )
                    raise Refusal(_("Training broke off. {reason}", reason=reason))
                elif not line:
                    return
        finally:
            process.kill()


def _relay(pipe: Iterable[bytes], lines: SimpleQueue[bytes]) -> None:
    with suppress(ValueError):  # the pipe is closed under it when the job is paused
        for line in pipe:
            lines.put(line)
    lines.put(b"")


def _record(training: Training, stage: str, step: int, steps: int, loss: float) -> None:
    if not math.isfinite(loss):
        raise Refusal(_("The loss is no longer a number. Train again with a lower learning rate."))
    # A run that was taken up from a checkpoint goes over the steps since then again.
    points = [point for point in training.curve.get(stage, []) if point[0] < step]
    if points and step - points[-1][0] + points[-1][2] <= steps // MOST_POINTS:
        first, mean, count = points.pop()
        points.append([step, (mean * count + loss) / (count + 1), count + step - first])
    else:
        points.append([step, loss, 1])
    training.stage, training.curve[stage] = stage, points
    with transaction.atomic():
        training.save(update_fields=["stage", "curve"])
        Job.objects.filter(pk=training.pk).update(succeeded=step, total=steps)


def _register(training: Training) -> None:
    options = {
        "model": training.base,
        "folder": training.folder.name,
        "trust_remote_code": training.settings["trust_remote_code"],
    }
    kind = CAUSAL if training.method == LORA else training.method
    own, _created = NamedDrafter.objects.get_or_create(name=training.name, defaults={"kind": kind, "options": options})
    if own.options != options:
        raise Refusal(_("A drafter named {name} exists. Choose another name.", name=training.name))
    shutil.rmtree(training.folder / tasks.CHECKPOINTS, ignore_errors=True)
    for name in (tasks.EXAMPLES_FILE, LOG_FILE):
        (training.folder / name).unlink(missing_ok=True)
