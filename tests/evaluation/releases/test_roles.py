"""Speakers' roles in exports and the API, and statistics and releases that are limited to the subject."""

import csv
import json
from dataclasses import replace
from io import StringIO

import pytest
from django.core.management import call_command

from annotation.sentences import dump
from corpus.accounts import tokens
from corpus.base.errors import Refusal
from corpus.projects.projects import create_project
from corpus.text import schemes
from evaluation.dashboards.corpus_figures import STATISTICS
from evaluation.models import Release, Summary
from evaluation.releases import frozen
from evaluation.releases.contents import ReleaseOptions
from evaluation.study import populations
from tests.scenes import add_rows, finish, jsonl, load, release_of, set_process, states, words
from tests.speakers import TURNS, add_interview

HOME = "/projects/talks"
LEFT_OUT = [["Interviewers' and narrators' sentences, left out", 3], ["Of those, on an unconfirmed guess", 2]]


@pytest.fixture
def api(client, admin):
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {tokens.issue(admin, 'test')}"
    return client


def imported(release, *file_names):
    other = create_project("other", schemes.shipped("coas2w"))
    reports = load(other, {name: (release.folder / name).read_bytes() for name in file_names})
    assert reports[0].status == "new", reports[0].message
    return other


def speakers(project):
    return [(state.sentence.speaker, state.sentence.role, state.sentence.guess) for state in states(project)]


def records(release):
    return [row for split in ("train", "test") for row in json.loads((release.folder / f"{split}.json").read_bytes())]


def test_the_dump_and_the_api_give_roles(project, api):
    rows = add_interview(project)
    expected = [(role or None, bool(guess)) for _speaker, role, guess, _text in TURNS]
    address = f"/api{HOME}/sentences/"
    opened = api.get(f"{address}{rows[2].pk}/").json()
    around = [*opened["context"]["before"], opened, *opened["context"]["after"]]
    for sentences, count in ((dump.rows(project), 6), (api.get(address).json()["results"], 6), (around, 5)):
        assert [(row["role"], row["role_guessed"]) for row in sentences] == expected[:count]
    assert [row["position"] for row in api.get(address, {"role": "narrator"}).json()["results"]] == [5]
    assert api.get(address, {"role": "subjekt"}).status_code == 400


def test_the_full_format_keeps_each_kind_of_guess_and_reads_files_without_roles(project, span_project):
    add_interview(project)
    release = release_of(project, options=ReleaseOptions(["full"], keep_personal=True))
    assert speakers(imported(release, "full.jsonl")) == [turn[:3] for turn in TURNS]
    rows = map(json.loads, (release.folder / "full.jsonl").read_bytes().splitlines())
    old_rows = [{key: row[key] for key in row.keys() - {"role", "role_guessed", "guess"}} for row in rows]
    load(span_project, {"old.jsonl": jsonl(old_rows)})
    assert speakers(span_project) == [(turn[0], "", "") for turn in TURNS]


@pytest.mark.parametrize("subject_only", [False, True])
def test_a_full_export_follows_the_process_of_the_project_that_imports_it(project, span_project, subject_only):
    add_interview(project, as_final=True)
    set_process(project, subject_only=not subject_only)
    set_process(span_project, subject_only=subject_only)
    release = release_of(project, options=ReleaseOptions(["full"]))
    load(span_project, {"full.jsonl": (release.folder / "full.jsonl").read_bytes()})
    assert [state.status for state in states(span_project)] == ["excluded" if subject_only else "final", *["final"] * 5]


@pytest.mark.parametrize(("form", "file_name"), [("csv", "train.csv"), ("xlsx", "corpus.xlsx")])
def test_a_table_keeps_a_guess_a_guess(project, form, file_name):
    add_interview(project, as_final=True)
    other = imported(release_of(project, options=ReleaseOptions([form], keep_personal=True)), file_name)
    assert speakers(other) == [(speaker, role, "speaker" if guess else "") for speaker, role, guess, _text in TURNS]
    assert not any("extra" in state.sentence.imported_fields for state in states(other))


def test_another_column_named_role_is_exported_beside_the_roles(project):
    row = {"text": "嗯你好。", "written_text": "你好。", "role": "user", "role (imported)": "旧的"}
    add_rows(project, [row], as_final=True)
    release = release_of(project, options=ReleaseOptions(["csv"]))
    (exported,) = csv.DictReader(StringIO((release.folder / "train.csv").read_text("utf-8-sig")))
    extra = {"role (imported) (imported)": "user", "role (imported)": "旧的"}
    assert exported.items() >= ({"role": "", "role_guessed": "false"} | extra).items()
    assert states(imported(release, "train.csv"))[0].sentence.imported_fields["extra"] == extra


def test_statistics_of_the_subject_on_the_page_in_the_command_and_in_the_api(project, lead, signed_in, api):
    add_interview(project, as_final=True)
    out = StringIO()
    call_command("stats", "talks", "--subject-only", "--json", stdout=out)
    tables = json.loads(out.getvalue())
    assert tables["sentences"]["rows"][0] == ["Sentences", 3]
    assert tables["documents"]["rows"][1:] == [
        ["Sentences per document", "3.0"],
        ["Seconds per document", None],
        *LEFT_OUT,
    ]
    assert api.get(f"/api{HOME}/statistics/", {"subject_only": "true"}).json().items() >= tables.items()
    assert api.get(f"/api{HOME}/statistics/").json()["sentences"]["rows"][0] == ["Sentences", 6]
    assert api.get(f"/api{HOME}/statistics/", {"subject_only": "perhaps"}).status_code == 400
    client = signed_in(lead)
    assert "on an unconfirmed guess 2" in words(client.get(f"{HOME}/documents/statistics/", {"subject_only": "true"}))
    assert "unconfirmed guess" not in words(client.get(f"{HOME}/documents/statistics/"))


def test_a_large_projects_statistics_are_stored_for_each_choice(project, lead):
    add_interview(project, as_final=True)
    stored = replace(STATISTICS, max_sentences_without_job=0)
    both = [populations.choose(project, subject_only=subject_only) for subject_only in (False, True)]
    for population in both:
        finish(stored.of(population, lead).stored.job)
    assert [stored.of(population, lead).value.finals for population in both] == [6, 3]
    assert Summary.objects.count() == 2


@pytest.mark.parametrize("by_sentence", [False, True])
def test_a_release_of_the_subject_has_the_same_records_in_the_same_splits(project, by_sentence):
    for name in "甲乙丙丁戊":
        add_interview(project, name, as_final=True)
    options = ReleaseOptions(by_sentence=by_sentence)
    limited = release_of(project, options=replace(options, subject_only=True))
    whole = release_of(project, options=options, afresh=True)
    kept = [text for _speaker, role, _guess, text in TURNS if role in ("subject", "")]
    for name in ("train.json", "test.json"):
        expected = [row for row in json.loads((whole.folder / name).read_bytes()) if row["written_text"] in kept]
        assert expected and json.loads((limited.folder / name).read_bytes()) == expected
    assert sum(bool(sentence.split) for document in frozen.read(limited) for sentence in document.sentences) == 15
    assert limited.report["left_out"] == {"not_subject": 5, "not_subject_guessed": 10, "withdrawn": 0}
    card = (limited.folder / "README.md").read_text()
    assert "Limited to the subject" in card and "10 guessed to be said by an interviewer" in card
    assert "| Imported as final, and not reviewed in this project | 15 |" in card
    assert "Limited to the subject" not in (whole.folder / "README.md").read_text()


def test_a_release_of_the_subject_on_the_page_in_the_command_and_in_the_api(project, admin, signed_in, api, tmp_path):
    add_interview(project, as_final=True)
    page = signed_in(admin).post(f"{HOME}/export/", {"name": "page", "subject_only": "on"}, follow=True)
    assert "Limited to the subject" in words(page) and "2 guessed to be said" in words(page)
    assert 'name="subject_only" checked' in " ".join(page.text.split())
    made = api.post(f"/api{HOME}/releases/", {"name": "api", "subject_only": True}, "application/json").json()
    assert made["options"]["subject_only"]
    said = StringIO()
    call_command("export", "talks", "--subject-only", "--name=command", f"--out={tmp_path}/out", stderr=said)
    assert "Left out: 2 (guessed to be said" in said.getvalue()
    assert [len(records(release)) for release in Release.objects.all()] == [3, 3, 3]


def test_a_release_without_any_final_of_the_subject_is_refused(project):
    add_rows(project, [{"role": "interviewer", "text": "嗯您好。", "written_text": "您好。"}], as_final=True)
    with pytest.raises(Refusal, match="would be empty"):
        release_of(project, options=ReleaseOptions(subject_only=True))
