"""A feature, as users reach it in one way, and the list that each area keeps of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from statistics import mean, median
from typing import TypedDict, Unpack

from benchmarks.features.bench import Bench, api_address, page_address
from benchmarks.installation import HTMX, PROJECT

REPEATS = 3
PLACEHOLDER = re.compile(r"\{\w+\}")

Steps = Callable[[Bench], None]


class Way(StrEnum):
    PAGE = "page"
    COMMAND = "command"
    API = "API"


class Options(TypedDict, total=False):
    flat: bool
    job: str
    needs: "Feature | None"
    needs_clips: bool


@dataclass(frozen=True, slots=True)
class Time:
    seconds: float
    cpu_seconds: float
    job_kinds: frozenset[str]


@dataclass(frozen=True, eq=False)
class Feature:
    title: str
    way: Way
    entry: str  # "GET documents/", or a command's name
    steps: Steps  # it prepares, takes one or more laps, and checks the result
    flat: bool = False  # its work should not depend on the size
    job: str = ""  # the kind that it must run
    needs: "Feature | None" = None  # an earlier one, whose result it uses
    needs_clips: bool = False

    @property
    def name(self) -> str:
        return f"{self.title} ({self.way})"

    @property
    def request(self) -> tuple[str, str]:
        """The method and the whole path of a page or an API operation, with 1 for each id."""
        method, _space, path = self.entry.partition(" ")
        address = api_address(path) if self.way == Way.API else page_address(path)
        return method, PLACEHOLDER.sub("1", address.partition("?")[0])

    def measure(self, bench: Bench) -> Time:
        """Each lap must have used the entry, and run the job, that the feature declares."""
        bench.laps = []
        self.steps(bench)
        assert bench.laps, "nothing was timed"
        entry = f"chengwen {self.entry}" if self.way == Way.COMMAND else " ".join(self.request)
        for lap in bench.laps:
            assert _without_ids(entry) in map(_without_ids, lap.reached), f"{entry} is not among {lap.reached}"
            assert not self.job or self.job in lap.job_kinds, f"no {self.job} job ran"
        return Time(
            median(lap.seconds for lap in bench.laps),
            mean(lap.cpu_seconds for lap in bench.laps),  # it is counted in ticks, which only a mean evens out
            frozenset(kind for lap in bench.laps for kind in lap.job_kinds),
        )


def _without_ids(entry: str) -> str:
    return re.sub(r"/\d+", "/1", re.sub(r"/projects/[^/]+", PROJECT, entry))


class Area:
    """Its features run in the order in which they are added."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.features: list[Feature] = []

    def add(self, title: str, way: Way, entry: str, **options: Unpack[Options]) -> Callable[[Steps], Feature]:
        def decorate(steps: Steps) -> Feature:
            self.features.append(Feature(f"{self.title}: {title}", way, entry, steps, **options))
            return self.features[-1]

        return decorate

    def page(
        self,
        title: str,
        path: str,
        shows: str,
        *,
        as_reviewer: bool = False,
        is_part: bool = False,
        **options: Unpack[Options],
    ) -> Feature:
        """A page, or a part that htmx fetches, after a first visit. It must show that text, and not redirect."""

        def steps(bench: Bench) -> None:
            person = bench.reviewer if as_reviewer else bench.admin
            headers = HTMX if is_part else {}
            bench.get(path, person, headers=headers)
            bench.wait_for_jobs()
            for _ in range(REPEATS):
                with bench.timed():
                    reply = bench.get(path, person, headers=headers)
                assert not reply.history, f"it led to {reply.url}"
                assert bench.fill(shows).encode() in reply.content, f"it lacks {shows}"

        return self.add(title, Way.PAGE, f"GET {path}", **options)(steps)

    def figures(self, title: str, path: str, shows: str, **options: Unpack[Options]) -> Feature:
        """A page whose figures a job computes in a large project: until they first show, and then again."""

        def steps(bench: Bench) -> None:
            with bench.timed():
                page = bench.get(path).text
                if "a background job computes" in page:
                    bench.wait_for_jobs()
                    page = bench.get(path).text
            assert bench.fill(shows) in page, f"it lacks {shows}"

        self.add(f"{title}, first visit", Way.PAGE, f"GET {path}", **options)(steps)
        return self.page(title, path, shows, **options)

    def api(self, title: str, path: str, shows: str, **options: Unpack[Options]) -> Feature:
        """A GET, after a first one."""

        def steps(bench: Bench) -> None:
            bench.api("GET", path)
            bench.wait_for_jobs()
            for _ in range(REPEATS):
                with bench.timed():
                    reply = bench.api("GET", path)
                assert reply.status_code == 200
                assert bench.fill(shows).encode() in reply.content, f"it lacks {shows}"

        return self.add(title, Way.API, f"GET {path}", **options)(steps)

    def command(self, title: str, line: str, prints: str, **options: Unpack[Options]) -> Feature:
        def steps(bench: Bench) -> None:
            with bench.timed():
                output = bench.command(*map(bench.fill, line.split()))
            assert bench.fill(prints) in output, f"{prints} is not in {output[:500]}"

        return self.add(title, Way.COMMAND, line.split()[0], **options)(steps)

    def form(self, title: str, path: str, fields: dict[str, str], adds: str, **options: Unpack[Options]) -> Feature:
        """A post, and the page that it leads to. It must add to the rows that `adds` names."""

        def steps(bench: Bench) -> None:
            filled = {name: bench.fill(value) for name, value in fields.items()}
            with bench.adding(bench.fill(adds)), bench.timed():
                bench.post(path, filled)

        return self.add(title, Way.PAGE, f"POST {path}", **options)(steps)
