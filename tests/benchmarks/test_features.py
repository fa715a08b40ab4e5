import re
from pathlib import PurePath

import pytest
from django.conf import settings
from django.urls import resolve
from drf_spectacular.generators import SchemaGenerator

from benchmarks.features import files, left_out, report, running, texts
from benchmarks.features.areas import FEATURES, releases
from benchmarks.features.bench import prepared
from benchmarks.features.feature import Area, Time, Way
from chengwen.cli import COMMANDS
from chengwen.navigation.site_map import STAGES
from corpus.formats import READERS
from evaluation.releases.writers import FORMATS

SIZE = texts.SMALLEST_SIZE


def requests_of(way):
    return [feature.request for feature in FEATURES if feature.way == way]


def assert_accounted_for(existing, timed, listed):
    assert set(existing) - set(timed) == set(listed), "time it in benchmarks/features, or list it in left_out.py"
    assert all(listed.values())


def test_each_command_is_timed_or_left_out():
    assert_accounted_for(COMMANDS, [each.entry for each in FEATURES if each.way == Way.COMMAND], left_out.COMMANDS)


def test_each_page_of_the_site_map_is_timed_or_left_out():
    pages = [page.url_name for stage in STAGES for section in stage.sections for page in section.pages]
    assert_accounted_for(pages, [resolve(path).url_name for _method, path in requests_of(Way.PAGE)], left_out.PAGES)


def test_each_api_operation_is_timed_or_left_out():
    existing, timed = [], []
    for template, operations in SchemaGenerator().get_schema(public=True)["paths"].items():
        pattern = re.sub(r"\{\w+\}", "[^/]+", template)
        used = {method.lower() for method, path in requests_of(Way.API) if re.fullmatch(pattern, path)}
        existing += [operation["operationId"] for operation in operations.values()]
        timed += [operations[method]["operationId"] for method in used]
    assert_accounted_for(existing, timed, left_out.API_OPERATIONS)


def test_each_kind_of_job_is_timed_or_left_out():
    assert_accounted_for(settings.JOB_KINDS, [feature.job for feature in FEATURES], left_out.JOB_KINDS)


def test_each_format_is_timed_or_left_out():
    assert_accounted_for(FORMATS, releases.FORMATS, left_out.RELEASE_FORMATS)
    assert_accounted_for(READERS, [PurePath(name).suffix for name in files.WRITERS], left_out.FILE_SUFFIXES)


def test_names_are_unique_and_what_a_feature_needs_runs_before_it():
    assert len({feature.name for feature in FEATURES}) == len(FEATURES)
    for index, feature in enumerate(FEATURES):
        assert feature.needs is None or feature.needs in FEATURES[:index], feature.name


def test_the_pages_and_the_api_pass_their_checks(monkeypatch):
    """Commands and jobs are too slow for this."""
    monkeypatch.setattr("benchmarks.features.feature.REPEATS", 1)
    source = texts.model_written(SIZE)
    quick = [
        feature
        for feature in running.chosen("", source)
        if not any(each.way == Way.COMMAND or each.job for each in running.with_needed([feature]))
    ]
    times = running.measure(quick, source, SIZE)
    assert list(times) == quick
    assert len(quick) > len(FEATURES) / 2


def test_a_feature_that_fails_or_does_something_else_gets_no_time(monkeypatch):
    area = Area("Faulty")

    def overview(bench):
        with bench.timed():
            bench.get("")

    def failing_job(bench):
        monkeypatch.setattr("benchmarks.features.endpoint.answer_to", lambda question: {})
        with bench.timed():
            bench.post("drafting/start/", {"task": "again", "drafter": "llm", "document": bench.documents[-1]})

    faults = {
        "it lacks": area.page("no hits", "sentences/?q=麒麟", 'name="sentence"'),
        "it led to": area.page("redirected", "review/back/", ""),
        "0 more of": area.form("refused", "documents/bulk/", {"action": "reopen"}, adds="annotation_reopening"),
        "is not among": area.add("another page", Way.PAGE, "GET documents/")(overview),
        "no draft job": area.add("no job", Way.PAGE, "GET ", job="draft")(overview),
        "nothing was timed": area.add("no lap", Way.PAGE, "GET ")(lambda bench: None),
        "'draft', '": area.add("failing job", Way.PAGE, "POST drafting/start/")(failing_job),
    }
    with prepared(texts.model_written(SIZE), SIZE) as bench:
        for message, feature in faults.items():
            with pytest.raises(AssertionError, match=message):
                feature.measure(bench)


def test_the_table_has_the_slowest_first_and_remarks_on_growth():
    area = Area("A")
    seconds = {
        area.page("flat", "", "", flat=True): (0.1, 0.5),
        area.page("steep", "", ""): (0.1, 2.0),
        area.page("linear", "", ""): (0.1, 1.0),
    }
    small, large = ({feature: Time(pair[side], 0, frozenset()) for feature, pair in seconds.items()} for side in (0, 1))
    rows = [
        [cell.strip() for cell in line.split("|")] for line in report.table((1000, 10_000), small, large).split("\n")
    ]
    assert [(row[1], row[4], row[-2]) for row in rows[2:]] == [
        ("A: steep (page)", "20.0", "steep"),
        ("A: linear (page)", "10.0", ""),
        ("A: flat (page)", "5.0", "should be flat"),
    ]


def test_the_default_sizes_repeat_no_real_sentence(shared):
    source = texts.real(shared)
    assert not source.repeats_at(10_000)
    assert source.repeats_at(100_000)
    assert len({(row["document"], row["id"]) for row in source.project(10_000)}) == 10_000
