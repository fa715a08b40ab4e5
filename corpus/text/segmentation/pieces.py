"""Cuts lines into pieces, which are the least that can become a sentence or a turn."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from corpus.base import rjieba
from corpus.text.characters import has_han, is_han, simplified
from corpus.text.records import Record
from corpus.text.segmentation.marks import (
    DANGLING,
    FINAL_PARTICLE,
    OPENING,
    PAUSE_MARKS,
    STOPS,
    is_closed,
    is_question,
    sentence_ends,
)

IDEAL_LENGTH = 24
LONGEST_MERGE = 60
LONGEST_PUNCTUATED = 300
LONGEST_UNPUNCTUATED = 80
SHORTEST_CLAUSE = 6
# A clause over LONGEST_MERGE is cut between words, into parts of these lengths.
SHORTEST_PART = 12
LONGEST_PART = 45

CLAUSE_END = re.compile(
    rf"(?!(?<=\d)[,:]\d)[{PAUSE_MARKS}] *"  # but not in 5,000 or 8:30
    r"|(?<=[\u3400-\u9fff])\s+(?=[\u3400-\u9fff])"  # a space between Chinese characters
    r"|(?<![酒网干毛])[吧呢啊嘛吗呀](?![吧呢啊嘛吗呀\W])"  # after a particle, but not in 酒吧 or 干嘛
    r"|(?<=[\u3400-\u9fff])(?<![之是])(?=然后|所以|但是|而且|因为|后来|那么)"  # before a connective
)
NEWLINE_AFTER_PUNCTUATION = re.compile(r"(?<=[，。！？、；：])\n")
UNPUNCTUATED_RUN = re.compile(rf"[^{STOPS}{PAUSE_MARKS}.]+")
SUBJECT = re.compile("(?:[我你他她咱俺]们?|您|大家|人家|[父母]亲|老伴)$")
NUMERALS = "零一二两三四五六七八九十百千万亿几多"
INTERJECTIONS = "啦吧呀嘛啊哦噢喽呗哈勒呢吗嗯哎唉"
# Characters that are common words by themselves. Two of them at a line break are likely to be two words.
FREE_WORDS = (
    "我你您他她它咱这那哪谁啥的了着过是有在没不也都还就才又再很太真挺最更能会要想得可对好行"
    "来去到上下出回走看听说讲吃喝做干买卖给让把被跟和从比多少大小高老早快一两个点天年月时人家水钱事话地里前后"
)


@dataclass(slots=True)
class Piece:
    text: str
    source: Record
    ends_line: bool
    ends_sentence: bool = False
    ends_clause: bool = True
    ends_within_word: bool = False  # the next line has the rest of it
    plain: str = field(init=False)
    is_question: bool = field(init=False)  # by its words, whatever its punctuation

    def __post_init__(self) -> None:
        plain = simplified(self.text)
        self.plain = self.text if plain == self.text else plain  # one string in memory instead of two
        self.is_question = is_question(plain)


def pieces_of(lines: Sequence[Record], punctuated: bool) -> list[Piece]:
    pieces = [piece for line in lines for piece in _pieces(line, punctuated)]
    for before, after in pairwise(pieces):
        if before.ends_line and before.source.speaker == after.source.speaker:
            before.ends_within_word = _cuts_word(before.plain, after.plain)
    return pieces


def pause_ms(before: Piece, after: Piece) -> int:
    if before.source is after.source or before.source.end_ms is None or after.source.start_ms is None:
        return 0
    return after.source.start_ms - before.source.end_ms


def _in_one_line(text: str) -> str:
    """A cue's line breaks become spaces, except after punctuation and within a word."""
    if "\n" not in text:
        return text
    rows = NEWLINE_AFTER_PUNCTUATION.sub("", text).split("\n")
    joined = rows[:1]
    for before, after in pairwise(rows):
        is_within_word = before and after and _cuts_word(simplified(before), simplified(after))
        joined += [after] if is_within_word else [" ", after]
    return "".join(joined)


def _pieces(line: Record, punctuated: bool) -> Iterator[Piece]:
    text = _in_one_line(line.spoken_text)
    for start, end in pairwise([0, *sentence_ends(text), len(text)]):
        sentence = text[start:end]
        if not sentence.strip():
            continue
        if is_overlong(sentence, punctuated):
            *pieces, last_piece = _clause_pieces(sentence, line)
            yield from pieces
            last_text = last_piece.text
        else:
            last_text = sentence
        ends_line = end == len(text)
        yield Piece(last_text, line, ends_line, ends_sentence=not ends_line or is_closed(sentence))


def is_overlong(text: str, punctuated: bool) -> bool:
    if len(text) <= LONGEST_MERGE:
        return False
    if not punctuated or len(text) > LONGEST_PUNCTUATED:
        return True
    return any(len(run) >= LONGEST_UNPUNCTUATED and has_han(run) for run in UNPUNCTUATED_RUN.findall(text))


def _clause_pieces(text: str, line: Record) -> Iterator[Piece]:
    for clause in _clauses(text):
        *parts, last_part = _parts(clause) if len(clause) > LONGEST_MERGE else [clause]
        for part in parts:
            yield Piece(part, line, ends_line=False, ends_clause=False)
        yield Piece(last_part, line, ends_line=False)


def _clauses(text: str) -> Iterator[str]:
    """An overlong line in parts, cut after particles and before connectives where it has them."""
    start = 0
    for end in [*(match.end() for match in CLAUSE_END.finditer(simplified(text))), len(text)]:
        if end - start < SHORTEST_CLAUSE and end < len(text):
            continue
        if start < end:
            yield text[start:end]
            start = end


def _parts(clause: str) -> Iterator[str]:
    """An overlong clause in parts, cut between the words where a new statement most likely starts."""
    start = 0
    while len(clause) - start > LONGEST_PART:
        # The words beyond the longest part are there so that its last word is seen whole.
        words = rjieba.tag(simplified(clause[start : start + LONGEST_PART + SHORTEST_CLAUSE]), False)
        options = []
        length = 0
        for (word, tag), (next_word, next_tag) in pairwise(words):
            length += len(word)
            if SHORTEST_PART <= length <= min(LONGEST_PART, len(clause) - start - SHORTEST_CLAUSE):
                cost = _cut_cost(word, tag, next_word, next_tag) + abs(length / IDEAL_LENGTH - 1)
                options.append((cost, length))
        _cost, length = min(options, default=(0.0, LONGEST_PART))
        yield clause[start : start + length]
        start += length
    yield clause[start:]


def _cut_cost(word: str, tag: str, next_word: str, next_tag: str) -> float:
    """How unlikely it is that a statement ends between two words. The tags are jieba's parts of speech."""
    cost = 0.0
    is_time_or_conjunction = next_tag in ("t", "c") and len(next_word) > 1
    if SUBJECT.match(next_word) or OPENING.match(next_word) or is_time_or_conjunction:
        cost -= 2.0
    if word != "的" and FINAL_PARTICLE.search(word):
        cost -= 1.0
    if tag.startswith("n"):
        cost -= 0.5
    if tag == "v":  # its object may follow
        cost += 1.0
    leads_on = tag in ("p", "c", "d", "m", "r", "t", "uj")  # a preposition, adverb, numeral, pronoun, 的 and the like
    if leads_on or DANGLING.search(word):
        cost += 3.0
    if next_tag.startswith(("u", "y", "q", "f")):  # a particle, a measure word, or one such as 里
        cost += 4.0
    is_within_number_or_name = word[-1].isascii() and next_word[0].isascii() and not word.isspace()
    if is_within_number_or_name or not next_word[0].isalnum():
        cost += 10.0
    return cost


def _cuts_word(before: str, after: str) -> bool:
    """Whether a line ends in the middle of a word, as with 机 and 场."""
    left = before[-SHORTEST_CLAUSE:]
    right = after[:SHORTEST_CLAUSE]
    if not is_han(left[-1]) or not is_han(right[0]) or left[-1] == right[0]:
        return False
    if left[-1] in INTERJECTIONS or right[0] in INTERJECTIONS or (left[-1] in FREE_WORDS and right[0] in FREE_WORDS):
        return False
    if left[-1] in NUMERALS and right[0] in NUMERALS:  # two numbers must not become one
        return False
    if left.endswith("是") and len(rjieba.cut(right, False)[0]) > 1:  # jieba takes 是因为 for a word
        return False
    words = rjieba.tokenize(left + right, "default", False)
    if any(end == len(left) for _word, _start, end in words):
        return False
    # Two whole words can make a third, as 身体 and 健康 do. A word that was cut leaves a stray character.
    left_words = rjieba.cut(left, False)
    right_words = rjieba.cut(right, False)
    strays = [word for word in (left_words[-1], right_words[0]) if len(word) == 1]
    if any(stray not in FREE_WORDS for stray in strays):
        return True
    return bool(strays) and len(words) < len(left_words) + len(right_words)
