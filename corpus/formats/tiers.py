"""Which of a file's tiers or subtitle styles are speech."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from corpus.formats.transcript import DetectedLayout, Shape, Transcript
from corpus.text.characters import content, has_han, simplified
from corpus.text.records import Record

NOT_SPEECH = re.compile(
    r"(?<![a-z])(?:words?|phones?|phonemes?|syllables?|pinyin|ipa|gloss(?:es)?|pos|translations?|ft|comments?|notes?"
    r"|markers?|laughter|gestures?|noise|turns|topics?)(?![a-z])"
    r"|翻译|译文|备注|注释|拼音|音节|音素|声母|韵母|词性|分词|手势|动作|话题",
    re.IGNORECASE,
)
NO_SPEAKER = re.compile(
    r"(?:default|text|tx|sentences?|utterances?|utts?|speech|transcript(?:ion)?|words?|句子?|文本|汉字|转写|内容)?"
    r"[ _-]?\d*",
    re.IGNORECASE,
)
TRANSLATION = "translation"


def speaker_of(tier: str) -> str:
    return "" if NO_SPEAKER.fullmatch(simplified(tier)) else tier


def transcript(
    form: str, records: Sequence[Record], minor: Collection[str] = (), parents: Mapping[str, str] | None = None
) -> Transcript:
    """The tiers merged by time. `minor` ones count as speech only for want of better."""
    texts = defaultdict(list)
    for record in records:
        texts[record.track].append(record.spoken_text)
    chinese = [name for name in texts if 5 * sum(map(has_han, texts[name])) >= len(texts[name])]
    chosen = chinese or [name for name in texts if name not in minor] or list(texts)
    chosen = [name for name in chosen if not NOT_SPEECH.search(simplified(name))] or chosen
    if not chinese:
        chosen = [name for name in chosen if 2 * len(set(texts[name])) > len(texts[name])] or chosen
    chosen = [name for name in chosen if (parents or {}).get(name) not in chosen]
    # A tier of words, or of characters, says again what a tier of sentences has said.
    coarsest = {content("".join(texts[name])): name for name in sorted(chosen, key=lambda name: -len(texts[name]))}
    chosen = [n for n in chosen if len(texts[n]) == len(texts[coarsest[content("".join(texts[n]))]])]
    ordered = sorted(records, key=lambda record: record.start_ms or 0)
    return Transcript(form, Shape.LINES, ordered, offer=DetectedLayout(chosen_tiers=chosen))


def subtitles(form: str, records: Sequence[Record]) -> Transcript:
    """Beside Chinese, a style or a second line in another language is a translation."""
    # Lettering that OCR picked up from a sign or a shirt is in capitals, or says the same again and again.
    cues = (record.spoken_text.split("\n") for record in records if has_han(record.spoken_text))
    foreign = {line for cue in cues for line in cue if not has_han(line) and re.search("[a-z]{2}", line)}
    if 3 * len(foreign) > 2 * len(records) > 4:
        records = [part for record in records for part in _by_language(record)]
    sizes = Counter(record.track for record in records)
    chinese = Counter(record.track for record in records if has_han(record.spoken_text))
    chosen = [name for name in sizes if 20 * chinese[name] >= sizes[name]] or list(sizes)
    return Transcript(form, Shape.LINES, list(records), offer=DetectedLayout(chosen_tiers=chosen))


def _by_language(record: Record) -> Iterator[Record]:
    lines = record.spoken_text.split("\n")
    foreign = [line for line in lines if not has_han(line) and re.search("[A-Za-z]", line)] if len(lines) > 1 else []
    if len(foreign) == len(lines):
        foreign = foreign[1:]
    yield replace(
        record,
        spoken_text="\n".join([line for line in lines if line not in foreign] or lines[:1]),
        track=record.track or "Default",
    )
    if foreign:
        yield replace(record, spoken_text="\n".join(foreign), track=TRANSLATION)
