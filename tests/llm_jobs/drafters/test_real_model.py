"""Proves the protocol against a real model server. A model this small proves nothing about quality."""

import os
import subprocess

import pytest

from annotation.sentences import dump
from benchmarks.servers import free_port, listening, wait_until
from corpus.text.context import Context
from llm_jobs.drafters import registry
from llm_jobs.text.prompts import PromptBuilder
from tests.scenes import add_texts, draft

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def model_server(settings):
    if not (command := os.environ.get("TEST_TRANSFORMERS")):
        pytest.skip("set TEST_TRANSFORMERS to the path of the transformers command")
    port = free_port()
    flags = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with subprocess.Popen([command, "serve", MODEL, *flags]) as server:
        try:
            wait_until(lambda: listening(port) or server.poll() is not None, 900)
            options = {"base_url": f"http://127.0.0.1:{port}/v1", "api_key": "", "model": MODEL, "timeout": 600}
            settings.LLM = options | {"extra_body": {"max_tokens": 40, "temperature": 0}}
            yield
        finally:
            server.kill()


@pytest.mark.model
def test_a_real_server_takes_the_request_and_its_reply_is_read(project, model_server):
    reply = registry.build(registry.find("llm")).call(PromptBuilder(project.scheme).ask(Context("嗯我我来了。"))[0])
    assert reply.usage.prompt > 100
    assert reply.content.strip() and reply.finish_reason in ("stop", "length")
    add_texts(project, "嗯我我来了。")
    assert draft(project).state == "done"
    (row,) = dump.rows(project)
    assert row["draft"] or row["draft_failure"].startswith("The reply") or "unknown label" in row["draft_failure"]
