"""Which of a file's tiers or subtitle styles are speech."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from corpus.formats.transcript import DetectedLayout, Shape, Transcript
from corpus.text.characters import content, has_han, simplified
from corpus.text.records import Record

# Words in the name of a tier that describes the speech.
NOT_SPEECH = re.compile(
    r"(?<![a-z])(?:words?|phones?|phonemes?|syllables?|pinyin|ipa|gloss(?:es)?|pos|translations?|ft|comments?|notes?"
    r"|markers?|laughter|gestures?|noise|turns|topics?)(?![a-z])"
    r"|翻译|译文|备注|注释|拼音|音节|音素|声母|韵母|词性|分词|手势|动作|话题",
    re.IGNORECASE,
)
# Names of tiers that say nothing about who speaks: Default, text 2, 句子.
NO_SPEAKER = re.compile(
    r"(?:default|text|tx|sentences?|utterances?|utts?|speech|transcript(?:ion)?|words?|句子?|文本|汉字|转写|内容)?"
    r"[ _-]?\d*",
    re.IGNORECASE,
)
TRANSLATION = "translation"


def speaker_of(tier: str) -> str:
    return "" if NO_SPEAKER.fullmatch(simplified(tier)) else tier


def from_tiers(
    format_name: str, records: Sequence[Record], minor: Collection[str] = (), parents: Mapping[str, str] | None = None
) -> Transcript:
    """The tiers merged by time. `minor` ones count as speech only if there is nothing better."""
    texts = defaultdict(list)
    for record in records:
        texts[record.track].append(record.spoken_text)
    offer = DetectedLayout(chosen_tiers=_speech_tiers(texts, minor, parents or {}))
    ordered = sorted(records, key=lambda record: record.start_ms or 0)
    return Transcript(format_name, Shape.LINES, ordered, offer=offer, may_have_markup=True)


def _speech_tiers(texts: Mapping[str, list[str]], minor: Collection[str], parents: Mapping[str, str]) -> list[str]:
    """Narrows the tiers down in steps. A step that would leave none is skipped."""
    chinese = [name for name, lines in texts.items() if 5 * sum(map(has_han, lines)) >= len(lines)]
    chosen = chinese or [name for name in texts if name not in minor] or list(texts)
    chosen = [name for name in chosen if not NOT_SPEECH.search(simplified(name))] or chosen
    if not chinese:  # a tier of codes repeats a few values, and speech does not
        chosen = [name for name in chosen if 2 * len(set(texts[name])) > len(texts[name])] or chosen
    chosen = [name for name in chosen if parents.get(name) not in chosen]
    # A tier of words or characters repeats a tier of sentences, so of equal texts the one in fewest lines stays.
    wording = {name: content("".join(texts[name])) for name in chosen}
    fewest_lines: dict[str, int] = {}
    for name in sorted(chosen, key=lambda name: len(texts[name])):
        fewest_lines.setdefault(wording[name], len(texts[name]))
    return [name for name in chosen if len(texts[name]) == fewest_lines[wording[name]]]


def from_subtitles(format_name: str, records: Sequence[Record]) -> Transcript:
    """Beside Chinese, a style or a second line in another language is a translation."""
    if _is_bilingual(records):
        records = [part for record in records for part in _split_by_language(record)]
    sizes = Counter(record.track for record in records)
    chinese = Counter(record.track for record in records if has_han(record.spoken_text))
    chosen = [name for name in sizes if 20 * chinese[name] >= sizes[name]] or list(sizes)
    offer = DetectedLayout(chosen_tiers=chosen)
    return Transcript(format_name, Shape.LINES, list(records), offer=offer, is_captions=True, may_have_lettering=True)


def _is_bilingual(records: Sequence[Record]) -> bool:
    # Lettering that OCR picked up from a sign or a shirt is in capitals, or says the same again and again.
    cues = (record.spoken_text.split("\n") for record in records if has_han(record.spoken_text))
    foreign = {line for cue in cues for line in cue if not has_han(line) and re.search("[a-z]{2}", line)}
    return len(records) > 2 and 3 * len(foreign) > 2 * len(records)


def _split_by_language(record: Record) -> Iterator[Record]:
    lines = record.spoken_text.split("\n")
    foreign = [line for line in lines if not has_han(line) and re.search("[A-Za-z]", line)]
    if len(foreign) == len(lines):  # the first line is the speech, in whatever language
        foreign = foreign[1:]
    spoken = [line for line in lines if line not in foreign] or lines[:1]
    yield replace(record, spoken_text="\n".join(spoken), track=record.track or "Default")
    if foreign:
        yield replace(record, spoken_text="\n".join(foreign), track=TRANSLATION)
