"""A ruling, or a change to gold, from a page that a colleague or another tab has overtaken."""

import pytest
from django.urls import reverse

from annotation.models import Comment, Gold
from annotation.reviewing import adjudication, discussion, gold, lead_actions, reviews
from annotation.reviewing.explanations import Explanation
from annotation.web import tickets
from tests.scenes import add_texts, answer, field, fresh, review, screen, set_process, words, work

ADJUDICATE = "/projects/talks/discussion/adjudicate/"
MEETING = "/projects/talks/discussion/meeting/"


def thread_of(state):
    return reverse("sentence", args=["talks", state.pk])


def post(client, address, page, **fields):
    return client.post(address, {"ticket": field(page, "ticket"), **fields})


@pytest.fixture
def disputed(project, reviewer, colleague):
    set_process(project, overlap=100)
    (state,) = add_texts(project, "嗯我来了。")
    work(project, reviewer, lambda _state: answer("我来了。"))
    work(project, colleague, lambda _state: answer("我已经到了。"))
    return state


@pytest.fixture
def golden(project, reviewer, senior):
    (state,) = add_texts(project, "嗯好。")
    review(project, reviewer, state, "好。")
    gold.choose(project, senior, state.pk, Explanation("只删语气词"))
    return state


@pytest.mark.parametrize("action", ["tie", "save", "rule"])
@pytest.mark.parametrize("changer", ["rui", "kai"])
def test_nobody_rules_before_they_have_seen_a_changed_review(project, senior, signed_in, disputed, action, changer):
    client = signed_in(senior)
    address = thread_of(disputed) if action == "rule" else ADJUDICATE
    page = client.get(address)
    first = disputed.sentence.annotations.get(author__username=changer)
    reviews.save_review(project, first.author, screen(disputed, first), answer("嗯我来了！"))
    refused = post(client, address, page, action=action, written_text="裁定。")
    assert (refused.status_code, fresh(disputed).final) == (409, None)
    assert "！" in words(refused)
    post(client, address, refused, action=action, written_text="裁定。")
    assert fresh(disputed).final.author == senior


def test_a_ticket_from_before_the_upgrade_still_rules(project, senior, signed_in, disputed, monkeypatch):
    client = signed_in(senior)
    with monkeypatch.context() as patch:
        patch.setattr(tickets, "FIELDS", tickets.FIELDS[:7])
        page = client.get(ADJUDICATE)
    post(client, ADJUDICATE, page, written_text="裁定。")
    assert fresh(disputed).final.written_text == "裁定。"


def test_a_refused_ruling_on_a_sentence_that_no_longer_waits_has_no_place(project, senior, lead, signed_in, disputed):
    client = signed_in(senior)
    page = client.get(ADJUDICATE)
    adjudication.rule(project, lead, screen(disputed), answer("先到的。"))
    refused = post(client, ADJUDICATE, page, written_text="后到的。")
    assert (page.context["place"], refused.status_code, refused.context["place"]) == ("1 / 1", 409, "")


def test_a_repeated_ruling_adds_its_reason_once_and_no_second_ruling(project, reviewer, senior, signed_in):
    (state,) = add_texts(project, "嗯好。")
    discussion.raise_flag(project, reviewer, screen(state), "对吗")
    client = signed_in(senior)
    page = client.get(MEETING)
    for why in ("", "语气词要删", "语气词要删"):
        assert post(client, MEETING, page, written_text="好。", why=why).status_code == 200
    assert [comment.text for comment in Comment.unfiltered.filter(author=senior)] == ["语气词要删"]
    assert senior.annotations.count() == 1


@pytest.mark.parametrize("flagged", [False, True])
@pytest.mark.parametrize(
    ("reply", "explanation"),
    [
        ({"gold_explanation": "要补程度词"}, "要补程度词"),
        ({"gold_explanation": ""}, ""),
        ({"explanation_holds": "on"}, "只删语气词"),
    ],
)
def test_a_new_gold_answer_needs_its_explanation_corrected_or_confirmed(
    project, reviewer, senior, signed_in, golden, flagged, reply, explanation
):
    if flagged:
        discussion.raise_flag(project, reviewer, screen(golden), "对吗")
        assert "只删语气词" not in signed_in(reviewer).get(MEETING).text
    client = signed_in(senior)
    address, action = (MEETING, "save") if flagged else (thread_of(golden), "rule")
    page = client.get(address)
    form = {name: field(page, name) for name in ("gold_explanation", "shown_explanation")}
    form |= {"action": action, "written_text": "很好。"}
    refused = post(client, address, page, **form)
    assert "this changes a gold answer" in words(refused) and not senior.annotations.exists()
    post(client, address, refused, **form | reply)
    assert (fresh(golden).final.written_text, Gold.objects.get().explanation) == ("很好。", explanation)


def test_a_ruling_that_keeps_the_gold_answer_keeps_its_explanation(project, reviewer, senior, golden):
    discussion.raise_flag(project, reviewer, screen(golden), "对吗")
    adjudication.rule(project, senior, screen(golden), answer("好。"))
    assert (fresh(golden).final.author, Gold.objects.get().explanation) == (senior, "只删语气词")


def test_an_old_tab_neither_removes_nor_replaces_a_newer_explanation(project, senior, lead, signed_in, golden):
    client, address = signed_in(senior), thread_of(golden)
    page = client.get(address)
    gold.choose(project, lead, golden.pk, Explanation("新的解释"))
    assert client.post(address, {"action": "ungold", "shown_text": field(page, "shown_text")}).status_code == 409
    ruling = {"written_text": "很好。", "shown_explanation": "只删语气词", "gold_explanation": "我的解释"}
    refused = post(client, address, page, action="rule", **ruling)
    assert (refused.status_code, field(refused, "gold_explanation")) == (409, "我的解释")
    assert Gold.objects.get().explanation == "新的解释"
    client.post(address, {"action": "ungold", "shown_text": field(refused, "shown_text")})
    assert not Gold.objects.exists()


def pick(client, address, page, text, **fields):
    """The form's box goes along, with another text."""
    (version,) = [version for version in page.context["versions"] if version.answer.written_text == text]
    return post(client, address, page, action=f"pick:{version.row.pk}", written_text="我来了。", **fields)


@pytest.mark.parametrize("ruled", ["先到的。", "我已经到了。"])
def test_a_refused_pick_is_what_saving_again_stores(project, senior, lead, signed_in, disputed, ruled):
    client = signed_in(senior)
    page = client.get(ADJUDICATE)
    adjudication.rule(project, lead, screen(disputed), answer(ruled))
    refused = pick(client, ADJUDICATE, page, "我已经到了。")
    assert "Another ruling was made meanwhile" in words(refused)
    assert refused.context["answer"].written_text == "我已经到了。"


def test_a_pick_that_comes_twice_is_saved_once(senior, signed_in, disputed):
    client = signed_in(senior)
    page = client.get(ADJUDICATE)
    assert [pick(client, ADJUDICATE, page, "我已经到了。").status_code for _attempt in range(2)] == [200, 200]
    assert senior.annotations.count() == 1


def test_an_invalid_ruling_does_not_get_round_the_warning_of_another(project, senior, lead, signed_in, disputed):
    client = signed_in(senior)
    page = client.get(ADJUDICATE)
    adjudication.rule(project, lead, screen(disputed), answer("先到的。"))
    invalid = post(client, ADJUDICATE, page, written_text="")
    assert (invalid.status_code, post(client, ADJUDICATE, invalid, written_text="后到的。").status_code) == (400, 409)


def test_a_pick_on_a_replaced_sentence_hands_back_only_what_was_typed(senior, lead, signed_in, disputed):
    page = signed_in(senior).get(ADJUDICATE)
    signed_in(lead).post(thread_of(disputed), {"action": "repair", "spoken_text": "嗯我\n来了。"})
    refused = pick(signed_in(senior), ADJUDICATE, page, "我已经到了。", why="更通顺")
    assert "You wrote: 更通顺" in words(refused)


def test_a_refused_ruling_shows_no_comment_from_a_blind_review(project, senior, lead, signed_in, disputed):
    page = signed_in(senior).get(ADJUDICATE)
    lead_actions.add_overlap(project, [disputed.sentence.document_id])
    discussion.raise_flag(project, lead, screen(disputed), "我看该删")
    refused = post(signed_in(senior), ADJUDICATE, page, written_text="裁定。")
    assert refused.status_code == 409 and "我看该删" not in words(refused)


def test_neither_a_colleagues_ruling_nor_a_reload_leads_back_to_the_start(project, reviewer, senior, lead, signed_in):
    flagged = add_texts(project, "一。", "二。", "三。", "四。", "五。")
    for state in flagged:
        discussion.raise_flag(project, reviewer, screen(state), "对吗")
    client = signed_in(senior)
    later = client.get(MEETING).context["later"]
    adjudication.rule(project, lead, screen(flagged[1]), answer("二。"))
    page = client.get(MEETING, {"at": later})
    assert page.context["state"] == flagged[2]
    ruled = post(client, MEETING, page, written_text="三。")
    assert client.get(ruled["HX-Replace-Url"]).context["state"] == flagged[3]


def test_an_old_tab_does_not_end_a_reopening_with_a_ruling(project, reviewer, senior, lead, signed_in):
    (state,) = add_texts(project, "嗯好。")
    review(project, reviewer, state, "好。")
    page = signed_in(senior).get(thread_of(state))
    lead_actions.reopen(project, lead, [state.sentence.document_id])
    refused = post(signed_in(senior), thread_of(state), page, action="rule", written_text="好的。")
    assert (refused.status_code, fresh(state).final) == (409, None)
    assert "Someone has reopened" in words(refused)
