"""How near `chengwen draft` comes to the rate that an endpoint's latency allows.

    python -m benchmarks.drafting_rate

It measures threads on SQLite; with DATABASE_URL and CELERY_BROKER_URL set (use a scratch database), a Celery worker.
The time runs from the first call's arrival at the endpoint to the last call's answer.
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack
from pathlib import Path

LATENCY = 0.25
SENTENCES = 35  # in a document, as in COAS2W
DOCUMENTS_PER_SLOT = 3
CHENGWEN = [sys.executable, "-m", "chengwen"]


def measure(in_flight: int, env: dict[str, str], address: str) -> str:
    project, documents = f"rate-{secrets.token_hex(4)}", DOCUMENTS_PER_SLOT * in_flight
    path = Path(env["CHENGWEN_HOME"], "talks.jsonl")
    rows = (
        {
            "document": f"d{document}",
            "spoken_text": f"嗯那年我们家第{document}次搬到第{n}条胡同，离厂子就就近多了，走着就能到。",
        }
        for document in range(documents)
        for n in range(SENTENCES)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    for step in (["project", "create", project], ["import", project, str(path)], ["budget", project, "1000"]):
        subprocess.run([*CHENGWEN, *step], env=env, check=True, capture_output=True)
    started = time.monotonic()
    subprocess.run(
        [*CHENGWEN, "draft", project, "--concurrency", str(in_flight)], env=env, check=True, capture_output=True
    )
    whole = time.monotonic() - started
    with urllib.request.urlopen(address) as response:
        calls = json.load(response)
    assert len(calls) == documents * SENTENCES
    rate = len(calls) / (max(end for _start, end in calls) - min(start for start, _end in calls))
    allowed = in_flight / LATENCY
    return (
        f"{in_flight} in flight: {len(calls)} sentences, {rate:.1f} a second, {rate / allowed:.1%} of the allowed rate "
        f"({len(calls) / whole / allowed:.1%} with the command's start and end)"
    )


def main() -> None:
    with ExitStack() as stack:

        def start(command: list[str], env: dict[str, str] | None = None) -> subprocess.Popen[bytes]:
            process = stack.enter_context(subprocess.Popen(command, env=env, stdout=subprocess.PIPE))
            stack.callback(process.kill)
            return process

        home = stack.enter_context(tempfile.TemporaryDirectory())
        endpoint = start([sys.executable, "-m", "benchmarks.slow_endpoint", str(LATENCY)])
        assert endpoint.stdout
        address = f"http://127.0.0.1:{int(endpoint.stdout.readline())}/v1"
        env = {name: value for name, value in os.environ.items() if not name.startswith("CHENGWEN_")}
        env |= {"CHENGWEN_HOME": home, "CHENGWEN_LLM_BASE_URL": address}
        env |= {"CHENGWEN_LLM_PRICE_IN": "1", "CHENGWEN_LLM_PRICE_OUT": "2"}
        if env.get("CELERY_BROKER_URL"):
            start([*CHENGWEN, "worker"], env)
        for in_flight in (16, 64):
            print("Celery" if env.get("CELERY_BROKER_URL") else "Threads", measure(in_flight, env, address), flush=True)


if __name__ == "__main__":
    main()
