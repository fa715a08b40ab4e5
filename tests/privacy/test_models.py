"""A job asks the gate at each call, not once at its start."""

import json

import pytest
from django.db import connections

from corpus.models import Project
from evaluation.erasure import erasing
from evaluation.experiments import planning
from evaluation.experiments.designs import Design
from evaluation.privacy import decisions
from evaluation.training import preparation
from evaluation.training import training_job as training
from llm_jobs.drafting import trials
from llm_jobs.engine import execution
from llm_jobs.llm import prompt_versions
from llm_jobs.models import Job
from tests.privacy.interviews import (
    FERRY,
    HOME,
    MINE,
    SCHOOL,
    SECRET,
    add,
    document,
    mark_sensitive,
    released,
    sent,
    set_consent,
)
from tests.scenes import add_texts, draft, field, finish, load, release_of, srt, states, words
from tests.scripted_llm import rewrite

beside_a_thread = pytest.mark.django_db(transaction=True)


def during_the_first_call(llm, action):
    def script(question):
        if len(llm.requests) == 1:
            action(Project.objects.get(name="talks"))
            connections.close_all()
        return rewrite(question)

    llm.script = script


def experiment_on(project, texts, preset="systems"):
    add(project, "甲", texts, 划分=["test"] * len(texts)), add(project, "乙", FERRY, 划分=["train"] * 4)
    return planning.start(planning.plan(release_of(project), Design(preset, ["llm", "rules"])), None, 1)


@beside_a_thread
def test_an_experiment_sends_nothing_after_a_withdrawal_and_says_why_it_stopped(project, llm):
    experiment = experiment_on(project, MINE)
    during_the_first_call(llm, lambda _project: set_consent("甲"))
    job = finish(experiment.job)
    assert len(llm.requests) == 1 and job.state == "stopped" and "consent has been withdrawn" in job.reason


@beside_a_thread
def test_an_experiment_masks_a_name_from_the_call_after_it_is_listed(project, llm):
    experiment = experiment_on(project, [f"阿娣{text}" for text in MINE])
    during_the_first_call(llm, lambda own: decisions.decide(own, {("name", "阿娣"): "replace"}))
    job = finish(experiment.job)
    assert "阿娣" in sent(llm) and "阿娣" not in sent(llm, 1) and (job.state, job.failed) == ("done", 0)


@beside_a_thread
@pytest.mark.parametrize("kind", ["draft", "trial"])
def test_a_job_goes_on_without_a_sentence_that_is_excluded_meanwhile(project, lead, llm, kind):
    add_texts(project, *FERRY, *MINE)
    during_the_first_call(llm, lambda own: mark_sensitive(own, lead))
    if kind == "draft":
        job = draft(project, concurrency=1)
    else:
        job = trials.start(prompt_versions.unsaved_prompt(project, lead, "试一试。{format}", 0), "llm", lead)
        Job.objects.update(concurrency=1)
    assert finish(job).state == "done" and SECRET not in sent(llm) and MINE[3] in llm.asked
    assert len(llm.requests) == {"draft": 7, "trial": 14}[kind]  # the reply that was under way is not paid for twice


def test_a_study_stops_with_its_release_and_everyone_is_told_why(project, reviewer, lead, signed_in, llm):
    experiment = experiment_on(project, MINE, "preference")
    finish(experiment.job)
    rater, address = signed_in(reviewer), f"{HOME}/experiments/{experiment.pk}/"
    item = field(rater.get(f"{address}rate/"), "item")
    set_consent("甲")
    assert "waits for your ratings" not in rater.get(f"{HOME}/").text
    for page in (
        rater.get(f"{address}rate/"),
        rater.post(f"{address}rate/", {"item": item, "complete": 0, "fluent": 0}),
    ):
        assert "This study has stopped" in page.text and "煤窑" not in page.text
    system = experiment.systems.first().pk
    for page in (address, f"{address}sentences/?system={system}"):
        text = words(signed_in(lead).get(page))
        assert "consent has been withdrawn" in text and "Permission denied" not in text and "study is open" not in text


def test_a_training_run_does_not_go_on_with_examples_that_were_withheld_while_it_was_paused(project, admin):
    add(project, "甲", MINE, 划分=["train"] * 4), add(project, "乙", FERRY, 划分=["train"] * 4)
    run = training.start(project, admin, "mine", "tagger", "")
    preparation.prepare(run, project)
    set_consent("甲")
    assert "has been withheld" in finish(run.job).reason and not run.folder.exists()
    Job.objects.update(state="running")
    assert finish(run.job).state == "done"
    run.refresh_from_db()
    assert run.sentences == 4


@pytest.mark.parametrize(
    ("turns", "secrets"),
    [
        (["我叫王秀兰，住在杨浦区控江路一百二十号三零二室"], ["王秀兰", "控江路", "三零二"]),
        (["一三八杠一二三四杠五六七八"], ["一三八", "一二三四", "五六七八"]),
        (["手机是138，然后是1234，后面是5678"], ["138，", "1234", "5678"]),
        (["幺三八幺两三四，我想想啊，五六七八"], ["幺两三四", "五六七八"]),
        (
            ["我的号是幺三八。", "对。", "中间是一二三四吧。", "好。", "最后五六七八没错。"],
            ["幺三八", "一二三四", "五六七八"],
        ),
        (["银行卡是4392 2600 1234 5678"], ["4392 ", "2600 ", " 5678"]),
        (["wangxiulan at example点com"], ["wangxiulan"]),
        (["我叫王秀兰。", *FERRY, *SCHOOL, "街坊们都知道王秀兰会看病。"], ["王秀兰"]),
    ],
)
def test_personal_data_with_evidence_reaches_neither_a_model_nor_a_release(project, senior, llm, turns, secrets):
    add_texts(project, *turns)
    draft(project)
    assert [state.draft.written_text for state in states(project)] == [f"改：{text}" for text in turns]
    add(project, "定稿", turns, first_id=0)
    assert not [secret for secret in secrets if secret in sent(llm) + released(project)]


def test_a_speakers_name_is_masked_in_other_documents_until_a_lead_keeps_it(project, llm):
    add(project, "甲", MINE, 说话人=["王秀兰"] * 4)
    add_texts(project, "那阵子王秀兰常来。")
    draft(project)
    decisions.decide(project, {("name", "王秀兰"): "keep"})
    draft(project, again=True)
    assert llm.asked == ["那阵子[人名1]常来。", "那阵子王秀兰常来。"] and "王秀兰" in released(project)


@beside_a_thread
@pytest.mark.parametrize("kind", ["draft", "segment"])
def test_an_erasure_during_a_call_stops_no_job_and_lets_no_reply_be_written(project, llm, monkeypatch, kind):
    load(
        project,
        {f"{name}.srt": srt(*(text[:-1] for text in texts)).encode() for name, texts in [("甲", MINE), ("乙", FERRY)]},
    )
    monkeypatch.setattr(execution, "forget_replies", lambda job: None)  # as when the job is paused before its end
    during_the_first_call(llm, lambda _project: erasing.erase(document("甲"), None))
    after_erasing = llm.script

    def script(question):
        if "lines" not in question:
            return after_erasing(question)
        after_erasing({"sentence": ""})
        return json.dumps({"sentences": [f"{line}。" for line in question["lines"]]}, ensure_ascii=False)

    llm.script = script
    job = draft(project, kind=kind, concurrency=1)
    assert job.state == "done" and job.succeeded and job.calls.count() == len(llm.requests)
    assert not job.calls.exclude(reply="").exists()
