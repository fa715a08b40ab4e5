from urllib.parse import urlencode

import pytest
from django.urls import reverse

from annotation.documents import metadata
from annotation.repairing import find_replace, sentence_repairs
from annotation.reviewing import exclusions, sampling
from corpus.models import Document
from tests.scenes import add_texts, answer, review, set_process, states, words, work


@pytest.fixture
def client(lead, signed_in):
    return signed_in(lead)


def find(client, old, new="", **query):
    return client.get("/projects/talks/documents/replace/?" + urlencode({"find": old, "replace": new} | query))


def submit(client, page, ticked=None):
    """Posts the page's form, with the ticks that it came with or else the hits at these indexes."""
    hits = page.context["hits"]
    chosen = [hit for hit in hits if hit.ticked] if ticked is None else [hits[index] for index in ticked]
    fields = {"hit": [hit.value for hit in chosen], "work": [hit.work_stamp for hit in hits]}
    return words(client.post(page.wsgi_request.get_full_path(), fields, follow=True))


def texts(project):
    return [state.sentence.spoken_text for state in states(project)]


def test_only_the_ticked_hits_are_replaced_and_a_second_submit_changes_nothing(project, client):
    first, _second = add_texts(project, "𠮷千活，一千块，千完了。", "没有。", document="a")
    add_texts(project, "千什么？", document="b")
    page = find(client, "千", "干")
    assert "𠮷千活，一<del>千</del><ins>干</ins>块，千完了。" in page.text
    assert f'{reverse("transcript", args=["talks", first.sentence.document_id])}?at={first.pk}"' in page.text
    assert "Hits replaced: 3. Sentences changed: 2." in submit(client, page, [0, 2, 3])
    said = submit(client, page)
    assert "Nothing was changed" in said and "after that page was shown: 2." in said
    assert texts(project) == ["𠮷干活，一千块，干完了。", "没有。", "干什么？"]


def test_the_text_is_literal(project, client):
    add_texts(project, "a.b和axb", "A.B和100%", "<b>好")
    submit(client, find(client, "a.b", r"\1"))
    assert texts(project) == [r"\1和axb", "A.B和100%", "<b>好"]
    assert find(client, "%").context["found"].total_hits == 1
    assert "<del>&lt;b&gt;</del><ins>&lt;i&gt;</ins>好" in find(client, "<b>", "<i>").text


def test_withheld_text_and_other_documents_are_not_searched(project, client, lead, senior, signed_in):
    sensitive, _kept = add_texts(project, "北经的秘密。", "北经很大。", document="a")
    add_texts(project, "我在北经住过。", document="withdrawn")
    add_texts(project, "北经下雪了。", document="c")
    old_page = find(client, "北经", "北京")
    exclusions.exclude(project, lead, sensitive.pk, "sensitive")
    metadata.describe(Document.objects.get(name="withdrawn"), {"consent": "withdrawn"})
    assert [hit.after for hit in find(client, "北经").context["hits"]] == ["很大。", "下雪了。"]
    assert find(client, "北经", document=sensitive.sentence.document_id).context["found"].total_hits == 1
    assert "after that page was shown: 2." in submit(client, old_page)
    assert texts(project) == ["北经的秘密。", "北京很大。", "我在北经住过。", "北京下雪了。"]
    assert find(signed_in(senior), "北经").status_code == 403


def test_reviews_are_sent_back_only_as_the_page_said(project, client, reviewer, colleague):
    told, late, second, changed, _plain = add_texts(project, *(f"那个{n}号。" for n in range(5)))
    review(project, reviewer, told, "零号。")
    review(project, reviewer, second, "二号。")
    page = find(client, "那个", "那一个")
    assert "would send back: 2." in words(page) and "sends its reviews back rui" in words(page)
    assert [hit.ticked for hit in page.context["hits"]] == [False, True, False, True, True]
    review(project, reviewer, late, "一号。")
    review(project, colleague, second, "二号。")
    sentence_repairs.correct_or_split(project, reviewer, changed.pk, "那个三号。", "")
    said = submit(client, page, range(5))
    assert "Sentences changed: 2. Sentences whose reviews were set aside: 1." in said
    assert "after that page was shown: 1." in said and "that the page did not show: 2." in said
    assert texts(project) == ["那一个0号。", "那个1号。", "那个2号。", "那个三号。", "那一个4号。"]
    assert [state.status for state in states(project)] == ["open", "final", "final", "open", "open"]


def test_a_typo_keeps_its_final_and_a_sentence_stays_out_of_the_sample(project, client, reviewer):
    reviewed, _unsampled = add_texts(project, "嗯我去千活。", "他也去千活。")
    review(project, reviewer, reviewed, "我去千活。")
    sampling.draw(project, None, sampling.SampleDesign(1), sampling.current(project, None).stamp)
    assert "Sentences changed: 2." in submit(client, find(client, "千", "干"))
    kept, unsampled = states(project)
    assert (kept.final.written_text, unsampled.exclusion.reason) == ("我去干活。", "not_sampled")
    assert sampling.end(project, None, sampling.current(project, None).stamp) == (1, 0)


def test_nobody_is_named_while_reviews_are_still_to_come(project, client, reviewer):
    set_process(project, overlap=100)
    add_texts(project, "那个好。")
    work(project, reviewer, lambda state: answer("好。"))
    said = words(find(client, "那个"))
    assert "sends its reviews back" in said and "rui" not in said


def test_a_hit_that_reads_right_already_or_would_empty_its_sentence_is_not_ticked(project, client):
    add_texts(project, "老王奶奶和王说话。", "嗯。")
    assert [hit.ticked for hit in find(client, "王", "老王奶奶").context["hits"]] == [False, True]
    page = find(client, "嗯")
    assert not page.context["hits"][0].ticked
    assert "Sentences skipped: 1. No words would be left." in submit(client, page, [0])
    assert texts(project)[1] == "嗯。"


def test_a_step_has_a_limit_and_the_rest_comes_next(project, client, monkeypatch):
    add_texts(project, "千千一。", "千千二。", "千三。")
    whole = find(client, "千", "干")
    monkeypatch.setattr(find_replace, "MOST_HITS", 3)
    assert "at most 3 hits" in submit(client, whole)
    assert "Hits shown: 2 of 5." in words(first := find(client, "千", "干")) and "skip=1" in first.text
    submit(client, find(client, "千", "干", skip=1))
    assert texts(project) == ["千千一。", "干干二。", "干三。"]


@pytest.mark.parametrize(("old", "new"), [("好", "好"), ("好", "一\n二"), ("\x00", ""), ("好" * 201, "")], ids=range(4))
def test_texts_that_cannot_be_used_are_refused(project, client, old, new):
    assert find(client, old, new).status_code == 400
