import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from annotation.importing import pipeline
from corpus.formats.transcript import Choices
from corpus.models import Document, Source
from tests.scenes import field, jsonl, load, srt, states, words

NOISY = srt("[音乐]", "我17 岁进了厂").encode()
# What the first release computed for NOISY.
RELEASED_FINGERPRINT = "e1f75dfe6bcd5f1bd80d5c75535451c8a2ffde0fa8ba2aba20a7cb10091a1f0c"


def spoken(project):
    return [state.sentence.spoken_text for state in states(project)]


def putting_back(*names):
    return lambda _name: Choices(put_back=names)


def test_the_report_says_what_went_and_lines_and_times_follow(project):
    (report,) = load(project, {"a.srt": NOISY})
    assert report.notes == [
        "Marks for sounds, taken out (1): “[音乐]” ×1",
        "Spaces at numbers, taken out (1): “17 岁” ×1",
    ]
    assert [(s.sentence.spoken_text, s.sentence.start_ms) for s in states(project)] == [("我17岁进了厂。", 1100)]
    assert [(line.text, line.start_ms) for line in Document.objects.get().lines.all()] == [("我17岁进了厂", 1100)]


@pytest.mark.parametrize("first_choice", [(), ("sounds",)])
def test_the_fingerprint_is_the_released_one_whatever_is_put_back(project, first_choice):
    load(project, {"a.srt": NOISY}, choose=putting_back(*first_choice))
    assert Source.objects.get().fingerprint == RELEASED_FINGERPRINT
    (report,) = load(project, {"b.srt": NOISY}, choose=putting_back("spaces"))
    assert report.status == pipeline.DUPLICATE


def test_finished_sentences_are_never_altered(project):
    texts = ["[音乐]", "我17 岁进了厂", *["感谢大家收看"] * 5]
    (report,) = load(project, {"a.jsonl": jsonl({"spoken_text": text} for text in texts)})
    assert (spoken(project), report.notes) == (texts, [])


def test_a_recogniser_reads_no_lettering_and_lyrics_have_no_loops(project):
    texts = [f"顺发五金店 {words}" for words in ("开了十年", "在街口", "东西全", "价钱低")]
    segments = [{"text": text, "start": 2 * n, "end": 2 * n + 2} for n, text in enumerate(texts)]
    lyrics = "".join(f"[00:{5 * n:02}.00]我爱你中国\n" for n in range(6))
    reports = load(project, {"a.json": jsonl([{"segments": segments}]), "b.lrc": lyrics.encode()})
    assert [report.notes for report in reports] == [[], []]
    text = "".join(spoken(project))
    assert (text.count("顺发五金店"), text.count("我爱你中国")) == (4, 6)


def test_preview_names_the_flag_that_puts_a_text_back(tmp_path, capsys):
    path = tmp_path / "a.srt"
    path.write_bytes(NOISY)
    call_command("preview", str(path))
    out, err = capsys.readouterr()
    assert "音乐" not in out and "--put-back='[音乐]'" in err
    call_command("preview", str(path), "--put-back=[音乐]", "--put-back=sound")
    out, err = capsys.readouterr()
    assert "[音乐]，我17岁进了厂。" in out and "There is no “sound” to put back." in err


def upload(client, **files):
    sent = [SimpleUploadedFile(f"{name}.srt", data) for name, data in files.items()]
    return client.post("/projects/talks/documents/upload/", {"files": sent}).url


def test_a_file_of_sounds_alone_is_refused_until_they_are_put_back(project, lead, signed_in):
    client = signed_in(lead)
    address = upload(client, a=srt("[音乐]").encode())
    page = client.get(address)
    assert "no spoken text. Marks for sounds, taken out (1)" in words(page)
    client.post(address, {"shown": field(page, "shown"), "put_back": "sounds"})
    assert spoken(project) == ["[音乐]。"]


def test_an_old_tab_undoes_no_choice_and_kinds_go_to_like_files(project, lead, signed_in):
    client = signed_in(lead)
    address = upload(client, a=NOISY, b=srt("[掌声]", "她20 岁").encode())
    old_token = field(client.get(address), "shown")
    client.post(address, {"shown": old_token, "put_back": "sounds", "action": "choose-all", "file": "a.srt"})
    client.post(address, {"shown": old_token, "put_back": "17 岁"})
    assert spoken(project) == ["[音乐]，我17 岁进了厂。", "[掌声]，她20岁。"]
