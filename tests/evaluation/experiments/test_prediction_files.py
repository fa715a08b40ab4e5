import io
import json
import zipfile

import pytest
from django.core.management import call_command

from annotation.documents import metadata
from corpus.accounts import tokens
from corpus.formats.containers import File
from corpus.models import Document
from corpus.projects.projects import create_project
from corpus.text import schemes
from evaluation.experiments import planning
from evaluation.experiments.designs import Design
from tests.evaluation.experiments.test_experiments import rows, run, tables, well
from tests.scenes import add_rows, jsonl, release_of
from tests.scripted_llm import completion

SECRET = "那年冬天我把粮票藏在灶台底下"


@pytest.fixture
def release(project):
    test = rows("乙", "test", 6)
    test[2]["ref2"] = "乙说的第2件往事。"
    del test[3]["labels"]
    add_rows(project, rows("甲", "train", 8) + test, as_final=True)
    return release_of(project)


def address(experiment):
    return f"/projects/{experiment.release.project.name}/experiments/{experiment.pk}/predictions.zip"


def scored_again(response, folder):
    with zipfile.ZipFile(io.BytesIO(response.getvalue())) as archive:
        archive.extractall(folder)
    printed = io.StringIO()
    files = sorted(map(str, (folder / "predictions").iterdir()))
    call_command("score", str(folder / "references.jsonl"), *files, "--json", stdout=printed)
    result = json.loads(printed.getvalue())
    return [result["system"], *result["others"].values()]


def test_the_score_command_reads_the_download_back_to_the_same_scores(release, llm, lead, signed_in, tmp_path):
    llm.script = lambda question: completion("不会") if "第0件" in question["sentence"] else well(question)
    uploaded = File("别处 系统.txt", lambda: "\n".join(f"乙说的第{n}件往事。" for n in range(6)).encode())
    experiment = run(release, [uploaded], drafters=["llm", "rules"])
    client = signed_in(lead)
    page = client.get(f"/projects/talks/experiments/{experiment.pk}/").text
    assert address(experiment) in page and '<strong class="best"' in page
    response = client.get(address(experiment))
    assert scored_again(response, tmp_path) == experiment.results["overall"]["scores"]
    assert (tmp_path / "predictions/04-别处-系统.jsonl").is_file()
    authorised = {"Authorization": f"Bearer {tokens.issue(lead, 'test')}"}
    from_api = client.get(f"/api/projects/talks/experiments/{experiment.pk}/predictions/", headers=authorised)
    assert from_api.getvalue() == client.get(address(experiment)).getvalue()


def test_a_code_with_a_hyphen_is_read_back_as_one_label(admin, signed_in, tmp_path):
    labels = [{"code": code, "name_en": f"Type {name}"} for code, name in (("1-1", "A"), ("1-2", "B"))]
    project = create_project("own", schemes.read_scheme(jsonl([{"level": "sentence", "labels": labels}]), "own"))
    add_rows(project, rows("乙", "test", 2, labels=["1-1"]), as_final=True)
    predicted = jsonl({"prediction": "旧事。", "error_type": [code]} for code in ("1-1", "1-2"))
    experiment = run(release_of(project), [File("mine.jsonl", lambda: predicted)])
    _copy, mine = scored_again(signed_in(admin).get(address(experiment)), tmp_path)
    assert mine == experiment.results["overall"]["scores"][1] and mine["acc_1"] == 0.5


def test_nothing_unfinished_or_withheld_is_downloaded(project, release, lead, signed_in):
    add_rows(project, [{"document": "密", "text": f"嗯{SECRET}。"}])
    client = signed_in(lead)
    unfinished = planning.start(planning.plan(release, Design(drafters=["rules"])), None, 1)
    assert "once the experiment is done" in client.get(address(unfinished), follow=True).text
    experiment = run(release, [File("mine.txt", lambda: f"{SECRET}。\n".encode() * 6)])

    def downloaded():
        return zipfile.ZipFile(io.BytesIO(client.get(address(experiment)).getvalue())).read("predictions/02-mine.jsonl")

    assert SECRET.encode() in downloaded()
    metadata.describe(Document.objects.get(name="密"), {"consent": "withdrawn"})
    assert SECRET.encode() not in downloaded()
    metadata.describe(Document.objects.get(name="乙"), {"consent": "withdrawn"})
    assert client.get(address(experiment)).status_code == 403


def test_systems_vie_for_the_best_within_each_slice_and_p_values_do_not(release):
    found = tables(run(release, drafters=["rules"]))

    def best_in(table, name):
        return [table.rows[row][0] for row, column in table.best if table.header[column] == name]

    assert best_in(found["systems"], "ROUGE-L") == ["rules"] and not found["tests"].best
    assert [name.split(" · ")[1] for name in best_in(found["by-count"], "ROUGE-L")] == ["rules", "rules"]
    assert not best_in(found["labels"], "Sentences") and best_in(found["labels"], "F1")
