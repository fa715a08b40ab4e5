"""Choosing sheets and roles by flags and in the API. tests/browser/test_preview_sheets.py does so in the preview."""

import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.template.loader import render_to_string

from annotation.importing.group_rows import NewDocument
from corpus.accounts import tokens
from corpus.text.history_schema import DocumentMetadata
from corpus.text.records import Record
from tests.files import field_workbook
from tests.scenes import states

FLAGS = "--sheet 王奶奶 --sheet 赵奶奶 --no-header --column spoken_text=2 --column speaker=1 --role 记者=interviewer"
EXPECTED = [("问", "您哪年进的厂？"), ("王奶奶", "嗯六三年。"), ("记者", "您高寿？"), ("赵奶奶", "八十二啦。")]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(field_workbook())
    return str(tmp_path / "a.xlsx")


def preview(path, flags):
    call_command("preview", path, *flags.split(), stdout=(printed := io.StringIO()), stderr=io.StringIO())
    return printed.getvalue().splitlines()


def assert_imported(project):
    sentences = [state.sentence for state in states(project)]
    assert [(sentence.speaker, sentence.spoken_text) for sentence in sentences] == EXPECTED
    assert (sentences[2].role, sentences[2].guess) == ("interviewer", "")


def test_preview_and_import_take_each_sheets_columns_and_roles(project, path):
    rows = [json.loads(line) for line in preview(path, FLAGS)]
    assert [(row["speaker"], row["spoken_text"]) for row in rows] == EXPECTED
    assert (rows[2]["role"], rows[2]["role_guessed"]) == ("interviewer", False)
    call_command("import", "talks", path, *FLAGS.split(), stdout=io.StringIO(), stderr=io.StringIO())
    assert_imported(project)


def test_columns_before_the_first_sheet_are_for_all(path):
    rows = preview(path, "--no-header --column spoken_text=2 --sheet 赵奶奶 --sheet 封面 --column spoken_text=1")
    texts = [json.loads(row)["spoken_text"] for row in rows]
    assert texts == ["老年口述访谈", "整理人", "日期", "您高寿？", "八十二啦。"]


def test_the_readable_preview_has_times_and_roles(path):
    lines = preview(path, "--readable --tier 王奶奶 --role 问=采访者 --context-only 问")
    assert lines[:2] == ["# a", "   1  0:01–0:03  问  [interviewer]  [context only]  您哪年进的厂？"]


@pytest.mark.parametrize(
    ("flags", "message"), [("--role 问=boss", "not one of subject"), ("--sheet 李爷爷", "封面, 代码表.* --sheet NAME")]
)
def test_a_wrong_flag_says_what_would_do(path, flags, message):
    with pytest.raises(CommandError, match=message):
        preview(path, flags)


def test_the_api_takes_sheets_and_roles_and_refuses_wrong_ones(project, lead, client):
    headers = {"Authorization": f"Bearer {tokens.issue(lead, 'script')}"}

    def post(**fields):
        data = {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}
        data["files"] = SimpleUploadedFile("a.xlsx", field_workbook())
        return client.post("/api/projects/talks/uploads/", data, headers=headers)

    wrong = [
        ("roles", {"问": "boss"}),
        ("roles", "问"),
        ("columns", {"x": "1"}),
        ("sheets", {"封面": 1}),
        ("sheets", []),
    ]
    for name, value in wrong:
        response = post(**{name: value})
        assert response.status_code == 400 and name in response.json()
    sheets = {"王奶奶": {}, "赵奶奶": {"no_header": True, "columns": {"spoken_text": "2", "speaker": "1"}}}
    assert post(sheets=sheets, roles={"记者": "interviewer"}).status_code == 200
    assert_imported(project)


@pytest.mark.parametrize(
    ("guess", "label", "is_grey"),
    [
        ("", ">interviewer<", True),
        ("role", "interviewer (a guess)", True),
        ("speaker", "interviewer (a guess)", False),
        ("doubtful", "interviewer (a doubtful guess)", False),
    ],
)
def test_a_sample_names_its_guess_and_is_context_only_where_the_speaker_is_known(guess, label, is_grey):
    sample = NewDocument("a", "", False, DocumentMetadata(context_speakers=("问",)), [], [], "")
    record = Record("您好。", speaker="问", role="interviewer", guess=guess, start_ms=0, end_ms=61_000)
    html = render_to_string("documents/sample_sentence.html", {"sample": sample, "record": record})
    assert label in html and "0:00–1:01" in html
    assert ("context only" in html) == ('class="muted"' in html) == is_grey
