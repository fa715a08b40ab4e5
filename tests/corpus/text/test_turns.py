import json
from collections import Counter
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import fit_turns, turns
from corpus.pii import mentions
from corpus.text.characters import content
from corpus.text.records import Record
from corpus.text.segmentation import segment, turn_features, with_roles
from corpus.text.segmentation.turn_model import fitted_weights, forward_backward
from corpus.text.speakers import DEFAULT_NAMES, DOUBTFUL, SPEAKER_GUESSED, UNKNOWN_SPEAKER
from tests.files import read
from tests.scenes import srt

LABELS = Path(turns.__file__).with_name("turn_labels") / "fit"
S, Q, N = "subject", "interviewer", "narrator"
INTERVIEW = [
    (N, "朋友们大家好"),
    (N, "今天在河边偶遇一位钓鱼的大爷"),
    (N, "咱们听听他的故事"),
    (Q, "大爷您今年多大岁数了"),
    (S, "我七十九了"),
    (Q, "那您退休以前在哪儿上班"),
    (S, "我在码头开吊车"),
    (S, "后来我调到了仓库"),
    (S, "我们那会一天干十个钟头"),
    (Q, "哎呦那您可真不容易"),
    (Q, "您每天都来钓鱼吗"),
    (S, "不下雨我就来"),
    (S, "我老伴嫌我在家碍事"),
    (Q, "那您钓的鱼自己吃吗"),
    (S, "我都放回去"),
    (S, "我就图个清静"),
    (N, "这期视频就到这里"),
    (N, "欢迎大家在评论区留言"),
]
TALK = [text for role, text in INTERVIEW if role != N]
LECTURE = [
    "大家好",
    "今天我们来讲排序",
    "你有没有想过图书馆怎么找书",
    "为什么要先排好呢",
    "因为排好了找起来就快",
    "好",
    "那你可能会问",
    "这样做值得吗",
    "我们来算一算",
    "你看这里有一百本书",
    "最多比较七次对吧",
    "好",
    "下期我们接着讲",
]


def sentences_of(name, text):
    return segment(read(name, text).records)


def roles_by_character(pairs):
    return [role for role, text in pairs for _character in content(text)]


def excerpts(lines, cues):
    return [lines[start : start + cues] for start in range(0, len(lines) - cues + 1, 10)]


def is_cut_into_turns(lines):
    return any(sentence.speaker for sentence in segment(lines))


def roles_of(records):
    return {record.speaker: (record.role, record.guess) for record in records}


def named(asker, answerer):
    return [Record(text, speaker=asker if role == Q else answerer) for role, text in INTERVIEW if role != N]


@pytest.mark.parametrize("name", ["a.srt", "a.txt"])
def test_an_interview_without_names_is_cut_into_turns(name):
    texts = [text for _role, text in INTERVIEW]
    sentences = sentences_of(name, srt(*texts) if name == "a.srt" else "\n".join(texts))
    assert roles_by_character((s.role, s.spoken_text) for s in sentences) == roles_by_character(INTERVIEW)
    assert all(s.speaker == DEFAULT_NAMES[s.role] and s.guess in UNKNOWN_SPEAKER for s in sentences)
    assert any("吊车，后来" in s.spoken_text for s in sentences)


def test_a_short_interview_without_the_polite_you_is_cut_into_turns():
    cues = ["大叔你在这住了几年", "三十多年", "哦三十多年", "厂里分的房", "那你现在一个人住", "对", "孩子都在外地"]
    assert [s.role for s in sentences_of("a.srt", srt(*cues))][:2] == [Q, S]


def test_lines_above_the_narrators_greeting_are_a_teaser():
    sentences = sentences_of("a.srt", srt("我那会天天吃不饱", *(text for _role, text in INTERVIEW), *TALK))
    assert [s.role for s in sentences[:2]] == [S, N]


def test_punctuated_text_keeps_its_sentences_and_gains_roles():
    text = "您是哪年搬来的？我是八二年搬来的，\n那会我刚结婚。那您住得惯吗？我早就住惯了。"
    assert [(s.role, s.spoken_text) for s in sentences_of("a.txt", text)] == [
        (Q, "您是哪年搬来的？"),
        (S, "我是八二年搬来的，那会我刚结婚。"),
        (Q, "那您住得惯吗？"),
        (S, "我早就住惯了。"),
    ]


def test_traditional_characters_give_the_same_turns():
    assert [s.role for s in sentences_of("a.srt", srt("您是哪裡人", "我是臺南人"))] == [Q, S]


def test_dialogue_dashes_change_the_speaker_where_the_words_do_not_tell():
    cues = ["- 老家在哪儿\n- 我老家在河东", "- 离这儿远\n- 坐车半天", "- 常回去\n- 我过年回去"]
    assert [s.role for s in sentences_of("a.srt", srt(*cues))] == [Q, S] * 3


def test_a_likely_turn_inside_a_cue_is_doubtful_and_a_plain_answer_is_not():
    guesses = {s.spoken_text: s.guess for s in sentences_of("a.srt", srt(*TALK, "鱼多吗不多哎呦", "那您还来吗"))}
    assert guesses["我七十九了。"] == SPEAKER_GUESSED
    assert [guess for text, guess in guesses.items() if "鱼多吗" in text] == [DOUBTFUL]


@pytest.mark.parametrize("lines", [LECTURE, LECTURE * 20, ["您好"], ["Did you eat?", "Yes, I did."]], ids=len)
def test_a_monologue_stays_one_speaker(lines):
    assert {(s.speaker, s.role, s.guess) for s in sentences_of("a.srt", srt(*lines))} == {("", S, SPEAKER_GUESSED)}


def test_real_monologues_stay_one_speaker_with_the_sentences_of_a_named_one(shared):
    files = [path for folder in ("ass", "webvtt", "bilibili-json") for path in (shared / folder).iterdir()]
    transcripts = [read(path.name, path.read_bytes()) for path in files]
    for path in (shared / "elderly-pairs").iterdir():
        rows = map(json.loads, filter(None, path.read_bytes().splitlines()))
        transcripts.append(read("a.txt", "\n".join(row["origin_content"] for row in rows)))
    assert len(transcripts) == 12
    for transcript in transcripts:
        sentences = segment([replace(line, speaker="") for line in transcript.records])
        assert {(s.speaker, s.role, s.guess) for s in sentences} == {("", S, SPEAKER_GUESSED)}
        of_one_speaker = segment([replace(line, speaker="甲") for line in transcript.records])
        assert [s.spoken_text for s in sentences] == [s.spoken_text for s in of_one_speaker]
        unnamed = [replace(line, speaker="") for line in transcript.records]
        assert not any(map(is_cut_into_turns, excerpts(unnamed, 35)))


@pytest.mark.parametrize("complete", [segment, with_roles])
class TestNamedSpeakers:
    @pytest.mark.parametrize(
        ("asker", "answerer"),
        [
            ("问", "答"),
            ("Q", "A"),
            ("INV", "PAR"),
            ("採訪者", "被採訪者"),
            ("主持人（小周）", "受访者2"),
            ("记者A", "Guest"),
        ],
    )
    def test_a_telling_name_gives_the_role_whatever_is_said(self, complete, asker, answerer):
        assert roles_of(complete(named(answerer, asker))) == {asker: (Q, ""), answerer: (S, "")}

    @pytest.mark.parametrize(("asker", "answerer"), [("A", "B"), ("B", "A"), ("受访者的女儿", "记者的母亲")])
    def test_other_speakers_get_a_guess_from_what_they_say(self, complete, asker, answerer):
        assert roles_of(complete(named(asker, answerer))) == {asker: (Q, "role"), answerer: (S, "role")}

    def test_whoever_talks_with_the_interviewer_is_the_subject(self, complete):
        assert roles_of(complete(named("A", "记者"))) == {"A": (S, "role"), "记者": (Q, "")}

    def test_two_who_both_tell_their_story_are_both_subjects(self, complete):
        stories = [text for role, text in INTERVIEW if role == S]
        records = [Record(text, speaker="甲乙"[index % 2]) for index, text in enumerate(stories)]
        assert roles_of(complete(records)) == {"甲": (S, "role"), "乙": (S, "role")}

    def test_a_given_role_stays_and_holds_for_the_speakers_other_records(self, complete):
        first, *others = named("记者", "老周")
        records = complete([replace(first, role=N), *others])
        assert {(r.speaker, r.role, r.guess) for r in records} == {("记者", N, ""), ("老周", S, "role")}

    def test_a_record_without_a_speaker_gets_no_role(self, complete):
        assert roles_of(complete(named("", "旁白"))) == {"": ("", ""), "旁白": (N, "")}


def test_unnamed_tracks_are_voices():
    lines = [replace(line, speaker="", track=line.speaker) for line in named("text 1", "text 2")]
    lines += [Record("我跟他是一个班的", track="text 3"), Record("我们那会都住宿舍", track="text 3")]
    assert {(s.track, s.speaker, s.role, s.guess) for s in segment(lines)} == {
        ("text 1", "采访者", Q, SPEAKER_GUESSED),
        ("text 2", "受访者", S, SPEAKER_GUESSED),
        ("text 3", "受访者2", S, SPEAKER_GUESSED),
    }


def test_a_style_for_titles_does_not_make_the_interview_one_voice():
    lines = [Record("河边的故事", track="Title"), *(Record(text, track="Default") for text in TALK)]
    assert {s.role for s in segment(lines) if s.track == "Default"} == {Q, S}


@pytest.mark.parametrize("name", [*DEFAULT_NAMES.values(), "受访者2"])
def test_a_default_name_is_no_personal_data(name):
    assert mentions.of_speaker(name) == []


CUES = st.one_of(
    st.sampled_from(TALK), st.text("您我吗嗯哦那对机场𠮷a1 ，。？”", min_size=1, max_size=70).map(str.strip)
)


@given(st.lists(st.tuples(CUES.filter(bool), st.integers(0, 3000), st.booleans()), max_size=25), st.booleans())
def test_finding_turns_loses_no_text_and_gives_each_speaker_one_role(cues, timed):
    lines = [
        Record(
            text, start_ms=2000 * index if timed else None, end_ms=2000 * index + ms if timed else None, opens_turn=dash
        )
        for index, (text, ms, dash) in enumerate(cues)
    ]
    sentences = segment(lines)
    source, result = ("".join("".join(r.spoken_text for r in records).split()) for records in (lines, sentences))
    assert content(result) == content(source)
    rest = iter(result)
    assert all(char in rest for char in source)
    assert all(s.role and s.guess in UNKNOWN_SPEAKER for s in sentences)
    assert len({(s.speaker, s.role) for s in sentences}) == len({s.speaker for s in sentences})


def test_the_posteriors_are_those_of_all_paths_summed():
    role_odds = [(1, 2, 0.5), (3, 0.2, 1), (0.4, 1, 2), (1, 5, 0.1)]
    change_odds = [(0.5, 2, 0.1), (3, 0.3, 0.7), (1.5, 0.2, 0.4)]

    def kind(before, after):
        return None if before == after else {(0, 1): 0, (1, 0): 1}.get((before, after), 2)

    roles, changes = Counter(), Counter()
    for path in product(range(3), repeat=4):
        kinds = [(index, kind(*path[index : index + 2])) for index in range(3) if path[index] != path[index + 1]]
        odds = prod(role_odds[i][role] for i, role in enumerate(path)) * prod(change_odds[i][k] for i, k in kinds)
        roles.update(dict.fromkeys(enumerate(path), odds))
        changes.update(dict.fromkeys(kinds, odds))
    total = roles.total() / 4
    posterior = forward_backward(role_odds, change_odds)
    for found, summed, size in ((posterior.roles, roles, 4), (posterior.changes, changes, 3)):
        assert found == [pytest.approx([summed[index, k] / total for k in range(3)]) for index in range(size)]


def test_every_listed_feature_has_weights():
    assert {*turn_features.WORDS, *turn_features.OPENINGS, *turn_features.ENDINGS} <= set(fitted_weights().role)


def test_the_benchmark_counts_by_the_labels(tmp_path):
    (tmp_path / "a.srt").write_text(srt("[音乐]", "您是哪里人", "我是宁波人", "我八二年来的哦"), encoding="utf-8")
    (tmp_path / "a.txt").write_text("1 X\n2 I\n3 S\n4 S:6 I\n")
    (file,) = turns.labelled_files(tmp_path, tmp_path)
    sentences = [Record("您是哪里人，我是宁波人。", role=Q, guess=DOUBTFUL), Record("我八二年来的哦。", role=S)]
    assert +turns.counts_of(file, sentences) == {
        "changes": 1,
        "other ends": 1,
        "other ends ended": 1,
        "characters": 17,
        "characters right": 11,
        "sentences": 2,
        "mixed": 2,
        "wrong": 2,
        "doubtful": 1,
        "wrong and doubtful": 1,
    }


@pytest.fixture
def labelled(shared):
    return turns.labelled_files(shared / "elderly-srt", LABELS)


def test_the_figures_on_the_fitted_interviews_do_not_fall(labelled):
    counts = sum((turns.counts_of(file, file.sentences) for file in labelled), Counter())
    assert counts["changes ended"] >= 0.88 * counts["changes"]
    assert counts["other ends ended"] <= 0.41 * counts["other ends"]
    assert counts["characters right"] >= 0.84 * counts["characters"]
    assert counts["doubtful"] <= 0.25 * counts["sentences"]
    assert counts["wrong and doubtful"] > 1.5 * counts["wrong"] * counts["doubtful"] / counts["sentences"]


@pytest.mark.parametrize(("cues", "least_share"), [(35, 0.88), (60, 0.97)])
def test_short_excerpts_of_interviews_are_interviews(labelled, cues, least_share):
    found = [is_cut_into_turns(excerpt) for file in labelled for excerpt in excerpts(file.lines, cues)]
    assert sum(found) >= least_share * len(found) > 0


def test_the_shipped_weights_are_those_that_the_labels_give(labelled):
    refitted = fit_turns.fit(labelled)
    for table in fit_turns.TABLES:
        expected = {name: pytest.approx(row, abs=0.05) for name, row in getattr(refitted, table).items()}
        assert getattr(fitted_weights(), table) == expected


def test_a_cue_of_two_lines_gets_no_space_inside_a_word():
    cues = [Record("他送我们去机\n场接人"), Record("天黑了\n我们就回家")]
    assert "".join(sentence.spoken_text for sentence in segment(cues)) == "他送我们去机场接人，天黑了 我们就回家。"
