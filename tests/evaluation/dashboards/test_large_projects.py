"""What changes once a project is too large for a page to wait for its figures, or for its release."""

import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, connections
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from annotation import gate
from annotation.models import Annotation
from annotation.reviewing import exclusions
from annotation.sentences import label_changes
from benchmarks import corpora
from chengwen import process
from corpus.accounts import tokens
from corpus.models import Document, Project, Sentence
from corpus.projects import assign_splits
from evaluation.dashboards import cache, corpus_figures, figures
from evaluation.erasure import erasing
from evaluation.models import Release, Summary
from evaluation.privacy import pii_survey
from evaluation.releases import card
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.publishing import ReleaseRequest
from evaluation.releases.release_job import request
from llm_jobs.engine import execution, jobs
from llm_jobs.models import Job
from tests.scenes import add_rows, add_texts, field, finish, jsonl, load, release_of, states, words

PAGES = ["", "agreement/", "agreement/sentences/?label=1", "documents/statistics/", "documents/personal-data/"]
WAITING = "a background job computes these figures"


@pytest.fixture
def grow(monkeypatch, settings):
    """From then on every project counts as large, and a job waits until the test runs it."""

    def grown():
        monkeypatch.setattr("annotation.sentences.progress.size_of", lambda project: 10**6)
        settings.JOB_DISPATCHER = "builtins.int"

    return grown


def run_jobs():
    return [finish(job) for job in Job.objects.filter(state="running")]


def fill(project, numbers):
    add_rows(project, corpora.rows(numbers, reviewed=(numbers.start + numbers.stop) // 2))


@pytest.mark.parametrize("page", PAGES)
def test_a_job_gives_the_figures_that_a_request_would_and_they_show_their_age(project, lead, signed_in, grow, page):
    fill(project, range(120))
    add_texts(project, "我叫王建国，电话是13812345678。")
    client, address = signed_in(lead), f"/projects/talks/{page}"
    at_once = words(client.get(address))
    assert "These figures are" not in at_once and not Job.objects.exists()
    grow()
    assert WAITING in words(client.get(address)) and WAITING in words(client.get(address))
    (job,) = run_jobs()
    assert client.get(f"/projects/talks/drafting/{job.pk}/end/")["HX-Refresh"] == "true"
    age = "These figures are under a minute old. Update "
    assert age in (stored := words(client.get(address))) and stored.replace(age, "") == at_once


def test_old_figures_stay_on_the_page_while_newer_ones_are_made(project, lead, signed_in, grow):
    add_rows(project, [{"text": "嗯好。", "ref": "好。"}], as_final=True)
    grow()
    client, address = signed_in(lead), "/projects/talks/documents/statistics/"

    def finals():
        return client.get(address).context["summary"].value.finals

    client.get(address), run_jobs()
    add_rows(project, [{"text": "嗯对。", "ref": "对。"}], as_final=True)
    assert (finals(), run_jobs()) == (1, [])
    asked = client.post("/projects/talks/summaries/renew/", {"summary": Summary.objects.get().pk, "next": address})
    assert (asked.url, finals(), len(run_jobs()), finals()) == (address, 1, 1, 2)
    Summary.objects.update(made_at=F("made_at") - timedelta(hours=3))
    assert "from 3 hours ago. Newer ones are being computed" in words(client.get(address))
    assert Job.objects.get().running
    assert client.post("/projects/talks/summaries/renew/", {"next": "//elsewhere.example/"}).url == "/projects/talks/"


def test_a_job_that_broke_down_is_reported_and_not_repeated_unasked(project, lead, signed_in, grow, monkeypatch):
    grow()
    client = signed_in(lead)
    client.get("/projects/talks/agreement/")
    monkeypatch.setattr("evaluation.agreement.ratings.items_of", lambda project: 1 / 0)
    run_jobs()
    assert "The job failed unexpectedly" in words(client.get("/projects/talks/agreement/")) and run_jobs() == []


@pytest.mark.parametrize("hide", ["sensitive", "withdrawn", "erased"])
def test_stored_findings_never_show_what_has_since_been_hidden(project, lead, signed_in, grow, hide):
    (state,) = add_texts(project, "我叫王建国。")
    add_texts(project, "别的话。", document="other")
    grow()
    client, address = signed_in(lead), "/projects/talks/documents/personal-data/"
    client.get(address), run_jobs()
    assert "王建国" in client.get(address).text
    if hide == "sensitive":
        exclusions.exclude(project, lead, state.pk, "sensitive")
    elif hide == "withdrawn":
        Document.objects.filter(name="talk").update(consent="withdrawn")
    else:
        erasing.erase(state.sentence.document, lead)
        assert not Summary.objects.exists()
    assert "王建国" not in client.get(address).text
    run_jobs()
    assert "王建国" not in (page := client.get(address).text) and WAITING not in page


def test_a_job_that_an_erasure_overtakes_stores_nothing(project, lead, grow, monkeypatch):
    (state,) = add_texts(project, "我叫王建国。")
    grow()
    job, found = figures.MENTIONS.of(project, lead).stored.job, figures.MENTIONS.compute(project)
    overtaken = cache.Figures("", lambda _: erasing.erase(state.sentence.document, lead) and found, list, 0)
    monkeypatch.setitem(figures.BY_NAME, figures.MENTIONS.name, overtaken)
    assert finish(job).state == "done" and not Summary.objects.exists()


def test_a_decision_shows_at_once_and_a_merged_label_voids_the_figures(project, lead, signed_in, grow):
    fill(project, range(80))
    add_texts(project, "我叫王建国。")
    grow()
    client, address = signed_in(lead), "/projects/talks/documents/personal-data/"
    client.get(address), client.get("/projects/talks/agreement/"), run_jobs()
    client.post(address, {"name:王建国": "replace"})
    assert "王建国 name · 1×" in words(client.get(address, {"show": "replaced"}))
    assert "王建国" not in client.get(address, {"show": "undecided"}).text
    label_changes.merge(project, project.scheme.by_code["1"].id, project.scheme.by_code["4"].id)
    assert WAITING in words(client.get("/projects/talks/agreement/"))


def test_the_api_names_the_job_until_there_is_a_result(project, admin, client, grow):
    fill(project, range(160))
    grow()
    client.defaults |= {"HTTP_HOST": "127.0.0.1", "HTTP_AUTHORIZATION": f"Bearer {tokens.issue(admin, 'script')}"}
    api = "/api/projects/talks"
    asked = client.get(f"{api}/agreement/"), client.post(f"{api}/releases/", {"name": "a"}, "application/json")
    assert [(one.status_code, one.json()["kind"]) for one in asked] == [(202, "summary"), (202, "release")]
    assert client.post(f"{api}/releases/", {}, "application/json").status_code == 409
    assert client.post(f"{api}/releases/", {"ratio": "x"}, "application/json").status_code == 400
    run_jobs()
    report = client.get(f"{api}/agreement/").json()
    assert report["n"] == 40 and report["made_at"]
    made = client.get(f"{api}/jobs/{asked[1].json()['id']}/").json()["release"]
    assert client.get(f"{api}/releases/{made}/").json()["name"] == "a"


def test_a_release_by_a_job_has_the_same_files_and_is_made_once(project, admin, lead, signed_in, grow):
    fill(project, range(400))
    direct = release_of(project, options=ReleaseOptions(["coas2w", "full"], hide_peers=True))
    grow()
    client, address = signed_in(admin), "/projects/talks/export/"
    assert "Making a release · running" in words(client.post(address, {"format": ["coas2w", "full"]}, follow=True))
    job = Job.objects.get()
    assert signed_in(lead).post(f"/projects/talks/drafting/{job.pk}/steer/", {"action": "cancel"}).status_code == 404
    run_jobs()
    assert "nothing had changed since this one" in words(client.get(address))
    client.post(address, {"format": ["coas2w", "full"], "name": "second"})
    (job,) = run_jobs()
    jobs.restart(job, in_command=False)  # as if it had been killed just after publishing
    assert finish(job).state == "done"
    assert [one.files[:3] for one in Release.objects.order_by("pk")] == [direct.files[:3]] * 2


@pytest.mark.parametrize("mishap", ["cancelled", "broken", "erased"])
def test_a_release_that_did_not_end_is_never_offered(project, admin, signed_in, grow, monkeypatch, settings, mishap):
    fill(project, range(400))
    grow()
    client, write = signed_in(admin), card.write
    client.post("/projects/talks/export/", {"format": "full"})
    job = Job.objects.get()

    def midway(release, *rest):
        assert client.get(f"/projects/talks/export/{release.pk}/full.jsonl").status_code == 404
        if mishap == "broken":
            raise MemoryError
        if mishap == "erased":
            erasing.erase(Document.objects.first(), admin)
            assert not release.folder.exists()
        return write(release, *rest)

    monkeypatch.setattr(card, "write", midway)
    if mishap == "cancelled":
        monkeypatch.setattr("evaluation.releases.publishing.set_ratio_and_seed", lambda *_: jobs.cancel(job))
    assert (finish(job).state, "erased meanwhile" in job.reason) == (
        "cancelled" if mishap == "cancelled" else "stopped",
        mishap == "erased",
    )
    assert not Release.objects.exists() and not list(settings.RELEASES_DIR.iterdir())


def test_a_release_job_replaces_a_paused_one_and_clears_up_after_a_kill(project, admin, grow, monkeypatch, settings):
    fill(project, range(80))
    grow()
    jobs.pause(paused := request(project, admin, ReleaseRequest(name="a")))
    job = request(project, admin, ReleaseRequest(name="b"))
    jobs.resume(paused)
    assert Job.objects.get(pk=paused.pk).state == "cancelled"
    with monkeypatch.context() as killed, pytest.raises(SystemExit):
        killed.setattr("evaluation.releases.folders.discard", lambda release: None)
        killed.setattr(card, "write", lambda *_: sys.exit())
        execution.take(job.pk)
    assert len(list(settings.RELEASES_DIR.iterdir())) == 1
    jobs.restart(job, in_command=False)
    assert finish(job).state == "done"
    assert list(settings.RELEASES_DIR.iterdir()) == [Release.objects.get().folder]


@pytest.mark.parametrize("ends", ["done", "cancelled"])
def test_a_release_job_bears_others_writing_while_it_reads(transactional_db, project, admin, grow, monkeypatch, ends):
    fill(project, range(2400))
    grow()
    job, add, others = (
        request(project, admin, ReleaseRequest(ReleaseOptions(["full"]))),
        pii_survey.Survey.add,
        ThreadPoolExecutor(1),
    )
    monkeypatch.setattr(execution, "LEASE", timedelta(seconds=0.06))
    monkeypatch.setattr(execution, "RENEWAL_SECONDS", 0)

    def meanwhile(survey, document):
        others.submit(jobs.cancel if ends == "cancelled" else lambda _job: project.lock(), job).result()
        time.sleep(0.01)
        return add(survey, document)

    monkeypatch.setattr(pii_survey.Survey, "add", meanwhile)
    assert (finish(job).state, Release.objects.count()) == (ends, ends == "done")
    others.submit(connections.close_all).result()


def test_pages_and_saves_take_as_many_queries_at_ten_times_the_size(project, lead, signed_in, grow, monkeypatch):
    monkeypatch.setattr("annotation.sentences.listing.IDS_READ_AT_ONCE", 100)
    client = signed_in(lead)
    pages = ["sentences/", "sentences/?stage=final&label=4", "sentences/?q=嗯", "documents/", "discussion/", *PAGES]
    grow()

    def counts():
        for page in PAGES:
            client.get(f"/projects/talks/{page}"), run_jobs()
        ticket, found = field(client.get("/projects/talks/review/"), "ticket"), []
        for page in pages:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(f"/projects/talks/{page}").status_code == 200
            found.append(len(queries))
        with CaptureQueriesContext(connection) as queries:
            fields = {"ticket": ticket, "written_text": "好。", "label": 4}
            assert "ticket" in client.post("/projects/talks/review/save/", fields, HTTP_HX_REQUEST="true").text
        return [*found, len(queries)]

    fill(project, range(400))
    before = counts()
    fill(project, range(400, 4000))
    assert counts() == before and max(before) < 30


def test_on_sqlite_no_page_grows_faster_than_the_project_and_a_save_does_not_grow(
    project, lead, signed_in, monkeypatch
):
    """SQLite's own count of its steps stands in for time. On PostgreSQL, only the queries are counted."""
    client = signed_in(lead)
    filters = [
        "",
        "label=1",
        "label=4",
        f"reviewer={lead.pk}",
        "drafter=import",
        "check=any",
        "gold=1",
        "q=嗯",
        "q=成分",
    ]

    pages = [*(f"sentences/?{query}" for query in filters), *PAGES, "documents/", "discussion/adjudicate/", "work/"]
    for stored in (figures.OVERVIEW, figures.AGREEMENT, corpus_figures.STATISTICS, figures.MENTIONS):
        monkeypatch.setitem(vars(stored), "max_sentences_without_job", 4000)

    def steps(request, *arguments):
        ticks = []
        with CaptureQueriesContext(connection) as queries:
            if connection.vendor == "sqlite":
                connection.connection.set_progress_handler(lambda: ticks.append(1), 50)
            assert request(*arguments).status_code == 200
        return len(ticks) + len(queries)

    def costs():
        Annotation.unfiltered.filter(author__username__startswith="sample-a").update(author=lead)
        ticket = field(client.get("/projects/talks/review/"), "ticket")
        save = steps(client.post, "/projects/talks/review/save/", {"ticket": ticket, "written_text": "好。"})
        return save, *(steps(client.get, f"/projects/talks/{page}") for page in pages)

    client.defaults["HTTP_HX_REQUEST"] = "true"
    fill(project, range(400))
    save, *lists = costs()
    fill(project, range(400, 4000))
    later_save, *later_lists = costs()
    assert later_save < 1.5 * save
    assert [page for page, early, late in zip(pages, lists, later_lists, strict=True) if late > 25 * early] == []


def peak_of(work):
    """In objects, as counted whenever the garbage collector wakes."""
    gc.collect()
    gc.set_threshold(700)
    counts = [sys.getallocatedblocks()]
    gc.callbacks.append(lambda *_: counts.append(sys.getallocatedblocks()))
    try:
        work()
    finally:
        gc.callbacks.pop()
        process.collect_garbage_less_often()
    return max(counts) - counts[0]


def test_an_export_of_ten_times_the_rows_takes_under_twice_the_memory(project):
    def export():
        return release_of(project, options=ReleaseOptions(["coas2w", "full"]))

    fill(project, range(1000))
    export()
    small = peak_of(export)
    fill(project, range(1000, 10_000))
    assert peak_of(export) < 2 * small


def test_an_import_of_ten_files_takes_under_twice_the_memory_of_one(project):
    files = [(f"{n}.jsonl", jsonl(corpora.rows(range(n * 1000, n * 1000 + 1000)))) for n in range(12)]
    load(project, dict(files[:1]))
    assert peak_of(lambda: load(project, dict(files[2:]))) < 2 * peak_of(lambda: load(project, dict(files[1:2])))
    assert len(states(project)) == 12_000


def test_a_rival_that_assigns_splits_midway_never_leaves_a_document_in_two(project, monkeypatch):
    add_rows(project, corpora.rows(range(1200)), as_final=True)
    finals, stored, calls = Sentence.unfiltered.all(), assign_splits._store_if_unchanged, []
    monkeypatch.setattr(assign_splits, "FAMILIES_PER_TRANSACTION", 5)

    def overtaken(own, changes):
        calls.append(own)
        if len(calls) == 2:
            Project.objects.update(split_seed=1)
            assign_splits.assign_splits(
                Project.objects.get(), gate.sentences(project).filter(sentence__position__lte=20)
            )
        return stored(own, changes)

    monkeypatch.setattr(assign_splits, "_store_if_unchanged", overtaken)
    assign_splits.assign_splits(project, gate.sentences(project))
    splits = list(finals.values_list("document", "split").distinct())
    assert len(splits) == 30 and {split for _document, split in splits} == {"train", "test"}
