from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from annotation.models import Annotation, Slot
from annotation.reviewing import discussion, lead_actions, queue, reviews
from corpus.base.errors import Refusal
from corpus.models import Role
from evaluation.agreement.ratings import items_of
from tests.scenes import (
    PASSWORD,
    add_rows,
    answer,
    draft,
    field,
    fresh,
    interview,
    next_state,
    person,
    set_process,
    states,
    words,
    work,
)


def same(state):
    return answer("一样的。", 4)


def add_documents(project, count, size=2):
    return add_rows(project, [row for n in range(count) for row in interview(f"d{n}号", size)])


def reviewers_per_sentence():
    return Counter(Annotation.unfiltered.filter(kind="review").values_list("sentence", flat=True))


def test_one_person_works_alone_and_two_get_a_tenth_in_common_half_of_it_blind(project, reviewer, lead):
    set_process(project, overlap=None)
    sentences = add_documents(project, 41, 1)
    work(project, reviewer, same, most=1)
    assert fresh(sentences[0]).status == "final"
    second = person("kai", project, Role.REVIEWER)
    work(project, reviewer, same, most=39)
    shared = work(project, second, same, most=4)
    assert [(state.wanted, state.blind) for state in shared] == [(2, False), (2, True)] * 2
    assert {fresh(state).status for state in shared} == {"final"}


@pytest.mark.django_db(transaction=True)
def test_five_ask_for_the_only_item_at_once_and_exactly_two_get_it(project):
    set_process(project, overlap=100)
    add_documents(project, 1, 1)
    people = [person(f"r{n}", project, Role.REVIEWER) for n in range(5)]

    def ask(user):
        try:
            return next_state(project, user)
        finally:
            connection.close()

    with ThreadPoolExecutor(5) as pool:
        assert sum(map(bool, pool.map(ask, people))) == 2


@pytest.mark.django_db(transaction=True)
def test_twenty_racing_reviewers_never_exceed_or_miss_the_overlap(project):
    set_process(project, overlap=50, overlap_people=3)
    add_documents(project, 40, 3)
    people = [person(f"r{n}", project, Role.REVIEWER) for n in range(20)]

    def race(user):
        try:
            work(project, user, same)
        finally:
            connection.close()

    for _again_for_slots_that_opened_late in range(2):
        with ThreadPoolExecutor(20) as pool:
            list(pool.map(race, people))
    assert Counter(reviewers_per_sentence().values()) == {1: 60, 3: 60}
    assert {state.status for state in states(project)} == {"final"}


def test_no_page_shows_a_peers_work_flag_or_blind_draft_until_all_have_answered(
    project, reviewer, colleague, admin, signed_in
):
    set_process(project, overlap=100, blind=100)
    first, second = add_rows(project, [{"text": f"嗯{n}", "ref": f"草稿秘密{n}", "labels": [2]} for n in range(2)])
    work(project, reviewer, lambda state: answer("同事秘密", 1), most=1)
    task = queue.next_task(project, reviewer)
    discussion.raise_flag(
        project, reviewer, reviews.Ticket(second.pk, slot_id=task.slot_id), "留言秘密 @kai", answer("建议秘密")
    )
    pages = ["", "review/", "sentences/", "sentences/?q=秘", "sentences/?label=2", "discussion/", "discussion/meeting/"]
    pages += [f"{kind}/{state.pk}/" for state in (first, second) for kind in ("sentences", "review")]
    pages += [
        f"review/{second.pk}/context/",
        "agreement/",
        "agreement/sentences/",
        "drafting/prompt/",
        "export/dump.jsonl",
    ]
    for user in (colleague, admin):
        for page in pages:
            response = signed_in(user).get(f"/projects/talks/{page}", follow=True)
            assert "秘密" not in response.getvalue().decode(), page
            assert "?" not in page or "0 of 2" in words(response)
    assert discussion.unread(project, colleague).count() == 0
    assert "留言秘密" in signed_in(reviewer).get("/projects/talks/discussion/").text
    work(project, colleague, same)
    assert [fresh(state).status for state in (first, second)] == ["disputed", "flagged"]
    assert "同事秘密" in words(signed_in(colleague).get(f"/projects/talks/sentences/{first.pk}/"))
    assert discussion.unread(project, colleague).get().mention


def test_a_half_done_slot_passes_on_and_nobody_answers_twice(project, reviewer, colleague, senior):
    set_process(project, overlap=100)
    add_documents(project, 1, 4)
    work(project, reviewer, same, most=2)
    assert len(work(project, colleague, same)) == 4 and work(project, senior, same) == []
    Slot.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert work(project, colleague, same) == []
    assert len(work(project, senior, same)) == 2
    assert set(reviewers_per_sentence().values()) == {2}


def test_only_the_last_save_before_peers_are_revealed_counts_for_agreement(project, reviewer, colleague):
    set_process(project, overlap=100)
    (state,) = add_documents(project, 1, 1)
    work(project, reviewer, lambda state: answer("初稿"))

    def revise(text):
        reviews.save_review(
            project, reviewer, reviews.Ticket(state.pk, None, reviewer.annotations.last().pk), answer(text)
        )

    revise("改过")
    work(project, colleague, lambda state: answer("别的"))
    revise("别的")
    assert fresh(state).status == "final"
    assert [rating.answer.written_text for rating in items_of(project)[0].ratings] == ["别的", "改过"]


def test_a_lead_adds_overlap_to_finished_work_waives_it_and_reopens(project, reviewer, colleague, lead, signed_in):
    first, second = add_documents(project, 1)
    work(project, reviewer, same)

    def bulk(action):
        signed_in(lead).post(
            "/projects/talks/documents/bulk/", {"action": action, "document": first.sentence.document_id}
        )
        return [fresh(state).status for state in (first, second)]

    assert bulk("overlap") == ["open", "open"] and work(project, reviewer, same) == []
    work(project, colleague, lambda state: answer("不同。"), most=1)
    assert bulk("waive") == ["disputed", "final"] and next_state(project, colleague) is None
    assert bulk("reopen") == ["open", "open"]
    assert len(work(project, reviewer, same)) == 2 and fresh(first).status == "final"
    assert len(items_of(project)) == 1 and "lea reopened it" in words(
        signed_in(lead).get(f"/projects/talks/sentences/{first.pk}/")
    )


def test_an_assigned_document_goes_to_its_assignee_first_and_to_nobody_else(
    project, reviewer, colleague, lead, signed_in
):
    free, assigned = add_documents(project, 2, 1)
    data = {"action": "assign", "document": assigned.sentence.document_id, "assignee": colleague.pk}
    assert "d1号 kai" in words(signed_in(lead).post("/projects/talks/documents/bulk/", data, follow=True))
    assert (next_state(project, colleague), work(project, reviewer, same)) == (assigned, [free])


def test_a_pilot_runs_with_no_drafts(project, reviewer, signed_in):
    set_process(project, drafts=False)
    add_documents(project, 1)
    assert "嗯d0号第1句。</textarea>" in signed_in(reviewer).get("/projects/talks/review/").text
    with pytest.raises(Refusal, match="without drafts"):
        draft(project)


def test_a_removed_reviewer_cannot_sign_in_and_all_their_work_stays(project, reviewer, colleague, lead, signed_in):
    set_process(project, overlap=100)
    sentences = add_documents(project, 1, 31)
    work(project, reviewer, same, most=30)
    work(project, colleague, same)
    discussion.raise_flag(project, reviewer, reviews.Ticket(sentences[0].pk), "我的留言")
    held, session, client = next_state(project, reviewer), signed_in(reviewer), signed_in(lead)
    client.post(f"/projects/talks/members/{reviewer.memberships.get().pk}/remove/")
    assert not Client().login(username="rui", password=PASSWORD) and session.get("/projects/talks/").status_code == 302
    assert len(items_of(project)) == 30 and "我的留言" in client.get("/projects/talks/discussion/").text
    assert (
        "30 of 31" in words(listed := client.get(f"/projects/talks/sentences/?reviewer={reviewer.pk}"))
        and ">rui<" in listed.text
    )
    assert next_state(project, lead) == held
    client.post(f"/projects/talks/members/{reviewer.memberships.get().pk}/role/", {"role": "reviewer"})
    assert Client().login(username="rui", password=PASSWORD)


def test_each_review_records_its_guideline_version(project, reviewer, lead, signed_in):
    (state,) = add_documents(project, 1, 1)
    signed_in(lead).post("/projects/talks/guideline/edit/", {"text": "一", "version": 0})
    ticket = field(signed_in(reviewer).get("/projects/talks/review/"), "ticket")
    signed_in(lead).post("/projects/talks/guideline/edit/", {"text": "二", "version": 1})
    signed_in(reviewer).post("/projects/talks/review/save/", {"ticket": ticket, "written_text": "好。"})
    assert fresh(state).final.guideline_version == 1


def test_waiving_gives_each_sentence_of_a_run_its_own_final(project, reviewer):
    set_process(project, overlap=100)
    first, _second = add_rows(project, interview("甲", 2))
    work(project, reviewer, lambda state: answer(f"第{state.sentence.position}句。"))
    lead_actions.waive(project, [first.sentence.document_id])
    assert [state.final.written_text for state in states(project)] == ["第1句。", "第2句。"]
