"""Documents, their details and their transcripts, and choosing what is reviewed."""

from functools import partial
from typing import Any

from benchmarks.features import files
from benchmarks.features.bench import Bench
from benchmarks.features.feature import REPEATS, Area, Way
from benchmarks.features.forms import fields_of

AREA = Area("Documents")
EXCLUDED = "annotation_sentencestate where status = 'excluded'"
TRANSCRIPT = "documents/{document}/transcript/"

AREA.page("the list", "documents/", "甲1")
AREA.api("the list", "documents/", "甲1", flat=True)
AREA.page("one's details", "documents/{document}/", "甲1", flat=True)
AREA.form(
    "save one's details",
    "documents/{document}/",
    {"source": "访谈"},
    "corpus_document where source = '访谈'",
    flat=True,
)


def details(bench: Bench, region: str) -> bytes:
    names = bench.column(f"select name from corpus_document where id <= {bench.documents[-1]}")
    rows = [f"{name},{65 + number % 27},{'男女'[number % 2]},{region}" for number, name in enumerate(names)]
    return "\n".join(["document,age,gender,region", *rows]).encode()


@AREA.add("load a table of details", Way.PAGE, "POST documents/details/")
def load_details(bench: Bench) -> None:
    table = {"table": ("details.csv", details(bench, "上海"))}
    with bench.adding("corpus_document where region = '上海'", len(bench.documents)), bench.timed():
        bench.post("documents/details/", {}, files=table)


@AREA.add("load a table of details", Way.COMMAND, "describe")
def describe(bench: Bench) -> None:
    table = bench.file("details.csv", details(bench, "北京"))
    with bench.adding("corpus_document where region = '北京'", len(bench.documents)), bench.timed():
        bench.command("describe", "p", table)


AREA.page("the transcript editor", TRANSCRIPT, "甲1", flat=True)


def repair(bench: Bench, address: str, every: int) -> None:
    """Corrects one in so many sentences."""
    rows = bench.get(address, headers={"Accept": "application/json"}).json()["rows"][::every]
    changes = [
        {"old_ids": [row["id"]], "new": [{"text": "那" + row["text"], "speaker": row["speaker"]}]} for row in rows
    ]
    body: dict[str, Any] = {"changes": changes, "may_send_back": [row["id"] for row in rows]}
    csrf = {"X-CSRFToken": bench.admin.http.cookies["csrftoken"]}
    with bench.adding("annotation_repair", len(rows)), bench.timed():
        bench.admin.call("POST", address, json=body, headers=csrf)


@AREA.add("repair a sentence of a transcript", Way.PAGE, f"POST {TRANSCRIPT}", flat=True)
def repair_one(bench: Bench) -> None:
    for _ in range(REPEATS):
        repair(bench, f"/projects/p/documents/{bench.documents[-1]}/transcript/", every=1000)


@AREA.add("repair every tenth sentence of a transcript of a fifth", Way.PAGE, f"POST {TRANSCRIPT}")
def repair_many(bench: Bench) -> None:
    project = bench.new_project(bench.file("long.txt", files.txt(bench.texts.spoken(bench.size // 5))))
    bench.names["long"] = f"/projects/{project}/documents/{bench.newest('corpus_document')}/transcript/"
    repair(bench, bench.names["long"], every=10)


@AREA.add("the editor of a transcript of a fifth", Way.PAGE, f"GET {TRANSCRIPT}", needs=repair_many)
def long_transcript(bench: Bench) -> None:
    for _ in range(REPEATS):
        with bench.timed():
            page = bench.get(bench.names["long"]).text
        assert page.count('"speaker"') >= bench.size // 5


FIND_RARE = "documents/replace/?find={rare}&replace=某某"
AREA.page("find a common character", "documents/replace/?find={common}&replace=之", 'name="hit"')
AREA.page("find a rare word", FIND_RARE, 'name="hit"')


@AREA.add("replace a rare word", Way.PAGE, "POST documents/replace/")
def replace(bench: Bench) -> None:
    fields = fields_of(bench.get(FIND_RARE).text, "hit", tick_all=True)
    with bench.adding("annotation_repair"), bench.timed():
        bench.post(FIND_RARE, fields)


def select(address: str, having: str, action: str, rows: str, bench: Bench) -> None:
    fields = fields_of(bench.get(address).text, having)
    with bench.adding(rows), bench.timed():
        bench.post(address, fields | {"action": action})


BACKCHANNELS = "documents/backchannels/"
SAMPLE = "documents/sample/?size=50&unit=sentence-share&seed=1"
IN_REVIEW = "annotation_sentencestate where status = 'open'"


@AREA.add("set backchannels aside", Way.PAGE, f"POST {BACKCHANNELS}")
def set_aside(bench: Bench) -> None:
    """In a project of a fifth, where every tenth sentence is one."""
    texts = ["嗯。" if number % 10 == 5 else text for number, text in enumerate(bench.texts.spoken(bench.size // 5))]
    project = bench.new_project(bench.file("talk.txt", files.txt(texts)))
    select(f"/projects/{project}/{BACKCHANNELS}", "newest", "set-aside", EXCLUDED, bench)


AREA.page("find backchannels", BACKCHANNELS, "ackchannel")
AREA.page("plan a sample", SAMPLE, 'value="draw"')
drawn = AREA.add("draw a sample of half", Way.PAGE, f"POST {SAMPLE}")(
    partial(select, SAMPLE, "stamp", "draw", EXCLUDED)
)
AREA.add("end the sample", Way.PAGE, f"POST {SAMPLE}", needs=drawn)(
    partial(select, "documents/sample/", "stamp", "end", IN_REVIEW)
)


def on_a_tenth(fields: dict[str, str], rows: str, bench: Bench) -> None:
    filled = {name: bench.fill(value) for name, value in fields.items()}
    documents = bench.some_reviewed if fields["action"] == "reopen" else bench.some_unreviewed
    with bench.adding(rows), bench.timed():
        bench.post("documents/bulk/", filled | {"document": documents})


ON_DOCUMENTS = "POST documents/bulk/"
AREA.add("assign a tenth", Way.PAGE, ON_DOCUMENTS)(
    partial(on_a_tenth, {"action": "assign", "assignee": "{reviewer}"}, "annotation_slot where assignee_id is not null")
)
overlap = AREA.add("add overlap to a tenth", Way.PAGE, ON_DOCUMENTS)(
    partial(on_a_tenth, {"action": "overlap"}, "annotation_slot")
)
AREA.add("waive the overlap of a tenth", Way.PAGE, ON_DOCUMENTS, needs=overlap)(
    partial(on_a_tenth, {"action": "waive"}, "annotation_sentencestate where wanted = 1")
)
AREA.add("reopen a tenth", Way.PAGE, ON_DOCUMENTS)(partial(on_a_tenth, {"action": "reopen"}, "annotation_reopening"))
