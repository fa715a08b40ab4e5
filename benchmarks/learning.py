"""The finals like a ruling, and a reviewer's home, over HTTP: python -m benchmarks.learning 100000"""

import re
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import median

import psutil
import rjieba

from benchmarks import corpora
from benchmarks.figures import cell, markdown_table, timed
from benchmarks.installation import HTMX, PROJECT, PROJECT_NAME, REWRITE, TICKET, Admin, Person, installed

ADJUDICATE = f"{PROJECT}/discussion/adjudicate/"
SEARCH = re.compile(r'<similar-finals[^>]*data-address="(.*?)"')
RULINGS = 20
VISITS = 5


class Stopwatch:
    """By title, the seconds that each request took, and those that the server worked on it."""

    def __init__(self, server_pid: int) -> None:
        self.server = psutil.Process(server_pid)
        self.waited: dict[str, list[float]] = defaultdict(list)
        self.worked: dict[str, list[float]] = defaultdict(list)

    def time(self, title: str, request: Callable[[], object]) -> None:
        before = self._processor_seconds()
        self.waited[title].append(timed(request))
        self.worked[title].append(self._processor_seconds() - before)

    def _processor_seconds(self) -> float:
        times = self.server.cpu_times()
        return float(times.user + times.system)


def rule_and_search(senior: Person, stopwatch: Stopwatch) -> None:
    """Each ruling keeps the filler that all finals drop, drops every third word and changes the labels. So it has
    many points, and one that nearly the whole project goes against."""
    pages = [senior.call("GET", ADJUDICATE, headers=HTMX).text]

    def rule() -> None:
        words = rjieba.cut(REWRITE.findall(pages[-1])[0])
        text = "嗯" + "".join(word for index, word in enumerate(words) if index % 3 != 2)
        fields = {"ticket": TICKET.findall(pages[-1]), "written_text": text, "label": 2, "why": "示例"}
        pages.append(senior.post_form(ADJUDICATE, fields, headers=HTMX).text)

    for _ in range(RULINGS):
        stopwatch.time("A ruling, and the next sentence", rule)
        (address,) = SEARCH.findall(pages[-1])
        stopwatch.time("The finals like it, afterwards", partial(senior.call, "GET", address, headers=HTMX))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=int)
    arguments = parser.parse_args()
    with installed() as site:
        site.run("project", "create", PROJECT_NAME)
        stopwatch = Stopwatch(site.serve().pid)
        admin = Admin(site)
        reviewer = admin.invite_reviewer("sample-a0")  # the author of a tenth of the reviews, and of all the overlap
        site.run("import", PROJECT_NAME, *corpora.write(site.home, arguments.sentences))
        rule_and_search(admin, stopwatch)
        for _ in range(VISITS):
            stopwatch.time("A reviewer's Overview", partial(reviewer.call, "GET", f"{PROJECT}/"))
            stopwatch.time("Their own work", partial(reviewer.call, "GET", f"{PROJECT}/own-work/", headers=HTMX))
        assert "示例" in reviewer.call("GET", f"{PROJECT}/own-work/").text
    rows = [
        [title, *(cell(1000 * median(times[title])) for times in (stopwatch.worked, stopwatch.waited))]
        for title in stopwatch.waited
    ]
    print(markdown_table(["Median, ms", "The server's processor time", "Until the reply"], rows))


if __name__ == "__main__":
    main()
