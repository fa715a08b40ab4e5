"""Groups pieces into sentences.

Pieces are gathered into passages, which end where a speaker, a pause or a question plainly ends a sentence. Within a
passage, the breaks are those that best balance likely endings against a readable length.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from corpus.text.characters import has_han, is_han
from corpus.text.segmentation.marks import (
    CLOSERS,
    CONTINUING,
    DANGLING,
    EACH_PAUSE_MARK,
    FINAL_PARTICLE,
    OPENING,
    PAUSE_MARKS,
    STOPS,
    is_closed,
)
from corpus.text.segmentation.pieces import (
    IDEAL_LENGTH,
    LONGEST_MERGE,
    LONGEST_UNPUNCTUATED,
    Piece,
    is_overlong,
    pause_ms,
)

LONG_PAUSE_MS = 1500
MOST_PIECES = 30
# A sentence ends where a change of speaker is this likely. It is under a half, because a needless break does less
# harm than two speakers in one sentence.
LIKELY_CHANGE = 0.365
# Below that, a break costs the more, the less likely a change is.
CHANGE_WEIGHT = 30.0

# A speaker's prefix, such as 张三：, or the dash that subtitles use for one.
TURN = re.compile(r"[^\W\d][\w ]{0,9}[：:](?!//)|- ")


def sentence_spans(pieces: list[Piece], punctuated: bool, changes: Sequence[float] = ()) -> Iterator[slice]:
    """The pieces of each sentence.

    Where turns are guessed, `changes` has, for each piece, the probability that someone else speaks next."""
    for passage in _passages(pieces, punctuated, changes):
        is_single = passage.stop - passage.start == 1
        if is_single or (punctuated and not is_overlong(_joined(pieces[passage], punctuated), punctuated)):
            yield passage
            continue
        for start, end in pairwise(_best_breaks(pieces[passage], changes[passage])):
            yield slice(passage.start + start, passage.start + end)


def sentence_text(pieces: list[Piece], punctuated: bool) -> str:
    text = _joined(pieces, punctuated)
    if not is_closed(text) and has_han(text) and not text.endswith(EACH_PAUSE_MARK):
        text += "？" if pieces[-1].is_question else "。"
    return text


def _passages(pieces: list[Piece], punctuated: bool, changes: Sequence[float]) -> Iterator[slice]:
    """The pieces, grouped into passages wherever a sentence must end."""
    width = max((len(piece.source.spoken_text) for piece in pieces), default=0)
    start = 0
    for end, (before, after) in enumerate(pairwise(pieces), 1):
        # Where the source marks its own sentences, a guess does not add to them.
        ends_turn = changes and not punctuated and changes[end - 1] >= LIKELY_CHANGE and _can_end_turn(before, after)
        if ends_turn or _must_break(before, after, punctuated, width):
            yield slice(start, end)
            start = end
    if pieces:
        yield slice(start, len(pieces))


def _can_end_turn(before: Piece, after: Piece) -> bool:
    is_unfinished = before.ends_within_word or before.text.rstrip().endswith(EACH_PAUSE_MARK)
    return not is_unfinished and after.text[0] not in STOPS + CLOSERS + PAUSE_MARKS


def _must_break(before: Piece, after: Piece, punctuated: bool, width: int) -> bool:
    line = before.source
    if (line.speaker, line.role, line.track) != (after.source.speaker, after.source.role, after.source.track):
        return True
    if after.text[0] in STOPS + CLOSERS and not any(char.isalnum() for char in after.text):
        return False
    if before.ends_sentence or (before.ends_line and TURN.match(after.text)):
        return True
    if not before.ends_line or before.text.endswith(EACH_PAUSE_MARK):
        return False
    if abs(pause_ms(before, after)) >= LONG_PAUSE_MS:
        return True
    if punctuated:
        # In typed text a full line was wrapped, and a short one is a heading or ends its paragraph.
        text = line.spoken_text
        was_wrapped = len(text) >= max(0.8 * width, 15) and (len(text) >= 30 or any(mark in text for mark in "，。"))
        return line.end_ms is None and not was_wrapped
    return before.is_question


def _break_cost(before: Piece, after: Piece) -> float:
    """How unlikely it is that a sentence ends between the two pieces."""
    left = before.plain
    right = after.plain
    cost = 1.0 - min(max(pause_ms(before, after), 0), 1000) / 400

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
    if opens_sentence and after.is_question:
        cost -= 1.0
    if before.text.rstrip().endswith(EACH_PAUSE_MARK):
        cost += 2.0
    if before.ends_within_word:
        cost += 10.0
    return cost


def _best_breaks(pieces: list[Piece], changes: Sequence[float]) -> list[int]:
    """Where the sentences start and the last one ends, at the least total cost, by dynamic programming."""
    break_costs = [_break_cost(before, after) for before, after in pairwise(pieces)] + [0.0]
    for index, change in enumerate(changes[:-1]):
        break_costs[index] += CHANGE_WEIGHT * (LIKELY_CHANGE - change)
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
    breaks = [len(pieces)]
    while breaks[-1]:
        breaks.append(last_starts[breaks[-1]])
    return breaks[::-1]


def _joined(pieces: list[Piece], punctuated: bool) -> str:
    if len(pieces) == 1:
        return pieces[0].text.strip()
    later_texts = (_separator(before, after, punctuated) + after.text for before, after in pairwise(pieces))
    return (pieces[0].text + "".join(later_texts)).strip()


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
    return "" if before.ends_within_word else "，"
