"""The full format: out, into an empty project, and out again."""

import json
from contextlib import suppress
from itertools import count

import pytest
from django.core.exceptions import PermissionDenied
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.documents import metadata
from annotation.models import Annotation
from annotation.reviewing import adjudication, discussion, exclusions, gold, lead_actions
from annotation.reviewing.explanations import Explanation
from annotation.sentences import label_changes
from annotation.sentences import states as state_rows
from corpus.base.errors import Refusal
from corpus.models import Document
from corpus.projects.projects import create_project
from corpus.text import schemes
from corpus.text.records import Answer, AppliedLabel
from evaluation.releases import withholding
from evaluation.releases.contents import ReleaseOptions
from tests.scenes import add_rows, answer, fresh, interview, load, release_of, review, screen, states, work

NUMBERS = count()
TEXT = st.text('嗯那个好𠮷😀=<&"\\\n\u2028\u3000 a1', min_size=1, max_size=8).filter(str.strip)
ROW = st.fixed_dictionaries(
    {"spoken_text": TEXT},
    optional={
        "id": st.sampled_from([7, "7", "a-007"]),
        "document": st.sampled_from([1, "访谈", "b"]),
        "speaker": TEXT,
        "context": TEXT,
        "written_text": TEXT,
        "start_ms": st.integers(0, 10**6),
        "split": st.sampled_from(["train", "test"]),
        "备注": st.recursive(
            st.none() | st.integers(0, 9) | TEXT, lambda inner: st.lists(inner, max_size=2), max_leaves=3
        ),
    },
)
ACTIONS = [
    "review",
    "review",
    "review",
    "flag",
    "withdraw",
    "rule",
    "exclude",
    "bring back",
    "overlap",
    "reopen",
    "gold",
]
STEP = st.tuples(st.sampled_from(ACTIONS), st.integers(0, 3), st.integers(0, 1), TEXT, st.integers(0, 1))


def full(project, **options):
    return (release_of(project, options=ReleaseOptions(["full"], **options)).folder / "full.jsonl").read_bytes()


def empty_project(scheme="coas2w"):
    return create_project(f"p{next(NUMBERS)}", schemes.shipped(scheme))


def imported(data, project=None):
    (report,) = load(project := project or empty_project(), {"full.jsonl": data})
    assert report.status == "new", report.message
    return project


def stored(project):
    """What the database holds, read without the format's own code."""
    return [
        (
            (s := state.sentence).document.name,
            s.document.about,
            s.spoken_text,
            s.speaker,
            s.start_ms,
            s.imported_fields,
            s.split,
            state.status,
            state.passes,
            state.wanted,
            state.final and state.final.created_at,
            state.draft and state.draft.written_text,
            [
                (
                    row.kind,
                    str(row.author),
                    row.created_at,
                    row.outcome,
                    row.independent,
                    row.pk > state.set_aside_up_to,
                    row.parent and row.parent.created_at,
                    row.alerts.count(),
                    given,
                    [applied.note for applied in given.labels],
                )
                for row, given in state_rows.history_of(state.pk, project.scheme)
            ],
            [
                (str(f.raised_by), f.closed_at, list(f.comments.values_list("author", "text")))
                for f in s.flags.order_by("pk")
            ],
            list(s.exclusions.order_by("pk").values_list("reason", "author", "lifted_at")),
            s.reopenings.count(),
            hasattr(s, "gold"),
        )
        for state in states(project)
    ]


def act(project, people, senior, step):
    action, index, who, text, end = step
    sentences = states(project)
    state, user = sentences[index % len(sentences)], people[who]
    given, documents = Answer(text, (AppliedLabel("filler", 0, end, text),)), [state.sentence.document_id]
    last = Annotation.unfiltered.filter(sentence=state.pk, author=user, kind="review").last()
    {
        "review": lambda: review(project, user, state, text, *given.labels, parent=last),
        "flag": lambda: discussion.raise_flag(project, user, screen(state), text, given),
        "withdraw": lambda: discussion.withdraw_flag(project, senior, state.pk),
        "rule": lambda: adjudication.rule(project, senior, screen(state), given, text),
        "exclude": lambda: exclusions.exclude(project, senior, state.pk, "too_short"),
        "bring back": lambda: exclusions.bring_back(project, senior, state.pk),
        "overlap": lambda: lead_actions.add_overlap(project, documents),
        "reopen": lambda: lead_actions.reopen(project, senior, documents),
        "gold": lambda: gold.choose(project, senior, state.pk, Explanation(text)),
    }[action]()


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(rows=st.lists(ROW, min_size=1, max_size=4), steps=st.lists(STEP, max_size=12), as_final=st.booleans())
def test_nothing_is_lost(reviewer, colleague, admin, rows, steps, as_final):
    project = empty_project("cs2w")
    add_rows(project, rows, as_final=as_final)
    for step in steps:
        with suppress(Refusal, PermissionDenied):
            act(project, (reviewer, colleague), admin, step)
    first = full(project, real_names=True)
    again = imported(first)
    assert stored(again) == stored(project)
    assert full(again, real_names=True) == first


def test_ids_details_renamed_labels_and_both_reviews_come_back_under_pseudonyms(project, reviewer, colleague):
    row = {"id": "a-007", "document": "访谈", "speaker": "甲", "context": "前。嗯好", "spoken_text": "嗯好"}
    (state,) = add_rows(project, [row])
    metadata.describe(Document.objects.get(), {"age": "82", "topics": "家庭", "licence": "CC BY 4.0"})
    label_changes.save(project, project.labels.get(code="4").pk, {"code": "4", "name_zh": "赘余"})
    del project.scheme
    for user in (reviewer, colleague):
        review(project, user, state, "好。", 4)
    discussion.raise_flag(project, reviewer, screen(state), "@kai 你看呢")
    first = full(project)
    (line,) = map(json.loads, first.splitlines())
    authors = [one["author"] for one in line["history"]["judgements"]]
    assert (line["id"], line["speaker"], line["document"]["about"]["age"], len(set(authors))) == ("a-007", "甲", 82, 2)
    assert b"rui" not in first and line["history"]["threads"][0]["comments"][0]["text"] == f"@{authors[1]} 你看呢"
    again = imported(first)
    assert again.scheme.by_code["4"].name_zh == "赘余" and states(again)[0].status == "flagged"
    assert full(again) == first


def test_work_goes_on_where_it_stood(project, reviewer, colleague):
    one, _two = add_rows(project, interview("a", 2))
    lead_actions.add_overlap(project, [one.sentence.document_id])
    review(project, reviewer, one, "一。")
    again = imported(full(project, real_names=True))
    assert len(work(again, reviewer, lambda state: answer("一。"))) == 1
    assert len(work(again, colleague, lambda state: answer("一。"))) == 2
    assert [state.status for state in states(again)] == ["final", "final"]


def test_hidden_reviews_never_reach_a_page_in_the_full_format(project, reviewer, admin, signed_in):
    one, _two = add_rows(project, interview("a", 2))
    lead_actions.add_overlap(project, [one.sentence.document_id])
    review(project, reviewer, one, "还不能给人看。")
    assert "不能给人看".encode() not in full(project, hide_peers=True)
    whole = release_of(project, options=ReleaseOptions(["full"]))
    assert not withholding.reason(whole) and fresh(one).peers_hidden
    assert signed_in(admin).get(f"/projects/talks/export/{whole.pk}/full.jsonl").status_code == 403


def test_a_sensitive_sentence_keeps_its_place_and_no_word(project, senior):
    rows = [{"document": "a", "text": text, "ref": text, "context": "前秘密后"} for text in ("前", "秘密", "后")]
    exclusions.exclude(project, senior, add_rows(project, rows, as_final=True)[1].pk, "sensitive")
    first = full(project)
    assert "秘密".encode() not in first and full(imported(first)) == first


def test_a_project_does_not_take_its_own_export_twice_or_other_labels(project, span_project):
    add_rows(project, interview("a", 2), as_final=True)
    add_rows(span_project, interview("b", 1, drafted=False))
    data = full(project)
    assert load(project, {"full.jsonl": data})[0].status == "duplicate"
    assert "no label “4 成分冗余”" in load(span_project, {"full.jsonl": data})[0].message


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"chengwen": 1', '"chengwen": 2', "version"),
        ('"kind": "verdict"', '"kind": "guess"', "history.judgements.0.kind"),
        ('"drafter": "import"', '"drafter": ""', "contradicts"),
        ('"parent": null', '"parent": 5', "contradicts"),
        ('"written_text": "a第1句。", "error_type"', '"written_text": "手改的", "error_type"', "contradicts"),
    ],
)
def test_an_edited_file_is_refused_with_its_line(project, old, new, message):
    add_rows(project, interview("a", 1), as_final=True)
    again = empty_project()
    (report,) = load(again, {"full.jsonl": full(project).replace(old.encode(), new.encode())})
    assert report.message.startswith("Line 1:") and message in report.message and not states(again)
