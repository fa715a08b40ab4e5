"""Makes sentences of transcript lines, offline. It adds punctuation and breaks, and changes nothing else.

Lines are cut at their own sentence ends. Where a speaker, a pause or a question plainly ends a sentence, it
ends; between such places, the breaks are those that best balance likely endings against a readable length.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from corpus.text.characters import is_han, simplified
from corpus.text.records import Record

LONG_PAUSE_MS = 1500
IDEAL_LENGTH = 24
LONGEST_MERGE = 60
LONGEST_PUNCTUATED = 300
MOST_PIECES = 30

CLOSERS = "”’」』）)】》\"'"
STOPS = "。！？!?"
PAUSE_MARKS = "，、；：,;:—"
SENTENCE_END = re.compile(
    rf"[{STOPS}][{STOPS}…”’」』）)】》]*|(?<=[\u3400-\u9fff])[.．](?![.．A-Za-z0-9])|(?<=[a-z]{{3}})\.(?= [A-Z])"
)
BRACKET = re.compile("[“「『（《]|([”」』）》])")
CLAUSE_END = re.compile(
    rf"[{PAUSE_MARKS}] *|(?<=[\u3400-\u9fff])\s+(?=[\u3400-\u9fff])|(?<![酒网干毛])[吧呢啊嘛吗呀](?![吧呢啊嘛吗呀\W])"
    r"|(?<=[\u3400-\u9fff])(?<![之是])(?=然后|所以|但是|而且|因为|后来|那么)"
)
QUESTION = re.compile(
    r"(?:(?<!不是)吗|[对是好行]吧|[对是]不[对是]|好不好|有没有|怎么样|多大|多少[钱岁年]?了?|高寿|是什么)[了啊呀呢啦]?$"
    r"|^(?:那么?)?[您你](?!看|说|想|知道|不).{0,12}(?:怎么|什么|哪|多少|多大|几岁|是不是|有没有)(?![都也]).{0,6}$"
    r"|(?<!没)(?:为什么|怎么|什么|哪|多少|谁).{0,6}呢$"
)
FINAL_PARTICLE = re.compile("[了啦吧呀嘛啊哦噢喽呗哈勒的]$")
DANGLING = re.compile(
    "(?:因为|所以|但是|然后|而且|如果|就是|还有|以后|之后|的话|时候|[这那一]个|[和跟把被在从是就对给])$"
)
CARRIES_ON = re.compile("就|才|也|都|还|又|所以|但是|可是|而且|或者|结果|的")
OPENS = re.compile("您|那[您你么]|后来|现在|当时|大[爷妈叔姐哥]|阿姨|[哦噢哎]")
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
        whole = punctuated and sum(len(piece.text) for piece in passage) <= longest
        for group in [passage] if whole else _best_groups(passage):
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
    text = re.sub(r"(?<=[，。！？、；：])\n|(\n)", lambda found: " " if found[1] else "", line.spoken_text)
    start = 0
    for end in [*sentence_ends(text), len(text)]:
        sentence = text[start:end]
        if sentence.strip():
            clauses = list(_clauses(sentence)) if len(sentence) > longest else [sentence]
            for clause in clauses[:-1]:
                yield Piece(clause, line, ends_line=False)
            yield Piece(clauses[-1], line, end == len(text), end < len(text) or _is_closed(sentence))
        start = end


def sentence_ends(text: str) -> Iterator[int]:
    """Where sentences end, other than inside a short quotation or bracket."""
    for found in SENTENCE_END.finditer(text):
        bracket = BRACKET.search(text, found.end(), found.end() + LONGEST_MERGE)
        if not (bracket and bracket[1]) and not text.startswith(tuple(PAUSE_MARKS), found.end()):
            yield found.end()


def _clauses(text: str) -> Iterator[str]:
    """An overlong line in parts, cut after particles and before connectives where it has them."""
    start = 0
    for end in [*(found.end() for found in CLAUSE_END.finditer(simplified(text))), len(text)]:
        if end - start < 6 and end < len(text):
            continue
        while start < end:
            stop = min(end, start + LONGEST_PUNCTUATED)
            yield text[start:stop]
            start = stop


def _is_closed(text: str) -> bool:
    return text.rstrip().rstrip(CLOSERS).endswith((*STOPS, ".", "．", "…"))


def _pause(before: Piece, after: Piece) -> int:
    if before.source is after.source or before.source.end_ms is None or after.source.start_ms is None:
        return 0
    return after.source.start_ms - before.source.end_ms


def _passages(pieces: list[Piece], punctuated: bool, width: int) -> Iterator[list[Piece]]:
    """The pieces, parted wherever a sentence must end."""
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
    if abs(_pause(before, after)) >= LONG_PAUSE_MS:
        return True
    if punctuated:
        # In typed text a full line was wrapped, and a short one is a heading or ends its paragraph.
        line = before.source.spoken_text
        full = len(line) >= max(0.8 * width, 15) and (len(line) >= 30 or any(mark in line for mark in "，。"))
        return before.source.end_ms is None and not full
    return bool(QUESTION.search(before.plain))


def _break_cost(before: Piece, after: Piece) -> float:
    cost = 1.0 - min(max(_pause(before, after), 0), 1000) / 400
    cost -= 0.8 * bool(FINAL_PARTICLE.search(before.plain)) + 0.8 * bool(OPENS.match(after.plain))
    cost += 3.0 * bool(DANGLING.search(before.plain)) + 1.5 * bool(CARRIES_ON.match(after.plain))
    # Subtitles name no speakers, but a question that follows a statement is usually the interviewer's.
    cost -= 1.0 * bool(OPENS.match(after.plain) and QUESTION.search(after.plain))
    return cost + 2.0 * before.text.rstrip().endswith(tuple(PAUSE_MARKS))


def _best_groups(pieces: list[Piece]) -> list[list[Piece]]:
    breaks = [_break_cost(before, after) for before, after in pairwise(pieces)] + [0.0]
    lengths = [len(piece.text) - 0.7 * sum(map(str.isascii, piece.text)) for piece in pieces]  # Latin is wordier
    best = [(0.0, 0)]
    for end in range(1, len(pieces) + 1):
        options: list[tuple[float, int]] = []
        length = 0.0
        for start in range(end - 1, max(end - MOST_PIECES, 0) - 1, -1):
            length += lengths[start]
            if options and length > LONGEST_MERGE:
                break
            options.append((best[start][0] + 2 * (length / IDEAL_LENGTH - 1) ** 2 + breaks[end - 1], start))
        best.append(min(options))
    groups = []
    end = len(pieces)
    while end:
        groups.append(pieces[best[end][1] : end])
        end = best[end][1]
    return groups[::-1]


def _sentence(pieces: list[Piece], punctuated: bool) -> Record:
    text = pieces[0].text + "".join(_joint(a, b, punctuated) + b.text for a, b in pairwise(pieces))
    text = text.strip()
    if any(map(is_han, text)) and not _is_closed(text) and not text.endswith(tuple(PAUSE_MARKS)):
        text += "？" if QUESTION.search(pieces[-1].plain) else "。"
    return replace(pieces[0].source, spoken_text=text, end_ms=pieces[-1].source.end_ms)


def _joint(before: Piece, after: Piece, punctuated: bool) -> str:
    left, right = before.text[-1], after.text[0]
    if not before.ends_line:
        return (
            "，" if not punctuated and is_han(left) and is_han(right) and len(before.text) < LONGEST_PUNCTUATED else ""
        )
    if right in STOPS + PAUSE_MARKS or left in "，、；：—":
        return ""
    if punctuated or left in PAUSE_MARKS or not any(map(is_han, before.text + after.text)):
        return " " if left.isascii() and right.isascii() else ""
    return "，"
