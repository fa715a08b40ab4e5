"""A metric is one declaration, from which the command, the pages and the API derive."""

import json

import pytest
from django.core.management import call_command

from corpus.formats.containers import File
from evaluation.experiments import reports
from evaluation.metrics import registry
from evaluation.metrics.base import Group, Metric, Statistics
from tests.chengwen.api.test_api import Api
from tests.evaluation.experiments.test_experiments import column, rows, run, tables
from tests.scenes import add_rows, jsonl, release_of, words


class ExactMatches(Statistics):
    signature = "unit:sentence"

    def count(self, reference, output):
        return output.text in reference.texts, 1


EXACT = Metric("exact", "Exact match", ExactMatches, charts=Group.SYSTEMS | Group.SLICES)
BUILT_IN = list(registry.METRICS)
HALF_RIGHT = File("half.txt", lambda: "乙讲的第0件旧事。\n错\n乙讲的第2件旧事。\n错".encode())
GAIN = {"preset": "gain", "pairs": [["half", "rules"]]}
TABLES = ("gain", "systems", "tests", "by-label", "by-count")


@pytest.fixture
def register(monkeypatch):
    return lambda *metrics: monkeypatch.setattr(registry, "METRICS", [*BUILT_IN, *metrics])


@pytest.fixture
def release(project):
    add_rows(project, rows("乙", "test", 4), as_final=True)
    return release_of(project)


def test_each_metric_has_a_key_of_its_own_that_results_do_not_use_otherwise():
    keys = [metric.key for metric in registry.METRICS]
    totals = {metric.statistics.totals_key for metric in registry.METRICS}
    assert len(set(keys)) == len(keys) and not {"intervals", "per_label", "failed", *totals} & set(keys)


def test_a_new_metric_is_in_every_form_of_the_command(register, tmp_path, capsys):
    register(EXACT)
    (tmp_path / "test.jsonl").write_bytes(jsonl([{"text": "嗯好", "ref": "好"}, {"text": "嗯对", "ref": "对"}]))
    (tmp_path / "system.txt").write_text("好\n错\n", "utf-8")

    def printed(form):
        call_command("score", tmp_path / "test.jsonl", tmp_path / "system.txt", "--format", form)
        return capsys.readouterr().out

    result = json.loads(printed("json"))
    assert (result["system"]["exact"], result["copy"]["exact"]) == (0.5, 0)
    assert result["system"]["intervals"]["exact"] == [0, 1] and result["signatures"]["exact"] == "unit:sentence"
    assert 0 < result["tests"][0]["p"]["exact"] < 1
    for form in ("text", "markdown", "csv", "latex"):
        assert "Exact match" in printed(form)


def test_a_new_metric_is_on_the_experiments_page_and_in_the_api(register, release, lead, signed_in):
    register(EXACT)
    experiment = run(release, [HALF_RIGHT], **GAIN)
    by_key = tables(experiment)
    assert column(by_key["systems"], "Exact match") == {"copy": "0.0000", "rules": "1.0000", "half": "0.5000"}
    assert column(by_key["gain"], "Exact match")["half − rules"] == "-0.5000"
    assert column(by_key["by-count"], "Exact match")["Error types: 1 (n = 2) · half"] == "1.0000"
    page = signed_in(lead).get(f"/projects/talks/experiments/{experiment.pk}/")
    assert page.text.count("<th>Exact match</th>") == len(TABLES) and "unit:sentence" in words(page)
    assert page.text.count('role="img" aria-label="Exact match"') == 4
    results = Api(lead).get(f"experiments/{experiment.pk}/").json()["results"]
    assert [scores["exact"] for scores in results["overall"]["scores"]] == [0, 1, 0.5]


def test_results_from_before_a_metric_existed_show_as_they_did(register, release):
    experiment = run(release, [HALF_RIGHT], **GAIN)
    before = reports.sections(experiment)
    register(EXACT)
    assert reports.sections(experiment) == before


def test_results_of_a_metric_that_is_no_longer_registered_show_under_its_key(register, release):
    register(EXACT)
    experiment = run(release, [HALF_RIGHT], **GAIN)
    before = tables(experiment)
    register()
    after = tables(experiment)
    for key in TABLES:
        assert column(after[key], "exact") == column(before[key], "Exact match")
