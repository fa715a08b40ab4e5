"""Changes in bulk, where they meet alternatives, the rule that settles disputes, repairs and stored copies."""

import pytest
from django.core.management import call_command
from django.urls import reverse

from annotation.bulk import actions
from annotation.models import Annotation, BulkAction
from annotation.repairing import sentence_repairs
from annotation.reviewing import adjudication, discussion, earlier_answers, lead_actions, settlements
from annotation.sentences import dump, label_changes, team_rewrites
from chengwen.storage import backups
from corpus.models import Project, Role, User
from corpus.projects.projects import create_project
from corpus.text import schemes
from evaluation.releases.contents import ReleaseOptions
from tests.bulk import act, apply, previewed, results, undo
from tests.scenes import (
    add_rows,
    add_texts,
    answer,
    fresh,
    load,
    next_state,
    release_of,
    review,
    screen,
    set_process,
    states,
    words,
    work,
)

SPOKEN = "嗯我们去溜达了一圈，千了点活。"
FINAL = "我们去溜达了一圈，千了点活。"
OTHER = "咱们溜达了一圈，又千了点活。"
STROLL = {"find": "溜达", "replacement": "散步"}


def reviewed_twice(project, users, texts, **process):
    set_process(project, overlap=100, blind=0, **process)
    (state,) = add_texts(project, SPOKEN)
    for user, text in zip(users, texts, strict=True):
        work(project, user, lambda _state, text=text: answer(text, 4))
    return fresh(state)


@pytest.fixture
def accepted(project, reviewer, colleague, senior):
    """A ruling that found both reviews acceptable."""
    state = reviewed_twice(project, [reviewer, colleague], [FINAL, OTHER])
    other = state.sentence.annotations.get(author=colleague)
    adjudication.rule(project, senior, screen(state), answer(FINAL, 4), alternative_ids=[other.pk])
    return fresh(state)


@pytest.fixture
def settled(project, reviewer, colleague):
    texts = [FINAL, FINAL.replace("。", "！")]
    state = reviewed_twice(project, [reviewer, colleague], texts, settle_by_rule=True, settled_sample=0)
    assert state.final_id == state.settlement.chosen_id
    return state


def references(project):
    (row,) = dump.rows(project)
    return row["final"]["references"]


def strolled(*texts):
    return [text.replace("溜达", "散步") for text in texts]


def released(project, *formats):
    return release_of(project, options=ReleaseOptions(list(formats), by_sentence=True, hide_peers=True)).folder


def test_a_replacement_shows_and_changes_every_reference_and_no_review(project, accepted, lead, colleague, signed_in):
    action = previewed(project, lead, [accepted], "replace", **STROLL)
    client = signed_in(lead)
    page = client.get(f"/projects/talks/sentences/actions/{action.pk}/")
    assert page.text.count("<del>溜达</del><ins>散步</ins>") == 2 and "Also acceptable:" in page.text
    apply(action)
    assert references(project) == strolled(FINAL, OTHER)
    assert accepted.sentence.annotations.get(author=colleague).written_text == OTHER
    history = words(client.get(f"/projects/talks/sentences/{accepted.pk}/"))
    assert f"Also acceptable: {strolled(OTHER)[0]}" in history and history.count("many at once") == 1
    m2 = "".join(path.read_text() for path in released(project, "m2").rglob("*.m2"))
    assert {line[-1] for line in m2.splitlines() if line.startswith("A ") and "散" in line} == {"0", "1"}
    undo(action, lead)
    assert references(project) == [FINAL, OTHER]
    assert not Annotation.unfiltered.filter(in_bulk=True, undone_at=None).exists()


def test_each_reference_has_its_own_ticks_and_relabelling_keeps_them_all(project, accepted, lead):
    first = apply(previewed(project, lead, [accepted], "replace", **STROLL), [f"{accepted.pk}:1"])
    assert references(project) == [*strolled(FINAL), OTHER]
    second = act(project, lead, [accepted], "replace", find="咱们", replacement="我们")
    third = act(project, lead, [accepted], "relabel", new_label=project.scheme.by_code["1"].id)
    assert references(project) == [*strolled(FINAL), OTHER.replace("咱们", "我们")]
    assert previewed(project, lead, [accepted], "replace", find="^.*又.*$", is_regex="on").passed_over == {"invalid": 1}
    for action in (third, second, first):
        undo(action, lead)
    assert fresh(accepted).final_id == accepted.final_id


def test_changed_references_outlast_a_typo_fix_and_the_full_format(project, accepted, lead):
    undo(act(project, lead, [accepted], "replace", find="一圈", replacement="两圈"), lead)
    act(project, lead, [accepted], "replace", **STROLL)
    sentence_repairs.correct_or_split(project, lead, accepted.pk, SPOKEN.replace("千", "干"), "")
    expected = [text.replace("千", "干") for text in strolled(FINAL, OTHER)]
    copy = create_project("copy", schemes.shipped("coas2w"))
    load(copy, {"full.jsonl": next(released(project, "full").rglob("full.jsonl")).read_bytes()})
    assert references(project) == references(copy) == expected


@pytest.mark.django_db(transaction=True)
def test_an_action_can_be_undone_after_a_backup_is_restored(project, accepted, lead, tmp_path):
    act(project, lead, [accepted], "replace", **STROLL)
    act(project, lead, [accepted], "reopen")
    call_command("backup", tmp_path / "backup.zip")
    call_command("flush", interactive=False, verbosity=0)
    backups.restore(tmp_path / "backup.zip")
    project, lead = Project.objects.get(), User.objects.get(pk=lead.pk)
    reopening, replacement = BulkAction.objects.order_by("-pk")
    undo(reopening, lead)
    assert references(project) == strolled(FINAL, OTHER)
    undo(replacement, lead)
    assert references(project) == [FINAL, OTHER]


def test_a_changed_settlement_is_still_counted_and_taken_back(project, settled, lead, senior, signed_in):
    action = act(project, lead, [settled], "replace", **STROLL)
    (row,) = dump.rows(project)
    assert row["final"]["settled_by_rule"] and row["final"]["in_bulk"] and settlements.overview(project).finals == 1
    assert len(signed_in(lead).get("/projects/talks/sentences/", {"settled": 1}).context["rows"]) == 1
    card = " ".join((released(project, "coas2w") / "README.md").read_text().split())
    assert "| Settled by rule, without a senior | 1 |" in card and "| Decided by a senior's ruling | 0 |" in card
    assert settlements.recall(project, lead, settled.settlement_id) == 1
    assert list(adjudication.disputes(project, senior)) == [settled]
    undo(action, lead)
    assert fresh(settled).status == "disputed"


def test_a_change_in_bulk_does_not_overrule_the_rule_in_its_sample(project, reviewer, colleague, senior, lead):
    texts = [FINAL, FINAL.replace("。", "！")]
    state = reviewed_twice(project, [reviewer, colleague], texts, settle_by_rule=True, settled_sample=100)
    assert previewed(project, lead, [state], "replace", **STROLL).passed_over == {"no_final": 1}
    adjudication.rule(project, senior, screen(state), answer(state.settlement.chosen.written_text, 4))
    act(project, lead, [state], "replace", **STROLL)
    sample = settlements.overview(project).sample
    assert (sample.upheld, sample.overruled) == (1, 0)


def test_a_meeting_marks_the_change_names_nobody_and_offers_nothing_undone(project, settled, lead, senior, signed_in):
    undo(act(project, lead, [settled], "replace", find="一圈", replacement="两圈"), lead)
    client = signed_in(senior)
    form = client.get(f"/projects/talks/sentences/{settled.pk}/").text.partition('name="written_text"')[2]
    assert "一圈" in form.partition("</textarea>")[0]
    act(project, lead, [settled], "replace", **STROLL)
    discussion.raise_flag(project, senior, screen(settled), "再看看")
    page = client.get("/projects/talks/discussion/meeting/")
    versions = page.context["versions"]
    assert [version.row.in_bulk for version in versions] == [False, False, True]
    assert not any(version.sources for version in versions) and "两圈" not in page.text
    assert words(page).count("changed by a lead, many at once") == 1


def test_a_lead_who_confirms_the_change_one_by_one_makes_a_ruling_that_undoing_leaves(project, accepted, lead):
    action = act(project, lead, [accepted], "replace", **STROLL)
    adjudication.rule(project, lead, screen(accepted, fresh(accepted).final), answer(*strolled(FINAL), 4))
    undo(action, lead)
    assert not fresh(accepted).final.in_bulk and references(project) == strolled(FINAL, OTHER)


def test_a_change_in_bulk_is_nobodys_earlier_answer_and_an_undone_one_is_not_the_teams(project, reviewer, lead):
    set_process(project, overlap=0)
    (first,) = add_texts(project, SPOKEN)
    review(project, reviewer, first, FINAL)
    *_first, same, other = add_texts(project, SPOKEN, "他天天在河边溜达。", document="later")

    def teams():
        found = team_rewrites.of_word(project, reviewer, Role.REVIEWER, other, "溜达")
        return [use.written for _treatment, uses in found.by_treatment for use in uses]

    action = act(project, lead, [first], "replace", **STROLL)
    assert earlier_answers.find(project, lead, same) is None and teams() == strolled(FINAL)
    assert earlier_answers.find(project, reviewer, same) is None  # or it would bring the old word back
    undo(action, lead)
    earlier = earlier_answers.find(project, reviewer, same)
    assert (earlier.answer.written_text, earlier.overruled, teams()) == (FINAL, False, [FINAL])


@pytest.mark.parametrize("later", ["split", "merge", "review"])
@pytest.mark.parametrize("kind", ["replace", "reopen", "flag"])
def test_undoing_leaves_what_was_repaired_or_reviewed_since(project, reviewer, colleague, lead, kind, later):
    set_process(project, overlap=0)
    first, *_others, last = sentences = add_texts(project, SPOKEN, "他也溜达。", "都去溜达。")
    work(project, reviewer, lambda state: answer(state.sentence.spoken_text))
    action = act(project, lead, sentences, kind, **STROLL, comment="看看")
    if later == "split":
        sentence_repairs.correct_or_split(project, lead, first.pk, SPOKEN.replace("，", "。\n"), "")
    elif later == "merge":
        sentence_repairs.merge(project, lead, first.pk, True)
    else:
        if kind == "replace":
            lead_actions.reopen_locked(project, lead, [fresh(first)])
        review(project, colleague, first, "新的。")
    before = [(state.pk, state.status, state.final_id) for state in states(project)[:-2]]
    assert first.pk in actions.changed_since(action)
    undo(action, lead)
    assert [(state.pk, state.status, state.final_id) for state in states(project)[:-2]] == before
    assert (results(action)[first.pk], results(action)[last.pk]) == ("kept", "undone")
    assert fresh(last).final.author == reviewer


def test_undoing_a_relabelling_follows_a_merge_of_labels(project, accepted, lead):
    ids = {code: label.id for code, label in project.scheme.by_code.items()}
    action = act(project, lead, [accepted], "relabel", old_label=ids["4"], new_label=ids["3"])
    label_changes.merge(project, ids["4"], ids["2"])
    undo(action, lead)
    (row,) = dump.rows(project)
    assert row["final"]["error_type"] == [2] and not row["final"]["in_bulk"]


@pytest.mark.parametrize("process", [{"overlap": 100, "blind": 100}, {"overlap": 0, "second_round": 100}])
def test_a_reopening_is_undone_although_a_reviewer_has_been_given_its_run(project, reviewer, colleague, lead, process):
    set_process(project, **process)
    rows = [{"document": "a", "text": SPOKEN, "ref": FINAL, "labels": [4], "annotator": "kai"}]
    (state,) = add_rows(project, rows)
    action = act(project, lead, [state], "reopen")
    assert next_state(project, reviewer) == state and actions.changed_since(action) == []
    undo(action, lead)
    now = fresh(state)
    assert (now.final_id, now.wanted, now.second_round, now.blind) == (state.final_id, 1, False, False)
    assert next_state(project, reviewer) is None


def test_undoing_a_reopening_brings_back_no_second_round_that_was_waived(project, reviewer, lead):
    set_process(project, overlap=0, second_round=100)
    (state,) = add_texts(project, SPOKEN)
    work(project, reviewer, lambda _state: answer(FINAL, 4))
    action = act(project, lead, [state], "reopen")
    lead_actions.waive(project, [state.sentence.document_id])
    undo(action, lead)
    assert fresh(state).status == "final"


def test_a_sentence_that_was_repaired_after_the_preview_is_listed_as_left_alone(project, lead, signed_in):
    first, second = add_texts(project, SPOKEN, "他把存折藏在米缸里。")
    action = previewed(project, lead, [first, second], "exclude", exclusion_reason="sensitive")
    repaired = sentence_repairs.correct_or_split(project, lead, first.pk, SPOKEN.replace("千", "干"), "")
    apply(action)
    page = signed_in(lead).get(f"/projects/talks/sentences/actions/{action.pk}/", {"list": "skipped"})
    assert [row.pk for row in page.context["rows"]] == [repaired.pk]


def test_an_accepted_answer_that_a_change_in_bulk_did_not_touch_is_still_reused(project, accepted, colleague, lead):
    same = add_texts(project, SPOKEN, document="later")[-1]
    act(project, lead, [accepted], "replace", find="我们去", replacement="我们都去")
    earlier = earlier_answers.find(project, colleague, same)
    assert (earlier.answer.written_text, earlier.overruled) == (OTHER, False)


def test_a_change_in_bulk_is_marked_among_the_finals_like_a_ruling(project, accepted, senior, lead, signed_in):
    same = add_texts(project, SPOKEN, document="later")[-1]
    review(project, lead, same, SPOKEN)
    act(project, lead, [same], "replace", **STROLL)
    page = words(signed_in(senior).get(reverse("similar-finals", args=[project.name, accepted.pk])))
    assert f"{lead} · many at once" in page and f"{lead} · ruling" not in page
