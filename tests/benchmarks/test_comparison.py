import subprocess
import sys
from dataclasses import replace

import pytest

from benchmarks.comparison import steps, table
from benchmarks.comparison.driver import Export, WorkNotDone
from benchmarks.comparison.memory import MemoryWatch
from benchmarks.comparison.steps import Measure
from benchmarks.comparison.workload import drafted_sentences
from benchmarks.corpora import RARE_WORD
from tests.sites import ROOT

SENTENCES = drafted_sentences(3)
SPOKEN = [sentence.spoken for sentence in SENTENCES]
DRAFTS = [sentence.draft for sentence in SENTENCES]


def cells_by_title(markdown):
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in markdown.splitlines()]
    return {title: cells for title, *cells in rows}


def test_the_command_takes_chengwen_through_every_step():
    command = [sys.executable, "-m", "benchmarks.comparison", "--sentences", str(steps.FEWEST_SENTENCES)]
    cells = cells_by_title(subprocess.check_output(command, cwd=ROOT, text=True))
    assert cells[Measure.TEAM_ERRORS] == cells[Measure.REVIEWED_TWICE] == ["0"]
    for measure in set(Measure) - {*table.COUNTS_OF_FAULTS, Measure.PAGE_WEIGHT}:
        (figure,) = cells[measure]
        assert float(figure.replace(",", "")) > 0


@pytest.mark.parametrize(
    ("saved", "exported"),
    [
        pytest.param(DRAFTS, DRAFTS[:2], id="a save is lost"),
        pytest.param(DRAFTS[:1], [replace(DRAFTS[0], labels=frozenset())], id="its labels are lost"),
        pytest.param(DRAFTS[:1] * 2, DRAFTS[:1], id="the page never moved on"),
        pytest.param([replace(DRAFTS[0], written="")], [replace(DRAFTS[0], written="")], id="no draft was shown"),
    ],
)
def test_saves_that_were_not_really_made_fail_the_run(saved, exported):
    with pytest.raises(WorkNotDone):
        steps.check_saves(saved, Export(SPOKEN, exported), SENTENCES)


def test_an_export_that_lacks_a_sentence_fails_the_run():
    with pytest.raises(WorkNotDone, match="lacks 1 of 3 sentences"):
        steps.check_sentences(Export(SPOKEN[:2], DRAFTS), SENTENCES)


@pytest.mark.parametrize(
    ("hits", "fault"),
    [
        ([], "finds nothing"),
        ([f"{RARE_WORD}来了", "走了"], "finds others"),
        ([f"{RARE_WORD}来了"], "finds too few"),
        ([f"{RARE_WORD}来了", f"{RARE_WORD}走了"], None),
    ],
)
def test_a_search_is_timed_only_if_its_results_are_right(hits, fault):
    assert steps.search_fault(hits, matches=2) == fault


def test_times_better_follows_each_measure_and_needs_two_figures():
    chengwen = dict.fromkeys(Measure, 10.0)
    peer = dict.fromkeys(Measure, 40.0) | {Measure.SEARCH: "finds nothing"}
    cells = cells_by_title(table.markdown("Work", {"Chengwen": chengwen, "Peer": peer}))
    assert cells["Work"] == ["Chengwen", "Peer", "Times better"]
    assert cells[Measure.SAVE] == ["10.0", "40.0", "4.0"]
    assert cells[Measure.TEAM_RATE] == ["10.0", "40.0", "0.25"]
    assert cells[Measure.SEARCH] == ["10.0", "finds nothing", ""]


def test_memory_counts_a_child_process_and_what_it_has_freed():
    child = "b'x' * 100 * 2**20; print(flush=True); input()"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    with subprocess.Popen([sys.executable, "-c", parent], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        with MemoryWatch(server.pid) as memory:
            server.stdout.readline()
        server.communicate(b"\n")
    assert 100 < memory.peak_mib < 200
