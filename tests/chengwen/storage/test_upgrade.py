"""What was stored in storage format 1 opens whole. Later releases may add to it, but not change or lose a value."""

import hashlib
import json
import math
import re
import zipfile

import pytest

from tests import format1
from tests.format1 import EXPECTED
from tests.scenes import jsonl
from tests.scripted_llm import ScriptedLLM
from tests.sites import Site, Visitor

PROJECTS = ("talks", "spans")

# Columns that an upgrade may change. What they mean is checked on the Guideline page, in what a model is sent, and in
# a new release.
MAY_CHANGE = {"corpus.Guideline": {"text"}, "llm_jobs.LlmSettings": {"masking"}, "corpus.Document": {"family"}}

# What format 1 called by another name.
RENAMED_TABLES = {
    "llm_jobs.Video": "llm_jobs.Recording",
    "corpus.Attempt": "corpus.LoginAttempt",
    "corpus.Decision": "corpus.PrivacyDecision",
    "annotation.Fill": "annotation.ReviewPass",
    "annotation.Mark": "annotation.AnnotationLabel",
    "annotation.Process": "annotation.ReviewSettings",
    "llm_jobs.Policy": "llm_jobs.LlmSettings",
}
RENAMED_COLUMNS = {
    "corpus.Sentence": {"side": "split", "side_given": "split_given", "given": "imported_fields"},
    "annotation.ReviewSettings": {"settled": "planned"},
    "annotation.Run": {"settled": "planned"},
    "annotation.SentenceState": {"unveiled": "peers_revealed", "since": "set_aside_up_to"},
    "llm_jobs.TrialAnswer": {"tags": "labels"},
}

# The tables that lead from a row to its project, owners first, each with the column by which other rows point to it.
OWNERS = {
    "corpus.Document": "document_id",
    "corpus.Sentence": "sentence_id",
    "annotation.SentenceState": "state_id",
    "annotation.Annotation": "annotation_id",
}


@pytest.fixture(params=["data folder", "backup to SQLite", "backup to PostgreSQL"])
def upgraded(request, tmp_path):
    with Site(tmp_path / "home") as site:
        if request.param == "backup to PostgreSQL":
            site.env["DATABASE_URL"] = request.getfixturevalue("postgres")
        if request.param == "data folder":
            format1.unpack_home(site.home)
        else:
            format1.unpack_secret_key(site.home)
            site.run("restore", format1.BACKUP)
        yield site


@pytest.fixture
def upgraded_folder(tmp_path):
    with Site(format1.unpack_home(tmp_path / "home")) as site:
        yield site


def losses(old, new, path=""):
    """The values of `old` that `new` has changed or lacks. Keys that only `new` has do not count."""
    if isinstance(old, dict) and isinstance(new, dict):
        missing = [f"{path}/{key} is missing" for key in old if key not in new]
        return missing + [loss for key in old if key in new for loss in losses(old[key], new[key], f"{path}/{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return losses(dict(enumerate(old)), dict(enumerate(new)), path)
    if isinstance(old, float) and isinstance(new, float) and math.isclose(old, new):
        return []
    return [] if old == new else [f"{path} was {old!r}, and is {new!r}"]


def read_jsonl(data):
    return [json.loads(line) for line in data.splitlines()]


def read_backup(path):
    """Its rows by table and primary key, under today's names, and the hashes of its files by name."""
    tables, files = {}, {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if stored := re.fullmatch("rows/(.*).jsonl", name):
                table = RENAMED_TABLES.get(stored[1], stored[1])
                header, *values = read_jsonl(archive.read(name))
                columns = [RENAMED_COLUMNS.get(table, {}).get(column, column) for column in header]
                tables[table] = {row[0]: dict(zip(columns, row, strict=True)) for row in values}
            elif "/" in name and not name.endswith("/lock"):
                files[name] = sha256(archive.read(name))
    return tables, files


def must_stay(tables):
    """Without the columns that may change, and without the project `groups`, whose documents an upgrade may mend."""
    left_out = {"project_id": {pk for pk, row in tables["corpus.Project"].items() if row["name"] == "groups"}}

    def is_left_out(row):
        return any(row.get(column) in ids for column, ids in left_out.items())

    for table, column in OWNERS.items():
        left_out[column] = {pk for pk, row in tables[table].items() if is_left_out(row)}
    return {
        table: {
            pk: {column: value for column, value in row.items() if column not in MAY_CHANGE.get(table, ())}
            for pk, row in rows.items()
            if not is_left_out(row)
        }
        for table, rows in tables.items()
    }


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def printed(site, *arguments):
    return json.loads(site.run(*arguments, "--json").stdout)


def new_full_export(site, project, *flags):
    out = site.home.parent / f"{project}-again"
    site.run("export", project, "--out", out, "--name", "again", "--format", "full", *flags)
    return read_jsonl((out / "full.jsonl").read_bytes())


def signed_in(site, name):
    visitor = Visitor()
    assert visitor.sign_in(site.url, name)
    return visitor


def test_every_row_and_file_is_still_there_and_reads_the_same(upgraded, tmp_path):
    upgraded.run("backup", tmp_path / "now.zip")
    old_tables, old_files = read_backup(format1.BACKUP)
    tables, files = read_backup(tmp_path / "now.zip")
    assert losses(must_stay(old_tables), tables) == []
    of_groups = f"releases/{EXPECTED['groups']['release']['id']}/"
    assert losses({name: own for name, own in old_files.items() if not name.startswith(of_groups)}, files) == []

    for project in PROJECTS:
        assert losses(EXPECTED[project]["dump"], upgraded.dump(project)) == []
        assert losses(EXPECTED[project]["agreement"], printed(upgraded, "agreement", project)) == []
        assert losses(EXPECTED[project]["stats"], printed(upgraded, "stats", project)) == []


def test_old_pages_releases_tokens_and_tickets_still_work(upgraded):
    upgraded.serve()
    admin = signed_in(upgraded, "sample-ada")
    talks = f"{upgraded.url}/projects/talks"

    for version, text in EXPECTED["talks"]["guideline"].items():
        page = admin.get(f"{talks}/guideline/?version={version}").text
        assert re.search("<article[^>]*>(.*?)</article>", page, re.DOTALL)[1] == text

    experiment = EXPECTED["talks"]["experiment"]
    page = admin.get(f"{talks}/experiments/{experiment['experiment']}/")
    assert page.status == 200 and all(name in page.text for name in experiment["systems"])
    assert losses(experiment, printed(upgraded, "evaluate", "talks", "--show", experiment["experiment"])) == []

    token = {"Authorization": f"Bearer {EXPECTED['token']}"}
    for project in PROJECTS:
        release = EXPECTED[project]["release"]
        listed = Visitor().get(f"{upgraded.url}/api/projects/{project}/releases/{release['id']}/", headers=token)
        assert json.loads(listed.text)["sha256"] == release["sha256"]
        for name, digest in release["files"].items():
            download = admin.get(f"{upgraded.url}/projects/{project}/export/{release['id']}/{name}")
            assert sha256(download.text.encode()) == digest, name
        pending = admin.get(f"{upgraded.url}/projects/{project}/export/changes/")
        assert pending.status == 200 and "What has changed since" in pending.text

    left_open = EXPECTED["open_review"]
    reviewer = signed_in(upgraded, left_open["user"])
    reviewer.post(f"{talks}/review/save/", ticket=left_open["ticket"], written_text="从前手表是贵重物品。", label="3")
    (final,) = (row["final"] for row in upgraded.dump("talks") if row["spoken_text"] == left_open["spoken_text"])
    assert (final["written_text"], final["author"]) == ("从前手表是贵重物品。", left_open["user"])
    assert (final["began_from"]["drafter"], final["guideline_version"]) == ("rules", 4)


def test_a_new_release_has_the_same_histories_splits_placeholders_and_pseudonyms(upgraded):
    for project in PROJECTS:
        lines = new_full_export(upgraded, project)
        # Around the sentence that names 王示例, her given name now goes from the imported columns too.
        replaced = [f"/{line}/extra/备注 was '示例', and is '[NAME_1]'" for line in range(5) if project == "talks"]
        assert losses(read_jsonl(format1.full_file(project).read_bytes()), lines) == replaced
        authors = {judgement["author"] for line in lines for judgement in line["history"]["judgements"]}
        assert {EXPECTED[project]["pseudonyms"][name] for name in ("sample-rui", "sample-kai")} <= authors


def test_old_releases_can_be_studied_and_say_what_they_lack(upgraded_folder):
    upgraded_folder.serve()
    admin = signed_in(upgraded_folder, "sample-ada")
    for project in PROJECTS:
        ((name, report),) = upgraded_folder.query(
            f"select name, report from evaluation_release where id = {EXPECTED[project]['release']['id']}"
        )
        population = f"Release {name}: {sum(json.loads(report)['records'].values())} sentences in"
        for page in ("documents/statistics", "corpus/concordance", "corpus/edits", "corpus/label-rates"):
            text = admin.get(f"{upgraded_folder.url}/projects/{project}/{page}/?release={name}&q=.&regex=1").text
            assert f"Release {name}" in text and "was made before releases kept" in text, (project, page)
            assert population in text or page == "corpus/label-rates"  # which leaves out finals without labels


def test_the_upgrade_names_the_documents_to_check_and_the_original_files_are_already_there(upgraded_folder):
    said = upgraded_folder.run("project", "list").stderr
    assert "now withdrawn: 甲 (2), 丙." in said and "another speaker's document: 1 (2), 2 (2)" in said
    for project in PROJECTS:
        files = [path for path in (format1.INPUTS / project).iterdir() if path.name != "details.csv"]
        result = upgraded_folder.run("import", project, *files)
        assert set(result.stderr.splitlines()) == {
            f"{path.name}: Already there, from {path.name}. Nothing was added." for path in files
        }


def test_the_old_tagger_drafts_the_same_and_scores_the_same_on_the_old_release(upgraded_folder):
    site, tagger = upgraded_folder, EXPECTED["tagger"]
    site.run("project", "create", "new")
    site.load("new", "new.jsonl", jsonl({"spoken_text": row["spoken_text"]} for row in tagger["drafts"]))
    site.run("draft", "new", "--drafter", tagger["name"])
    assert losses(tagger["drafts"], site.dump("new")) == []

    old, new = EXPECTED["talks"]["experiment"], printed(site, "evaluate", "talks", "--drafter", tagger["name"])
    assert new["experiment"] != old["experiment"] and new["systems"][-1] == old["systems"][-1] == tagger["name"]
    assert losses(old["overall"]["scores"][-1], new["overall"]["scores"][-1]) == []


def test_masking_stays_on_where_it_was_on_and_off_where_it_was_off(upgraded_folder):
    site, spoken = upgraded_folder, "有事就打13900000000找我。"

    def unchanged(question):
        return json.dumps({"written_text": question["sentence"], "error_type": [], "spans": []})

    for project, masked in (("talks", True), ("spans", False)):
        site.load(project, "new.jsonl", jsonl([{"spoken_text": spoken}]))
        with ScriptedLLM(unchanged) as llm:
            site.env |= {"CHENGWEN_LLM_BASE_URL": llm.url, "CHENGWEN_LLM_PRICE_IN": "1", "CHENGWEN_LLM_PRICE_OUT": "2"}
            site.run("draft", project)
        (sent,) = (sentence for sentence in llm.asked if sentence.startswith("有事就打"))
        assert ("13900000000" not in sent) == masked


@pytest.mark.parametrize("project", PROJECTS)
def test_an_old_full_export_imports_whole_into_an_empty_project(site, project):
    site.run("project", "create", "new")
    site.run("import", "new", format1.full_file(project))
    assert losses(EXPECTED[project]["dump_after_import"], site.dump("new")) == []
    old = read_jsonl(format1.full_file(project).read_bytes())
    assert losses(old, new_full_export(site, "new", "--real-names")) == []
