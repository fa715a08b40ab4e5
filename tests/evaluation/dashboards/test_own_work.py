"""A reviewer's home: what waits, their own figures, and what became of their answers."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation.models import Kind, SentenceState
from annotation.repairing import sentence_repairs
from annotation.reviewing import adjudication, discussion, exclusions, feedback, gold, lead_actions, second_round
from annotation.reviewing.explanations import Explanation
from annotation.reviewing.reviews import Ticket
from corpus.models import Role
from evaluation.agreement import reviewer_stats
from tests import bulk
from tests.scenes import (
    add_rows,
    answer,
    field,
    fresh,
    interview,
    next_state,
    person,
    review,
    screen,
    set_process,
    states,
    words,
    work,
)

HOME = "/projects/talks/"
OWN = f"{HOME}own-work/"


@pytest.fixture
def disputed(project, reviewer, colleague):
    """Adds sentences that both have reviewed independently, and differently."""

    def add(count, name="a"):
        added = [state for state in add_rows(project, interview(name, count)) if state.status == "open"]
        SentenceState.unfiltered.filter(pk__in=[state.pk for state in added]).update(wanted=2)
        for state in added:
            review(project, reviewer, state, f"{name}是我的写法。", 4)
            review(project, colleague, state, f"{name}是同事的写法。", 1)
        return added

    return add


def rule(project, senior, state, given, reason="", **options):
    last = state.sentence.annotations.filter(kind=Kind.RULING).order_by("pk").last()
    adjudication.rule(project, senior, screen(state, last), given, reason, **options)


def fates(project, user):
    return {item.sentence_id: item.fate for item in feedback.of_person(project, user)}


def test_each_answer_is_told_what_really_happened(project, reviewer, colleague, senior, lead, disputed, signed_in):
    lost, won, tied, won_then_changed, lost_then_changed = disputed(5)
    mine, theirs = answer("a是我的写法。", 4), answer("a是同事的写法。", 1)
    rule(project, senior, lost, theirs, "主语不能丢")
    rule(project, senior, won, mine)
    rule(project, senior, tied, theirs, alternative_ids=[tied.sentence.annotations.get(author=reviewer).pk])
    rule(project, senior, won_then_changed, mine)
    rule(project, senior, lost_then_changed, theirs)
    settled = add_rows(project, [{"document": "b", "spoken_text": "那年我十七"}])[-1]
    SentenceState.unfiltered.filter(pk=settled.pk).update(wanted=2)
    review(project, reviewer, settled, "那年我十七")
    review(project, colleague, settled, "那年我十七。")
    action = bulk.act(project, lead, [won_then_changed, lost_then_changed], "replace", find="写法", replacement="说法")

    assert fates(project, reviewer) == {
        lost.pk: "overruled",
        tied.pk: "also_acceptable",
        settled.pk: "settled",
        won_then_changed.pk: "changed_in_bulk",
        lost_then_changed.pk: "overruled",
    }
    client = signed_in(reviewer)
    home = client.get(HOME)
    assert [row.state for row in home.context["record"].rows] == [lost_then_changed, lost]
    assert "Overturned in rulings 40% n=5" in words(home) and "Overruled 2" in words(home)
    assert "reason 主语不能丢" in words(home) and words(home).count("No reason was given") == 1
    assert words(home).count("The final has been changed in bulk since") == 1
    for fate, told in (
        ("also_acceptable", "right too"),
        ("settled", "Nobody judged"),
        ("changed_in_bulk", "many finals"),
    ):
        page = client.get(f"{OWN}?fate={fate}")
        assert len(page.context["rows"]) == 1 and told in words(page)
    bulk.undo(action, lead)
    assert won_then_changed.pk not in fates(project, reviewer)
    rule(project, senior, lost, mine)
    assert lost.pk not in fates(project, reviewer) and fates(project, colleague)[lost.pk] == "overruled"


def test_the_figures_are_those_that_the_lead_sees(project, reviewer, colleague, senior, lead, signed_in):
    set_process(project, overlap=100, blind=0, spot_checks=0)
    first, second, _third, _fourth = add_rows(project, interview("a", 4))
    work(project, reviewer, lambda state: answer(state.sentence.spoken_text[1:], 4))
    work(project, colleague, lambda state: answer(state.sentence.spoken_text[1:], 1 if state == first else 4))
    rule(project, senior, first, answer("a第1句。", 1))
    gold.choose(project, senior, second.pk, Explanation(""))
    gold.save_practice(project, lead, screen(second), answer("a第2句。", 4), 3, spot=False)

    rows = {row["name"]: row for row in signed_in(lead).get(f"{HOME}agreement/").context["report"]["per_reviewer"]}
    for user in (reviewer, colleague, lead):
        assert signed_in(user).get(OWN).context["figures"] == rows[user.username]
    assert signed_in(reviewer).get(HOME).context["record"].figures == rows["rui"]
    names = ("reviews", "median_seconds", "peer_labels", "peer_edit_f1", "overturned")
    assert [rows["rui"][name] for name in names] == [4, 5, 0.75, 1, 1]
    assert reviewer_stats.of_person(project, senior) is None


def test_nothing_tells_of_an_answer_that_is_hidden(project, reviewer, colleague, senior, lead, disputed, signed_in):
    (state,) = add_rows(project, interview("a", 1))
    SentenceState.unfiltered.filter(pk=state.pk).update(wanted=3)
    review(project, reviewer, state, "我的。", 4)
    client = signed_in(reviewer)
    before = words(client.get(OWN))
    review(project, colleague, state, "同事的。", 1)
    assert words(client.get(OWN)) == before and client.get(OWN).context["figures"]["peer_labels"] is None

    review(project, lead, state, "第三种。", 1)
    rule(project, senior, state, answer("同事的。", 1), "裁定的理由")
    assert "裁定的理由" in client.get(HOME).text
    lead_actions.reopen(project, lead, [state.sentence.document_id])
    for page in (HOME, OWN, f"{HOME}sentences/{state.pk}/"):
        assert "同事的" not in client.get(page).text and "裁定的理由" not in client.get(page).text


def test_withheld_text_leaves_the_list_and_its_reasons(project, reviewer, senior, disputed, signed_in):
    (first,), (second,) = disputed(1), disputed(1, "别处")
    secret = add_rows(project, [{"document": "b", "spoken_text": "他当年偷偷藏起了那笔钱。"}])[-1]
    rule(project, senior, first, answer("一样的写法。"), "比照：他当年偷偷藏起了那笔钱")
    rule(project, senior, second, answer("不宜公开的写法。"))
    client = signed_in(reviewer)
    assert "偷偷藏起" in client.get(OWN).text and "不宜公开" in client.get(OWN).text
    for state in (secret, second):
        exclusions.exclude(project, senior, state.pk, "sensitive")
    for page in (HOME, OWN, f"{HOME}sentences/{first.pk}/"):
        text = words(client.get(page))
        assert "[已隐去]" in text and "偷偷藏起" not in text and "不宜" not in text


def test_a_reason_can_come_late_and_survives_a_repeat_a_discussion_and_a_typo(project, reviewer, senior, signed_in):
    (state,) = add_rows(project, [{"document": "a", "spoken_text": "嗯我们再家里吃饭。"}])
    review(project, reviewer, state, "嗯我们再家里吃饭。")
    given = answer("我们再家里吃饭。", 4)
    for reason in ("", "补上的理由", "补上的理由", ""):
        rule(project, senior, state, given, reason)
    assert [row.reason for row in state.sentence.annotations.filter(kind=Kind.RULING).order_by("pk")] == [
        "",
        "补上的理由",
    ]
    discussion.raise_flag(project, reviewer, screen(state), "为什么")
    discussion.reply(project, senior, fresh(state).flag, "见规范第三条")
    rule(project, senior, state, given)
    sentence_repairs.correct_or_split(project, senior, state.pk, "嗯我们在家里吃饭。", "")
    assert "reason 补上的理由 in the discussion 见规范第三条" in words(signed_in(reviewer).get(HOME))


def test_an_objection_in_the_second_round_can_be_overruled(project, reviewer, colleague, senior, signed_in):
    set_process(project, second_round=100)
    (state,) = add_rows(project, interview("a", 1))
    work(project, reviewer, lambda _state: answer("初审。", 4))
    assert "1 Second round" in words(signed_in(colleague).get(HOME))
    assert "Second round" not in words(signed_in(reviewer).get(HOME))
    ticket = Ticket(state.pk, parent_id=state.sentence.annotations.get(author=reviewer).pk)
    second_round.save(project, colleague, ticket, [True, False, True], answer("复核。", 4))
    assert "1 To adjudicate" in words(signed_in(senior).get(HOME))
    rule(project, senior, state, answer("初审。", 4))
    assert "your second round" in words(signed_in(colleague).get(HOME)) and fates(project, reviewer) == {}


def test_what_waits_leaves_out_what_is_someone_elses(project, reviewer, colleague, signed_in):
    add_rows(project, [*interview("a", 2), *interview("b", 3), *interview("c", 4)])
    a, b, _c = dict.fromkeys(state.sentence.document_id for state in states(project))
    lead_actions.assign(project, [a], reviewer)
    lead_actions.assign(project, [b], colleague)
    client = signed_in(reviewer)
    assert "6 To review assigned to you: 2" in words(client.get(HOME))
    discussion.raise_flag(project, colleague, screen(next_state(project, colleague)), "@rui 看看")
    work(project, reviewer, lambda _state: answer("好。"))
    page = words(client.get(HOME))
    assert "1 Unread discussion " in page and "No sentence waits for your review" in page


def test_marking_as_read_keeps_what_came_since(project, reviewer, senior, disputed, signed_in):
    first, second = disputed(2)
    client = signed_in(reviewer)
    rule(project, senior, first, answer("裁定。"))
    until = client.get(OWN).context["tally"].newest.isoformat()
    rule(project, senior, second, answer("裁定。"))
    for posted in (until, "2001-01-01T00:00:00+00:00"):
        client.post(f"{OWN}read/", {"until": posted})
        assert [row.is_new for row in client.get(OWN).context["rows"]] == [True, False]
    for bad in ("", "2027-01-01", "0001-01-01T00:00:00+08:00"):
        assert client.post(f"{OWN}read/", {"until": bad}).status_code == 400


def test_a_large_project_loads_the_record_after_the_page(project, reviewer, senior, disputed, signed_in, monkeypatch):
    monkeypatch.setattr("evaluation.views.project.MOST_SENTENCES_TO_WAIT_FOR", 0)
    (state,) = disputed(1)
    rule(project, senior, state, answer("裁定。"), "理由在此")
    client = signed_in(reviewer)
    assert f'hx-get="{OWN}"' in client.get(HOME).text and "理由在此" not in client.get(HOME).text
    assert "理由在此" in client.get(OWN, headers={"HX-Request": "true"}).text


@pytest.mark.parametrize("page", [HOME, OWN])
def test_the_queries_do_not_grow_with_the_answers(project, reviewer, senior, disputed, signed_in, page):
    client = signed_in(reviewer)
    counts = []
    for name, size in (("a", 2), ("b", 25)):
        for state in disputed(size, name):
            rule(project, senior, state, answer("裁定。"), "理由")
        client.get(page)  # the first visit sets a bookmark
        with CaptureQueriesContext(connection) as queries:
            client.get(page)
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 40


def test_an_answer_that_was_sent_back_leaves_the_list_once_the_final_agrees_with_it(
    project, reviewer, colleague, senior
):
    (state,) = add_rows(project, interview("a", 1))
    review(project, reviewer, state, "我的。", 4)
    lead_actions.reopen_locked(project, senior, [fresh(state)], "再看看")
    review(project, colleague, state, "同事的。", 4)
    assert fates(project, reviewer) == {state.pk: "sent_back"}
    rule(project, senior, state, answer("我的。", 4))
    assert fates(project, reviewer) == {}


def test_a_further_reference_of_gold_is_right_in_practice_and_in_the_figures(
    project, senior, lead, disputed, signed_in
):
    (state,) = disputed(1)
    other = state.sentence.annotations.get(written_text="a是同事的写法。")
    rule(project, senior, state, answer("a是我的写法。", 1), alternative_ids=[other.pk])
    gold.choose(project, senior, state.pk, Explanation(""))
    gold.save_practice(project, lead, screen(state), answer(other.written_text, 1), 3, spot=False)
    assert reviewer_stats.of_person(project, lead)["gold_edit_f1"] == 1
    client = signed_in(person("new", project, Role.REVIEWER))
    ticket = field(client.get(reverse("practice", args=[project.name])), "ticket")
    posted = {"ticket": ticket, "written_text": other.written_text, "label": "1"}
    assert "The same as the gold answer" in words(client.post(reverse("try-gold", args=[project.name]), posted))


def test_a_late_reason_for_a_tie_from_before_alternatives_overrules_nobody(project, colleague, senior, disputed):
    (state,) = disputed(1)
    rule(project, senior, state, answer("a是我的写法。", 4))
    state.sentence.annotations.filter(kind=Kind.RULING).update(all_right=True)
    rule(project, senior, state, answer("a是我的写法。", 4), "两种都对")
    assert fates(project, colleague) == {state.pk: "also_acceptable"}
