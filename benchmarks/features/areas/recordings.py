"""Recordings: transcribing through an endpoint that answers at once, timing a transcript, and reading subtitles."""

from pathlib import Path

from benchmarks import joined_speech, synthetic_video
from benchmarks.features import files
from benchmarks.features.bench import Bench
from benchmarks.features.endpoint import MODEL
from benchmarks.features.feature import Area, Way

AREA = Area("Recordings")
TIMED = "corpus_sentence where start_ms is not null"
CUTS = "llm_jobs_cut"
RECORDING = "documents/{heard}/recording/"
PAUSE_SECONDS = 2.0
CUE_MS = 2000


def heard_texts(bench: Bench, count: int) -> list[str]:
    return [text for text in bench.texts.spoken(bench.size) if 12 <= len(text) <= 20 and text[:-1].isalpha()][:count]


def recording(bench: Bench) -> tuple[Path, list[str]]:
    """It has an utterance for each 250 sentences of the project. The endpoint is ready to hear their texts."""
    count = bench.size // 250
    path = bench.folder / "talk.wav"
    if not path.exists():
        voices = [joined_speech.voice_of(clip) for clip in bench.texts.clips]
        plan = [(PAUSE_SECONDS, number % len(voices)) for number in range(count)]
        joined_speech.write(path, joined_speech.parts(voices, plan))
    texts = heard_texts(bench, count)
    bench.model.to_hear.clear()
    bench.model.to_hear.extend(texts)
    return path, texts


def typed_transcript(bench: Bench) -> tuple[Path, str, int]:
    """A recording, and a new project with the id of its one document, which has no times."""
    path, texts = recording(bench)
    project = bench.new_project(bench.file("talk.txt", files.txt(texts)))
    return path, project, bench.newest("corpus_document")


@AREA.add("add a recogniser", Way.COMMAND, "recogniser", flat=True)
def recogniser(bench: Bench) -> None:
    options = ["--url", bench.model.url, "--model", MODEL, "--max-concurrency", 1]  # so that texts arrive in order
    with bench.adding("llm_jobs_namedrecogniser", 1), bench.timed():
        bench.command("recogniser", "add", "loopback", *options)


@AREA.add("transcribe", Way.PAGE, "POST documents/upload/", job="transcribe", needs=recogniser, needs_clips=True)
def transcribe(bench: Bench) -> None:
    path, _texts = recording(bench)
    project = bench.names["project"] = bench.new_project()
    with bench.adding(CUTS), bench.timed():
        bench.post(f"/projects/{project}/documents/upload/", {}, files={"files": (path.name, path.read_bytes())})
    bench.names["recording"] = bench.newest("llm_jobs_job")


WAITING = "/projects/{project}/documents/recordings/{recording}/"
AREA.page("the list", "documents/recordings/", "Recordings", flat=True)
AREA.page("a transcribed one", WAITING, 'value="import"', needs=transcribe, needs_clips=True)
AREA.page("proofreading", WAITING + "lines/", '"speaker"', needs=transcribe, needs_clips=True)
AREA.form("import its text", WAITING, {"action": "import"}, adds=TIMED, needs=transcribe, needs_clips=True)


@AREA.add("transcribe", Way.API, "POST uploads/", job="transcribe", needs=recogniser, needs_clips=True)
def transcribe_by_api(bench: Bench) -> None:
    path, _texts = recording(bench)
    project = bench.new_project()
    with bench.adding(TIMED), bench.timed():
        bench.upload(project, path)


@AREA.add("transcribe", Way.COMMAND, "import", job="transcribe", needs=recogniser, needs_clips=True)
def transcribe_by_command(bench: Bench) -> None:
    path, _texts = recording(bench)
    project = bench.new_project()
    with bench.adding(TIMED), bench.timed():
        bench.command("import", project, path)


@AREA.add("attach and time", Way.COMMAND, "attach", job="timing", needs=recogniser, needs_clips=True)
def attach_by_command(bench: Bench) -> None:
    path, project, _document = typed_transcript(bench)
    with bench.adding(TIMED), bench.timed():
        bench.command("attach", project, path)


@AREA.add(
    "attach and time", Way.PAGE, "POST documents/{heard}/attach/", job="timing", needs=recogniser, needs_clips=True
)
def attach(bench: Bench) -> None:
    path, project, document = typed_transcript(bench)
    upload = {"recording": (path.name, path.read_bytes())}
    with bench.adding(TIMED), bench.timed():
        bench.post(f"/projects/{project}/documents/{document}/attach/", {}, files=upload)


@AREA.add("attach", Way.API, f"POST {RECORDING}", needs=recogniser, needs_clips=True)
def attach_by_api(bench: Bench) -> None:
    path, bench.names["project"], bench.names["heard"] = typed_transcript(bench)
    upload = {"file": (path.name, path.read_bytes())}
    with bench.adding("corpus_document where media != ''", 1), bench.timed():
        bench.api("POST", "/api/projects/{project}/" + RECORDING, data={"timing": "false"}, files=upload)


@AREA.add("time", Way.API, "POST documents/{heard}/timing/", job="timing", needs=attach_by_api, needs_clips=True)
def time_by_api(bench: Bench) -> None:
    with bench.adding(TIMED), bench.timed():
        bench.api("POST", "/api/projects/{project}/documents/{heard}/timing/", json={})


@AREA.add(
    "ten seconds of the waveform", Way.PAGE, f"GET {RECORDING}peaks/", flat=True, needs=attach_by_api, needs_clips=True
)
def waveform(bench: Bench) -> None:
    with bench.timed():
        reply = bench.get("/projects/{project}/" + RECORDING + "peaks/?from=0&to=10000")
    assert len(reply.content) > 500


@AREA.add("a release with clips", Way.API, "POST releases/", needs=time_by_api, needs_clips=True)
def clips(bench: Bench) -> None:
    project = bench.fill("/api/projects/{project}/")
    while (reply := bench.api("POST", project + "next/")).status_code == 200:
        opened = reply.json()
        bench.api("POST", project + "reviews/", json=opened["answer"] | {"ticket": opened["ticket"]})
    with bench.timed():
        bench.api("POST", project + "releases/", json={"clips": True})
    assert b"clips/" in bench.api("GET", f"{project}releases/{bench.newest('evaluation_release')}/zip/").content


@AREA.add("remove", Way.API, f"DELETE {RECORDING}", flat=True, needs=attach_by_api, needs_clips=True)
def detach(bench: Bench) -> None:
    with bench.adding("corpus_document where media != ''", -1), bench.timed():
        bench.api("DELETE", "/api/projects/{project}/" + RECORDING)


@AREA.add("read a video's subtitles", Way.API, "POST uploads/", job="video")
def video(bench: Bench) -> None:
    """It has a subtitle for each 1,000 sentences of the project."""
    texts = heard_texts(bench, max(bench.size // 1000, 1))
    cues = [(CUE_MS * number, CUE_MS * (number + 1) - 200, text) for number, text in enumerate(texts)]
    path = bench.folder / "film.mp4"
    synthetic_video.burn(path, cues, synthetic_video.Look(width=640, height=360, letters=24))
    project = bench.new_project()
    with bench.adding("llm_jobs_videoline"), bench.timed():
        bench.upload(project, path)
