"""Input past a limit is refused by the real command, under a cap on memory and processor time."""

import io
import resource
import subprocess
import sys
import zipfile

import pytest

from tests.files import saved, word, workbook, zipped

MEGABYTE = 1 << 20


def bomb(parts, name, megabytes):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with zipfile.ZipFile(io.BytesIO(parts)) as source:
            for other in set(source.namelist()) - {name}:
                archive.writestr(other, source.read(other))
        with archive.open(name, "w") as member:
            for _megabyte in range(megabytes):
                member.write(b" " * MEGABYTE)
    return buffer.getvalue()


def far_cells():
    data = workbook(表=[["text"], ["好"]])
    rows = b"".join(b'<row r="%d"><c r="XFD%d"/></row>' % (n, n) for n in range(3, 100_000))
    with zipfile.ZipFile(io.BytesIO(data)) as source:
        return zipped(
            {name: source.read(name).replace(b"</sheetData>", rows + b"</sheetData>") for name in source.namelist()}
        )


CASES = {
    "size.txt": (lambda: b"a" * 101 * MEGABYTE, "over the limit of 100 MB"),
    "unpacked.zip": (lambda: bomb(zipped({}), "a.txt", 501), "Unpacked, it is over the limit of 500 MB"),
    "unpacked.docx": (lambda: bomb(saved(word("好")), "word/document.xml", 51), "over the limit of 50 MB"),
    "unpacked.xlsx": (lambda: bomb(workbook(表=[["好"]]), "xl/styles.xml", 21), "over the limit of 20 MB"),
    "files.zip": (lambda: zipped({f"{n}.txt": "" for n in range(10_001)}), "over 10,000 files"),
    "rows.csv": (lambda: b"text\n" + b"a\n" * 1_100_000, "over 1,000,000"),
    "rows.jsonl": (lambda: b'{"text":"a"}\n' * 1_100_000, "over 1,000,000"),
    "cells.xlsx": (far_cells, "over 30,000,000 cells"),
    "sentence.csv": (lambda: b"text\n" + b"a" * 5001, "over the limit of 5,000"),
    "nesting.json": (lambda: b'{"a":' * 1_000_000, "nested over 20"),
    "lists.json": (lambda: b'{"a":[' + b"[]," * 6_000_000 + b"[]]}", "over 5,000,000 objects"),
    "nesting.docx": (
        lambda: zipped(
            {
                n: z.read(n).replace(b"<w:body>", b"<w:body>" + b"<w:sdt>" * 100_000)
                for z in [zipfile.ZipFile(io.BytesIO(saved(word("好"))))]
                for n in z.namelist()
            }
        ),
        "damaged",
    ),
}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (700 * MEGABYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused_within_the_caps(name, tmp_path):
    make, message = CASES[name]
    (path := tmp_path / name).write_bytes(make())
    environment = {"CHENGWEN_HOME": str(tmp_path / "home"), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "chengwen", "preview", path]
    result = subprocess.run(
        command, env=environment, preexec_fn=capped, capture_output=True, encoding="utf-8", check=False
    )
    path.unlink()
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), result.stderr[-500:]
    assert message in result.stderr
