"""Reviewers save while web processes and workers are killed: python -m benchmarks.kills POSTGRES_URL

Two web processes and two Celery workers share PostgreSQL and Redis. A reviewer whose save is not confirmed sends it
again, to the other web process.
"""

import random
import threading
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from subprocess import Popen
from typing import TypeVar

import requests

from benchmarks import corpora
from benchmarks.installation import PROJECT, Person, Site, installed
from benchmarks.servers import Redis, free_port, wait_until

KILL_EVERY, READING_SECONDS, PATIENCE = 4, 1.0, 120
CUT_OFF = (requests.ConnectionError, requests.exceptions.ChunkedEncodingError)

T = TypeVar("T")
Save = tuple[str, int, str]  # who, which sentence, and what they wrote


@dataclass(frozen=True, slots=True)
class Outcome:
    kills: int
    acknowledged: int
    sent_again: int
    lost: int
    doubled: int
    reviewed_too_often: int
    drafts: int
    drafted_twice: int


def review(person: Person, addresses: list[str], ended: threading.Event) -> tuple[list[Save], int]:
    saves, again, dice = list[Save](), 0, random.Random(person.name)

    def persistently(request: Callable[[], T]) -> tuple[T, int]:
        deadline, tries = time.monotonic() + PATIENCE, 0
        while True:
            try:
                return request(), tries
            except CUT_OFF:
                assert time.monotonic() < deadline
                person.url = addresses[1 - addresses.index(person.url)]
                tries += 1
                time.sleep(0.2)

    while not ended.wait(dice.uniform(0, 2 * READING_SECONDS)):
        person.url = dice.choice(addresses)
        (sentence, fields), _tries = persistently(person.open)
        text = f"{person.name}的第{len(saves)}句。"
        again += bool(persistently(partial(person.save, fields | {"written_text": text}))[1])
        saves.append((person.name, sentence, text))
    return saves, again


def kill_for(site: Site, running: list[Popen[str]], ports: list[int], seconds: float) -> int:
    starts = [*(("serve", "--port", port) for port in ports), ("worker",), ("worker",)]
    dice, end, kills = random.Random(0), time.monotonic() + seconds, 0
    while time.monotonic() < end:
        for index in dice.sample(range(len(starts)), len(starts)):
            time.sleep(KILL_EVERY)
            running[index].kill()
            running[index].wait()
            running[index], kills = site.start(*starts[index]), kills + 1
    return kills


def measure(postgres: str, reviewers: int, seconds: float, sentences: int) -> Outcome:
    """A third of the sentences have drafts, and the workers draft the others meanwhile."""
    with Redis() as redis, installed(postgres, CELERY_BROKER_URL=redis.url) as site:
        site.run("project", "create", "p")
        rows = (row for n in range(sentences) for row in corpora.rows(range(n, n + 1), drafted=n < sentences // 3))
        (path := site.home / "talks.jsonl").write_bytes(corpora.lines(rows))
        site.run("import", "p", path)
        ports, ended = [free_port(), free_port()], threading.Event()
        first = site.serve(ports[0])
        with ThreadPoolExecutor(2) as pool:
            people = list(pool.map(lambda n: Person(site, f"reviewer{n}", "--project", "p"), range(reviewers)))
        admin = Person(site, "admin", "--admin")
        running = [first, site.serve(ports[1]), site.start("worker"), site.start("worker")]
        admin.call("POST", f"/api{PROJECT}/jobs/", json={"drafter": "rules"})
        wait_until(lambda: site.query("select id from llm_jobs_job where succeeded > 0"))
        addresses = [f"http://127.0.0.1:{port}" for port in ports]
        with ThreadPoolExecutor(reviewers) as pool:
            work = [pool.submit(review, person, addresses, ended) for person in people]
            try:
                kills = kill_for(site, running, ports, seconds)
            finally:
                ended.set()
        acknowledged = Counter(save for own in work for save in own.result()[0])
        stored = Counter(
            site.query(
                "select username, sentence_id, written_text from annotation_annotation join corpus_user u on "
                "u.id = author_id"
            )
        )
        drafts = site.query("select count(*) from annotation_annotation where drafter = 'rules' group by sentence_id")
        return Outcome(
            kills,
            acknowledged.total(),
            sum(own.result()[1] for own in work),
            (acknowledged - stored).total(),
            (stored - acknowledged).total(),
            site.reviewed_too_often(),
            len(drafts),
            sum(n > 1 for (n,) in drafts),
        )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("postgres", help="a server where it may create databases")
    found = measure(parser.parse_args().postgres, reviewers=50, seconds=300, sentences=90_000)
    print(", ".join(f"{name.replace('_', ' ')} {figure:,}" for name, figure in asdict(found).items()))
