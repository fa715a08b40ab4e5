"""Rate limits and outages are waited out, and the job says so meanwhile."""

import threading
from contextlib import contextmanager

import pytest

from benchmarks.servers import wait_until
from corpus.base.errors import Refusal
from llm_jobs.drafting.redrafting import redraft
from llm_jobs.engine import dispatching, execution, jobs
from llm_jobs.llm import budgets, calling, pacing
from tests.scenes import add_rows, add_texts, draft, finish, words
from tests.scripted_llm import Raw, failure, rewrite

PAGE = "/projects/talks/drafting/"


@contextmanager
def running(project):
    job = jobs.start(jobs.plan(project, "draft"))
    (worker := threading.Thread(target=dispatching.take, args=[job.pk])).start()
    try:
        yield job
    finally:
        jobs.pause(job)
        worker.join()


@pytest.mark.parametrize(
    "limit",
    [failure(429, "slow down"), failure(429, "Quota exceeded, see error-code#token-limit", "insufficient_quota")],
)
def test_a_rate_limit_fails_no_draft_however_often_a_sentence_meets_it(project, llm, monkeypatch, limit):
    monkeypatch.setattr(pacing, "FIRST_DELAY", 0.001)
    add_texts(project, "一。", "二。")
    llm.script = lambda question: limit if len(llm.requests) <= calling.TRIES + 3 else rewrite(question)
    job = draft(project)
    assert (job.state, job.succeeded, job.failed, job.last_error) == ("done", 2, 0, "")


def test_a_rate_limit_that_never_lifts_stops_the_job_after_few_calls(project, llm, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_DELAY", 0.002)
    add_rows(project, [{"document": n, "text": f"第{n}句。"} for n in range(40)])
    llm.script = lambda question: failure(429, "slow down")
    job = draft(project, concurrency=8)
    assert (job.state, job.failed) == ("stopped", 0) and "rate limit has not lifted" in job.reason
    assert len(llm.requests) < 40
    llm.script = rewrite
    jobs.resume(job)
    assert finish(job).succeeded == 40


def test_the_pace_halves_once_for_a_round_outlasts_a_minute_and_recovers(monkeypatch):
    now = 1.0
    monkeypatch.setattr(pacing, "time", type("Clock", (), {"monotonic": lambda: now}))
    pace = pacing.Pace(8)
    for _call in range(8):
        pace.slow_down(sent_at=0.5)
    assert pace.width == 4 and not pace.allows(0)
    while not pace.exhausted:
        now = pace.hold_until
        assert pace.allows(0)
        pace.slow_down(sent_at=now)
    assert (pace.width, now) == (1, 182)
    for _answer in range(40):
        pace.speed_up()
    assert pace.width == 8 and not pace.exhausted


def test_a_reviewer_is_not_kept_waiting_through_a_rate_limit(project, reviewer, llm):
    (state,) = add_texts(project, "一。")
    draft(project)
    llm.script = lambda question: failure(429, "slow down")
    with pytest.raises(Refusal, match="limiting the rate"):
        redraft(project, reviewer, state)
    assert len(llm.requests) == 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("status", [429, 503])
def test_the_card_shows_the_last_error_and_the_next_try(project, lead, signed_in, llm, monkeypatch, status):
    monkeypatch.setattr(pacing, "FIRST_DELAY", 60)
    monkeypatch.setattr(execution, "RENEWAL_SECONDS", 0.05)
    add_texts(project, "一。", "二。")
    llm.script = lambda question: failure(status, "<b>busy") if len(llm.requests) > 1 else rewrite(question)
    client = signed_in(lead)
    with running(project):
        wait_until(lambda: "Next try in" in words(client.get(PAGE)))
        card = words(client.get(PAGE))
    assert "Last error: 127.0.0.1" in card and "<b>busy" in card and "pause it" in card and "a minute" not in card
    assert "Last error" not in words(client.get(PAGE))


@pytest.mark.django_db(transaction=True)
def test_the_card_says_that_the_endpoint_is_silent_before_any_call_times_out(
    project, lead, signed_in, llm, settings, monkeypatch
):
    monkeypatch.setattr(calling, "SILENCE", 0.1)
    settings.LLM["timeout"] = 60
    add_texts(project, "一。")
    answer, client = threading.Event(), signed_in(lead)
    llm.script = lambda question: answer.wait(60) and rewrite(question)
    with running(project) as job:
        wait_until(lambda: "The endpoint has not answered for" in words(client.get(PAGE)))
        assert not project.calls.exists()
        answer.set()
    job.refresh_from_db()
    assert (job.succeeded, job.silent_since) == (1, None)


def test_when_hung_calls_use_up_the_budget_the_endpoint_is_named(project, llm, settings):
    settings.LLM |= {"price_in": 2, "price_out": 8, "timeout": 0.1}
    llm.script = lambda question: Raw(stall=3)
    add_texts(project, "一。")
    budgets.set_budget(project, 30_000)
    job = draft(project)
    assert job.state == "stopped" and job.reason.startswith("127.0.0.1 gave no answer")
    assert f"reserve {budgets.money(budgets.settings_of(project).committed)} of the budget" in job.reason
    jobs.resume(job)
    assert finish(job).reason.startswith("127.0.0.1 gave no answer")
