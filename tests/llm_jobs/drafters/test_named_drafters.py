import pytest

from corpus.base.errors import Refusal
from llm_jobs.drafters import registry
from tests.scenes import interview, jsonl, words
from tests.scripted_llm import ScriptedLLM, failure


def keys(server):
    return {request["headers"]["Authorization"] for request in server.requests}


def test_named_drafters_stand_side_by_side_and_each_key_goes_to_its_own_endpoint(site):
    site.run("project", "create", "p")
    site.load("p", "a.jsonl", jsonl(interview("a", 1, drafted=False)))
    with ScriptedLLM() as default, ScriptedLLM() as hosted, ScriptedLLM() as local:
        site.env |= {
            "CHENGWEN_LLM_BASE_URL": default.url,
            "CHENGWEN_LLM_API_KEY": "key-one",
            "OPENAI_API_KEY": "ambient",
        }
        added = site.run(
            "drafter", "add", "big", "--url", hosted.url, "--model", "m", "--price-in", 2, "--price-out", 8
        )
        site.env[added.stderr.split()[-1].rstrip(".")] = "key-two"
        site.run("drafter", "add", "near", "--preset", "vllm", "--url", local.url, "--model", "m")
        listed = site.run("drafter", "list").stdout
        assert [line.split("\t")[0] for line in listed.splitlines()][:4] == ["llm", "big", "near", "rules"]
        assert "key-" not in listed
        assert "big works" in site.run("drafter", "test", "big").stdout
        assert "1 sentences, about" in site.run("draft", "p", "--drafter", "big", "--estimate").stdout
        for name in ("llm", "big", "near"):
            site.run("draft", "p", "--drafter", name, "--again")
            assert site.dump("p")[0]["draft"]["drafter"] == name
        assert site.run("budget", "p", "12.5").stdout == "3 calls, cost: at least ¥0.00152, budget: ¥12.50\n"
        assert local.requests[0]["body"]["chat_template_kwargs"] == {"enable_thinking": False}
        site.run("drafter", "add", "big", "--url", local.url, "--model", "m", "--replace")
        site.run("drafter", "test", "big")
        assert [keys(server) for server in (default, hosted, local)] == [
            {"Bearer key-one"},
            {"Bearer key-two"},
            {"Bearer none"},
        ]


def test_the_env_files_key_does_not_follow_an_override_of_its_address(site):
    site.run("project", "list")
    with ScriptedLLM() as first, ScriptedLLM() as other:
        (site.home / ".env").write_text(f"CHENGWEN_LLM_BASE_URL={first.url}\nCHENGWEN_LLM_API_KEY=key-one\n")
        site.env["CHENGWEN_LLM_BASE_URL"] = other.url
        site.run("drafter", "test", "llm")
        assert keys(other) == {"Bearer none"}


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("rules", {}, "is none of"),
        ("x", {"model": ""}, "needs --model"),
        ("x", {"base_url": "http://me:secret@127.0.0.1/v1"}, "no password"),
        ("x", {"base_url": "127.0.0.1:8000"}, "must look like"),
        ("x", {"key_variable": "sk-abc123"}, "never the key"),
        ("x", {"extra_body": {"n": 8}}, "cannot set “n”"),
        ("x", {"price_in": 1}, "both input and output"),
        ("x", {"price_in": float("nan"), "price_out": 1}, "both input and output"),
    ],
)
def test_a_bad_drafter_is_refused(db, name, options, message):
    with pytest.raises(Refusal, match=message):
        registry.add_endpoint(name, None, {"base_url": "http://127.0.0.1/v1", "model": "m"} | options)


def test_a_lead_tests_the_connection_from_the_page(lead, signed_in, llm):
    def result():
        return words(signed_in(lead).post("/projects/talks/drafting/test/", {"drafter": "llm"}))

    assert "llm works" in result()
    llm.script = lambda question: failure(401, "no")
    assert "refused the API key" in result()
    llm.script = lambda question: "你好！"
    assert "answers, but not with a draft" in result()
