"""Making releases in each format, and downloading them."""

import zipfile
from functools import partial
from io import BytesIO

from benchmarks.features.bench import Bench
from benchmarks.features.feature import Area, Way

AREA = Area("Releases")
FORMATS = ("coas2w", "cs2w", "full", "chat", "alpaca", "m2", "xlsx", "csv", "docx", "srt")
PUBLISHED = "evaluation_release where published"


@AREA.add("the first, as coas2w", Way.PAGE, "POST export/")
def first_release(bench: Bench) -> None:
    with bench.adding(PUBLISHED, 1), bench.timed():
        bench.post("export/", {"format": "coas2w", "name": "first"})
    bench.names["release"] = bench.newest(PUBLISHED)
    files = bench.api("GET", "releases/{release}/").json()["files"]
    assert sum(file.get("records", 0) for file in files) > 0.4 * bench.size


AREA.command(
    "as coas2w and full", "export p --out {folder}/out --format coas2w,full", "train.json:", needs=first_release
)


def release_as(name: str, bench: Bench) -> None:
    with bench.adding(PUBLISHED, 1), bench.timed():
        bench.api("POST", "releases/", json={"formats": [name], "name": f"as-{name}"})
    archive = zipfile.ZipFile(BytesIO(bench.api("GET", f"releases/{bench.newest(PUBLISHED)}/zip/").content))
    data_files = [file for file in archive.infolist() if not file.filename.endswith(".md")]
    assert sum(file.file_size for file in data_files) > 10 * bench.size


for format_name in FORMATS:
    AREA.add(f"as {format_name}", Way.API, "POST releases/", needs=first_release)(partial(release_as, format_name))

AREA.page("the list", "export/", "train.json", needs=first_release)
AREA.figures("changes since the last", "export/changes/", "changed", needs=first_release)
AREA.page("download of a zip", "export/{release}.zip", "train.json", needs=first_release)
AREA.page("download of a file", "export/{release}/train.json", "spoken_text", needs=first_release)
AREA.api("the list", "releases/", '"first"', flat=True, needs=first_release)
AREA.api("one", "releases/{release}/", "train.json", needs=first_release)
AREA.api("download of a zip", "releases/{release}/zip/", "train.json", needs=first_release)
AREA.api("download of a file", "releases/{release}/files/train.json", "spoken_text", needs=first_release)


@AREA.add("changes between two", Way.PAGE, "GET export/changes/{release}/", needs=first_release)
def changes_between(bench: Bench) -> None:
    bench.api("POST", "releases/", json={"formats": ["coas2w"], "by_sentence": True})
    bench.wait_for_jobs()
    address = f"export/changes/{bench.newest(PUBLISHED)}/?since={{release}}"
    with bench.timed():
        page = bench.get(address).text
    assert "甲" in page
