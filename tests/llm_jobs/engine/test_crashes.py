"""Jobs in real processes, which are killed in the middle."""

import signal
import threading
import time
from collections import Counter

import psutil
import pytest
from django.urls import reverse

from benchmarks.servers import listening, wait_until
from tests.scenes import interview, jsonl
from tests.scripted_llm import ScriptedLLM, failure, rewrite
from tests.sites import Visitor

SENTENCES, IN_FLIGHT = 100, 4


class Stalling(ScriptedLLM):
    """Gives a 429 first, and hangs from the 41st call until it is released."""

    def __init__(self):
        super().__init__(self.answer)
        self.released, self.count, self.lock = threading.Event(), 0, threading.Lock()

    def answer(self, question):
        with self.lock:
            self.count += 1
            number = self.count
        if number == 1:
            return failure(429, "slow down")
        if number > 40:
            self.released.wait(120)
        time.sleep(0.01)
        return rewrite(question)

    def wait_for_the_stall(self):
        wait_until(lambda: len(self.requests) >= 40 + IN_FLIGHT)


@pytest.fixture
def llm():
    with Stalling() as server:
        yield server
        server.released.set()


def prepare(site, llm):
    site.env["CHENGWEN_LLM_BASE_URL"] = llm.url
    site.run("project", "create", "p")
    site.load("p", "a.jsonl", jsonl(row for n in range(10) for row in interview(f"d{n}号", 10, drafted=False)))


def start_from_the_page(site):
    site.add_user("ada", "--admin")
    site.serve()
    lead = Visitor()
    lead.sign_in(site.url, "ada")
    return lead.post(f"{site.url}/projects/p/drafting/start/", concurrency=IN_FLIGHT)


def wait_for_the_end(site, lead):
    wait_until(lambda: "100 of 100 drafted" in lead.get(f"{site.url}/projects/p/drafting/").text, seconds=60)


def assert_one_draft_each(site, llm, paid_twice, drafts=1):
    calls = Counter(llm.asked[1:])
    assert len(calls) == SENTENCES and calls.total() == SENTENCES + paid_twice
    assert site.query("SELECT COUNT(*), COUNT(DISTINCT sentence_id) FROM annotation_annotation") == [
        (SENTENCES * drafts, SENTENCES)
    ]
    assert all(row["draft"]["drafter"] == "llm" for row in site.dump("p"))


@pytest.mark.parametrize("again", [[], ["--again"]])
def test_a_killed_command_resumes_when_run_again(site, llm, again):
    prepare(site, llm)
    if again:
        site.run("draft", "p", "--drafter", "rules")
    command = ("draft", "p", "--concurrency", IN_FLIGHT, *again)
    first = site.start(*command)
    llm.wait_for_the_stall()
    first.kill()
    llm.released.set()
    assert site.run(*command).stdout == "100 drafted by llm, 0 failed\n"
    assert_one_draft_each(site, llm, IN_FLIGHT, drafts=1 + len(again))


@pytest.fixture
def in_the_background():
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("in_the_background")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_command_that_is_told_to_stop_keeps_the_calls_under_way_and_frees_the_money_set_aside(site, llm, stop):
    prepare(site, llm)
    site.env |= {"CHENGWEN_LLM_PRICE_IN": "1", "CHENGWEN_LLM_PRICE_OUT": "2"}
    command = site.start("draft", "p", "--concurrency", IN_FLIGHT)
    llm.wait_for_the_stall()
    command.send_signal(stop)
    wait_until(lambda: site.query("SELECT state FROM llm_jobs_job") == [("paused",)])
    llm.released.set()
    assert command.wait(60) == 128 + stop
    ((calls, cost),) = site.query("SELECT COUNT(*), SUM(cost) FROM llm_jobs_call")
    assert (calls, site.query("SELECT committed FROM llm_jobs_llmsettings")) == (len(llm.requests), [(cost,)])


@pytest.mark.parametrize("every_process", [False, True])
def test_a_server_that_is_told_to_stop_loses_no_call_and_carries_on_when_it_is_back(site, llm, every_process):
    prepare(site, llm)
    lead = start_from_the_page(site)
    llm.wait_for_the_stall()
    if every_process:  # as a service manager does
        job_process_of(site).terminate()
    site.server.terminate()
    wait_until(lambda: not listening(int(site.url.rpartition(":")[2])))
    llm.released.set()
    assert site.server.wait(60) == 0
    site.serve()
    wait_for_the_end(site, lead)
    assert_one_draft_each(site, llm, paid_twice=0)


def test_a_killed_server_resumes_its_job(site, llm):
    prepare(site, llm)
    lead = start_from_the_page(site)
    llm.wait_for_the_stall()
    runner = job_process_of(site)
    site.server.kill()
    wait_until(lambda: has_ended(runner))
    llm.released.set()
    site.serve()
    wait_for_the_end(site, lead)
    assert_one_draft_each(site, llm, IN_FLIGHT)


def job_process_of(site):
    (runner,) = psutil.Process(site.server.pid).children()
    return runner


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_site_outlives_its_job_process_and_a_job_that_keeps_killing_it_is_stopped(site, llm):
    prepare(site, llm)
    lead = start_from_the_page(site)
    llm.wait_for_the_stall()
    (site.home / ".env").write_text("DATABASE_URL=not-for-the-running-server\n")
    for crashes in (1, 2, 3):
        wait_until(lambda crashes=crashes: len(llm.requests) >= 40 + crashes * IN_FLIGHT)
        (runner := job_process_of(site)).kill()
        wait_until(lambda runner=runner: has_ended(runner))
        site.query("UPDATE llm_jobs_job SET leased_until = '2000-01-01 00:00:00'")
    wait_until(lambda: "died 3 times" in lead.get(f"{site.url}/projects/p/drafting/").text)
    llm.released.set()
    lead.post(site.url + reverse("steer-job", args=["p", 1]), action="resume")
    wait_for_the_end(site, lead)
    (site.home / ".env").unlink()
    assert_one_draft_each(site, llm, 3 * IN_FLIGHT)


@pytest.mark.parametrize("installation", ["site", "celery_site"])
def test_two_jobs_started_at_once_do_not_double_the_calls(request, llm, installation):
    site = request.getfixturevalue(installation)
    prepare(site, llm)
    if installation == "celery_site":
        site.start("worker"), site.start("worker")
    commands = [site.start("draft", "p", "--concurrency", IN_FLIGHT) for _twice in range(2)]
    llm.wait_for_the_stall()
    llm.released.set()
    assert [command.wait(120) for command in commands] == [0, 0]
    assert_one_draft_each(site, llm, paid_twice=0)


def test_a_missing_worker_is_reported_and_a_killed_one_resumes_though_redis_lost_its_queue(celery_site, redis, llm):
    site = celery_site
    prepare(site, llm)
    lead = start_from_the_page(site)
    wait_until(lambda: "No worker has taken this job" in lead.get(f"{site.url}/projects/p/drafting/").text)
    assert llm.requests == []
    redis.__exit__(), redis.__enter__()
    worker = site.start("worker")
    llm.wait_for_the_stall()
    wait_until(lambda: "39 of 100 drafted" in lead.get(f"{site.url}/projects/p/drafting/").text)
    worker.kill()
    llm.released.set()
    redis.__exit__(), redis.__enter__()
    site.start("worker")
    wait_for_the_end(site, lead)
    assert_one_draft_each(site, llm, IN_FLIGHT)


def test_a_job_outlives_redis_and_a_worker_that_is_told_to_stop_loses_no_call(celery_site, redis, llm):
    site = celery_site
    prepare(site, llm)
    worker = site.start("worker")
    redis.__exit__()
    lead = start_from_the_page(site)
    assert lead.status == 200
    redis.__enter__()
    llm.wait_for_the_stall()
    redis.__exit__(), redis.__enter__()
    worker.terminate()
    llm.released.set()
    worker.wait(60)
    site.start("worker")
    wait_for_the_end(site, lead)
    assert_one_draft_each(site, llm, paid_twice=0)
