import pytest

from annotation.reviewing import queue
from tests.scenes import add_rows, add_texts, draft, field, fresh, interview, next_state, review, set_process, words


@pytest.fixture
def listed(project, reviewer, colleague, signed_in):
    first, second = add_texts(project, "嗯他那个来了", "涨了5%")
    draft(project)
    review(project, reviewer, first, "客人到达了", 1)
    review(project, colleague, second, "涨了6成", 3)
    add_rows(project, [{"text": "别的_话", "ref": "另一句", "labels": 2}])

    def find(**query):
        page = signed_in(reviewer).get("/projects/talks/sentences/", query)
        return [row.spoken for row in page.context["rows"]]

    return find


def test_search_finds_short_words_signs_rewrites_and_label_names(listed):
    for word in ("嗯", "那个", "到达", "成分缺失"):
        assert listed(q=word) == ["嗯他那个来了"]
    assert (listed(q="%"), listed(q="_"), listed(q="另一"), listed(q="没有\0")) == (
        ["涨了5%"],
        ["别的_话"],
        ["别的_话"],
        [],
    )


def test_filters_live_in_the_address_and_combine(listed, colleague):
    assert listed(stage="drafted") == listed(label="2") == listed(drafter="import") == ["别的_话"]
    assert listed(reviewer=colleague.pk) == listed(check="number") == listed(q="了", label="3") == ["涨了5%"]
    assert listed(drafter="rules", stage="final") == ["嗯他那个来了", "涨了5%"]


def test_an_earlier_version_can_be_restored(project, reviewer, signed_in):
    (state,) = add_rows(project, interview("a", 1))
    first = review(project, reviewer, state, "第一稿。", 1)
    review(project, reviewer, state, "第二稿。", 2, parent=first)
    client = signed_in(reviewer)
    address = f"/projects/talks/review/{state.pk}/?restore={first.pk}"
    assert address in client.get(f"/projects/talks/sentences/{state.pk}/").text
    page = client.get(address)
    assert "第一稿。</textarea>" in page.text
    client.post(
        "/projects/talks/review/save/", {"ticket": field(page, "ticket"), "written_text": "第一稿。", "label": 1}
    )
    assert (fresh(state).final.written_text, reviewer.annotations.count()) == ("第一稿。", 3)


def test_skipped_work_is_not_done_and_comes_back(project, reviewer, colleague, signed_in):
    skipped, other = add_rows(project, interview("a", 2))
    assert next_state(project, reviewer) == skipped
    queue.skip(reviewer, skipped.pk)
    assert next_state(project, reviewer) == other
    review(project, reviewer, other, "好。")
    client = signed_in(reviewer)
    assert "Return to the skipped (1)" in words(client.get("/projects/talks/review/"))
    assert next_state(project, colleague) == skipped
    queue.hand_back(project, colleague)
    assert "a第1句。</textarea>" in client.post("/projects/talks/review/skipped/", follow=True).text


def test_a_draft_that_a_reviewer_asks_for_uses_their_context_and_is_theirs_alone(
    project, reviewer, colleague, signed_in, llm
):
    first, second = add_texts(project, "一。", "二。")
    draft(project)
    review(project, reviewer, first, "我的改写。")
    llm.script = lambda question: '{"written_text": "再写的。", "error_type": [1]}'
    client = signed_in(reviewer)
    page = client.post(
        "/projects/talks/review/draft/", {"ticket": field(client.get("/projects/talks/review/"), "ticket")}
    )
    assert llm.questions[-1]["before"] == ["我的改写。"] and "再写的。</textarea>" in page.text
    assert fresh(second).draft.written_text == "改：二。" and project.calls.count() == 3
    assert "再写的" not in signed_in(colleague).get(f"/projects/talks/sentences/{second.pk}/").text
    client.post(
        "/projects/talks/review/save/", {"ticket": field(page, "ticket"), "written_text": "再写的。", "label": 1}
    )
    assert fresh(second).final.outcome == "accepted"


@pytest.mark.parametrize("few", [40, 60, 1000])
def test_pages_hold_each_match_once_and_a_search_from_the_page_gets_only_them(
    project, reviewer, signed_in, monkeypatch, few
):
    monkeypatch.setattr("annotation.sentences.listing.IDS_READ_AT_ONCE", few)
    monkeypatch.setattr("annotation.sentences.search.MOST_HITS", few)
    add_rows(project, interview("a", 120) + interview("b", 5))
    client, address = signed_in(reviewer), "/projects/talks/sentences/"
    pages = [client.get(address, {"q": "A第", "page": n}, HTTP_HX_REQUEST="true") for n in (1, 2, 3)]
    assert [row.position for page in pages for row in page.context["rows"]] == list(range(1, 121))
    assert all(
        "120 of 125" in page.text and "<form" not in page.text and "HX-Request" in page["Vary"] for page in pages
    )
    assert client.get(address, {"q": "没有的"}).context["rows"] == []
    monkeypatch.setattr("annotation.sentences.search.COUNTED_UP_TO", 124)
    pages = [client.get(address, {"q": "A第", "page": n}) for n in (1, 2, 3)]
    assert [row.position for page in pages for row in page.context["rows"]] == list(range(1, 121))
    assert ("Over 100 of 125" in pages[0].text, "page=2" in pages[0].text) == (few < 120, True)


def test_no_filter_tells_of_a_hidden_draft(project, reviewer, signed_in):
    add_rows(project, interview("a", 1))
    set_process(project, drafts=False)
    for query in ({"drafter": "import"}, {"label": "4"}):
        assert signed_in(reviewer).get("/projects/talks/sentences/", query).context["rows"] == []
