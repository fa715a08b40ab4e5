import pytest
from django.core.exceptions import PermissionDenied

from annotation.models import Comment
from annotation.reviewing import adjudication, discussion, exclusions
from corpus.base.errors import Conflict, Refusal
from corpus.models import Role
from tests.scenes import add_rows, answer, field, fresh, interview, next_state, person, review, screen, words


@pytest.fixture
def state(project):
    return add_rows(project, interview("a", 1))[0]


def test_a_flag_is_answered_and_resolved(project, state, reviewer, colleague, senior, signed_in):
    address = f"/projects/talks/sentences/{state.pk}/"
    client = signed_in(reviewer)
    ticket = field(client.get("/projects/talks/review/"), "ticket")
    flag = {"ticket": ticket, "action": "flag", "comment": "指谁？", "written_text": "写到一半", "label": 3}
    for _twice in range(2):
        client.post("/projects/talks/review/save/", flag)
    assert (fresh(state).status, Comment.unfiltered.count()) == ("flagged", 1)
    assert "rui : 指谁？" in words(signed_in(colleague).get("/projects/talks/discussion/"))
    signed_in(colleague).post(address, {"action": "reply", "comment": "指师傅"})

    page = signed_in(senior).get(address)
    assert "指师傅" in page.text and "rui · proposal" in words(page) and "写到一半</textarea>" in page.text
    ruling = {"ticket": field(page, "ticket"), "action": "rule", "written_text": "定稿。", "label": 1, "why": "同意"}
    signed_in(senior).post(address, ruling)
    final = fresh(state).final
    assert (final.written_text, final.kind, final.author, fresh(state).flag) == ("定稿。", "verdict", senior, None)
    assert list(Comment.unfiltered.values_list("text", flat=True)) == ["指谁？", "指师傅", "同意"]


def test_a_comment_typed_before_a_save_is_not_dropped(project, state, reviewer, signed_in):
    client = signed_in(reviewer)
    ticket = field(client.get("/projects/talks/review/"), "ticket")
    client.post("/projects/talks/review/save/", {"ticket": ticket, "written_text": "好。", "comment": "拿不准"})
    assert (fresh(state).flag.comments.get().text, reviewer.annotations.get().kind) == ("拿不准", "review")


def test_a_flag_needs_a_comment(project, state, reviewer):
    with pytest.raises(Refusal, match="Write a comment"):
        discussion.raise_flag(project, reviewer, screen(state), " ")
    assert (fresh(state).status, state.sentence.flags.count()) == ("open", 0)


def test_a_flag_suspends_a_final_until_it_is_withdrawn(project, state, reviewer, colleague):
    saved = review(project, reviewer, state, "好。")
    discussion.raise_flag(project, colleague, screen(state), "不对吧")
    assert fresh(state).final is None
    with pytest.raises(PermissionDenied):
        discussion.withdraw_flag(project, reviewer, state.pk)
    discussion.withdraw_flag(project, colleague, state.pk)
    assert fresh(state).final == saved


def test_a_sentence_flagged_or_excluded_by_mistake_returns_to_the_queue(project, state, reviewer):
    discussion.raise_flag(project, reviewer, screen(state), "点错了")
    assert next_state(project, reviewer) is None
    discussion.withdraw_flag(project, reviewer, state.pk)
    assert next_state(project, reviewer) == state
    exclusions.exclude(project, reviewer, state.pk, "filler")
    assert next_state(project, reviewer) is None
    exclusions.bring_back(project, reviewer, state.pk)
    assert next_state(project, reviewer) == state


def test_only_a_senior_rules(project, state, reviewer):
    with pytest.raises(PermissionDenied):
        adjudication.rule(project, reviewer, screen(state), answer("好。"))


def test_nobody_rules_on_their_own_review_while_someone_else_could(project, state, senior):
    review(project, senior, state, "好。")
    adjudication.rule(project, senior, screen(state), answer("独自定稿。"))
    person("second", project, Role.SENIOR)
    with pytest.raises(Refusal, match="another senior"):
        adjudication.rule(project, senior, screen(state, fresh(state).final), answer("再改。"))


def test_a_ruling_is_not_overwritten_unseen(project, state, reviewer, senior, lead):
    adjudication.rule(project, senior, screen(state), answer("定稿。"))
    with pytest.raises(Conflict):
        adjudication.rule(project, lead, screen(state), answer("另一稿。"))
    with pytest.raises(Conflict):
        review(project, reviewer, state, "迟到的。")
    assert fresh(state).final.written_text == "定稿。"


def test_a_reviewer_cannot_exclude_a_colleagues_work_unless_it_is_sensitive(project, state, reviewer, colleague):
    review(project, colleague, state, "好。")
    with pytest.raises(Conflict):
        exclusions.exclude(project, reviewer, state.pk, "too_short")
    exclusions.exclude(project, reviewer, state.pk, "sensitive")
    assert (fresh(state).status, fresh(state).final) == ("excluded", None)


def test_lifting_ones_own_exclusion_restores_the_seniors(project, state, reviewer, senior):
    exclusions.exclude(project, senior, state.pk, "filler")
    exclusions.exclude(project, reviewer, state.pk, "sensitive")
    exclusions.bring_back(project, reviewer, state.pk)
    assert fresh(state).exclusion.author == senior
