"""From files to documents. Each import goes into an empty project."""

import json
import zipfile
from functools import partial
from itertools import groupby
from pathlib import Path

from benchmarks import corpora
from benchmarks.features import files
from benchmarks.features.bench import Bench
from benchmarks.features.feature import Area, Way

AREA = Area("Import")
SENTENCES = "annotation_sentencestate"
FILES_IN_A_BATCH = 100  # as the page sends them
ROWS_IN_A_SMALL_FILE = 10


def whole_project(bench: Bench) -> Path:
    return bench.jsonl(bench.texts.project(bench.size))


@AREA.add("the whole project", Way.COMMAND, "import")
def by_command(bench: Bench) -> None:
    project, path = bench.new_project(), whole_project(bench)
    with bench.adding(SENTENCES, bench.size), bench.timed():
        bench.command("import", project, path)


@AREA.add("the whole project", Way.API, "POST uploads/")
def by_api(bench: Bench) -> None:
    project, path = bench.new_project(), whole_project(bench)
    with bench.adding(SENTENCES, bench.size), bench.timed():
        bench.upload(project, path)


@AREA.add("the whole project, upload and preview", Way.PAGE, "POST documents/upload/")
def upload(bench: Bench) -> None:
    project, content = bench.new_project(), whole_project(bench).read_bytes()
    with bench.timed():
        preview = bench.post(f"/projects/{project}/documents/upload/", {}, files={"files": ("all.jsonl", content)})
    assert "Confirm import" in preview.text
    bench.names["preview"] = preview.url.removeprefix(bench.site.url)


@AREA.add("the whole project, confirm", Way.PAGE, "POST documents/upload/{upload}/", needs=upload)
def confirm(bench: Bench) -> None:
    with bench.adding(SENTENCES, bench.size), bench.timed():
        bench.post(bench.names["preview"], {"action": "confirm"})


@AREA.add("preview of typed text", Way.COMMAND, "preview")
def preview_text(bench: Bench) -> None:
    path = bench.file("typed.txt", files.txt(bench.texts.spoken(bench.size)))
    with bench.timed():
        output = bench.command("preview", path)
    assert output.count("\n") > 0.9 * bench.size


def small_files(bench: Bench) -> list[Path]:
    """A fifth of the project's size, in files of ten rows."""
    rows = enumerate(bench.texts.spoken(bench.size // 5))
    return [
        bench.file(f"small/{number}.jsonl", corpora.jsonl({"spoken_text": text} for _index, text in group))
        for number, group in groupby(rows, lambda row: row[0] // ROWS_IN_A_SMALL_FILE)
    ]


@AREA.add("a fifth, in small files", Way.COMMAND, "import")
def folder(bench: Bench) -> None:
    project, paths = bench.new_project(), small_files(bench)
    with bench.adding(SENTENCES, bench.size // 5), bench.timed():
        bench.command("import", project, paths[0].parent)


@AREA.add("a fifth, in small files in a zip", Way.API, "POST uploads/")
def zipped(bench: Bench) -> None:
    project, path = bench.new_project(), bench.folder / "small.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member in small_files(bench):
            archive.write(member, member.name)
    with bench.adding(SENTENCES, bench.size // 5), bench.timed():
        bench.upload(project, path)


def listing(items: object) -> tuple[str, tuple[str, str]]:
    return "list", ("list.json", json.dumps(items))


@AREA.add("a fifth, in small files, drop and preview", Way.PAGE, "POST documents/drop/files/")
def drop(bench: Bench) -> None:
    address = f"/projects/{bench.new_project()}/documents/drop/"
    contents = {f"small/{path.name}": path.read_bytes() for path in small_files(bench)}
    names = list(contents)
    fields: dict[str, int] = {}
    with bench.timed():
        bench.post(
            address + "plan/", {}, files=[listing([{"name": name, "size": len(contents[name])} for name in names])]
        )
        for start in range(0, len(names), FILES_IN_A_BATCH):
            batch = names[start : start + FILES_IN_A_BATCH]
            parts = [listing(batch), *(("files", ("file", contents[name])) for name in batch)]
            fields["upload"] = bench.post(address + "files/", fields, files=parts).json()["upload"]
        bench.names["preview"] = bench.post(address + "finish/", fields, files=[listing(names)]).json()["next"]
        page = bench.get(bench.names["preview"]).text
    assert "Confirm import" in page


@AREA.add("a fifth, in small files, confirm", Way.PAGE, "POST documents/upload/{upload}/", needs=drop)
def confirm_drop(bench: Bench) -> None:
    with bench.adding(SENTENCES, bench.size // 5), bench.timed():
        bench.post(bench.names["preview"], {"action": "confirm"})


def in_format(name: str, bench: Bench) -> None:
    """Readers cut and join sentences, and take out notes, so it is the characters that are counted."""
    texts = bench.texts.spoken(bench.size // 5)
    project, path = bench.new_project(), bench.file(name, files.WRITERS[name](texts))
    last = bench.newest("corpus_sentence")
    with bench.timed():
        bench.upload(project, path)
    stored = bench.value(f"select sum(length(spoken_text)) from corpus_sentence where id > {last}")
    assert 0.85 < stored / sum(map(len, texts)) < 1.15


for file_name in files.WRITERS:
    AREA.add(f"a fifth, as {file_name}", Way.API, "POST uploads/")(partial(in_format, file_name))
