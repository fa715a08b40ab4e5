import os

import pytest

from annotation.gate import withholding as gate_withholding
from evaluation.erasure import scrubbing
from evaluation.releases import withholding
from evaluation.study.population import Population
from evaluation.study.released_finals import ReleasedFinals
from llm_jobs.llm.calling import Caller
from tests.privacy.leak_search import Leak
from tests.privacy.walk import Walk
from tests.privacy.walker import OPENING, STEPS
from tests.scripted_recogniser import ScriptedRecogniser

# The walk tries the ids of three tables on every address. Starting from 1, they also reach the rows of other tables.
pytestmark = pytest.mark.django_db(transaction=True, reset_sequences=True)


@pytest.fixture
def walk(reviewer, colleague, senior, admin, llm, settings, tmp_path, tmp_path_factory):
    settings.HOME = tmp_path
    with ScriptedRecogniser(None) as recogniser:
        settings.ASR = recogniser.settings
        yield lambda seed: Walk(seed, llm, recogniser, tmp_path_factory.mktemp("backups"))


def open_any_release(population, release, choice):
    Population.__init__(population, release.project, choice)
    population.release = release


@pytest.mark.timeout(1800)  # a walk makes over ten thousand requests
@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_WALKS", "2"))))
def test_whatever_people_do_withheld_text_is_on_no_page_in_no_request_and_in_no_file(walk, llm, settings, seed):
    walked = walk(seed)
    walked.run()
    assert walked.marks_seen and walked.erased and len(llm.requests) > 10
    # By chance a step may find nothing to work on, but a walk in which many do shows little.
    assert len({*STEPS, *(f"{kind} job" for kind in settings.JOB_KINDS)} - walked.succeeded) <= 5


@pytest.mark.parametrize(
    ("owner", "name", "bypass", "steps", "where"),
    [
        (gate_withholding, "may_read", lambda *_given: True, ["exclude"], "/projects/talks/"),
        (withholding, "reason", lambda *_given, **_named: "", ["withdraw"], "release v1"),
        (ReleasedFinals, "__init__", open_any_release, ["withdraw"], "corpus/concordance/.*release=v1"),
        (Caller, "gate_has_changed", lambda _caller: False, ["run_jobs"] * 2, "a request to the model"),
        (scrubbing, "_scrub_imported_columns", lambda *_given: None, ["import_columns", "erase"], " has .* erase$"),
    ],
    ids=["page", "release", "corpus", "job", "erasure"],
)
def test_the_walk_finds_a_place_where_the_gate_is_bypassed(walk, monkeypatch, owner, name, bypass, steps, where):
    monkeypatch.setattr(owner, name, bypass)
    with pytest.raises(Leak, match=where):
        walk(0).take(*OPENING, *steps)
