"""Actions on all of a project's sentences, while someone reviews in another project on the same server.

python -m benchmarks.many_at_once 100000 [--postgres URL]
"""

import threading
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Any

from benchmarks import corpora
from benchmarks.busy import review
from benchmarks.figures import cell, markdown_table, timed
from benchmarks.installation import HTMX, PROJECT_NAME, Admin, Person, Site, installed

LARGE = "large"
SENTENCES = f"/projects/{LARGE}/sentences/"
SEARCHES = {"a rare word": corpora.RARE_WORD, "a repeated word": r"(\p{Han}{2,4})\1", "every sentence": "。$"}


def choices(site: Site) -> dict[str, dict[str, Any]]:
    """By title. Flags and sensitive exclusions have lower limits, so a filter chooses their sentences."""
    ((label,), *_others) = site.query("select id from corpus_label where code = '1' order by id desc")
    ((admin,),) = site.query("select id from corpus_user where username = 'admin'")
    ((document,),) = site.query("select max(id) from corpus_document")
    return {
        "Exclude": {"kind": "exclude", "exclusion_reason": "incomplete"},
        "Reopen": {"kind": "reopen"},
        "Assign": {"kind": "assign", "assignee": admin},
        "Relabel": {"kind": "relabel", "new_label": label},
        "Replace": {"kind": "replace", "find": "。$", "replacement": "！", "is_regex": "on"},
        "Flag": {"kind": "flag", "comment": "?", "filters": f"q={corpora.RARE_WORD}"},
        "Exclude as sensitive": {"kind": "exclude", "exclusion_reason": "sensitive", "filters": f"document={document}"},
    }


def run_to_its_end(admin: Admin, address: str, action: str) -> None:
    while "HX-Redirect" not in admin.post_form(address, {"action": action}, headers=HTMX).headers:
        action = "continue"


def measure(site: Site, admin: Admin, reviewer: Person, fields: dict[str, Any]) -> list[str]:
    ended = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(review, reviewer, ended)
        try:
            began = time.monotonic()
            address = admin.post_form(f"{SENTENCES}actions/new/", fields | {"all": 1}).url.removeprefix(site.url)
            seconds = [time.monotonic() - began]
            seconds += [timed(run_to_its_end, admin, address, action) for action in ("apply", "undo")]
        finally:
            ended.set()
    saves, errors = saving.result()
    assert not errors
    ((count,),) = site.query(
        "select count(*) from annotation_bulkchange "
        "where result = 'undone' and action_id = (select max(id) from annotation_bulkaction)"
    )
    save_times = [f"{1000 * figure(saves):.0f}" if saves else "" for figure in (median, max)]
    return [f"{count:,}", *map(cell, seconds), *save_times]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=int)
    parser.add_argument("--postgres", default="", metavar="URL", help="a server where it may create databases")
    arguments = parser.parse_args()
    with installed(arguments.postgres) as site:
        for name, size in ((PROJECT_NAME, 10_000), (LARGE, arguments.sentences)):
            site.run("project", "create", name)
            site.run("import", name, *corpora.write(site.home, size))
        site.serve()
        admin = Admin(site)
        reviewer = admin.invite_reviewer("reviewer")
        for title, expression in SEARCHES.items():
            query = {"q": expression, "regex": 1}
            seconds = median(timed(lambda: admin.call("GET", SENTENCES, params=query)) for _ in range(3))  # noqa: B023
            print(f"A regular expression for {title}: {seconds:.2f} s", flush=True)
        rows = []
        for title, fields in choices(site).items():
            rows.append([title, *measure(site, admin, reviewer, fields)])
            print(*rows[-1], flush=True)
    headers = ["Action", "Sentences", "Preview, s", "Apply, s", "Undo, s", "A save, median ms", "Slowest, ms"]
    print(markdown_table(headers, rows))


if __name__ == "__main__":
    main()
