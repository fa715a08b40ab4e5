import csv
import io
import json
import random
from collections import Counter
from dataclasses import asdict
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.core.management import call_command

from annotation.documents import metadata
from annotation.models import Annotation, Gold, Repair
from annotation.repairing import sentence_repairs
from annotation.reviewing import adjudication, discussion, exclusions, gold, lead_actions, reviews, second_round
from corpus.base.days import Period
from corpus.models import Document, Role
from corpus.projects.projects import create_project
from corpus.text import schemes
from evaluation.releases.contents import ReleaseOptions
from evaluation.statistics import work
from tests import bulk
from tests.scenes import (
    add_rows,
    answer,
    field,
    interview,
    load,
    next_state,
    person,
    release_of,
    review,
    screen,
    set_process,
    states,
    words,
)

PAGE = "/projects/talks/work/"


def counted(project, period=None):
    people = work.by_person(project, period or Period())
    return {name: {key: n for key, n in asdict(done.counts).items() if n} for name, done in people.items()}


def timed(project, user, state, text, seconds, parent=None):
    return reviews.save_review(project, user, screen(state, parent), answer(text), seconds)


def test_a_sentence_counts_once_on_the_day_of_its_first_save_and_later_saves_add_time(project, reviewer, at):
    at("2026-03-30T08:00Z")
    first, second = add_rows(project, interview("a", 2))
    saved = timed(project, reviewer, first, "一。", 36)
    timed(project, reviewer, first, "一。", 36)  # sent twice
    timed(project, reviewer, second, "二。", 3600)  # left open over lunch
    at("2026-04-02T08:00Z")
    timed(project, reviewer, first, "改了。", 72, parent=saved)
    march, april = (work.by_person(project, Period(date(2026, m, 1), date(2026, m, 30)))["rui"] for m in (3, 4))
    assert (march.counts.reviews, march.counts.characters, march.seconds) == (2, 2 * len("嗯a第1句。"), 336)
    assert (april.counts, april.hours, len(april.days)) == (work.Counts(), 0.02, 1)


def test_nothing_that_happens_later_changes_what_was_counted(project, reviewer, senior, lead):
    rows = [{"document": name, "text": f"嗯那时候{name}家有三干斤粮食{n}。"} for name in "ab" for n in range(7)]
    sentences = add_rows(project, rows)
    for state in sentences:
        timed(project, reviewer, state, state.sentence.spoken_text[1:], 10)
    before = work.by_person(project, Period())["rui"]
    overruled, typo, split, excluded, sensitive, replaced, reopened, *_withdrawn = sentences
    adjudication.rule(project, senior, screen(overruled), answer("不对。"))
    fixed = sentence_repairs.correct_or_split(project, lead, typo.pk, "嗯那时候a家有三千斤粮食1。", "")
    sentence_repairs.correct_or_split(project, lead, fixed.pk, "嗯那时候a家有三千斤粮石1。", "")
    assert Repair.objects.filter(kept_answers=True).count() == 2
    sentence_repairs.correct_or_split(project, lead, split.pk, "嗯那时候。\na家有三干斤粮食2。", "")
    exclusions.exclude(project, senior, excluded.pk, "incomplete")
    exclusions.exclude(project, senior, sensitive.pk, "sensitive")
    bulk.act(project, lead, [replaced], "replace", find="粮食", replacement="稻谷")
    bulk.act(project, lead, [reopened], "reopen")
    metadata.describe(Document.objects.get(name="b"), {"consent": "withdrawn"})
    lead_actions.remove_member(project.members.get(user=reviewer))
    assert work.by_person(project, Period())["rui"] == before and before.counts.reviews == 14
    assert counted(project)["sen"] == {"rulings": 1, "exclusions": 2} and "lea" not in counted(project)


def test_a_save_after_the_fix_of_a_typo_is_no_new_review_but_the_parts_of_a_split_are(project, reviewer, lead):
    (state,) = add_rows(project, [{"text": "嗯那时候家里有三干斤粮食。"}])
    review(project, reviewer, state, "那时候家里有三干斤粮食。")
    sentence_repairs.correct_or_split(project, lead, state.pk, "嗯那时候家里有三千斤粮食。", "")
    (fixed,) = states(project)
    review(project, reviewer, fixed, "当时家里有三千斤粮食。", parent=fixed.final)
    assert counted(project) == {"rui": {"reviews": 1, "characters": 13}}
    sentence_repairs.correct_or_split(project, lead, fixed.pk, "嗯那时候。\n家里有三千斤粮食。", "")
    for part in states(project):
        review(project, reviewer, part, "好。")
    assert counted(project)["rui"]["reviews"] == 3


def test_a_review_after_reopening_has_a_column_of_its_own(project, reviewer, lead, signed_in):
    (state,) = add_rows(project, [{"text": "嗯那时候家里有三干斤粮食。"}])
    client = signed_in(reviewer)
    for start in ("当时", "那时", "从前"):
        for page, end in (("review/", "。"), (f"review/{state.pk}/", "！")):
            ticket = field(client.get(f"/projects/talks/{page}"), "ticket")
            client.post(
                "/projects/talks/review/save/", {"ticket": ticket, "written_text": f"{start}家里有三干斤粮食{end}"}
            )
        assert lead_actions.reopen(project, lead, [state.sentence.document_id]) == 1
    sentence_repairs.correct_or_split(project, lead, state.pk, "嗯那时候家里有三千斤粮食。", "")
    assert Repair.objects.get().kept_answers and state.sentence.annotations.count() == 6
    assert counted(project) == {"rui": {"reviews": 1, "characters": 13, "reviews_again": 2}}


def test_each_kind_of_work_has_its_column_and_work_in_bulk_has_none(project, reviewer, colleague, senior, lead):
    set_process(project, second_round=100)
    checked, flagged, excluded, *others = add_rows(project, interview("a", 5))
    next_state(project, reviewer)
    saved = review(project, reviewer, checked, "一。")
    second_round.save(project, colleague, reviews.Ticket(checked.pk, parent_id=saved.pk), [True] * 3, answer("一。"))
    for _again in range(2):
        discussion.raise_flag(project, reviewer, screen(flagged), "拿不准")
        discussion.withdraw_flag(project, reviewer, flagged.pk)
    ruling = None
    for text in ("裁。", "又裁。"):
        adjudication.rule(project, senior, screen(flagged, ruling), answer(text))
        ruling = Annotation.unfiltered.latest("pk")
    Gold.objects.create(sentence_id=flagged.pk, chosen_by=senior)
    gold.save_practice(project, colleague, reviews.Ticket(flagged.pk), answer("试。"), 9, spot=True)
    exclusions.exclude(project, reviewer, excluded.pk, "incomplete")
    sentence_repairs.correct_or_split(project, lead, excluded.pk, "嗯a第。\n3句。", "")
    bulk.act(project, lead, others[:1], "flag", flag_reason="other", comment="看看")
    bulk.act(project, lead, others[1:], "exclude", exclusion_reason="filler")
    assert counted(project) == {
        "kai": {"second_rounds": 1, "spot_checks": 1},
        "rui": {"reviews": 1, "characters": 6, "flags": 1, "exclusions": 1},
        "sen": {"rulings": 1},
    }


def test_imported_work_counts_for_nobody_nor_does_another_projects(project, reviewer):
    (state,) = add_rows(project, interview("a", 1))
    review(project, reviewer, state, "一。")
    add_rows(project, [row | {"annotator": "rui"} for row in interview("b", 2)])
    other = create_project("other", schemes.shipped("coas2w"))
    release = release_of(project, options=ReleaseOptions(["full"]))
    load(other, {"full.jsonl": (release.folder / "full.jsonl").read_bytes()})
    assert Annotation.unfiltered.filter(sentence__document__project=other, kind="review").count() == 3
    assert (counted(project), counted(other)) == ({"rui": {"reviews": 1, "characters": 6}}, {})


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "America/New_York", "Asia/Kathmandu"])
def test_periods_side_by_side_count_each_review_once_on_its_local_day(project, reviewer, at, zone):
    at("2026-03-01T00:00Z")
    dice, expected = random.Random(zone), Counter()
    days = [date(2026, 3, 6) + timedelta(days=n) for n in range(5)]  # New York's clocks change on the 8th
    for state in add_rows(project, interview("a", 16)):
        day = dice.choice(days[1:])
        midnight = Period(day, day, ZoneInfo(zone)).start
        is_before = dice.random() < 0.5
        saved = review(project, reviewer, state, "好。")
        Annotation.unfiltered.filter(pk=saved.pk).update(created_at=midnight - timedelta(microseconds=is_before))
        expected[day - timedelta(days=is_before)] += 1
    for day in days:
        assert counted(project, Period(day, day, ZoneInfo(zone))).get("rui", {}).get("reviews", 0) == expected[day]
    assert work.by_person(project, Period(zone=ZoneInfo(zone)))["rui"].days == set(expected)


def test_the_page_the_download_and_the_command_agree_and_names_stay_text(project, reviewer, lead, signed_in, at):
    at("2026-03-31T17:00Z")  # April in Shanghai
    first, second = add_rows(project, interview("a", 2))
    timed(project, reviewer, first, "一。", 180)
    timed(project, person("-2+3", project, Role.REVIEWER), second, "二。", 90)
    lead_actions.remove_member(project.members.get(user=reviewer))
    client = signed_in(lead)
    client.cookies["time_zone"] = "Asia/Shanghai"
    page = client.get(PAGE)
    assert "2026-04-01 (Asia/Shanghai)" in words(page) and "can still grow" in words(page)
    assert "rui removed 1 6 0 0 0 0 0 0 1 0.05 In all 2 12 0 0 0 0 0 0 1 0.08" in words(page)
    assert "No work in this period" in words(client.get(PAGE, {"from": "2026-03-01", "to": "2026-03-31"}))
    link = "?from=2026-04-01&to=2026-04-01&zone=Asia%2FShanghai&format=csv"
    assert link.replace("&", "&amp;") in page.text
    download = signed_in(lead).get(PAGE + link)
    assert "talks-work_2026-04-01_2026-04-01.csv" in download["Content-Disposition"]
    text = download.content.decode("utf-8-sig")
    _header, odd, rui = csv.reader(io.StringIO(text))
    assert odd[0] == "'-2+3" and ",".join(rui) == "rui,1,6,0,0,0,0,0,0,1,0.05,2026-04-01,2026-04-01,Asia/Shanghai"

    def printed(form):
        out = io.StringIO()
        days = "--from 2026-04-01 --to 2026-04-01 --zone Asia/Shanghai"
        call_command("work", "talks", *days.split(), "--format", form, stdout=out)
        return out.getvalue()

    assert printed("csv") == text and "Active hours" in printed("text")
    assert json.loads(printed("json"))["people"][1].items() >= {"name": "rui", "active_hours": 0.05}.items()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"from": "2026-02-30"}, "is not a day"),
        ({"to": "9999-12-31"}, "is not a day"),
        ({"from": "2026-03-02", "to": "2026-03-01"}, "ends before it begins"),
        *(({"zone": zone}, "is not a time zone") for zone in ("Beijing", "Asia", "../UTC", "UTC\0", "北京")),
    ],
)
def test_a_bad_period_is_refused_with_no_table(project, lead, signed_in, query, message):
    response = signed_in(lead).get(PAGE, query | {"format": "csv"})
    assert response.status_code == 400 and message in words(response) and "<table" not in response.text
