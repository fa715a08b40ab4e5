"""Where one person's action crosses another's: a lead's levers, flags, repairs and exclusions in the midst of work."""

import pytest

from annotation.models import Annotation, Comment
from annotation.repairing import sentence_repairs
from annotation.reviewing import discussion, exclusions, gold, lead_actions, queue, reviews, second_round
from annotation.reviewing.explanations import Explanation
from evaluation.agreement import reviewer_stats
from evaluation.agreement.measures import report
from evaluation.agreement.ratings import items_of
from tests.scenes import (
    add_rows,
    add_texts,
    answer,
    field,
    fresh,
    interview,
    next_state,
    review,
    screen,
    set_process,
    states,
    words,
    work,
)

HOME = "/projects/talks"
ADJUDICATE, MEETING, CHECK = (
    f"{HOME}/discussion/adjudicate/",
    f"{HOME}/discussion/meeting/",
    f"{HOME}/review/second-round/",
)
DRAFTED = [{"document": "a", "spoken_text": "嗯他走了。", "written_text": "草稿的话。", "error_type": [4]}]
IMPORTED = [
    {"document": "a", "spoken_text": "嗯他走了。", "written_text": "他走了。", "annotator": n} for n in ("x", "y")
]


def post(client, address, page, **fields):
    return client.post(address, {"ticket": field(page, "ticket"), **fields})


def says(text):
    return lambda state: answer(text, 4)


def documents(state):
    return [state.sentence.document_id]


@pytest.fixture
def dispute(project, reviewer, colleague):
    set_process(project, overlap=100)
    (state,) = add_rows(project, DRAFTED)
    work(project, reviewer, says("他走了。"))
    work(project, colleague, says("他已经离开了。"))
    return state


def test_a_ruling_does_not_close_a_flag_that_the_senior_has_not_seen(project, dispute, colleague, senior, signed_in):
    client = signed_in(senior)
    page = client.get(ADJUDICATE)
    discussion.raise_flag(project, colleague, screen(dispute), "两个都不对")
    page = post(client, ADJUDICATE, page, action="tie")
    assert page.status_code == 409 and "两个都不对" in page.text and fresh(dispute).status == "flagged"
    post(client, ADJUDICATE, page, action="tie")
    assert fresh(dispute).status == "final"
    assert [row["overturned"] for row in reviewer_stats.reviewers(project)] == [0, 0]


def test_a_meeting_starts_from_the_standing_ruling(project, dispute, colleague, senior, signed_in):
    client = signed_in(senior)
    post(client, ADJUDICATE, client.get(ADJUDICATE), written_text="他离开了。")
    discussion.raise_flag(project, colleague, screen(dispute), "再议")
    shown = client.get(MEETING).context
    (standing,) = [version for version in shown["versions"] if version.is_final]
    assert shown["answer"].written_text == standing.answer.written_text == "他离开了。"


def test_a_ruling_typed_for_a_sentence_since_repaired_is_handed_back(project, dispute, senior, lead, signed_in):
    client, thread = signed_in(senior), f"{HOME}/sentences/{dispute.pk}/"
    page = client.get(ADJUDICATE)
    sentence_repairs.correct_or_split(project, lead, dispute.pk, "嗯她走了。", "")
    refused = post(client, ADJUDICATE, page, written_text="我的裁定")
    assert refused.status_code == 409 and "我的裁定" in refused.text
    assert "我的留言" in client.post(thread, {"action": "flag", "comment": "我的留言"}, follow=True).text


def test_a_comment_on_a_spot_check_is_kept(project, reviewer, senior, signed_in):
    set_process(project, spot_checks=100)
    golden, _other = add_rows(project, [*interview("a", 1), *interview("b", 1)])
    work(project, senior, says("定稿。"), most=1)
    gold.choose(project, senior, golden.pk, Explanation(""))
    work(project, reviewer, says("好。"), most=1)
    client = signed_in(reviewer)
    page = client.get(f"{HOME}/review/")
    assert page.context["spot_check"]
    post(client, f"{HOME}/review/save/", page, written_text="试一试。", comment="这句难")
    assert Comment.unfiltered.get().text == "这句难" and Annotation.unfiltered.filter(kind="practice").count() == 1


def test_a_bystanders_flag_takes_nobodys_place(project, reviewer, colleague, lead, signed_in):
    set_process(project, overlap=100, blind=100)
    (state,) = add_rows(project, DRAFTED)
    work(project, reviewer, says("同事的话。"))
    assert next_state(project, colleague) == state
    thread = f"{HOME}/sentences/{state.pk}/"
    signed_in(lead).post(thread, {"action": "flag", "comment": "看看"})
    assert "的话。" not in signed_in(colleague).get(thread).text
    work(project, colleague, says("他走了。"))
    assert fresh(state).status == "flagged" and len(items_of(project)) == 1


def test_an_exclusion_reveals_no_peers(project, reviewer, colleague, senior, signed_in):
    set_process(project, overlap=100, blind=100)
    (state,) = add_rows(project, DRAFTED)
    work(project, reviewer, says("同事的话。"))
    exclusions.exclude(project, senior, state.pk, "too_short")
    thread, listed = (signed_in(colleague).get(f"{HOME}/sentences/{rest}") for rest in (f"{state.pk}/", ""))
    assert "的话。" not in thread.text + listed.text and [event.kind for event in thread.context["events"]] == [
        "excluded"
    ]
    exclusions.bring_back(project, senior, state.pk)
    work(project, colleague, says("他走了。"))
    assert len(items_of(project)) == 1


@pytest.mark.parametrize("chosen", [{"drafts": False}, {"overlap": 100, "blind": 100}])
def test_drafts_that_nobody_may_review_with_are_hidden_before_a_run_is_taken(project, reviewer, signed_in, chosen):
    add_rows(project, DRAFTED)
    set_process(project, **chosen)
    add_rows(project, [{"document": "b", "spoken_text": "嗯来了。", "written_text": "后来的草稿的话。"}])
    assert "草稿的话" not in signed_in(reviewer).get(f"{HOME}/sentences/").text
    set_process(project, drafts=True, overlap=0)
    assert signed_in(reviewer).get(f"{HOME}/sentences/").text.count("草稿的话") == 2


def test_overlap_added_to_unstarted_work_follows_the_settings(project, reviewer):
    set_process(project, overlap=50, blind=100, second_round=100)
    (state,) = add_rows(project, DRAFTED)
    lead_actions.add_overlap(project, documents(state))
    state = next_state(project, reviewer)
    assert (state.wanted, state.blind, state.second_round) == (2, True, True)


def test_what_an_assignee_has_answered_or_skipped_opens_to_others(project, reviewer, colleague):
    shared, skipped, reserved = add_rows(project, [row for name in "abc" for row in interview(name, 1)])
    for state in (shared, skipped, reserved):
        lead_actions.assign(project, documents(state), reviewer)
    lead_actions.add_overlap(project, documents(shared))
    queue.skip(reviewer, skipped.pk)
    assert work(project, reviewer, says("好。"), most=1) == [shared]
    assert work(project, colleague, says("好。")) == [shared, skipped]


def test_a_repair_never_wants_more_reviews_than_its_run_has_places(project, reviewer, colleague, lead):
    (state,) = add_rows(project, IMPORTED)
    lead_actions.add_overlap(project, documents(state))
    sentence_repairs.correct_or_split(project, lead, state.pk, "嗯她早走了。", "")
    for user in (reviewer, colleague):
        work(project, user, says("她走了。"))
    assert states(project)[0].status == "final"


def test_a_skipped_second_round_comes_back(project, reviewer, colleague, signed_in):
    set_process(project, second_round=100)
    (state,) = add_rows(project, DRAFTED)
    work(project, reviewer, says("他走了。"))
    client = signed_in(colleague)
    assert "Return to the skipped (1)" in words(post(client, CHECK, client.get(CHECK), action="skip"))
    assert client.post(f"{HOME}/review/skipped/", {"then": "check"}, follow=True).context["state"] == state


def test_a_lead_is_told_when_the_overlap_needs_more_people(project, reviewer, lead, signed_in):
    told = []
    for people in (2, 3):
        set_process(project, overlap=10, overlap_people=people)
        told.append("more people than the project has" in signed_in(lead).get(f"{HOME}/members/process/").text)
    assert told == [False, True]


@pytest.mark.parametrize("lever", ["overlap", "reopen"])
def test_after_asking_again_only_a_newcomer_is_independent(project, dispute, colleague, senior, lead, lever):
    own = colleague.annotations.get()
    if lever == "overlap":
        lead_actions.add_overlap(project, documents(dispute))
    else:
        lead_actions.reopen(project, lead, documents(dispute))
    review(project, colleague, dispute, "他走了。", 4, parent=own)
    review(project, senior, dispute, "新来的。", 4)
    (item,) = items_of(project)
    assert [rating.answer.written_text for rating in item.ratings] == ["他已经离开了。", "他走了。", "新来的。"]


def test_a_sentences_seconds_add_up_over_its_saves(project, reviewer):
    (state,) = add_rows(project, DRAFTED)
    first = reviews.save_review(project, reviewer, screen(state), answer("他走了"), 30)
    reviews.save_review(project, reviewer, screen(state, first), answer("他走了。"), 2)
    assert reviewer_stats.reviewers(project)[0]["median_seconds"] == 32


def test_imported_reviews_are_neither_shown_nor_blind(project):
    add_rows(project, IMPORTED)
    found = report(items_of(project), project.scheme)
    assert (found["n"], found["drafts"]["blind"]["edit_f1_n"], found["drafts"]["shown"]["edit_f1_n"]) == (1, 0, 0)


def test_a_sentence_that_is_restored_after_waiving_waits_for_one_review(project, reviewer, senior):
    first, _second = add_texts(project, "嗯好。", "嗯对。")
    documents = [first.sentence.document_id]
    lead_actions.add_overlap(project, documents)
    exclusions.exclude(project, senior, first.pk, "filler")
    lead_actions.waive(project, documents)
    exclusions.bring_back(project, senior, first.pk)
    work(project, reviewer, lambda _state: answer("好。"))
    assert {state.status for state in states(project)} == {"final"}


def test_a_sentence_that_is_reopened_after_waiving_has_no_second_round(project, reviewer, senior, lead):
    set_process(project, second_round=100)
    first, _second = add_texts(project, "嗯好。", "嗯对。")
    work(project, reviewer, lambda _state: answer("好。"))
    ticket = screen(first, first.sentence.annotations.get(kind="review"))
    second_round.save(project, senior, ticket, [True] * 3, answer("好。"))
    lead_actions.waive(project, [first.sentence.document_id])
    lead_actions.reopen(project, lead, [first.sentence.document_id])
    work(project, reviewer, lambda _state: answer("很好。"))
    assert {state.status for state in states(project)} == {"final"}


@pytest.mark.parametrize("drafts", [False, True])
def test_sentences_that_return_for_review_follow_the_switch_for_drafts(project, reviewer, senior, lead, drafts):
    set_process(project, drafts=not drafts)
    first, second, _third = add_rows(project, interview("a", 3))
    work(project, reviewer, lambda _state: answer("好。"), most=1)
    exclusions.exclude(project, senior, second.pk, "filler")
    set_process(project, drafts=drafts)
    assert fresh(first).blind == drafts
    exclusions.bring_back(project, senior, second.pk)
    lead_actions.reopen(project, lead, [first.sentence.document_id])
    assert [state.blind for state in states(project)] == [not drafts] * 3


def test_a_flag_from_a_waived_slot_leaves_no_place_that_nobody_can_fill(project, reviewer, colleague, senior):
    first, _second = add_texts(project, "嗯好。", "嗯对。")
    documents = [first.sentence.document_id]
    lead_actions.add_overlap(project, documents)
    work(project, reviewer, lambda _state: answer("好。"), most=1)
    task = queue.next_task(project, colleague)
    discussion.raise_flag(project, colleague, reviews.Ticket(first.pk, slot_id=task.slot_id), "？")
    lead_actions.waive(project, documents)
    lead_actions.add_overlap(project, documents)
    discussion.withdraw_flag(project, colleague, first.pk)
    for person in (reviewer, colleague, senior):
        work(project, person, lambda _state: answer("好。"))
    assert {state.status for state in states(project)} == {"final"}
