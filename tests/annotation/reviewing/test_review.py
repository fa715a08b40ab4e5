import re

import pytest

from annotation import gate
from annotation.models import Annotation, Slot
from annotation.reviewing import exclusions, queue
from annotation.sentences import dump
from corpus.base.errors import Refusal
from corpus.text.records import AppliedLabel
from tests.scenes import add_rows, add_texts, answer, draft, field, fresh, interview, review, words, work

NEXT, SAVE = "/projects/talks/review/", "/projects/talks/review/save/"


def save(client, page, text, *labels, **fields):
    data = {"ticket": field(page, "ticket"), "written_text": text, "label": labels, **fields}
    return client.post(SAVE, data, headers={"HX-Request": "true"})


def test_a_saved_review_is_final_and_becomes_the_next_context(project, reviewer, signed_in):
    first, *_rest = add_rows(project, interview("a", 5))
    client = signed_in(reviewer)
    page = save(client, client.get(NEXT), " 我的\r\n改写。 ", 1, 4, seconds="7.5")
    final = next(dump.rows(project))["final"]
    assert (final["written_text"], final["error_type"], final["seconds"]) == ("我的\n改写。", [1, 4], 7.5)
    assert fresh(first).final.author == reviewer
    assert "1 我的 改写。 rewritten" in words(page)
    assert "3 嗯a第3句。 spoken 4 嗯a第4句。 spoken" in words(page) and "第5句" not in page.text


def test_a_repeated_save_is_one_review_on_the_sentence_that_was_shown(project, reviewer, signed_in):
    first, second = add_rows(project, interview("a", 2))
    client = signed_in(reviewer)
    page = client.get(NEXT)
    assert ["2 / 2" in words(save(client, page, "一。", 2)) for _twice in range(2)] == [True, True]
    assert list(reviewer.annotations.values_list("sentence", flat=True)) == [first.pk]
    assert fresh(second).status == "open"


def test_a_second_tab_gets_a_conflict_and_keeps_its_text(project, reviewer, signed_in):
    first, _second = add_rows(project, interview("a", 2))
    client = signed_in(reviewer)
    page = client.get(NEXT)
    save(client, page, "甲。")
    conflict = save(client, page, "乙。")
    assert conflict.status_code == 409
    assert "You saved “甲。” in another tab" in words(conflict) and "乙。</textarea>" in conflict.text
    assert fresh(first).final.written_text == "甲。"
    save(client, conflict, "乙。")
    assert (fresh(first).final.written_text, fresh(first).final.parent.written_text) == ("乙。", "甲。")


def test_a_page_cannot_be_saved_under_another_name(project, reviewer, colleague, signed_in):
    add_rows(project, interview("a", 1))
    page = signed_in(reviewer).get(NEXT)
    assert save(signed_in(colleague), page, "一。").status_code == 403
    assert not Annotation.unfiltered.filter(kind="review").exists()


@pytest.mark.parametrize(
    ("text", "label", "message"),
    [
        ("　 ", 1, "exclude it instead"),
        ("a\0", 1, "U+0000"),
        ("好", 9, "not in this project"),
        ("好", "1:0:99", "outside"),
    ],
)
def test_a_bad_answer_is_refused_and_stays_on_the_page(project, reviewer, signed_in, text, label, message):
    (state,) = add_rows(project, interview("a", 1))
    client = signed_in(reviewer)
    page = save(client, client.get(NEXT), text, label)
    assert (page.status_code, message in words(page), fresh(state).status) == (400, True, "open")
    assert f"{text}</textarea>" in page.text


def test_spans_are_stored_in_code_points(span_project, reviewer):
    (state,) = add_texts(span_project, "𠮷😀那个很好")
    review(span_project, reviewer, state, "𠮷😀很好", AppliedLabel("filler", 2, 4), AppliedLabel("missing", 6, 6))
    spans = next(dump.rows(span_project))["final"]["spans"]
    assert spans == [{"label": "filler", "start": 2, "end": 4}, {"label": "missing", "start": 6, "end": 6}]
    with pytest.raises(Refusal, match="outside"):
        review(span_project, reviewer, state, "好", AppliedLabel("filler", 6, 7))


def test_back_walks_through_ones_own_reviews(project, reviewer, signed_in):
    first, second, third = add_rows(project, interview("a", 3))
    review(project, reviewer, first, "一。")
    review(project, reviewer, second, "二。")
    client = signed_in(reviewer)
    assert "二。</textarea>" in client.get(f"{NEXT}{third.pk}/back/", follow=True).text
    assert "一。</textarea>" in client.get(f"{NEXT}{second.pk}/back/", follow=True).text


def test_only_the_holder_or_its_reviewer_opens_a_sentence_in_the_editor(project, reviewer, colleague, signed_in):
    (state,) = add_rows(project, interview("a", 1))
    signed_in(reviewer).get(NEXT)
    assert signed_in(reviewer).get(f"{NEXT}{state.pk}/").status_code == 200
    assert signed_in(colleague).get(f"{NEXT}{state.pk}/").url == f"/projects/talks/sentences/{state.pk}/"


def test_context_never_shows_a_peers_rewrite_or_a_sensitive_sentence(project, reviewer, colleague):
    first, second, third = add_rows(project, interview("a", 3))
    review(project, colleague, first, "同事的改写。")
    exclusions.exclude(project, colleague, second.pk, "sensitive")
    assert gate.context_for(project, reviewer, third).text == "a第1句。嗯a第3句。"


def test_history_and_dump_tell_untouched_accepted_and_relabelled_apart(project, reviewer, admin, signed_in, llm):
    accepted, relabelled, untouched = add_texts(project, "甲。", "乙。", "丙。")
    draft(project)
    client = signed_in(reviewer)
    save(client, save(client, client.get(NEXT), "改：甲。", 4), "改：乙。", 1)
    before = (list(dump.rows(project)), list(Slot.objects.values()), Annotation.unfiltered.count())
    pages = [
        words(signed_in(admin).get(f"/projects/talks/sentences/{s.pk}/")) for s in (accepted, relabelled, untouched)
    ]
    assert (list(dump.rows(project)), list(Slot.objects.values()), Annotation.unfiltered.count()) == before
    assert all("llm (scripted) · draft" in page for page in pages)
    assert "rui · review · accepted the draft" in pages[0]
    assert "rui · review · changed only the labels" in pages[1]
    assert "rui" not in pages[2]
    finals = [row["final"] for row in before[0]]
    assert [(f["author"], f["outcome"], f["began_from"]["model"]) for f in finals[:2]] == [
        ("rui", "accepted", "scripted"),
        ("rui", "relabelled", "scripted"),
    ]
    assert finals[2] is None


def test_the_queries_of_a_save_do_not_grow_with_the_project(
    project, reviewer, signed_in, django_assert_max_num_queries
):
    add_rows(project, interview("a", 300))
    client = signed_in(reviewer)
    page = save(client, client.get(NEXT), "一。", 1)
    with django_assert_max_num_queries(27):
        assert "3 / 300" in words(save(client, page, "二。", 1, 2, 3))


def test_a_save_brings_the_page_after_the_one_that_the_browser_already_shows(project, reviewer, signed_in):
    first, second, third = add_rows(project, interview("a", 3))
    client, address = signed_in(reviewer), "/projects/talks/review/"
    client.defaults["HTTP_HX_REQUEST"] = "true"

    def save(page, ahead):
        fields = {"ticket": field(page, "ticket"), "written_text": "我写的。", "ahead": field(ahead, "ticket")}
        return client.post(f"{address}save/", fields)

    one = client.get(address)
    two = client.get(f"{address}ahead/", {"ticket": field(one, "ticket")})
    three = save(one, two)
    assert (three.status_code, three.context["state"], two.context["state"]) == (202, third, second)
    assert three.context["context"].before[0].text == "我写的。"
    # Sent again, the first save must not have the browser pass over the second sentence.
    assert ((again := save(one, three)).status_code, again.context["state"]) == (200, second)
    assert ((last := save(two, three)).status_code, last.text) == (202, "")
    assert [row.sentence_id for row in reviewer.annotations.order_by("pk")] == [first.pk, second.pk]


def test_back_reaches_the_later_sentences_after_an_early_one_is_corrected(project, reviewer, signed_in):
    first, _second, third, _fourth = add_rows(project, interview("a", 4))
    work(project, reviewer, lambda _state: answer("好。"), most=3)
    client = signed_in(reviewer)
    fields = {"ticket": field(client.get(f"/projects/talks/review/{first.pk}/"), "ticket"), "written_text": "改。"}
    page = client.post("/projects/talks/review/save/", fields, headers={"HX-Request": "true"})
    back = re.search(r'href="([^"]*)" data-command="back"', page.text)[1]
    assert client.get(back, follow=True).context["state"] == third


def test_the_context_tells_a_draft_from_the_persons_own_rewrite(project, reviewer, signed_in):
    _first, second, _third = add_rows(project, interview("a", 3))
    work(project, reviewer, lambda _state: answer("好。"), most=1)
    queue.skip(reviewer, second.pk)
    assert "1 好。 rewritten 2 a第2句。 draft" in words(signed_in(reviewer).get("/projects/talks/review/"))
