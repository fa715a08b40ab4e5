"""The people who are offered for a rewrite, and the looks of speakers."""

import re

from annotation.reviewing import exclusions
from annotation.text.people import people_in
from annotation.web import looks
from corpus.text.context import Background, Context, Neighbour
from tests.scenes import add_rows, add_texts, review, set_process

REVIEW = "/projects/talks/review/"


def said(*texts, speaker=""):
    return tuple(Neighbour(position, text, False, speaker) for position, text in enumerate(texts))


def offered(page):
    return re.findall(r'data-person="([^"]*)"', page.text)


def test_the_last_person_named_comes_first_and_each_is_offered_as_written():
    context = Context("他走了", said("我妈认识李师傅。", "𠮷😀我們的孫子來了"), said("邻居说的", speaker="王奶奶"))
    assert people_in(context) == ["我們的孫子", "李师傅", "我妈", "邻居", "王奶奶"]


def test_parts_of_words_placeholders_roles_and_private_names_are_no_people():
    context = Context(
        "他喜欢哥伦比亚的咖啡",
        said("[NAME_1]和王秀兰老师来了", speaker="受访者"),
        background=Background(summary="说的是她的女婿。"),
    )
    assert people_in(context) == ["王秀兰老师", "女婿"]
    assert people_in(context, ["王秀兰"]) == ["女婿"]


def test_nobody_is_offered_from_a_sensitive_sentence_or_a_colleagues_rewrite(project, reviewer, colleague, signed_in):
    set_process(project, overlap=100)
    first, second, third = add_texts(project, "那年李师傅欠了钱。", "他找我妈借的。", "他后来还了。")
    client, address = signed_in(reviewer), f"/projects/talks/sentences/{third.pk}/"
    review(project, colleague, second, "张大夫找我妈借的。")
    client.get(REVIEW)
    assert offered(client.get(f"{REVIEW}{third.pk}/")) == ["我妈", "李师傅"]
    exclusions.exclude(project, colleague, first.pk, "sensitive")
    assert offered(client.get(f"{REVIEW}{third.pk}/")) == ["我妈"]
    assert "李师傅" not in client.get(address).text


def test_a_speaker_keeps_a_look_of_their_own_through_a_long_document(project, senior, signed_in):
    speakers = ["甲", "乙"] * looks.OPENING_SENTENCES + ["丙", "乙", "甲"]
    rows = [{"document": "a", "speaker": name, "spoken_text": f"第{n}句。"} for n, name in enumerate(speakers)]
    states, client = add_rows(project, rows), signed_in(senior)
    pages = [client.get(f"/projects/talks/sentences/{states[n].pk}/") for n in (0, 151, -3, -1)]
    pages.append(client.get(f"{REVIEW}{states[-10].pk}/context/"))
    shown = {found for page in pages for found in re.findall(r'class="speaker voice ([^"]*)">(.)', page.text)}
    assert shown == {(looks.look(number), name) for number, name in enumerate("甲乙丙")}
    assert len({looks.look(number) for number in range(42)}) == 42
