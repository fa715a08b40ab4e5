"""The same sentences, in each format of file that can be imported."""

import csv
import io
import json
from collections.abc import Callable
from functools import partial
from xml.sax.saxutils import escape

import docx
import openpyxl

from benchmarks import corpora

SECONDS = 3  # from one sentence's start to the next
SPEAKERS = ("张老师", "王奶奶")


def _clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _cues(texts: list[str]) -> list[tuple[int, int, str]]:
    return [(SECONDS * number, SECONDS * number + 2, text) for number, text in enumerate(texts)]


def _turns(texts: list[str]) -> list[tuple[str, str]]:
    return [(SPEAKERS[number % 2], text) for number, text in enumerate(texts)]


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def txt(texts: list[str]) -> bytes:
    return _lines(*(f"{speaker}：{text}" for speaker, text in _turns(texts)))


def kaldi(texts: list[str]) -> bytes:
    return _lines(*(f"Talk0001S0001W{number:07} {text}" for number, text in enumerate(texts)))


def lrc(texts: list[str]) -> bytes:
    return _lines(*(f"[{start // 60:02}:{start % 60:02}.00]{text}" for start, _end, text in _cues(texts)))


def cha(texts: list[str]) -> bytes:
    head = ["@UTF8", "@Begin", "@Languages:\tzho", "@Participants:\tPAR Participant"]
    return _lines(*head, *(f"*PAR:\t{text}" for text in texts), "@End")


def srt(texts: list[str]) -> bytes:
    cues = enumerate(_cues(texts), 1)
    return _lines(
        *(f"{number}\n{_clock(start)},000 --> {_clock(end)},000\n{text}\n" for number, (start, end, text) in cues)
    )


def vtt(texts: list[str]) -> bytes:
    return _lines(
        "WEBVTT\n", *(f"{_clock(start)}.000 --> {_clock(end)}.000\n{text}\n" for start, end, text in _cues(texts))
    )


def ass(texts: list[str]) -> bytes:
    head = "[Script Info]\n\n[Events]\nFormat: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text"
    events = (
        f"Dialogue: 0,{_clock(start)}.00,{_clock(end)}.00,Default,,0,0,0,,{text}" for start, end, text in _cues(texts)
    )
    return _lines(head, *events)


def delimited(delimiter: str, texts: list[str]) -> bytes:
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([("speaker", "spoken_text"), *_turns(texts)])
    return table.getvalue().encode()


def jsonl(texts: list[str]) -> bytes:
    return corpora.jsonl({"speaker": speaker, "spoken_text": text} for speaker, text in _turns(texts))


def whisper(texts: list[str]) -> bytes:
    segments = [{"start": start, "end": end, "text": text} for start, end, text in _cues(texts)]
    return json.dumps({"text": "".join(texts), "segments": segments}).encode()


def bilibili(texts: list[str]) -> bytes:
    return json.dumps(
        {"body": [{"from": start, "to": end, "content": text} for start, end, text in _cues(texts)]}
    ).encode()


def textgrid(texts: list[str]) -> bytes:
    length = SECONDS * len(texts)
    head = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n{length}\n<exists>\n1'
    tier = f'"IntervalTier"\n"{SPEAKERS[1]}"\n0\n{length}\n{len(texts)}'
    return _lines(head, tier, *(f'{start}\n{end}\n"{text}"' for start, end, text in _cues(texts)))


def eaf(texts: list[str]) -> bytes:
    cues = _cues(texts)
    slots = (f'<TIME_SLOT TIME_SLOT_ID="t{time}" TIME_VALUE="{1000 * time}"/>' for cue in cues for time in cue[:2])
    annotations = (
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{start}" TIME_SLOT_REF1="t{start}" TIME_SLOT_REF2="t{end}">'
        f"<ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"
        for start, end, text in cues
    )
    return _lines(
        '<?xml version="1.0" encoding="UTF-8"?>\n<ANNOTATION_DOCUMENT><TIME_ORDER>',
        *slots,
        f'</TIME_ORDER><TIER TIER_ID="{SPEAKERS[1]}">',
        *annotations,
        "</TIER></ANNOTATION_DOCUMENT>",
    )


def word(texts: list[str]) -> bytes:
    document = docx.Document()
    for speaker, text in _turns(texts):
        document.add_paragraph(f"{speaker}：{text}")
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def excel(texts: list[str]) -> bytes:
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in [("speaker", "spoken_text"), *_turns(texts)]:
        sheet.append(row)
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


# By the name of the file.
WRITERS: dict[str, Callable[[list[str]], bytes]] = {
    "typed.txt": txt,
    "kaldi.txt": kaldi,
    "lyrics.lrc": lrc,
    "chat.cha": cha,
    "subtitles.srt": srt,
    "subtitles.vtt": vtt,
    "subtitles.ass": ass,
    "table.csv": partial(delimited, ","),
    "table.tsv": partial(delimited, "\t"),
    "rows.jsonl": jsonl,
    "whisper.json": whisper,
    "bilibili.bcc": bilibili,
    "praat.textgrid": textgrid,
    "elan.eaf": eaf,
    "word.docx": word,
    "excel.xlsx": excel,
}
