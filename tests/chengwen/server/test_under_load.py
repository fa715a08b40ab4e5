import html
import re
from concurrent.futures import ThreadPoolExecutor

from benchmarks import kills
from benchmarks.servers import wait_until
from tests.scenes import interview, jsonl
from tests.scripted_llm import ScriptedLLM
from tests.sites import Visitor

REVIEWERS, SAVES = 10, 12


def test_ten_reviewers_save_during_an_import_and_a_drafting_job(site, tmp_path):
    site.run("project", "create", "p")
    site.load("p", "ready.jsonl", jsonl(row for n in range(REVIEWERS) for row in interview(f"r{n}号", SAVES + 1)))
    site.load("p", "bare.jsonl", jsonl(row for n in range(30) for row in interview(f"b{n}号", 30, drafted=False)))
    (large := tmp_path / "large.jsonl").write_bytes(jsonl(interview("large", 20_000)))
    site.serve()
    visitors = []
    for n in range(REVIEWERS):
        site.add_user(f"r{n}", "--project", "p")
        visitors.append(Visitor())
        visitors[-1].sign_in(site.url, f"r{n}")

    def work(n):
        visitor = visitors[n].get(f"{site.url}/projects/p/review/")
        for save in range(SAVES):
            ticket = html.unescape(re.search(r'name="ticket" value="([^"]*)"', visitor.text)[1])
            assert (
                visitor.post(f"{site.url}/projects/p/review/save/", ticket=ticket, written_text=f"r{n}-{save}").status
                == 200
            )

    with ScriptedLLM() as llm:
        site.env["CHENGWEN_LLM_BASE_URL"] = llm.url
        others = [site.start("draft", "p"), site.start("import", "p", large)]
        wait_until(lambda: llm.requests and site.query("SELECT COUNT(*) FROM corpus_sentence")[0][0] > 1500)
        with ThreadPoolExecutor(REVIEWERS) as pool:
            list(pool.map(work, range(REVIEWERS)))
        assert [process.wait(240) for process in others] == [0, 0]
    rows = site.dump("p")
    saved = site.query(
        "SELECT username, written_text FROM annotation_annotation JOIN corpus_user u ON u.id = author_id"
    )
    assert sorted(saved) == sorted((f"r{n}", f"r{n}-{save}") for n in range(REVIEWERS) for save in range(SAVES))
    assert len(rows) == 21_030 and all(row["draft"] for row in rows)


def test_killed_web_processes_and_workers_lose_no_save_and_double_none(postgres, redis):
    found = kills.measure(postgres, reviewers=6, seconds=10, sentences=6_000)
    assert found.kills >= 4 and found.acknowledged > 6 and found.drafts
    assert (found.lost, found.doubled, found.reviewed_too_often, found.drafted_twice) == (0, 0, 0, 0)
