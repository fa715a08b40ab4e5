import json

import pytest

from annotation.reviewing import discussion
from tests.scenes import add_rows, interview, release_of, review, screen, words


def test_every_page_and_the_export_count_the_same_finals(project, reviewer, admin, signed_in):
    first, second, *_rest = add_rows(project, interview("a", 10))
    saved = review(project, reviewer, first, "一。", 1, 2, 3)
    review(project, reviewer, first, "又改了。", 1, 2, 3, parent=saved)
    review(project, reviewer, second, "二。")
    for user, page in ((admin, ""), (reviewer, ""), (admin, "export/"), (reviewer, "sentences/?stage=final")):
        assert "2 of 10" in words(signed_in(user).get(f"/projects/talks/{page}")), page
    assert 'value="2" max="10"' in " ".join(signed_in(reviewer).get("/projects/talks/review/").text.split())
    release = release_of(project)
    assert sum(len(json.loads(path.read_bytes())) for path in release.folder.glob("*.json")) == 2


def test_the_lead_sees_what_became_of_the_drafts_and_the_open_flags(project, reviewer, lead, signed_in):
    sentences = add_rows(project, interview("a", 6))
    for state, (text, code) in zip(
        sentences, [("a第1句。", 4), ("a第2句。", 4), ("a第3句。", 1), ("别的。", 4)], strict=False
    ):
        review(project, reviewer, state, text, code)
    discussion.raise_flag(project, reviewer, screen(sentences[4]), "拿不准")
    page = words(signed_in(lead).get("/projects/talks/"))
    assert "file import 4 50% (2) 25% (1) 25% (1)" in page
    assert "1 in discussion" in page and "嗯a第5句。 a · 5 · something else · rui : 拿不准" in page


@pytest.mark.parametrize("page", ["", "sentences/", "discussion/", "documents/", "drafting/", "members/", "export/"])
def test_a_page_has_a_fixed_number_of_queries(project, reviewer, admin, signed_in, django_assert_max_num_queries, page):
    for index, state in enumerate(add_rows(project, [row for n in range(20) for row in interview(f"d{n}", 3)])[:40]):
        review(project, reviewer, state, "好。", 1)
        if index % 2:
            discussion.raise_flag(project, reviewer, screen(state), "看看")
    client = signed_in(admin)
    with django_assert_max_num_queries(16 if page else 19):
        assert client.get(f"/projects/talks/{page}").status_code == 200
