import html
import random
import re
from datetime import date, timedelta

import pytest
from django.utils import timezone

from annotation.bulk import actions
from annotation.documents import metadata
from annotation.models import BulkAction
from annotation.reviewing import adjudication, discussion, exclusions, lead_actions, queue, reviews, second_round
from annotation.sentences import drafts
from corpus.models import Document, Role, User
from evaluation.agreement import measures, ratings
from evaluation.agreement.items import RatedItem, Rating
from evaluation.dashboards.figures import OVERVIEW
from evaluation.dashboards.overview import agreement
from evaluation.releases import release_job
from evaluation.releases.publishing import ReleaseRequest
from llm_jobs.engine import jobs
from llm_jobs.llm import budgets
from tests import bulk
from tests.scenes import (
    add_rows,
    answer,
    draft,
    finish,
    interview,
    person,
    review,
    screen,
    set_process,
    words,
    work,
)

HOME = "/projects/talks/"


def listed(client, url):
    return client.get(html.unescape(url)).context["page"].paginator.count


def problems(client):
    """By key. Each one's list has as many sentences as it says, and each of its links opens."""
    found = client.get(HOME).context["problems"]
    for problem in found:
        assert not problem.url or listed(client, problem.url) == problem.count
        assert all(
            client.get(action.url, follow=True).status_code == 200 for action in problem.actions if not action.fields
        )
    return {problem.key: problem for problem in found}


def press(client, action):
    fields = {}
    for name, value in action.fields:
        fields.setdefault(name, []).append(value)
    return client.post(action.url, fields, follow=True)


@pytest.mark.parametrize(("seed", "zone"), [(0, "Asia/Shanghai"), (1, "America/St_Johns")])
def test_every_figure_opens_as_many_sentences_as_it_says(
    project, reviewer, colleague, senior, lead, signed_in, at, seed, zone
):
    at("2026-03-01T00:00Z")
    dice = random.Random(seed)
    add_rows(project, interview("final", 3), as_final=True)
    add_rows(project, [row | {"annotator": "old"} for row in interview("reviewed", 2)])
    sentences = add_rows(project, [row for name in "abcdefghij" for row in interview(name, 6)])[5:]
    drafts.store(project, 1, "llm", "m&1", [drafts.DraftResult(s.pk, answer("稿。", 4), "", 1) for s in sentences[:18]])
    set_process(project, overlap=50, blind=30)
    for day in range(2, 20):
        at(f"2026-03-{day:02}T{dice.randrange(24):02}:{dice.choice([15, 45])}Z")
        work(
            project,
            dice.choice([reviewer, colleague]),
            lambda state: answer(dice.choice(["稿。", "稿。", "另外写。"]), dice.choice([4, 4, 1])),
            most=5,
        )
        if disputed := day % 3 == 0 and adjudication.disputes(project, senior).first():
            adjudication.rule(project, senior, screen(disputed), answer("裁定的稿。", 2))
    bulk.act(project, lead, sentences[:9], "replace", find="稿", replacement="文稿")
    exclusions.exclude(project, senior, sentences[10].pk, "sensitive")
    discussion.raise_flag(project, senior, screen(sentences[12]), "再看看")
    metadata.describe(Document.objects.get(name="e"), {"consent": "withdrawn"})
    client = signed_in(lead)
    client.cookies["time_zone"] = zone
    page = client.get(HOME)
    links = re.findall(r'<a href="([^"]*sentences/\?[^"]*)"[^>]*>(.*?)</a>', page.text.split("<main")[1], re.DOTALL)
    del client.cookies["time_zone"]  # a link means the same to anyone
    for url, inner in links:
        *_others, figure = re.findall(r"\d+", html.unescape(re.sub(r"<[^>]*>", " ", inner)))
        assert listed(client, url) == int(figure), url
    for parameter in ("stage=", "final_by=none", "from=", "outcome=", "model=m%261", "figure=labels", "stage=flagged"):
        assert any(parameter in url for url, _inner in links), parameter
    cards = page.context["cards"]
    assert sum(author.finals for author in cards.figures.finals.authors) == page.context["progress"].counts["final"]
    label = cards.figures.agreement.disputed_label
    assert listed(client, re.search(r'href="([^"]*figure=differ[^"]*)"', page.text)[1]) == label.differing
    report = measures.report(ratings.items_of(project), project.scheme)
    assert cards.figures.agreement.sentences == report["labels"]["alpha_n"]
    trend = {period["from"]: period["alpha"] for period in report["trend"] if period["alpha"] is not None}
    assert {str(period.start): period.alpha for period in cards.figures.agreement.periods} == pytest.approx(trend)
    assert cards.figures.agreement.alpha == pytest.approx(report["labels"]["alpha"])
    assert OVERVIEW.adapter.validate_json(OVERVIEW.compute_json(project)) == cards.figures


def test_a_final_belongs_to_the_readers_day_of_its_last_answer_and_an_import_or_a_bulk_change_to_none(
    project, reviewer, colleague, lead, signed_in, at
):
    at("2026-03-09T17:00Z")  # the 10th in Shanghai
    add_rows(project, interview("old", 3), as_final=True)
    plain, checked = add_rows(project, interview("a", 1) + interview("b", 1))[3:]
    work(project, reviewer, lambda state: answer("好。"), most=1)
    set_process(project, second_round=100)
    work(project, reviewer, lambda state: answer("好。"))
    at("2026-03-11T01:00Z")
    ticket = reviews.Ticket(checked.pk, parent_id=checked.sentence.annotations.latest("pk").pk)
    second_round.save(project, colleague, ticket, [True] * 3, answer("好。"))
    at("2026-03-12T01:00Z")
    bulk.act(project, lead, [plain], "replace", find="好", replacement="很好")
    client = signed_in(lead)

    def days(zone):
        client.cookies["time_zone"] = zone
        return {day.date.day: day.finals for day in client.get(HOME).context["cards"].days if day.finals}

    assert (days("Asia/Shanghai"), days("UTC"), days("Nowhere")) == ({10: 1, 11: 1}, {9: 1, 11: 1}, {9: 1, 11: 1})
    page = words(client.get(HOME))
    assert "belong to no day: 3" in page and "rui 2 2" in page and "imported as final 0 3" in page


def test_the_finish_date_and_the_hours_to_come_follow_the_work_that_is_left(project, reviewer, lead, signed_in, at):
    at("2026-03-01T08:00Z")
    add_rows(project, [row for n in range(13) for row in interview(f"d{n}", 10)])
    client = signed_in(lead)
    for day in (2, 3, 5):
        at(f"2026-03-0{day}T08:00Z")
        work(project, reviewer, lambda state: answer("好。"), most=10)  # five seconds each
        assert "Too early for a finish date" in words(client.get(HOME))
    at("2026-03-06T08:00Z")
    page = words(client.get(HOME))
    assert "Finished around March 20, 2026 100 to go, at 7.5 a day over the last 4 days (1 idle)." in page

    def seconds_to_come():
        return round(3600 * client.get(HOME).context["cards"].figures.effort.hours_to_come)

    assert seconds_to_come() == 500
    set_process(project, overlap=50, second_round=20)
    assert seconds_to_come() == 500 + 250 + 100
    at("2026-03-14T08:00Z")
    assert "No finish date while work is paused" in words(client.get(HOME))


def test_money_to_come_is_at_the_last_jobs_rate_and_is_held_against_the_budget(project, lead, signed_in, llm, settings):
    settings.LLM |= {"price_in": 2, "price_out": 8}
    add_rows(project, interview("a", 2, drafted=False))
    draft(project)
    add_rows(project, interview("b", 6, drafted=False))
    spent = budgets.spend_of(project.calls.all()).known
    budgets.set_budget(project, 2 * spent)
    page = words(signed_in(lead).get(HOME))
    assert (
        f"Cost so far: {budgets.money(spent)}" in page and f"6 as the last job did: {budgets.money(3 * spent)}" in page
    )
    assert f"Left of the budget: {budgets.money(spent)}" in page and "will not cover the rest" in page


def test_flags_and_disputes_wait_with_the_seniors_and_are_stuck_after_three_days(
    project, reviewer, colleague, lead, signed_in, at
):
    at("2026-03-02T08:00Z")
    disputed, flagged = add_rows(project, interview("a", 1) + interview("b", 1))
    lead_actions.add_overlap(project, [disputed.sentence.document_id])
    review(project, reviewer, disputed, "一。", 1)
    review(project, colleague, disputed, "二。", 2)
    at("2026-03-04T08:00Z")
    discussion.raise_flag(project, reviewer, screen(flagged), "拿不准")
    client = signed_in(lead)
    assert problems(client)["flagged"].detail == "There is no senior, so a lead rules."
    person("sen", project, Role.SENIOR)
    at("2026-03-05T09:00Z")
    found = problems(client)
    assert [(key, problem.is_stuck) for key, problem in found.items()] == [("disputed", True), ("flagged", False)]
    assert found["disputed"].detail == "Waiting for sen. Days that the oldest has waited: 3."


@pytest.mark.parametrize("process", [{"overlap": 100}, {"second_round": 100}])
def test_sentences_that_nobody_is_left_for_can_be_waived(
    project, reviewer, colleague, lead, admin, signed_in, at, process
):
    set_process(project, **process)
    add_rows(project, interview("a", 3))
    work(project, reviewer, lambda state: answer("好。"))
    client = signed_in(lead)
    assert list(problems(client)) == ([] if "overlap" in process else ["checking"])
    at(str(timezone.now() + timedelta(days=3, hours=1)))
    (overdue,) = problems(client).values()
    assert overdue.is_stuck and overdue.count == 3
    lead_actions.remove_member(project.members.get(user=colleague))
    (stranded,) = problems(client).values()
    assert stranded.count == 3 and "no longer wait: 3" in words(press(client, stranded.actions[1]))
    assert problems(client) == {} and "Nothing is stuck" in words(client.get(HOME))


def test_runs_of_someone_idle_can_be_opened_to_anyone(project, reviewer, colleague, lead, signed_in, at):
    at("2026-03-02T08:00Z")
    first, *_others = add_rows(project, interview("a", 5))
    add_rows(project, interview("b", 1), as_final=True)
    lead_actions.assign(project, [first.sentence.document_id], reviewer)
    client = signed_in(lead)
    assert problems(client)["assigned"].detail == "rui has not saved an answer yet."
    work(project, reviewer, lambda state: answer("好。"), most=2)
    assert problems(client) == {}
    at("2026-03-06T09:00Z")
    assert problems(client)["assigned"].detail == "rui has saved nothing for 4 days."
    User.objects.filter(pk=reviewer.pk).update(is_active=False)
    assigned = problems(client)["assigned"]
    assert (assigned.count, assigned.detail) == (3, "rui can no longer sign in to this project.")
    assert queue.next_task(project, colleague) is None
    press(client, assigned.actions[0])
    action = BulkAction.objects.get()
    actions.start(action, ())
    actions.advance(action, seconds=600)
    assert problems(client) == {} and queue.next_task(project, colleague)


def test_a_lapsed_lease_holds_nothing_but_a_sentence_that_all_skipped_is_stuck(
    project, reviewer, colleague, lead, signed_in, at
):
    at("2026-03-02T08:00Z")
    first, _second = add_rows(project, interview("a", 2))
    queue.next_task(project, reviewer)
    queue.skip(reviewer, first.pk)
    at("2026-03-09T08:00Z")
    client = signed_in(lead)
    assert problems(client) == {} and queue.next_task(project, colleague).state == first
    queue.skip(colleague, first.pk)
    skipped = problems(client)["skipped"]
    assert skipped.count == 1 and listed(signed_in(reviewer), skipped.url) == 2  # it tells a reviewer nothing


def test_failed_drafts_and_stopped_jobs_say_why_and_who_can_act(project, lead, admin, signed_in, settings, monkeypatch):
    settings.JOB_DISPATCHER = "builtins.int"
    first, _second = add_rows(project, interview("a", 2, drafted=False))
    drafts.store(project, 1, "llm", "m", [drafts.DraftResult(first.pk, None, "refused", 1)])
    job = jobs.start(jobs.plan(project, "draft", "rules"))
    client = signed_in(lead)
    assert list(problems(client)) == ["failed"]
    project.jobs.update(state="stopped", reason="The key was refused.")
    assert problems(client)["job"].detail == "The key was refused."
    job.refresh_from_db()
    jobs.resume(job)
    assert finish(job).state == "done" and "job" not in problems(client)
    review(project, lead, first, "好。")
    add_rows(project, interview("b", 2), as_final=True)
    monkeypatch.setattr(release_job, "MAX_SENTENCES_WITHOUT_JOB", 0)
    jobs.pause(release_job.request(project, admin, ReleaseRequest()))
    assert (problems(client)["job"].actions, "Ask ada" in problems(client)["job"].detail) == ([], True)
    assert problems(signed_in(admin))["job"].actions


def test_an_answer_that_is_still_hidden_moves_no_figure_but_the_hours(project, reviewer, colleague, lead, signed_in):
    set_process(project, overlap=100)
    add_rows(project, interview("a", 2))
    work(project, reviewer, lambda state: answer("秘密的答案。", 1))
    page = signed_in(lead).get(HOME)
    figures = page.context["cards"].figures
    assert not (figures.drafts.drafters or figures.agreement.sentences or figures.finals.authors)
    assert "秘密" not in page.text and figures.effort.hours


def test_a_figures_filter_is_named_survives_a_search_and_finds_nothing_if_it_is_bad(project, reviewer, lead, signed_in):
    first, _second = add_rows(project, interview("a", 2))
    review(project, reviewer, first, "好。")
    client = signed_in(lead)
    page = client.get(f"{HOME}sentences/?final_by={reviewer.pk}&q=a")
    assert "Final by rui" in words(page) and f'name="final_by" value="{reviewer.pk}"' in page.text
    assert 'href="?q=a"' in page.text
    outsider = User.objects.create(username="outsider")
    assert "outsider" not in client.get(f"{HOME}sentences/?final_by={outsider.pk}").text
    bad = client.get(f"{HOME}sentences/?from=yesterday")
    assert "is not a day" in words(bad) and "0 of 2" in words(bad)


def items(day, count, first, second):
    pair = Rating("a", answer("一。", *first)), Rating("b", answer("一。", *second))
    return [RatedItem(0, "一。", pair, date(2026, 3, day))] * count


def test_agreement_is_read_by_krippendorffs_marks_once_there_is_enough():
    def of(agreeing, differing, day=1):
        return items(day, agreeing, [1], [1]) + items(day, agreeing, [4], [4]) + items(day, differing, [3, 4], [4])

    levels = [agreement.of_items(of(*counts)).level for counts in ((5, 0), (20, 2), (20, 12), (5, 40))]
    assert levels == ["unknown", "reliable", "tentative", "low"]
    assert "cannot be told from chance" in agreement.of_items(items(1, 40, [4], [4])).reading
    assert "weigh heavily" in agreement.of_items(items(1, 40, [4], [4]) + items(1, 2, [4], [1])).reading
    improving = agreement.of_items(of(5, 40) + of(20, 2, day=2))
    assert improving.trend.startswith("Rising") and improving.disputed_label == agreement.DisputedLabel("3", 42, 42)
    assert agreement.of_items(of(20, 2) + of(5, 40, day=2)).trend.startswith("Falling")
    assert agreement.of_items(of(5, 40) + of(5, 0, day=2)).trend == ""
