"""A senior's rulings and a reviewer's look-ups, over HTTP: python -m benchmarks.rulings 1000 100000 [--postgres URL]"""

from argparse import ArgumentParser
from statistics import median

from benchmarks import corpora
from benchmarks.figures import cell, markdown_table, timed
from benchmarks.installation import HTMX, PROJECT, PROJECT_NAME, TICKET, Admin, Person, installed

ADJUDICATE = f"{PROJECT}/discussion/adjudicate/"
RULINGS = 20
LOOK_UPS = 5
WORDS = {"a common word": "的", "a rare word": corpora.RARE_WORD, "a word that nobody said": "麒麟"}


def ruling_times(senior: Person) -> list[float]:
    pages = [senior.call("GET", ADJUDICATE, headers=HTMX).text]

    def rule() -> None:
        (ticket,) = TICKET.findall(pages[-1])
        pages.append(senior.post_form(ADJUDICATE, {"ticket": ticket, "action": "tie"}, headers=HTMX).text)

    return [timed(rule) for _ in range(RULINGS)]


def measure(sentences: int, postgres: str) -> dict[str, float]:
    with installed(postgres) as site:
        site.run("project", "create", PROJECT_NAME)
        site.run("import", PROJECT_NAME, *corpora.write(site.home, sentences))
        site.serve()
        admin = Admin(site)
        seconds = {"A ruling, and the next sentence": median(ruling_times(admin))}
        reviewer = admin.invite_reviewer("reviewer")
        sentence_id, _fields = reviewer.open()
        address = f"{PROJECT}/review/{sentence_id}/word/"
        for title, word in WORDS.items():
            times = [timed(reviewer.post_form, address, {"text": word}) for _ in range(LOOK_UPS)]
            seconds[f"The team's rewrites of {title}"] = median(times)
    return seconds


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--postgres", default="", metavar="URL", help="a server where it may create databases")
    arguments = parser.parse_args()
    columns = [measure(size, arguments.postgres) for size in arguments.sizes]
    headers = ["Median, ms"] + [f"{size:,}" for size in arguments.sizes]
    print(
        markdown_table(
            headers, [[title] + [cell(1000 * seconds[title]) for seconds in columns] for title in columns[0]]
        )
    )


if __name__ == "__main__":
    main()
