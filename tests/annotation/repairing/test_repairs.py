import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation import gate
from annotation.repairing import sentence_repairs
from annotation.reviewing import adjudication, exclusions, queue
from annotation.sentences import drafts, dump, progress
from annotation.text.carry_answers import carried
from corpus.base.errors import Refusal
from corpus.text.records import AppliedLabel
from tests.scenes import (
    add_rows,
    add_texts,
    answer,
    draft,
    field,
    fresh,
    interview,
    next_state,
    review,
    screen,
    states,
    words,
)


def rows(project):
    return [
        (r["position"], r["spoken_text"], r["status"], r["draft"] and r["draft"]["written_text"])
        for r in dump.rows(project)
    ]


def test_a_repaired_sentence_returns_with_its_old_answer_and_history(span_project, admin, signed_in):
    project = span_project
    state, after = add_texts(project, "他那个来", "后来呢我就走了")
    review(project, admin, state, "他来", AppliedLabel("filler", 1, 3))
    sentence_repairs.correct_or_split(project, admin, state.pk, "他们那个来", "")
    first = next(dump.rows(project))
    assert (first["status"], first["final"], first["draft"]["written_text"]) == ("open", None, "他们来")
    assert first["draft"]["spans"] == [{"label": "filler", "start": 2, "end": 4}]
    assert next_state(project, admin).sentence.spoken_text == "他们那个来"
    sentence_repairs.correct_or_split(project, admin, after.pk, "后来呢\n我就走了", "")
    new, _second, third = states(project)
    assert [row[:2] for row in rows(project)] == [(1, "他们那个来"), (2, "后来呢"), (3, "我就走了")]
    assert (
        gate.context_for(project, admin, new).text == "他们那个来后来呢我就走了" and third.sentence.document.size == 3
    )
    history = words(signed_in(admin).get(f"/projects/spans/sentences/{new.pk}/"))
    assert "ada · review" in history and "ada repaired the transcript" in history and "Before: 他那个来" in history
    queue.hand_back(project, admin)
    draft(project, again=True)
    assert [fresh(state).draft.drafter for state in (new, third)] == ["repair", "rules"]


def test_a_split_and_a_merge_carry_the_rewrite_along(project, reviewer):
    first, _last = add_rows(
        project, [{"text": "嗯我来了，他他走了。", "ref": "我来了，他走了。", "labels": 4}, {"text": "完了。"}]
    )
    sentence_repairs.correct_or_split(project, reviewer, first.pk, "嗯我来了。\r\n他他走了。", "")
    assert rows(project) == [
        (1, "嗯我来了。", "open", "我来了。"),
        (2, "他他走了。", "open", "他走了。"),
        (3, "完了。", "open", None),
    ]
    sentence_repairs.merge(project, reviewer, states(project)[2].pk, with_next=False)
    assert rows(project)[1:] == [(2, "他他走了，完了。", "open", "他走了，完了。")]


def half_drafted(project, *texts):
    """All but the last sentence have a drafter's draft, as while a job is at work."""
    drafted = add_texts(project, *texts)[:-1]
    results = [drafts.DraftResult(state.pk, answer(state.sentence.spoken_text.lstrip("嗯"), 4)) for state in drafted]
    drafts.store(project, 1, "llm", "a-model", results)
    return drafted


@pytest.mark.parametrize("repaired_before", [False, True])
def test_a_draft_merged_with_an_undrafted_sentence_leaves_the_whole_to_a_job(project, reviewer, repaired_before):
    (first,) = half_drafted(project, "嗯我来了。", "嗯他走了。")
    if repaired_before:
        first = sentence_repairs.correct_or_split(project, reviewer, first.pk, "嗯我来啦。", "")
        assert fresh(first).draft.drafter == "repair"
    merged = sentence_repairs.merge(project, reviewer, first.pk, with_next=True)
    assert fresh(merged).draft is None and progress.of_project(project).counts["undrafted"] == 1
    assert draft(project).succeeded == 1
    assert fresh(merged).draft.drafter == "rules" and "嗯" not in fresh(merged).draft.written_text


def test_a_review_survives_merges_with_drafted_and_undrafted_sentences(project, reviewer):
    first, second = half_drafted(project, "嗯我来了。", "嗯他走了。", "完了。")
    review(project, reviewer, second, "客人走了。", 3)
    merged = sentence_repairs.merge(project, reviewer, first.pk, with_next=True)
    assert not drafts.needing_drafts(project, again=True).filter(pk=merged.pk).exists()
    sentence_repairs.merge(project, reviewer, merged.pk, with_next=True)
    assert rows(project) == [(1, "嗯我来了，嗯他走了，完了。", "open", "我来了，客人走了，完了。")]


def test_a_change_of_speaker_keeps_the_review(project, reviewer):
    (state,) = add_texts(project, "好。")
    review(project, reviewer, state, "好。")
    sentence_repairs.correct_or_split(project, reviewer, state.pk, "好。", "王奶奶")
    assert [(row["speaker"], row["status"]) for row in dump.rows(project)] == [("王奶奶", "final")]


def test_an_imported_context_stops_quoting_the_old_text(project, reviewer):
    first, second = add_rows(project, [{"text": text, "context": "错字。好。"} for text in ("错字。", "好。")])
    sentence_repairs.correct_or_split(project, reviewer, first.pk, "对字。", "")
    assert gate.context_for(project, reviewer, fresh(second)).text == "对字。好。"


def test_what_cannot_be_repaired_is_refused(project, reviewer, senior):
    first, secret, ruled = add_rows(project, interview("a", 3))
    exclusions.exclude(project, senior, secret.pk, "sensitive")
    adjudication.rule(project, senior, screen(ruled), answer("定稿。"))
    before = rows(project)
    for message, attempt in {
        "no sentence on that side": lambda: sentence_repairs.merge(project, reviewer, first.pk, with_next=False),
        "excluded sentence": lambda: sentence_repairs.merge(project, reviewer, first.pk, with_next=True),
        "Only a senior": lambda: sentence_repairs.correct_or_split(project, reviewer, ruled.pk, "别的", ""),
        "exclude it instead": lambda: sentence_repairs.correct_or_split(project, reviewer, first.pk, " \n", ""),
    }.items():
        with pytest.raises(Refusal, match=message):
            attempt()
    assert rows(project) == before


def test_a_late_save_on_a_replaced_sentence_gets_a_conflict_with_its_text(project, reviewer, senior, signed_in):
    (state,) = add_rows(project, interview("a", 1))
    client = signed_in(reviewer)
    ticket = field(client.get("/projects/talks/review/"), "ticket")
    signed_in(senior).post(f"/projects/talks/sentences/{state.pk}/", {"action": "repair", "spoken_text": "改过的。"})
    late = client.post("/projects/talks/review/save/", {"ticket": ticket, "written_text": "迟到的。"})
    assert late.status_code == 409 and "has been replaced, so your answer was not saved. You wrote: 迟到的。" in words(
        late
    )


TEXT = st.text("我他那个来，", min_size=1, max_size=8)


@given(TEXT, TEXT, st.lists(TEXT, min_size=1, max_size=3), st.data())
def test_carried_answers_are_never_empty_and_their_spans_stay_inside(spoken, written, new, data):
    start = data.draw(st.integers(0, len(spoken)))
    old = answer(written, AppliedLabel("x", start, data.draw(st.integers(start, len(spoken)))))
    for text, result in zip(new, carried([(spoken, old)], new), strict=True):
        assert result.written_text and all(0 <= applied.start <= applied.end <= len(text) for applied in result.labels)
