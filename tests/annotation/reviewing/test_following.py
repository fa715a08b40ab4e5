"""A change carries through to what was built on it, and people can find their own work."""

import pytest
from django.urls import reverse

from annotation import gate
from annotation.repairing import lineage, sentence_repairs
from annotation.reviewing import discussion, examples, gold, lead_actions
from annotation.reviewing.explanations import Explanation
from annotation.sentences import dump, label_changes
from annotation.text.carry_answers import carried
from annotation.text.checks import Case, alerts_for
from corpus.base.errors import Conflict, Refusal
from corpus.projects import guidelines
from corpus.text.context import Context
from corpus.text.records import Answer, AppliedLabel
from evaluation.agreement.ratings import items_of
from llm_jobs.engine import jobs
from tests.scenes import (
    add_rows,
    add_texts,
    answer,
    draft,
    fresh,
    interview,
    next_state,
    review,
    screen,
    set_process,
    states,
    words,
    work,
)

HOME = "/projects/talks"
TYPO = [{"text": "嗯我在地里千活。", "ref": "我在地里千活。", "labels": [4]}]


@pytest.mark.parametrize(
    ("spoken", "written", "new", "expected"),
    [
        ("嗯我在地里千活。", "我在地里千活。", ["嗯我在地里干活。"], ["我在地里干活。"]),
        ("嗯我在地里千活。", "我在地里干活。", ["嗯我在地里干活。"], ["我在地里干活。"]),
        ("嗯我在地里千活。", "我务农。", ["嗯我在地里干活。"], ["我务农。"]),
        ("千活呢我每天都在地里。", "我每天都在地里千活。", ["干活呢我每天都在地里。"], ["我每天都在地里干活。"]),
        ("千活挣了一千块。", "千活挣了一千元。", ["干活挣了一千块。"], ["干活挣了一千元。"]),
        ("嗯那会儿千活。", "当年挣了一千块。", ["嗯那会儿干活。"], ["当年挣了一千块。"]),
        ("他来了。", "他们来了。", ["他们来了。"], ["他们来了。"]),
        ("你来了啊，嗯坐吧。", "你来了，请坐。", ["你来了啊？", "嗯坐吧。"], ["你来了？", "请坐。"]),
        ("我来了，他走了。", "我来了，他走了。", ["我来了，", "他走了。"], ["我来了。", "他走了。"]),
    ],
)
def test_a_repair_reaches_what_the_rewrite_had_copied_and_nothing_else(spoken, written, new, expected):
    assert [one.written_text for one in carried([(spoken, Answer(written))], new)] == expected


def test_a_typo_voids_nobodys_review_and_keeps_gold_an_example_and_agreement(
    project, reviewer, colleague, senior, signed_in
):
    set_process(project, overlap=100, blind=0)
    (old,) = add_rows(project, TYPO)
    for user in (reviewer, colleague):
        work(project, user, lambda _state: answer("我在地里千活。", AppliedLabel("4", note="语气词")))
    gold.choose(project, senior, old.pk, Explanation(""))
    examples.add(project, senior, old, Explanation("删去嗯"))
    page = signed_in(senior).post(
        f"{HOME}/sentences/{old.pk}/", {"action": "repair", "spoken_text": "嗯我在地里干活。"}, follow=True
    )
    assert "The answers are corrected too, and are kept." in page.text and words(page).count("kai · review") == 1
    (new,) = states(project)
    assert (new.status, new.final.written_text, new.final.author, new.final.outcome) == (
        "final",
        "我在地里干活。",
        colleague,
        "accepted",
    )
    assert new.final.shown_draft == new.draft and new.draft.written_text == "我在地里干活。" and new.sentence.gold
    assert new.final.labels.get().note == "语气词" and [len(item.ratings) for item in items_of(project)] == [2]
    assert examples.for_model(project, guidelines.current(project).text).endswith("删去嗯")


def test_a_typo_in_the_middle_of_an_overlap_asks_nobody_twice_and_reveals_no_peers(
    project, reviewer, colleague, signed_in
):
    set_process(project, overlap=100)
    (old,) = add_rows(project, TYPO)
    work(project, reviewer, lambda _state: answer("本人在地里千活。"))
    next_state(project, colleague)
    new = sentence_repairs.correct_or_split(project, colleague, old.pk, "嗯我在地里干活。", "")
    assert "本人" not in signed_in(colleague).get(f"{HOME}/sentences/{new.pk}/").text and not next_state(
        project, reviewer
    )
    work(project, colleague, lambda _state: answer("本人在地里干活。"))
    assert states(project)[0].status == "final"


def test_an_answer_that_reworded_the_typo_returns_and_the_end_of_gold_is_said(project, reviewer, senior, signed_in):
    (old,) = add_rows(project, TYPO)
    review(project, reviewer, old, "我在地里生活。")
    gold.choose(project, senior, old.pk, Explanation(""))
    client, address = signed_in(senior), f"{HOME}/sentences/{old.pk}/"
    page = client.post(address, {"action": "repair", "spoken_text": "嗯我在地里干活。"}, follow=True)
    assert (
        "The sentence returns for review, and is no longer gold." in page.text and states(project)[0].status == "open"
    )
    sentence_repairs.correct_or_split(project, senior, states(project)[0].pk, "嗯我在地里\n干活。", "")
    assert client.get(address).url == f"{HOME}/sentences/{states(project)[0].pk}/"


def test_only_a_senior_merges_away_a_colleagues_review(project, reviewer, colleague, senior):
    first, second = add_texts(project, "我来了。", "他走了。")
    review(project, colleague, first, "我来了。")
    with pytest.raises(Refusal, match="only a senior can merge"):
        sentence_repairs.merge(project, reviewer, second.pk, with_next=False)
    assert "The sentence returns for review" in lineage.outcome(
        sentence_repairs.merge(project, senior, second.pk, with_next=False).pk
    )


def test_nothing_but_a_ruling_changes_a_gold_answer(project, reviewer, senior, lead):
    (state,) = add_texts(project, "嗯好。")
    first = review(project, reviewer, state, "好。")
    gold.choose(project, senior, state.pk, Explanation(""))
    with pytest.raises(Conflict, match="made this sentence gold"):
        review(project, reviewer, state, "很好。", parent=first)
    documents = [state.sentence.document_id]
    assert (lead_actions.add_overlap(project, documents), lead_actions.reopen(project, lead, documents)) == (0, 0)
    assert fresh(state).final == first


def test_merging_two_labels_keeps_both_notes(project, reviewer, signed_in):
    (state,) = add_texts(project, "嗯好。")
    review(project, reviewer, state, "好。", AppliedLabel("1", note="缺主语"), AppliedLabel("4", note="有嗯"))
    label_changes.merge(project, project.scheme.by_code["1"].id, project.scheme.by_code["4"].id)
    assert "缺主语；有嗯" in signed_in(reviewer).get(f"{HOME}/sentences/{state.pk}/").text
    with pytest.raises(Refusal, match="A merged label still has the code 1"):
        label_changes.save(project, None, {"code": "1", "name_zh": "新的"})


def test_a_group_that_loses_its_labels_is_not_offered_as_one(span_project):
    ids = {label.code: label.id for label in span_project.scheme.labels}
    for code in ("filler", "r_type"):
        label_changes.merge(span_project, ids[code], ids["redundant"])
    assert "disfluency" not in [label.code for label in span_project.scheme.leaves]
    for retired in (False, True):
        label_changes.retire(span_project, ids["disfluency"], retired)
        assert span_project.labels.get(code="disfluency").retired == retired


def test_turning_drafts_on_again_brings_them_back_to_a_begun_run_unless_it_is_blind(project, reviewer, colleague):
    add_rows(project, interview("a", 2) + interview("b", 2))
    next_state(project, reviewer)
    set_process(project, overlap=100, blind=100)
    next_state(project, colleague)
    for drafts in (False, True):
        set_process(project, drafts=drafts)
    assert [state.blind for state in states(project)] == [False, False, True, True]


def test_in_an_overlap_a_reviewer_finds_their_own_answer_and_nobody_else_does(project, reviewer, colleague, signed_in):
    set_process(project, overlap=100, blind=100)
    add_rows(project, interview("a", 1))
    work(project, reviewer, lambda _state: answer("我自己的话。", 1))
    for query in ({}, {"q": "自己"}, {"label": "1"}, {"reviewer": reviewer.pk}):
        found = [
            "我自己的话" in words(signed_in(user).get(f"{HOME}/sentences/", query)) for user in (reviewer, colleague)
        ]
        assert found == [True, False]
    assert "0 of 1" in words(signed_in(colleague).get(f"{HOME}/sentences/", {"q": "自己"}))


def test_a_search_takes_a_labels_whole_name_and_says_so(project, reviewer, signed_in):
    add_rows(project, [{"text": "来了。", "ref": "他来了。", "labels": [1]}, {"text": "他家成分不好。"}])
    by_text, by_label = (words(signed_in(reviewer).get(f"{HOME}/sentences/", {"q": q})) for q in ("成分", "成分缺失"))
    assert "1 of 2" in by_text and "他家成分" in by_text and "found by its label" not in by_text
    assert "1 of 2" in by_label and "他来了。 Constituent omission found by its label" in by_label


@pytest.mark.parametrize("where", ["withdrawn flag", "spot check"])
def test_whoever_flagged_reads_the_seniors_reply(project, reviewer, colleague, senior, signed_in, where):
    (state,) = add_rows(project, interview("a", 1))
    if where == "spot check":
        review(project, senior, state, "金标准的话。")
        gold.choose(project, senior, state.pk, Explanation(""))
    discussion.raise_flag(project, reviewer, screen(state), "这句怎么改")
    discussion.reply(project, senior, state.sentence.flags.get(), "删去语气词即可")
    discussion.withdraw_flag(project, senior, state.pk)
    assert discussion.unread(project, reviewer).count() == 1
    own, other = (signed_in(user).get(f"{HOME}/sentences/{state.pk}/").text for user in (reviewer, colleague))
    assert "删去语气词即可" in own and "金标准的话" not in own and "删去语气词即可" not in other
    assert not discussion.unread(project, reviewer).exists()


def test_a_senior_who_rules_sees_the_finals_around_the_sentence(project, reviewer, colleague, senior):
    first, second = add_rows(project, interview("a", 2))
    review(project, reviewer, first, "定稿的话。")
    assert gate.context_for(project, senior, fresh(second)).before[0].text == "a第1句。"
    discussion.raise_flag(project, reviewer, screen(second), "？")
    shown = [gate.context_for(project, user, fresh(second)).before[0].text for user in (senior, colleague)]
    assert shown == ["定稿的话。", "a第1句。"]


def test_a_list_says_that_it_leaves_out_gold(project, reviewer, senior, signed_in):
    (state,) = add_rows(project, interview("a", 1), as_final=True)
    gold.choose(project, senior, state.pk, Explanation(""))
    assert "have not tried are left out" in signed_in(reviewer).get(f"{HOME}/sentences/", {"stage": "final"}).text


def test_a_count_that_opens_an_empty_page_says_who_it_waits_for(project, reviewer, senior, lead, signed_in):
    set_process(project, overlap=100)
    add_rows(project, [{"document": "a", "text": "嗯有一句"}])
    work(project, reviewer, lambda state: answer("甲"))
    work(project, senior, lambda state: answer("乙"))
    assert "Waiting for another senior: 1." in words(signed_in(senior).get(reverse("adjudicate", args=["talks"])))


def test_a_typo_in_a_reopened_sentence_keeps_its_agreement(project, reviewer, colleague, senior, lead):
    set_process(project, overlap=100, blind=0)
    (old,) = add_rows(project, TYPO)
    for user in (reviewer, colleague):
        work(project, user, lambda _state: answer("我在地里千活。", 4))
    lead_actions.reopen(project, lead, [old.sentence.document_id])
    sentence_repairs.correct_or_split(project, senior, old.pk, "嗯我在地里干活。", "")
    assert states(project)[0].status == "open" and [len(item.ratings) for item in items_of(project)] == [2]


def test_only_a_senior_splits_a_colleagues_final(project, reviewer, colleague, senior):
    (old,) = add_rows(project, TYPO)
    work(project, colleague, lambda _state: answer("我在地里千活。", 4))
    with pytest.raises(Refusal, match="undo a colleague's finished review"):
        sentence_repairs.correct_or_split(project, reviewer, old.pk, "嗯我在地里。\n千活。", "")
    sentence_repairs.correct_or_split(project, senior, old.pk, "嗯我在地里。\n千活。", "")
    assert [state.status for state in states(project)] == ["open"] * 2


def merge_labels(project, code, into):
    label_changes.merge(project, project.scheme.by_code[code].id, project.scheme.by_code[into].id)


def test_an_annotation_with_both_of_two_merged_labels_counts_once(project, reviewer):
    (state,) = add_texts(project, "嗯好。")
    review(project, reviewer, state, "好。", 3, 4)
    merge_labels(project, "4", "3")
    assert label_changes.uses(project) == {"3": 1}


def test_drafts_and_checks_take_a_merged_labels_kind_of_edit_for_the_other_label(project):
    add_texts(project, "嗯，我去年搬过来的。")
    merge_labels(project, "4", "2")
    merge_labels(project, "2", "1")
    draft(project, "rules")
    assert next(dump.rows(project))["draft"]["error_type"] == [1]
    case = Case(Context("嗯我来了。"), answer("我来了。", 1), project.scheme)
    assert case.explains("delete") and case.explains("insert") and not case.explains("replace")
    assert alerts_for(case) == []


def test_a_new_label_whose_group_has_changed_is_not_added_outside_it(span_project):
    group = span_project.scheme.by_code["disfluency"]
    label_changes.save(span_project, group.id, {"code": "fluency", "name_zh": group.name_zh})
    with pytest.raises(Refusal, match="parent label has changed"):
        label_changes.save(span_project, None, {"code": "new", "name_zh": "新的", "parent": "disfluency"})


def test_the_labels_page_says_that_a_running_job_keeps_the_old_labels(project, lead, signed_in):
    def retire(code):
        fields = {"action": "retire", "label": project.scheme.by_code[code].id}
        return words(signed_in(lead).post(f"{HOME}/guideline/labels/", fields, follow=True))

    add_texts(project, "嗯好。")
    assert "running job" not in retire("1")
    jobs.start(jobs.plan(project, "draft", "rules"))
    assert "The running job keeps the labels that it began with" in retire("4")


def test_two_examples_that_are_merged_are_one_example(project, senior, lead, signed_in):
    first, second = add_texts(project, "嗯我来，", "嗯他走。")
    for state in (first, second):
        review(project, senior, state, "好。")
        examples.add(project, senior, state, Explanation(""))
    sentence_repairs.merge(project, senior, first.pk, with_next=True)
    review(project, senior, *states(project), "我来，他走。", 4)
    text = guidelines.current(project).text
    line = "嗯我来，嗯他走。 → 我来，他走。（成分冗余）"
    text = text.partition(f"{examples.STARTERS_HEADING}\n\n")[2]
    assert examples.for_model(project, text) == f"- {line}"
    assert examples.for_model(project, text.replace("\n- ", " 对比 ")) == f"- {line} 对比"
    assert "merged with that of another example" in words(signed_in(lead).get(f"{HOME}/guideline/edit/"))


def test_waive_counts_apart_the_sentences_that_nobody_has_reviewed(project, reviewer, lead, signed_in):
    set_process(project, overlap=100)
    first, *_others = add_texts(project, "一。", "二。", "三。")
    work(project, reviewer, lambda state: answer("好。"), most=1)
    fields = {"action": "waive", "document": first.sentence.document_id}
    page = words(signed_in(lead).post(f"{HOME}/documents/bulk/", fields, follow=True))
    assert "no longer wait: 1. Sentences that now need only their first review: 2." in page
