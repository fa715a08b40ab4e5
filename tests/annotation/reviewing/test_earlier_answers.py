"""A sentence in the same words as one that the person has answered opens with that answer."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.documents import metadata
from annotation.models import Annotation, SentenceState
from annotation.repairing import sentence_repairs
from annotation.reviewing import adjudication, exclusions, lead_actions
from annotation.sentences import label_changes
from corpus.models import Member
from corpus.text.records import AppliedLabel
from evaluation.agreement import reviewer_stats
from tests.evaluation.releases.test_round_trip import full, imported
from tests.scenes import add_rows, answer, field, fresh, review, screen, set_process, states, words, work

REVIEW = "/projects/talks/review/"
SPOKEN = "嗯就是那个意思"
DRAFT = "就是那个意思。"
OWN = "正是这个意思。"
OPENED = "This is your earlier answer"


def add(project, document, *texts, drafted=True):
    draft = {"ref": DRAFT, "labels": [4]} if drafted else {}
    add_rows(project, [{"document": document, "id": n, "text": text} | draft for n, text in enumerate(texts)])
    return [state for state in states(project) if state.sentence.document.name == document]


def save(client, page, text=None):
    """What the page holds, or another text."""
    shown = page.context["answer"]
    fields = {"ticket": field(page, "ticket"), "written_text": text or shown.written_text}
    response = client.post(f"{REVIEW}save/", fields | {"label": [label.code for label in shown.labels]})
    assert response.status_code == 302
    return Annotation.unfiltered.latest("pk")


def opens_with(client):
    return client.get(REVIEW).context["answer"].written_text


@pytest.fixture
def client(reviewer, signed_in):
    return signed_in(reviewer)


@pytest.fixture
def answered(project, reviewer):
    (state,) = add(project, "first", SPOKEN)
    work(project, reviewer, lambda _state: answer(OWN, AppliedLabel("1", note="指她的病")))
    return fresh(state)


def test_it_opens_with_the_answer_says_so_and_counts_for_no_drafter(project, answered, client):
    add(project, "second", SPOKEN, SPOKEN + "吧")
    page = client.get(REVIEW)
    assert page.context["answer"] == answer(OWN, 1)  # the note told of another interview
    assert OPENED in words(page) and "Draft by" not in words(page)
    saved = save(client, page, DRAFT)
    assert (saved.from_earlier_answer, saved.shown_draft, saved.outcome, saved.independent) == (True, None, "", True)
    assert sum(drafter["finals"] for drafter in reviewer_stats.drafters(project)) == 1
    assert opens_with(client) == DRAFT  # other words

    again = client.get(f"{REVIEW}{saved.sentence_id}/")
    assert OPENED not in words(again)
    assert save(client, again, "改了。").from_earlier_answer
    copy = imported(full(project))
    assert Annotation.unfiltered.filter(sentence__document__project=copy, from_earlier_answer=True).count() == 2


def test_the_next_sentence_is_not_fetched_ahead_of_the_answer_that_it_opens_with(project, client):
    add(project, "talk", SPOKEN, SPOKEN, "别的话")
    first = client.get(REVIEW)
    assert client.get(f"{REVIEW}ahead/", {"ticket": field(first, "ticket")}).content == b""
    save(client, first, OWN)
    second = client.get(REVIEW)
    assert second.context["answer"].written_text == OWN
    assert "别的话" in words(client.get(f"{REVIEW}ahead/", {"ticket": field(second, "ticket")})).replace(" ", "")


def test_nobody_gets_a_colleagues_answer_or_their_own_from_another_project(
    project, span_project, answered, reviewer, colleague, signed_in
):
    add(project, "second", SPOKEN)
    assert opens_with(signed_in(colleague)) == DRAFT
    Member.objects.create(project=span_project, user=reviewer, role=project.members.get(user=reviewer).role)
    add(span_project, "third", SPOKEN, drafted=False)
    assert signed_in(reviewer).get("/projects/spans/review/").context["answer"].written_text == SPOKEN


@pytest.mark.parametrize("change", ["excluded", "withdrawn", "reopened", "split"])
def test_an_answer_that_no_longer_counts_is_not_used(project, answered, lead, client, change):
    (second,) = add(project, "second", SPOKEN)
    document = answered.sentence.document
    match change:
        case "excluded":
            exclusions.exclude(project, lead, answered.pk, "filler")
        case "withdrawn":
            metadata.describe(document, {"consent": "withdrawn"})
        case "reopened":
            lead_actions.reopen(project, lead, [document.pk])
        case "split":
            sentence_repairs.correct_or_split(project, lead, answered.pk, "嗯就是\n那个意思", "")
    lead_actions.assign(project, [document.pk], lead)
    page = client.get(REVIEW)
    assert page.context["state"].pk == second.pk
    assert page.context["answer"].written_text == DRAFT and OWN not in page.text


@pytest.mark.parametrize("kept", [False, True])
def test_an_overruled_answer_is_not_repeated_but_an_acceptable_one_is(project, answered, senior, client, kept):
    alternatives = [answered.final_id] if kept else []
    adjudication.rule(project, senior, screen(answered), answer("裁定的。"), alternative_ids=alternatives)
    add(project, "second", SPOKEN)
    page = client.get(REVIEW)
    assert page.context["answer"].written_text == (OWN if kept else DRAFT)
    assert ("decided otherwise" in words(page)) != kept
    assert "裁定的" not in page.text
    assert save(client, page).from_earlier_answer == kept


def test_a_retired_label_is_taken_off_and_the_page_says_so(project, answered, client):
    label_changes.retire(project, project.scheme.by_code["1"].id, True)
    add(project, "second", SPOKEN)
    page = client.get(REVIEW)
    assert page.context["answer"] == answer(OWN) and "no longer in use" in words(page)


@pytest.mark.parametrize("drafted", [False, True])
def test_a_blind_review_never_opens_with_what_came_from_a_draft_even_at_second_hand(project, client, drafted):
    add(project, "first", SPOKEN, drafted=drafted)
    save(client, client.get(REVIEW), OWN)
    add(project, "second", SPOKEN, drafted=False)
    at_second_hand = save(client, client.get(REVIEW))
    assert (at_second_hand.written_text, at_second_hand.draft_seen) == (OWN, drafted)

    set_process(project, overlap=100, blind=100)
    (third,) = add(project, "third", SPOKEN)
    assert opens_with(client) == (SPOKEN if drafted else OWN)
    assert fresh(third).blind


def test_an_answer_that_was_changed_after_reading_a_colleagues_is_not_used(project, reviewer, colleague, client):
    set_process(project, overlap=100, blind=0)
    (first,) = add(project, "first", SPOKEN)
    work(project, reviewer, lambda _state: answer(OWN, 1))
    work(project, colleague, lambda _state: answer("同事的。", 1))
    review(project, reviewer, first, "同事的。", 1, parent=first.sentence.annotations.get(author=reviewer))
    add(project, "second", SPOKEN)
    assert opens_with(client) == DRAFT


def test_long_sentences_with_the_same_opening_are_told_apart_by_one_query(project, reviewer, client):
    opening = "我们那个时候家里头穷得很连饭都吃不上"
    add(project, "talk", *(f"{opening}{n}" for n in range(5)))
    work(project, reviewer, lambda _state: answer(OWN), most=4)
    with CaptureQueriesContext(connection) as queries:
        assert opens_with(client) == DRAFT
    assert sum("SUBSTR(" in query["sql"] for query in queries) == 1
    assert SentenceState.unfiltered.filter(status="final").count() == 4
