from corpus.models import Document
from tests.scenes import jsonl, load, srt, states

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
