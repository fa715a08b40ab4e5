"""The keys of files that users keep. They are written out here, so that renaming something in Python changes none."""

import json
import subprocess
import sys
from importlib.util import find_spec

from corpus.models import Project
from corpus.text import schemes
from corpus.text.records import Answer, AppliedLabel
from evaluation.dashboards import corpus_figures
from evaluation.dashboards.figures import AGREEMENT, BY_NAME, MENTIONS
from evaluation.releases import frozen
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.publishing import ReleaseRequest
from evaluation.training.__main__ import TRAINERS
from evaluation.training.tagger import TaggerDrafter
from evaluation.training.tagging import Thresholds
from evaluation.training.task import Settings, TrainingExample, TrainingTask
from llm_jobs.drafters.config import DrafterConfig
from tests.scenes import add_texts, jsonl, load, release_of
from tests.sites import ROOT

SCHEME = {
    "name": "sample",
    "level": "span",
    "labels": [
        {
            "code": "filler",
            "name_zh": "填充词",
            "name_en": "Filler",
            "definition_zh": "没有意义的词。",
            "definition_en": "A word without meaning.",
            "examples": [{"spoken": "嗯好。", "written": "好。"}],
            "parent": "",
            "edit": "filler",
            "retired": False,
        }
    ],
}
LABEL = {"label": "filler", "name": "填充词", "start": 0, "end": 1, "note": "句首"}
DRAFT = {
    "kind": "draft",
    "written_text": "那年我十八。",
    "labels": [],
    "created_at": "2026-01-01T08:00:00Z",
    "labelled": False,
    "author": None,
    "asked_by": "sample-a",
    "drafter": "llm",
    "model": "sample-model",
    "prompt_version": 3,
    "context_cut": True,
    "file_name": "",
    "parent": None,
    "shown_draft": None,
    "outcome": "",
    "independent": False,
    "draft_seen": False,
    "from_earlier_answer": False,
    "guideline_version": None,
    "questions": [],
    "all_right": False,
    "in_bulk": False,
    "undone_by": None,
    "undone_at": None,
    "alternatives": [],
    "reason": "",
    "spot_check": False,
    "seconds": None,
    "alerts": [{"kind": "number", "spoken": [4, 6], "written": [3, 5]}],
}
BY_A_PERSON = DRAFT | {
    "written_text": "那年我十七。",
    "labels": [LABEL],
    "labelled": True,
    "asked_by": None,
    "drafter": "",
    "model": "",
    "prompt_version": None,
    "context_cut": False,
    "shown_draft": 0,
    "outcome": "rewritten",
    "guideline_version": 2,
    "seconds": 7.5,
    "alerts": [],
}
# Every key has a value other than its default somewhere, so that one which is not read or not written shows.
FULL_LINE = {
    "chengwen": 1,
    "id": 5,
    "document": {
        "name": "7",
        "about": {
            "source": "示例访谈",
            "uploader": "示例频道",
            "duration_s": 61.5,
            "topics": ["工作"],
            "age": 74,
            "gender": "female",
            "region": "江苏",
            "consent": "given",
            "licence": "CC0",
            "note": "模型撰写的示例",
            "context_speakers": ["访员"],
            "recogniser": "sample-recogniser",
            "proofread": True,
        },
        "standalone": True,
        "numbered": True,
        "family": "7",
        "transcript": "5f0c2a91d3b7e648",
        "summary": "受访者讲起十七岁那年。",
        "summary_model": "sample-model",
    },
    "position": 1,
    "split": "train",
    "speaker": "示例甲",
    "role": "subject",
    "role_guessed": True,
    "guess": "doubtful",
    "start_ms": 100,
    "end_ms": 2000,
    "spoken_text": "嗯那年我十七。",
    "context": "你多大？嗯那年我十七。",
    "written_text": "那年我十七。",
    "error_type": ["filler"],
    "spans": [LABEL],
    "references": ["那年我十七。", "那年我十八。"],
    "extra": {"备注": "示例"},
    "history": {
        "given": {"context": "你多大？嗯那年我十七。", "id": 5},
        "side_given": True,
        "status": "final",
        "judgements": [
            DRAFT,
            BY_A_PERSON | {"kind": "review", "author": "sample-a", "independent": True, "file_name": "a.csv"},
            BY_A_PERSON | {"kind": "check", "author": "sample-b", "parent": 1, "questions": [True, False, True]},
            BY_A_PERSON
            | {"kind": "verdict", "author": "sample-c", "all_right": True, "alternatives": [0], "reason": "都对。"},
            BY_A_PERSON | {"kind": "practice", "author": "sample-d", "spot_check": True},
        ],
        "settlements": [
            {
                "chosen": 1,
                "last_review": 1,
                "created_at": "2026-01-01T09:00:00Z",
                "sampled": True,
                "recalled_by": "sample-c",
                "recalled_at": "2026-01-01T10:00:00Z",
            }
        ],
        "threads": [
            {
                "reason": "labels",
                "raised_by": "sample-a",
                "created_at": "2026-01-02T08:00:00Z",
                "closed_by": "sample-c",
                "closed_at": "2026-01-04T08:00:00Z",
                "comments": [{"author": "sample-b", "created_at": "2026-01-03T08:00:00Z", "text": "要补“岁”吗？"}],
            }
        ],
        "exclusions": [
            {
                "reason": "too_short",
                "created_at": "2026-01-05T08:00:00Z",
                "author": "sample-a",
                "lifted_by": "sample-c",
                "lifted_at": "2026-01-06T08:00:00Z",
            }
        ],
        "reopenings": [
            {
                "author": "sample-c",
                "created_at": "2026-01-07T08:00:00Z",
                "text": "再看看。",
                "undone_by": None,
                "undone_at": None,
            }
        ],
        "gold": {"author": "sample-c", "created_at": None, "text": "只删语气词。"},
        "draft": 0,
        "draft_failure": "The endpoint did not answer.",
        "set_aside": 1,
        "passed": ["sample-a"],
        "wanted": 2,
        "blind": True,
        "second_round": True,
        "unveiled": True,
        "hidden_again_at": "2026-01-08T08:00:00Z",
    },
    "scheme": SCHEME,
    "glossary": [{"spoken": "十七", "written": "17"}],
}

TASK_JSON = {
    "method": "tagger",
    "base": "",
    "scheme": SCHEME,
    "settings": {
        "epochs": 1.5,
        "batch_size": 2,
        "accumulation": 3,
        "learning_rate": 0.004,
        "steps": 5,
        "rank": 6,
        "alpha": 7,
        "dropout": 0.8,
        "seed": 9,
        "trust_remote_code": True,
    },
}
EXAMPLE_LINE = {
    "spoken": "嗯你说啥？",
    "answer": {
        "written_text": "你说什么？",
        "tags": [{"code": "filler", "start": 0, "end": 1, "note": "句首"}],
        "labelled": True,
    },
    "messages": [{"role": "user", "content": "嗯你说啥？"}],
}


def write_task(folder):
    (folder / "task.json").write_text(json.dumps(TASK_JSON), "utf-8")
    (folder / "examples.jsonl").write_bytes(jsonl([EXAMPLE_LINE, EXAMPLE_LINE]))


def test_the_full_format_reads_and_writes_exactly_these_keys(project):
    (report,) = load(project, {"full.jsonl": jsonl([FULL_LINE])})
    assert report.status == "new", report.message
    project = Project.objects.get(pk=project.pk)
    release = release_of(project, options=ReleaseOptions(["full"], real_names=True))
    assert json.loads((release.folder / "full.jsonl").read_bytes()) == FULL_LINE


def test_a_release_request_is_written_and_read_with_exactly_these_keys():
    options = ReleaseOptions(
        ["full"], by_sentence=True, keep_personal=True, real_names=True, hide_peers=True, subject_only=True, clips=True
    )
    request = ReleaseRequest(options, name="first", ratio="8:1:1", seed=3, afresh=True)
    stored = {
        "options": {
            "formats": ["full"],
            "by_sentence": True,
            "keep_personal": True,
            "real_names": True,
            "veil": True,
            "subject_only": True,
            "clips": True,
        },
        "name": "first",
        "ratio": "8:1:1",
        "seed": 3,
        "afresh": True,
    }
    assert request.to_json() == stored
    assert ReleaseRequest.from_json(stored) == request


def test_a_releases_frozen_copy_is_written_and_read_with_exactly_these_keys(project):
    load(project, {"full.jsonl": jsonl([FULL_LINE])})
    release = release_of(Project.objects.get(pk=project.pk))
    (document,) = frozen.read(release)
    (sentence,) = document.sentences
    assert (sentence.split, sentence.answer) == ("train", Answer("那年我十七。", (AppliedLabel("filler", 0, 1),)))
    stored_sentence = {
        "pk": sentence.pk,
        "id": 5,
        "side": "train",
        "spoken": "嗯那年我十七。",
        "written": "那年我十七。",
        "alternatives": ["那年我十八。"],
        "tags": [["filler", 0, 1]],
        "given": "你多大？嗯那年我十七。",
        "sensitive": False,
        "drafter": "llm (sample-model)",
        "extra": {"备注": "示例"},
        "speaker": "示例甲",
        "role": "subject",
        "guess": "doubtful",
        "outcome": "rewritten",
    }
    stored = {
        "pk": document.pk,
        "name": "7",
        "standalone": True,
        "sentences": [stored_sentence],
        "note": "受访者：74岁，女，江苏。话题：工作。",
        "summary": "受访者讲起十七岁那年。",
        "glossary": [["十七", "17"]],
        "details": {"age": 74, "gender": "female", "region": "江苏", "topics": ["工作"], "seconds": 61.5},
    }
    assert json.loads((release.folder / ".documents.jsonl").read_bytes()) == stored


def test_a_large_projects_figures_are_stored_under_these_names_and_keys(project):
    (state,) = add_texts(project, "电话是13812345678。")
    names = ("OUTCOMES", "AGREEMENT", "MENTIONS")
    for name in ("STATISTICS", "SUBJECT_STATISTICS", "EDITS:3:", "SUBJECT_LABEL_RATES:3:test"):
        assert corpus_figures.named(f"evaluation.figures.{name}").name == f"evaluation.figures.{name}"
    assert set(BY_NAME) >= {f"evaluation.figures.{name}" for name in names}
    assert json.loads(AGREEMENT.compute_json(project))["behind"][""] == {"count": 0, "first": []}
    assert json.loads(MENTIONS.compute_json(project)) == [
        {
            "kind": "phone",
            "value": "13812345678",
            "text": "13812345678",
            "certain": True,
            "count": 1,
            "samples": [{"sentence": state.pk, "before": "电话是", "text": "13812345678", "after": "。"}],
            "decision": "",
        }
    ]


def test_a_training_task_is_written_and_read_with_exactly_these_keys(tmp_path):
    settings = Settings(1.5, 2, 3, 0.004, steps=5, rank=6, alpha=7, dropout=0.8, seed=9, trust_remote_code=True)
    task = TrainingTask(tmp_path, "tagger", "", schemes.from_json(SCHEME, "sample"), settings)
    example = TrainingExample(
        "嗯你说啥？", Answer("你说什么？", (AppliedLabel("filler", 0, 1, "句首"),)), EXAMPLE_LINE["messages"]
    )
    task.save([example])
    assert json.loads((tmp_path / "task.json").read_bytes()) == TASK_JSON
    assert json.loads((tmp_path / "examples.jsonl").read_bytes()) == EXAMPLE_LINE
    assert TrainingTask.load(tmp_path) == task
    (read,) = task.examples()
    assert read == example and read.answer.labels[0].note == "句首"


def test_each_stored_method_has_a_module_that_trains_by_it():
    assert sorted(TRAINERS) == ["lora", "seq2seq", "tagger"]
    assert all(map(find_spec, TRAINERS.values()))


def test_a_stored_task_trains_a_tagger_with_exactly_these_keys(tmp_path):
    write_task(tmp_path)
    subprocess.run([sys.executable, "-m", "evaluation.training", tmp_path], cwd=ROOT, check=True, capture_output=True)
    assert json.loads((tmp_path / "tagger.json").read_bytes()) == {
        "rules": [["啥", "什么", "", "说", "啥"]],
        "thresholds": {"delete": 0.5, "rule": 0.5, "encoder": 0},
    }


def test_a_taggers_thresholds_are_read_from_these_keys(tmp_path):
    write_task(tmp_path)
    stored = {"rules": [], "thresholds": {"delete": 0.45, "rule": 0.6, "encoder": 0.75}}
    (tmp_path / "tagger.json").write_text(json.dumps(stored), "utf-8")
    assert TaggerDrafter(DrafterConfig("mine", "tagger", folder=str(tmp_path))).thresholds == Thresholds(
        0.45, 0.6, 0.75
    )
