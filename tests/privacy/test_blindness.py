"""A review is blind only if its author could not have seen the draft."""

import pytest

from annotation.reviewing import gold, lead_actions
from annotation.reviewing.explanations import Explanation
from evaluation.agreement.ratings import items_of
from tests.privacy.interviews import API, FERRY, HOME, MINE, add, document
from tests.scenes import answer, next_state, release_of, set_process, states, work

BLIND_ROW = "| Reviewed without a draft on screen, in a blind run | {} |"


def says(_state):
    return answer("好。")


@pytest.fixture
def drafted(project):
    set_process(project, overlap=50, blind=100)
    add(project, "甲", MINE, as_final=False, rewrites=["草稿的话。"] * 4)
    return states(project)


def card_of(project):
    return " ".join((release_of(project).folder / "README.md").read_text("utf-8").split())


def test_a_run_whose_drafts_nobody_has_read_is_blind(project, drafted, reviewer, colleague):
    work(project, reviewer, says), work(project, colleague, says)
    assert {item.condition for item in items_of(project)} == {"blind"} and BLIND_ROW.format(4) in card_of(project)


@pytest.mark.parametrize(
    "address",
    [
        f"{HOME}/sentences/",
        f"{HOME}/sentences/{{}}/",
        f"{HOME}/review/{{}}/context/",
        f"{API}/sentences/",
        f"{API}/sentences/{{}}/",
    ],
)
def test_a_run_whose_drafts_a_reviewer_has_read_is_not_and_the_next_makes_up_for_it(
    project, drafted, reviewer, colleague, signed_in, api, address
):
    client = api(colleague) if address.startswith(API) else signed_in(colleague)
    assert "草稿的话" in client.get(address.format(drafted[1].pk)).text
    work(project, reviewer, says), work(project, colleague, says)
    assert {item.condition for item in items_of(project)} == {"shown"} and BLIND_ROW.format(0) in card_of(project)
    set_process(project, overlap=100, blind=50)
    add(project, "乙", FERRY, as_final=False)
    assert next_state(project, reviewer).blind


@pytest.mark.parametrize("how", ["the list", "the dump"])
def test_a_lead_who_has_only_looked_leaves_it_blind_but_their_own_review_is_not(
    project, drafted, reviewer, admin, signed_in, how
):
    assert (
        "草稿的话"
        in signed_in(admin)
        .get(f"{HOME}/{'sentences/' if how == 'the list' else 'export/dump.jsonl'}")
        .getvalue()
        .decode()
    )
    assert all(state.blind for state in work(project, reviewer, says))
    work(project, admin, says)
    assert {item.condition for item in items_of(project)} == {"mixed"} and BLIND_ROW.format(0) in card_of(project)


def test_hiding_drafts_again_does_not_make_a_later_review_blind(project, drafted, reviewer, colleague, senior):
    work(project, reviewer, says), work(project, colleague, says)
    lead_actions.add_overlap(project, [document("甲").pk])
    work(project, senior, says)
    assert [rating.saw_draft for rating in items_of(project)[0].ratings] == [False, False, None]


def test_nor_does_turning_drafts_off_in_a_run_that_has_begun(project, drafted, reviewer):
    set_process(project, overlap=0)
    next_state(project, reviewer)
    set_process(project, drafts=False)
    work(project, reviewer, says)
    assert BLIND_ROW.format(0) in card_of(project)


def test_the_api_gives_a_spot_check_like_any_other_sentence(project, reviewer, senior, api):
    set_process(project, spot_checks=100)
    add(project, "甲", MINE[:1], as_final=False), add(project, "乙", FERRY[:1], as_final=False)
    (golden,) = work(project, senior, says, most=1)
    gold.choose(project, senior, golden.pk, Explanation(""))
    client = api(reviewer)
    ordinary = client.post(f"{API}/next/").json()
    work(project, reviewer, says, most=1)
    check = client.post(f"{API}/next/").json()
    assert check["id"] == golden.pk and client.get(f"{API}/sentences/{golden.pk}/").json()["stage"] == "drafted"
    for shown in (ordinary, check):
        assert (shown["stage"], shown["final"], len(shown["history"])) == ("drafted", None, 1)
