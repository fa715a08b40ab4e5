import pytest
from docx.oxml import parse_xml
from hypothesis import given
from hypothesis import strategies as st

from corpus.base.errors import Refusal
from corpus.text.segmentation import segment
from tests.files import read, said, saved, word
from tests.scenes import srt

ASKED, ANSWERED = "您哪年进的厂？", "六三年，那年我十七。"


@pytest.mark.parametrize(
    ("form", "asker", "answerer"),
    [
        ("问：{}\n答：{}", "问", "答"),
        ("問: {}\r\n\r\n答 : {}", "問", "答"),
        ("问：{}答：{}", "问", "答"),
        ("1. 问：{}\n\u3000\u3000答：{}", "问", "答"),
        ("Q1: {}\nA1: {}", "Q", "A"),
        ("张三：{}\n李\u3000四（女，82岁）：{}", "张三", "李四"),
        ("採訪者：\n{}\n陳奶奶：\n{}", "採訪者", "陳奶奶"),
        ("【记者】{}\n【王奶奶】{}", "记者", "王奶奶"),
        ("**记者**：{}\n**桂花：** {}", "记者", "桂花"),
        ("记者\t{}\n王奶奶\t{}", "记者", "王奶奶"),
    ],
)
def test_a_turn_gives_its_speaker_and_not_its_prefix(form, asker, answerer):
    assert said(read("a.txt", form.format(ASKED, ANSWERED))) == [(asker, ASKED), (answerer, ANSWERED)]


@pytest.mark.parametrize(
    ("form", "name"),
    [
        ("Speaker 1 00:01:23\n{}", "Speaker 1"),
        ("Speaker 1  00:01:23 {}", "Speaker 1"),
        ("说话人1 01:23\n{}", "说话人1"),
        ("发言人1(00:01:23): {}", "发言人1"),
        ("[00:01:23] 张三：{}", "张三"),
        ("00:01:23 张三\n{}", "张三"),
        ("张三：[00:01:23] {}", "张三"),
    ],
)
def test_a_turn_keeps_its_time(form, name):
    (record,) = read("a.txt", form.format(ANSWERED)).records
    assert (record.speaker, record.start_ms, record.spoken_text) == (name, 83_000, ANSWERED)


def test_the_title_and_header_fields_become_the_documents_metadata():
    head = "纺织厂口述史（一）\n时间：2024年5月1日\n受访者：张桂兰\n年龄：82岁  性别：女\n------\n"
    transcript = read("a.txt", f"{head}采访者：{ASKED}\n受访者：{ANSWERED}")
    assert said(transcript) == [("采访者", ASKED), ("受访者", ANSWERED)]
    assert (transcript.about.age, transcript.about.gender) == (82, "female")
    assert transcript.about.note.startswith("纺织厂口述史（一）\n时间") and "张桂兰" in transcript.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "他说：你走吧。\n他说：别回来。",
        "我今天要讲\n第一：吃饭\n第二：睡觉",
        "早上7:30起床\n晚上 10:30",
        "[笑] 对\n[笑] 是啊",
        "方法：先放油。",
        "那天去采访\n人很多",
    ],
)
def test_speech_with_a_colon_or_a_time_is_no_turn_and_no_title(text):
    assert said(read("a.txt", text)) == [("", line) for line in text.split("\n")]


def test_a_title_above_plain_text_is_no_sentence():
    assert said(read("a.txt", f"王奶奶访谈记录\n\n{ANSWERED}")) == [("", ANSWERED)]


def test_wrapped_lines_give_the_same_sentences():
    turns = [
        f"Speaker 1：{ASKED}",
        "Speaker 2：我是六三年进的厂那时候刚满十七岁什么都不懂，师傅天天五点就叫我起来练。后来就好了。",
    ]
    wrapped = "\n".join(turn[at : at + 18] for turn in turns for at in range(0, len(turn), 18))
    whole, again = (
        [(s.speaker, s.spoken_text) for s in segment(read("a.txt", t).records)] for t in ("\n".join(turns), wrapped)
    )
    assert again == whole and len(whole) == 3


@given(st.lists(st.text("嗯好我们去，。 \n", min_size=1, max_size=40), min_size=2, max_size=8))
def test_a_sentence_never_spans_two_speakers_and_no_word_is_lost(texts):
    text = "\n".join(f"{'问答'[n % 2]}：{'天地'[n % 2]}{words}{'天地'[n % 2]}" for n, words in enumerate(texts))
    sentences = segment(read("a.txt", text).records)
    assert not [s for s in sentences if {"问": "地", "答": "天"}[s.speaker] in s.spoken_text]
    assert [c for s in sentences for c in s.spoken_text if c.isalpha()] == [
        c for c in text if c.isalpha() and c not in "问答"
    ]


def test_traditional_characters_stay_and_end_sentences_as_simplified_ones_do():
    lines = ["那個時候你們家裡有幾口人嗎", "我們家裡有八口人"]
    assert [s.spoken_text for s in segment(read("a.txt", "\n".join(lines).encode("big5")).records)] == [
        lines[0] + "？",
        lines[1] + "。",
    ]


def test_in_subtitles_a_prefix_is_a_speaker_too():
    assert said(read("a.srt", srt("问：你好", "答：你好"))) == [("问", "你好"), ("答", "你好")]


def test_speakers_can_be_renamed_made_context_only_or_denied():
    text = f"问：{ASKED}\n答：{ANSWERED}\n口号：大干快上。\n口号：多快好省。"
    transcript = read("a.txt", text, speakers={"答": "王奶奶"}, context_only=["问"], not_speakers=["口号"])
    assert said(transcript) == [
        ("问", ASKED),
        ("王奶奶", ANSWERED),
        ("王奶奶", "口号：大干快上。"),
        ("王奶奶", "口号：多快好省。"),
    ]
    assert transcript.about.context_speakers == ("问",)
    assert read("a.txt", text, context_only=["记者"]).notes == ("The file has no speaker “记者”.",)


def test_word_reads_as_with_all_changes_accepted_and_with_its_tables_in_place():
    document = word("问：您哪年", [["答", "00:01:23", ANSWERED]], "问：后来呢？")
    document.paragraphs[0].insert_paragraph_before("进厂那一年", "Title")
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    document.paragraphs[1]._p.append(parse_xml(f"<w:del {space}><w:r><w:delText>走</w:delText></w:r></w:del>"))
    document.paragraphs[1]._p.append(parse_xml(f"<w:ins {space}><w:r><w:t>进的厂？</w:t></w:r></w:ins>"))
    transcript = read("a.docx", saved(document))
    assert said(transcript) == [("问", ASKED), ("答", ANSWERED), ("问", "后来呢？")]
    assert (transcript.about.note, transcript.records[1].start_ms) == ("进厂那一年", 83_000)


def test_a_word_table_with_a_header_is_rows_and_a_merged_cell_is_read_once():
    document = word("第一批", [["说话人", "口语", "书面语"], ["甲", "嗯好", "好。"], ["", "对对", "对。"]])
    document.tables[0].cell(1, 0).merge(document.tables[0].cell(2, 0))
    transcript = read("a.docx", saved(document))
    assert said(transcript) == [("甲", "嗯好"), ("甲", "对对")] and transcript.records[1].answer.written_text == "对。"


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.docx", b"PK\x03\x04 cut short", "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0....", "password, or an old Office format"),
        ("a.doc", b"\xd0\xcf\x11\xe0....", "Save it as .docx"),
        ("a.xlsx", saved(word("x")), "damaged"),
        ("a.mp3", b"ID3\x03\x00\x00", "not supported"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_broken_or_foreign_file_is_refused_with_its_cause(name, data, message):
    with pytest.raises(Refusal, match=message):
        read(name, data)


@pytest.mark.parametrize("name", ["访谈对象", "我妈", "林心如", "那英"])
def test_whoever_takes_turns_with_a_known_speaker_is_one(name):
    text = f"{name}：我先说。\n访谈者：{ASKED}\n{name}：{ANSWERED}"
    assert [speaker for speaker, _words in said(read("a.txt", text))] == [name, "访谈者", name]


def test_any_form_above_the_turns_and_the_signatures_below_are_no_speech():
    head, foot = (
        "口述史访谈\n受访者：王秀兰\n民族：汉族\n联系电话：13812345678",
        "（完）\n整理人：李明\n审核：王芳\n第1页 共1页",
    )
    transcript = read("a.txt", f"{head}\n问：{ASKED}\n答：{ANSWERED}\n{foot}")
    assert said(transcript) == [("问", ASKED), ("答", ANSWERED)] and transcript.about.note == f"{head}\n{foot}"


@pytest.mark.parametrize("line", ["早上 6:30 就得到厂里。", "优点：人多力量大。", "优点：人多力量大"])
def test_a_time_or_a_colon_within_an_answer_opens_no_turn(line):
    assert said(read("a.txt", f"问：{ASKED}\n答：看班次。\n{line}"))[2:] == [("答", line)]


def test_unpunctuated_speech_above_the_first_turn_stays_speech():
    lines = ["那年我十七岁就进了厂", "分到细纱车间", "一干就是三十年"]
    assert said(read("a.txt", "\n".join([*lines, "妈妈：你别去了"])))[:3] == [("", line) for line in lines]


def test_numbered_respondents_stay_apart_and_a_remark_in_brackets_stays():
    text = f"记者：{ASKED}\nA1：六三年。\nA2（记不清了）：六五年。"
    assert said(read("a.txt", text))[1:] == [("A1", "六三年。"), ("A2", "（记不清了）六五年。")]


def test_a_small_table_or_a_heading_style_does_not_displace_an_interview():
    document = word([["编号", "01", "转写", "李明"], ["受访者", "王秀兰", "地点", "家中"]])
    document.add_heading(f"问：{ASKED}", 2)
    document.add_paragraph(f"答：{ANSWERED}")
    assert said(read("a.docx", saved(document))) == [("问", ASKED), ("答", ANSWERED)]


def test_lines_are_numbered_from_one():
    assert [record.line for record in read("a.txt", "我小时候住在河东。\n后来搬了家。").records] == [1, 2]
