"""Makes a release: decides the sides, writes the formats, checks for leaks, and publishes it all at once."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from itertools import count
from tempfile import TemporaryFile
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotation import gate
from annotation.models import Status
from annotation.sentences import progress
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _, excerpt
from corpus.base.spool import Spool
from corpus.models import Project, User
from corpus.projects.assign_splits import assign_splits, has_chosen_splits, set_plan
from corpus.projects.projects import NAME
from corpus.text.records import DEV, SPLITS, TEST, TRAIN
from corpus.text.splits import Ratio
from evaluation.models import Release
from evaluation.models.releases import CARD_FILE
from evaluation.releases import card, folders, frozen, labels, withholding
from evaluation.releases.contents import Contents, Finished, Options, training_texts
from evaluation.releases.writers import DEFAULT_FORMAT, FORMATS, ByDocument, Loadable, Setting, Writer
from evaluation.statistics.corpus_statistics import Statistics

ABANDONED_AFTER = timedelta(days=1)
MAX_SEED = 2**31 - 1
LISTED = 20


@dataclass(frozen=True, slots=True)
class ReleaseRequest:
    """What someone asks of a release. By default, the project's last ratio and seed."""

    options: Options = field(default_factory=Options)
    name: str = ""
    ratio: str = ""
    seed: int | None = None
    afresh: bool = False


def check(project: Project, order: ReleaseRequest) -> tuple[Options, tuple[Ratio, int]]:
    """The options and the plan of the split, if the order can be met."""
    options = _checked(order.options)
    _check_name(project, order.name.strip())
    plan = Ratio.parse(order.ratio or project.split_ratio), project.split_seed if order.seed is None else order.seed
    if not 0 <= plan[1] <= MAX_SEED:
        raise Refusal(_("A seed is a whole number from 0 to {limit:,}.", limit=MAX_SEED))
    states = gate.counted(project)
    if not (states if "full" in options.formats else states.filter(status=Status.FINAL)).exists():
        stages = progress.progress_of(states).stages
        where = ", ".join(f"{stage.name}: {stage.count}" for stage in stages) or _("no sentences")
        raise Refusal(_("Only finals are exported, and this project has none yet ({where}).", where=where))
    return options, plan


class Observer:
    """Hears how a release gets on. It may raise at any point, and then nothing is left of the release."""

    def begin(self, hidden: Release) -> None:
        pass

    def advance(self, sentences: int) -> None:
        """Once as they are read, and again as they are written."""

    def end(self, result: Release) -> None:
        """In the transaction that publishes it."""


def make_release(
    project: Project, user: User | None, order: ReleaseRequest, observer: Observer | None = None
) -> Release:
    """Without a name, and with nothing changed since an earlier release, that release is returned."""
    observer = observer or Observer()
    (options, plan), name, afresh = check(project, order), order.name.strip(), order.afresh
    states = gate.counted(project)
    for abandoned in Release.objects.filter(published=False, created_at__lt=timezone.now() - ABANDONED_AFTER):
        folders.discard(abandoned)
    with transaction.atomic():
        project.lock()  # so that whatever is withheld is so either before this moment, or since
        release = Release.objects.create(project=project, made_by=user, withheld_stamp=gate.stamp(project)[0])
    try:
        observer.begin(release)
        if options.by_sentence:  # it leaves the documents' own sides, and their plan, as they are
            project = Project.objects.get(pk=project.pk)
            project.split_ratio, project.split_seed = str(plan[0]), plan[1]
        else:
            changed = (str(plan[0]), plan[1]) != (project.split_ratio, project.split_seed)
            release.report["plan_came_late"] = changed and not afresh and has_chosen_splits(project)
            set_plan(project, *plan, afresh)
            assign_splits(project, states.filter(status=Status.FINAL))
        release.options = asdict(options) | {"ratio": project.split_ratio, "seed": project.split_seed}
        body = card.write(release, *_write(release, project, options, observer.advance))
        if not name and (same := _same_as_before(release, body)):
            observer.end(same)
            folders.discard(release)
            return same
        with transaction.atomic():
            _publish(release, name, body)
            observer.end(release)
    except BaseException as error:
        erased = isinstance(error, FileNotFoundError) and not Release.objects.filter(pk=release.pk).exists()
        folders.discard(release)
        if erased:
            raise _overtaken() from error
        raise
    return release


def find_release(project: Project, name: str) -> Release:
    made = project.releases.filter(published=True)
    if not (release := made.filter(name__iexact=name).first() if NAME.fullmatch(name) else None):
        known = ", ".join(made.order_by("-pk").values_list("name", flat=True)[:LISTED]) or "–"
        raise Refusal(_("There is no release named “{name}”. There are: {known}.", name=excerpt(name), known=known))
    return release


def _overtaken() -> Conflict:
    return Conflict(_("Some of its text was withheld or erased meanwhile. Make the release again."))


def _checked(options: Options) -> Options:
    """A release always has a format that loads as a table."""
    if unknown := [name for name in options.formats if name not in FORMATS]:
        raise Refusal(_("“{text}” is not one of: {known}.", text=excerpt(unknown[0]), known=", ".join(FORMATS)))
    loadable = any(issubclass(FORMATS[name], Loadable) for name in options.formats)
    chosen = {*options.formats, *([] if loadable else [DEFAULT_FORMAT])}
    return replace(options, formats=[name for name in FORMATS if name in chosen])


def _check_name(project: Project, name: str) -> None:
    if name and not NAME.fullmatch(name):
        raise Refusal(
            _("A release's name has up to 60 letters, digits or Chinese characters, with . - _ or spaces between.")
        )
    if name and project.releases.filter(name__iexact=name).exists():
        raise Refusal(_("A release named “{name}” already exists, and a release never changes.", name=name))


def _write(
    release: Release, project: Project, options: Options, advance: Callable[[int], None]
) -> tuple[Statistics, dict[str, Writer]]:
    """Writes the files and the report. What it holds for the leak check is let go before the card is made."""
    release.folder.mkdir(parents=True, exist_ok=True)
    tally: dict[str, Counter[Any]] = {
        key: Counter() for key in ("records", "left_out", "origins", "given", "unlabelled")
    }
    leaked: set[tuple[str, int]] = set()
    with TemporaryFile(dir=release.folder) as spool, ExitStack() as open_files:
        contents = Contents(project, options, Spool(spool), advance)
        statistics = Statistics(contents.scheme, lambda label: label.name_en)
        held_out = contents.held_out()
        splits = [
            split for split in SPLITS if split != DEV or DEV in contents.splits or Ratio.parse(project.split_ratio).dev
        ]
        setting = Setting(
            release.folder,
            contents.scheme,
            splits,
            [*map(contents.redactor.field, contents.extras)],
            contents.builder(held_out),
            open_files,
        )
        writers = {name: FORMATS[name](setting) for name in options.formats}
        keep = open_files.enter_context(frozen.writing(release))
        held: dict[int, Any] = {}
        for document in contents.documents():
            records = [entry.record for entry in document.released]
            if [writer for writer in writers.values() if _hand_over(document, writer)]:
                release.documents.append(document.stored.pk)
            if records:
                keep(document)
                statistics.add(document.stored.facts, records)
            leaked.update(key for text in training_texts(records) for key in held_out.take(text))
            held |= {e.pk: (e.record.document, e.record.id) for e in document.released if e.record.split != TRAIN}
            _count(tally, document)
            advance(len(document.stored.entries))
        for writer in writers.values():
            writer.finish()
    leaks = {split: [held[pk] for own, pk in sorted(leaked) if own == split and pk in held] for split in (DEV, TEST)}
    withdrawn = gate.withdrawn_documents(project)
    release.report |= {
        "labels": labels.to_json(contents.scheme),
        "records": {split: tally["records"][split] for split in splits},
        "left_out": dict(tally["left_out"]) | {"withdrawn": sum(withdrawn.values_list("size", flat=True))},
        "unlabelled": tally["unlabelled"].total(),
        "sides_given": tally["given"].total(),
        "leaks": {split: {"count": len(own), "first": own[:LISTED]} for split, own in leaks.items() if split in splits},
        "lost": {
            reason: {"count": len(ids), "first": list(dict.fromkeys(ids))[:LISTED]}
            for reason, ids in setting.lost.items()
        },
        "replaced": dict(contents.redactor.kinds),
        "undecided": sum(found.undecided for found in contents.survey.found.values()),
        "hidden": contents.hidden,
        "origins": [[*origin, number] for origin, number in sorted(tally["origins"].items())],
    }
    release.files = [
        folders.described(release, file) | {"format": name, "records": records}
        for name, writer in writers.items()
        for file, records in writer.counts.items()
    ]
    return statistics, writers


def _hand_over(document: Finished, writer: Writer) -> bool:
    entries = document.stored.entries if writer.whole else document.released
    if isinstance(writer, ByDocument):  # the text that one would read: an interviewer's part, and no mere fillers
        entries = (
            [entry for entry in entries if entry.excluded != "filler" and not entry.sensitive]
            if document.released
            else []
        )
    if entries:
        writer.add(document.stored.facts, [entry.record for entry in entries])
    return bool(entries)


def _count(tally: dict[str, Counter[Any]], document: Finished) -> None:
    tally["left_out"] += document.left_out
    for entry in document.released:
        tally["records"][entry.record.split] += 1
        tally["origins"]["" if entry.imported else entry.drafter, "imported" if entry.imported else entry.outcome] += 1
        tally["given"][entry.record.split] += entry.split_given
        tally["unlabelled"][entry.record.split] += not (entry.record.answer and entry.record.answer.labelled)


def _same_as_before(release: Release, body: card.Card) -> Release | None:
    for last in release.project.releases.filter(published=True).order_by("-pk")[:LISTED]:
        alike = last.files[: len(release.files)] == release.files and last.options["veil"] == release.options["veil"]
        usable = alike and not withholding.reason(last) and folders.is_intact(last)
        if usable and (last.folder / CARD_FILE).read_bytes() == body.text(last).encode():
            return last
    return None


def _publish(release: Release, name: str, body: card.Card) -> None:
    """Call inside a transaction."""
    project = release.project
    project.lock()
    _check_name(project, name)
    erased = set(release.documents).difference(gate.documents(project).values_list("pk", flat=True))
    if erased or gate.marked_since(project, release.created_at).intersection(release.documents):
        raise _overtaken()
    taken = {own.lower() for own in project.releases.exclude(name="").values_list("name", flat=True)}
    release.name = name or next(f"v{n}" for n in count(len(taken) + 1) if f"v{n}" not in taken)
    (release.folder / CARD_FILE).write_bytes(body.text(release).encode())
    release.files.append(folders.described(release, CARD_FILE))
    folders.seal(release)
    release.published = True
    release.save()
