import cProfile
import pstats

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import personal_data
from benchmarks.personal_data import HOSTILE_UNITS, search_hostile_text
from corpus.pii import mentions
from corpus.pii.known_values import KnownValues
from corpus.pii.redaction import Redactor, Unredacted
from corpus.text.history_schema import DocumentInfo, DocumentMetadata
from corpus.text.records import Answer, AppliedLabel, Record
from tests.dictating import dictations


def redacted(*texts, chosen=None):
    return [
        r.spoken_text for r in Redactor(chosen or {}, (), {}).document(DocumentInfo("a"), list(map(Record, texts)))[1]
    ]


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
    result = Redactor({}, (), {}).document(DocumentInfo("a"), records)[1]
    assert [r.spoken_text for r in result] == ["我电话是[PHONE_1]。", "嗯。", "[PHONE_1]。"]
    assert [r.answer.written_text for r in result if r.answer] == ["我的电话是[PHONE_1]，", "[PHONE_1]。"]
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
        "".join(pieces), answer=Answer("好", (AppliedLabel("x", *(len("".join(pieces[:n])) for n in (first, last))),))
    )
    (result,) = Redactor({"张三": "name"}, (), {}).document(DocumentInfo("a"), [record])[1]
    (label,) = result.answer.labels
    expected = "".join(pieces[first:last]).replace("13812345678", "[PHONE_1]").replace("张三", "[NAME_1]")
    assert result.spoken_text[label.start : label.end] == expected


def test_a_span_inside_personal_data_covers_its_placeholder():
    (result,) = Redactor({}, (), {}).document(
        DocumentInfo("a"), [Record("打13812345678吧", answer=Answer("好", (AppliedLabel("x", 3, 5),)))]
    )[1]
    assert result.answer.labels == (AppliedLabel("x", 1, 10),)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("一三八杠一二三四杠五六七八", "[PHONE_1]"),
        ("手机是138，然后是1234，后面是5678", "手机是[PHONE_1]，然后是[PHONE_1]，后面是[PHONE_1]"),
        ("幺三八幺两三四，我想想啊，五六七八", "[PHONE_1]，我想想啊，[PHONE_1]"),
        ("138，对，1234，好，5678", "[PHONE_1]，对，[PHONE_1]，好，[PHONE_1]"),
        ("138，等一下，1234，后四位是5678", "[PHONE_1]，等一下，[PHONE_1]，后四位是[PHONE_1]"),
        ("壹叁捌洞拐洞拐伍陆柒捌", "[PHONE_1]"),
        ("幺三九，三个八，两个零，六七五", "[PHONE_1]"),
        ("电话幺三八，十二，三十四，五十六，七十八", "电话[PHONE_1]"),
        ("138，1243，不对，1234，5678", "[PHONE_1]，不对，[PHONE_1]"),
        ("138 1234 5687，说错了，是5678", "[PHONE_1]，说错了，是[PHONE_1]"),
        ("幺三八一\n二三四五六\n七八", "[PHONE_1]"),
        ("张三幺三八，一二三四，五六七八一定记住", "张三[PHONE_1]一定记住"),
        ("座机是6234，后面是5678", "座机是[PHONE_1]，后面是[PHONE_1]"),
        ("电话是138，然后是1234，后面好像是567", "电话是[NUMBER_1]，然后是[NUMBER_1]，后面好像是[NUMBER_1]"),
        ("银行卡是4392 2600 1234 5678", "银行卡是[BANK_CARD_1]"),
        ("110101，生日是19480312，最后是002X", "[ID_CARD_1]，生日是[ID_CARD_1]，最后是[ID_CARD_1]"),
        ("wangxiulan at example点com", "[EMAIL_1]"),
        ("是w a n g 艾特 幺六三 点 com，就是wang@163.com", "是[EMAIL_1]，就是[EMAIL_1]"),
        ("12345678@qq.com", "[EMAIL_1]"),
    ],
)
def test_a_number_is_replaced_however_it_is_dictated(text, expected):
    assert redacted(text) == [expected]


def test_a_stray_digit_does_not_join_a_later_number():
    assert redacted("一下子就多了。", "还有 400-812-3456。") == ["一下子就多了。", "还有 [PHONE_1]。"]


def test_a_number_goes_from_every_turn_and_from_the_echoes():
    turns = ["前面是幺三八。", "138，对。", "然后一二三四吧。", "好。", "五六七八，记下了吗？", "5678，好的。"]
    expected = ["前面是#。", "#，对。", "然后#吧。", "好。", "#，记下了吗？", "#，好的。"]
    assert redacted(*turns) == [text.replace("#", "[PHONE_1]") for text in expected]
    assert mentions.certain_values(turns, [], standalone=False) == {"13812345678": "phone"}
    assert mentions.certain_values(turns, [], standalone=True) == {}


@given(dictations())
def test_no_digit_of_a_dictated_number_survives(dictation):
    _number, turns = dictation
    for text in (*redacted(*turns), *redacted("".join(turns))):
        assert not mentions.digits_of(text.replace("_1]", "]")), text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我叫王秀兰，住在杨浦区控江路一百二十号三零二室", "我叫@，住在#"),
        ("我姓王，叫王秀兰", "我姓@，叫@"),
        ("免贵姓王，名字叫秀兰。", "免贵姓@，名字叫@。"),
        ("我叫，呃，王秀兰", "我叫，呃，@"),
        ("我叫王，王秀兰啊", "我叫@啊"),
        ("我的名字叫李德海今年八十了", "我的名字叫@今年八十了"),
        ("我叫王芳今年八十", "我叫@今年八十"),
        ("我叫李卫国家住上海", "我叫@家住上海"),
        ("我是王秀兰。", "我是@。"),
        ("我是何淑英，今年七十九。", "我是@，今年七十九。"),
        ("免贵姓周，周德海。", "免贵姓@，@。"),
        ("我叫陈桂芳，桂芳是外公起的。", "我叫@，@是外公起的。"),
        ("俺叫王铁蛋。", "俺叫@。"),
        ("我叫迟桂花。", "我叫@。"),
        ("我叫张在田。", "我叫@。"),
        ("大家好，我是来自北京的王秀兰。", "大家好，我是来自北京的@。"),
        ("本人张德福，男", "本人@，男"),
        ("我叫高峰。", "我叫@。"),
        ("我叫欧阳秀兰", "我叫@"),
        ("我叫陳淑芬", "我叫@"),
        ("我叫Li Ming。", "我叫@。"),
        ("老伴儿叫李来福，走了三年了", "老伴儿叫@，走了三年了"),
        ("这是我女儿张小红", "这是我女儿@"),
        ("有个妹妹，比我小三岁，叫王秀英", "有个妹妹，比我小三岁，叫@"),
        ("您叫什么名字？王秀兰。", "您叫什么名字？@。"),
        ("我叫王秀兰，三横王，秀丽的秀，兰花的兰", "我叫@，@，@，@"),
        ("我家在和平里七区十二号楼五零二", "我家在#"),
        ("住在杨浦区，呃，控江路，120弄3号的502，挺好", "住在#，挺好"),
        ("地址是解放路甲12号", "地址是#"),
        ("以前住王家村三组十八号", "以前住#"),
        ("搬到阳光小区3-2-501了", "搬到#了"),
        ("我住回龙观三号楼", "我住#"),
        ("就在三号楼二单元", "就在#"),
        ("寄到中山北路１２０號", "寄到#"),
        ("门牌号是一百二十号", "#"),
    ],
)
def test_an_introduced_name_and_an_address_with_a_house_number_are_replaced(text, expected):
    assert redacted(text) == [expected.replace("@", "[NAME_1]").replace("#", "[ADDRESS_1]")]


@pytest.mark.parametrize(
    "text",
    [
        "我叫他过来",
        "我叫孙子帮我弄的",
        "我姓高，高兴的高",
        "这叫高血压",
        "我叫张师傅来修",
        "他叫马上来",
        "妈妈叫包饺子。",
        "我是高中毕业",
        "我是常德来的",
        "我是江西人",
        "我是文盲。",
        "我儿子常来。",
        "我女儿周末来",
        "这个病叫什么？白内障。",
        "您叫什么名字？忘了。",
        "我姓王，叫我老王就行",
        "在南京路坐三号线",
        "我住二楼",
        "幸福路住了三十年",
        "家里三号请客",
        "十二月三十号退休",
        "借了一室一厅",
        "马路一座桥",
        "身高175，体重130，高压140，低压90",
        "这个150，那个是1200，还有1500",
        "从1958到1962，在302厂",
        "打电话叫120，后来110也来了，花了300",
        "手机1500，电脑4800",
        "AB6217 今天天气好，AB6217 出来走走，AB6217 您多大了，AB6217 八十了",
        "他的手机1380，我的1299",
        "装电话是1998、1999那会儿",
        "一二三四五六七八九十",
        "十三，十四，十五，十六，十七，十八",
        "look at example.com",
    ],
)
def test_what_only_resembles_personal_data_stays(text):
    assert redacted(text) == [text]


@pytest.mark.parametrize("text", ["谢谢您", "胡同", "高寿", "您高寿啊", "跑马拉松", "高中老师", "乡里修路"])
def test_everyday_words_are_no_hints(text):
    assert mentions.likely(text) == []


def test_a_name_without_evidence_is_only_a_hint():
    assert [(m.value, m.certain) for m in mentions.likely("我叫王秀兰，昨天碰见张建国了")] == [
        ("王秀兰", True),
        ("张建国", False),
    ]


@pytest.mark.parametrize(
    "turns",
    [
        ["您叫什么名字？", "王秀兰。"],
        ["奶奶您怎么称呼？", "啊？", "呃，王秀兰。"],
        ["您贵姓？", "我姓王。", "叫秀兰。"],
        ["我叫。", "王秀兰。"],
    ],
)
def test_a_name_may_come_in_a_later_turn(turns):
    assert mentions.certain_values(turns, [], standalone=False) == {"王秀兰": "name"}
    assert mentions.certain_values(turns, [], standalone=True) == {}
    assert "秀兰" not in "".join(redacted(*turns, "王秀兰来了。"))
    assert KnownValues({"王秀兰": "name"}).find(turns[-1])


@pytest.mark.parametrize("speaker", ["王秀兰", "王秀蘭", "王 秀兰", "王秀兰（女，82岁）", "受访者王秀兰", "王秀兰奶奶"])
def test_a_speakers_full_name_is_certain(speaker):
    assert mentions.certain_values([], [speaker], standalone=False) == {"王秀兰": "name"}


@pytest.mark.parametrize(
    "speaker",
    [
        "王奶奶",
        "老李",
        "采访者",
        "主持人",
        "说话人1",
        "孙女",
        "顾客",
        "李护士",
        "Speaker One",
        "",
        "白发老人",
        "安保",
        "康复师",
        "周围人",
    ],
)
def test_other_speakers_are_not(speaker):
    assert not [mention for mention in mentions.of_speaker(speaker) if mention.certain]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("和平里七区十二号楼", "和平里七区十二号楼"),
        ("和平里七区十二号楼", "和平里7区12栋五零二"),
        ("朝阳区幸福路十二号", "幸福路 12 号"),
        ("朝阳区幸福路十二号", "朝阳区的幸福路的12号502室"),
        ("幸福路#号", "北京市朝阳区幸福路十二号，五零二"),
        ("阳光花园三栋", "阳光花园3号楼二单元"),
        ("平原县王家村", "王家村"),
        ("五一路八号", "五一路8号"),
        ("12 Main Street", "12 main street"),
    ],
)
def test_a_known_address_is_found_in_its_variants(typed, said):
    value, text = mentions.value_of("address", typed), f"就在{said}那边"
    assert [(text[m.start : m.end], m.value) for m in KnownValues({value: "address"}).find(text)] == [(said, value)]


@pytest.mark.parametrize(
    "text", ["在幸福路三十年了", "幸福路一带", "幸福路三号线", "一室一厅", "姓李，明天来", "建国以后"]
)
def test_known_values_are_not_found_in_other_words(text):
    assert KnownValues({"幸福路#号": "address", "#室": "address", "李明": "name", "张建国": "name"}).find(text) == []


def test_a_kept_value_stays_in_every_spelling():
    record = Record("我叫王秀兰，住杨浦区控江路一百二十号", answer=Answer("我叫王秀兰，住控江路120号。"))
    assert Redactor({}, {"王秀兰", "杨浦区控江路#号"}, {}).document(DocumentInfo("a"), [record])[1] == [record]


def test_the_rewrite_context_and_columns_give_nothing_away():
    records = [
        Record(
            "我叫王秀兰，住杨浦区控江路一百二十号三零二室。",
            answer=Answer("秀兰住在控江路，房间是302。"),
            extra={"words": ["我", "叫", "王", "秀", "兰"], "asr": "控江路 120 号"},
        ),
        Record("幺三八，对，一二三四。", id=1234, context="138，1234。56。", extra={"heard": 1234}),
        Record("五六。", answer=Answer("56。")),
        Record("七八。", answer=Answer("尾号5678，1234年办的。")),
    ]
    first, second, third, fourth = Redactor({}, (), {}).document(DocumentInfo("a"), records)[1]
    assert first.answer.written_text == "[NAME_1]住在[ADDRESS_1]，房间是[ADDRESS_1]。"
    assert first.extra == {"words": ["我", "叫", *["[NAME_1]"] * 3], "asr": "[ADDRESS_1]"}
    assert (second.id, second.context, second.extra) == (1234, "[PHONE_1]。", {"heard": "[PHONE_1]"})
    assert (third.answer.written_text, fourth.answer.written_text) == ("[PHONE_1]。", "尾号[PHONE_1]，1234年办的。")


def test_a_speakers_name_goes_from_every_field():
    info = DocumentInfo("王秀兰访谈", DocumentMetadata(topics=("王秀兰的童年",), note="住控江路120号"))
    records = [Record("王秀兰就是我。", speaker="王秀兰")]
    result, (record,) = Redactor({}, (), {}).document(info, records)
    assert (result.name, result.about.topics, result.about.note) == (
        "[NAME_1]访谈",
        ("[NAME_1]的童年",),
        "住[ADDRESS_1]",
    )
    assert (record.spoken_text, record.speaker) == ("[NAME_1]就是我。", "[NAME_1]")
    assert Unredacted({}).document(info, records) == (info, records)


@pytest.mark.parametrize("unit", HOSTILE_UNITS)
def test_the_work_is_linear_on_hostile_text(unit):
    def calls(length):
        with cProfile.Profile() as profile:
            search_hostile_text(unit, length)
        return pstats.Stats(profile).total_calls

    calls(400)  # fills the caches
    assert calls(2_400) < 9 * calls(400)


@pytest.mark.parametrize("corpus", ["seniortalk", "CS2W train", "CS2W val"])
def test_few_real_sentences_change(shared, corpus):
    assert personal_data.measure(shared, corpus).share < 0.005
