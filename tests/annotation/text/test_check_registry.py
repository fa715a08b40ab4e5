"""A check is one declaration, and its stored alerts outlive it."""

import json
import sys

import pytest

from annotation.sentences import dump
from annotation.text import checks
from annotation.text.checks.base import Check
from benchmarks import review_checks
from corpus.projects.projects import create_project
from corpus.text import schemes
from evaluation.releases.contents import ReleaseOptions
from tests.chengwen.api.test_api import Api
from tests.scenes import add_texts, jsonl, load, release_of, review, states, words

SENTENCES = "/projects/talks/sentences/"
STORED = [{"kind": "exclamation_mark", "spoken": None, "written": [3, 4]}]


class ExclamationCheck(Check):
    kind = "exclamation_mark"

    @property
    def name(self):
        return "too emphatic"

    def alerts(self, case):
        if (at := case.written.find("！")) >= 0:
            yield self.alert("The rewrite exclaims.", written=(at, at + 1))


@pytest.fixture(autouse=True)
def toy_check(monkeypatch):
    monkeypatch.setattr(checks, "CHECKS", dict(checks.CHECKS))
    checks.register(ExclamationCheck())


@pytest.fixture
def exclaimed(project, reviewer):
    """The first of two reviewed sentences. Only it has an alert."""
    first, second = add_texts(project, "我来了。", "他走了。")
    review(project, reviewer, first, "我来了！")
    review(project, reviewer, second, "他走了。")
    return first


def full_file(project):
    return (release_of(project, options=ReleaseOptions(["full"])).folder / "full.jsonl").read_bytes()


def import_elsewhere(data):
    project = create_project("elsewhere", schemes.shipped("coas2w"))
    (report,) = load(project, {"full.jsonl": data})
    return project, report


def stored_alerts(project):
    return [row["final"]["checks"] for row in dump.rows(project)]


def listed(client, check):
    return [(row.spoken, row.alerts) for row in client.get(SENTENCES, {"check": check}).context["rows"]]


def test_a_new_check_gives_hints_while_the_reviewer_types(project, reviewer, signed_in):
    (state,) = add_texts(project, "我来了。")
    hints = signed_in(reviewer).post(f"/projects/talks/review/{state.pk}/inspect/", {"written_text": "我来了！"})
    assert "The rewrite exclaims." in words(hints) and 'data-written="3:4"' in hints.text


def test_a_new_check_is_stored_listed_filtered_and_in_the_history(project, reviewer, signed_in, exclaimed):
    client = signed_in(reviewer)
    assert stored_alerts(project) == [STORED, []]
    page = client.get(SENTENCES)
    assert 'value="exclamation_mark"' in page.text and page.text.count("too emphatic") == 2  # the option and the row
    assert listed(client, "exclamation_mark") == listed(client, "any") == [("我来了。", ["too emphatic"])]
    assert listed(client, "number") == []
    assert "too emphatic" in words(client.get(f"{SENTENCES}{exclaimed.pk}/"))


def test_a_new_check_runs_on_a_review_through_the_api(project, reviewer, admin):
    add_texts(project, "我来了。")
    api = Api(reviewer)
    assert api.accept(api.post("next/").json(), written_text="我来了！").status_code == 204
    release = release_of(project, options=ReleaseOptions(["full"]))
    row = json.loads(Api(admin).get(f"releases/{release.pk}/files/full.jsonl").getvalue())
    assert json.dumps(STORED) in json.dumps(row)


@pytest.mark.parametrize(("is_registered", "name"), [(True, "too emphatic"), (False, "exclamation_mark")])
def test_its_alerts_go_through_the_full_format_with_or_without_the_check(
    project, admin, signed_in, exclaimed, is_registered, name
):
    data = full_file(project)
    if not is_registered:
        del checks.CHECKS["exclamation_mark"]
    elsewhere, report = import_elsewhere(data)
    assert report.status == "new", report.message
    assert stored_alerts(elsewhere) == [STORED, []] and b'"exclamation_mark"' in full_file(elsewhere)
    assert name in words(signed_in(admin).get(f"/projects/elsewhere/sentences/{states(elsewhere)[0].pk}/"))


def test_an_alert_of_a_removed_check_is_listed_by_its_kind(reviewer, signed_in, exclaimed):
    del checks.CHECKS["exclamation_mark"]
    assert listed(signed_in(reviewer), "any") == [("我来了。", ["exclamation_mark"])]


@pytest.mark.parametrize("kind", ["", "a" * 41, "<b>", "number\n", 7])
def test_a_file_with_a_malformed_kind_is_refused(project, exclaimed, kind):
    elsewhere, report = import_elsewhere(full_file(project).replace(b'"exclamation_mark"', json.dumps(kind).encode()))
    assert "kind" in report.message and states(elsewhere) == []


@pytest.mark.parametrize("kind", ["number", "any", "Too emphatic", "a" * 41])
def test_a_check_whose_kind_is_taken_or_cannot_be_stored_is_refused(monkeypatch, kind):
    monkeypatch.setattr(ExclamationCheck, "kind", kind)
    with pytest.raises(ValueError, match=r"kind|String should"):
        checks.register(ExclamationCheck())


def test_the_benchmark_counts_a_new_checks_false_alarms(tmp_path, monkeypatch, capsys):
    path = tmp_path / "pairs.jsonl"
    path.write_bytes(jsonl([{"text": "我来了。", "ref": "我来了！"}, {"text": "他走了。", "ref": "他走了。"}]))
    monkeypatch.setattr(sys, "argv", ["review_checks", str(path)])
    review_checks.main()
    assert "false alarms, exclamation_mark: 1 of 2" in capsys.readouterr().out
