"""The files in ../shared/cases must give what its expected.json says."""

import io
import json
import re

import pytest
from django.core.management import call_command

from annotation.sentences import dump
from tests.scenes import load


@pytest.fixture
def cases(shared):
    folder = shared.parent / "cases"
    if not folder.is_dir():
        pytest.skip("needs the files in ../shared/cases")
    return folder


def previewed(path):
    output = io.StringIO()
    call_command("preview", path, stdout=output, stderr=io.StringIO())
    return [json.loads(line) for line in output.getvalue().splitlines()]


def test_every_case_gives_what_is_expected(cases, project):
    files = json.loads((cases / "expected.json").read_bytes())["files"]
    results = {}
    for name, expected in files.items():
        rows = previewed(cases / name)
        text = "".join(row["spoken_text"] for row in rows)
        result = {
            "speech": "".join(re.findall("[\u4e00-\u9fff]", text)),
            "speakers": len({row["speaker"] for row in rows} - {""}),
            "start_ms": rows[0]["start_ms"],
            "documents": len({row["document"] for row in rows}),
        }
        endings = [row["spoken_text"].rstrip("。？！") for row in rows]
        if "break_after" in expected and any(ending.endswith(expected["break_after"]) for ending in endings):
            result["break_after"] = expected["break_after"]
        if "final" in expected:
            load(project, {name: (cases / name).read_bytes()})
            result["final"] = next(iter(dump.rows(project)))["final"]["written_text"]
        results[name] = {key: result.get(key) for key in expected}
        if markup := re.findall(r"[A-Za-z\s\[\]()<>{}（）【】]", text):
            results[name]["markup"] = markup
    assert results == files
