"""The finals like a ruling, and a reviewer's home, over HTTP: python -m benchmarks.learning 100000 [--postgres URL]"""

import re
from argparse import ArgumentParser
from statistics import median

import rjieba

from benchmarks import corpora
from benchmarks.figures import cell, markdown_table, timed
from benchmarks.installation import HTMX, PROJECT, PROJECT_NAME, REWRITE, TICKET, Admin, Person, installed

ADJUDICATE = f"{PROJECT}/discussion/adjudicate/"
SEARCH = re.compile(r'<similar-finals[^>]*data-address="(.*?)"')
RULINGS = 20
VISITS = 5


def rule_and_search(senior: Person) -> dict[str, list[float]]:
    """Each ruling keeps the filler that all finals drop, drops every third word and changes the labels. So it has
    many points, and one that nearly the whole project goes against."""
    pages = [senior.call("GET", ADJUDICATE, headers=HTMX).text]

    def rule(text: str) -> None:
        fields = {"ticket": TICKET.findall(pages[-1]), "written_text": text, "label": 2, "why": "示例"}
        pages.append(senior.post_form(ADJUDICATE, fields, headers=HTMX).text)

    rulings, searches = [], []
    for _ in range(RULINGS):
        words = rjieba.cut(REWRITE.findall(pages[-1])[0])
        rulings.append(timed(rule, "嗯" + "".join(word for index, word in enumerate(words) if index % 3 != 2)))
        searches.append(timed(get, senior, SEARCH.findall(pages[-1])[0], HTMX))
    return {"A ruling, and the next sentence": rulings, "The finals like it, afterwards": searches}


def get(person: Person, address: str, headers: dict[str, str]) -> None:
    person.call("GET", address, headers=headers)


def measure(sentences: int, postgres: str) -> dict[str, list[float]]:
    with installed(postgres) as site:
        site.run("project", "create", PROJECT_NAME)
        site.serve()
        admin = Admin(site)
        reviewer = admin.invite_reviewer("sample-a0")  # the author of a tenth of the reviews, and of half the overlap
        site.run("import", PROJECT_NAME, *corpora.write(site.home, sentences))
        seconds = rule_and_search(admin)
        for title, address, headers in (("Overview", "/", {}), ("Your work", "/own-work/", HTMX)):
            seconds[title] = [timed(get, reviewer, PROJECT + address, headers) for _ in range(VISITS)]
        assert "示例" in reviewer.call("GET", f"{PROJECT}/own-work/").text
    return seconds


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--postgres", default="", metavar="URL", help="a server where it may create databases")
    arguments = parser.parse_args()
    columns = [measure(size, arguments.postgres) for size in arguments.sizes]
    rows = [
        [title, *(f"{cell(1000 * median(times[title]))} ({cell(1000 * max(times[title]))})" for times in columns)]
        for title in columns[0]
    ]
    print(markdown_table(["Median (slowest), ms", *(f"{size:,}" for size in arguments.sizes)], rows))


if __name__ == "__main__":
    main()
