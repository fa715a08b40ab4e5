"""Makes sentences of transcript lines, offline. It adds punctuation and breaks, and changes nothing else.

1. Lines are cut into pieces at their own sentence ends.
2. Pieces are gathered into passages, which end where a speaker, a pause or a question plainly ends a sentence.
3. Within a passage, the breaks are those that best balance likely endings against a readable length.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import rjieba

from corpus.text.characters import has_han, is_han, simplified
from corpus.text.records import Record

LONG_PAUSE_MS = 1500
IDEAL_LENGTH = 24
LONGEST_MERGE = 60
LONGEST_PUNCTUATED = 300
LONGEST_UNPUNCTUATED = 80
SHORTEST_CLAUSE = 6
# A clause over LONGEST_MERGE is cut between words, into parts of these lengths.
SHORTEST_PART = 12
LONGEST_PART = 45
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
    rf"(?!(?<=\d)[,:]\d)[{PAUSE_MARKS}] *"  # but not in 5,000 or 8:30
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
UNPUNCTUATED_RUN = re.compile(rf"[^{STOPS}{PAUSE_MARKS}.]+")
SUBJECT = re.compile("(?:[我你他她咱俺]们?|您|大家|人家|[父母]亲|老伴)$")
NUMERALS = "零一二两三四五六七八九十百千万亿几多"
INTERJECTIONS = "啦吧呀嘛啊哦噢喽呗哈勒呢吗嗯哎唉"
# Characters that are common words by themselves. Two of them at a line break are likely to be two words.
FREE_WORDS = (
    "我你您他她它咱这那哪谁啥的了着过是有在没不也都还就才又再很太真挺最更能会要想得可对好行"
    "来去到上下出回走看听说讲吃喝做干买卖给让把被跟和从比多少大小高老早快一两个点天年月时人家水钱事话地里前后"
)


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    source: Record
    ends_line: bool
    ends_sentence: bool = False
    ends_clause: bool = True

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
        is_one_sentence = punctuated and not _is_overlong(_joined(passage, punctuated), longest)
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
        if _is_overlong(sentence, longest):
            *pieces, last_piece = _clause_pieces(sentence, line)
            yield from pieces
            last_text = last_piece.text
        else:
            last_text = sentence
        ends_line = end == len(text)
        yield Piece(last_text, line, ends_line, ends_sentence=not ends_line or _is_closed(sentence))


def _is_overlong(text: str, longest: int) -> bool:
    if len(text) > longest:
        return True
    return any(len(run) >= LONGEST_UNPUNCTUATED and has_han(run) for run in UNPUNCTUATED_RUN.findall(text))


def _clause_pieces(text: str, line: Record) -> Iterator[Piece]:
    for clause in _clauses(text):
        *parts, last_part = _parts(clause) if len(clause) > LONGEST_MERGE else [clause]
        for part in parts:
            yield Piece(part, line, ends_line=False, ends_clause=False)
        yield Piece(last_part, line, ends_line=False)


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


def _cuts_word(before: Piece, after: Piece) -> bool:
    """Whether a line ends in the middle of a word, as with 机 and 场."""
    left = simplified(before.text[-SHORTEST_CLAUSE:])
    right = simplified(after.text[:SHORTEST_CLAUSE])
    if not before.ends_line or not is_han(left[-1]) or not is_han(right[0]) or left[-1] == right[0]:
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
    if _cuts_word(before, after):
        cost += 10.0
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
        characters = 0  # with a mark after each piece
        for start in reversed(range(max(end - MOST_PIECES, 0), end)):
            length += lengths[start]
            characters += len(pieces[start].text) + 1
            if options and (length > LONGEST_MERGE or characters > LONGEST_UNPUNCTUATED):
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


def _joined(pieces: list[Piece], punctuated: bool) -> str:
    later_texts = (_separator(before, after, punctuated) + after.text for before, after in pairwise(pieces))
    return (pieces[0].text + "".join(later_texts)).strip()


def _sentence(pieces: list[Piece], punctuated: bool) -> Record:
    text = _joined(pieces, punctuated)
    if has_han(text) and not _is_closed(text) and not text.endswith(tuple(PAUSE_MARKS)):
        text += "？" if QUESTION.search(pieces[-1].plain) else "。"
    return replace(pieces[0].source, spoken_text=text, end_ms=pieces[-1].source.end_ms)


def _separator(before: Piece, after: Piece, punctuated: bool) -> str:
    """What goes between two pieces of one sentence: a comma, a space or nothing."""
    left = before.text[-1]
    right = after.text[0]
    if not before.ends_line:
        return "，" if before.ends_clause and not punctuated and is_han(left) and is_han(right) else ""
    if right in STOPS + PAUSE_MARKS or left in "，、；：—":
        return ""
    if punctuated or left in PAUSE_MARKS or not has_han(before.text + after.text):
        return " " if left.isascii() and right.isascii() else ""
    return "" if _cuts_word(before, after) else "，"
