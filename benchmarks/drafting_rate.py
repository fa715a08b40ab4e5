"""How near `chengwen draft` comes to the rate that an endpoint's latency allows.

    python -m benchmarks.drafting_rate

It measures threads on SQLite; with DATABASE_URL and CELERY_BROKER_URL set (use a scratch database), a Celery worker.
The time runs from the first call's arrival at the endpoint to the last call's answer.
"""

import os
import secrets
import subprocess
import sys
from contextlib import ExitStack

from benchmarks import corpora
from benchmarks.busy_core import busy_core
from benchmarks.client import Client
from benchmarks.figures import timed
from benchmarks.installation import Site, installed

LATENCY = 0.25
SENTENCES = 35  # in a document, as in COAS2W
DOCUMENTS_PER_SLOT = 3
SPOKEN = "嗯那年我们家第{document}次搬到第{position}条胡同，离厂子就就近多了，走着就能到。"


def measure(in_flight: int, site: Site, endpoint: Client) -> str:
    project = f"rate-{secrets.token_hex(4)}"
    rows = [
        {"document": f"d{document}", "spoken_text": SPOKEN.format(document=document, position=position)}
        for document in range(DOCUMENTS_PER_SLOT * in_flight)
        for position in range(SENTENCES)
    ]
    path = site.home / "talks.jsonl"
    path.write_bytes(corpora.jsonl(rows))
    site.run("project", "create", project)
    site.run("import", project, path)
    site.run("budget", project, 1000)
    command_seconds = timed(site.run, "draft", project, "--concurrency", in_flight)

    calls = endpoint.call("GET", "/").json()
    assert len(calls) == len(rows)
    first_arrival = min(arrived for arrived, _answered in calls)
    last_answer = max(answered for _arrived, answered in calls)
    rate = len(calls) / (last_answer - first_arrival)
    command_rate = len(calls) / command_seconds
    allowed = in_flight / LATENCY
    return (
        f"{in_flight} in flight: {len(calls)} sentences, {rate:.1f} a second, {rate / allowed:.1%} of the allowed rate "
        f"({command_rate / allowed:.1%} with the command's start and end)"
    )


def start_endpoint(cleanup: ExitStack) -> Client:
    command = [sys.executable, "-m", "benchmarks.slow_endpoint", str(LATENCY)]
    process = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
    cleanup.callback(process.kill)
    assert process.stdout
    port = int(process.stdout.readline())
    return Client(f"http://127.0.0.1:{port}/v1")


def main() -> None:
    settings = {name: os.environ[name] for name in ("DATABASE_URL", "CELERY_BROKER_URL") if os.environ.get(name)}
    uses_celery = "CELERY_BROKER_URL" in settings
    with ExitStack() as cleanup:
        endpoint = start_endpoint(cleanup)
        settings |= {"CHENGWEN_LLM_BASE_URL": endpoint.url, "CHENGWEN_LLM_PRICE_IN": "1", "CHENGWEN_LLM_PRICE_OUT": "2"}
        site = cleanup.enter_context(installed(**settings))
        if uses_celery:
            site.start("worker")
        for in_flight in (16, 64):
            print("Quiet,", measure(in_flight, site, endpoint), flush=True)
            with busy_core():
                print("Beside a busy core,", measure(in_flight, site, endpoint), flush=True)


if __name__ == "__main__":
    main()
