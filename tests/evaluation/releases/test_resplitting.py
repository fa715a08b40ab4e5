"""A release that splits afresh and is never published leaves the splits as they were."""

import sys

import pytest

from annotation.repairing import sentence_repairs
from corpus.base.errors import Conflict
from corpus.models import Document, Project
from evaluation.erasure import erasing
from evaluation.models import Release
from evaluation.releases import card, release_job
from evaluation.releases.publishing import ReleaseRequest
from llm_jobs.engine import execution, jobs
from llm_jobs.models import Job
from tests.scenes import add_rows, finish, interview, release_of, states

AFRESH = {"afresh": True, "seed": 7, "ratio": "5:5"}


def splits(project):
    return [(state.sentence.document.name, state.sentence.split) for state in states(project)]


@pytest.fixture
def first(project):
    add_rows(project, [row for n in range(10) for row in interview(f"d{n}号", 2)], as_final=True)
    return release_of(project)


@pytest.fixture
def job(project, admin, first, monkeypatch, settings):
    monkeypatch.setattr(release_job, "MAX_SENTENCES_WITHOUT_JOB", 0)
    settings.JOB_DISPATCHER = "builtins.int"
    return release_job.request(project, admin, ReleaseRequest(**AFRESH))


def when_written(monkeypatch, action):
    """Runs the action once, when a release has its data files and is not yet published."""
    write = card.write

    def act_and_write(*arguments):
        monkeypatch.setattr(card, "write", write)
        action()
        return write(*arguments)

    monkeypatch.setattr(card, "write", act_and_write)


def run_out_of_memory():
    raise MemoryError


@pytest.mark.parametrize("state", ["cancelled", "paused", "stopped"])
def test_a_job_that_does_not_end_moves_no_document(project, first, job, monkeypatch, state):
    before = splits(project)

    def halt():
        assert splits(project) != before
        {"cancelled": lambda: jobs.cancel(job), "paused": lambda: jobs.pause(job), "stopped": run_out_of_memory}[
            state
        ]()

    when_written(monkeypatch, halt)
    assert finish(job).state == state and splits(project) == before
    assert release_of(Project.objects.get()) == first


def test_a_job_that_is_resumed_splits_afresh_for_good(project, job, monkeypatch):
    before = splits(project)
    when_written(monkeypatch, lambda: jobs.pause(job))
    jobs.resume(finish(job))
    assert finish(job).state == "done" and splits(project) != before
    assert release_of(Project.objects.get()).pk == job.details["release"]


def test_the_next_release_undoes_what_a_killed_one_did(project, first, job, monkeypatch):
    with monkeypatch.context() as killed, pytest.raises(SystemExit):
        killed.setattr("evaluation.releases.folders.remove", lambda release: sys.exit())
        killed.setattr("evaluation.releases.folders.discard", lambda release: sys.exit())
        killed.setattr(card, "write", lambda *_: sys.exit())
        execution.take(job.pk)
    assert Project.objects.get().split_seed == 7
    assert release_of(Project.objects.get()) == first


def test_a_release_that_an_ordinary_one_overtakes_is_refused(project, first, monkeypatch):
    made = []
    when_written(monkeypatch, lambda: made.append(release_of(Project.objects.get())))
    with pytest.raises(Conflict, match="splits stay as they were"):
        release_of(project, **AFRESH)
    assert made == list(Release.objects.all()) == [first]


def test_repairs_and_an_erasure_meanwhile_keep_each_document_in_its_split(project, lead, first, monkeypatch):
    before = set(splits(project))

    def repair_and_erase():
        for state in states(project)[::2]:
            sentence_repairs.correct_or_split(project, lead, state.pk, "先说，\n再说。", "")
        erasing.erase(Document.objects.get(name="d0号"), lead)

    when_written(monkeypatch, repair_and_erase)
    with pytest.raises(Conflict, match="erased meanwhile"):
        release_of(project, **AFRESH)
    assert set(splits(project)) == {(name, split) for name, split in before if name != "d0号"}


def test_no_job_begins_until_a_cancelled_one_has_put_the_splits_back(project, admin, job, monkeypatch):
    def cancel_and_ask_again():
        jobs.cancel(job)
        with pytest.raises(Conflict, match="Try again in a moment"):
            release_job.request(project, admin, ReleaseRequest())

    when_written(monkeypatch, cancel_and_ask_again)
    assert finish(job).state == "cancelled" and Job.objects.count() == 1
    assert release_job.request(project, admin, ReleaseRequest()).running


def test_a_refused_form_keeps_its_ticks_beside_a_paused_job(admin, job, signed_in):
    jobs.pause(job)
    page = signed_in(admin).post("/projects/talks/export/", {"format": "full", "subject_only": "on", "ratio": "x"})
    assert (page.status_code, page.context["chosen_formats"], page.context["subject_only"]) == (400, ["full"], True)
