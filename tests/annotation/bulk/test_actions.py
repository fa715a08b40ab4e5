import pytest

from annotation import gate
from annotation.bulk import actions, steering
from annotation.documents import metadata
from annotation.models import Annotation, Exclusion, Notice, Slot
from annotation.repairing import sentence_repairs
from annotation.reviewing import adjudication, discussion, examples, exclusions, gold, lead_actions, reviews, sampling
from annotation.reviewing.explanations import Explanation
from annotation.sentences import label_changes
from annotation.sentences import states as histories
from corpus.base.errors import Conflict, Refusal
from corpus.projects.projects import create_project
from corpus.text import schemes
from corpus.text.records import AppliedLabel
from evaluation.agreement import ratings, reviewer_stats
from evaluation.dashboards.figures import OVERVIEW
from evaluation.releases.contents import ReleaseOptions
from evaluation.statistics import glossary_offers
from tests.bulk import act, apply, previewed, results, undo
from tests.scenes import (
    add_rows,
    add_texts,
    answer,
    fresh,
    interview,
    load,
    next_state,
    release_of,
    review,
    screen,
    set_process,
    states,
    work,
)

STATE_FIELDS = ["status", "final_id", "flag_id", "exclusion_id", "passes", "wanted", "set_aside_up_to", "blind"]


def label_id(project, code):
    return project.scheme.by_code[code].id


def fields_for(kind, project, user):
    return {
        "exclude": {"exclusion_reason": "incomplete"},
        "assign": {"assignee": user.pk},
        "flag": {"comment": "再看看"},
        "relabel": {"old_label": label_id(project, "4"), "new_label": label_id(project, "3")},
        "replace": {"find": "句", "replacement": "段"},
    }.get(kind, {})


@pytest.fixture
def mixed(project, reviewer, colleague, senior):
    """Two agreed finals, a ruled one, a dispute, one that waits for its second review, and two unreviewed ones."""
    set_process(project, overlap=100, blind=0)
    add_rows(project, interview("甲", 5))
    work(project, reviewer, lambda state: answer(f"甲第{state.sentence.position}句。", 4))
    texts = iter(["甲第1句。", "甲第2句。", "这是第3句。", "这是第4句。"])
    work(project, colleague, lambda state: answer(next(texts), 4), most=4)
    adjudication.rule(project, senior, screen(states(project)[2]), answer("甲第3句。", 4))
    set_process(project, overlap=0)
    return add_rows(project, interview("乙", 2))


def snapshot(project):
    rows = [[getattr(state, name) for name in STATE_FIELDS] + [state.peers_hidden] for state in states(project)]
    passes = [sorted(state.review_passes.values_list("user", "slot")) for state in states(project)]
    return rows, passes, list(Slot.objects.order_by("pk").values_list("assignee"))


def figures(project):
    return ratings.items_of(project), reviewer_stats.reviewers(project), set(OVERVIEW.compute(project).finals.authors)


def final_of(project, state):
    state = fresh(state)
    return next(given for row, given in histories.history_of(state.pk, project.scheme) if row.pk == state.final_id)


@pytest.mark.parametrize(
    ("kind", "changed"),
    [
        ("exclude", range(7)),
        ("reopen", range(4)),
        ("assign", [5, 6]),
        ("flag", range(7)),
        ("relabel", range(3)),
        ("replace", range(3)),
    ],
)
def test_an_action_changes_what_it_previewed_once_and_undoing_puts_all_back(
    project, mixed, lead, admin, reviewer, monkeypatch, kind, changed
):
    before = snapshot(project), figures(project), reviewer_stats.drafters(project)
    monkeypatch.setattr(actions.OPERATIONS[kind] if kind != "exclude" else steering.Exclude, "batch_size", 2)
    action = previewed(project, lead, mixed, kind, **fields_for(kind, project, reviewer))
    expected = [mixed[index].pk for index in changed]
    assert actions.planned_ids(action) == expected and snapshot(project) == before[0]
    assert sum(action.passed_over.values()) == len(mixed) - len(expected)
    second_tab = type(action).objects.get(pk=action.pk)
    apply(action)
    after = snapshot(project), Annotation.unfiltered.count(), Exclusion.objects.count()
    assert results(action) == dict.fromkeys(expected, "made") and after[0] != before[0]
    apply(second_tab)
    assert (snapshot(project), Annotation.unfiltered.count(), Exclusion.objects.count()) == after

    undo(action, admin)
    undo(second_tab, lead)
    assert (snapshot(project), figures(project), reviewer_stats.drafters(project)) == before
    assert results(action) == dict.fromkeys(expected, "undone") and second_tab.undone_by == admin
    assert not Notice.objects.exists()
    with pytest.raises(Conflict, match="has been undone"):
        apply(second_tab)


def test_actions_on_the_same_sentences_are_undone_last_to_first(project, mixed, lead, reviewer):
    before = snapshot(project)
    order = ["replace", "relabel", "reopen", "assign", "flag", "exclude"]
    done = [act(project, lead, mixed, kind, **fields_for(kind, project, reviewer)) for kind in order]
    assert actions.changed_since(done[0]) == [state.pk for state in mixed[:3]]
    for action in reversed(done):
        undo(action, lead)
        assert set(results(action).values()) == {"undone"}
    assert snapshot(project) == before


@pytest.mark.parametrize("kind", ["exclude", "reopen", "flag", "relabel", "replace"])
def test_work_after_the_preview_or_after_the_action_is_left_alone(project, mixed, lead, senior, reviewer, kind):
    first, second, third = mixed[:3]
    action = previewed(project, lead, mixed[:3], kind, **fields_for(kind, project, reviewer))
    adjudication.rule(project, senior, screen(first), answer("新的第1句。", 4))
    apply(action)
    assert final_of(project, first) == answer("新的第1句。", 4) and action.skipped_count == 1
    exclusions.exclude(project, reviewer, second.pk, "sensitive")
    assert actions.changed_since(action) == [second.pk]
    undo(action, lead)
    assert results(action) == {first.pk: "skipped", second.pk: "kept", third.pk: "undone"}
    assert fresh(second).exclusion.reason == "sensitive" and fresh(third).final_id == third.final_id


def test_two_leads_with_the_same_preview_change_each_sentence_once(project, mixed, lead, admin):
    one, other = (previewed(project, user, mixed, "replace", find="句", replacement="句句子") for user in (lead, admin))
    apply(one)
    assert apply(other).skipped_count == 3 and final_of(project, mixed[0]).written_text == "甲第1句句子。"


def test_an_action_that_stopped_halfway_is_continued_or_undone(project, mixed, lead, monkeypatch):
    monkeypatch.setattr(steering.Exclude, "batch_size", 3)
    before = snapshot(project)
    action = previewed(project, lead, mixed, "exclude", exclusion_reason="filler")
    actions.start(action)
    for count in (3, 6):
        assert not actions.advance(action, seconds=0)
        assert Exclusion.objects.count() == action.reached_count == count
    still_running = type(action).objects.get(pk=action.pk)
    undo(action, lead)
    assert actions.advance(still_running) and snapshot(project) == before


def test_a_change_in_bulk_is_no_review_and_overturns_nobody(project, mixed, lead, reviewer):
    before = figures(project)
    assert [row["overturned_n"] for row in before[1]] == [1, 1]
    for kind in ("replace", "relabel"):
        act(project, lead, mixed, kind, **fields_for(kind, project, reviewer))
    assert final_of(project, mixed[0]) == answer("甲第1段。", 3) and figures(project) == before
    (drafter,) = OVERVIEW.compute(project).drafts.drafters
    assert drafter.tally.outcomes == [0, 0, 3]
    card = (release_of(project, options=ReleaseOptions(by_sentence=True)).folder / "README.md").read_text()
    lines = {" ".join(line.split()) for line in card.splitlines()}
    assert "| Decided by a senior's ruling | 1 | 33.33% |" in lines
    assert "| Changed afterwards by a lead, many at once, and not reviewed again | 3 | 100.00% |" in lines
    assert "Accounts that reviewed: 3." in card and "untouched drafts: 0 of 3" in card
    with pytest.raises(Conflict, match="has a ruling"):
        review(project, reviewer, mixed[0], "旧页面上的。")


def test_one_replacement_is_not_offered_to_the_glossary_as_a_habit(project, lead):
    rows = [
        {"document": "d", "spoken_text": f"我们去溜达了{n}回。", "written_text": f"我们去溜达了{n}回。"}
        for n in range(9)
    ]
    finals = add_rows(project, rows, as_final=True)
    act(project, lead, finals, "replace", find="溜达", replacement="散步")
    assert not final_of(project, finals[0]).labelled and glossary_offers.find(project) == []
    assert previewed(project, lead, finals, "relabel", new_label=label_id(project, "1")).passed_over == {
        "unlabelled": 9
    }


def test_the_full_format_carries_changes_in_bulk_and_their_undoing(project, mixed, lead, admin):
    act(project, lead, mixed[:1], "replace", find="句", replacement="段")
    undo(act(project, lead, mixed, "replace", find="甲", replacement="丁"), admin)
    undo(act(project, lead, mixed, "reopen"), admin)
    release = release_of(project, options=ReleaseOptions(["full"], by_sentence=True, hide_peers=True))
    copy = create_project("copy", schemes.shipped("coas2w"))
    load(copy, {"full.jsonl": next(release.folder.rglob("full.jsonl")).read_bytes()})
    first, second, *_rest = states(copy)
    assert (first.final.written_text, first.final.in_bulk, first.final.parent.kind) == ("甲第1段。", True, "review")
    assert (second.final.written_text, second.final.in_bulk) == ("甲第2句。", False)
    undone = second.sentence.annotations.get(in_bulk=True)
    assert undone.undone_by == second.sentence.reopenings.get().undone_by not in (None, undone.author)


@pytest.mark.parametrize("kind", ["exclude", "reopen", "flag", "relabel", "replace"])
def test_gold_and_the_guidelines_examples_are_passed_over(project, mixed, lead, senior, kind):
    gold.choose(project, senior, mixed[0].pk, Explanation(""))
    examples.add(project, senior, mixed[1], Explanation(""))
    action = previewed(project, lead, mixed[:2], kind, **fields_for(kind, project, lead))
    assert (action.planned_count, action.passed_over) == (0, {"gold": 1, "example": 1})


def test_a_change_that_has_since_become_gold_or_an_example_is_not_undone(project, mixed, lead, senior):
    action = act(project, lead, mixed, "replace", find="句", replacement="段")
    gold.choose(project, senior, mixed[0].pk, Explanation(""))
    examples.add(project, senior, mixed[1], Explanation(""))
    undo(action, lead)
    assert list(results(action).values()) == ["kept", "kept", "undone"]


def test_a_typo_fix_keeps_a_change_in_bulk_and_revives_no_undone_one(project, lead, reviewer):
    (state,) = add_texts(project, "嗯我们那时候千了很多活。")
    review(project, reviewer, state, "我们那时候千了很多活。")
    action = act(project, lead, [state], "replace", find="那时候", replacement="当时")
    undo(act(project, lead, [state], "replace", find="很多", replacement="许多"), lead)
    sentence_repairs.correct_or_split(project, lead, state.pk, "嗯我们那时候干了很多活。", "")
    undo(action, lead)
    (repaired,) = states(project)
    assert results(action) == {state.pk: "kept"}
    assert (repaired.final.written_text, repaired.final.parent.author) == ("我们当时干了很多活。", reviewer)


def test_replacing_takes_the_ticked_hits_and_checks_the_result(project, lead):
    texts = ["他说他有3个。", "他", "他们来了。", "他走了。"]
    finals = add_rows(project, [{"spoken_text": text, "written_text": text} for text in texts], as_final=True)
    assert previewed(project, lead, finals, "replace", find="他").passed_over == {"invalid": 1}
    action = previewed(project, lead, finals, "replace", find="他", replacement="他们")
    apply(action, [f"{finals[0].pk}:0", f"{finals[3].pk}:0"])
    assert [state.final.written_text for state in states(project)] == ["他说他们有3个。", "他们", *texts[2:]]
    assert action.skipped_count == 0
    with pytest.raises(Conflict, match="other ticks"):
        apply(action)
    act(project, lead, finals, "replace", find=r"(\d)个", replacement=r"\g<1>0个", is_regex="on")
    final = fresh(finals[0]).final
    assert final.written_text == "他说他们有30个。" and final.alerts.filter(kind="number").exists()


def test_relabelling_keeps_spans_and_notes_and_follows_no_merge_after_the_preview(span_project, admin):
    project = span_project
    (state,) = add_texts(project, "那个那个很好")
    reviews.save_review(project, admin, screen(state), answer("很好", AppliedLabel("filler", 0, 4, "口头禅")))
    filler, repeat, redundant = (label_id(project, code) for code in ("filler", "r_type", "redundant"))
    with pytest.raises(Refusal, match="spans"):
        previewed(project, admin, [state], "relabel", new_label=repeat)
    act(project, admin, [state], "relabel", old_label=filler, new_label=repeat)
    (label,) = final_of(project, state).labels
    assert (label, label.note) == (AppliedLabel("r_type", 0, 4), "口头禅")
    action = previewed(project, admin, [state], "relabel", old_label=repeat, new_label=filler)
    label_changes.merge(project, filler, redundant)
    assert apply(action).skipped_count == 1


def test_assigning_gives_whole_runs_to_someone_who_is_still_a_member(project, lead, reviewer, colleague, monkeypatch):
    monkeypatch.setattr(steering, "RUNS_AT_ONCE", 1)
    sentences = add_rows(project, [*interview("甲", 3), *interview("乙", 3)])
    assert next_state(project, colleague) == sentences[0]
    action = act(project, lead, sentences[1:5], "assign", assignee=reviewer.pk)
    assert list(results(action).values()) == ["made"] * 4
    assert next_state(project, colleague) is None and next_state(project, reviewer) == sentences[0]
    late = previewed(project, lead, sentences, "assign", assignee=colleague.pk)
    lead_actions.remove_member(colleague.memberships.get())
    with pytest.raises(Conflict, match="no longer in the project"):
        apply(late)


@pytest.mark.parametrize("kind", ["exclude", "flag"])
def test_undone_actions_leave_sentences_free_for_samples_and_independent_review(project, lead, reviewer, kind):
    sentences = add_rows(project, interview("甲", 4))
    undo(act(project, lead, sentences, kind, **fields_for(kind, project, lead)), lead)
    assert sampling.draw(project, None, sampling.SampleDesign(1), sampling.current(project, None).stamp) == (3, 0)
    assert review(project, reviewer, next_state(project, reviewer), "好。").independent


def test_a_flag_with_a_reply_is_not_undone(project, mixed, lead, senior):
    action = act(project, lead, mixed[:2], "flag", comment="再看看")
    assert discussion.unread(project, senior).count() == 2
    discussion.reply(project, senior, fresh(mixed[0]).flag, "是有问题")
    undo(action, lead)
    assert [fresh(state).status for state in mixed[:2]] == ["flagged", "final"]


def test_withholding_takes_copies_along_whatever_has_happened_since(project, lead, senior):
    secret = "我那年在县城替人顶过一桩官司。"
    for name in "甲乙丙":
        sentences = add_texts(project, secret, f"{name}说今天天气好。", document=name)
    first, other, second, _other, _third, _last = sentences
    action = previewed(project, lead, [first, second], "exclude", exclusion_reason="sensitive")
    review(project, senior, first, "改写。")
    apply(action)
    assert gate.sentences(project).count() == 3 and set(results(action).values()) == {"made"}
    assert fresh(second).exclusion.original is None
    review(project, senior, other, "天气好。")
    quoting = previewed(project, lead, [other], "replace", find="天气好。", replacement=secret)
    assert quoting.passed_over == {"quotes_withheld": 1}
    undo(action, lead)
    assert gate.sentences(project).count() == 6 and fresh(first).status == "final"


def test_a_document_whose_consent_is_withdrawn_is_neither_changed_nor_put_back(project, mixed, lead):
    done = act(project, lead, mixed[:1], "reopen")
    waiting = previewed(project, lead, mixed[1:2], "reopen")
    metadata.describe(mixed[0].sentence.document, {"consent": "withdrawn"})
    undo(done, lead)
    assert results(done) == {mixed[0].pk: "kept"} and apply(waiting).skipped_count == 1


def test_an_action_past_its_limit_is_refused(project, mixed, lead, monkeypatch):
    monkeypatch.setattr(steering.RaiseFlags, "most_sentences", 6)
    with pytest.raises(Refusal, match="at most 6 sentences"):
        previewed(project, lead, mixed, "flag", comment="？")
    assert not project.bulk_actions.exists()


@pytest.mark.parametrize("kind", ["exclude", "reopen"])
def test_the_number_of_queries_does_not_grow_with_a_batch(project, lead, django_assert_max_num_queries, kind):
    finals = add_rows(project, interview("甲", 60), as_final=True)
    with django_assert_max_num_queries(85):
        action = act(project, lead, finals, kind, **fields_for(kind, project, lead))
        undo(action, lead)
    assert list(results(action).values()) == ["undone"] * 60


@pytest.mark.parametrize("reason", ["filler", "sensitive"])
def test_undoing_an_exclusion_keeps_an_interviewers_sentence_that_a_senior_had_restored(project, lead, senior, reason):
    restored, other = add_rows(project, [row | {"role": "interviewer"} for row in interview("a", 2)])
    first = act(project, lead, [other], "exclude", exclusion_reason=reason)
    set_process(project, subject_only=True)
    exclusions.bring_back(project, senior, restored.pk)
    undo(act(project, lead, [restored], "exclude", exclusion_reason=reason), lead)
    undo(first, lead)
    assert (fresh(restored).status, fresh(other).exclusion.reason) == ("open", "context_only")
