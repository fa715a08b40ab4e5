import json
import re

from corpus import formats
from corpus.records import Shape
from corpus.segmentation import segment

READABLE = {"srt", "vtt", "ass", "cs2w-jsonl", "pairs-jsonl"}


def han(records):
    return re.findall("[\u4e00-\u9fff]", "".join(record.spoken_text for record in records))


def test_real_files_read_with_their_known_counts(shared):
    files = json.loads((shared / "expected.json").read_bytes())["files"]
    chosen = {name: facts for name, facts in files.items() if facts["format"] in READABLE and facts["bytes"]}
    assert len(chosen) == 38
    for name, facts in chosen.items():
        transcript = formats.read(name, (shared / name).read_bytes())
        rows = transcript.records
        found = (len(rows), len(han(rows)), rows[0].spoken_text, rows[-1].spoken_text)
        assert found == (facts["rows"], facts["cjk"], facts["first"], facts["last"]), name
        if "first_start_ms" in facts:
            assert (rows[0].start_ms, rows[-1].end_ms) == (facts["first_start_ms"], facts["last_end_ms"]), name
        if transcript.shape is Shape.LINES:
            assert han(segment(rows)) == han(rows), name
