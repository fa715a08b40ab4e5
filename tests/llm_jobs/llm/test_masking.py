import json
import re

import pytest

from annotation.sentences import dump
from corpus.projects import guidelines
from llm_jobs.llm import prompt_versions
from tests.scenes import add_rows, add_texts, draft

PERSONAL_DATA = "/projects/talks/documents/personal-data/"


def test_nothing_personal_leaves_in_sentence_context_guideline_or_examples(project, lead, signed_in, llm):
    signed_in(lead).post(PERSONAL_DATA, {"action": "add", "kind": "name", "text": "王桂兰 李建国，赵四"})
    guidelines.revise(project, lead, "有问题写信给 lead@example.com", 0)
    add_rows(
        project,
        [{"document": "x", "text": "嗯李建国139 8765 4321", "ref": "李建国139 8765 4321", "labels": 4}],
        as_final=True,
    )
    prompt_versions.save_as_next_version(
        prompt_versions.unsaved_prompt(project, lead, prompt_versions.current_prompt(project).template, 1), 1
    )
    texts = ["我叫王桂兰。", "电话是１３８１２３４５６７８。"]
    add_texts(project, *texts)
    draft(project)
    sent = json.dumps([request["body"] for request in llm.requests], ensure_ascii=False)
    assert len(llm.requests[0]["body"]["messages"]) == 4
    assert not [secret for secret in ("王桂兰", "李建国", "8765", "５６７８", "example.com") if secret in sent]
    assert [row["draft"]["written_text"] for row in dump.rows(project) if row["draft"]] == ["改：" + t for t in texts]


def test_a_lead_can_turn_masking_off(project, lead, signed_in, llm):
    signed_in(lead).post(PERSONAL_DATA, {"action": "unmask"})
    add_texts(project, "13812345678")
    draft(project)
    assert llm.asked == ["13812345678"]


@pytest.mark.parametrize("mode", ["window", "none"])
def test_a_number_that_runs_over_sentences_leaves_in_no_piece(project, llm, mode):
    texts = ["我的手机号是138。", "嗯，1234。", "5678你记住了吗？", "110101。", "19480312。", "002X对的。"]
    add_texts(project, *texts)
    draft(project, context_mode=mode)
    assert not re.search(r"\d{3}", json.dumps(llm.questions, ensure_ascii=False))
    assert [row["draft"]["written_text"] for row in dump.rows(project)] == ["改：" + text for text in texts]
