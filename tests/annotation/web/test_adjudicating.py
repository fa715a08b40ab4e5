"""What the Adjudicate page shows, and where it leads."""

import re

import pytest
from django.urls import reverse

from annotation.models import Example
from annotation.reviewing import adjudication, discussion, exclusions, lead_actions
from annotation.web import ruling_sittings
from corpus.models import Role
from corpus.projects import guidelines
from corpus.text.records import AppliedLabel
from tests.annotation.web.test_rulings import ADJUDICATE, MEETING, pick, post
from tests.scenes import add_rows, add_texts, answer, field, fresh, person, review, screen, words


def disputes(project, count, **versions):
    versions = versions or {"rui": "他来了。", "kai": "她来了。"}
    rows = [
        {
            "id": n,
            "document": "talk",
            "text": f"第{n}天他来了",
            "ref": f"第{n}天{text}",
            "labels": [],
            "annotator": name,
        }
        for name, text in versions.items()
        for n in range(count)
    ]
    return add_rows(project, rows)


def order(page):
    return [version.answer.written_text[-4:] for version in page.context["versions"]]


def go(client, page, direction):
    return client.get(ADJUDICATE, {"at": page.context[direction]})


def test_versions_are_unnamed_shuffled_and_shown_once_until_the_ruling(project, senior, signed_in):
    waiting = disputes(project, 20, reviewer1="他来了。", reviewer2="她来了。", reviewer3="他来了 。")
    client = signed_in(senior)
    pages = [client.get(ADJUDICATE, {"at": state.pk}) for state in waiting]
    assert {tuple(order(page)) for page in pages} == {("他来了。", "她来了。"), ("她来了。", "他来了。")}
    page = pages[0]
    assert order(client.get(ADJUDICATE)) == order(page)
    assert not re.search(r"reviewer\d|rows\.jsonl", page.text)
    assert "第0天<mark>她</mark>来了。" in page.text
    after = pick(client, ADJUDICATE, page, "第0天他来了。")
    assert "reviewer1" in after.text and "reviewer2" not in after.text
    back = go(client, after, "earlier")
    assert order(back) == order(page) and all(f"reviewer{n}" in back.text for n in (1, 2, 3))


def test_going_back_shows_the_reason_that_was_given(project, senior, signed_in):
    disputes(project, 2)
    client = signed_in(senior)
    after = post(client, ADJUDICATE, client.get(ADJUDICATE), action="tie", why="两种都通")
    assert "两种都通" in words(go(client, after, "earlier"))


def test_a_rewrite_that_two_versions_share_is_to_be_read_once(project, reviewer, colleague, senior, signed_in):
    (state,) = add_texts(project, "嗯他来了")
    review(project, reviewer, state, "他已经来了。", 4)
    review(project, colleague, state, "他已经来了。", 1, 4)
    page = signed_in(senior).get(ADJUDICATE)
    choices = page.text.split("choices-to-rule")[1].split("</ol>")[0]
    assert choices.count(">他已经来了。<") == 1 and "The same rewrite as A, with other labels" in choices


def test_spans_that_quote_the_same_word_are_told_apart(span_project, signed_in):
    (state,) = add_texts(span_project, "那个他那个来了")
    for name, start in (("rui", 0), ("kai", 3)):
        author = person(name, span_project, Role.REVIEWER)
        review(span_project, author, state, "他来了", AppliedLabel("filler", start, start + 2))
    page = signed_in(person("sen", span_project, Role.SENIOR)).get(reverse("adjudicate", args=["spans"]))
    assert "<mark>那个</mark>他那个来了" in page.text and "那个他<mark>那个</mark>来了" in page.text


def test_the_counter_advances_and_back_returns_to_the_last_ruling_even_past_a_skip(project, senior, signed_in):
    skipped, second, third = disputes(project, 3)
    client = signed_in(senior)
    page = pick(client, ADJUDICATE, go(client, client.get(ADJUDICATE), "later"), "第1天他来了。")
    for shown in (page, client.get(ADJUDICATE)):
        assert (shown.context["state"], shown.context["place"]) == (third, "3 / 3")
    back = go(client, page, "earlier")
    assert (back.context["state"], back.context["place"], back.context["later"]) == (second, "2 / 3", third.pk)
    page = pick(client, ADJUDICATE, back, "第1天她来了。")
    assert (fresh(second).final.written_text, page.context["state"]) == ("第1天她来了。", third)
    page = post(client, ADJUDICATE, page, action="tie")
    assert (page.context["state"], page.context["place"], page.context["earlier"]) == (skipped, "3 / 3", third.pk)
    end = post(client, ADJUDICATE, page, action="tie")
    assert "nothing for you to do" in words(end) and f"?at={skipped.pk}" in end.text
    assert client.get(ADJUDICATE, {"at": skipped.pk}).context["is_revisited"]


@pytest.mark.parametrize("change", ["reopened", "sensitive", "a long pause"])
def test_a_ruling_leaves_the_sitting(project, senior, lead, signed_in, monkeypatch, change):
    first, _second = disputes(project, 2)
    client = signed_in(senior)
    post(client, ADJUDICATE, client.get(ADJUDICATE), written_text="裁定的话。")
    if change == "reopened":
        lead_actions.reopen(project, lead, [first.sentence.document_id])
    elif change == "sensitive":
        exclusions.exclude(project, lead, first.pk, "sensitive")
    else:
        monkeypatch.setattr(ruling_sittings, "LONGEST_PAUSE", -1)
    page = client.get(ADJUDICATE, {"at": first.pk})
    assert not page.context["ruled"] and page.context.get("state") != first


def test_back_in_a_meeting_offers_the_proposals_again(project, reviewer, colleague, senior, signed_in):
    (state,) = add_texts(project, "嗯他来了")
    for user, text in ((reviewer, "他来了。"), (colleague, "她来了。")):
        discussion.raise_flag(project, user, screen(state), "对吗", answer(text))
    client = signed_in(senior)
    page = client.get(MEETING)
    pick(client, MEETING, page, "他来了。")
    assert order(client.get(MEETING, {"at": state.pk})) == order(page)


def test_where_all_are_acceptable_the_final_is_a_persons_version_and_not_the_draft(
    project, reviewer, senior, signed_in
):
    (state,) = add_rows(project, [{"text": "嗯他来了", "ref": "他来了", "labels": [4]}])
    discussion.raise_flag(project, reviewer, screen(state), "对吗", answer("他已经来了。", 1))
    client = signed_in(senior)
    after = post(client, MEETING, client.get(MEETING), action="tie", why="都通")
    assert fresh(state).final.written_text == "他已经来了。" and fresh(state).final.alternatives == [state.draft_id]
    client.post(reverse("add-example", args=["talks", state.pk]), {"shown_final": field(after, "shown_final")})
    assert Example.objects.get().reason == "都通"


def test_one_click_adds_the_ruling_to_the_guideline_once_and_only_as_it_was_shown(project, senior, lead, signed_in):
    first, second = disputes(project, 2)
    client = signed_in(senior)
    address = reverse("add-example", args=["talks", first.pk])

    def click(page):
        return client.post(address, {name: field(page, name) for name in ("shown_final", "page", "at")}, follow=True)

    page = pick(client, ADJUDICATE, client.get(ADJUDICATE), "第0天他来了。")
    adjudication.rule(project, lead, screen(first, fresh(first).final), answer("改判了。"))
    refused = click(page)
    assert "The final has changed" in words(refused) and not Example.objects.exists()
    added, again = click(refused), click(refused)
    assert added.context["state"] == second and "in the guideline" in words(again)
    assert (Example.objects.get().ruling.written_text, guidelines.version(project)) == ("改判了。", 1)
