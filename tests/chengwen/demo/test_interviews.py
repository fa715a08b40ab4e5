import csv
from collections import Counter

from annotation.text import checks
from chengwen.demo import interviews
from corpus.text import schemes
from corpus.text.context import Context

WRITTEN = [interview for interview in interviews.by_title().values() if interview.lines]
LINES = [line for interview in WRITTEN for line in interview.lines]


def test_there_are_300_different_sentences_and_many_drafts_are_wrong():
    assert len({line.spoken_text for line in LINES}) == len(LINES) >= 300
    assert 0.25 < sum(line.draft != line.good for line in LINES) / len(LINES) < 0.5
    assert min(Counter(label.code for line in LINES for label in line.good.labels).values()) >= 20


def test_each_mistake_and_variant_changes_its_rewrite():
    for interview in WRITTEN:
        rows = csv.DictReader(interview.path.read_text("utf-8").splitlines())
        for row, line in zip(rows, interview.lines, strict=True):
            assert bool(row["mistake"]) == (line.draft.written_text != row["written"]), row
            assert bool(row["variant"]) == (line.variant_text != row["written"]), row
            assert bool(row["draft_labels"]) == (line.draft.labels != line.good.labels), row


def test_each_group_of_speakers_has_several_interviews():
    for key in ("gender", "region", "topics"):
        counts = Counter(value for interview in WRITTEN for value in interview.details[key].split("、"))
        assert len(counts) > 1 and min(counts.values()) >= 3, counts


def alerts_on_draft(line):
    case = checks.Case(Context(line.spoken_text), line.draft, schemes.shipped("coas2w"))
    return [alert.kind for alert in checks.alerts_for(case)]


def test_the_first_interview_begins_without_an_alert_and_the_checks_soon_have_something_to_show():
    by_title = interviews.by_title()
    assert [alerts_on_draft(line) for line in by_title["纱厂"].lines[:3]] == [[], ["negation"], ["number"]]
