"""Makes sentences of transcript lines, offline. It adds punctuation and breaks, and changes nothing else.

1. Lines are cut into pieces at their own sentence ends.
2. Pieces are gathered into passages, which end where a speaker, a pause or a question plainly ends a sentence.
3. Within a passage, the breaks are those that best balance likely endings against a readable length.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from corpus.text.characters import has_han, is_han, simplified
from corpus.text.records import Record

LONG_PAUSE_MS = 1500
IDEAL_LENGTH = 24
LONGEST_MERGE = 60
LONGEST_PUNCTUATED = 300
SHORTEST_CLAUSE = 6
MOST_PIECES = 30

CLOSERS = "”’」』）)】》\"'"
STOPS = "。！？!?"
PAUSE_MARKS = "，、；：,;:—"
SENTENCE_END = re.compile(
    rf"[{STOPS}][{STOPS}…”’」』）)】》]*"  # 好。”
    r"|(?<=[\u3400-\u9fff])[.．](?![.．A-Za-z0-9])"  # 好.
    r"|(?<=[a-z]{3})\.(?= [A-Z])"  # the end. Then
)
BRACKET = re.compile("[“「『（《]|(?P<closing>[”」』）》])")
CLAUSE_END = re.compile(
    rf"[{PAUSE_MARKS}] *"
    r"|(?<=[\u3400-\u9fff])\s+(?=[\u3400-\u9fff])"  # a space between Chinese characters
    r"|(?<![酒网干毛])[吧呢啊嘛吗呀](?![吧呢啊嘛吗呀\W])"  # after a particle, but not in 酒吧 or 干嘛
    r"|(?<=[\u3400-\u9fff])(?<![之是])(?=然后|所以|但是|而且|因为|后来|那么)"  # before a connective
)
QUESTION = re.compile(
    # By its ending: 吃了吗, 对不对, 多大了
    r"(?:(?<!不是)吗|[对是好行]吧|[对是]不[对是]|好不好|有没有|怎么样|多大|多少[钱岁年]?了?|高寿|是什么)[了啊呀呢啦]?$"
    # "You" and a question word: 那您是哪里人
    r"|^(?:那么?)?[您你](?!看|说|想|知道|不).{0,12}(?:怎么|什么|哪|多少|多大|几岁|是不是|有没有)(?![都也]).{0,6}$"
    # A question word and 呢: 为什么不去呢
    r"|(?<!没)(?:为什么|怎么|什么|哪|多少|谁).{0,6}呢$"
)
NEWLINE_AFTER_PUNCTUATION = re.compile(r"(?<=[，。！？、；：])\n")
FINAL_PARTICLE = re.compile("[了啦吧呀嘛啊哦噢喽呗哈勒的]$")
# Words that a sentence seldom ends with.
DANGLING = re.compile(
    "(?:因为|所以|但是|然后|而且|如果|就是|还有|以后|之后|的话|时候|[这那一]个|[和跟把被在从是就对给])$"
)
# Words that usually continue a sentence, and words that usually open one.
CONTINUING = re.compile("就|才|也|都|还|又|所以|但是|可是|而且|或者|结果|的")
OPENING = re.compile("您|那[您你么]|后来|现在|当时|大[爷妈叔姐哥]|阿姨|[哦噢哎]")
# A speaker's prefix, such as 张三：, or the dash that subtitles use for one.
TURN = re.compile(r"[^\W\d][\w ]{0,9}[：:](?!//)|- ")


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    source: Record
    ends_line: bool
    ends_sentence: bool = False

    @property
    def plain(self) -> str:
        return simplified(self.text)


def segment(lines: Sequence[Record]) -> list[Record]:
    """One record for each sentence, with the times of its first and last line."""
    punctuated = is_punctuated(lines)
    longest = LONGEST_PUNCTUATED if punctuated else LONGEST_MERGE
    pieces = [piece for line in lines for piece in _pieces(line, longest)]
    width = max((len(line.spoken_text) for line in lines), default=0)
    sentences = []
    for passage in _passages(pieces, punctuated, width):
        is_one_sentence = punctuated and sum(len(piece.text) for piece in passage) <= longest
        groups = [passage] if is_one_sentence else _best_groups(passage)
        for group in groups:
            sentences.append(_sentence(group, punctuated))
    return [sentence for sentence in sentences if sentence.spoken_text]


def is_punctuated(lines: Sequence[Record]) -> bool:
    """Whether the source marks its own sentence ends, so that a bare line end is no pause."""
    texts = [line.spoken_text for line in lines]
    stops = sum(text.count("。") + text.endswith(".") for text in texts)
    if stops * 100 < sum(map(len, texts)):
        return False
    # Many subtitlers punctuate within a cue and leave its end bare.
    bare = sum(line.end_ms is not None and line.spoken_text[-1].isalnum() for line in lines)
    return bare <= 0.4 * len(lines)


def _pieces(line: Record, longest: int) -> Iterator[Piece]:
    text = NEWLINE_AFTER_PUNCTUATION.sub("", line.spoken_text).replace("\n", " ")
    for start, end in pairwise([0, *sentence_ends(text), len(text)]):
        sentence = text[start:end]
        if not sentence.strip():
            continue
        *clauses, last_clause = _clauses(sentence) if len(sentence) > longest else [sentence]
        for clause in clauses:
            yield Piece(clause, line, ends_line=False)
        ends_line = end == len(text)
        yield Piece(last_clause, line, ends_line, ends_sentence=not ends_line or _is_closed(sentence))


def sentence_ends(text: str) -> Iterator[int]:
    """Where sentences end, other than inside a short quotation or bracket."""
    for stop in SENTENCE_END.finditer(text):
        next_bracket = BRACKET.search(text, stop.end(), stop.end() + LONGEST_MERGE)
        is_inside_brackets = next_bracket and next_bracket["closing"]
        if not is_inside_brackets and not text.startswith(tuple(PAUSE_MARKS), stop.end()):
            yield stop.end()


def _clauses(text: str) -> Iterator[str]:
    """An overlong line in parts, cut after particles and before connectives where it has them."""
    start = 0
    for end in [*(match.end() for match in CLAUSE_END.finditer(simplified(text))), len(text)]:
        if end - start < SHORTEST_CLAUSE and end < len(text):
            continue
        while start < end:
            stop = min(end, start + LONGEST_PUNCTUATED)
            yield text[start:stop]
            start = stop


def _is_closed(text: str) -> bool:
    return text.rstrip().rstrip(CLOSERS).endswith((*STOPS, ".", "．", "…"))


def _pause_ms(before: Piece, after: Piece) -> int:
    if before.source is after.source or before.source.end_ms is None or after.source.start_ms is None:
        return 0
    return after.source.start_ms - before.source.end_ms


def _passages(pieces: list[Piece], punctuated: bool, width: int) -> Iterator[list[Piece]]:
    """The pieces, grouped into passages wherever a sentence must end."""
    start = 0
    for end, (before, after) in enumerate(pairwise(pieces), 1):
        if _must_break(before, after, punctuated, width):
            yield pieces[start:end]
            start = end
    if pieces:
        yield pieces[start:]


def _must_break(before: Piece, after: Piece, punctuated: bool, width: int) -> bool:
    if (before.source.speaker, before.source.track) != (after.source.speaker, after.source.track):
        return True
    if not any(char.isalnum() for char in after.text) and after.text[0] in STOPS + CLOSERS:
        return False
    if before.ends_sentence or (before.ends_line and TURN.match(after.text)):
        return True
    if not before.ends_line or before.text.endswith(tuple(PAUSE_MARKS)):
        return False
    if abs(_pause_ms(before, after)) >= LONG_PAUSE_MS:
        return True
    if punctuated:
        # In typed text a full line was wrapped, and a short one is a heading or ends its paragraph.
        line = before.source.spoken_text
        was_wrapped = len(line) >= max(0.8 * width, 15) and (len(line) >= 30 or any(mark in line for mark in "，。"))
        return before.source.end_ms is None and not was_wrapped
    return bool(QUESTION.search(before.plain))


def _break_cost(before: Piece, after: Piece) -> float:
    """How unlikely it is that a sentence ends between the two pieces."""
    left = before.plain
    right = after.plain
    pause_ms = min(max(_pause_ms(before, after), 0), 1000)
    cost = 1.0 - pause_ms / 400

    reward = 0.0
    opens_sentence = OPENING.match(right)
    if FINAL_PARTICLE.search(left):
        reward += 0.8
    if opens_sentence:
        reward += 0.8
    penalty = 0.0
    if DANGLING.search(left):
        penalty += 3.0
    if CONTINUING.match(right):
        penalty += 1.5
    cost = cost - reward + penalty

    # Subtitles name no speakers, but a question that follows a statement is usually the interviewer's.
    if opens_sentence and QUESTION.search(right):
        cost -= 1.0
    if before.text.rstrip().endswith(tuple(PAUSE_MARKS)):
        cost += 2.0
    return cost


def _best_groups(pieces: list[Piece]) -> list[list[Piece]]:
    """The pieces grouped into sentences at the least total cost, by dynamic programming."""
    break_costs = [_break_cost(before, after) for before, after in pairwise(pieces)] + [0.0]
    # A Latin letter says less than a Chinese character, so it counts for less.
    lengths = [len(piece.text) - 0.7 * sum(map(str.isascii, piece.text)) for piece in pieces]
    # For the first n pieces: the least cost, and where the last sentence then starts.
    least_costs = [0.0]
    last_starts = [0]
    for end in range(1, len(pieces) + 1):
        options: list[tuple[float, int]] = []
        length = 0.0
        for start in reversed(range(max(end - MOST_PIECES, 0), end)):
            length += lengths[start]
            if options and length > LONGEST_MERGE:
                break
            length_cost = 2 * (length / IDEAL_LENGTH - 1) ** 2
            options.append((least_costs[start] + length_cost + break_costs[end - 1], start))
        cost, start = min(options)
        least_costs.append(cost)
        last_starts.append(start)
    groups = []
    end = len(pieces)
    while end:
        start = last_starts[end]
        groups.append(pieces[start:end])
        end = start
    return groups[::-1]


def _sentence(pieces: list[Piece], punctuated: bool) -> Record:
    text = pieces[0].text
    for before, after in pairwise(pieces):
        text += _separator(before, after, punctuated) + after.text
    text = text.strip()
    if has_han(text) and not _is_closed(text) and not text.endswith(tuple(PAUSE_MARKS)):
        text += "？" if QUESTION.search(pieces[-1].plain) else "。"
    return replace(pieces[0].source, spoken_text=text, end_ms=pieces[-1].source.end_ms)


def _separator(before: Piece, after: Piece, punctuated: bool) -> str:
    """What goes between two pieces of one sentence: a comma, a space or nothing."""
    left = before.text[-1]
    right = after.text[0]
    if not before.ends_line:
        was_cut_at_clause = len(before.text) < LONGEST_PUNCTUATED
        return "，" if was_cut_at_clause and not punctuated and is_han(left) and is_han(right) else ""
    if right in STOPS + PAUSE_MARKS or left in "，、；：—":
        return ""
    if punctuated or left in PAUSE_MARKS or not has_han(before.text + after.text):
        return " " if left.isascii() and right.isascii() else ""
    return "，"
