"""A kind of job, or a built-in drafter, is one class and one line in the settings."""

from datetime import timedelta

import pytest
from django.utils import timezone

from annotation import gate
from benchmarks.servers import wait_until
from corpus.accounts import tokens
from corpus.text.records import Answer
from llm_jobs.engine import execution, jobs
from llm_jobs.engine.kinds import JobKind
from llm_jobs.models import Job
from tests.scenes import add_texts, draft, finish, fresh, words

PAGE = "/projects/talks/drafting/"


class CountingJob(JobKind):
    title = "Counting sheep"

    def remaining(self, job):
        return gate.sentences(job.project).count() - job.tried

    def run(self, job, carry_on):
        while self.remaining(job) > 0 and carry_on():
            job.add_progress(succeeded=1)


class ExclusiveJob(CountingJob):
    exclusive = True


class ShoutingDrafter:
    def description(self):
        return "Ends each sentence loudly."

    def draft(self, contexts, scheme):
        return [Answer(context.spoken_text.replace("。", "！")) for context in contexts]


def hold_back(job_id):
    """A dispatcher that leaves the job for the test to run."""


@pytest.fixture(autouse=True)
def _toy_kinds(settings, project):
    kinds = {"count": f"{__name__}.CountingJob", "count-alone": f"{__name__}.ExclusiveJob"}
    settings.JOB_KINDS = settings.JOB_KINDS | kinds
    settings.JOB_DISPATCHER = f"{__name__}.hold_back"
    add_texts(project, "一。", "二。")


def test_a_new_kind_is_offered_estimated_started_paused_and_finished_on_the_page(project, lead, signed_in):
    client = signed_in(lead)
    assert 'name="task" value="count"' in " ".join(client.get(PAGE).text.split())
    assert "To do: 2 Start" in words(client.get(PAGE + "estimate/", {"task": "count"}))
    page = client.post(PAGE + "start/", {"task": "count"}, follow=True)
    assert "Counting sheep · running" in words(page)
    job = Job.objects.get()
    for action, state in [("pause", "paused"), ("resume", "running")]:
        page = client.post(f"{PAGE}{job.pk}/steer/", {"action": action}, follow=True)
        assert f"Counting sheep · {state}" in words(page)
    finish(job)
    assert "Counting sheep · done 2 of 2 done, 0 failed." in words(client.get(PAGE))


def test_a_new_kind_is_started_and_paused_through_the_api(project, lead, client):
    headers = {"Authorization": f"Bearer {tokens.issue(lead, 'test')}", "Host": "127.0.0.1"}
    address = "/api/projects/talks/jobs/"
    job = client.post(address, {"kind": "count"}, "application/json", headers=headers).json()
    assert (job["kind"], job["total"]) == ("count", 2)
    paused = client.post(f"{address}{job['id']}/", {"action": "pause"}, "application/json", headers=headers).json()
    assert paused["state"] == "paused"


def test_only_an_exclusive_kind_keeps_drafting_out(project):
    jobs.start(jobs.plan(project, "count"))
    jobs.start(jobs.plan(project, "count-alone"))
    with pytest.raises(jobs.AlreadyRunning):
        jobs.start(jobs.plan(project, "draft"))


def test_a_job_whose_kind_was_removed_stops_and_can_be_cancelled(project, lead, signed_in, settings):
    job = jobs.start(jobs.plan(project, "count-alone"))
    del settings.JOB_KINDS["count-alone"]
    assert "cannot run jobs of this kind" in finish(job).reason
    assert signed_in(lead).post(f"{PAGE}{job.pk}/steer/", {"action": "cancel"}, follow=True).status_code == 200
    assert Job.objects.get().state == "cancelled"


def test_a_new_built_in_drafter_is_offered_and_drafts(project, lead, signed_in, settings):
    settings.BUILT_IN_DRAFTERS = settings.BUILT_IN_DRAFTERS | {"shout": f"{__name__}.ShoutingDrafter"}
    assert "shout Ends each sentence loudly." in words(signed_in(lead).get(PAGE))
    draft(project, "shout")
    assert [fresh(state).draft.written_text for state in gate.sentences(project).in_order()] == ["一！", "二！"]


def test_a_second_start_is_refused_and_cancels_nothing(project):
    first = jobs.start(jobs.plan(project, "count"))
    with pytest.raises(jobs.AlreadyRunning):
        jobs.start(jobs.plan(project, "count"))
    assert finish(first).succeeded == 2


def test_a_step_that_outlasts_the_lease_keeps_the_job_from_other_processes(transactional_db, project, monkeypatch):
    monkeypatch.setattr(execution, "LEASE", timedelta(seconds=0.3))
    job = jobs.start(jobs.plan(project, "count"))

    def long_step(kind, job, carry_on):
        first_lease = job.leased_until
        wait_until(lambda: Job.objects.get().leased_until > first_lease + timedelta(seconds=0.6))

    monkeypatch.setattr(CountingJob, "run", long_step)
    assert finish(job).state == "done"


def test_the_card_of_a_paused_job_follows_its_last_step_without_reloading_the_page(project, lead, signed_in):
    job = jobs.start(jobs.plan(project, "count"))
    Job.objects.update(leased_until=timezone.now() + timedelta(minutes=1))
    jobs.pause(job)
    client = signed_in(lead)
    assert f'{job.pk}/?finishing"' in client.get(PAGE).text
    Job.objects.update(leased_until=timezone.now(), succeeded=1)
    card = client.get(f"{PAGE}{job.pk}/?finishing")
    assert "1 of 2 done" in words(card) and "every 1s" not in card.text and "HX-Refresh" not in card
    assert "job-finished" in card["HX-Trigger"]
