import json
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation import discussion, repairs
from corpus import guidelines, mentions, metadata
from corpus.dossier import Facts
from corpus.models import Document, Guideline
from corpus.records import Answer, Record, Tag
from corpus.redaction import Redactor
from evaluation import erasure, privacy
from evaluation.releases import folders
from evaluation.releases.contents import Options
from evaluation.releases.writers import FORMATS
from llm_jobs.models import Call, TrialAnswer
from tests.scenes import add_rows, add_texts, draft, interview, jsonl, load, release_of, review, screen, states, words


def redacted(*texts, chosen=None):
    return [r.spoken_text for r in Redactor(chosen or {}, (), {}).document(Facts("a"), list(map(Record, texts)))[1]]


def all_text(release):
    parts = []
    for path in (release.folder / file["name"] for file in release.files):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                parts += (archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
        else:
            parts.append(path.read_bytes())
    return b"".join(parts).decode()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("电话是13812345678。", "电话是[PHONE_1]。"),
        ("幺三八，嗯，一二三四，五六七八，就是+86 138-1234-5678", "[PHONE_1]，就是[PHONE_1]"),
        ("打１３８１２３４５６７８，1958年的", "打[PHONE_1]，1958年的"),
        ("就是13544445555万一打不通呢", "就是[PHONE_1]万一打不通呢"),
        ("邮箱是 zhangsan 艾特 qq 点 com。", "邮箱是 [EMAIL_1]。"),
        ("座机62345678", "座机[PHONE_1]"),
        ("身份证11010119580307123X，邮箱a.b@example.com", "身份证[ID_CARD_1]，邮箱[EMAIL_1]"),
        ("卡号6222 0212 3456 7890 123", "卡号[BANK_CARD_1]"),
    ],
)
def test_certain_kinds_are_replaced_however_they_are_said(text, expected):
    assert redacted(text) == [expected]


@pytest.mark.parametrize(
    "text", ["一九五八", "1958、1959、1960、1961年", "一二三四，二二三四，三二三四", "一共13000000000元", "20081231"]
)
def test_years_counting_and_amounts_are_not_replaced_unasked(text):
    assert redacted(text) == [text]


def test_a_number_that_runs_over_several_sentences_goes_from_each():
    records = [
        Record("我电话是幺三八。", answer=Answer("我的电话是138，")),
        Record("嗯。"),
        Record("一二三四五六七八。", answer=Answer("12345678。")),
    ]
    found = Redactor({}, (), {}).document(Facts("a"), records)[1]
    assert [r.spoken_text for r in found] == ["我电话是[PHONE_1]。", "嗯。", "[PHONE_1]。"]
    assert [r.answer.written_text for r in found if r.answer] == ["我的电话是[PHONE_1]，", "[PHONE_1]。"]
    assert redacted("您电话多少？", "62345678。") == ["您电话多少？", "[PHONE_1]。"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我叫张建国，我老伴李秀英。", ["张建国", "李秀英"]),
        ("陳奶奶和老刘都来了", ["陳奶奶", "老刘"]),
        ("我住在朝阳区幸福路十二号三单元501", ["朝阳区幸福路十二号三单元501"]),
        ("老家是德州市平原县王家村的", ["德州市平原县王家村"]),
        ("这个方法很好，老百姓都说好", []),
    ],
)
def test_likely_names_and_addresses_are_found(text, expected):
    assert [text[m.start : m.end] for m in mentions.likely(text)] == expected


@given(
    st.lists(st.sampled_from(["嗯", "那个", "𠮷", "，", "13812345678号", "张三"]), min_size=1, max_size=8), st.data()
)
def test_a_span_covers_the_same_words_after_replacement(pieces, data):
    first = data.draw(st.integers(0, len(pieces)))
    last = data.draw(st.integers(first, len(pieces)))
    record = Record(
        "".join(pieces), answer=Answer("好", (Tag("x", *(len("".join(pieces[:n])) for n in (first, last))),))
    )
    (found,) = Redactor({"张三": "name"}, (), {}).document(Facts("a"), [record])[1]
    (tag,) = found.answer.tags
    expected = "".join(pieces[first:last]).replace("13812345678", "[PHONE_1]").replace("张三", "[NAME_1]")
    assert found.spoken_text[tag.start : tag.end] == expected


def test_a_span_inside_personal_data_covers_its_placeholder():
    (found,) = Redactor({}, (), {}).document(
        Facts("a"), [Record("打13812345678吧", answer=Answer("好", (Tag("x", 3, 5),)))]
    )[1]
    assert found.answer.tags == (Tag("x", 1, 10),)


def test_no_format_holds_what_is_certain_or_confirmed(project, reviewer, lead, signed_in):
    rows = [
        {"text": "我叫张建国，住幸福路十二号。"},
        {"text": "电话幺三八一二三四五六七八。", "手机": 13812345678},
        {"text": "李白的诗。"},
    ]
    sentences = add_rows(
        project, [row | {"document": "张建国访谈", "speaker": "張建國", "start": n} for n, row in enumerate(rows)]
    )
    discussion.raise_flag(project, lead, screen(sentences[1]), "张建国的号码是13812345678")
    discussion.withdraw_flag(project, lead, sentences[1].pk)
    guidelines.revise(project, lead, "张建国不要改。", 0)
    for state, text in zip(
        sentences, ["我叫张建国，住在幸福路12号。", "电话是13812345678。", "李白的诗。"], strict=True
    ):
        review(project, reviewer, state, text)
    assert release_of(project).report["undecided"] == 3
    client, address = signed_in(lead), "/projects/talks/documents/personal-data/"
    assert "To decide 3 Replaced 1" in words(client.get(address))
    client.post(address, {"name:张建国": "replace", "address:幸福路#号": "replace", "name:李白": "keep"})
    release = release_of(project, options=Options(list(FORMATS)))
    assert not [secret for secret in ("建国", "建國", "幸福路", "5678", "五六七八") if secret in all_text(release)]
    first = json.loads((release.folder / "train.json").read_bytes())[1]
    assert (first["file_id"], first["spoken_text"], first["written_text"]) == (
        "[NAME_1]访谈",
        "电话[PHONE_1]。",
        "电话是[PHONE_1]。",
    )
    assert (
        first["context"] == "我叫[NAME_1]，住在[ADDRESS_1]。电话[PHONE_1]。李白的诗。"
        and release.report["undecided"] == 0
    )
    project.refresh_from_db()
    assert project.private_names == ["张建国"]
    assert "13812345678" in all_text(release_of(project, options=Options(keep_personal=True)))


def test_a_number_can_be_kept_and_long_ids_in_other_columns_are_left_alone(project):
    row = {"text": "客服电话4008123456", "ref": "好", "time": 1700000000000, "url": "v/7234567890123456789"}
    add_rows(project, [row], as_final=True)
    privacy.decide(project, {("phone", "4008123456"): "keep"})
    text = all_text(release_of(project, options=Options(["csv"])))
    assert all(kept in text for kept in ("4008123456", "1700000000000", "7234567890123456789"))


SECRET = "那年我在鹤岗煤矿下井受了伤"


def test_erasing_takes_all_that_quotes_a_document_and_nothing_else(project, reviewer, admin, signed_in, llm):
    add_rows(project, interview("b", 2), as_final=True)
    unrelated = release_of(project)
    one, two = add_texts(project, f"嗯{SECRET}。", "我叫张建国。", document="甲")[2:]
    add_texts(project, f"另一部分也说{SECRET}。", document="甲")
    draft(project)
    review(project, reviewer, one, f"{SECRET}。", 4)
    review(project, reviewer, two, "我叫张建国。")
    for state in states(project)[2:4]:
        discussion.add_to_guideline(project, admin, state)
    guidelines.revise(project, admin, guidelines.current(project).text + "\n数字照原样写。", 2)
    discussion.raise_flag(project, reviewer, screen(states(project)[0]), f"参照“{SECRET}”")
    repairs.correct(project, admin, two.pk, "我叫张建国啊。", "")
    privacy.decide(project, {("name", "张建国"): "replace", ("name", "赵六"): "replace"})
    job = project.jobs.get()
    TrialAnswer.objects.create(
        job=job, prompt=job.prompt, sentence=states(project)[0].sentence, messages=[{"content": SECRET}]
    )
    holding = release_of(project)
    client, address = signed_in(admin), f"/projects/talks/documents/{one.sentence.document_id}/erase/"
    assert "甲 (2) : 1 sentence" in (page := words(client.get(address))) and "releases: v2" in page
    assert client.post(address, {"name": "乙"}).status_code == 400 and len(states(project)) == 5
    assert "Sentences: 3" in words(client.post(address, {"name": "甲"}, follow=True))
    assert [document.name for document in Document.objects.all()] == ["b"]
    assert [version.text for version in Guideline.objects.order_by("pk")] == ["", "", "数字照原样写。"]
    assert states(project)[0].flag.comments.get().text == "[已删除]" and TrialAnswer.objects.get().messages == []
    project.refresh_from_db()
    assert project.private_names == ["赵六"] and Call.objects.count() == 3
    assert not holding.folder.exists() and folders.is_intact(unrelated)
    assert "Its files were deleted" in client.get("/projects/talks/export/").text


def test_no_file_of_the_data_folder_holds_an_erased_document(site, tmp_path):
    (path := tmp_path / "a.jsonl").write_bytes(
        jsonl([{"document": name, "text": text, "ref": text} for name, text in (("甲", SECRET), ("乙", "好"))])
    )
    site.run("project", "create", "p")
    site.run("import", "p", path, "--as", "final")
    site.run("export", "p", "--out", tmp_path / "out", "--format", "all")
    assert "Add --yes" in site.run("erase", "p", "甲", ok=False).stderr
    assert "Releases whose files were deleted: v1" in site.run("erase", "p", "甲", "--yes").stdout
    assert not [
        file for file in (tmp_path / "home").rglob("*") if file.is_file() and SECRET[:4].encode() in file.read_bytes()
    ]


def test_a_withdrawal_withholds_old_releases_and_leaves_the_document_out_of_new_ones(project):
    add_rows(project, interview("a", 2) + interview("b", 2), as_final=True)
    old = release_of(project)
    metadata.describe(Document.objects.get(name="a"), {"consent": "withdrawn"})
    new = release_of(project, options=Options(list(FORMATS)))
    assert "withdrawn" in folders.withheld(old, on_a_page=False)
    assert "a第" not in all_text(new) and new.report["left_out"] == {"withdrawn": 2}
    erasure.erase(Document.objects.get(name="a"), None)
    assert folders.is_intact(new)


def test_only_an_admin_erases_and_only_a_lead_sees_personal_data(project, lead, senior, signed_in):
    (state,) = add_texts(project, "好")
    assert (
        signed_in(lead)
        .post(f"/projects/talks/documents/{state.sentence.document_id}/erase/", {"name": "talk"})
        .status_code
        == 403
    )
    assert signed_in(senior).get("/projects/talks/documents/personal-data/").status_code == 403


def test_a_phone_number_goes_from_ids_names_keys_and_floats_too(project):
    row = {"id": "13522223333_01", "document": "wx13700003333", "手机": 13987654321.0, "联系": {"13555556666": "女儿"}}
    add_rows(project, [row | {"text": "好", "ref": "好", "13611112222": "列"}], as_final=True)
    assert not re.findall(
        r"13522223333|13700003333|13987654321|13555556666|13611112222",
        all_text(release_of(project, options=Options(list(FORMATS)))),
    )


def test_a_table_about_an_imported_transcript_is_erased_with_it(project):
    load(project, {"访谈.txt": f"{SECRET}。后来就好了。".encode()})
    add_rows(project, [{"document": "访谈", "text": f"{SECRET}。", "ref": "受伤了。", "annotator": "amy"}])
    add_rows(project, [{"document": "访谈", "text": "后来就好了。", "ref": "后来好了。"}], as_final=True)
    assert [state.status for state in states(project)] == ["final", "open", "final"]
    erasure.erase(Document.objects.get(name="访谈"), None)
    assert not states(project)
