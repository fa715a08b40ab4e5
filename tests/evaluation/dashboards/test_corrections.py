import random
from collections import Counter
from functools import cache

from annotation.documents import metadata
from annotation.reviewing import adjudication, exclusions, lead_actions, reviews
from annotation.sentences import drafts
from corpus.models import Document
from corpus.projects import guidelines
from corpus.projects.projects import create_project
from corpus.text import schemes
from evaluation.dashboards.figures import OVERVIEW
from evaluation.releases.contents import ReleaseOptions
from evaluation.statistics.corrections import Tally
from llm_jobs.drafting import redrafting
from llm_jobs.llm import prompt_versions
from tests.scenes import add_rows, answer, draft, interview, load, release_of, review, screen, words


def give_drafts(project, sentences, job, drafter="llm", model="m", version=1):
    results = [drafts.DraftResult(state.pk, answer("今天我们去公园玩了。", 4), "", version) for state in sentences]
    drafts.store(project, job, drafter, model, results)


def lines_of(project):
    return OVERVIEW.compute(project).drafts.lines


def distance(first, second):
    @cache
    def rest(i, j):
        if i == len(first) or j == len(second):
            return len(first) - i + len(second) - j
        return min(rest(i + 1, j) + 1, rest(i, j + 1) + 1, rest(i + 1, j + 1) + (first[i] != second[j]))

    return rest(0, 0)


def test_each_version_has_its_own_line_and_figures_though_they_are_reviewed_side_by_side(
    project, reviewer, lead, signed_in
):
    sentences = add_rows(project, interview("a", 90, drafted=False))
    give_drafts(project, sentences[:60], 1)
    give_drafts(project, sentences[60:], 2, version=2)
    dice = random.Random(0)
    order = sentences[:30] + dice.sample(sentences[30:], 60)
    changed = Counter()
    for number, state in enumerate(order):
        text = "".join(dice.choice([char] * 6 + ["", "啊", char * 2]) for char in "今天我们去公园玩了") + "。"
        review(project, reviewer, state, text, 4)
        is_second = state in sentences[60:]
        group = "v2" if is_second else "early" if number < 30 else "late"
        changed[group] += distance("今天我们去公园玩了。", text)
    first, second = lines_of(project)
    assert (first.name, first.change, second.change) == ("llm · m · prompt v1", "", "prompt v2")
    assert second.start == 1 + min(order.index(state) for state in sentences[60:])
    expected = [(30, changed[group], 300) for group in ("early", "late", "v2")]
    tallies = [point.tally for point in (*first.points, *second.points)]
    assert [(tally.finals, tally.changed, tally.characters) for tally in tallies] == expected
    page = signed_in(lead).get("/projects/talks/")
    assert page.text.count("<circle") == 3 and "echarts" not in page.text
    table = signed_in(lead).get("/projects/talks/corrections/")
    assert all(f"30 {round(changed[group] / 3)}%" in words(table) for group in changed)


def test_a_new_model_and_a_return_to_an_old_drafter_are_marked(project, reviewer):
    sources = [("rules", "", None), ("auto", "tagger #1", None), ("auto", "tagger #2", None), ("rules", "", None)]
    for job, (state, source) in enumerate(zip(add_rows(project, interview("a", 4, False)), sources, strict=True), 1):
        give_drafts(project, [state], job, *source)
        review(project, reviewer, state, "好。")
    lines = lines_of(project)
    assert [line.change for line in lines] == ["", "auto", "tagger #2", "rules"]
    assert not OVERVIEW.compute(project).drafts.has_trend


def test_only_finals_that_began_from_a_draft_count_and_nothing_hidden(project, reviewer, colleague, senior):
    sentences = add_rows(project, [row for name in "abc" for row in interview(name, 2)])
    twice, unseen, withdrawn, _b2, sensitive, _c2 = sentences
    first = review(project, reviewer, twice, "全改了。")
    review(project, reviewer, twice, "a第1句。", 4, parent=first)
    reviews.save_review(project, reviewer, reviews.Ticket(unseen.pk), answer("没看草稿。"))
    review(project, reviewer, withdrawn, "撤回了。")
    review(project, reviewer, sensitive, "敏感的。")
    metadata.describe(Document.objects.get(name="b"), {"consent": "withdrawn"})
    exclusions.exclude(project, senior, sensitive.pk, "sensitive")
    (overlapping,) = add_rows(project, interview("d", 1))[-1:]
    lead_actions.add_overlap(project, [overlapping.sentence.document_id])
    review(project, reviewer, overlapping, "还在等同事。")
    review(project, colleague, overlapping, "同事也看了。")
    (record,) = OVERVIEW.compute(project).drafts.drafters
    assert record.tally == Tally([1, 0, 0], characters=5, changed=0)  # all accepted, so nothing changed
    adjudication.rule(project, senior, screen(overlapping), answer("d第一句。"))
    (record,) = OVERVIEW.compute(project).drafts.drafters
    assert record.tally == Tally([1, 0, 1], characters=10, changed=1)


def test_too_few_finals_get_their_figures_and_no_plot(project, reviewer, lead, signed_in):
    (state,) = add_rows(project, interview("a", 1))
    review(project, reviewer, state, "a第一句。", 4)
    page = signed_in(lead).get("/projects/talks/")
    assert "file import 1 0% (0) 0% (0) 100% (1) 20%" in words(page) and "<circle" not in page.text
    assert "corrections" not in signed_in(reviewer).get("/projects/talks/").text


def test_a_new_guideline_is_marked_for_the_drafts_whose_prompt_held_it(project, reviewer, lead, llm):
    for version, name in enumerate("abcd"):
        state = add_rows(project, interview(name, 1, drafted=False))[-1]
        if name == "d":
            prompt_versions.save_as_next_version(prompt_versions.unsaved_prompt(project, lead, "{format}", 0), 1)
        draft(project)
        guidelines.revise(project, lead, f"第{version + 1}版", version)  # after the draft, and before its review
        review(project, reviewer, state, "好。")
    lines = lines_of(project)
    assert [line.change for line in lines] == ["", "guideline v1", "guideline v2", "prompt v2"]
    assert [line.name for line in lines[2:]] == [
        "llm · scripted · prompt v1 · guideline v2",
        "llm · scripted · prompt v2",
    ]


def test_a_draft_that_a_reviewer_asks_for_stays_on_the_line_of_its_guideline(project, reviewer, lead, llm):
    guidelines.revise(project, lead, "第1版", 0)
    first, second = add_rows(project, interview("a", 2, drafted=False))
    draft(project)
    review(project, reviewer, first, "好。")
    redrafting.redraft(project, reviewer, second)
    own_draft = second.sentence.annotations.get(asked_by=reviewer)
    reviews.save_review(project, reviewer, reviews.Ticket(second.pk, own_draft.pk), answer("好。"))
    assert [point.tally.finals for line in lines_of(project) for point in line.points] == [2]


def test_an_imported_history_that_names_no_outcome_counts_for_no_drafter(project, reviewer, admin, signed_in):
    (state,) = add_rows(project, interview("a", 1))
    review(project, reviewer, state, "一。")
    history = (release_of(project, options=ReleaseOptions(["full"])).folder / "full.jsonl").read_bytes()
    other = create_project("other", schemes.shipped("coas2w"))
    load(other, {"full.jsonl": history.replace(b'"rewritten"', b'""')})
    assert signed_in(admin).get("/projects/other/").status_code == 200
    assert [OVERVIEW.compute(each).drafts.finals for each in (project, other)] == [1, 0]
