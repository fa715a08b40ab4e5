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
        annotation/gate/blindness annotation/gate/quoting annotation/gate/withholding annotation/documents/consent
        annotation/documents/withheld_copies annotation/reviewing/exclusions annotation/importing/related_documents
        evaluation/releases/clips/private_speech annotation/gate/glossaries""",
    "stores and deletes rows, and hands no text on": """
        annotation/reviewing/review_settings annotation/reviewing/run_planning annotation/reviewing/lead_actions
        annotation/bulk/actions
        annotation/repairing/lineage annotation/repairing/taken_out
        annotation/answers annotation/sentences/drafts annotation/importing/attach_reviews
        annotation/sentences/label_changes annotation/sentences/replacement
        annotation/repairing/repairs annotation/importing/batch_parser annotation/repairing/typos
        annotation/repairing/starting_drafts annotation/repairing/new_sentences annotation/sentences/restoring_history
        annotation/documents/context_speakers annotation/importing/storing
        chengwen/storage/upgrades/guideline_examples chengwen/storage/upgrades/format1
        chengwen/storage/upgrades/merged_documents
        chengwen/storage/upgrades/pseudonyms evaluation/erasure/erasing evaluation/erasure/scrubbing
        evaluation/erasure/personal_data evaluation/erasure/scope""",
    "reads only ids and counts": """
        annotation/repairing/effects
        annotation/reviewing/adjudication annotation/reviewing/gold annotation/importing/pipeline
        annotation/sentences/progress annotation/reviewing/queue annotation/reviewing/reviews
        annotation/reviewing/backlog
        annotation/reviewing/guideline_changes evaluation/dashboards/project_states
        annotation/sentences/finals evaluation/statistics/work evaluation/dashboards/overview/steps
        annotation/sentences/search corpus/projects/assign_splits evaluation/releases/card_facts llm_jobs/segmenting""",
    "searches all text, and hands on only what the gate lets through": """
        annotation/reviewing/earlier_answers annotation/sentences/team_rewrites annotation/reviewing/similar_finals""",
    "counts the characters of documents that the gate lets through": "evaluation/statistics/recognition",
    "reads the text of sentences that its caller got from the gate": """
        annotation/reviewing/bulk_exclusions annotation/bulk/targets annotation/bulk/amending
        annotation/reviewing/settlements annotation/sentences/settling annotation/sentences/alternatives
        annotation/reviewing/feedback annotation/web/feedback_rows
        annotation/reviewing/discussion annotation/sentences/full_history annotation/reviewing/examples
        annotation/sentences/listing annotation/sentences/states evaluation/privacy/free_text
        evaluation/agreement/ratings evaluation/agreement/reviewer_stats""",
}
# Who may name a withdrawal or a sensitive exclusion, besides the gate: those who record one.
RECORDERS = """
    annotation/documents/consent annotation/documents/withheld_copies annotation/documents/metadata
    annotation/importing/storing annotation/web/settings_forms chengwen/storage/upgrades/format1
    chengwen/storage/upgrades/merged_documents corpus/formats/metadata_parsing corpus/text/consent
    evaluation/erasure/erasing"""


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
