"""Finds the lettering that OCR read along with subtitles: a shop's sign, a shirt, a number plate.

It stays in the picture while the speech goes on, so it comes back from cue to cue, set off by a space or a line end,
and often misread a little. A word that is also used within sentences is taken for speech.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain

from rapidfuzz import fuzz

from corpus.base import rjieba
from corpus.text.characters import content, has_han, simplified
from corpus.text.chinese_names import TITLE

LONGEST_CUE = 300  # a longer text was never in one picture

# Chinese lettering must be in so many cues, each close to the last; in more unless it reads like a shop's name.
SIGN_CUES = 4
SPEECHLIKE_SIGN_CUES = 10
SIGN_GAP = 4
SIGN = re.compile(r"(?<!\S)[\u3400-\u9fff]{3,20}(?!\S)")
SPEECHLIKE = re.compile("[我你您他她咱俺这那哪啥就是的了啊吧呢吗嘛呀哎嗯哦说不没有么也都还很时后候]")
FORM_OF_ADDRESS = re.compile(f"(?:{TITLE}|[人们哥姐]|人家|朋友|同学|姑娘|伙子)$")
PREMISES = re.compile("[店馆厂行市场院所局部社司楼城园站铺坊庄厅房]$")

# Latin lettering is compared with so many earlier runs.
RUNS_COMPARED = 12
LEAST_SIMILARITY = 75
LONGEST_RUN = 60
# Cues that it must be in: if it has a row to itself in some, and if it only ever opens or closes a row.
CUES_WITH_ROWS = 3
CUES_WITHOUT_ROWS = 5
LONGEST_ACRONYM = 3
MODEL_NUMBER = re.compile(r"\d+[A-Z]?$")  # GPT-4o and GPT-5 are not misreadings of each other
LATIN_RUN = re.compile(r"[A-Za-z0-9][!-~]*(?: [!-~]+)*")
LATIN_WORD = re.compile(r"\S+")
PLATE = re.compile(r"[A-Z]\d{0,3}(?P<digits>\d{3})$")
NUMBER_OPENING_ROW = re.compile(r"^\d{3,6}(?!\S)", re.MULTILINE)
PROSE = re.compile(r"(?:\b[a-z']+\b\W*){3}")
# Numbers, and letters that people say in Chinese: B 超, 做 CT.
SPOKEN_WORD = re.compile(r"[\W\d]+|[ABKTX]|OK|AI|CT|KTV|APP|ICU|DNA|GDP|NBA|VIP|QQ|WIFI|ATM|PPT", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Place:
    """A span of the text of one cue."""

    cue: int
    start: int
    end: int


class Position(Enum):
    ALONE = auto()  # the whole cue
    ROW = auto()  # a row of a cue that has others
    EDGE = auto()  # at either end of a row of Chinese, and set off by a space
    INSIDE = auto()  # within Chinese, or touching it


@dataclass(frozen=True, slots=True)
class LatinRun:
    """Latin letters and digits, with the spaces and marks between them."""

    place: Place
    position: Position
    letters: str  # and digits, in upper case
    in_capitals: bool

    @property
    def is_amount(self) -> bool:
        """Whether it may be a sum or a year that someone said, unlike a telephone number."""
        return self.letters.isdigit() and len(self.letters) < 7


def chinese_signs(cues: Sequence[str]) -> Iterator[Place]:
    if _has_spaces_between_words(cues):
        return
    places_by_text: dict[str, list[Place]] = defaultdict(list)
    for index, cue in enumerate(cues):
        if len(cue) > LONGEST_CUE:
            continue
        # Once in a cue: a second time, someone is reading the sign out.
        spans = {match[0]: match.span() for match in SIGN.finditer(cue)}
        for text, (start, end) in spans.items():
            places_by_text[text].append(Place(index, start, end))
    for text, places in places_by_text.items():
        if len(places) < SIGN_CUES or len(set(text)) < 3 or FORM_OF_ADDRESS.search(simplified(text)):
            continue
        is_name = _reads_like_a_name(simplified(text))
        least_cues = SIGN_CUES if is_name else SPEECHLIKE_SIGN_CUES
        for stretch in _stretches(places):
            speech_beside = {cues[place.cue].replace(text, "").strip() for place in stretch}
            # Someone's pet phrase comes often too, but not in most cues.
            in_most_cues = 2 * len(stretch) > stretch[-1].cue - stretch[0].cue + 2
            if sum(map(has_han, speech_beside)) >= least_cues and (is_name or in_most_cues):
                yield from stretch


def _reads_like_a_name(text: str) -> bool:
    """Unlike a topic such as 退休金, a connective such as 基本上, or a refrain."""
    if SPEECHLIKE.search(text):
        return False
    *earlier_words, (_last_word, last_tag) = rjieba.tag(text, False)
    return bool(PREMISES.search(text)) or (bool(earlier_words) and last_tag.startswith("n"))


def _has_spaces_between_words(cues: Sequence[str]) -> bool:
    lengths = [len(word) for cue in cues for word in cue.split() if has_han(word)]
    return sum(lengths) < 2.5 * len(lengths)


def _stretches(places: Sequence[Place]) -> Iterator[list[Place]]:
    stretch: list[Place] = []
    for place in places:
        if stretch and place.cue - stretch[-1].cue > SIGN_GAP:
            yield stretch
            stretch = []
        stretch.append(place)
    yield stretch


def latin_lettering(cues: Sequence[str]) -> Iterator[Place]:
    runs = [run for index, cue in enumerate(cues) if len(cue) <= LONGEST_CUE for run in _runs(index, cue)]
    groups = _similar_groups([run for run in runs if run.position is not Position.ALONE and not run.is_amount])
    repeated = chain.from_iterable(group for group in groups if _is_lettering(group, cues))
    lettering = {run for run in repeated if run.position is not Position.INSIDE}
    known_letters = {run.letters for run in lettering}
    lettered_cues = {run.place.cue for run in lettering}
    last_row = None  # the latest row of lettering
    for run in runs:
        cue = run.place.cue
        is_near_lettering = not lettered_cues.isdisjoint(range(cue - 2, cue + 3))
        # Speech is not wrapped around lettering, so the row below lettering is more of it.
        is_below_lettering = last_row is not None and (last_row.cue, last_row.end + 1) == (cue, run.place.start)
        follows_lettering = (
            run.position is Position.ROW and is_below_lettering and has_han(cues[cue][: run.place.start])
        )
        if run in lettering or follows_lettering or (is_near_lettering and _is_scrap(run, known_letters)):
            if run.position is Position.ROW:
                last_row = run.place
            yield run.place


def plate_numbers(cues: Sequence[str], lettering: Iterable[str]) -> Iterator[Place]:
    """The digits of frequent lettering such as AB1357, where OCR missed its letters."""
    endings = Counter(match["digits"] for text in lettering if (match := PLATE.search(text)))
    for index, cue in enumerate(cues):
        for match in NUMBER_OPENING_ROW.finditer(cue):
            ending = match[0][-3:]
            is_round = ending.endswith("0")  # as sums often are
            if endings[ending] >= CUES_WITHOUT_ROWS and not is_round:
                yield Place(index, *match.span())


def _is_scrap(run: LatinRun, known_letters: set[str]) -> bool:
    """Whether a run near lettering is more of it, though too badly read to be like the rest."""
    if run.is_amount:
        return False
    if run.position is Position.ALONE:
        return run.letters in known_letters
    if run.position is Position.ROW:
        return run.in_capitals or len(run.letters) <= 3
    return run.position is Position.EDGE and run.in_capitals and len(run.letters) >= 5


def _runs(index: int, cue: str) -> Iterator[LatinRun]:
    rows = cue.split("\n")
    row_start = 0
    for row in rows:
        first = len(row) - len(row.lstrip())
        last = len(row.rstrip())
        for match in LATIN_RUN.finditer(row):
            start, end = match.span()
            if end - start > LONGEST_RUN or PROSE.search(match[0]):
                continue
            if (start, end) == (first, last):
                position = Position.ROW if len(rows) > 1 else Position.ALONE
            elif start == first or end == last:
                start, end = _without_spoken_words(row, start, end, opens_row=start == first)
                is_set_off = not row[start - 1 : start].strip() and not row[end : end + 1].strip()
                position = Position.EDGE if is_set_off else Position.INSIDE
            else:
                position = Position.INSIDE
            text = row[start:end]
            is_row_of_digits = position is Position.ROW and content(text).isdigit()
            is_speech = SPOKEN_WORD.fullmatch(text) or text.endswith(":")
            if text and (is_row_of_digits or not is_speech):
                place = Place(index, row_start + start, row_start + end)
                yield LatinRun(place, position, content(text).upper(), text.isupper())
        row_start += len(row) + 1


def _without_spoken_words(row: str, start: int, end: int, opens_row: bool) -> tuple[int, int]:
    """The span of a run at a row's edge, less the words next to the Chinese that belong to it: SHOP 70 岁."""
    words = [word for word in LATIN_WORD.finditer(row, start, end) if not SPOKEN_WORD.fullmatch(word[0])]
    if not words:
        return start, start
    if opens_row:
        return start, words[-1].end()
    return words[0].start(), end


def _similar_groups(runs: Sequence[LatinRun]) -> list[list[LatinRun]]:
    """Each run joins the group of the latest run that is like it."""
    groups: list[list[LatinRun]] = []
    recent: list[tuple[LatinRun, list[LatinRun]]] = []
    for run in runs:
        similar = (group for earlier, group in reversed(recent[-RUNS_COMPARED:]) if _are_alike(earlier, run))
        group = next(similar, None)
        if group is None:
            group = []
            groups.append(group)
        group.append(run)
        recent.append((run, group))
    return groups


def _are_alike(earlier: LatinRun, run: LatinRun) -> bool:
    if min(len(earlier.letters), len(run.letters)) < 4:
        return earlier.letters == run.letters
    return fuzz.partial_ratio(earlier.letters, run.letters) >= LEAST_SIMILARITY


def _is_lettering(group: Sequence[LatinRun], cues: Sequence[str]) -> bool:
    runs = [run for run in group if has_han(cues[run.place.cue])]
    positions = Counter(run.position for run in runs)
    cue_indexes = {run.place.cue for run in runs if run.position is not Position.INSIDE}
    mostly_in_capitals = 2 * sum(run.in_capitals for run in runs) > len(runs)
    is_misread = len({MODEL_NUMBER.sub("", run.letters) for run in runs if len(run.letters) >= 4}) > 1
    # A spoken word may be wrapped onto a row of its own now and then.
    least_rows = 2 if is_misread or (mostly_in_capitals and len(cue_indexes) >= CUES_WITHOUT_ROWS) else 4
    if positions[Position.ROW] >= least_rows:
        most_inside = len(runs) // 2 if mostly_in_capitals and is_misread else positions[Position.ROW] // 2
        return len(cue_indexes) >= CUES_WITH_ROWS and positions[Position.INSIDE] <= most_inside
    if positions[Position.INSIDE] or len(cue_indexes) < CUES_WITHOUT_ROWS:
        return False
    # A name can open many sentences too. But it is spelt one way, and is not in every cue.
    in_every_cue = max(cue_indexes) - min(cue_indexes) < len(cue_indexes)
    is_acronym = all(len(MODEL_NUMBER.sub("", run.letters)) <= LONGEST_ACRONYM for run in runs)
    is_plate = any(PLATE.search(run.letters) for run in runs)
    return mostly_in_capitals and (is_misread or in_every_cue) and (is_plate or not is_acronym)
