"""Finds fillers, repeats and restarts in spoken Chinese.

Chinese also doubles words on purpose (妈妈, 看看, 高高兴兴, 研究研究), so a repeat is deleted only where the
dictionary and the word lists here give no such reading. The lists were chosen on CS2W's training file.

What this finds is also a feature of the tagger, so a change here changes what users' trained models get. To make the
`rules` drafter delete less, add to llm_jobs.text.meaning.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from corpus.base import rjieba
from corpus.text import fillers
from corpus.text.characters import is_han

FILLER, REPEAT = "filler", "repeat"
LONGEST_REPEAT = 20
MOST_PASSES = 8
COMMAS = "，,、 "
STOPS = "。！？!?"

HESITATIONS = re.compile(
    rf"(?:{fillers.HESITATION}|{fillers.EXCLAMATION}(?=\w)|(?<![大笑乐嘻打])(?:{fillers.LAUGHTER})(?![大笑镜]))+"
)
INTERJECTION = re.compile(fillers.INTERJECTION)
HEDGE = re.compile(rf"(?:^|(?<=[{COMMAS}]))(?:{fillers.HEDGE})(?=[{COMMAS}])|(?<![这那也不])就是说(?![的了话过])")
STALLING = re.compile(rf"[{COMMAS}]*(?:就是|那个|这个|然后|那种|什么|就)$")
CLAUSE_PARTICLES = "啊呀嘛"
NUMERALS = "零〇一二两三四五六七八九十百千万亿"

# Single characters that are never doubled on purpose.
NEVER_DOUBLED = (
    "我你您他她它这那就也都还又再才很挺最太不没是在有会能要可把被给从对跟和与但而或因所如然的每几第去像上下些该应比"
)
# Doubled forms that are words in their own right, whatever follows them.
DOUBLED_WORDS = set(
    "爸妈爷奶哥姐弟妹叔婶舅姑姨伯姥婆公嫂宝娃太谢星猩刚常往渐偷悄默仅恰纷统明慢天年家人个点等稍轻静乖好早多远当"
)
# Verbs whose doubling before an object (散散步, 聊聊天) means "a little".
CASUAL_VERBS = set(
    "散聊跳唱洗跑打买做看听写读说吃喝睡走逛爬钓下种浇养遛晒扫帮见握摇招拍理刷擦练画弹喂透歇串动算尝试想问玩谈"
)
COMPLEMENTS = "了过着到见完得不起出成要来"
# A verb doubled on purpose takes no result, place or amount after it.
NOT_AFTER_DOUBLED_VERB = re.compile(
    "[了过着到完得在成]|一[个件下些点]|[几两]|[好懂烂掉住会死][了，。]?$|[这那]么|[上下回进出起][来去家]"
)
# After these, a doubled word's second half can only be the start of another word.
STUTTERED_WORDS = re.compile(
    "好[像多奇]|天[气空津]|人[们家类民员口]|家[长里庭乡]|年[轻纪龄级]|个[人性]|多[少数]|明[星显白确]"
    "|早[上晨饭]|人[物脸脑生才]|太.{1,2}了|当[时然初]|年[前底初]|点[钟半]"
)
# A word, and then another that starts with the same character: 我们班班长.
TWO_WORDS = re.compile(
    r"(?<=[^\W的])([班村厂校县市省组队科局所乡镇])\1长|的的[确士]|在在[职场乎意]|是是非|会会计|要要求|对对[象手方]"
)
# Verbs that are not doubled to mean "a little", as 研究研究 is.
STATE_VERBS = re.compile(
    "喜欢|觉得|感觉|应该|需要|知道|认为|希望|愿意|开始|属于|包括|可能|发现|出现|产生|导致|成为|作为|变成|进行|存在|毕业"
    f"|.[{COMPLEMENTS}有是在给上]|[不没有是就会能要].$"
)
# Meant twice, whatever the dictionary takes them for.
DOUBLED_PHRASES = re.compile(
    "一[点步天年口遍代层]|[很好]久|.着|商量|高兴|热闹|凉快|暖和|舒服|痛快|轻松|活动|溜达|琢磨|合计|念叨|拾掇|打听|认识|见识"
    "|运动|锻炼|休息|研究|考虑|讨论|学习|收拾|打扫|介绍|交流|教育|照顾|体验|检查|参观|了解|准备|意思|比划|说道|唠叨"
)
# Between two equal phrases these make a construction: 喜欢不喜欢, 一个又一个, 朋友的朋友.
LINKS = "不没又比的和跟是就也接挨对与或还归连再"

# jieba's parts of speech: auxiliary, modal particle, adverb, preposition, conjunction and interjection.
FUNCTION_WORD_TAGS = ("u", "y", "d", "p", "c", "e")

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Deletion:
    start: int
    end: int
    kind: str


def find_deletions(spoken: str, keep: Callable[[str, int, int, str], bool] | None = None) -> list[Deletion]:
    """What to delete, as offsets into the spoken text. A sentence of nothing but fillers is left alone.

    `keep` can refuse a deletion. It gets the text as earlier deletions have left it, a span of that, and the kind.
    """
    remaining = list(range(len(spoken)))
    kinds: dict[int, str] = {}

    def delete(find: Callable[[str], Iterator[Span]], kind: str) -> bool:
        text = "".join(spoken[index] for index in remaining)
        spans = [(start, end) for start, end in find(text) if not (keep and keep(text, start, end, kind))]
        deleted = {remaining[at] for start, end in spans for at in range(start, end)}
        kinds.update(dict.fromkeys(deleted, kind))
        remaining[:] = [index for index in remaining if index not in deleted]
        return bool(deleted)

    delete(_fillers, FILLER)
    for _pass in range(MOST_PASSES):
        had_repeats = delete(_repeated_phrases, REPEAT)
        had_stutters = delete(_stutters, REPEAT)
        if not (had_repeats or had_stutters):
            break
    if not any(spoken[index].isalnum() for index in remaining):
        return []
    _delete_stranded_punctuation(spoken, kinds)
    deletions = []
    for kind, group in groupby(range(len(spoken)), kinds.get):
        if kind:
            run = list(group)
            deletions.append(Deletion(run[0], run[-1] + 1, kind))
    return deletions


def _delete_stranded_punctuation(spoken: str, kinds: dict[int, str]) -> None:
    """Takes the punctuation that a deletion left at the start, or next to other punctuation."""
    previous = -1
    for index, char in enumerate(spoken):
        if index in kinds:
            continue
        if index - 1 in kinds and char in COMMAS + STOPS:
            if previous < 0 or spoken[previous] in STOPS or (char in COMMAS and spoken[previous] in COMMAS):
                kinds[index] = kinds[index - 1]
                continue
            if spoken[previous] in COMMAS:
                kinds[previous] = kinds[index - 1]
        previous = index
    if 0 <= previous < len(spoken) - 1 and spoken[previous] in COMMAS:
        kinds[previous] = kinds[previous + 1]


def _words(text: str) -> list[tuple[str, int, int]]:
    return list(rjieba.tokenize(text, "default", False))


def _part_of_speech(word: str) -> str:
    tagged = rjieba.tag(word, False)
    return str(tagged[0][1]) if len(tagged) == 1 else ""


def _fillers(text: str) -> Iterator[Span]:
    for pattern in (HESITATIONS, HEDGE):
        yield from (match.span() for match in pattern.finditer(text))
    for word, start, end in _words(text):
        following = text[end : end + 1]
        opens_clause = start == 0 or not text[start - 1].isalnum()
        is_interjection = INTERJECTION.fullmatch(word) and (opens_clause or following.isalnum())
        # A particle stays at the end of a question or an exclamation, and in 干嘛, 好啊, 对啊 and 是啊.
        is_final = not following or following in "？?！!"
        is_particle = word in CLAUSE_PARTICLES and not is_final and text[start - 1] not in "干好对是"
        if is_interjection or is_particle or (word == "呢" and following.isalnum()):
            yield start, end


def _repeated_phrases(text: str) -> Iterator[Span]:
    """The first of two equal phrases, with the comma or the broken-off word between them."""
    words = _words(text)
    starts = {start for _word, start, _end in words}
    at = 0
    while at < len(text):
        length = _abandoned_length(text, at, starts) if at in starts and text[at].isalnum() else 0
        if length:
            yield at, at + length
        at += length or 1


def _abandoned_length(text: str, at: int, starts: set[int]) -> int:
    """The length of the text from `at` that the speaker then begins again, or 0."""
    for again in range(min(at + LONGEST_REPEAT, len(text) - 1), at, -1):
        if text[again] != text[at]:
            continue
        first_try = text[at:again]
        phrase = first_try.rstrip(COMMAS)
        if not any(map(is_han, phrase)) or any(stop in phrase for stop in STOPS) or _is_number(phrase):
            continue
        opens_clause = at == 0 or not text[at - 1].isalnum()
        following = text[again + len(phrase) :][:1]
        if text.startswith(phrase, again) and not (phrase[-1].isdigit() and following.isdigit()):
            if phrase == first_try:
                if len(phrase) > 1 and not _is_meant_twice(phrase, following):
                    return len(first_try)
            # Across a comma, a sentence often just picks up its last noun: 我去了北京，北京很大.
            elif (opens_clause and phrase not in "对好是行") or (len(phrase) > 1 and not _ends_in_noun(phrase)):
                return len(first_try)
        elif again in starts and _is_restart(phrase, text, again):
            return len(first_try)
    return 0


def _is_restart(phrase: str, text: str, again: int) -> bool:
    """Whether the phrase is said again but for its last word, which carries no content of its own."""
    stem = STALLING.sub("", phrase)
    if stem != phrase and stem and text.startswith(stem, again):
        return True
    for length in (1, 2):
        stem = phrase[:-length]
        tail = phrase[-length:]
        if len(stem) > length and text.startswith(stem, again) and not any(char in LINKS + NUMERALS for char in tail):
            kind = _part_of_speech(tail)[:1]
            return kind in FUNCTION_WORD_TAGS or (length == 1 and kind == "v" and tail in "会要有能想")
    return False


def _is_number(phrase: str) -> bool:
    return all(char in NUMERALS or char.isdigit() for char in phrase)


def _ends_in_noun(phrase: str) -> bool:
    """A pronoun or a place counts too."""
    _word, tag = rjieba.tag(phrase, False)[-1]
    return bool(tag.startswith(("n", "r", "s")))


def _is_meant_twice(phrase: str, following: str) -> bool:
    if len(phrase) != 2:
        return False
    if phrase[0] == phrase[1]:
        return True  # a run of one character is for _stutters
    if DOUBLED_PHRASES.fullmatch(phrase) or (phrase[0] == "一" and following in ("地", "的")):
        return True
    kind = _part_of_speech(phrase)
    if kind in ("z", "o"):  # a descriptive word such as 雪白, or a sound
        return True
    if kind == "v":
        return not STATE_VERBS.match(phrase) and not (following and following in COMPLEMENTS + "的")
    return kind[:1] == "a" and (not following.isalnum() or following in "的吧")


def _stutters(text: str) -> Iterator[Span]:
    """All but the last of a run of one character."""
    ends = {end: word for word, _start, end in _words(text)}
    for run in re.finditer(r"(.)\1+", text):
        char = run[1]
        start, end = run.span()
        if not is_han(char) or _is_inside_word(text, start, end):
            continue
        if len(ends.get(start + 1, "")) > 1:
            start += 1  # the first one ends the word before: 现在在家
            if ends.get(end) == char and char not in DOUBLED_WORDS and _is_stray(char, text[end : end + 1]):
                yield start, end
                continue
        if end - start > 1 and _is_stutter(text, end - 2):
            yield start, end - 1
        elif end - start > 2 and char not in NUMERALS:
            yield start, end - 2


def _is_stray(char: str, following: str) -> bool:
    """Whether a word's last character, said again, cannot be a word of its own there: 羽毛球球."""
    return char not in NEVER_DOUBLED + NUMERALS and _part_of_speech(char)[:1] in ("n", "f") and following != "儿"


def _is_inside_word(text: str, start: int, end: int) -> bool:
    """AABB (高高兴兴), or part of a longer entry of the dictionary (绿油油, 试试看)."""
    before, after = text[max(start - 2, 0) : start], text[end : end + 2]
    for pair, word in ((before, before[:1] + text[start]), (after, text[start] + after[:1])):
        if (
            len(pair) == 2
            and pair[0] == pair[1]
            and is_han(pair[0])
            and not all(char in NEVER_DOUBLED for char in word)
        ):
            return True
    around = ((left, right) for left in range(max(start - 2, 0), start + 1) for right in range(end, end + 3))
    return any(len(text[left:right]) > 2 and rjieba.has_word(text[left:right]) for left, right in around)


def _is_stutter(text: str, at: int) -> bool:
    char = text[at]
    rest = text[at + 1 : at + 9]
    if TWO_WORDS.match(text, at):
        return False
    word, _start, _end = _words(rest)[0]
    following = rest[1:2]
    if char in NUMERALS:
        counts_one = char in "一两" and len(word) > 1 and following not in NUMERALS + "年届级对"
        return counts_one and not _is_number(text[at - 1] if at else " ")
    if char in DOUBLED_WORDS:
        return bool(STUTTERED_WORDS.match(rest))
    if char in NEVER_DOUBLED:
        return True
    kind = _part_of_speech(char)[:1]
    if kind == "v" or char in CASUAL_VERBS:
        if NOT_AFTER_DOUBLED_VERB.match(rest, 1) and char not in "想看说问":
            return True
        return len(word) > 1 and (char not in CASUAL_VERBS or following in COMPLEMENTS)
    if following in ("的", "地", "儿"):
        return False
    return len(word) > 1 or not (rjieba.has_word(char * 2) or kind in ("a", "q"))
