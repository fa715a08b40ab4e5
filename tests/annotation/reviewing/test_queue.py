from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annotation.models import Annotation, Slot
from annotation.sentences import drafts
from corpus.models import Role
from tests.scenes import add_rows, fresh, interview, next_state, person, review, words


def expire():
    Slot.objects.update(expires_at=timezone.now() - timedelta(seconds=1))


def test_reviewers_get_different_runs_of_consecutive_sentences(project, reviewer, colleague):
    add_rows(project, interview("a", 90))
    mine = next_state(project, reviewer)
    assert (mine.sentence.position, next_state(project, colleague).sentence.position) == (1, 31)
    review(project, reviewer, mine, "一。")
    assert next_state(project, reviewer).sentence.position == 2


def test_held_work_is_called_held_and_passes_on_when_the_lease_ends(project, reviewer, colleague, signed_in):
    (state,) = add_rows(project, interview("a", 1))
    next_state(project, reviewer)
    assert "1 sentence is held by someone else" in words(signed_in(colleague).get("/projects/talks/review/"))
    expire()
    assert next_state(project, colleague) == state


@pytest.mark.parametrize(("late", "status"), [("好 ，好。", "final"), ("不好。", "disputed")])
def test_a_late_save_is_kept_beside_the_other_review(project, reviewer, colleague, late, status):
    (state,) = add_rows(project, interview("a", 1))
    review(project, colleague, state, "好,好。")
    review(project, reviewer, state, late)
    assert (fresh(state).status, Annotation.unfiltered.filter(kind="review").count()) == (status, 2)


def test_stopping_hands_the_run_back(project, reviewer, colleague, signed_in):
    (state,) = add_rows(project, interview("a", 1))
    next_state(project, reviewer)
    signed_in(reviewer).post("/projects/talks/review/stop/")
    assert next_state(project, colleague) == state


def test_while_drafts_are_coming_only_drafted_runs_are_offered(project, reviewer, colleague, signed_in):
    add_rows(project, interview("a", 2, drafted=False) + interview("b", 1))
    drafts.announce(project, timezone.now() + timedelta(minutes=1))
    assert next_state(project, reviewer).sentence.document.name == "b"
    assert "2 sentences are being drafted" in words(signed_in(colleague).get("/projects/talks/review/"))
    drafts.announce(project, timezone.now())
    assert next_state(project, colleague).sentence.document.name == "a"


@pytest.mark.django_db(transaction=True)
def test_racing_reviewers_review_each_sentence_exactly_once(project):
    add_rows(project, [row for n in range(24) for row in interview(f"d{n}", 3)])
    people = [person(f"r{n}", project, Role.REVIEWER) for n in range(8)]

    def work(user):
        try:
            while state := next_state(project, user):
                review(project, user, state, f"{user}的改写")
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, people))
    reviewed = list(Annotation.unfiltered.filter(kind="review").values_list("sentence", flat=True))
    assert len(reviewed) == len(set(reviewed)) == 72
