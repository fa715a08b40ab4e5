import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation.documents import metadata
from annotation.repairing import sentence_repairs
from annotation.reviewing import exclusions, lead_actions
from annotation.sentences import label_changes
from corpus.accounts import tokens
from evaluation.erasure import erasing
from evaluation.models import Summary
from llm_jobs.models import Job
from tests.scenes import add_rows, finish, interview, release_of, words

PAGES = ("statistics", "concordance", "edits", "label-rates")


def stats(*flags):
    out = io.StringIO()
    call_command("stats", "talks", *flags, stdout=out)
    return out.getvalue()


def run_jobs():
    return [finish(job).state for job in Job.objects.filter(state="running")]


def main_of(response):
    response.content = response.content[response.content.index(b"<h1") :]
    return words(response)


def test_every_table_and_chart_says_what_it_counts_also_when_copied(finals, get):
    figures = get("statistics").context["summary"].value
    of_finals = "finals: 4 sentences in 2 of 3 documents"
    of_judged = "finals, with labels judged: 3 sentences in 1 of 3 documents"
    of_all = "all sentences, final or not: 9 sentences in 3 documents"
    tables = {table.key: table for table in figures.tables}
    assert {key: table.population for key, table in tables.items()} == {
        **dict.fromkeys(("final_documents", "final_speakers", "sentences", "spans"), of_finals),
        **dict.fromkeys(("shares", "combinations"), of_judged),
        **dict.fromkeys(("documents", "speakers"), of_all),
    }
    assert [tables[key].shown[1] for key in ("final_speakers", "speakers")] == [
        ["Mean age", "74.00"],
        ["Mean age", "82.00"],
    ]
    assert [chart.population for _table, chart in figures.sections if chart] == [of_judged] * 3
    assert of_all.capitalize() not in words(get("statistics")) and of_all.capitalize() in words(
        get("statistics", whole=1)
    )
    table = tables["sentences"]
    assert {row["Population"] for row in csv.DictReader(io.StringIO(table.csv))} == {of_finals}
    assert of_finals in table.markdown and f"{of_finals}}}" in table.latex
    assert all(stats("--format", form).count(of_finals) == 4 for form in ("text", "csv", "markdown", "latex"))


def test_the_pages_the_command_and_the_api_take_the_same_population(project, finals, get, lead):
    release_of(project)
    asked = {"release": "V1", "split": "train", "subject_only": "true"}
    expected = "release v1, train, only the subject: 2 sentences in 1 of 2 documents"
    for name in PAGES:
        response = get(name, q="那个", **asked)
        assert expected.capitalize() in words(response)
        assert '/corpus/edits/?release=V1&amp;split=train&amp;subject_only=true"' in response.text
    tables = json.loads(stats("--json", "--release", "v1", "--split", "train", "--subject-only"))
    assert {table["population"] for table in tables.values()} == {expected}
    api = Client(HTTP_AUTHORIZATION=f"Bearer {tokens.issue(lead, 'test')}")
    assert api.get("/api/projects/talks/statistics/", asked).json().items() >= tables.items()
    for wrong in ({"release": "v9"}, {"split": "test"}, {"release": "v1", "split": "all"}):
        assert api.get("/api/projects/talks/statistics/", wrong).status_code == 400
    with pytest.raises(CommandError, match="There are: v1"):
        stats("--release", "v9")
    assert "Finals: 4 sentences" in words(get("edits", release="", split="test"))
    assert all("This population has no sentences" in words(get(name, release="v1", split="dev")) for name in PAGES)
    assert all(get(name, release="v9\0").status_code == 400 for name in PAGES)


def test_a_releases_figures_never_change(project, finals, get, admin):
    def seen():
        return [main_of(get(name, release="v1", q="那个")) for name in PAGES], stats("--release", "v1")

    release_of(project)
    before = seen()
    assert "Age: 65–74 1" in before[0][0] and "Seconds per document 90.0" in before[0][0]
    metadata.describe(finals[0].sentence.document, {"age": "99", "region": "南方"})
    add_rows(project, interview("丁", 3), as_final=True)
    exclusions.exclude(project, admin, finals[0].pk, "incomplete")
    label = project.scheme.by_code["4"]
    fields = {name: getattr(label, name) for name in label_changes.FIELDS}
    label_changes.save(project, label.id, fields | {"code": "R", "name_en": "Renamed"})
    assert seen() == before and "Renamed" in words(get("label-rates"))


@pytest.mark.parametrize("hide", ["sensitive", "withdrawn", "erased"])
def test_what_is_withheld_later_leaves_every_population_even_if_stored(project, finals, get, admin, large, hide):
    def pages(**population):
        return [get(name, q="住了", **population) for name in PAGES]

    release_of(project)
    pages(), pages(release="v1")
    assert run_jobs() == ["done"] * 6
    assert all("他" in main_of(page) for release in ("", "v1") for page in pages(release=release)[1:3])
    document = finals[2].sentence.document
    if hide == "sensitive":
        exclusions.exclude(project, admin, finals[2].pk, "sensitive")
    elif hide == "withdrawn":
        metadata.describe(document, {"consent": "withdrawn"})
    else:
        erasing.erase(document, admin)
        assert not Summary.objects.exists()
    for page in (*pages(release="v1"), get("concordance", release="v1", q="住了", format="csv")):
        assert page.status_code == 403 and "他" not in page.text and "Today's finals" in words(page)
    with pytest.raises(CommandError, match=r"withheld|erased"):
        stats("--release", "v1")
    assert not any("他" in page.text for page in pages())
    run_jobs()
    assert not any("他" in page.text for page in pages())


@pytest.mark.parametrize("release", ["", "v1"])
@pytest.mark.parametrize("repair", [False, True])
def test_no_earlier_final_is_shown_while_its_sentence_is_reviewed_again(
    project, finals, get, admin, large, release, repair
):
    def pages():
        return [
            get("concordance", release=release, q="住了"),
            get("concordance", release=release, q="住了", format="csv"),
            get("edits", release=release),
            get("edits", release=release, kind="delete", old="那个"),
        ]

    release_of(project)
    pages(), run_jobs()
    assert all("他" in page.text for page in pages())
    if repair:
        sentence_repairs.correct_or_split(project, admin, finals[2].pk, "住了那个三年。\n吃那个面。", "")
    else:
        lead_actions.reopen(project, admin, [finals[2].sentence.document_id])
    assert not any("他" in page.text for page in pages())
    assert "being reviewed again" in words(pages()[2])


def test_a_job_gives_what_a_request_would_and_a_releases_figures_do_not_age(project, finals, get, request):
    def seen():
        asked = {"release": "v1", "split": "train", "subject_only": "true"}
        responses = [get(name, **asked) for name in ("statistics", "edits", "label-rates")]
        return [main_of(response) for response in responses], responses[0].context["summary"].value

    release_of(project)
    at_once, figures = seen()
    request.getfixturevalue("large")
    assert all("a background job computes" in page for page in seen()[0])
    assert run_jobs() == ["done"] * 3
    Summary.objects.update(made_at="2020-01-01T00:00Z")
    stored_pages, stored = seen()
    assert stored_pages == at_once and run_jobs() == []
    charts = [[chart.json for _table, chart in each.sections if chart] for each in (figures, stored)]
    assert charts[0] == charts[1] and [json.loads(chart)["decimals"] for chart in charts[1]] == [2, 2, 0]


def test_a_release_whose_copy_is_gone_says_so(project, finals, get):
    (release_of(project).folder / ".documents.jsonl").unlink()
    assert all("is missing from the data folder" in words(get(name, release="v1")) for name in PAGES)


def test_an_empty_project_says_what_to_wait_for(project, get):
    assert all("appear once sentences are final" in words(get(name)) for name in PAGES)


@pytest.mark.parametrize("name", PAGES)
def test_more_documents_take_no_more_queries(project, finals, get, name):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert get(name, q="嗯", label="4").status_code == 200
        return len(captured)

    queries()
    few = queries()
    add_rows(project, [row for document in "丁戊己庚" for row in interview(document, 5)], as_final=True)
    queries()
    assert queries() == few
