"""After a ruling, a senior sees the finals that go against it, and sends them back."""

import json

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from annotation.documents import metadata
from annotation.models import BulkAction, Kind, Reopening, SentenceState
from annotation.repairing import sentence_repairs
from annotation.reviewing import adjudication, examples, exclusions, gold, similar_finals
from annotation.reviewing.explanations import Explanation
from annotation.text import precedents
from corpus.accounts import tokens
from corpus.models import Role
from corpus.projects.projects import create_project
from corpus.text import schemes
from corpus.text.records import AppliedLabel
from evaluation.erasure import erasing
from evaluation.releases.contents import ReleaseOptions
from tests.scenes import add_rows, answer, fresh, load, next_state, person, release_of, review, screen, states, words

HOME = "/projects/talks/"


@pytest.fixture
def final(project, reviewer):
    def add(spoken, written, *labels):
        state = add_rows(project, [{"document": f"d{len(states(project))}", "spoken_text": spoken}])[-1]
        review(project, reviewer, state, written, *labels)
        return fresh(state)

    return add


@pytest.fixture
def ruled(project, senior, final):
    """The review kept 那个, and the ruling drops it."""
    state = final("我买了那个盒子。", "我买了那个盒子。", 4)
    adjudication.rule(project, senior, screen(state), answer("我买了盒子。", 4), "无所指的“那个”要删")
    return fresh(state)


def found(project, state):
    groups = similar_finals.of_ruling(project, fresh(state))
    return [[match.spoken for match in group.matches] for group in groups]


def address(state):
    return f"{HOME}discussion/like/{state.pk}/"


def form_for(ruled, *chosen, why="“那个”要删"):
    return {"ruling": ruled.final_id, "tick": [f"{state.pk}:{state.final_id}" for state in chosen], "why": why}


def test_it_finds_what_goes_against_the_ruling_with_the_most_alike_first(project, reviewer, senior, ruled, final):
    final("他在那个地方住过。", "他在那个地方住过。")
    final("她买了那个盒子给我。", "她买了那个盒子给我。")
    final("那个我不知道。", "我不知道。")  # follows the ruling
    final("那个人拿着那个碗。", "那个人拿着碗。")  # follows it in one place
    final("我买了那个盒子。", "我买了盒子！", 4)  # only the punctuation differs
    final("我买了那个盒子。", "我购买了一个盒子。", 4)
    exclusions.exclude(project, senior, final("不宜公开那个名字。", "不宜公开那个名字。").pk, "sensitive")
    metadata.describe(final("撤回了那个同意。", "撤回了那个同意。").sentence.document, {"consent": "withdrawn"})
    hidden = add_rows(project, [{"document": "z", "spoken_text": "还在审那个句子。"}])[-1]
    SentenceState.unfiltered.filter(pk=hidden.pk).update(wanted=2)
    review(project, reviewer, hidden, "还在审那个句子。")
    assert found(project, ruled) == [["我买了那个盒子。"], ["她买了那个盒子给我。", "他在那个地方住过。"]]


def test_it_finds_labels_that_differ_for_the_same_edits(project, senior, final, signed_in):
    state = final("嗯，他来了。", "他来了。", 1)
    final("嗯，天黑了。", "天黑了。", 1)
    final("嗯，下雨了。", "下雨了。", 4)
    final("嗯，吃了。", "他吃了饭。", 1, 4)  # its other edits may be what the label is for
    adjudication.rule(project, senior, screen(state), answer("他来了。", 4))
    assert found(project, state) == [["嗯，天黑了。"]]
    assert "for the same edits" in words(signed_in(senior).get(address(state)))


def test_a_span_says_which_edit_its_label_is_for():
    spoken, span = "嗯他他来了", AppliedLabel("filler", 0, 1)
    (point,) = precedents.label_points(spoken, [answer("他来了", span)], [answer("他来了")], {})
    assert point.is_given and point.phrases == ["嗯他"]
    (point,) = precedents.label_points("嗯他来了了", [answer("他来了", span)], [answer("他来了")], {})
    assert point.conflicts_with("嗯好", answer("好")) and not point.conflicts_with("嗯好", answer("好", span))


def test_where_all_are_acceptable_none_goes_against_the_ruling(project, reviewer, senior, final):
    state = final("我买了那个盒子。", "我买了那个盒子。")
    final("我买了那个盒子。", "我买了那个盒子。")
    final("他在那个地方住过。", "他在那个地方住过。")
    adjudication.rule(project, senior, screen(state), answer("我买了盒子。"), alternative_ids=[state.final_id])
    assert found(project, state) == []


@pytest.mark.parametrize(
    ("spoken", "ruling", "rejected", "other", "its_final", "conflicts"),
    [
        ("我觉得很好。", "我认为很好。", "我觉得很好。", "他觉得不行。", "他觉得不行。", True),
        ("我觉得很好。", "我认为很好。", "我觉得很好。", "他觉得不行。", "他感到不行。", False),
        ("然后他走了。", "然后他走了。", "他走了。", "然后下雨了。", "下雨了。", True),
        ("今天呢很热。", "今天很热。", "今天呢很热。", "他去哪儿了呢？", "他去哪儿了呢？", False),
        ("我买了盒子回家。", "我买了回家。", "我买了盒子回家。", "盒子很小。", "盒子很小。", False),
    ],
)
def test_which_words_make_a_precedent(spoken, ruling, rejected, other, its_final, conflicts):
    points = precedents.word_points(spoken, [ruling], [rejected])
    assert points and any(point.conflict_in(other, its_final) for point in points) == conflicts


@given(*[st.lists(st.sampled_from(["那个", "我", "买", "盒子", "呢", "，", "？", "觉得"]), min_size=1, max_size=7)] * 3)
def test_a_ruling_never_goes_against_itself(spoken, ruling, rejected):
    spoken, ruling, rejected = map("".join, (spoken, ruling, rejected))
    for point in precedents.word_points(spoken, [ruling], [rejected]):
        assert point.phrases[0] in spoken and point.conflict_in(spoken, ruling) is None


def test_real_rewrites_have_precedents(shared):
    rows = [json.loads(line) for line in (shared / "elderly-pairs/2_output.jsonl").read_bytes().splitlines()]
    pairs = [(row["origin_content"], row["formal_content"]) for row in rows]
    points = [point for spoken, written in pairs for point in precedents.word_points(spoken, [written], [spoken])]
    assert {"那个", "就是"} <= {point.word for point in points if any(point.conflict_in(*pair) for pair in pairs)}


def test_sending_back_twice_tells_the_reviewer_once_and_can_be_undone(
    project, reviewer, senior, lead, ruled, final, signed_in
):
    first, second, spared = (final(f"{n}号在那个地方。", f"{n}号在那个地方。") for n in range(3))
    client, reviewing = signed_in(senior), signed_in(reviewer)
    assert "Decided otherwise: 3" in client.get(address(ruled), headers={"HX-Request": "true"}).text
    assert client.get(address(ruled)).context["why"] == "无所指的“那个”要删"
    form = form_for(ruled, first, second)
    assert "return for review: 2" in words(client.post(address(ruled), form, follow=True))
    assert "sent back already or have changed: 2" in words(client.post(address(ruled), form, follow=True))
    assert [fresh(state).status for state in (first, second, spared)] == ["open", "open", "final"]
    assert Reopening.objects.count() == 2 and "Reopen 2 sen" in words(signed_in(lead).get(f"{HOME}sentences/actions/"))

    assert words(reviewing.get(HOME)).count("reason “那个”要删") == 2
    assert "sen sent this sentence back: “那个”要删" in words(reviewing.get(f"{HOME}review/"))
    api = Client(HTTP_HOST="127.0.0.1", HTTP_AUTHORIZATION=f"Bearer {tokens.issue(reviewer, 'tool')}")
    assert api.post(f"/api{HOME}next/").json()["sent_back_because"] == "“那个”要删"
    assert api.get(f"/api{HOME}sentences/{ruled.pk}/").json()["history"][-1]["reason"] == "无所指的“那个”要删"
    review(project, reviewer, next_state(project, reviewer), "0号在该地。")

    undo = {"undo": BulkAction.objects.get().pk}
    assert signed_in(lead).post(address(ruled), undo).status_code == 404
    for _press in range(2):
        page = words(client.post(address(ruled), undo, follow=True))
        assert "final again: 1" in page and "worked on them since: 1" in page
    assert (fresh(first).final.written_text, fresh(second).final_id) == ("0号在该地。", second.final_id)
    assert "Sent back" not in words(reviewing.get(HOME))


def test_an_old_tab_sends_back_only_what_it_showed(project, span_project, reviewer, senior, ruled, final, signed_in):
    changed, chosen, repaired, plain, example = (final(*[f"{n}号在那个地方。"] * 2) for n in range(5))
    examples.add(project, senior, example, Explanation(""))
    (foreign,) = add_rows(span_project, [{"text": "那个", "ref": "那个"}], as_final=True)
    review(project, reviewer, changed, "0号在该地。", parent=changed.final)
    gold.choose(project, senior, chosen.pk, Explanation(""))
    sentence_repairs.correct_or_split(project, senior, repaired.pk, "2号再那个地方。", "")
    client = signed_in(senior)
    page = client.get(address(ruled))
    assert words(page).count("are not sent back") == 2 and f'value="{chosen.pk}:' not in page.text
    client.post(address(ruled), form_for(ruled, changed, chosen, repaired, example, foreign, ruled))
    assert not Reopening.objects.exists() and not BulkAction.objects.exists()

    for form in (form_for(ruled), form_for(ruled, plain, why=" "), form_for(ruled, plain, why="长" * 5001)):
        assert client.post(address(ruled), form).status_code == 400
    adjudication.rule(project, senior, screen(ruled, ruled.final), answer("我购买了盒子。", 4))
    refused = client.post(address(ruled), form_for(ruled, plain, why="我写的理由"))
    assert refused.status_code == 409 and "The ruling has changed" in words(refused)
    assert "我写的理由" in refused.text and " checked" in refused.text and fresh(plain).status == "final"


def test_reviews_that_followed_a_reason_are_not_independent(project, colleague, senior, ruled, final, signed_in):
    state = final("他在那个地方。", "他在那个地方。")
    signed_in(senior).post(address(ruled), form_for(ruled, state))
    assert not review(project, colleague, state, "他在该地。").independent
    gold.choose(project, senior, state.pk, Explanation(""))
    newcomer = signed_in(person("new", project, Role.REVIEWER))
    assert "要删" not in newcomer.get(f"{HOME}sentences/{state.pk}/").text
    assert "要删" in signed_in(colleague).get(f"{HOME}sentences/{state.pk}/").text


def test_reasons_are_masked_withheld_erased_and_carried_by_the_full_format(project, senior, admin, final, signed_in):
    state, other = final("我买了那个盒子。", "我买了那个盒子。"), final("他在那个地方。", "他在那个地方。")
    secret = final("他当年偷偷藏起了那笔钱。", "他当年偷偷藏起了那笔钱。")
    reason = "问过 rui，电话13812345678\n比照：他当年偷偷藏起了那笔钱"
    adjudication.rule(project, senior, screen(state), answer("我买了盒子。"), reason)
    signed_in(senior).post(address(state), form_for(fresh(state), other, why=reason))

    def reasons(of_project):
        rulings = [row.reason for s in states(of_project) for row in s.sentence.annotations.filter(kind=Kind.RULING)]
        return [
            *rulings,
            *Reopening.objects.filter(sentence__state__project=of_project).values_list("reason", flat=True),
        ]

    def through_the_full_format(name):
        project.refresh_from_db()
        release = release_of(project, options=ReleaseOptions(["full"]))
        copy = create_project(name, schemes.shipped("coas2w"))
        load(copy, {"full.jsonl": signed_in(admin).get(f"{HOME}export/{release.pk}/full.jsonl").getvalue()})
        return reasons(copy)

    masked, same = through_the_full_format("first")
    assert masked == same and "[PHONE_1]\n比照：他当年" in masked and "问过 anon-" in masked
    exclusions.exclude(project, senior, secret.pk, "sensitive")
    assert [text.split("\n")[1] for text in through_the_full_format("second")] == ["[已隐去]"] * 2
    assert erasing.erase(secret.sentence.document, admin).done
    assert reasons(project) == ["问过 rui，电话13812345678"] * 2


def test_the_ruling_page_leaves_the_search_for_later_and_its_queries_do_not_grow(
    project, senior, ruled, final, signed_in
):
    client = signed_in(senior)
    counts = []
    for size in (1, 25):
        for n in range(size):
            final(f"{size}年{n}号在那个地方。", f"{size}年{n}号在那个地方。")
        client.get(address(ruled))
        with CaptureQueriesContext(connection) as queries:
            page = client.get(address(ruled))
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 25
    assert page.context["found"] == similar_finals.MOST_SHOWN and "There may be more" in words(page)
    with CaptureQueriesContext(connection) as queries:
        assert "<similar-finals" in client.get(f"{HOME}sentences/{ruled.pk}/").text
    assert not any("那个" in query["sql"] and "LIKE" in query["sql"] for query in queries)
