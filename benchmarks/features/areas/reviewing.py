"""The editor, discussion, rulings, and what teaches reviewers."""

import html
import re
from functools import partial

from benchmarks.features.bench import Bench
from benchmarks.features.feature import REPEATS, Area, Way
from benchmarks.installation import HTMX, REWRITE, TICKED_LABEL, TICKET

AREA = Area("Review")
SAVES = 20
RULINGS = 5
GOLD = 12
REVIEWS = "annotation_annotation where kind = 'review'"
INSPECTED = re.compile(r"/review/(\d+)/inspect/")
ADJUDICATE = "discussion/adjudicate/"


def answer_on(page: str) -> dict[str, object]:
    written = html.unescape(REWRITE.findall(page)[0])
    return {
        "ticket": TICKET.findall(page)[0],
        "written_text": written,
        "label": TICKED_LABEL.findall(page),
        "seconds": 1,
    }


def spoken_on(page: str, bench: Bench) -> str:
    return str(bench.value(f"select spoken_text from corpus_sentence where id = {INSPECTED.findall(page)[0]}"))


AREA.page("the editor", "review/", 'name="ticket"', as_reviewer=True, flat=True)


@AREA.add("save and get the next", Way.PAGE, "POST review/save/", flat=True)
def save(bench: Bench) -> None:
    with bench.adding(REVIEWS, SAVES):
        for _ in range(SAVES):
            with bench.timed():
                bench.reviewer.accept_draft()
    bench.names["open"], _fields = bench.reviewer.open()


AREA.page("work by person", "work/", "sample-a0", needs=save)
AREA.command("work by person", "work p --json", "sample-a0", needs=save)
AREA.page("more context", "review/{open}/context/", 'lang="zh', as_reviewer=True, is_part=True, flat=True, needs=save)


@AREA.add("back to the last review", Way.PAGE, "GET review/back/", flat=True, needs=save)
def back(bench: Bench) -> None:
    for _ in range(REPEATS):
        with bench.timed():
            reply = bench.get("review/back/", bench.reviewer)
        assert re.search(r"/review/\d+/", reply.url)


@AREA.add("the diff and checks while typing", Way.PAGE, "POST review/{open}/inspect/", flat=True, needs=save)
def inspect(bench: Bench) -> None:
    for _ in range(REPEATS):
        with bench.timed():
            page = bench.post("review/{open}/inspect/", {"written_text": "共有12人"}, bench.reviewer).text
        assert "12" in page


def team_rewrites(word: str, bench: Bench) -> None:
    for _ in range(REPEATS):
        with bench.timed():
            page = bench.post("review/{open}/word/", {"text": bench.names[word]}, bench.reviewer).text
        assert "<mark" in page


for kind in ("rare", "common"):
    AREA.add(f"the team's rewrites of a {kind} word", Way.PAGE, "POST review/{open}/word/", needs=save)(
        partial(team_rewrites, kind)
    )


def in_editor(fields: dict[str, str], adds: str, bench: Bench) -> None:
    for _ in range(REPEATS):
        page = bench.get("review/", bench.reviewer, headers=HTMX).text
        with bench.adding(adds), bench.timed():
            bench.post("review/save/", answer_on(page) | fields, bench.reviewer, headers=HTMX)


for title, posted, rows in (
    ("skip", {"action": "skip"}, "annotation_skip"),
    ("exclude", {"action": "exclude", "reason": "incomplete"}, "annotation_exclusion"),
):
    AREA.add(title, Way.PAGE, "POST review/save/", flat=True)(partial(in_editor, posted, rows))

flag = AREA.add("flag", Way.PAGE, "POST review/save/", flat=True)(
    partial(in_editor, {"action": "flag", "comment": "请看一下"}, "annotation_flag")
)


@AREA.add("repair a sentence", Way.PAGE, "POST review/save/", flat=True)
def repair(bench: Bench) -> None:
    for _ in range(REPEATS):
        page = bench.get("review/", bench.reviewer, headers=HTMX).text
        fields = answer_on(page) | {"action": "repair", "spoken_text": "那" + spoken_on(page, bench)}
        with bench.adding("annotation_repair", 1), bench.timed():
            bench.post("review/save/", fields, bench.reviewer, headers=HTMX)


@AREA.add("get the next", Way.API, "POST next/", flat=True)
def next_by_api(bench: Bench) -> None:
    for _ in range(REPEATS):
        with bench.timed():
            reply = bench.api("POST", "next/")
        assert reply.json()["ticket"]


@AREA.add("save", Way.API, "POST reviews/", flat=True)
def save_by_api(bench: Bench) -> None:
    for _ in range(REPEATS):
        opened = bench.api("POST", "next/").json()
        with bench.adding(REVIEWS, 1), bench.timed():
            bench.api("POST", "reviews/", json=opened["answer"] | {"ticket": opened["ticket"]})


@AREA.add("flag", Way.API, "POST flags/", flat=True)
def flag_by_api(bench: Bench) -> None:
    for _ in range(REPEATS):
        sentence = bench.api("POST", "next/").json()["id"]
        with bench.adding("annotation_flag", 1), bench.timed():
            bench.api("POST", "flags/", json={"sentence": sentence, "comment": "请看一下"})
    bench.names["flagged"] = sentence


AREA.form(
    "reply",
    "sentences/{flagged}/",
    {"action": "reply", "comment": "@sample-a0 看过了"},
    adds="annotation_comment",
    flat=True,
    needs=flag_by_api,
)
AREA.page("open flags", "discussion/", "sample-a0", flat=True, needs=flag)
AREA.api("open flags", "flags/", "sample-a0", flat=True, needs=flag)
AREA.page("a meeting", "discussion/meeting/", "请看一下", flat=True, needs=flag)
AREA.page("a dispute", ADJUDICATE, "据说", flat=True)


@AREA.add("a ruling, and the next dispute", Way.PAGE, f"POST {ADJUDICATE}", flat=True)
def ruling(bench: Bench) -> None:
    """Each keeps the spoken text, so that many finals go against it."""
    page = bench.get(ADJUDICATE, headers=HTMX).text
    for _ in range(RULINGS):
        fields = answer_on(page) | {"written_text": spoken_on(page, bench), "label": 2, "why": "示例"}
        with bench.adding("annotation_annotation where kind = 'verdict'", 1), bench.timed():
            page = bench.post(ADJUDICATE, fields, headers=HTMX).text
    bench.names["ruled"] = bench.value("select max(sentence_id) from annotation_annotation where kind = 'verdict'")


AREA.page("the finals like a ruling", "discussion/like/{ruled}/", "甲", needs=ruling)
AREA.form(
    "an example for the guideline",
    "sentences/{ruled}/",
    {"action": "example", "example_reason": "示例"},
    adds="annotation_example",
    flat=True,
    needs=ruling,
)


@AREA.add("a second round, and the next", Way.PAGE, "POST review/second-round/", flat=True)
def second_round(bench: Bench) -> None:
    bench.post("members/process/", {"second_round": 100, "overlap": 0, "drafts": "on"})
    newcomer = bench.admin.invite_reviewer("sample-c")
    for _ in range(REPEATS + 1):
        newcomer.accept_draft()
    bench.post("members/process/", {"second_round": 0, "drafts": "on"})
    page = bench.get("review/second-round/", headers=HTMX).text
    for _ in range(REPEATS):
        with bench.adding("annotation_annotation where kind = 'check'", 1), bench.timed():
            page = bench.post("review/second-round/", answer_on(page), headers=HTMX).text


@AREA.add("choose gold", Way.PAGE, "POST sentences/{sentence}/", flat=True)
def gold(bench: Bench) -> None:
    for sentence in range(bench.names["sentence"], bench.names["sentence"] + GOLD):
        with bench.adding("annotation_gold", 1), bench.timed():
            bench.post(f"sentences/{sentence}/", {"action": "gold", "explanation": "示例"})


@AREA.add("practise on gold", Way.PAGE, "POST guideline/practice/try/", flat=True, needs=gold)
def practise(bench: Bench) -> None:
    for _ in range(REPEATS):
        page = bench.get("guideline/practice/", bench.reviewer).text
        with bench.adding("annotation_annotation where kind = 'practice'", 1), bench.timed():
            bench.post("guideline/practice/try/", answer_on(page), bench.reviewer, headers=HTMX)


@AREA.add("an answer in the entry test", Way.PAGE, "POST review/test/", flat=True, needs=gold)
def entry_test(bench: Bench) -> None:
    bench.post("members/entry-test/", {"entry_test": "on", "pass_mark": 80, "test_size": REPEATS})
    newcomer = bench.admin.invite_reviewer("sample-d")
    bench.watch(newcomer)
    page = bench.post("review/test/start/", {}, newcomer).text
    for _ in range(REPEATS):
        with bench.adding("annotation_entrytestanswer", 1), bench.timed():
            page = bench.post("review/test/", answer_on(page), newcomer, headers=HTMX).text
    bench.post("members/entry-test/", {"pass_mark": 80, "test_size": REPEATS})
