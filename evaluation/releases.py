"""Makes a release: train.json and test.json, from finals only."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta
from itertools import count, groupby

from django.db.models import Exists, OuterRef
from django.utils import timezone

from annotation import progress
from annotation.answers import answer_of
from annotation.models import Exclusion, SentenceState, Status
from annotation.visibility import lines_of
from corpus.batches import BATCH_SIZE
from corpus.context import WINDOW, context_of
from corpus.formats import coas2w
from corpus.language import _
from corpus.models import Document, Project, Sentence, User
from corpus.records import Record
from corpus.refusal import Refusal
from corpus.splits import assign_sides
from corpus.splitting import TEST, TRAIN, other
from evaluation.models import Release

AT_CUT, LATE = "at_cut", "late"
ABANDONED_AFTER = timedelta(days=1)


def make_release(project: Project, user: User | None = None) -> Release:
    before = progress.progress_of(SentenceState.objects.of(project))
    if not before.counts["final"]:
        where = ", ".join(f"{stage.count} {stage.name}" for stage in before.stages) or _("no sentences")
        raise Refusal(_("Only finals are exported, and this project has none yet ({where}).", where=where))
    for abandoned in Release.objects.filter(published=False, created_at__lt=timezone.now() - ABANDONED_AFTER):
        _discard(abandoned)
    finals = Sentence.objects.filter(
        state__project=project, state__status=Status.FINAL, document__batch__published=True
    )
    assign_sides(project, finals)
    release = Release.objects.create(project=project, made_by=user)
    try:
        _write(release)
    except Exception:
        _discard(release)
        raise
    release.published = True
    release.save()
    return release


def quotes_sensitive(release: Release) -> bool:
    """Whether the release may hold a sentence, as a record or as context, that was marked sensitive since."""
    marked = SentenceState.objects.of(release.project).filter(
        exclusion__reason=Exclusion.Reason.SENSITIVE, exclusion__created_at__gt=release.created_at
    )
    released = Sentence.objects.exclude(side="").filter(
        document=OuterRef("sentence__document"),
        position__range=(OuterRef("sentence__position") - WINDOW, OuterRef("sentence__position") + WINDOW),
    )
    return marked.filter(Exists(released)).exists()


def left_out(release: Release) -> list[tuple[str, int]]:
    """Each reason in words, with its count."""
    reasons = {key: str(name) for key, (name, _condition) in progress.STAGES.items()} | {
        AT_CUT: _("context crosses the cut between train and test"),
        LATE: _("became final during the export"),
    }
    return [(name, release.left_out[key]) for key, name in reasons.items() if release.left_out.get(key)]


def _discard(release: Release) -> None:
    shutil.rmtree(release.folder, ignore_errors=True)
    release.delete()


def _write(release: Release) -> None:
    scheme = release.project.scheme
    release.folder.mkdir(parents=True, exist_ok=True)
    paths = {side: release.folder / f"{side}.json" for side in (TRAIN, TEST)}
    omitted: Counter[str] = Counter()
    with ExitStack() as files:
        writers = {side: coas2w.Writer(files.enter_context(path.open("wb"))) for side, path in paths.items()}
        for place, record in _records(release.project):
            if record and record.answer:
                writers[place].add(record, scheme.error_type(record.answer.tags))
                release.unlabelled += not record.answer.labelled
            else:
                omitted[place] += 1
        for writer in writers.values():
            writer.finish()
    release.left_out = dict(omitted)
    for side, path in paths.items():
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        release.files.append({"name": path.name, "records": writers[side].count, "sha256": digest})


def _records(project: Project) -> Iterator[tuple[str, Record | None]]:
    """For each sentence, its side and record, or the reason why it has none. One query reads them all,
    so a release shows the project at one moment."""
    documents = Document.objects.of(project).in_bulk()
    # A file_id column of mixed numbers and strings would not load as a table.
    numbered = all(document.numbered for document in documents.values())
    rows = SentenceState.objects.of(project).select_related("sentence", "final", "exclusion")
    rows = rows.prefetch_related("final__marks")
    running = count(1)
    for pk, group in groupby(rows.in_order().iterator(BATCH_SIZE), lambda state: state.sentence.document_id):
        states = list(group)
        document = documents.get(pk) or Document.objects.get(pk=pk)
        lines = lines_of(states, lambda state: state.final.written_text if state.final else None)
        for index, (state, number) in enumerate(zip(states, running, strict=False)):
            sentence = state.sentence
            near = [] if document.standalone else states[max(index - WINDOW, 0) : index + WINDOW + 1]
            if state.final is None:
                yield progress.stage_of(state), None
            elif not sentence.side:
                yield LATE, None
            elif any(neighbour.sentence.side == other(sentence.side) for neighbour in near):
                yield AT_CUT, None
            else:
                record = Record(
                    sentence.spoken_text,
                    id=sentence.given.get("id", number),
                    document=int(document.name) if numbered and document.numbered else document.name,
                    context=context_of(lines, index, document.standalone).text,
                    answer=answer_of(state.final, project.scheme),
                )
                yield sentence.side, record
