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
from benchmarks.installation import PROJECT_API, PROJECT_NAME, Admin, Person, Site, installed
from benchmarks.servers import Redis, free_port, wait_until

SECONDS_BETWEEN_KILLS = 4
READING_SECONDS = 1.0
RETRY_SECONDS = 120
CONNECTION_ERRORS = (requests.ConnectionError, requests.exceptions.ChunkedEncodingError)

STORED_SAVES = """
    select username, sentence_id, written_text
    from annotation_annotation join corpus_user on corpus_user.id = author_id"""
DRAFTS_BY_SENTENCE = "select count(*) from annotation_annotation where drafter = 'rules' group by sentence_id"
REVIEWED_TOO_OFTEN = """
    select state.sentence_id
    from annotation_annotation review join annotation_sentencestate state on state.sentence_id = review.sentence_id
    where kind = 'review' and file_name = ''
    group by state.sentence_id, wanted having count(*) > wanted"""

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


def retry_on_other_server(person: Person, addresses: list[str], request: Callable[[], T]) -> tuple[T, bool]:
    """The request's result, and whether it had to be sent again."""
    deadline = time.monotonic() + RETRY_SECONDS
    retried = False
    while True:
        try:
            return request(), retried
        except CONNECTION_ERRORS:
            assert time.monotonic() < deadline
            person.url = next(address for address in addresses if address != person.url)
            retried = True
            time.sleep(0.2)


def review(person: Person, addresses: list[str], ended: threading.Event) -> tuple[list[Save], int]:
    """The acknowledged saves, and how many of them were sent again."""
    saves: list[Save] = []
    sent_again = 0
    rng = random.Random(person.name)
    while not ended.wait(rng.uniform(0, 2 * READING_SECONDS)):
        person.url = rng.choice(addresses)
        (sentence_id, fields), _retried = retry_on_other_server(person, addresses, person.open)
        text = f"{person.name}的第{len(saves)}句。"
        save = partial(person.save, fields | {"written_text": text})
        _result, retried = retry_on_other_server(person, addresses, save)
        if retried:
            sent_again += 1
        saves.append((person.name, sentence_id, text))
    return saves, sent_again


def kill_for(site: Site, running: list[Popen[str]], ports: list[int], seconds: float) -> int:
    """Kills and restarts the processes in random order, and returns how often. `running` lists the servers first."""
    commands = [["serve", "--port", str(port)] for port in ports] + [["worker"], ["worker"]]
    rng = random.Random(0)
    deadline = time.monotonic() + seconds
    kills = 0
    while time.monotonic() < deadline:
        for index in rng.sample(range(len(commands)), len(commands)):
            time.sleep(SECONDS_BETWEEN_KILLS)
            running[index].kill()
            running[index].wait()
            running[index] = site.start(*commands[index])
            kills += 1
    return kills


def measure(postgres: str, reviewers: int, seconds: float, sentences: int) -> Outcome:
    """A third of the sentences have drafts, and the workers draft the others meanwhile."""
    with Redis() as redis, installed(postgres, CELERY_BROKER_URL=redis.url) as site:
        site.run("project", "create", PROJECT_NAME)
        drafted = corpora.rows(range(sentences // 3))
        undrafted = corpora.rows(range(sentences // 3, sentences), drafted=False)
        path = site.home / "talks.jsonl"
        path.write_bytes(corpora.jsonl([*drafted, *undrafted]))
        site.run("import", PROJECT_NAME, path)

        ports = [free_port(), free_port()]
        first_server = site.serve(ports[0])
        admin = Admin(site)
        people = [admin.invite_reviewer(f"reviewer{number}") for number in range(reviewers)]
        running = [first_server, site.serve(ports[1]), site.start("worker"), site.start("worker")]
        admin.call("POST", f"{PROJECT_API}/jobs/", json={"drafter": "rules"})
        wait_until(lambda: site.query("select id from llm_jobs_job where succeeded > 0"))

        addresses = [f"http://127.0.0.1:{port}" for port in ports]
        ended = threading.Event()
        with ThreadPoolExecutor(reviewers) as pool:
            futures = [pool.submit(review, person, addresses, ended) for person in people]
            try:
                kills = kill_for(site, running, ports, seconds)
            finally:
                ended.set()
        results = [future.result() for future in futures]

        acknowledged = Counter(save for saves, _sent_again in results for save in saves)
        stored = Counter(site.query(STORED_SAVES))
        draft_counts = [count for (count,) in site.query(DRAFTS_BY_SENTENCE)]
        return Outcome(
            kills=kills,
            acknowledged=acknowledged.total(),
            sent_again=sum(sent_again for _saves, sent_again in results),
            lost=(acknowledged - stored).total(),
            doubled=(stored - acknowledged).total(),
            reviewed_too_often=len(site.query(REVIEWED_TOO_OFTEN)),
            drafts=len(draft_counts),
            drafted_twice=sum(count > 1 for count in draft_counts),
        )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("postgres", help="a server where it may create databases")
    outcome = measure(parser.parse_args().postgres, reviewers=50, seconds=300, sentences=90_000)
    print(", ".join(f"{name.replace('_', ' ')} {figure:,}" for name, figure in asdict(outcome).items()))


if __name__ == "__main__":
    main()
