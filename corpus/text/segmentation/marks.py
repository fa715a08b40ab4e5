"""Punctuation, and the words that show whether a sentence has ended."""

import re
from collections.abc import Iterator, Sequence

from corpus.text.records import Record

LONGEST_QUOTATION = 60

CLOSERS = "”’」』）)】》\"'"
STOPS = "。！？!?"
PAUSE_MARKS = "，、；：,;:—"
EACH_PAUSE_MARK = tuple(PAUSE_MARKS)  # for startswith and endswith
CLOSING_MARKS = (*STOPS, ".", "．", "…")
SENTENCE_END = re.compile(
    rf"[{STOPS}][{STOPS}…”’」』）)】》]*"  # 好。”
    r"|(?<=[\u3400-\u9fff])[.．](?![.．A-Za-z0-9])"  # 好.
    r"|(?<=[a-z]{3})\.(?= [A-Z])"  # the end. Then
)
BRACKET = re.compile("[“「『（《]|(?P<closing>[”」』）》])")
QUESTION_ENDING = re.compile(
    # 吃了吗, 对不对, 多大了
    r"(?:(?<!不是)吗|[对是好行]吧|[对是]不[对是]|好不好|有没有|怎么样|多大|多少[钱岁年]?了?|高寿|是什么)[了啊呀呢啦]?$"
    # A question word and 呢: 为什么不去呢
    r"|(?<!没)(?:为什么|怎么|什么|哪|多少|谁).{0,6}呢$"
)
LONGEST_QUESTION_ENDING = 12  # with what it looks back at, and a newline
# "You" and a question word: 那您是哪里人
QUESTION_TO_YOU = re.compile(
    r"(?:那么?)?[您你](?!看|说|想|知道|不).{0,12}(?:怎么|什么|哪|多少|多大|几岁|是不是|有没有)(?![都也]).{0,6}$"
)
FINAL_PARTICLE = re.compile("[了啦吧呀嘛啊哦噢喽呗哈勒的]$")
# Words that a sentence seldom ends with.
DANGLING = re.compile(
    "(?:因为|所以|但是|然后|而且|如果|就是|还有|以后|之后|的话|时候|[这那一]个|[和跟把被在从是就对给])$"
)
# Words that usually continue a sentence, and words that usually open one.
CONTINUING = re.compile("就|才|也|都|还|又|所以|但是|可是|而且|或者|结果|的")
OPENING = re.compile("您|那[您你么]|后来|现在|当时|大[爷妈叔姐哥]|阿姨|[哦噢哎]")


def is_punctuated(lines: Sequence[Record]) -> bool:
    """Whether the source marks its own sentence ends, so that a bare line end is no pause."""
    texts = [line.spoken_text for line in lines]
    stops = sum(text.count("。") + text.endswith(".") for text in texts)
    if stops * 100 < sum(map(len, texts)):
        return False
    # Many subtitlers punctuate within a cue and leave its end bare.
    bare = sum(line.end_ms is not None and line.spoken_text[-1].isalnum() for line in lines)
    return bare <= 0.4 * len(lines)


def sentence_ends(text: str) -> Iterator[int]:
    """Where sentences end, other than inside a short quotation or bracket."""
    for stop in SENTENCE_END.finditer(text):
        next_bracket = BRACKET.search(text, stop.end(), stop.end() + LONGEST_QUOTATION)
        is_inside_brackets = next_bracket and next_bracket["closing"]
        if not is_inside_brackets and not text.startswith(EACH_PAUSE_MARK, stop.end()):
            yield stop.end()


def is_question(plain: str) -> bool:
    """By its words, whatever its punctuation."""
    return bool(QUESTION_ENDING.search(plain[-LONGEST_QUESTION_ENDING:]) or QUESTION_TO_YOU.match(plain))


def is_closed(text: str) -> bool:
    return text.rstrip().rstrip(CLOSERS).endswith(CLOSING_MARKS)
