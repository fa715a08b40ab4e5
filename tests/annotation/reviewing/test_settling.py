"""The rule that settles small differences without a senior."""

from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation.models import ReviewSettings, SentenceState, Settlement
from annotation.repairing import sentence_repairs
from annotation.reviewing import discussion, exclusions, gold, lead_actions, review_settings, reviews, second_round
from annotation.reviewing.explanations import Explanation
from annotation.sentences import dump, label_changes
from annotation.sentences import states as state_rows
from corpus.models import Document
from corpus.projects.projects import create_project
from corpus.text import schemes
from evaluation.agreement import measures, ratings
from evaluation.erasure import erasing
from tests.annotation.web.test_rulings import ADJUDICATE, pick, post, thread_of
from tests.evaluation.releases.test_round_trip import empty_project, full, imported
from tests.scenes import (
    add_rows,
    add_texts,
    answer,
    field,
    fresh,
    release_of,
    review,
    screen,
    set_process,
    states,
    words,
    work,
)

PROCESS = "/projects/talks/members/process/"
SPOKEN = "嗯后来我在厂里干活"
GOOD = "后来我在厂里干活。"
UNFINISHED = "后来，我在厂里干活"


@pytest.fixture
def doubly_reviewed(project, reviewer, colleague):
    def make(first=answer(GOOD, 4), second=answer(UNFINISHED, 4), spoken=SPOKEN, **process):  # noqa: B008
        set_process(project, overlap=100, **process)
        (state,) = add_texts(project, spoken)
        work(project, reviewer, lambda _state: first)
        work(project, colleague, lambda _state: second)
        return state

    return make


def import_pairs(project, count):
    rows = [
        {
            "id": n,
            "document": "talk",
            "text": f"{n}号，{SPOKEN}",
            "ref": f"{n}号，{text}",
            "labels": [4],
            "annotator": name,
        }
        for name, text in (("rui", GOOD), ("kai", UNFINISHED))
        for n in range(count)
    ]
    return add_rows(project, rows)


def outcome(state):
    state = fresh(state)
    return state.final.written_text if state.final else state.status


def switch(client, on):
    form = {"overlap": 100, "overlap_people": 2, "blind": 50, "second_round": 0, "spot_checks": 2, "drafts": "on"}
    return words(client.post(PROCESS, form | ({"settle_by_rule": "on"} if on else {}), follow=True))


def test_it_takes_the_better_punctuated_review_and_says_so(project, doubly_reviewed, lead, signed_in):
    state = doubly_reviewed()
    (final,) = (row["final"] for row in dump.rows(project))
    assert (final["written_text"], final["kind"], final["settled_by_rule"]) == (GOOD, "review", True)
    client = signed_in(lead)
    assert "settled it by rule, with the review by rui" in words(client.get(thread_of(state)))
    add_rows(project, [{"text": "别的话", "ref": "别的话。"}], as_final=True)
    listed = words(client.get(reverse("sentences", args=["talks"]), {"settled": 1}))
    assert "干活" in listed and "别的话" not in listed
    card = (release_of(project).folder / "README.md").read_text("utf-8")
    assert "| Settled by rule, without a senior | 1 |" in card and "| Decided by a senior's ruling | 0 |" in card


@pytest.mark.parametrize(
    "scene",
    [
        {"second": answer(UNFINISHED, 1, 4)},
        {"second": answer("后来我在厂里工作。", 4)},
        {"spoken": "嗯后来我不在厂里干活"},  # both dropped the negation
        {"settle_by_rule": False},
        {"settled_sample": 100},
    ],
    ids=["labels", "words", "a check", "off", "sampled"],
)
def test_anything_else_goes_to_a_senior(doubly_reviewed, scene):
    assert outcome(doubly_reviewed(**scene)) == "disputed"


def test_an_imported_review_is_checked_first(project):
    row = {"id": 1, "document": "talk", "text": "嗯后来我不在厂里干活", "labels": [4]}
    (state,) = add_rows(project, [row | {"ref": GOOD, "annotator": "a"}, row | {"ref": UNFINISHED, "annotator": "b"}])
    assert outcome(state) == "disputed"


def test_a_project_from_before_the_upgrade_has_it_off_even_without_settings(project):
    unused = create_project("unused", schemes.shipped("coas2w"))
    assert not ReviewSettings.objects.filter(project=unused).exists()
    import_module("annotation.migrations.0012_no_settling_in_old_projects").turn_off(apps, None)
    settings = map(review_settings.settings_of, (project, unused, empty_project()))
    assert [each.settle_by_rule for each in settings] == [False, False, True]


def test_turning_it_on_settles_what_waits_and_turning_it_off_undoes_nothing(project, lead, signed_in):
    set_process(project, settle_by_rule=False)
    first, flagged, excluded = import_pairs(project, 3)
    discussion.raise_flag(project, lead, screen(flagged), "对吗")
    exclusions.exclude(project, lead, excluded.pk, "filler")
    agreement = measures.report(ratings.items_of(project), project.scheme)
    client = signed_in(lead)
    assert "no longer need a senior: 1." in switch(client, on=True)
    assert [state.status for state in states(project)] == ["final", "flagged", "excluded"]
    assert measures.report(ratings.items_of(project), project.scheme) == agreement
    discussion.withdraw_flag(project, lead, flagged.pk)
    assert "stays final" in switch(client, on=False)
    exclusions.bring_back(project, lead, excluded.pk)
    discussion.raise_flag(project, lead, screen(first), "对吗")
    discussion.withdraw_flag(project, lead, first.pk)
    assert [state.status for state in states(project)] == ["final", "final", "disputed"]


def test_a_lead_sees_how_the_sample_fared(project, senior, lead, signed_in):
    set_process(project, settled_sample=50)
    assert [state.status for state in import_pairs(project, 10)] == ["disputed", "final"] * 5
    client = signed_in(senior)
    page = client.get(ADJUDICATE)
    assert "sample" not in words(page)
    page = pick(client, ADJUDICATE, page, f"0号，{GOOD}")
    page = post(client, ADJUDICATE, page, action="tie")
    page = pick(client, ADJUDICATE, page, f"4号，{UNFINISHED}")
    post(client, ADJUDICATE, page, written_text="都不对。")
    shown = words(signed_in(lead).get(PROCESS))
    for figure in ("has read: 5", "2 of 4 in the sample (50%)", "version: 1", "answer: 1", "for a ruling: 1"):
        assert figure in shown
    assert (
        "a sample of 4 such sentences, and overruled it in 2." in (release_of(project).folder / "README.md").read_text()
    )


def test_a_lead_takes_back_what_the_page_counted_except_gold(project, senior, lead, signed_in):
    set_process(project, settle_by_rule=False)
    first, golden, later = import_pairs(project, 3)
    discussion.raise_flag(project, lead, screen(later), "对吗")
    client = signed_in(lead)
    switch(client, on=True)
    gold.choose(project, senior, golden.pk, Explanation(""))
    form = {"last_settlement": field(client.get(PROCESS), "last_settlement")}
    discussion.withdraw_flag(project, lead, later.pk)
    for count in (1, 0):
        assert f"wait for a ruling: {count}." in words(client.post(f"{PROCESS}recall/", form, follow=True))
    assert [state.status for state in states(project)] == ["disputed", "final", "final"]
    assert "lea took the rule's decision back" in words(client.get(thread_of(first)))


@pytest.mark.parametrize(
    ("sample", "text", "expected"),
    [(10, "后来我在厂里工作。", "disputed"), (10, "后来我在厂里干活", GOOD), (50, "后来我在厂里干活", "disputed")],
)
def test_a_changed_review_is_compared_again_but_cannot_leave_the_sample(
    project, colleague, doubly_reviewed, sample, text, expected
):
    state = doubly_reviewed(settled_sample=sample)
    review(project, colleague, state, text, 4, parent=colleague.annotations.get())
    assert outcome(state) == expected


@pytest.mark.parametrize(("agrees", "expected"), [(True, GOOD), (False, "disputed")])
def test_a_second_round_checks_the_rules_choice(project, senior, signed_in, doubly_reviewed, agrees, expected):
    state = doubly_reviewed(second_round=100)
    assert signed_in(senior).get(reverse("check", args=["talks"])).context["answer"].written_text == GOOD
    ticket = reviews.Ticket(state.pk, parent_id=fresh(state).settlement.chosen_id)
    second_round.save(project, senior, ticket, [agrees] * 3, answer(GOOD if agrees else "后来我在厂里干活！", 4))
    assert outcome(state) == expected


def test_it_follows_a_merged_label_a_typo_more_overlap_a_reopening_and_erasure(
    project, doubly_reviewed, lead, signed_in
):
    state = doubly_reviewed(second=answer(UNFINISHED, 3))
    label_changes.merge(project, project.scheme.by_code["3"].id, project.scheme.by_code["4"].id)
    assert outcome(state) == GOOD
    set_process(project, settle_by_rule=False)
    sentence_repairs.correct_or_split(project, lead, state.pk, SPOKEN.replace("厂", "场"), "")
    (state,) = states(project)
    documents = [state.sentence.document_id]
    lead_actions.add_overlap(project, documents)
    assert outcome(state) == "open" and "by rule" not in words(signed_in(lead).get(thread_of(state)))
    assert b'"settlements": []' in full(project, hide_peers=True)
    lead_actions.waive(project, documents)
    assert outcome(state) == GOOD.replace("厂", "场")
    lead_actions.reopen(project, lead, documents)
    assert outcome(state) == "open"
    erasing.erase(Document.objects.get(), lead)
    assert not Settlement.objects.exists()


@pytest.mark.parametrize("on", [True, False])
def test_the_full_format_keeps_each_state_whatever_the_new_projects_setting(project, on):
    set_process(project, settle_by_rule=on, settled_sample=50)
    before = [state.status for state in import_pairs(project, 2)]
    again = empty_project()
    set_process(again, settle_by_rule=not on)
    data = full(project, real_names=True)
    assert [state.status for state in states(imported(data, again))] == before
    assert full(again, real_names=True) == data


def test_deriving_many_settled_sentences_takes_no_query_for_each(project):
    import_pairs(project, 12)
    counts = []
    for size in (4, 12):
        some = list(SentenceState.unfiltered.order_by("pk")[:size])
        with CaptureQueriesContext(connection) as queries:
            state_rows.derive_statuses(some, project.scheme)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_seniors_form_opens_with_the_rules_choice(project, doubly_reviewed, senior, signed_in):
    state = doubly_reviewed()
    page = signed_in(senior).get(f"/projects/talks/sentences/{state.pk}/")
    assert outcome(state) == GOOD == page.context["answer"].written_text
