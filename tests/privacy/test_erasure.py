"""After an erasure no file holds the text, or the erasure says that it is not done."""

import json
import sqlite3
from contextlib import closing

import pytest

from annotation.importing import storing
from annotation.models import Comment
from annotation.reviewing import discussion
from corpus.base.errors import Conflict
from corpus.models import Document, PrivacyDecision, Sentence
from corpus.projects import guidelines
from evaluation.erasure import erasing
from evaluation.models import Erasure
from evaluation.privacy import decisions
from tests import format1
from tests.privacy.interviews import FERRY, HOME, MINE, SECRET, add, document, released, set_consent, state_with, table
from tests.scenes import field, screen, words
from tests.sites import Site


def files_with(home, text):
    spellings = (text.encode(), json.dumps(text)[1:-1].encode())
    return sorted(p.name for p in home.rglob("*") if p.is_file() and any(s in p.read_bytes() for s in spellings))


def test_a_name_that_only_it_held_goes_from_comments_and_the_guideline_with_its_decision(project, lead):
    add(project, "甲", ["那年阿娣搬到了和平里七区十二号楼。", *MINE]), add(project, "乙", FERRY)
    decisions.decide(project, {("name", "阿娣"): "replace", ("address", "和平里七区十二号楼"): "replace"})
    discussion.raise_flag(project, lead, screen(state_with(project, "渡口")), "和阿娣那段一样处理")
    guidelines.revise(project, lead, "阿娣的口音重。\n数字照写。", 0)
    erasing.erase(document("甲"), None)
    project.refresh_from_db()
    assert (project.private_names, PrivacyDecision.objects.count()) == ([], 0)
    assert (Comment.unfiltered.get().text, guidelines.current(project).text) == (
        "和[已删除]那段一样处理",
        "[已删除]的口音重。\n数字照写。",
    )
    assert "阿娣" not in released(project)


def test_a_name_that_it_introduced_stays_replaced_in_the_other_documents(project):
    add(project, "甲", ["我叫王秀兰。", *MINE]), add(project, "乙", ["街坊们都知道王秀兰会看病。", *FERRY])
    erasing.erase(document("甲"), None)
    assert "王秀兰" not in released(project)


def test_a_comment_that_quotes_one_clause_goes_and_one_with_a_common_phrase_stays(project, lead):
    common = "我也不知道该怎么跟你说"
    add(project, "甲", [*MINE, f"{common}。"]), add(project, "乙", [*FERRY, f"唉，{common}呀。"])
    for sentence, comment in (("渡口", "“那时候家里出了事”要补主语吗"), ("大水", f"“{common}”算冗余吗")):
        discussion.raise_flag(project, lead, screen(state_with(project, sentence)), comment)
    erasing.erase(document("甲"), None)
    assert [comment.text for comment in Comment.unfiltered.all()] == ["[已删除]", f"“{common}”算冗余吗"]


def test_the_hidden_rows_of_a_killed_import_go_if_they_hold_it(project, monkeypatch):
    def die(*_given):
        raise SystemExit

    add(project, "甲", MINE)
    monkeypatch.setattr(storing, "_publish", die)
    for name, texts in (("丙", MINE), ("乙", FERRY)):
        with pytest.raises(SystemExit):
            add(project, name, texts)
    erasing.erase(document("甲"), None)
    assert list(Sentence.unfiltered.order_by("pk").values_list("spoken_text", flat=True)) == FERRY


def test_one_that_is_cut_short_leaks_nothing_breaks_no_page_and_can_be_finished(
    project, reviewer, admin, signed_in, monkeypatch
):
    def die(*_given):
        raise SystemExit

    add(project, "甲", MINE), add(project, "乙", FERRY)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(storing, "delete_sentences", die)
        erasing.erase(document("甲"), admin)
    client, pk = signed_in(admin), document("甲").pk
    assert "erasure interrupted" in client.get(f"{HOME}/documents/").text
    for page in ("", "export/", f"documents/{pk}/", f"documents/{pk}/erase/", f"sentences/?document={pk}"):
        assert client.get(f"{HOME}/{page}").status_code == 200
    assert "煤窑" not in released(project) + signed_in(reviewer).get(f"{HOME}/sentences/").text
    with pytest.raises(Conflict, match="is being erased"):
        set_consent("甲", "given")
    finished = client.post(f"{HOME}/documents/erased/", {"finish": Erasure.objects.get().pk}, follow=True)
    assert "Sentences: 4." in words(finished) and "interrupted" not in finished.text
    assert [one.name for one in Document.objects.all()] == ["乙"] and Erasure.objects.get().done


def test_a_page_erases_only_what_it_listed_and_a_second_click_is_no_error(project, admin, signed_in):
    add(project, "甲", MINE)
    client, address = signed_in(admin), f"{HOME}/documents/{document('甲').pk}/erase/"
    old = field(client.get(address), "reach")
    add(project, "丙", MINE[1:])
    page = client.post(address, {"name": "甲", "reach": old})
    assert "has changed since you opened this page" in page.text and Document.objects.count() == 2
    for _twice in range(2):
        assert "Sentences: 7." in words(
            client.post(address, {"name": "甲", "reach": field(page, "reach")}, follow=True)
        )


def test_beside_a_long_reader_it_says_that_it_is_not_done(tmp_path):
    with Site(tmp_path / "home") as site:
        site.run("project", "create", "p")
        site.load("p", "甲.csv", table(MINE))
        with closing(sqlite3.connect(site.home / "chengwen.sqlite3")) as reader:
            rows = reader.execute("select spoken_text from corpus_sentence")
            rows.fetchone()
            assert "still in the database's files" in site.run("erase", "p", "甲", "--yes", ok=False).stderr
            assert site.query("select done from evaluation_erasure") == [(0,)]
            rows.close()
            site.run("erase", "p", "甲", "--yes")
            assert not files_with(site.home, SECRET)


def test_it_deletes_the_copy_from_before_an_upgrade_and_a_killed_backups_part(tmp_path):
    with Site(format1.unpack_home(tmp_path / "home")) as site:
        site.run("backup", killed := tmp_path / "killed.zip")
        part = killed.rename(tmp_path / "killed.zip.part")
        site.run("backup", whole := tmp_path / "whole.zip")
        assert "before-upgrade-" in site.run("erase", "talks", "跑船", ok=False).stderr
        said = site.run("erase", "talks", "跑船", "--yes").stdout
        assert str(whole) in said and "killed" not in said and "before-upgrade" not in said
        assert not part.exists() and not list(site.home.glob("before-upgrade-*"))
        assert not files_with(site.home, "吐了整整三天")
