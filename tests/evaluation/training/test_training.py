import json
import random

import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from annotation.sentences import dump
from corpus.base.errors import Refusal
from corpus.models import Document
from corpus.projects.projects import create_project
from corpus.text import schemes
from corpus.text.context import Context
from corpus.text.records import Answer, AppliedLabel
from evaluation.erasure import erasing, remaining_copies
from evaluation.experiments import planning
from evaluation.experiments.designs import Design
from evaluation.training import training_job as training
from evaluation.training.tagging import KEEP, Probabilities, Rules, Thresholds
from evaluation.training.task import EXAMPLES_FILE, TrainingExample
from llm_jobs.drafters import registry
from llm_jobs.engine import jobs
from llm_jobs.models import NamedDrafter
from tests.scenes import add_rows, add_texts, draft, finish, jsonl, release_of

PEOPLE, PLACES = (
    ["我", "他", "她", "我们", "师傅", "邻居", "孩子", "老伴"],
    ["学校", "医院", "商店", "公园", "车站", "北京", "工厂", "食堂"],
)


def habits(size, name="d", seed=0, **more):
    """Model-written, with three habits that no built-in rule knows: 晓得吧 goes, 咋 becomes 怎么, 了 is added."""
    chance, rows = random.Random(seed), []
    for n in range(size):
        who, where = chance.choice(PEOPLE), chance.choice(PLACES)
        spoken, written, label = [
            (f"{who}晓得吧在{where}等第{n}趟。", f"{who}在{where}等第{n}趟。", 4),
            (f"{who}第{n}回咋去{where}？", f"{who}第{n}回怎么去{where}？", 3),
            (f"第{n}天{who}到{where}已经迟到。", f"第{n}天{who}到{where}已经迟到了。", 1),
        ][n % 3]
        rows.append({"document": f"{name}{n // 10}", "text": spoken, "ref": written, "labels": [label], **more})
    return rows


def train(project, name="mine", **settings):
    run = training.start(project, None, name, "tagger", "", **settings)
    jobs.resume(run.job)
    assert finish(run.job).state == "done", run.job.reason
    run.refresh_from_db()
    return run


@pytest.fixture
def trained(transactional_db, project):
    add_rows(project, habits(90, split="train") + habits(9, "t", 1, split="test"), as_final=True)
    return train(project)


def test_the_tagger_learns_each_kind_of_edit_and_its_label_and_drafts_in_another_project(trained, span_project):
    spoken = ["爷爷晓得吧在邮局等车。", "爷爷咋去邮局？", "昨天爷爷到邮局已经迟到。"]
    written = ["爷爷在邮局等车。", "爷爷怎么去邮局？", "昨天爷爷到邮局已经迟到了。"]
    other = create_project("other", schemes.shipped("coas2w"))
    # It learned no spans, and no rule is sure of these edits.
    for project, labels in ((other, [[4], [3], [1]]), (span_project, [[], [], []])):
        add_texts(project, *spoken)
        draft(project, "mine")
        assert [(row["draft"]["written_text"], row["draft"]["error_type"]) for row in dump.rows(project)] == list(
            zip(written, labels, strict=True)
        )
    losses = [loss for _step, loss, _steps in trained.curve["light"]]
    assert trained.sentences == 90 and losses[-1] < losses[0] / 2 and not (trained.folder / EXAMPLES_FILE).exists()


def test_a_drafter_is_refused_on_documents_that_it_learned_and_shared_texts_are_counted(trained, project):
    add_rows(project, [habits(1)[0] | {"document": "again", "split": "test"}], as_final=True)
    (_copy, system) = planning.plan(release_of(project), Design(drafters=["mine"])).systems
    assert system.seen_texts == 1
    other = create_project("other", schemes.shipped("coas2w"))
    add_rows(other, habits(10, "renamed", split="test"), as_final=True)
    with pytest.raises(Refusal, match="mine was trained on “renamed0”"):
        planning.plan(release_of(other), Design(drafters=["mine"]))


def test_a_fresh_split_does_not_let_a_drafter_be_tested_on_what_it_learned(transactional_db, project):
    add_rows(project, habits(100), as_final=True)
    assert train(project).sentences == 80
    planning.plan(release_of(project), Design(drafters=["mine"]))
    with pytest.raises(Refusal, match="mine was trained on"):
        planning.plan(release_of(project, seed=5, afresh=True), Design(drafters=["mine"]))


def test_an_erasure_names_the_models_that_learned_from_the_document_until_they_are_removed(trained):
    learned, unseen = (erasing.erase(Document.objects.get(name=name), None) for name in ("d0", "t0"))
    assert (remaining_copies.after(learned).models, remaining_copies.after(unseen).models) == (["mine"], [])
    registry.remove("mine")
    assert remaining_copies.after(learned).models == [] and not trained.folder.exists()


@pytest.mark.parametrize("rows", [[{"text": "好", "ref": "好"}], [{"text": "嗯", "ref": "是的。", "labels": []}]])
def test_even_one_sentence_gives_a_drafter_that_never_writes_nothing(transactional_db, project, rows):
    add_rows(project, rows, as_final=True)
    train(project)
    drafts = registry.build(registry.find("mine")).draft([Context("嗯"), Context("𠮷 a\n好")], project.scheme)
    assert [one.written_text for one in drafts] == ["嗯", "𠮷 a\n好"]


@pytest.mark.parametrize(
    ("arguments", "chosen", "message"),
    [
        (("rules", "tagger", ""), {}, "is none of"),
        (("a", "lora", ""), {}, "needs a base model"),
        (("a", "lora", "some/model"), {}, r"pip install '\.\[ml\]'"),
        (("a", "tagger", ""), {"epochs": 0}, "are above 0"),
        (("a", "tagger", ""), {}, "has no finals"),
    ],
)
def test_a_run_that_cannot_work_is_refused_at_once(project, arguments, chosen, message):
    with pytest.raises(Refusal, match=message):
        training.start(project, None, *arguments, **chosen)


@given(st.lists(st.tuples(st.sampled_from("我去了吧"), st.booleans()), min_size=1, max_size=10))
def test_tags_carry_out_the_deletions_that_they_were_made_from(characters):
    spoken, written = (
        "".join(char for char, _kept in characters) + "好",
        "".join(c for c, kept in characters if kept) + "好",
    )
    scheme, rules = schemes.shipped("cs2w"), Rules([])
    tags, _fired = rules.targets(
        TrainingExample(spoken, Answer(written, (AppliedLabel("filler", 0, len(spoken)),))), scheme
    )
    found = rules.rewrite(
        spoken,
        Probabilities([float(tag != KEEP) for tag in tags], [tag[1:] for tag in tags]),
        Thresholds(),
    )
    assert found.written_text == written and sum(label.end - label.start for label in found.labels) == len(
        spoken
    ) - len(written)


def test_the_loop_closes_from_the_command_line(site):
    site.run("project", "create", "p")
    site.load("p", "a.jsonl", jsonl(habits(100)), "--as", "final")
    assert site.run("train", "p", "--name", "mine").stdout.startswith("mine learned from 80 sentences. Loss:")
    found = json.loads(site.run("evaluate", "p", "--drafter", "mine", "--drafter", "rules", "--json").stdout)
    assert found["systems"] == ["copy", "mine", "rules"]
    assert [scores["rouge_l"] == scores["joint_accuracy"] == 1 for scores in found["overall"]["scores"]] == [
        False,
        True,
        False,
    ]
    assert (
        r"mine & \textbf{1.0000} {[}1.000, 1.000{]}"
        in site.run("evaluate", "p", "--show", found["experiment"], "--format", "latex").stdout
    )


def test_a_paused_run_keeps_its_name_against_another_project(project):
    other = create_project("other", schemes.shipped("coas2w"))
    for one in (project, other):
        add_rows(one, habits(6, split="train"), as_final=True)
    paused = training.start(project, None, "mine", "tagger", "")
    jobs.pause(paused.job)
    with pytest.raises(Refusal, match="is being trained"):
        training.start(other, None, "mine", "tagger", "")
    assert project.jobs.get().state == "paused"


def test_the_page_does_not_replace_a_paused_run_unasked(project, admin, signed_in, settings):
    settings.JOB_DISPATCHER = "builtins.int"
    add_rows(project, habits(6, split="train"), as_final=True)
    jobs.pause(training.start(project, None, "mine", "tagger", "", limit=3).job)
    page = signed_in(admin).post(reverse("trainings", args=["talks"]), {"recipe": "tagger", "name": "mine"})
    assert project.jobs.get().state == "paused" and "Resume or cancel it" in page.text


@pytest.mark.parametrize("halt", [jobs.pause, jobs.cancel])
def test_a_run_that_is_halted_in_its_last_second_makes_no_drafter(project, monkeypatch, halt):
    add_rows(project, habits(6, split="train"), as_final=True)
    run = training.start(project, None, "mine", "tagger", "")

    def halted_as_it_ends(folder, carry_on):
        assert carry_on()
        halt(run.job)
        yield from ()

    monkeypatch.setattr("llm_jobs.engine.execution.RENEWAL_SECONDS", 600)
    monkeypatch.setattr("evaluation.training.process.run", halted_as_it_ends)
    finish(run.job)
    assert not NamedDrafter.objects.exists()
    assert (run.folder / EXAMPLES_FILE).exists() == (halt is jobs.pause)
