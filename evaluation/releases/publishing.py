"""From a request to a published release: validates the request, assigns the splits, has the files written, and then
publishes them all at once."""

import filecmp
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone
from pydantic import TypeAdapter

from annotation import gate
from annotation.documents.context_speakers import NOT_THE_SUBJECT
from annotation.models import Status
from annotation.sentences import progress
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _, excerpt
from corpus.models import Project, User
from corpus.projects.assign_splits import assign_splits, chosen_split_names, set_ratio_and_seed
from corpus.projects.projects import PROJECT_NAME
from corpus.text.records import TRAIN
from corpus.text.splits import Ratio
from evaluation.models import Release, Training
from evaluation.models.releases import FROZEN_FILE
from evaluation.releases import card, folders, resplitting, withholding, writing
from evaluation.releases.card import DatasetCard
from evaluation.releases.changes import finding
from evaluation.releases.clips.writer import ClipWriter, require_clips_possible
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.writers import DEFAULT_FORMAT, FORMATS
from evaluation.releases.writers.base import JsonWriter

ABANDONED_AFTER = timedelta(days=1)
MAX_SEED = 2**31 - 1
RECENT_RELEASES = 20


@dataclass(frozen=True, slots=True)
class ReleaseRequest:
    """What someone asks of a release. A job stores it, under keys that never change."""

    options: ReleaseOptions = field(default_factory=ReleaseOptions)
    name: str = ""  # by default v1, v2 and so on
    ratio: str = ""  # by default the project's last, like the seed
    seed: int | None = None
    afresh: bool = False  # forget the splits that earlier releases assigned

    def to_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = _REQUEST_JSON.dump_python(self, mode="json", by_alias=True)
        return stored

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "ReleaseRequest":
        return _REQUEST_JSON.validate_python(stored)


_REQUEST_JSON = TypeAdapter(ReleaseRequest)


@dataclass(frozen=True, slots=True)
class ReleasePlan:
    """A valid request, with its defaults filled in."""

    options: ReleaseOptions
    name: str
    ratio: Ratio
    seed: int
    afresh: bool  # never in a split by sentence, which leaves the documents' splits alone


class Observer:
    """Is told of a release's progress. It may raise at any point, and then nothing is left of the release."""

    def begin(self, unpublished: Release) -> None:
        """The release has a row, and no files yet."""

    def advance(self, sentences: int) -> None:
        """Called once as they are read, and again as they are written."""

    def end(self, result: Release) -> None:
        """Called in the transaction that publishes a new release, or with the earlier one that is the same."""


def validate_request(project: Project, request: ReleaseRequest) -> ReleasePlan:
    options = _validate_formats(request.options)
    name = request.name.strip()
    _validate_name(project, name)
    ratio = Ratio.parse(request.ratio or project.split_ratio)
    seed = project.split_seed if request.seed is None else request.seed
    if not 0 <= seed <= MAX_SEED:
        raise Refusal(_("A seed is a whole number from 0 to {limit:,}.", limit=MAX_SEED))
    _require_sentences(project, options)
    if options.clips:
        require_clips_possible(project)
    afresh = request.afresh or (_differs(project, ratio, seed) and _only_examples_have_splits(project))
    return ReleasePlan(options, name, ratio, seed, afresh and not options.by_sentence)


def _differs(project: Project, ratio: Ratio, seed: int) -> bool:
    return str(ratio) != project.split_ratio or seed != project.split_seed


def _only_examples_have_splits(project: Project) -> bool:
    """Drafting puts its examples in train before anyone has chosen a ratio. No result depends on that yet."""
    if project.releases.filter(published=True).exists() or Training.objects.filter(job__project=project).exists():
        return False
    return chosen_split_names(project) == {TRAIN}


def make_release(
    project: Project, user: User | None, request: ReleaseRequest, observer: Observer | None = None
) -> Release:
    """Without a name, and with nothing changed since an earlier release, that release is returned."""
    plan = validate_request(project, request)
    if resplitting.undo_unfinished(project):
        plan = validate_request(project, request)  # with the ratio and seed that were put back
    for abandoned in Release.objects.filter(published=False, created_at__lt=timezone.now() - ABANDONED_AFTER):
        abandon(abandoned)
    with transaction.atomic():
        project.lock()  # so that any withholding comes wholly before `created_at`, or wholly after it
        withheld_stamp, _personal_stamp = gate.reload_stamps(project)
        release = Release.objects.create(project=project, made_by=user, withheld_stamp=withheld_stamp)
    earlier_splits = None
    try:
        if plan.afresh:
            earlier_splits = resplitting.remember(release)
        return _write_and_publish(release, plan, observer or Observer())
    except BaseException as error:
        # An erasure deletes the rows and folders of unpublished releases.
        erased = isinstance(error, FileNotFoundError) and not Release.objects.filter(pk=release.pk).exists()
        if earlier_splits:
            folders.remove_unpublished(release)  # first, in case the disk is full
            resplitting.undo(release, earlier_splits)
        folders.discard(release)
        if erased:
            raise _withheld_meanwhile() from error
        raise


def abandon(release: Release) -> None:
    """Clears up after a release whose process was killed."""
    if earlier_splits := release.report.get(resplitting.REPORT_KEY):
        resplitting.undo(release, earlier_splits)
    folders.discard(release)


def find_release(project: Project, name: str) -> Release:
    published = project.releases.filter(published=True)
    release = published.filter(name__iexact=name).first() if PROJECT_NAME.fullmatch(name) else None
    if release is None:
        known = ", ".join(published.order_by("-pk").values_list("name", flat=True)[:RECENT_RELEASES]) or "–"
        raise Refusal(_("There is no release named “{name}”. There are: {known}.", name=excerpt(name), known=known))
    return release


def _validate_formats(options: ReleaseOptions) -> ReleaseOptions:
    """Puts the formats in order. A release always has one that Hugging Face `datasets` loads."""
    for name in options.formats:
        if name not in FORMATS:
            raise Refusal(_("“{text}” is not one of: {known}.", text=excerpt(name), known=", ".join(FORMATS)))
    chosen = set(options.formats)
    if not any(issubclass(FORMATS[name], JsonWriter) for name in chosen):
        chosen.add(DEFAULT_FORMAT)
    return replace(options, formats=[name for name in FORMATS if name in chosen])


def _validate_name(project: Project, name: str) -> None:
    if not name:
        return
    if not PROJECT_NAME.fullmatch(name):
        raise Refusal(
            _("A release's name has up to 60 letters, digits or Chinese characters, with . - _ or spaces between.")
        )
    if project.releases.filter(name__iexact=name).exists():
        raise Refusal(_("A release named “{name}” already exists, and a release never changes.", name=name))


def _require_sentences(project: Project, options: ReleaseOptions) -> None:
    states = gate.counted(project)
    exportable = states if "full" in options.formats else states.filter(status=Status.FINAL)
    if not exportable.exists():
        stages = progress.progress_of(states).stages
        where = ", ".join(f"{stage.name}: {stage.count}" for stage in stages) or _("no sentences")
        raise Refusal(_("Only finals are exported, and this project has none yet ({where}).", where=where))
    if options.subject_only and not exportable.exclude(NOT_THE_SUBJECT).exists():
        raise Refusal(_("Only interviewers' and narrators' sentences are final, so this release would be empty."))


def _write_and_publish(release: Release, plan: ReleasePlan, observer: Observer) -> Release:
    observer.begin(release)
    project = release.project
    if plan.options.by_sentence:
        # An unsaved copy holds the ratio and seed, so that the project's own, and its documents' splits, stay.
        project = Project.objects.get(pk=project.pk)
        project.split_ratio = str(plan.ratio)
        project.split_seed = plan.seed
    else:
        _split_by_document(release, plan)
    release.options = plan.options.to_json() | {"ratio": project.split_ratio, "seed": project.split_seed}
    clips = ClipWriter(release, check_in=partial(observer.advance, 0)) if plan.options.clips else None
    with closing(clips) if clips else nullcontext():
        written = writing.write_data(release, project, plan.options, observer.advance, clips)
    dataset_card = card.write(release, written)
    identical = None if plan.name else _find_identical(release, dataset_card)
    if not identical:
        _count_changes(release)
    with transaction.atomic():
        release.project.lock()
        if plan.afresh:
            resplitting.require_not_undone(release)
        if clips:
            clips.require_same_recordings()
        if identical:
            observer.end(identical)
            folders.discard(release)
            return identical
        _publish(release, plan.name, dataset_card)
        observer.end(release)
    return release


def _count_changes(release: Release) -> None:
    """Now, so that the list of releases has to read none of them. An earlier one that is damaged stops nothing."""
    if earlier := finding.latest(release.project, before=release):
        with suppress(Refusal):
            release.report[finding.REPORT_KEY] = finding.numbers_between(earlier, release)


def _split_by_document(release: Release, plan: ReleasePlan) -> None:
    project = release.project
    changed = _differs(project, plan.ratio, plan.seed)
    # Documents stay in their splits, so a new ratio or seed then holds only for those that have none yet.
    release.report["plan_came_late"] = changed and not plan.afresh and bool(chosen_split_names(project))
    set_ratio_and_seed(project, plan.ratio, plan.seed, plan.afresh)
    assign_splits(project, gate.counted(project).filter(status=Status.FINAL))


def _find_identical(release: Release, dataset_card: DatasetCard) -> Release | None:
    """A recent release with the same data files and card, if it can still be handed out."""
    hide_peers = ReleaseOptions.from_json(release.options).hide_peers
    for earlier in release.project.releases.filter(published=True).order_by("-pk")[:RECENT_RELEASES]:
        # Its list of files goes on with the card and the checksums.
        if earlier.files[: len(release.files)] != release.files:
            continue
        if ReleaseOptions.from_json(earlier.options).hide_peers != hide_peers:
            continue
        if withholding.reason(earlier) or not folders.is_intact(earlier):
            continue
        # Experiments also read what only this file has, such as the summaries and the glossary.
        if not filecmp.cmp(earlier.folder / FROZEN_FILE, release.folder / FROZEN_FILE, shallow=False):
            continue
        cards = {earlier.folder / name: text for name, text in dataset_card.files(earlier).items()}
        if all(path.is_file() and path.read_bytes() == text.encode() for path, text in cards.items()):
            return earlier
    return None


def _publish(release: Release, name: str, dataset_card: DatasetCard) -> None:
    """Call under the project's lock."""
    project = release.project
    _validate_name(project, name)  # again, since another release may have taken it meanwhile
    gone = set(release.documents).difference(gate.documents(project).values_list("pk", flat=True))
    if gone or gate.documents_sensitive_since(project, release.created_at) & withholding.documents_held(release):
        raise _withheld_meanwhile()
    release.name = name or _next_name(project)
    for file_name, text in dataset_card.files(release).items():
        (release.folder / file_name).write_bytes(text.encode())
        release.files.append(folders.describe_file(release, file_name))
    folders.write_checksums(release)
    release.published = True
    release.save()


def _next_name(project: Project) -> str:
    taken = {name.lower() for name in project.releases.exclude(name="").values_list("name", flat=True)}
    number = len(taken) + 1
    while f"v{number}" in taken:
        number += 1
    return f"v{number}"


def _withheld_meanwhile() -> Conflict:
    return Conflict(_("Some of its text was withheld or erased meanwhile. Make the release again."))
