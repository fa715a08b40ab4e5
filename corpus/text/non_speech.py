"""Takes what is not speech out of a transcript's lines, before they are made into sentences, and says what it took.

What is found does not depend on what the user puts back, so the list to choose from stays the same.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from corpus.base.i18n import _, excerpt, short_list
from corpus.text import lettering
from corpus.text.characters import clean, comparable, content, has_han
from corpus.text.records import Record

LETTERING = "lettering"
LOOPS = "loops"
SOUNDS = "sounds"
SPACES = "spaces"
KINDS = (LETTERING, LOOPS, SOUNDS, SPACES)

# People repeat themselves too: a refrain up to four times, and short words such as 对 and 好的 far more often.
LOOP_REPEATS = 5
SHORT_LOOP_REPEATS = 10
LONGEST_SHORT_LOOP_GAP_MS = 500
SHORTEST_PHRASE = 5
LOOP_IN_LINE = re.compile(r"(?P<phrase>\S.{3,39}?)(?P<repeats>(?: ?(?P=phrase)){5,})")

# Only known names of sounds: subtitlers also put words that complete a sentence in brackets.
SOUND_NAME = (
    r"(?:背景|片头|片尾|片頭|[观觀][众眾]|[众眾]人?|全[场場])?"
    r"(?:音[乐樂][声聲]?|配[乐樂]|音效|掌[声聲]|鼓掌|[大苦微]?笑[声聲]?|哭[声聲泣]?|咳嗽[声聲]?|[叹嘆歎][气氣息]|[欢歡]呼[声聲]?"
    r"|[噪杂雜][音声聲]|[静靜]音|[无無][声聲]|沉默|停[顿頓]|[铃鈴歌][声聲])(?:[响響]?起)?"
    r"|(?:background )?(?:music|noise)(?: playing)?|bgm|applause|laugh(?:s|ter|ing)?|cough(?:s|ing)?|sighs?"
    r"|silence|blank_audio"
)
BRACKETED_SOUND = rf"[\[【(（] ?(?:{SOUND_NAME}) ?[\]】)）]"
SOUND = re.compile(
    rf"(?<![^，。！？\n]){BRACKETED_SOUND}[，。]"  # with the mark after it, where that would be left doubled
    rf"|{BRACKETED_SOUND}",
    re.IGNORECASE,
)
ONLY_EVER_A_SOUND = re.compile("笑|掌[声聲]|laugh|applause", re.IGNORECASE)
# Beside words these say that the words are sung, so they go only from a line that has none.
MUSIC_NOTE = re.compile("[♪♫♬]")
SPACED_NUMBER = re.compile(
    r"(?:(?<=[\u3400-\u9fff])(?<![零一二两三四五六七八九十百千万]) )?"  # 她 17 岁
    r"(?<![\dA-Za-z.,])"
    r"(?:\d{1,3}(?:[,.] 0\d\d)+(?!\d)"  # 5, 000, but not 701, 702
    r"|(?<!\d[,.] )(?:\d,|(?<=[^第\n])\d\.) \d00(?!\d|, \d)"  # 3, 500, but not in a list or after an item's number
    r"|\d+(?:[.,:]\d+){0,4}%?(?= [\u3400-\u9fff]))"
    r"(?: (?![零一二两三四五六七八九十])[\u3400-\u9fff])?"  # 20 三个人 has two numbers
)
# Stands in for each character that is taken out, so that offsets hold. It counts as white space.
BLANK = "\x1f"


@dataclass(frozen=True, slots=True)
class Removal:
    kind: str
    text: str  # what is taken out; for spaces, the number that they are taken out of
    line_index: int
    spans: tuple[tuple[int, int], ...]

    def is_among(self, names: Collection[str]) -> bool:
        return self.kind in names or self.text in names


@dataclass(frozen=True, slots=True)
class RemovedText:
    """The removals of one text from a file."""

    kind: str
    text: str
    count: int
    put_back: bool


def find(
    lines: Sequence[Record], may_have_lettering: bool = True, may_have_loops: bool = True, heard_apart: bool = False
) -> list[Removal]:
    """Each step sees the lines without what the earlier ones found."""
    texts = [line.spoken_text for line in lines]
    removals: list[Removal] = []

    def take_out(step: Iterable[Removal]) -> None:
        new_removals = list(step)
        removals.extend(new_removals)
        _blank_out(texts, new_removals)

    take_out(_sounds(texts))
    is_timed = any(line.end_ms is not None for line in lines)
    if is_timed and may_have_lettering:
        take_out(_lettering(texts, lettering.chinese_signs(texts)))
        take_out(_lettering(texts, lettering.latin_lettering(texts)))
        lettering_texts = [removal.text for removal in removals if removal.kind == LETTERING]
        take_out(_lettering(texts, lettering.plate_numbers(texts, lettering_texts)))
    removals.extend(_spaces(texts))
    if may_have_loops and not heard_apart:
        take_out(_looped_lines(lines, texts))
    if is_timed and may_have_loops:
        take_out(_loops_in_lines(texts))
    return removals


def _texts_without(lines: Sequence[Record], removals: Iterable[Removal], put_back: Collection[str]) -> list[str]:
    """The text that is left of each line, which may be none. `put_back` names kinds, and texts of removals."""
    texts = [line.spoken_text for line in lines]
    names = set(put_back)
    applied = [removal for removal in removals if not removal.is_among(names)]
    _blank_out(texts, applied)
    for index in {removal.line_index for removal in applied}:
        # Two words or numbers must not become one.
        text = re.sub(f"(?<=[A-Za-z0-9]){BLANK}+(?=[A-Za-z0-9])", " ", texts[index])
        texts[index] = clean(re.sub(" +", " ", text.replace(BLANK, "")))
    return texts


def lines_without(lines: Sequence[Record], removals: Iterable[Removal], put_back: Collection[str] = ()) -> list[Record]:
    pairs = zip(lines, _texts_without(lines, removals, put_back), strict=True)
    return [line if text == line.spoken_text else replace(line, spoken_text=text) for line, text in pairs if text]


def findings_of(removals: Iterable[Removal], put_back: Collection[str] = ()) -> list[RemovedText]:
    """The most frequent first."""
    names = set(put_back)
    counts = Counter((removal.kind, removal.text, removal.is_among(names)) for removal in removals)
    return [RemovedText(kind, text, count, is_back) for (kind, text, is_back), count in counts.most_common()]


def kind_titles() -> dict[str, str]:
    return {
        LETTERING: _("Lettering in the picture"),
        LOOPS: _("A recogniser's repeats"),
        SOUNDS: _("Marks for sounds"),
        SPACES: _("Spaces at numbers"),
    }


def notes_on(findings: Sequence[RemovedText]) -> list[str]:
    """One for each kind that was taken out."""
    notes = []
    for kind, title in kind_titles().items():
        removed = [finding for finding in findings if finding.kind == kind and not finding.put_back]
        if removed:
            examples = short_list([f"“{excerpt(finding.text, 24)}” ×{finding.count}" for finding in removed], 4)
            total = sum(finding.count for finding in removed)
            notes.append(_("{kind}, taken out ({n}): {examples}", kind=title, n=total, examples=examples))
    return notes


def _blank_out(texts: list[str], removals: Iterable[Removal]) -> None:
    characters: dict[int, list[str]] = {}
    for removal in removals:
        index = removal.line_index
        if index not in characters:
            characters[index] = list(texts[index])
        for start, end in removal.spans:
            characters[index][start:end] = BLANK * (end - start)
    for index, blanked in characters.items():
        texts[index] = "".join(blanked)


def _removal(kind: str, texts: Sequence[str], index: int, start: int, end: int) -> Removal:
    """Of a span, less what has been taken out of it already."""
    parts = list(re.compile(f"[^{BLANK}]+").finditer(texts[index], start, end))
    text = " ".join(texts[index][start:end].split())
    return Removal(kind, text, index, tuple(part.span() for part in parts))


def _sounds(texts: Sequence[str]) -> Iterator[Removal]:
    for index, text in enumerate(texts):
        spans = [match.span() for match in SOUND.finditer(text) if not _may_be_words(match)]
        if (spans or MUSIC_NOTE.search(text)) and not content(SOUND.sub("", text)):
            spans = [(0, len(text))]  # with its dash or full stop
        for start, end in spans:
            yield _removal(SOUNDS, texts, index, start, end)


def _may_be_words(mark: re.Match[str]) -> bool:
    """Round brackets right after a word may complete it, as in 听（音乐）的时候, or translate it: noise（噪音）."""
    before = mark.string[: mark.start()][-1:]
    after = mark.string[mark.end() :][:1]
    if mark[0][0] not in "(（" or not before.isalpha() or ONLY_EVER_A_SOUND.search(mark[0]):
        return False
    return after.isalpha() or has_han(before) != has_han(mark[0])


def _lettering(texts: Sequence[str], places: Iterable[lettering.Place]) -> Iterator[Removal]:
    for place in places:
        yield _removal(LETTERING, texts, place.cue, place.start, place.end)


def _spaces(texts: Sequence[str]) -> Iterator[Removal]:
    for index, text in enumerate(texts):
        if " " not in text:
            continue
        for match in SPACED_NUMBER.finditer(text):
            spans = tuple((offset, offset + 1) for offset in range(*match.span()) if text[offset] == " ")
            if spans:
                yield Removal(SPACES, match[0].strip(), index, spans)


def _is_phrase(letters: str) -> bool:
    return len(letters) >= SHORTEST_PHRASE and len(set(letters)) > 2


def _looped_lines(lines: Sequence[Record], texts: Sequence[str]) -> Iterator[Removal]:
    """All but the first of a series of equal lines."""

    def speaker_and_letters(index: int) -> tuple[str, str]:
        return lines[index].speaker, comparable(texts[index])

    spoken_indexes = (index for index, text in enumerate(texts) if text.strip())
    for (_speaker, letters), series in groupby(spoken_indexes, speaker_and_letters):
        indexes = list(series)
        if len(indexes) == 1:
            continue
        if _is_phrase(letters):
            is_loop = len(indexes) >= LOOP_REPEATS
        else:
            is_loop = len(indexes) >= SHORT_LOOP_REPEATS and _are_back_to_back([lines[index] for index in indexes])
        if letters and is_loop:
            for index in indexes[1:]:
                yield _removal(LOOPS, texts, index, 0, len(texts[index]))


def _are_back_to_back(lines: Sequence[Record]) -> bool:
    """A listener who says 对 time and again leaves pauses between."""
    for before, after in pairwise(lines):
        if before.end_ms is None or after.start_ms is None:
            return False
        if after.start_ms - before.end_ms > LONGEST_SHORT_LOOP_GAP_MS:
            return False
    return True


def _loops_in_lines(texts: Sequence[str]) -> Iterator[Removal]:
    """All but the first of a phrase that fills a line six times or more."""
    for index, text in enumerate(texts):
        for match in LOOP_IN_LINE.finditer(text):
            words = set(filter(str.isalpha, match["phrase"]))
            if len(words) > 2:  # neither a number, nor 对对对 or 是的是的
                yield _removal(LOOPS, texts, index, *match.span("repeats"))
