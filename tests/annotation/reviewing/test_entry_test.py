"""A lead requires a passing score on gold, and it holds on every way in."""

import pytest
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from annotation.models import Annotation, EntryTest, Gold
from annotation.repairing import sentence_repairs
from annotation.reviewing import (
    adjudication,
    admission,
    discussion,
    entry_requirement,
    exclusions,
    gold,
    lead_actions,
    queue,
    second_round,
)
from annotation.reviewing.entry_tests import score_of
from annotation.reviewing.explanations import Explanation
from annotation.reviewing.review_settings import settings_of
from annotation.reviewing.reviews import Ticket
from corpus.accounts import tokens
from corpus.base.errors import Conflict
from corpus.models import Role
from corpus.text.records import Answer
from llm_jobs.drafting import redrafting
from tests.scenes import add_rows, answer, field, fresh, interview, person, review, screen, set_process, states, words

HOME = "/projects/talks/"
TEST = f"{HOME}review/test/"
SETTINGS = f"{HOME}members/entry-test/"


def add_gold(project, senior, count, name="gold"):
    """Each has a draft that keeps its filler, and a gold answer that drops it."""
    rows = [
        {"document": name, "spoken_text": f"嗯{name}第{n}句。", "written_text": f"嗯{name}第{n}句。", "error_type": []}
        for n in range(count)
    ]
    added = [state for state in add_rows(project, rows) if state.sentence.document.name == name]
    for state in added:
        review(project, senior, state, state.sentence.spoken_text[1:], 4)
        gold.choose(project, senior, state.pk, Explanation("句首的语气词要删"))
    return added


def require(project, size=3, mark=70):
    entry_requirement.change(project, entry_test=True, test_size=size, pass_mark=mark)


def answer_one(client, right):
    page = client.get(TEST)
    spoken = page.context["sentence"].spoken_text
    fields = {"written_text": spoken[1:], "label": "4"} if right else {"written_text": spoken}
    return client.post(TEST, fields | {"ticket": field(page, "ticket")}), spoken


def attempt(client, *rights):
    last = EntryTest.objects.exclude(score=None).order_by("pk").last()
    client.post(f"{TEST}start/", {"last_attempt": last.pk if last else ""})
    answered = [answer_one(client, right) for right in rights]
    return answered[-1][0], {spoken for _page, spoken in answered}


def decide(client, user, action, last_result=10**9):
    address = f"{HOME}members/{user.memberships.get().pk}/entry-test/"
    return words(client.post(address, {"action": action, "last_result": last_result}, follow=True))


def test_it_is_off_until_a_lead_turns_it_on_which_needs_gold(project, reviewer, senior, lead, signed_in):
    add_rows(project, interview("a", 2))
    add_gold(project, senior, 2)
    assert queue.next_task(project, reviewer)
    client = signed_in(lead)
    refused = client.post(SETTINGS, {"entry_test": "on"})
    assert refused.status_code == 400 and "at least 3 gold sentences" in words(refused)
    assert not settings_of(project).entry_test

    add_gold(project, senior, 1, "more")
    page = words(client.post(SETTINGS, {"entry_test": "on"}, follow=True))
    assert "have to pass before they can work: 1" in page and "with its draft, would score 0" in page
    assert queue.next_task(project, senior).state.sentence.spoken_text == "嗯a第1句。"  # their run is free at once
    assert queue.next_task(project, reviewer) is None
    assert client.post(SETTINGS, {"entry_test": "on", "pass_mark": 101}).status_code == 400
    client.post(SETTINGS, {"pass_mark": 70})
    assert admission.may_work(project, reviewer)


def test_a_reviewer_fails_reads_the_gold_and_passes_on_other_sentences(project, reviewer, senior, signed_in):
    add_rows(project, interview("a", 1))
    add_gold(project, senior, 6)
    require(project)
    client = signed_in(reviewer)
    for page in ("", "review/", "review/second-round/", "guideline/practice/"):
        assert "3 sentences, with a score of at least 70" in words(client.get(HOME + page)), page

    result, first_asked = attempt(client, True, False, True)
    assert "Your last score: 67 out of 100" in words(result) and words(result).count("句首的语气词要删") == 3
    assert not admission.may_work(project, reviewer)
    client.post(f"{TEST}start/")  # from a tab that has not shown the result
    assert EntryTest.objects.count() == 1

    result, second_asked = attempt(client, True, True, True)
    assert "You have passed" in words(result) and len(first_asked | second_asked) == 6
    assert client.get(f"{HOME}review/").context["sentence"].spoken_text == "嗯a第1句。"
    assert all(state.final.author == senior for state in states(project)[1:])


def test_no_gold_answer_shows_before_it_is_tried(project, reviewer, senior, signed_in):
    chosen = add_gold(project, senior, 4)
    for state in chosen:
        adjudication.rule(
            project,
            senior,
            screen(state),
            answer(f"机密答案{state.pk}", 4),
            "机密理由",
            gold_explanation=Explanation("机密解释"),
        )
    discussion.raise_flag(project, senior, screen(chosen[0]), "机密答案对吗")
    require(project)
    client = signed_in(reviewer)
    client.post(f"{TEST}start/")
    for page in ("", "review/", "review/test/", "own-work/", "sentences/", *(f"sentences/{s.pk}/" for s in chosen)):
        assert "机密" not in client.get(HOME + page).text, page


def test_old_tabs_and_the_api_store_no_work(project, reviewer, colleague, senior, signed_in):
    first, second, checked = add_rows(project, interview("a", 3))
    chosen = add_gold(project, senior, 3)
    client = signed_in(reviewer)
    api = Client(HTTP_HOST="127.0.0.1", HTTP_AUTHORIZATION=f"Bearer {tokens.issue(reviewer, 'tool')}")
    old_tab = {"ticket": field(client.get(f"{HOME}review/"), "ticket"), "written_text": "我写的。"}
    old_practice = old_tab | {"ticket": field(client.get(f"{HOME}guideline/practice/"), "ticket")}
    api_ticket = api.post(f"/api{HOME}next/").json()["ticket"]
    reviewed = review(project, colleague, checked, "同事的。")
    require(project)
    stored = Annotation.unfiltered.count()

    for fields in ({}, {"action": "flag", "comment": "？"}, {"action": "exclude", "reason": "filler"}):
        refused = client.post(f"{HOME}review/save/", old_tab | fields)
        assert refused.status_code == 409 and "pass its entry test" in words(refused) and "我写的。" in refused.text
    assert client.post(f"{HOME}guideline/practice/try/", old_practice).status_code == 409
    for address, body in (
        ("next/", {}),
        ("reviews/", {"ticket": api_ticket, "written_text": "我写的。", "labels": []}),
        ("flags/", {"sentence": first.pk, "comment": "？", "text": "？"}),
    ):
        refused = api.post(f"/api{HOME}{address}", body, content_type="application/json")
        assert refused.status_code == 409 and "entry test" in refused.json()["detail"], address
    for action, *arguments in (
        (sentence_repairs.correct_or_split, first.pk, "别的话", ""),
        (sentence_repairs.merge, first.pk, True),
        (second_round.save, Ticket(checked.pk, parent_id=reviewed.pk), [True] * 3, answer("同事的。")),
        (gold.save_practice, screen(chosen[0]), answer("抽查"), None, True),
        (discussion.raise_flag, screen(chosen[0]), "太难了"),
        (redrafting.redraft, fresh(first)),
    ):
        with pytest.raises(Conflict, match="entry test"):
            action(project, reviewer, *arguments)
    assert Annotation.unfiltered.count() == stored and fresh(first).status == "open"
    exclusions.exclude(project, reviewer, second.pk, "sensitive")  # nothing stands in the way of that
    assert fresh(second).status == "excluded"


def test_only_the_first_answer_counts(project, reviewer, senior, signed_in):
    add_gold(project, senior, 3)
    require(project)
    client = signed_in(reviewer)
    for _press in range(2):
        client.post(f"{TEST}start/")
    page = client.get(TEST)
    fields = {"ticket": field(page, "ticket"), "written_text": "错的"}
    assert client.post(TEST, fields | {"written_text": " "}).status_code == 400
    assert [client.post(TEST, fields).context["place"] for _press in range(2)] == ["2 / 3", "2 / 3"]
    corrected = client.post(TEST, fields | {"written_text": page.context["sentence"].spoken_text[1:], "label": "4"})
    assert corrected.status_code == 409 and "only the first answer counts" in words(corrected)
    assert [row.score for row in EntryTest.objects.get().answers.all()] == [0]


def test_whoever_runs_out_of_gold_is_told_why_and_so_is_the_lead(project, reviewer, senior, lead, signed_in):
    (state,) = add_rows(project, interview("a", 1))
    lead_actions.assign(project, [state.sentence.document_id], reviewer)
    add_gold(project, senior, 4)
    require(project)
    client, leading = signed_in(reviewer), signed_in(lead)
    overview = words(leading.get(HOME))
    assert "rui has yet to pass the entry test" in overview and "Assigned to rui 1 stuck rui may not work" in overview
    attempt(client, False, False, False)
    for page in ("", "review/"):
        assert "too few gold sentences are left" in words(client.get(HOME + page))
    assert "rui can neither work nor take the entry test" in words(leading.get(HOME))

    assert "has a newer result" in decide(leading, reviewer, "admit", last_result=0)
    for _press in range(2):
        assert "admitted by lea" in decide(leading, reviewer, "admit")
    assert EntryTest.objects.count() == 2 and not leading.get(HOME).context["problems"]
    assert queue.next_task(project, reviewer).state == state

    assert "needs more gold" in decide(leading, reviewer, "test-again")
    add_gold(project, senior, 2, "more")
    assert "A lead has asked for a new test" in words(client.get(TEST))
    assert "You have passed" in words(attempt(client, True, True, True)[0])


def test_a_pass_survives_a_higher_mark_and_a_lower_one_makes_a_pass(project, reviewer, senior, signed_in):
    add_gold(project, senior, 3)
    require(project)
    attempt(signed_in(reviewer), True, True, False)
    for mark, may_work in ((68, False), (67, True), (100, True)):
        entry_requirement.change(project, pass_mark=mark)
        assert admission.may_work(project, reviewer) == may_work


def test_an_attempt_follows_its_gold(project, reviewer, senior, signed_in):
    add_gold(project, senior, 5)
    require(project, size=5)
    client = signed_in(reviewer)
    _page, asked = attempt(client, True, True)
    done, _other = (state for state in states(project) if state.sentence.spoken_text in asked)
    sentence_repairs.correct_or_split(project, senior, done.pk, done.sentence.spoken_text.replace("句", "局"), "")
    page = client.get(TEST)
    untried = [state for state in states(project) if not state.sentence.annotations.filter(author=reviewer)]
    Gold.objects.filter(pk__in=[state.pk for state in untried]).delete()
    late = client.post(TEST, {"ticket": field(page, "ticket"), "written_text": "晚了"})
    assert late.status_code == 409 and "no longer in your test" in words(late)
    assert "too few gold sentences" in words(client.get(TEST))
    gold.choose(project, senior, untried[0].pk, Explanation(""))
    result, _spoken = answer_one(client, True)
    assert "You have passed" in words(result) and len(result.context["marked_answers"]) == 3


def test_practice_leaves_gold_for_two_attempts_and_twins_count_once(project, reviewer, senior):
    first, *_rest = add_gold(project, senior, 7)
    *_earlier, twin = add_rows(project, [{"document": "twin", "spoken_text": first.sentence.spoken_text + "！"}])
    review(project, senior, twin, "一样。")
    gold.choose(project, senior, twin.pk, Explanation(""))
    require(project)
    assert len(admission.standing_of(project, reviewer).unseen_gold) == 7 and gold.untried(project, reviewer)
    gold.save_practice(project, reviewer, screen(twin), answer("练习"), None, spot=False)
    assert first.pk not in admission.standing_of(project, reviewer).unseen_gold
    assert not gold.untried(project, reviewer)


def test_seniors_other_projects_and_removed_members_are_not_concerned(project, span_project, reviewer, senior):
    add_gold(project, senior, 3)
    set_process(span_project, overlap=0)
    require(project)
    assert admission.may_work(project, senior)
    assert admission.may_work(span_project, person("other", span_project, Role.REVIEWER))
    lead_actions.remove_member(reviewer.memberships.get())
    assert entry_requirement.candidates(project) == []


def test_the_score_takes_the_closest_acceptable_rewrite():
    spoken, gold_answer = "嗯他就是来了", answer("他来了", 4)
    assert score_of(spoken, answer("他就是来了", 4), gold_answer) == pytest.approx((1 + 2 / 3) / 2)
    assert score_of(spoken, answer("他就是来了", 4), gold_answer, ["他就是来了"]) == 1
    assert score_of(spoken, answer("他来了", 1), gold_answer) == 0.5
    assert score_of(spoken, answer("他来了", 1), Answer("他来了", labelled=False)) == 1


@given(*[st.text("他来了嗯。", min_size=1, max_size=8)] * 3)
def test_a_score_lies_between_0_and_1_and_the_gold_answer_gets_1(spoken, written, gold_text):
    assert 0 <= score_of(spoken, answer(written), answer(gold_text, 4)) <= 1
    assert score_of(spoken, answer(gold_text, 4), answer(gold_text, 4)) == 1
