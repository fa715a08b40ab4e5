"""Nothing reads a transcript's text around the gate, and no feature keeps a rule of its own."""

import re

import pytest

from annotation.models import Annotation, Comment, SentenceState
from corpus.models import Sentence, SourceLine
from tests.sites import ROOT

APPS = ("corpus", "annotation", "llm_jobs", "evaluation", "chengwen")

# Who may use the `unfiltered` managers, and why. No page, no API view and no module that asks a model is here.
UNFILTERED = {
    "is the gate, or finds what it has to withhold": """
        annotation/gate/blindness annotation/gate/quoting annotation/gate/withholding
        annotation/consent annotation/copies annotation/exclusions annotation/transcripts""",
    "stores and deletes rows, and hands no text on": """
        annotation/answers annotation/drafts annotation/joining annotation/labels annotation/layout
        annotation/process annotation/repairs annotation/runs annotation/slips annotation/speakers annotation/storing
        chengwen/simulation chengwen/upgrades/examples chengwen/upgrades/format1 chengwen/upgrades/interleaved
        chengwen/upgrades/pseudonyms evaluation/erasure evaluation/scrubbing""",
    "reads only ids and counts": """
        annotation/adjudication annotation/gold annotation/importing annotation/progress annotation/queue
        annotation/reviews annotation/search corpus/splits evaluation/releases/card llm_jobs/segmenting""",
    "reads the text of sentences that its caller got from the gate": """
        annotation/discussion annotation/dossiers annotation/examples annotation/listing annotation/states
        evaluation/free_text evaluation/ratings evaluation/standings""",
}
# Who may name a withdrawal or a sensitive exclusion, besides the gate: those who record one.
RECORDERS = """
    annotation/consent annotation/copies annotation/metadata annotation/storing annotation/views/settings_forms
    chengwen/upgrades/format1 chengwen/upgrades/interleaved corpus/about evaluation/erasure"""


def modules_with(pattern):
    paths = (path for app in APPS for path in (ROOT / app).rglob("*.py") if "migrations" not in path.parts)
    found = (path for path in paths if re.search(pattern, path.read_text("utf-8")))
    return {path.relative_to(ROOT).with_suffix("").as_posix() for path in found}


@pytest.mark.parametrize("model", [Sentence, SourceLine, SentenceState, Annotation, Comment])
def test_a_model_with_text_has_no_manager_but_the_unfiltered_one(model):
    assert [manager.name for manager in model._meta.managers] == ["unfiltered"]


def test_only_the_listed_modules_use_unfiltered_text():
    assert modules_with(r"\.unfiltered\b") == {name for names in UNFILTERED.values() for name in names.split()}


def test_only_the_gate_and_those_who_record_them_know_what_is_withheld():
    assert modules_with(r"\bWITHDRAWN\b|Reason\.SENSITIVE") == {"annotation/gate/withholding", *RECORDERS.split()}
