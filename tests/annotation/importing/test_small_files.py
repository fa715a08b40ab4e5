"""Small files are stored together, with the result of storing them one by one."""

import os
import random
import subprocess
from contextlib import suppress

import pytest

from annotation.documents import consent
from annotation.importing import file_groups, pipeline, storing
from annotation.models import SentenceState
from corpus.formats.containers import File
from corpus.formats.transcript import Shape, Transcript
from corpus.models import Batch, Document
from corpus.projects.projects import create_project
from corpus.text import schemes
from corpus.text.history_schema import DocumentMetadata
from corpus.text.records import Record
from evaluation.erasure import erasing
from tests.scenes import interview, jsonl, load


def small_files(count):
    return {f"{number}.jsonl": jsonl(interview(f"talk{number}", 3)) for number in range(count)}


def entangled_files(rng):
    """They repeat each other's names, file ids, row ids and text, and some review the others."""
    stories = [["".join(chr(rng.randrange(0x4E00, 0x5E00)) for _ in range(14)) for _ in range(4)] for _ in range(9)]
    files = {}
    for number in range(24):
        story = rng.choice(stories)[: rng.randint(2, 4)]
        name = rng.choice([f"own{number}", f"own{number}", "a", "a (2)", "b", "c"])
        if rng.random() < 0.4:
            files[f"{number}/{name}.txt" if name in "bc" else f"{name}.txt"] = "。\n".join(story).encode()
            continue
        columns = rng.choice([{}, {"document": name}, {"document": name}])
        if rng.random() < 0.3:
            columns |= {"annotator": rng.choice(["王芳", "张三"]), "written_text": rng.choice(["好", "对"])}
        first_id = rng.choice([1, 100 * number])
        rows = [columns | {"id": row_id, "spoken_text": text} for row_id, text in enumerate(story, first_id)]
        files[f"{number}.jsonl"] = jsonl(rows)
    return files


def outcome(project, files):
    names = list(files)
    reports = [
        report for part in (names[:6], names[6:]) for report in load(project, {name: files[name] for name in part})
    ]
    documents = list(Document.objects.of(project).order_by("pk"))
    transcripts = [document.transcript for document in documents]
    batches = [document.batch_id for document in documents]
    states = SentenceState.unfiltered.of(project).in_order()
    return (
        [(report.name, report.status, report.message, report.notes, report.sentences) for report in reports],
        [(d.name, d.family, d.consent, transcripts.index(d.transcript), batches.index(d.batch_id)) for d in documents],
        list(states.values_list("sentence__spoken_text", "status", "passes", "exclusion__reason")),
    )


@pytest.mark.parametrize("seed", range(3))
def test_together_gives_what_one_by_one_gives(project, monkeypatch, seed):
    files = entangled_files(random.Random(seed))
    load(
        create_project("accounts", schemes.shipped("coas2w")),
        {"a.jsonl": jsonl({"text": "好", "ref": "好", "annotator": name} for name in ("王芳", "张三"))},
    )
    together = outcome(project, files)
    monkeypatch.setattr(file_groups, "SENTENCES_AT_ONCE", 1)
    assert outcome(create_project("other", schemes.shipped("coas2w")), files) == together


def test_queries_do_not_grow_with_the_number_of_files(project, django_assert_max_num_queries):
    with django_assert_max_num_queries(50):
        reports = load(project, small_files(100))
    documents = dict(Document.objects.of(project).values_list("batch", "name"))
    assert [documents[report.batch] for report in reports] == [f"talk{number}" for number in range(100)]


def test_a_file_that_is_refused_while_storing_spares_its_neighbours(project):
    bad = jsonl([{"text": "嗯好", "ref": "好", "annotator": "长" * 180}])
    first, second = small_files(2).values()
    reports = load(project, {"a.jsonl": first, "bad.jsonl": bad, "b.jsonl": second})
    assert [report.status for report in reports] == ["new", "failed", "new"]
    assert (Batch.objects.count(), SentenceState.unfiltered.count()) == (2, 6)


def test_a_later_file_reviews_an_earlier_one_however_short_their_text(project):
    review = {"text": "嗯对", "ref": "对", "annotator": "王芳"}
    reports = load(project, {"a.jsonl": jsonl([{"text": "嗯对"}]), "b.jsonl": jsonl([review])})
    assert "added to existing documents" in reports[1].notes[-1]
    assert SentenceState.unfiltered.get().status == "final"


def test_a_later_file_is_a_version_of_its_namesake_under_the_name_that_it_was_given(project):
    load(project, {"a.txt": "再见。".encode()})
    reports = load(project, {"a.txt": "那年我十七。".encode(), "a (2).txt": "那年我十七。\n对。".encode()})
    assert "version or copy of a (2)" in reports[1].notes[-1]
    reports = load(project, {"b.txt": "后来进了厂。".encode(), "b.md": "后来进了厂。\n对。".encode()})
    assert "version or copy of b," in reports[1].notes[-1]


def test_a_later_file_that_quotes_a_withdrawn_one_has_that_sentence_withheld(project):
    secret = "那一年我在纺织厂里做工把左手的两根指头轧断了。"
    rng = random.Random(0)
    own = ["".join(chr(rng.randrange(0x4E00, 0x5E00)) for _ in range(20)) + "。" for _ in range(8)]
    withdrawn = Transcript("Text", Shape.ROWS, [Record(secret)], about=DocumentMetadata(consent="withdrawn"))
    files = [File("a", bytes, transcript=lambda _choices: withdrawn), File("b.txt", "\n".join([*own, secret]).encode)]
    reports = pipeline.import_files(project, files)
    assert "withheld too: 1" in reports[1].notes[-1]


def before_first_publishing(monkeypatch, action):
    publish = storing._publish

    def act_and_publish(*arguments):
        monkeypatch.setattr(storing, "_publish", publish)
        action()
        publish(*arguments)

    monkeypatch.setattr(storing, "_publish", act_and_publish)


def test_a_file_that_another_import_stores_meanwhile_is_the_only_duplicate(project, monkeypatch):
    files = small_files(3)
    before_first_publishing(monkeypatch, lambda: load(project, {"other.jsonl": files["1.jsonl"]}))
    assert [report.status for report in load(project, files)] == ["new", "duplicate", "new"]
    assert sorted(Document.objects.values_list("name", flat=True)) == ["talk0", "talk1", "talk2"]


def test_a_file_that_an_erasure_discards_meanwhile_is_not_stored_again(project, monkeypatch):
    before_first_publishing(monkeypatch, lambda: storing.discard(Batch.objects.last()))
    reports = load(project, small_files(3))
    assert all(report.status == "failed" and "cancelled" in report.message for report in reports)
    assert not Batch.objects.exists()


def test_a_file_is_not_said_to_be_withheld_with_a_document_that_was_erased_before_its_turn(project):
    text = "那一年我在纺织厂里做工把左手的两根指头轧断了。"
    load(project, {"old.txt": text.encode()})
    old = Document.objects.get()
    consent.record(project, old, "withdrawn")

    def erase_after_the_first_file(progress):
        if progress == (pipeline.STORING, 1, 2) and Document.objects.of(project).filter(name="a").exists():
            erasing.erase(old, None)

    files = {"a.txt": "后来进了厂。".encode(), "b.txt": f"{text}\n对。".encode()}
    reports = load(project, files, on_progress=erase_after_the_first_file)
    assert dict(Document.objects.values_list("name", "consent")) == {"a": "", "b": ""}
    assert not any("withheld" in note for note in reports[1].notes)


def test_progress_goes_through_both_stages_and_within_a_large_file(project):
    steps = []
    load(project, {"a.jsonl": jsonl(interview("a", 1200)), "empty.txt": b""}, on_progress=steps.append)
    assert steps[:2] == [(pipeline.READING, 0, 2), (pipeline.READING, 1, 2)]
    done = [step.done for step in steps[2:]]
    assert done == sorted(done) and 0 < done[1] < 1 and steps[-1] == (pipeline.STORING, 1, 1)


def test_the_command_shows_a_bar_on_a_terminal_only(site, tmp_path):
    pty = pytest.importorskip("pty")
    for name, data in small_files(2).items():
        (tmp_path / name).write_bytes(data)
    site.run("project", "create", "talks")
    assert site.run("import", "talks", tmp_path / "0.jsonl").stderr == ""

    screen, terminal = pty.openpty()
    command = [*site.command, "import", "talks", tmp_path / "1.jsonl"]
    with subprocess.Popen(command, env=site.env | {"TERM": "xterm"}, stdout=subprocess.PIPE, stderr=terminal) as child:
        os.close(terminal)
        shown = b""
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as reader:  # Linux ends a terminal with an error
            while chunk := reader.read(4096):
                shown += chunk
        assert child.stdout.read() == b"1.jsonl: sentences 3, documents 1\n"
    assert b"Storing files" in shown and b"1/1" in shown
