"""Clips in releases. In these recordings a sample's value is its second, so a clip shows where it was cut."""

import io
import json
import subprocess
import sys
import wave
import zipfile
from dataclasses import replace
from itertools import product

import numpy
import pytest
from django.core.management import call_command

from annotation.repairing import repairs
from annotation.repairing.changes import Change, as_edited
from annotation.reviewing import exclusions
from corpus.accounts import tokens
from corpus.base import extras
from corpus.base.errors import Conflict, Refusal, Withheld
from corpus.formats import containers
from corpus.models import Document, Sentence
from corpus.projects import media
from corpus.projects.projects import create_project
from corpus.text.sentence_times import Times
from evaluation.erasure import erasing
from evaluation.models import Release
from evaluation.releases import folders, publishing, release_job, withholding
from evaluation.releases.clips import choosing, timeline
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.publishing import ReleaseRequest
from llm_jobs.models import Job
from llm_jobs.recordings import attaching, waiting
from llm_jobs.recordings.publishing import publish
from tests.privacy.interviews import FERRY, MINE, set_consent
from tests.recordings import PLAN
from tests.scenes import finish, jsonl, load, release_of, review, srt, states, words

RAIN, RICE, WIND, BOAT, SNOW = "那天下了大雨。", "田里种着稻子。", "夜里刮起了风。", "河上有条小船。", "冬天常常下雪。"
PHONE = "电话是13812345678。"
WITH_CLIPS = ReleaseOptions(clips=True)


@pytest.fixture(autouse=True)
def exact_times(monkeypatch):
    """Sentences here last a second or so, and the margin around private ones would hide every other rule."""
    monkeypatch.setattr(choosing, "ESTIMATE_ERROR_MS", 0)


def sound(seconds):
    with wave.open(data := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(numpy.repeat(numpy.arange(seconds, dtype="<i2") * 100, 16_000).tobytes())
    return data.getvalue()


def seconds_in(wav):
    with wave.open(io.BytesIO(wav)) as file:
        samples = numpy.frombuffer(file.readframes(file.getnframes()), "<i2")
    return sorted(set(numpy.round(samples / 100).astype(int).tolist()))


def add(project, *sentences, name="访谈", split="train", seconds=12):
    """A sentence is its text, its start and its end in seconds, and perhaps more columns."""
    rows = [
        {"document": name, "split": split, "spoken_text": text, "written_text": text}
        | ({} if start is None else {"start_ms": 1000 * start})
        | ({} if end is None else {"end_ms": 1000 * end})
        | dict(*more)
        for text, start, end, *more in sentences
    ]
    load(project, {f"{name}.jsonl": jsonl(rows)}, as_final=True)
    document = Document.objects.get(name=name)
    if seconds:
        attaching.attach(document, "王秀兰.wav", [sound(seconds)])
    return document


def state_of(project, text):
    return next(state for state in states(project) if state.sentence.spoken_text == text)


def repair(project, user, old_text, *new_texts):
    """The new sentences become final."""
    old = state_of(project, old_text).sentence
    new = tuple(replace(as_edited(old), text=text) for text in new_texts)
    repairs.apply(project, user, old.document, [Change((old.pk,), new)])
    for text in new_texts:
        if not (state := state_of(project, text)).final_id:
            review(project, user, state, text)


def set_times(text, start, end):
    Sentence.unfiltered.filter(spoken_text=text).update(start_ms=1000 * start, end_ms=1000 * end)


def drag(project, user, text, start, end):
    old = state_of(project, text).sentence
    new = replace(as_edited(old), times=Times(round(1000 * start), round(1000 * end)))
    repairs.apply(project, user, old.document, [Change((old.pk,), (new,))])


def add_cues(project, user, *cues):
    """Each lasts a second, and is its text or (pause before it in ms, text). The sentences become final."""
    load(project, {"a.srt": srt(*cues).encode()})
    for state in states(project):
        review(project, user, state, state.sentence.spoken_text)
    attaching.attach(Document.objects.get(), "a.wav", [sound(20)])


def heard(release):
    """Each clip's text, with the seconds of the recording that it holds."""
    clips = {}
    for metadata in release.folder.glob("clips/*/metadata.jsonl"):
        for row in map(json.loads, metadata.read_bytes().splitlines()):
            clips[row["spoken_text"]] = seconds_in((metadata.parent / row["file_name"]).read_bytes())
    assert len(clips) == len(list(release.folder.rglob("*.wav")))
    return clips


def outcome(project, **options):
    release = release_of(project, options=ReleaseOptions(clips=True, **options))
    return heard(release), release.report["clips"]["left_out"]


def test_each_clip_is_exactly_its_sentence_and_the_card_counts_them(project):
    add(project, (RAIN, 4, 6), (RICE, 1, 2), (WIND, 2, 3), (BOAT, 7, None), (SNOW, 11, 14))
    add(project, ("没有录音。", 0, 1), name="笔录", seconds=0)
    assert not list(release_of(project).folder.glob("clips*"))
    release = release_of(project, options=WITH_CLIPS)
    assert heard(release) == {RAIN: [4, 5], RICE: [1], WIND: [2]}
    assert release.report["clips"] == {
        "records": {"train": 3},
        "seconds": 4.0,
        "left_out": {"no_times": 1, "no_sound": 1, "no_recording": 1},
    }
    assert json.loads((release.folder / "clips/train/metadata.jsonl").read_bytes().splitlines()[0]) == {
        "file_name": "000001.wav",
        "record": 1,
        "id": 2,
        "spoken_text": RICE,
        "written_text": RICE,
        "duration_s": 1.0,
    }
    card = (release.folder / "README.md").read_text()
    assert "Records with a clip: 3 of 6. Hours of sound: 0.00 (4 s). Voices identify people" in card
    assert "| the document has no recording | 1 |" in card
    assert release_of(project, options=WITH_CLIPS) == release


def test_datasets_loads_the_clips_and_the_text_and_the_folder_imports_again(project, tmp_path, monkeypatch, capsys):
    add(project, (PHONE, 0, 1), (RAIN, 1, 2), (RICE, 2, 3))
    add(project, (WIND, 3, 4), name="2024-05-01", split="dev")
    add(project, (BOAT, 5, 7), name="丙", split="test")
    call_command("export", "talks", "--clips", "--format", "coas2w,full", "--out", out := tmp_path / "out")
    said = "".join(capsys.readouterr())
    assert "Records with a clip: 4 of 5." in said and "Without a clip: 1 (personal data may be heard)" in said
    subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS", "clips.sha256"], cwd=out, check=True)
    # Rows with an Audio column need torchcodec, so the rows are read with the file's name in its place.
    script = """
import datasets, json, sys
folder = sys.argv[1]
text = datasets.load_dataset(folder)
features = datasets.load_dataset(f"{folder}/clips", streaming=True)["train"].features
audio = features.pop("audio")
features["file_name"] = datasets.Value("string")
clips = datasets.load_dataset(f"{folder}/clips", features=features)
pairs = {
    split: [[clip["spoken_text"], text[split][clip["record"]]["spoken_text"]] for clip in clips[split]]
    for split in clips
}
print(json.dumps([type(audio).__name__, pairs, datasets.load_dataset(folder, "full").num_rows]))
"""
    environment = {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    result = subprocess.run([sys.executable, "-c", script, out], env=environment, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr.decode()[-2000:]
    pairs = {"train": [[RAIN, RAIN], [RICE, RICE]], "validation": [[WIND, WIND]], "test": [[BOAT, BOAT]]}
    assert json.loads(result.stdout) == ["Audio", pairs, {"corpus": 5}]

    zipped = b"".join(folders.zip_with_clips(Release.objects.get()))
    reports = load(create_project("again", project.scheme), {"r.zip": zipped})
    assert [(report.name, report.sentences) for report in reports if report.sentences] == [("r.zip/full.jsonl", 5)]
    assert not [report for report in reports if "clips/" in report.name]
    monkeypatch.setattr(containers.archives, "MAX_MEMBERS", 8)  # fewer than it has with its clips
    assert [file.name for file in containers.files_at([out]) if file.wanted] == ["out/full.jsonl"]


@pytest.mark.parametrize("private", [PHONE, "我叫王秀兰。", "[NAME_1]来过。", "她叫某某。"])
def test_no_clip_overlaps_personal_data_even_in_a_sentence_that_is_not_released(project, senior, private):
    add(project, (RAIN, 0, 1), (RICE, 1, 3), (private, 2, 4), (WIND, 4, 5))
    exclusions.exclude(project, senior, state_of(project, private).pk, "incomplete")
    assert outcome(project) == ({RAIN: [0], WIND: [4]}, {"personal_data": 1})


def test_a_number_over_two_sentences_and_a_name_in_a_rewrite_alone_are_personal_data(project):
    misheard = ("往修蓝来了。", 3, 4, {"written_text": "王秀兰来了。"})
    add(project, ("我叫王秀兰。", 0, 1), ("电话是一三八一二三", 1, 2), ("四五六七八。", 2, 3), misheard, (RAIN, 4, 5))
    assert outcome(project) == ({RAIN: [4]}, {"personal_data": 4})
    assert len(outcome(project, keep_personal=True)[0]) == 5


def test_no_clip_overlaps_a_sensitive_sentence(project, senior):
    add(project, (RAIN, 0, 2), (RICE, 1, 3), (WIND, 3, 4))
    exclusions.exclude(project, senior, state_of(project, RICE).pk, "sensitive")
    assert outcome(project, keep_personal=True) == ({WIND: [3]}, {"withheld": 1})


def test_a_private_sentence_without_times_may_be_in_either_timed_neighbour(project):
    add(project, (RAIN, 0, 1), (RICE, 1, 2), ("嗯。", None, None), (PHONE, None, None), (WIND, 5, 6), (BOAT, 6, 7))
    assert outcome(project) == ({RAIN: [0], BOAT: [6]}, {"no_times": 2, "personal_data": 2})


def test_sentences_that_share_their_time_have_no_clip(project):
    add(project, (RAIN, 0, 2), (RICE, 0, 2), (WIND, 2, 6), (BOAT, 3, 4, {"written_text": None}), (SNOW, 6, 7))
    assert outcome(project) == ({SNOW: [6]}, {"shared_time": 3})


@pytest.mark.parametrize("keep_personal", [False, True])
@pytest.mark.parametrize(
    ("old", "new"),
    [(PHONE, "电话就不说了。"), ("后来王建国来了。", "后来李文华来了。"), ("我儿子坐过牢，回来了。", "回来了。")],
)
def test_what_a_person_took_out_of_a_sentence_is_still_in_the_sound(project, lead, old, new, keep_personal):
    add(project, (RAIN, 0, 1), (old, 1, 2), ("田里种着到子。", 2, 3))
    repair(project, lead, old, new)
    repair(project, lead, new, f"嗯{new}")
    set_times(f"嗯{new}", 8, 9)  # so its first times were wrong
    repair(project, lead, "田里种着到子。", "嗯田里种着稻子。")
    clips, left_out = outcome(project, keep_personal=keep_personal)
    assert (clips, sum(left_out.values())) == ({RAIN: [0], "嗯田里种着稻子。": [2]}, 1)


def test_a_removed_sentence_is_still_in_the_cue_that_it_shared(project, lead):
    add(project, (RAIN, 0, 1), (RICE, 1, 3), (SNOW, 1, 3))
    repair(project, lead, SNOW)
    assert outcome(project) == ({RAIN: [0]}, {"words_taken_out": 1})


@pytest.mark.parametrize("name", ["typed.txt", "typed.jsonl"])
def test_a_sentence_that_was_removed_before_the_transcript_had_times_is_placed_by_its_text(project, lead, name):
    texts = ["开头的话。", RAIN, RICE, PHONE, WIND, BOAT]
    rows = jsonl({"document": "typed", "spoken_text": text} for text in texts)
    load(project, {name: "\n".join(texts).encode() if name.endswith(".txt") else rows})
    repair(project, lead, PHONE, "电话是13812345679。")
    for removed in ("电话是13812345679。", "开头的话。"):
        repair(project, lead, removed)
    for second, state in enumerate(states(project)):
        set_times(state.sentence.spoken_text, second, second + 1)
        review(project, lead, state, state.sentence.spoken_text)
    attaching.attach(Document.objects.get(), "a.wav", [sound(5)])
    assert outcome(project) == ({BOAT: [3]}, {"words_taken_out": 1, "personal_data": 2})


def test_a_cue_with_personal_data_gives_no_clip_after_its_sentences_were_moved_apart(project, lead):
    cues = f"1\n00:00:00,000 --> 00:00:04,000\n{RAIN}{PHONE}\n\n2\n00:00:05,000 --> 00:00:06,000\n{RICE}\n"
    load(project, {"a.srt": cues.encode()})
    set_times(RAIN, 0, 2), set_times(PHONE, 2, 4)
    for text in (RAIN, RICE):
        review(project, lead, state_of(project, text), text)
    attaching.attach(Document.objects.get(), "a.wav", [sound(7)])
    assert outcome(project) == ({RICE: [5]}, {"personal_data": 1})


@pytest.mark.parametrize(
    ("cues", "private", "reason"),
    [
        (["我教往修蓝", "是村里的。"], "我叫王秀兰，是村里的。", "personal_data"),
        (["他坐过牢，", "判了三年。"], "他坐过牢，判了三年。", "withheld"),
    ],
)
def test_private_speech_stays_where_its_lines_are_when_its_sentence_is_shrunk(project, lead, cues, private, reason):
    add_cues(project, lead, *((0, text) for text in (RAIN, *cues, RICE)))
    drag(project, lead, states(project)[1].sentence.spoken_text, 2.9, 3)
    drag(project, lead, RAIN, 0, 2)
    repair(project, lead, states(project)[1].sentence.spoken_text, private)
    if reason == "withheld":
        exclusions.exclude(project, lead, state_of(project, private).pk, "sensitive")
    clips, left_out = outcome(project)
    assert (clips, list(left_out)) == ({RICE: [3]}, [reason])


def test_no_clip_comes_near_private_speech_whose_times_no_lines_back(project, lead, monkeypatch):
    """Such are the times of an aligned transcript, and of a table in which they may have been moved."""
    monkeypatch.undo()
    add(project, (RAIN, 0, 1), (RICE, 1, 3), ("嗯。", 3, 4), (PHONE, 4, 7), (WIND, 7, 8), (BOAT, 10, 11))
    assert outcome(project) == ({RAIN: [0], BOAT: [10]}, {"personal_data": 4})
    drag(project, lead, PHONE, 4, 4.1)
    drag(project, lead, WIND, 4.1, 8)
    assert outcome(project) == ({RAIN: [0], BOAT: [10]}, {"personal_data": 4})


def test_timed_lines_need_no_margin_around_private_speech(project, lead, monkeypatch):
    monkeypatch.undo()
    add_cues(project, lead, (0, RAIN), (0, PHONE), (0, RICE))
    assert outcome(project) == ({RAIN: [0], RICE: [2]}, {"personal_data": 1})


def test_a_sentence_that_is_far_longer_than_its_words_may_hold_what_the_typist_left_out(project):
    add(project, (RAIN, 0, 5), (RICE, 5, 12))
    assert outcome(project) == ({RAIN: [0, 1, 2, 3, 4]}, {"untranscribed": 1})


def test_no_clip_spans_a_stretch_that_has_no_line(project, lead):
    """A cut that the recogniser failed on leaves one."""
    add_cues(project, lead, (0, "我的老伴，"), (2000, "走得很早。"), (0, "那一年，"), (1000, RAIN), (0, RICE))
    drag(project, lead, RICE, 7, 10)
    assert outcome(project) == ({f"那一年，{RAIN}": [4, 5, 6]}, {"untranscribed": 2})


def test_moved_times_and_another_recording_each_make_a_new_release(project, lead):
    document = add(project, (RAIN, 0, 1))
    releases = [release_of(project, options=WITH_CLIPS)]
    drag(project, lead, RAIN, 1, 2)
    releases.append(release_of(project, options=WITH_CLIPS))
    attaching.attach(document, "b.wav", [sound(12).replace(b"d\0", b"\xc8\0")])  # its second 1 sounds as 2
    releases.append(release_of(project, options=WITH_CLIPS))
    assert [heard(release) for release in releases] == [{RAIN: [second]} for second in (0, 1, 2)]


@pytest.mark.django_db(transaction=True)
def test_a_transcribed_document_gets_clips_of_a_converted_copy_but_not_of_a_trimmed_one(
    project, lead, asr, voices, tmp_path, settings
):
    settings.JOB_DISPATCHER = "builtins.int"
    recording = waiting.add(
        project, lead, "a.wav", [voices.write(tmp_path / "a.wav").read_bytes()], waiting.JobOptions()
    )
    finish(recording.job)
    publish(recording, lead)
    for state in states(project):
        review(project, lead, state, state.sentence.spoken_text)
    attaching.attach(Document.objects.get(), "b.mp3", [voices.write(tmp_path / "b.mp3").read_bytes()])
    assert len(outcome(project)[0]) == 3
    attaching.attach(Document.objects.get(), "c.wav", [voices.write(tmp_path / "c.wav", PLAN[1:]).read_bytes()])
    with pytest.raises(Refusal, match="the times are those of another recording: 3"):
        outcome(project)


@pytest.mark.parametrize("times", [(1, 2), (None, None)])
def test_another_version_of_the_transcript_shows_what_this_one_misheard(project, times):
    first = add(project, (RAIN, 0, 1), ("我教往修蓝。", 1, 2), (RICE, 2, 3))
    second = add(project, (RAIN, None, None), ("我叫王秀兰。", *times), (RICE, None, None), name="校", seconds=0)
    Document.objects.filter(pk=second.pk).update(transcript=first.transcript)
    assert outcome(project) == ({RAIN: [0], RICE: [2]}, {"personal_data": 1, "no_recording": 3})


def test_a_sentence_that_becomes_sensitive_in_a_later_version_withholds_the_clips(project, senior):
    first = add(project, (RAIN, 0, 1), (RICE, 1, 2))
    with_clips, without = release_of(project, options=WITH_CLIPS), release_of(project)
    second = add(project, (RAIN, 0, 1), (SNOW, 1, 2), name="校", seconds=0)
    Document.objects.filter(pk=second.pk).update(transcript=first.transcript)
    exclusions.exclude(project, senior, state_of(project, SNOW).pk, "sensitive")
    assert "sensitive" in withholding.reason(with_clips) and not withholding.reason(without)
    assert outcome(project) == ({RAIN: [0]}, {"withheld": 1, "no_recording": 1})


def test_a_withdrawal_withholds_the_clips_and_an_erasure_deletes_them(project, admin, signed_in, tmp_path):
    document = add(project, (RAIN, 0, 1))
    release = release_of(project, options=WITH_CLIPS)
    addresses = [f"/projects/talks/export/{release.pk}{rest}" for rest in (".zip", "/clips/train/000000.wav")]
    client = signed_in(admin)
    assert [client.get(address).status_code for address in addresses] == [200, 200]
    set_consent("访谈")
    assert [client.get(address).status_code for address in addresses] == [403, 403]
    with pytest.raises(Withheld):
        folders.copy_to(release, tmp_path / "out")
    erasing.erase(document, None)
    assert not release.folder.exists()


def test_erased_copies_are_in_no_clip_if_the_recording_is_attached_again(project):
    erased = add(project, *((text, None, None) for text in MINE), name="甲", seconds=0)
    copies = [(text, 0, 2) for text in MINE[:2]]
    others = [(text, 3 + index, 4 + index) for index, text in enumerate([*FERRY, RICE, WIND, BOAT, SNOW])]
    document = add(project, *copies, (RAIN, 0, 2), *others, name="乙")
    erasing.erase(erased, None)
    attaching.attach(document, "a.wav", [sound(20)])
    clips, left_out = outcome(project)
    assert (set(clips), left_out) == ({text for text, _start, _end in others}, {"withheld": 1})


class Meddler(publishing.Observer):
    """Acts once, at the given call of `advance`. With one document, the first ends its reading."""

    def __init__(self, call, action):
        self.calls_left, self.action = call, action

    def advance(self, sentences):
        self.calls_left -= 1
        if not self.calls_left:
            self.action()


@pytest.mark.parametrize(("call", "replaced"), list(product([1, 2, 4], [False, True])))
def test_a_recording_that_changes_meanwhile_gives_no_release(project, call, replaced):
    document = add(project, (RAIN, 0, 1), (RICE, 1, 2))

    def change():
        attaching.attach(document, "b.wav", [sound(3)]) if replaced else attaching.detach(document)

    with pytest.raises(Conflict, match="replaced or removed"):
        publishing.make_release(project, None, ReleaseRequest(WITH_CLIPS), Meddler(call, change))
    assert not Release.objects.exists()


def test_a_sentence_that_is_moved_or_replaced_meanwhile_has_no_clip(project, lead):
    add(project, (RAIN, 0, 1), (RICE, 1, 2), (WIND, 2, 3))
    meddler = Meddler(1, lambda: (set_times(RAIN, 5, 6), repair(project, lead, RICE, f"嗯{RICE}")))
    release = publishing.make_release(project, None, ReleaseRequest(WITH_CLIPS), meddler)
    assert (heard(release), release.report["clips"]["left_out"]) == ({WIND: [2]}, {"edited": 2})


def test_a_release_can_be_stopped_between_two_clips(project, settings):
    def stop():
        assert len(list(settings.RELEASES_DIR.rglob("*.wav"))) == 1
        raise release_job.Halted

    add(project, (RAIN, 0, 1), (RICE, 1, 2), (WIND, 2, 3))
    with pytest.raises(release_job.Halted):
        publishing.make_release(project, None, ReleaseRequest(WITH_CLIPS), Meddler(3, stop))
    assert not list(settings.RELEASES_DIR.iterdir())


def test_a_missing_or_damaged_recording_is_counted(project):
    add(project, (RAIN, 0, 1))
    for name, text in (("乙", RICE), ("丙", WIND)):
        add(project, (text, 0, 1), name=name)
    media.path_of(Document.objects.get(name="乙").media).unlink()
    media.path_of(Document.objects.get(name="丙").media).write_bytes(b"no sound")
    assert outcome(project) == ({RAIN: [0]}, {"no_sound": 2})


def test_the_refusals_say_what_is_missing(project, admin, signed_in, monkeypatch):
    document = add(project, (PHONE, 0, 1), seconds=0)
    page = signed_in(admin).post("/projects/talks/export/", {"clips": "on"})
    assert "Clips need a document with a recording" in words(page) and page.context["clips"]
    attaching.attach(document, "a.wav", [sound(1)])
    with pytest.raises(Refusal, match=r"No record can have a clip \(personal data may be heard: 1\)"):
        release_of(project, options=WITH_CLIPS)
    assert not Release.objects.exists()
    monkeypatch.setattr(extras, "find_spec", lambda name: name != "av")
    assert "pip install '.[audio]'" in words(signed_in(admin).post("/projects/talks/export/", {"clips": "on"}))
    assert release_of(project).published


def test_the_page_and_the_api_make_it_in_a_job_and_hand_out_the_same_files(project, admin, signed_in, settings):
    settings.JOB_DISPATCHER = "builtins.int"
    add(project, (RAIN, 0, 1), (PHONE, 1, 2), (RICE, 2, 3))
    client = signed_in(admin)
    client.post("/projects/talks/export/", {"clips": "on"})
    release = Release.objects.get(pk=finish(Job.objects.get()).details["release"])
    page = client.get("/projects/talks/export/")
    assert "Records with a clip: 2 of 3." in words(page) and "1 · personal data may be heard" in words(page)
    assert not page.context["clips"]

    def unzipped(response):
        archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
        return {name: archive.read(name) for name in archive.namelist()}

    whole, text = (
        unzipped(client.get(f"/projects/talks/export/{release.pk}.zip{query}")) for query in ("", "?clips=no")
    )
    assert list(text) == [file["name"] for file in release.files]
    assert whole.keys() - text.keys() == {
        f"clips/train/{name}" for name in ("000000.wav", "000002.wav", "metadata.jsonl")
    }

    api = {"headers": {"Authorization": f"Bearer {tokens.issue(admin, 'test')}"}}
    started = client.post("/api/projects/talks/releases/", {"clips": True}, "application/json", **api)
    assert started.status_code == 202 and finish(Job.objects.last()).details["release"] == release.pk
    address = f"/api/projects/talks/releases/{release.pk}/"
    assert unzipped(client.get(f"{address}zip/", **api)) == whole
    assert seconds_in(client.get(f"{address}files/clips/train/000002.wav", **api).getvalue()) == [2]
    assert client.get(f"{address}files/clips/train/000001.wav", **api).status_code == 404

    (release.folder / "clips/train/000002.wav").write_bytes(sound(1))
    assert not folders.is_intact(release)
    with pytest.raises(Refusal, match="has been changed"):
        client.get(f"{address}zip/", **api).getvalue()


def test_a_new_release_in_the_same_folder_leaves_no_clip_of_the_old_one(project, senior, tmp_path):
    add(project, (RAIN, 0, 1), (RICE, 1, 2))
    out = tmp_path / "out"
    folders.copy_to(release_of(project, options=WITH_CLIPS), out)
    (out / "clips/notes.txt").write_text("mine")
    exclusions.exclude(project, senior, state_of(project, RAIN).pk, "sensitive")
    folders.copy_to(release_of(project, options=WITH_CLIPS), out)
    assert [seconds_in(path.read_bytes()) for path in out.rglob("*.wav")] == [[1]]
    folders.copy_to(release_of(project), out)
    left = {path.name for path in out.rglob("*") if path.is_file()}
    assert left == {"train.json", "test.json", "README.md", "README.zh.md", "SHA256SUMS", "notes.txt"}


def test_overlaps_are_found_as_comparing_every_pair_finds_them():
    spans = [(start, end) for start in range(4) for end in range(start + 1, 5)]
    for chosen in product(spans, repeat=3):
        pairs = [
            (index, other)
            for (index, (start, end)), (other, (other_start, other_end)) in product(enumerate(chosen), repeat=2)
            if index != other and start < other_end and other_start < end
        ]
        assert timeline.overlapping(chosen) == {index for index, _other in pairs}
        assert timeline.SpanSet(chosen[1:]).overlaps(chosen[0]) == any(index == 0 for index, _other in pairs)
