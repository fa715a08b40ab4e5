import random
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.documents import metadata
from annotation.models import DraftingNotice, Run
from annotation.repairing import sentence_repairs
from annotation.reviewing import lead_actions, queue
from annotation.sentences import drafts
from corpus.accounts import tokens
from corpus.models import Document, Role
from llm_jobs.drafters import registry
from llm_jobs.drafting import redrafting
from llm_jobs.engine import dispatching, jobs
from llm_jobs.llm import budgets, prompt_versions
from llm_jobs.models import Job
from tests.scenes import (
    add_rows,
    answer,
    draft,
    field,
    fresh,
    interview,
    next_state,
    person,
    review,
    set_process,
    states,
    watch,
    words,
    work,
)
from tests.scripted_llm import failure, rewrite

PAGE = "/projects/talks/drafting/"
REVIEW = "/projects/talks/review/"


@pytest.fixture(autouse=True)
def _only_the_watcher_runs_jobs(settings):
    settings.JOB_DISPATCHER = "builtins.int"


def add_documents(project, names, size=2):
    return add_rows(project, [row for name in names for row in interview(name, size, drafted=False)])


def ahead(project, runs=2, drafter=None):
    return draft(project, drafter, kind="ahead", details={"runs_ahead": runs})


def drafted(project):
    """The names of the documents that have drafts."""
    return "".join(sorted({state.sentence.document.name for state in states(project) if state.draft_id}))


def agree(_state):
    return answer("好。", 4)


def test_it_keeps_so_many_runs_ahead_and_makes_no_call_while_nobody_reviews(project, reviewer, llm):
    add_documents(project, "abcdef")
    job = ahead(project)
    assert (job.state, job.resting, drafted(project)) == ("running", True, "ab")
    assert watch() == [] and len(llm.requests) == 4
    next_state(project, reviewer)
    assert watch() == [job.pk] and drafted(project) == "abc"
    work(project, reviewer, agree, most=3)
    watch()
    assert drafted(project) == "abcd" and len(llm.asked) == len(set(llm.asked)) == 8


def test_it_starts_with_nothing_to_do_and_takes_up_later_uploads(project):
    job = ahead(project)
    assert job.resting
    add_documents(project, "abc")
    watch()
    assert drafted(project) == "ab"


def test_it_follows_assignments_skips_and_withdrawn_consent(project, reviewer, colleague):
    add_documents(project, "abcdefgh")
    documents = {document.name: document for document in Document.objects.all()}
    lead_actions.assign(project, [documents[name].pk for name in "fgh"], colleague)
    metadata.describe(documents["a"], {"consent": "withdrawn"})
    ahead(project, 3)
    assert drafted(project) == "bcdfg"
    for _sentence in range(6):
        queue.skip(reviewer, next_state(project, reviewer).pk)
    assert next_state(project, reviewer) is None
    watch()
    assert next_state(project, reviewer).sentence.document.name == "e"


def test_a_reviewer_who_outruns_it_waits_for_just_their_next_run(project, reviewer, signed_in):
    add_documents(project, "abc")
    ahead(project, 1)
    assert len(work(project, reviewer, agree)) == 2
    client = signed_in(reviewer)
    page = client.get(REVIEW)
    assert "2 sentences are being drafted" in words(page) and "every 3s" in page.text
    response = client.post("/api/projects/talks/next/", HTTP_AUTHORIZATION=f"Bearer {tokens.issue(reviewer, 'script')}")
    assert (response.status_code, response["Retry-After"]) == (204, "3")
    watch()
    assert "b第1句" in words(client.get(REVIEW))


def test_nobody_is_promised_drafts_of_runs_that_are_assigned_to_others(project, reviewer, colleague):
    add_documents(project, "abcd")
    lead_actions.assign(project, list(Document.objects.values_list("pk", flat=True)), colleague)
    ahead(project)
    assert next_state(project, reviewer) is None and queue.wait(project, reviewer).drafts_coming == 0


def test_a_run_that_was_held_before_it_began_is_drafted_and_not_shown_until_then(project, reviewer):
    first, second, *_rest = add_documents(project, "abc")
    assert next_state(project, reviewer) == first
    jobs.start(jobs.plan(project, "ahead", details={"runs_ahead": 1}))
    assert next_state(project, reviewer) is None and queue.peek(project, reviewer, first.pk) is None
    assert queue.wait(project, reviewer).drafts_coming == 2
    watch()
    assert next_state(project, reviewer) == first and fresh(second).draft_id


@pytest.mark.parametrize(("overlap", "blind"), [(50, 50), (100, 50), (100, 100)])
def test_blind_runs_keep_their_share_and_are_not_paid_for(project, reviewer, colleague, overlap, blind):
    set_process(project, overlap=overlap, blind=blind)
    add_documents(project, "abcdefghijklm", 1)
    ahead(project, 1)
    shown = []
    while watch() + (done := work(project, reviewer, agree, 1) + work(project, colleague, agree, 1)):
        shown += done
    assert all(state.blind or state.draft_id for state in shown)
    assert {state.status for state in states(project)} == {"final"}
    blind_runs = Run.objects.filter(blind=True)
    assert blind_runs.count() == -(-13 * overlap // 100) * blind // 100
    assert not blind_runs.filter(states__draft__isnull=False).exists()


@pytest.mark.parametrize("seed", range(4))
def test_whatever_people_do_no_sentence_comes_undrafted_and_none_is_out_of_reach(project, senior, seed):
    dice = random.Random(seed)
    people = [person(name, project, Role.REVIEWER) for name in ("one", "two", "three")]
    set_process(project, overlap=dice.choice([0, 30, 100]))
    add_documents(project, "abcdefgh")
    ahead(project, dice.choice([1, 3]))

    def write(state):
        assert state.blind or state.draft_id
        return agree(state)

    for _step in range(40):
        user = dice.choice(people)
        document = dice.choice(list(Document.objects.order_by("pk")))
        match dice.choice(["review", "review", "watch", "skip", "stop", "assign", "overlap", "split"]):
            case "review":
                work(project, user, write, 2)
            case "watch":
                watch()
                assert next_state(project, user) or watch() or not queue.wait(project, user).drafts_coming
            case "skip" if state := next_state(project, user):
                queue.skip(user, state.pk)
            case "stop":
                queue.hand_back(project, user)
            case "assign":
                lead_actions.assign(project, [document.pk], user)
            case "overlap" if not document.runs.filter(slots__extra=True).exists():
                lead_actions.add_overlap(project, [document.pk])
            case "split":
                sentence = dice.choice(states(project)).sentence
                sentence_repairs.correct_or_split(project, senior, sentence.pk, f"对。\n{sentence.spoken_text}", "")
    for user in people:
        queue.unskip(project, user)
    while watch() + [state for user in people for state in work(project, user, write)]:
        pass
    assert {state.status for state in states(project)} == {"final"}


def test_later_runs_use_the_newest_prompt(project, reviewer, lead, llm):
    add_documents(project, "ab")
    ahead(project, 1)
    template = prompt_versions.current_prompt(project).template + "\n再简洁些。"
    prompt_versions.save_as_next_version(prompt_versions.unsaved_prompt(project, lead, template, 0), 1)
    next_state(project, reviewer)
    watch()
    assert [state.draft.prompt_version for state in states(project)] == [1, 1, 2, 2]


def test_a_long_batch_makes_room_for_a_run_that_has_become_due(transactional_db, project, reviewer, llm, monkeypatch):
    monkeypatch.setattr("llm_jobs.drafting.ahead_job.REPLANNED_EVERY", 0)
    add_documents(project, "a", 12)
    add_documents(project, "b", 1)
    second = Document.objects.get(name="b")

    def script(question):
        if len(llm.requests) == 1:
            lead_actions.assign(project, [second.pk], reviewer)
            connection.close()
        return rewrite(question)

    llm.script = script
    ahead(project, 1)
    assert llm.asked.index("嗯b第1句。") < 6 and len(llm.asked) == 13


def test_the_budget_stops_it_and_reviewers_go_on_without_drafts(project, reviewer, lead, signed_in, llm, settings):
    settings.LLM |= {"price_in": 2, "price_out": 8}
    add_documents(project, "ab")
    job = ahead(project, 1)
    budgets.set_budget(project, budgets.settings_of(project).committed)
    work(project, reviewer, agree)
    assert watch() == [job.pk] and watch() == [] and len(llm.requests) == 2
    page = words(signed_in(lead).get(PAGE))
    assert "Drafting ahead · llm (scripted) · stopped" in page and "could exceed the budget" in page
    assert next_state(project, reviewer).draft_id is None
    budgets.set_budget(project, None)
    dispatching.resume(job)
    watch()
    assert drafted(project) == "ab"


def test_the_overview_says_whether_it_is_at_work_and_does_not_offer_to_draft_the_rest(project, lead, signed_in):
    add_documents(project, "abc")
    client = signed_in(lead)
    job = ahead(project, 1)
    page = words(client.get("/projects/talks/"))
    assert "The rest is drafted as reviewers come to it" in page and "Draft the rest" not in page
    set_process(project, drafts=False)
    watch()
    page = words(client.get("/projects/talks/"))
    assert "Drafting ahead is not running" in page and "This project runs without drafts" in page
    set_process(project, drafts=True)
    jobs.cancel(job)
    assert "Start drafting" in words(client.get("/projects/talks/"))
    review(project, lead, states(project)[0], "好。")
    add_documents(project, "d")
    assert "Draft the rest" in words(client.get("/projects/talks/"))


def test_short_batches_that_keep_failing_stop_it_and_retry_asks_only_for_coming_runs(
    project, reviewer, lead, signed_in, llm
):
    llm.script = lambda _question: failure(400, "no")
    add_documents(project, "abcdefg", 3)
    job = ahead(project, 1)
    while watch() or work(project, reviewer, agree, 1):
        job.refresh_from_db()
        if not job.running:
            break
    assert (job.state, job.failed) == ("stopped", 12) and "keep failing" in job.reason
    llm.script = rewrite
    client = signed_in(lead)
    assert "Retry failed sentences and resume" in words(client.get(PAGE))
    client.post(PAGE + "start/", {"job": job.pk, "task": "failed"})
    watch()
    job.refresh_from_db()
    assert job.resting and drafted(project) == "cd" and not any(state.draft_failure for state in states(project)[7:])


def test_a_removed_drafter_or_drafts_turned_off_stop_it_while_it_rests(project, reviewer, llm):
    registry.add_endpoint("mine", None, {"base_url": llm.url, "model": "scripted"})
    add_documents(project, "abc")
    job = ahead(project, 1, "mine")
    redrafting.redraft(project, reviewer, next_state(project, reviewer))
    assert states(project)[0].sentence.annotations.get(asked_by=reviewer).drafter == "mine"
    watch()
    registry.remove("mine")
    watch()
    job.refresh_from_db()
    assert job.state == "stopped" and job.reason == "The drafter mine has been removed."
    job = ahead(project, 1, "rules")
    set_process(project, drafts=False)
    watch()
    job.refresh_from_db()
    assert job.state == "stopped" and "without drafts" in job.reason and not drafts.coming(project).ahead


def test_it_gives_way_to_another_job_and_does_not_hide_the_form_for_one(project, reviewer, lead, signed_in, llm):
    add_documents(project, "abc")
    resting = ahead(project, 1)
    client = signed_in(lead)
    assert 'id="new-job"' in client.get(PAGE).text
    other = jobs.start(jobs.plan(project, "draft"))
    next_state(project, reviewer)
    assert "It waits until the other job has ended" in words(client.get(PAGE))
    assert watch() == [other.pk] and watch() == [] and len(llm.requests) == 6
    resting.refresh_from_db()
    assert resting.resting and resting.succeeded == 2


def test_the_page_estimates_starts_once_pauses_and_cancels(project, reviewer, lead, signed_in, llm):
    add_documents(project, "abcde")
    client = signed_in(lead)
    assert field(client.get(PAGE), "runs_ahead") == "3"
    form = {"task": "ahead", "drafter": "llm", "runs_ahead": 2}
    for drafter in ("llm", "rules"):
        estimate = words(client.get(PAGE + "estimate/", form | {"drafter": drafter}))
        assert "4 sentences now" in estimate and "If they review everything: 10 sentences" in estimate
    for bad in ({"runs_ahead": 0}, {"runs_ahead": 51}, {"document": 1}):
        client.post(PAGE + "start/", form | bad)
    assert not Job.objects.exists() and not llm.requests
    client.post(PAGE + "start/", form)
    assert "is already on" in words(client.post(PAGE + "start/", form, follow=True))
    job = Job.objects.get()
    watch()
    page = words(client.get(PAGE))
    assert "· waiting" in page and "4 drafted so far" in page and "Draft ahead of the reviewers" not in page
    client.post(f"{PAGE}{job.pk}/steer/", {"action": "pause"})
    assert len(work(project, reviewer, agree, 5)) == 5 and watch() == []
    client.post(f"{PAGE}{job.pk}/steer/", {"action": "resume"})
    watch()
    assert drafted(project) == "abcde"
    client.post(f"{PAGE}{job.pk}/steer/", {"action": "cancel"})
    assert not drafts.coming(project).ahead


def test_the_api_starts_it(project, lead, client):
    add_documents(project, "abc")
    options = {"content_type": "application/json", "HTTP_HOST": "127.0.0.1"}
    options["HTTP_AUTHORIZATION"] = f"Bearer {tokens.issue(lead, 'script')}"
    url = "/api/projects/talks/jobs/"
    assert client.post(url, {"runs_ahead": 1}, **options).status_code == 400
    assert client.post(url, {"kind": "ahead", "scope": "again"}, **options).status_code == 400
    started = client.post(url, {"kind": "ahead", "runs_ahead": 1}, **options).json()
    watch()
    job = client.get(f"{url}{started['id']}/", **options).json()
    assert (job["state"], job["resting"], job["runs_ahead"], job["succeeded"]) == ("running", True, 1, 2)


def test_with_no_process_watching_the_queue_lets_go_and_the_card_says_so(project, reviewer, lead, signed_in):
    add_documents(project, "ab")
    job = ahead(project, 1)
    Job.objects.update(leased_until=timezone.now() - timedelta(minutes=2))
    DraftingNotice.objects.update(ahead_until=timezone.now())
    assert "No process is working on this job" in words(signed_in(lead).get(PAGE))
    assert watch() == [] and drafts.coming(project).ahead
    job.refresh_from_db()
    assert not job.orphaned
    DraftingNotice.objects.update(ahead_until=timezone.now())
    assert len(work(project, reviewer, agree)) == 4


def test_a_save_takes_no_more_queries(project, reviewer):
    add_documents(project, "a", 6)
    draft(project)

    def queries_of_a_save():
        with CaptureQueriesContext(connection) as captured:
            work(project, reviewer, agree, 1)
        return len(captured)

    work(project, reviewer, agree, 2)
    without = queries_of_a_save()
    ahead(project)
    assert queries_of_a_save() == without
