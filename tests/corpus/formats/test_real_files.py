import json
import re

import pytest

from corpus.formats.transcript import Shape
from corpus.text.segmentation import segment
from tests.files import read

NO_TRANSCRIPTS = {"m2", "csv", "ratings-jsonl"}


def han(records):
    return re.findall("[\u4e00-\u9fff]", "".join(record.spoken_text for record in records))


def summary(rows):
    return len(rows), len(han(rows)), rows[0].spoken_text, rows[-1].spoken_text


def as_written(transcript):
    """The known values count speakers' prefixes as text. Nothing but those may be missing from the speech."""
    if not transcript.literal_records:
        return transcript.records
    prefix = re.compile(f"^(?:{'|'.join(transcript.offer.speakers)})[：:] *", re.MULTILINE)
    speech = "".join(prefix.sub("", record.spoken_text) for record in transcript.literal_records)
    assert han(transcript.records) == re.findall("[\u4e00-\u9fff]", speech)
    return transcript.literal_records


def expected(entry):
    return entry["rows"], entry["cjk"], entry["first"], entry["last"]


@pytest.fixture
def files(shared):
    known = json.loads((shared / "expected.json").read_bytes())["files"]
    return {name: entry for name, entry in known.items() if entry["format"] not in NO_TRANSCRIPTS and entry["bytes"]}


def test_every_transcript_reads_with_its_known_values(shared, files):
    assert len(files) == 50
    for name, entry in files.items():
        transcript = read(name, (shared / name).read_bytes(), tiers=list(entry.get("by_style", ())))
        rows = transcript.records
        assert summary(as_written(transcript)) == expected(entry), name
        if "first_start_ms" in entry:
            assert (rows[0].start_ms, rows[-1].end_ms) == (entry["first_start_ms"], entry["last_end_ms"]), name
        if "spoken_tiers" in entry:
            assert sorted(transcript.offer.chosen_tiers) == entry["spoken_tiers"], name
        if "first_id" in entry:
            assert (rows[0].id, rows[-1].id) == (entry["first_id"], entry["last_id"]), name
        if "written" in entry:
            assert rows[-1].answer.written_text == entry["written"]["last"], name
        if transcript.shape is Shape.LINES:
            assert han(segment(rows)) == han(rows), name


def test_every_tier_and_style_can_be_chosen(shared, files):
    tiers = [(name, *pair) for name, f in files.items() for pair in (f.get("by_tier") or f.get("by_style", {})).items()]
    assert len(tiers) == 30
    for name, tier, entry in tiers:
        assert summary(as_written(read(name, (shared / name).read_bytes(), tiers=[tier]))) == expected(entry), (
            name,
            tier,
        )


def test_bilingual_subtitles_give_their_chinese_and_say_what_was_left(shared):
    transcript = read("a.ass", (shared / "ass/lec8a.chn+eng.ass").read_bytes())
    assert (len(transcript.records), len(han(as_written(transcript)))) == (1369 - 678, 7044)
    assert transcript.notes == (
        "Not read as speech: EN (678).",
        "Names before the words were read as speakers: 教授, 学生.",
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_each_kind_of_file_reads_the_same_in_another_encoding_with_crlf(shared, files, encoding):
    for name in {entry["format"]: name for name, entry in files.items()}.values():
        data = (shared / name).read_bytes()
        again = data.decode("utf-8-sig").replace("\n", "\r\n").encode(encoding)
        assert read(name, again).records == read(name, data).records, name
