from django.core.files.uploadedfile import SimpleUploadedFile

from corpus.models import Document
from tests.scenes import jsonl, load, srt, states, words

CUES = ["大爷您是哪里人", "我是宁波人", "那您哪年来的", "我八二年来的"]


def attributions(project):
    return [(state.sentence.speaker, state.sentence.role, bool(state.sentence.guess)) for state in states(project)]


def test_guessed_speakers_are_stored_as_guesses_and_reported(project):
    (report,) = load(project, {"a.srt": srt(*CUES).encode()})
    assert attributions(project) == [("采访者", "interviewer", True), ("受访者", "subject", True)] * 2
    assert report.notes == [
        "The file names no speakers, so they were guessed: 采访者, 受访者. Check them in the transcript."
    ]
    assert [(line.text, line.speaker) for line in Document.objects.get().lines.all()] == [(cue, "") for cue in CUES]


def test_a_monologue_has_no_speakers_name_and_no_note(project):
    (report,) = load(project, {"a.srt": srt(*CUES[1::2]).encode()})
    assert attributions(project) == [("", "subject", True)] and report.notes == []


def test_rows_get_a_role_only_where_they_name_a_speaker(project):
    rows = [{"speaker": speaker, "text": cue} for speaker, cue in zip(["记者", "老周", "", "老周"], CUES, strict=True)]
    (report,) = load(project, {"a.jsonl": jsonl(rows)})
    subject = ("老周", "subject", True)
    assert attributions(project) == [("记者", "interviewer", False), subject, ("", "", False), subject]
    assert report.notes == []


def preview_address(client, name, text):
    return client.post("/projects/talks/documents/upload/", {"files": SimpleUploadedFile(name, text.encode())}).url


def test_a_preview_names_a_guessed_speaker_once_and_says_how_much_it_shows(lead, signed_in):
    client = signed_in(lead)
    address = preview_address(client, "a.srt", srt(*(f"{cue}。" for cue in CUES * 3)))
    page = words(client.get(address))
    assert "采访者 interviewer (a guess)" in page and "Shown here: 8 of 12 sentences." in page
    page = words(client.get(address, headers={"Accept-Language": "zh-CN"}))
    assert "采访者（推测）" in page and "采访者 采访者" not in page and "采访者、受访者" in page


def test_a_report_leads_to_the_guessed_speakers_until_they_are_checked(lead, signed_in):
    client = signed_in(lead)
    address = preview_address(client, "a.srt", srt(*CUES))
    report = client.post(address, follow=True)
    assert report.context["document_to_check"] == Document.objects.get().pk
    assert "Check the guessed speakers Go on to drafting" in words(report)
    Document.objects.update(proofread=True)
    assert "Check the guessed speakers" not in words(client.get(address))
