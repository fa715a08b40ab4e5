"""The jobs that ask a model, through an endpoint that answers at once, and the offline drafters."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.features import files
from benchmarks.features.areas.experiments import TRAINED, training
from benchmarks.features.bench import Bench
from benchmarks.features.endpoint import MODEL
from benchmarks.features.feature import Area, Feature, Way
from benchmarks.features.texts import DOCUMENT_SIZE
from benchmarks.installation import HTMX, TICKET

AREA = Area("Drafting")
DRAFTS = "annotation_annotation where kind = 'draft'"
MOST_DRAFTS = 500  # in one request
FEWEST_TO_RETRAIN = 100

AREA.page("the estimate", "drafting/estimate/?task=again&drafter=llm", "tokens", is_part=True)
AREA.page("the prompt", "drafting/prompt/", 'name="template"', flat=True)
AREA.form(
    "a trial of a prompt", "drafting/prompt/", {"action": "try", "shots": "1"}, "llm_jobs_trialanswer", job="trial"
)
examples = AREA.form(
    "a new prompt", "drafting/prompt/", {"action": "save", "shots": "3", "similar": "3"}, "llm_jobs_prompt", flat=True
)


def in_main_project(drafter: str, bench: Bench) -> None:
    fields = {"task": "again", "drafter": drafter, "document": bench.some_unreviewed[::2]}
    with bench.adding(DRAFTS), bench.timed():
        bench.post("drafting/start/", fields)
    bench.names["job"] = bench.newest("llm_jobs_job")


with_examples = AREA.add(
    "a twentieth, with examples from the finals", Way.PAGE, "POST drafting/start/", job="draft", needs=examples
)(partial(in_main_project, "llm"))
AREA.add("a twentieth, by the tagger", Way.PAGE, "POST drafting/start/", job="draft", needs=training)(
    partial(in_main_project, "tagger")
)
AREA.page("the list of jobs", "drafting/", "drafted", needs=with_examples)
AREA.page("a job's progress", "drafting/{job}/?finishing", "drafted", is_part=True, flat=True, needs=with_examples)
AREA.page("the list of calls", "drafting/calls/", MODEL, needs=with_examples)
AREA.api("the list of jobs", "jobs/", '"draft"', flat=True, needs=with_examples)
AREA.api("a job's progress", "jobs/{job}/", '"done"', flat=True, needs=with_examples)


@AREA.add("one sentence again, in the editor", Way.PAGE, "POST review/draft/", flat=True)
def draft_again(bench: Bench) -> None:
    (ticket,) = TICKET.findall(bench.get("review/", headers=HTMX).text)
    with bench.adding(DRAFTS, 1), bench.timed():
        bench.post("review/draft/", {"ticket": ticket}, headers=HTMX)


def sentences(bench: Bench, share: int) -> tuple[list[Path], int]:
    return [bench.jsonl(bench.texts.undrafted(bench.size // share))], bench.size // share


def documents(bench: Bench, share: int) -> tuple[list[Path], int]:
    paths, count = sentences(bench, share)
    return paths, -(-count // DOCUMENT_SIZE)


def subtitles(bench: Bench, share: int) -> tuple[list[Path], int]:
    """Documents without punctuation."""
    lines = ["".join(filter(str.isalpha, text)) or "嗯" for text in bench.texts.spoken(bench.size // share)]
    starts = range(0, len(lines), DOCUMENT_SIZE)
    return [bench.file(f"{start}.srt", files.srt(lines[start : start + DOCUMENT_SIZE])) for start in starts], len(
        starts
    )


Work = Callable[[Bench], tuple[list[Path], int]]  # the files of a project, and the steps of the job on it


def in_new_project(kind: str, drafter: str, work: Work, way: Way, bench: Bench) -> None:
    paths, steps = work(bench)
    project = bench.new_project(*paths)
    topics = ["健康", "家庭"] if kind == "topics" else []
    with bench.timed():
        if way == Way.PAGE:
            fields = {"task": "missing" if kind == "draft" else kind, "drafter": drafter, "topics": "\n".join(topics)}
            bench.post(f"/projects/{project}/drafting/start/", fields)
        elif way == Way.API:
            body = {"kind": kind, "drafter": drafter, "topics": topics}
            bench.api("POST", f"/api/projects/{project}/jobs/", json=body)
        else:
            bench.command(kind, project, "--drafter", drafter, *(["--among", ",".join(topics)] if topics else []))
    assert bench.value("select succeeded from llm_jobs_job order by id desc limit 1") == steps
    bench.names["project"] = project


def in_each_way(title: str, kind: str, drafter: str, work: Work) -> Feature:
    for way, entry in ((Way.PAGE, "POST drafting/start/"), (Way.API, "POST jobs/"), (Way.COMMAND, kind)):
        feature = AREA.add(title, way, entry, job=kind)(partial(in_new_project, kind, drafter, work, way))
    return feature


in_each_way("a tenth, by rules", "draft", "rules", partial(sentences, share=10))
in_each_way("a twentieth, by a model", "draft", "llm", partial(sentences, share=20))
in_each_way("segmenting a tenth", "segment", "llm", partial(subtitles, share=10))
in_each_way("summarising a tenth", "summarise", "llm", partial(documents, share=10))
proposed = in_each_way("proposing topics for a tenth", "topics", "llm", partial(documents, share=10))
AREA.page("the proposed topics", "/projects/{project}/documents/topics/", 'name="ticked"', needs=proposed)


@AREA.add("ahead of the reviewers, until it rests", Way.API, "POST jobs/", job="ahead", flat=True)
def ahead(bench: Bench) -> None:
    paths, _count = sentences(bench, share=2)
    jobs = f"/api/projects/{bench.new_project(*paths)}/jobs/"
    with bench.adding(DRAFTS), bench.timed():
        job = bench.api("POST", jobs, json={"kind": "ahead", "drafter": "llm", "runs_ahead": 2}).json()
    bench.names["standing"] = f"{jobs}{job['id']}/"


@AREA.add("cancel a job", Way.API, "POST jobs/{job}/", flat=True, needs=ahead)
def cancel(bench: Bench) -> None:
    with bench.timed():
        job = bench.api("POST", bench.names["standing"], json={"action": "cancel"}).json()
    assert job["state"] == "cancelled"


@AREA.add("store a twentieth from outside", Way.API, "POST drafts/")
def outside_drafts(bench: Bench) -> None:
    paths, count = sentences(bench, share=20)
    project = bench.new_project(*paths)
    rows = bench.site.query(f"select id, spoken_text from corpus_sentence order by id desc limit {count}")
    drafts = [{"sentence": pk, "written_text": text, "labels": []} for pk, text in rows]
    with bench.adding(DRAFTS, count), bench.timed():
        for start in range(0, count, MOST_DRAFTS):
            body = {"drafter": "outside", "drafts": drafts[start : start + MOST_DRAFTS]}
            bench.api("POST", f"/api/projects/{project}/drafts/", json=body)


@AREA.add("retraining on a tenth", Way.PAGE, "POST experiments/training/retrain/", job="retraining")
def retraining(bench: Bench) -> None:
    project = bench.new_project(bench.jsonl(bench.texts.finals(max(bench.size // 10, FEWEST_TO_RETRAIN))))
    with bench.adding(TRAINED, 1), bench.timed():
        bench.post(f"/projects/{project}/experiments/training/retrain/", {"drafter": "retrained"})
    job = bench.newest("llm_jobs_job where kind = 'retraining'")
    bench.api("POST", f"/api/projects/{project}/jobs/{job}/", json={"action": "cancel"})


AREA.command("test a drafter", "drafter test llm", "llm works", flat=True)
