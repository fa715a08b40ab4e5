import pytest

from annotation.reviewing import discussion, examples, gold, queue, reviews
from annotation.reviewing.explanations import Explanation
from annotation.sentences import dump, label_changes
from corpus.base.errors import Refusal
from corpus.projects import guidelines
from corpus.projects.projects import create_project
from corpus.text import schemes
from evaluation.agreement import reviewer_stats
from evaluation.agreement.ratings import items_of
from tests.scenes import add_rows, answer, field, fresh, interview, review, screen, set_process, words, work

ADJUDICATE, CHECK = "/projects/talks/discussion/adjudicate/", "/projects/talks/review/second-round/"


def post(client, address, page, **fields):
    return client.post(address, {"ticket": field(page, "ticket"), **fields})


def test_label_disputes_come_first_and_one_key_picks_or_breaks_the_tie(project, reviewer, colleague, senior, signed_in):
    set_process(project, overlap=100)
    text, label = add_rows(project, [{"text": "嗯我我来了"}, {"text": "嗯他走了"}])
    work(project, reviewer, lambda state: answer("我已经到了" if state == text else "他走了", 4))
    work(project, colleague, lambda state: answer("我来了", 4) if state == text else answer("他走了", 1))
    client = signed_in(senior)
    page = client.get(ADJUDICATE)
    assert page.context["state"] == label and "<mark" not in page.text and "tag differs" in page.text
    page = post(client, ADJUDICATE, page, action=f"pick:{colleague.annotations.get(sentence=label.pk).pk}")
    (closest,) = [version.key for version in page.context["versions"] if version.answer.written_text == "我来了"]
    assert f"All are kept, with {closest} as the final" in words(page)
    assert "There is nothing for you to do here" in words(post(client, ADJUDICATE, page, action="tie"))
    finals = [
        (row["final"]["written_text"], row["final"]["error_type"], row["final"]["author"]) for row in dump.rows(project)
    ]
    assert finals == [("我来了", [4], "sen"), ("他走了", [1], "sen")]
    assert [(row["name"], row["overturned"]) for row in reviewer_stats.reviewers(project)] == [("kai", 0), ("rui", 0.5)]


def test_a_senior_is_not_offered_their_own_dispute_while_another_could_rule(project, reviewer, senior, lead, signed_in):
    set_process(project, overlap=100)
    add_rows(project, interview("a", 1))
    work(project, reviewer, lambda state: answer("甲"))
    work(project, senior, lambda state: answer("乙"))
    assert ["pick:" in signed_in(user).get(ADJUDICATE).text for user in (senior, lead)] == [False, True]


def test_a_second_round_passes_an_answer_or_sends_both_to_a_senior(project, reviewer, colleague, senior, signed_in):
    set_process(project, second_round=100)
    passed, failed = add_rows(project, [{"text": "嗯好"}, {"text": "嗯行"}])
    work(project, reviewer, lambda state: answer(state.sentence.spoken_text[1:], 4))
    assert fresh(passed).status == "checking" and "There is nothing for you to do here" in words(
        signed_in(reviewer).get(CHECK)
    )
    client = signed_in(colleague)
    page = post(client, CHECK, client.get(CHECK), written_text="好", label=4)
    assert post(client, CHECK, page, written_text="行", label=4, wrong2="on").status_code == 400
    assert post(client, CHECK, page, written_text="嗯", label=4).status_code == 400
    post(client, CHECK, page, written_text="嗯", label=4, wrong2="on")
    assert (fresh(passed).final.author, fresh(failed).status, items_of(project)) == (reviewer, "disputed", [])
    assert colleague.annotations.last().questions == [True, False, True]
    post(signed_in(senior), ADJUDICATE, signed_in(senior).get(ADJUDICATE), action="tie")
    assert fresh(failed).final.written_text == "行"


def test_a_meeting_rules_on_flags_the_inbox_counts_and_a_ruling_joins_the_guideline(
    project, reviewer, colleague, senior, signed_in
):
    first, second = add_rows(project, interview("a", 2))
    for state in (first, second):
        discussion.raise_flag(project, reviewer, screen(state), "请＠KAI看看", reason="labels")
    assert [discussion.unread(project, user).count() for user in (reviewer, colleague, senior)] == [0, 2, 2]
    assert "Discussion 2" in words(signed_in(colleague).get("/projects/talks/"))
    signed_in(colleague).get(f"/projects/talks/sentences/{first.pk}/")
    assert discussion.unread(project, colleague).count() == 1
    client, meeting = signed_in(senior), "/projects/talks/discussion/meeting/"
    page = client.get(meeting)
    assert "1 / 2" in words(page) and "unsure of the labels" in words(page)
    ticket = signed_in(colleague).get(meeting).context["ticket"]
    assert signed_in(colleague).post(meeting, {"ticket": ticket, "written_text": "偷偷"}).status_code == 403
    assert "2 / 2" in words(post(client, meeting, page, written_text="*定稿*", label=1, why="主语要补"))
    assert discussion.unread(project, reviewer).count() == 1
    for _twice in range(2):
        page = client.get(thread := f"/projects/talks/sentences/{first.pk}/")
        client.post(thread, {"action": "example", "example_reason": field(page, "example_reason")})
    added = guidelines.current(project).text.partition(f"{examples.STARTERS_HEADING}\n\n")[2]
    assert examples.for_model(project, added) == r"- 嗯a第1句。 → \*定稿\*（成分缺失） 主语要补"


def test_gold_trains_with_feedback_and_spot_checks_without_changing_the_final(project, reviewer, senior, signed_in):
    taught, spot = add_rows(project, interview("g", 2), as_final=True)
    add_rows(project, interview("a", 2))
    for state in (taught, spot):
        gold.choose(project, senior, state.pk, Explanation("只删语气词"))
    client = signed_in(reviewer)
    for page in ("sentences/", f"sentences/{taught.pk}/", "guideline/practice/"):
        assert "g第1句。" not in words(client.get(f"/projects/talks/{page}")).replace("嗯g第1句。", "").replace(
            "嗯 g第1句。", ""
        )
    page = client.get("/projects/talks/guideline/practice/")
    feedback = words(post(client, "/projects/talks/guideline/practice/try/", page, written_text="g第1句。", label=1))
    assert "The labels differ" in feedback and "只删语气词" in feedback
    set_process(project, spot_checks=50)
    work(project, reviewer, lambda state: answer("好"), most=2)
    page = client.get("/projects/talks/review/", headers={"HX-Request": "true"})  # without the list of all keys
    assert page.context["state"] == spot and "ruling" not in words(page)
    post(client, "/projects/talks/review/save/", page, written_text="g第2句。", label=4)
    assert queue.next_task(project, reviewer) is None and fresh(spot).final == spot.final
    (row,) = reviewer_stats.reviewers(project)
    assert (row["reviews"], row["gold_labels"], row["gold_edit_f1"], row["median_seconds"]) == (2, 0.5, 1, 5)


def test_a_renamed_label_is_followed_and_one_in_use_only_retires(project, reviewer, lead, signed_in):
    for state in add_rows(project, interview("a", 12, drafted=False)):
        review(project, reviewer, state, "好", 4)
    client, address, pk = signed_in(lead), "/projects/talks/guideline/labels/", project.scheme.by_code["4"].id
    client.post(address, {"action": "save", "label": pk, "code": "4", "name_zh": "赘余", "name_en": "Surplus"})
    assert "12 of 12" in words(client.get("/projects/talks/sentences/?q=赘余"))
    assert client.post(address, {"action": "delete", "label": pk}).status_code == 400
    assert "Surplus in 12 annotations retired" in words(
        client.post(address, {"action": "retire", "label": pk}, follow=True)
    )
    project = type(project).objects.get(pk=project.pk)
    assert [row["final"]["error_type"] for row in dump.rows(project)] == [[4]] * 12 and len(project.scheme.leaves) == 3
    assert "repeats another" in words(client.post(address, {"action": "save", "code": "5", "name_zh": "成分缺失"}))
    client.post(address, {"action": "save", "code": "5", "name_zh": "方言"})
    assert "方言" in client.get("/projects/talks/guideline/").text


def test_merging_pilot_labels_loses_nothing_and_can_end_a_dispute(db, reviewer, colleague):
    pilot = create_project("pilot", schemes.shipped("coas2w-pilot"))
    (state,) = add_rows(pilot, [{"text": "三，不，四个"}])
    for user, code in ((reviewer, "repair"), (colleague, "redundancy")):
        reviews.save_review(pilot, user, screen(state), answer("四个", code))
    ids = {label.code: label.id for label in pilot.scheme.labels}
    assert (len(ids), fresh(state).status) == (6, "disputed")
    label_changes.merge(pilot, ids["repair"], ids["redundancy"])
    label_changes.merge(pilot, ids["redundancy"], ids["syntax"])
    assert next(dump.rows(pilot))["final"]["error_type"] == ["syntax"] and label_changes.uses(pilot) == {"syntax": 2}
    with pytest.raises(Refusal):
        label_changes.merge(pilot, ids["syntax"], ids["repair"])
