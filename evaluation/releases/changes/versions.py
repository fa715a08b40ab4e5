"""The two things that can be compared: a release, and the project as its next release would have it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from tempfile import TemporaryFile
from typing import Any

from django.utils import timezone

from corpus.base.spool import Spool
from corpus.models import Project
from corpus.text.schemes import Scheme
from evaluation.models import Release
from evaluation.releases import frozen, labels
from evaluation.releases.changes.comparing import ReleasedRecord
from evaluation.releases.contents import Contents, ReleaseOptions


@dataclass(frozen=True, slots=True)
class Version:
    records: Iterator[ReleasedRecord]
    unreleased_finals: set[int]  # the sentences that are final and no records; it fills as the records are read
    scheme: Scheme
    options: dict[str, Any]  # as a release stores them
    time: datetime
    has_withdrawn: bool  # some document's consent was withdrawn at that time


def of_release(release: Release) -> Version:
    unreleased: set[int] = set()
    records = _frozen_records(release, unreleased)
    has_withdrawn = bool(release.report["left_out"].get("withdrawn"))
    return Version(records, unreleased, labels.scheme_of(release), release.options, release.created_at, has_withdrawn)


@contextmanager
def next_after(latest: Release) -> Iterator[Version]:
    """With the latest release's options. It stores nothing, so a final that has no split yet gets none."""
    project = Project.objects.get(pk=latest.project_id)  # a copy, which is never saved
    project.split_ratio = latest.options["ratio"]
    project.split_seed = latest.options["seed"]
    # Histories and pseudonyms are no part of a record.
    options = replace(ReleaseOptions.from_json(latest.options), formats=(), real_names=True)
    with TemporaryFile(dir=latest.folder) as spool_file:
        contents = Contents(project, options, Spool(spool_file))
        unreleased: set[int] = set()
        records = _records_to_come(contents, unreleased)
        yield Version(records, unreleased, project.scheme, latest.options, timezone.now(), has_withdrawn=True)


def _frozen_records(release: Release, unreleased: set[int]) -> Iterator[ReleasedRecord]:
    for document in frozen.iterate(release):
        for sentence in document.sentences:
            if sentence.split:
                yield ReleasedRecord(
                    sentence.pk,
                    document.pk,
                    sentence.split,
                    sentence.spoken,
                    sentence.answer,
                    tuple(sentence.alternatives),
                )
            elif sentence.written is not None:
                unreleased.add(sentence.pk)


def _records_to_come(contents: Contents, unreleased: set[int]) -> Iterator[ReleasedRecord]:
    for document in contents.documents():
        to_come = {sentence.pk for sentence in (*document.released, *document.unsplit)}
        for sentence in document.stored.sentences:
            record = sentence.record
            if record.answer and sentence.pk in to_come:
                yield ReleasedRecord(
                    sentence.pk,
                    document.stored.pk,
                    record.split,
                    record.spoken_text,
                    record.answer,
                    tuple(record.references[1:]),
                )
            elif record.answer:
                unreleased.add(sentence.pk)
