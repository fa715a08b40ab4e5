import threading
import time
from datetime import timedelta
from email.utils import formatdate

import pytest
from django.db import connection
from django.utils import timezone

from annotation.repairing import sentence_repairs
from annotation.reviewing import review_settings
from annotation.sentences import drafts, dump
from benchmarks.servers import wait_until
from corpus.base.errors import Refusal
from llm_jobs.drafting import drafting_job
from llm_jobs.engine import dispatching, execution, jobs
from llm_jobs.engine.kinds import kind_named
from llm_jobs.engine.waiting_command import WaitingCommand
from llm_jobs.llm import budgets, calling, pacing
from llm_jobs.models import Job
from tests.scenes import add_rows, add_texts, draft, field, finish, interview, review, words
from tests.scripted_llm import Raw, completion, failure, rewrite

PAGE = "/projects/talks/drafting/"
CALL_COST = 600 * 2 + 40 * 8


@pytest.fixture
def priced(llm, settings):
    settings.LLM |= {"price_in": 2, "price_cached": 0.5, "price_out": 8}
    return llm


def estimate(job):
    return kind_named(job.kind).estimate(job)


def add_documents(project, count, size):
    return add_rows(project, [row for n in range(count) for row in interview(f"d{n}号", size, drafted=False)])


def test_each_call_is_logged_and_the_lead_sees_the_cost_of_a_final(project, lead, signed_in, priced):
    body = completion(rewrite({"sentence": "好"})).body.replace(
        '"prompt_tokens"', '"prompt_cache_hit_tokens": 500, "prompt_tokens"'
    )
    priced.script = lambda question: Raw(body=body) if question["sentence"] == "二。" else rewrite(question)
    first, _second = add_texts(project, "一。", "二。")
    draft(project)
    fields = ("prompt_version", "model", "prompt_tokens", "cached_tokens", "completion_tokens", "cost", "reply")
    assert list(project.calls.order_by("pk").values_list(*fields)) == [
        (1, "scripted", 600, 0, 40, CALL_COST, ""),
        (1, "scripted", 600, 500, 40, 770, ""),
    ]
    assert budgets.settings_of(project).committed == CALL_COST + 770
    review(project, lead, first, "好。")
    assert "For each final sentence: ¥0.00229" in words(signed_in(lead).get("/projects/talks/"))
    assert "v1 600 500 40 ¥0.00077" in words(signed_in(lead).get(PAGE + "calls/"))


def test_an_unknown_price_is_shown_as_unknown_and_cannot_keep_a_budget(project, lead, signed_in, llm):
    add_texts(project, "一。")
    client = signed_in(lead)
    assert "cost: unknown" in words(client.get(PAGE + "estimate/"))
    draft(project)
    assert "cost: unknown" in words(client.get(PAGE)) and "Cost so far: unknown" in words(
        client.get("/projects/talks/")
    )
    budgets.set_budget(project, 5)
    with pytest.raises(Refusal, match="has no prices"):
        draft(project, again=True)
    assert draft(project, "rules", again=True).succeeded == 1


@pytest.mark.parametrize("mode", ["none", "window", "document"])
def test_the_estimate_is_near_what_is_then_sent(project, priced, mode):
    add_rows(project, [{"document": n // 30, "text": "那时候我们家里条件不太好，兄弟姐妹又多。"} for n in range(60)])
    guess = estimate(jobs.plan(project, "draft", context_mode=mode))
    assert not Job.objects.exists() and not priced.requests
    draft(project, context_mode=mode)
    sent = sum(len(message["content"]) for request in priced.requests for message in request["body"]["messages"])
    assert guess.count == 60 and 0.7 < guess.prompt_tokens / sent < 1.1
    assert guess.cost == guess.prompt_tokens * 2 + guess.completion_tokens * 8


def test_a_budget_stops_the_job_before_it_is_passed_and_a_larger_one_lets_it_finish(project, priced):
    add_documents(project, 20, 3)
    budgets.set_budget(project, 40_000)
    job = draft(project, concurrency=16)
    spent = budgets.spend_of(project.calls.all()).known
    assert (job.state, "budget of ¥0.04" in job.reason) == ("stopped", True)
    assert 25_000 < spent == len(priced.requests) * CALL_COST == budgets.settings_of(project).committed <= 40_000
    assert all(request["body"]["max_tokens"] for request in priced.requests)
    budgets.set_budget(project, 10**6)
    jobs.resume(job)
    assert (finish(job).state, job.succeeded, len(priced.requests)) == ("done", 60, 60)


def test_a_call_whose_cost_is_not_reported_counts_at_its_most(project, priced):
    priced.script = lambda question: Raw(body=completion(rewrite(question)).body.replace("usage", "other"))
    add_texts(project, "一。")
    draft(project)
    assert project.calls.get().cost is None and budgets.settings_of(project).committed > 4 * CALL_COST


@pytest.mark.parametrize("header", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)])
def test_retry_after_holds_back_every_call(project, llm, header):
    arrivals = []

    def script(question):
        arrivals.append(time.monotonic())
        return failure(429, "slow down", Retry_After=header()) if len(arrivals) == 1 else rewrite(question)

    llm.script = script
    add_documents(project, 2, 1)
    assert draft(project, concurrency=1).succeeded == 2
    assert arrivals[1] - arrivals[0] >= 0.9


def test_an_outage_stops_the_job_instead_of_failing_every_sentence(project, llm):
    add_documents(project, 40, 1)
    llm.script = lambda question: failure(503, "down")
    job = draft(project, concurrency=2)
    assert "keeps failing" in job.reason and calling.FAILURES_IN_A_ROW <= job.failed < 15
    llm.script = lambda question: failure(429, "tomorrow", Retry_After="86400")
    assert "pause of 1440 minutes" in draft(project).reason


def test_a_redirect_is_not_followed(project, llm):
    llm.script = lambda question: Raw(307, headers={"Location": llm.url + "/elsewhere"})
    add_texts(project, "一。")
    assert "redirects elsewhere" in draft(project).reason and len(llm.requests) == 1


def test_a_long_document_is_drafted_in_parallel_stretches_up_to_the_limit(project, llm):
    together, flying, most = threading.Barrier(3, timeout=4), set(), []

    def script(question):
        flying.add(question["sentence"])
        most.append(len(flying))
        if len(llm.requests) <= 3:
            together.wait()
        flying.remove(question["sentence"])
        return rewrite(question)

    llm.script = script
    add_documents(project, 1, 160)
    assert (draft(project, concurrency=3).succeeded, len(llm.requests), max(most)) == (160, 160, 3)


def test_only_the_failed_are_retried_from_the_page(project, lead, signed_in, llm, settings):
    settings.JOB_DISPATCHER = "llm_jobs.engine.execution.take"
    add_texts(project, "一。", "二。")
    llm.script = lambda question: (
        failure(400, "Content Exists Risk") if question["sentence"] == "一。" else rewrite(question)
    )
    draft(project)
    add_texts(project, "新来的。", document="new")
    client = signed_in(lead)
    assert "一。 127.0.0.1 answered HTTP 400: Content Exists Risk" in words(client.get(PAGE))
    llm.script = rewrite
    assert "1 of 1 drafted, 0 failed" in words(client.post(PAGE + "start/", {"task": "failed"}, follow=True))
    assert llm.asked == ["一。", "二。", "一。"]


def retry_the_failed(client):
    return words(client.post(PAGE + "start/", {"task": "failed", "job": field(client.get(PAGE), "job")}, follow=True))


def test_retrying_the_failed_of_a_stopped_job_also_does_the_rest(project, lead, signed_in, llm, settings):
    settings.JOB_DISPATCHER = "llm_jobs.engine.execution.take"
    add_documents(project, 20, 1)
    llm.script = lambda question: failure(400, "unsupported parameter")
    assert draft(project, concurrency=2).state == "stopped"
    llm.script = rewrite
    assert "20 of 20 drafted, 0 failed" in retry_the_failed(signed_in(lead))
    assert list(project.jobs.values_list("state", "concurrency")) == [("done", 2)]


def test_retrying_the_failed_of_an_ended_job_keeps_its_settings(project, lead, signed_in, llm, settings):
    settings.JOB_DISPATCHER = "llm_jobs.engine.execution.take"
    add_texts(project, "一。")
    llm.script = lambda question: failure(400, "no")
    draft(project, concurrency=2, context_mode="none")
    llm.script = rewrite
    assert "1 of 1 drafted, 0 failed" in retry_the_failed(signed_in(lead))
    assert list(project.jobs.values_list("concurrency", "context_mode")) == [(2, "none")] * 2


def test_a_new_job_replaces_an_unfinished_one_only_if_it_does_all_the_rest(project, lead, signed_in, llm):
    *_others, last = add_documents(project, 20, 1)
    llm.script = lambda question: failure(400, "unsupported parameter")
    stopped = draft(project, concurrency=2)
    llm.script = rewrite
    assert draft(project, scope="failed").state == draft(project, documents=[last.sentence.document_id]).state == "done"
    assert finish(stopped).state == "stopped" and "Resume" in words(signed_in(lead).get(PAGE))
    llm.script = lambda question: failure(402, "no")
    jobs.resume(stopped)
    assert finish(stopped).reason in words(signed_in(lead).get(PAGE)) and "no balance" in stopped.reason
    draft(project)
    assert finish(stopped).state == "cancelled"


def test_a_project_has_one_job_at_a_time_and_one_that_nobody_takes_says_so(project, lead, signed_in, llm, settings):
    add_texts(project, "一。")
    job = jobs.start(jobs.plan(project, "draft"))
    with pytest.raises(jobs.AlreadyRunning):
        jobs.start(jobs.plan(project, "draft"))
    settings.CELERY_BROKER_URL = "redis://unused"
    Job.objects.update(leased_until=timezone.now() - timedelta(seconds=10))
    assert "No worker has taken this job" in words(signed_in(lead).get(PAGE))
    jobs.cancel(job)
    assert (finish(job).state, llm.requests) == ("cancelled", [])


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("halt", ["pause", "cancel"])
def test_a_halted_job_keeps_its_calls_in_flight_and_nothing_is_asked_twice(
    project, lead, signed_in, llm, monkeypatch, halt
):
    monkeypatch.setattr(execution, "RENEWAL_SECONDS", 0)
    gate = threading.Event()
    llm.script = lambda question: (len(llm.requests) <= 4 or gate.wait(4)) and rewrite(question)
    add_documents(project, 2, 10)
    job = jobs.start(jobs.plan(project, "draft", concurrency=2))
    (worker := threading.Thread(target=dispatching.take, args=[job.pk])).start()
    wait_until(lambda: len(llm.requests) == 6)
    client = signed_in(lead)
    assert "4 of 20 drafted, 0 failed." in (card := words(client.get(f"{PAGE}{job.pk}/"))) and "a minute" in card
    client.post(f"{PAGE}{job.pk}/steer/", {"action": halt})
    following = job if halt == "pause" else jobs.start(jobs.plan(project, "draft"))
    assert finish(following).state != "done"
    time.sleep(0.3)
    gate.set()
    worker.join()
    assert (len(llm.requests), sum(bool(row["draft"]) for row in dump.rows(project))) == (6, 6)
    jobs.resume(following)
    assert (finish(following).state, len(llm.asked), len(set(llm.asked))) == ("done", 20, 20)


def test_a_reply_that_was_paid_for_but_not_stored_is_not_asked_for_again(project, llm, monkeypatch):
    add_texts(project, "一。", "二。")
    with monkeypatch.context() as patch:
        patch.setattr("annotation.sentences.drafts.store", lambda *args: 1 / 0)
        job = draft(project)
    assert job.state == "stopped" and not connection.needs_rollback
    jobs.resume(job)
    assert (finish(job).succeeded, llm.asked) == (2, ["一。", "二。"])


def test_ctrl_c_pauses_the_job_whatever_it_leaves_the_connection_doing(transactional_db, project, monkeypatch):
    def interrupted(command, job):
        connection.cursor().execute("BEGIN")
        raise KeyboardInterrupt

    add_texts(project, "嗯好。")
    job = jobs.start(jobs.plan(project, "draft"))
    monkeypatch.setattr(WaitingCommand, "_follow", interrupted)
    with pytest.raises(KeyboardInterrupt):
        WaitingCommand().wait_for(job)
    connection.close()
    assert project.jobs.get().state == "paused"


def test_a_sentence_that_is_repaired_during_a_job_is_drafted_by_it(project, lead, llm, monkeypatch):
    _first, second = add_texts(project, "一。", "二，三。")
    store = drafts.store

    def split_and_store(*args):
        monkeypatch.setattr(drafts, "store", store)
        sentence_repairs.correct_or_split(project, lead, second.pk, "二，\n三。", "")
        return store(*args)

    monkeypatch.setattr(drafts, "store", split_and_store)
    job = draft(project)
    assert (job.state, job.succeeded, job.total) == ("done", 3, 3)
    assert not drafts.needing_drafts(project).exists()


def test_turning_drafts_off_stops_a_running_job(project, llm, monkeypatch):
    monkeypatch.setattr(execution, "RENEWAL_SECONDS", 0)
    add_texts(project, "一。", "二。", "三。", "四。")
    store = drafts.store

    def turn_off_and_store(*args):
        review_settings.change(project, drafts=False)
        return store(*args)

    monkeypatch.setattr(drafts, "store", turn_off_and_store)
    job = draft(project)
    assert job.state == "stopped" and "三。" not in llm.asked and "runs without drafts" in job.reason


def test_turning_drafts_off_stops_a_job_that_waits_out_a_rate_limit(project, llm, monkeypatch):
    monkeypatch.setattr(execution, "RENEWAL_SECONDS", 0)
    add_texts(project, "一。")
    llm.script = lambda question: failure(429, "slow down")
    slow_down = pacing.Pace.slow_down

    def turn_off_and_slow_down(*args):
        review_settings.change(project, drafts=False)
        slow_down(*args)

    monkeypatch.setattr(pacing.Pace, "slow_down", turn_off_and_slow_down)
    job = draft(project)
    assert (job.state, llm.asked) == ("stopped", ["一。"]) and "runs without drafts" in job.reason


@pytest.mark.parametrize("repair", ["split", "merge"])
def test_a_repair_behind_a_job_costs_no_later_sentence_its_draft_or_its_context(
    project, lead, llm, monkeypatch, repair
):
    first, *_others = add_texts(project, "甲，乙，丙，丁。", *(f"第{n}句。" for n in range(2, 10)))
    store = drafts.store

    def store_and_repair(*args):
        stored = store(*args)
        if len(llm.asked) == 5 and repair == "split":
            sentence_repairs.correct_or_split(project, lead, first.pk, "甲，\n乙，\n丙，\n丁。", "")
        elif len(llm.asked) == 5:
            merged = sentence_repairs.merge(project, lead, first.pk, True, first.sentence.spoken_text, "")
            sentence_repairs.merge(project, lead, merged.pk, True, merged.spoken_text, "")
        return stored

    monkeypatch.setattr(drafts, "store", store_and_repair)
    assert draft(project).state == "done" and not drafts.needing_drafts(project).exists()
    assert llm.questions[7] == {"before": ["改：第6句。", "改：第7句。"], "after": ["第9句。"], "sentence": "第8句。"}


@pytest.mark.parametrize("broker", ["", "redis://unused"])
def test_a_job_says_that_it_waits_for_the_last_calls_of_a_cancelled_one(project, lead, signed_in, settings, broker):
    settings.CELERY_BROKER_URL = broker
    add_texts(project, "一。")
    hanging = jobs.start(jobs.plan(project, "draft"))
    Job.objects.update(worker="at work", leased_until=timezone.now() + jobs.LEASE)
    jobs.cancel(hanging)
    job = jobs.start(jobs.plan(project, "draft"))
    Job.objects.filter(pk=job.pk).update(leased_until=timezone.now() - timedelta(minutes=1))
    assert finish(job).running and not job.orphaned
    assert "An earlier job is still waiting for its last calls" in words(signed_in(lead).get(PAGE))
    Job.objects.filter(pk=hanging.pk).update(leased_until=timezone.now() - timedelta(seconds=30))
    assert job.orphaned and "An earlier job" not in words(signed_in(lead).get(PAGE))


def test_a_card_does_not_pass_old_failures_off_as_its_own(project, lead, signed_in, llm):
    add_texts(project, "一。")
    llm.script = lambda question: failure(400, "Content Exists Risk")
    first = draft(project)
    client = signed_in(lead)
    assert "Failed drafts Retry failed sentences 一。" in words(client.get(PAGE))
    retry = drafting_job.retry_failed(first, lead)
    page = words(client.get(PAGE))
    assert "0 of 1 drafted, 0 failed" in page and "Content Exists Risk" not in page
    jobs.cancel(retry)
    page = words(client.get(PAGE))
    assert "Drafts that failed before Retry failed sentences 一。" in page and "Failed drafts" not in page


def test_a_paused_job_on_some_documents_lists_only_failures_that_it_would_retry(project, lead, signed_in, llm):
    add_texts(project, "别处的。", document="other")
    _other, own = add_texts(project, "自己的。")
    llm.script = lambda question: failure(400, "Content Exists Risk")
    draft(project)
    job = draft(project, documents=[own.sentence.document_id])
    Job.objects.filter(pk=job.pk).update(state="paused")
    page = words(signed_in(lead).get(PAGE))
    assert "Retry failed sentences and resume 自己的。" in page and "别处的。" not in page
    llm.script = rewrite
    job = finish(drafting_job.retry_failed(Job.objects.get(pk=job.pk), lead))
    assert (job.succeeded, job.failed) == (1, 0)
    assert "Drafts that failed before Retry failed sentences 别处的。" in words(signed_in(lead).get(PAGE))
