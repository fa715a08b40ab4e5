"""Seeded runs of what a team can do. States and agreement follow the history, and nothing saved is lost."""

import contextlib
import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from django.utils import timezone

from annotation.answers import agree, answer_of
from annotation.bulk import sending_back
from annotation.documents import context_speakers, metadata
from annotation.models import Annotation, BulkAction, Gold, Repair
from annotation.repairing import find_replace, repairs, sentence_repairs
from annotation.repairing.changes import Change, as_edited
from annotation.reviewing import (
    adjudication,
    admission,
    backchannels,
    discussion,
    entry_requirement,
    entry_tests,
    exclusions,
    feedback,
    gold,
    lead_actions,
    queue,
    reviews,
    sampling,
    second_round,
    settlements,
    similar_finals,
)
from annotation.reviewing.explanations import Explanation
from annotation.sentences import dump, label_changes, progress
from corpus.base.errors import Refusal
from corpus.projects.projects import rename
from corpus.text.characters import content
from corpus.text.records import AppliedLabel
from corpus.text.sentence_times import Times
from evaluation import archiving
from evaluation.agreement import reviewer_stats
from evaluation.agreement.ratings import items_of
from evaluation.dashboards import home, project_states
from llm_jobs.recognisers import registry
from llm_jobs.recordings import attaching
from llm_jobs.speech import timing_job
from tests import bulk
from tests.films import wav
from tests.scenes import add_rows, answer, draft, finish, fresh, interview, set_process, states, work

NEVER = datetime.min.replace(tzinfo=UTC)


def status_from_history(state, scheme):
    """Worked out afresh from the rows that record what people did."""
    sentence = state.sentence
    rows = [
        (row, answer_of(row, scheme))
        for row in sentence.annotations.filter(pk__gt=state.set_aside_up_to, undone_at=None).order_by("pk")
    ]
    last = {row.author_id: given for row, given in rows if row.kind == "review"}
    rulings, checks = ([entry for entry in rows if entry[0].kind == kind] for kind in ("verdict", "check"))
    flag = sentence.flags.filter(closed_at=None).first()
    passed = set(state.review_passes.values_list("user", flat=True))
    assert set(last) <= passed <= set(last) | set(flag.comments.values_list("author", flat=True) if flag else [])
    rivals = [*last.values(), *(given for row, given in checks[-1:] if not all(row.questions))]
    if sentence.exclusions.filter(lifted_at=None).exists():
        return "excluded", None
    if not rulings and len(passed) < state.wanted:
        return "open", None
    if flag:
        return "flagged", None
    if rulings:
        return "final", rulings[-1][1].written_text
    settlement = sentence.settlements.filter(sampled=False, recalled_at=None).order_by("pk").last()
    review_ids = [row.pk for row, _given in rows if row.kind == "review"]
    if settlement and settlement.last_review_id == review_ids[-1] and len(rivals) == len(last):
        assert len({(content(given.written_text), given.labels) for given in rivals}) == 1
        rivals = [answer_of(settlement.chosen, scheme)]
    if len({(given.written_text, frozenset(applied.code for applied in given.labels)) for given in rivals}) > 1:
        return "disputed", None
    if state.second_round and not any(agree(given, rivals[0]) for _row, given in checks):
        return "checking", None
    return "final", rivals[0].written_text


def ratings_from_history(project, last_revealed):
    """By sentence and person, the last independent review that was saved before the sentence was last unveiled."""
    found = {}
    for state in states(project):
        rows = state.sentence.annotations.filter(kind="review", independent=True).order_by("pk")
        peers_revealed = [row for row in rows if row.created_at <= last_revealed.get(state.pk, NEVER)]
        last = {row.author.username: answer_of(row, project.scheme) for row in peers_revealed}
        if len(last) > 1 and state.status != "excluded":
            found[state.pk] = last
    return found


def note_revealed(project, last_revealed):
    for repair in Repair.objects.filter(kept_answers=True).order_by("pk"):
        last_revealed.setdefault(repair.new.get().pk, last_revealed.get(repair.old.get().pk, NEVER))
    last_revealed |= {state.pk: timezone.now() for state in states(project) if state.peers_revealed}


def change_sample(project, documents, size):
    """Ends the sample if the size is None."""
    stamp = sampling.current(project, documents).stamp
    if size is None:
        sampling.end(project, documents, stamp)
    else:
        sampling.draw(project, documents, sampling.SampleDesign(size), stamp)


def replace_everywhere(project, lead, substitution):
    found = find_replace.search(project, None, substitution).sentences
    hits = [(item.sentence.pk, offset) for item in found for offset in item.offsets]
    shown_work = [find_replace.work_stamp(item.sent_back) for item in found if item.sent_back]
    assert find_replace.replace_hits(project, lead, substitution, hits, shown_work).hits == len(hits)


def switch_subject_only(project):
    subject_only = not context_speakers.reviews_only_the_subject(project)
    set_process(project, subject_only=subject_only)
    for state in states(project):
        if state.sentence.role == "interviewer" and subject_only:
            assert state.status == "excluded"
        else:
            assert not (state.exclusion and state.exclusion.reason == "context_only")


def review_alike(project, state, users):
    """Reviews that differ only in their last mark."""
    for user, mark in zip(users, "。！", strict=True):
        own = state.sentence.annotations.filter(pk__gt=state.set_aside_up_to, kind="review", author=user).last()
        given = answer(state.sentence.spoken_text.rstrip("。") + mark)
        reviews.save_review(project, user, reviews.Ticket(state.pk, None, own and own.pk), given)


def switch_settling(project, on):
    set_process(project, settle_by_rule=on)
    settlements.settle_waiting(project)


def accept_all(project, lead, state, ticket):
    rows = list(state.sentence.annotations.filter(pk__gt=state.set_aside_up_to, kind="review"))
    if len(rows) > 1:
        first, *others = rows
        given = answer_of(first, project.scheme)
        adjudication.rule(project, lead, ticket, given, alternative_ids=[row.pk for row in others])
        references = [set(row["final"]["references"]) for row in dump.rows(project) if row["final"]]
        assert {row.written_text for row in rows} in references


def send_back_like(project, senior):
    """What goes against a ruling, and one more final, twice. Returns the action."""
    finals = {state.pk: state.final for state in states(project) if state.final}
    ruled_id = next((pk for pk, final in finals.items() if final.kind == "verdict"), None)
    if ruled_id is None:
        return None
    ruling = finals.pop(ruled_id)
    groups = similar_finals.of_ruling(project, ruling.sentence.state)
    shown = {match.sentence_id: match.final_id for group in groups for match in group.matches}
    shown |= {pk: final.pk for pk, final in list(finals.items())[:1]}
    counts = [sending_back.send_back(project, senior, ruled_id, ruling.pk, shown, "同此例") for _press in range(2)]
    assert counts == [len(shown.keys() - gold_answers().keys()), 0]
    return BulkAction.objects.order_by("pk").last() if counts[0] else None


def send_back_and_undo(project, senior):
    before = [(state.status, state.final_id) for state in states(project)]
    if action := send_back_like(project, senior):
        sending_back.undo(action, senior)
    assert [(state.status, state.final_id) for state in states(project)] == before


def face_entry_test(project, user, lead, given):
    """Whoever is held back gets no work, and takes the test as far as the gold goes. Then it is turned off again."""
    set_process(project, entry_test=True, test_size=3)
    try:
        if not admission.may_work(project, user):
            assert queue.next_task(project, user) is None
            assert user in [candidate.member.user for candidate in entry_requirement.candidates(project, True)]
            entry_tests.start(project, user, 10**9)
            while (standing := admission.standing_of(project, user)).stage == "testing":
                entry_tests.save(project, user, reviews.Ticket(entry_tests.next_sentence_id(standing)), given, None)
            entry_requirement.admit(project, lead, user, 10**9)
            assert admission.may_work(project, user)
        else:
            entry_requirement.require_again(project, user, 10**9)
    finally:
        set_process(project, entry_test=False)


def check_own_record(project, user):
    """The person's figures are the lead's, and their list has the reviews that those count as overturned."""
    row = next((row for row in reviewer_stats.reviewers(project) if row["id"] == user.pk), None)
    assert reviewer_stats.of_person(project, user) == row
    items = feedback.of_person(project, user)
    by_id = {state.pk: state for state in states(project)}
    assert all(by_id[item.sentence_id].final for item in items if item.other_id)
    if row and not user.annotations.filter(kind="check").exists():
        overturned = round((row["overturned"] or 0) * row["overturned_n"])
        assert sum(item.fate == "overruled" for item in items) == overturned


def archive_and_bring_back(project, user, state):
    """In between, nobody holds or gets work, and a sentence can still be withheld."""
    archiving.archive(project)
    try:
        assert queue.next_task(project, user) is None and not queue.people_at_work(project)
        exclusions.exclude(project, user, state.pk, "sensitive")
    finally:
        archiving.bring_back(project)


def check_project_list(project, user):
    """Its one query gives the figures of the Overview."""
    (listed,) = project_states.of_user(user)
    counts = progress.of_project(project)
    assert (listed.finals, listed.total) == (counts.counts["final"], counts.of_sample.total)
    waiting = home.waiting_for(project, user, listed.role)
    expected = {
        "review": waiting.backlog.to_review,
        "check": waiting.backlog.to_check,
        "adjudicate": waiting.disputes,
        "discussion": waiting.unread_discussions,
    }
    figures = {item.url_name: int(item.figure) for item in listed.waiting if item.figure}
    assert figures == {page: count for page, count in expected.items() if count}


def choices_in_bulk(dice, project, user):
    old, new = dice.sample(project.scheme.leaves[:3], 2)
    return {
        "exclude": {"exclusion_reason": dice.choice(["filler", "sensitive"])},
        "reopen": {},
        "assign": {"assignee": user.pk},
        "flag": {"comment": "一起看看"},
        "relabel": {"old_label": dice.choice([old.id, ""]), "new_label": new.id},
        "replace": {"find": "(.)$", "replacement": r"\1啦", "is_regex": "on"},
    }


def standing_of(project):
    """What undoing has to put back."""
    fields = ("status", "final_id", "flag_id", "exclusion_id", "passes")
    references = [row["final"] and row["final"]["references"] for row in dump.rows(project)]
    return [[getattr(state, name) for name in fields] for state in states(project)], references


def act_in_bulk(dice, project, lead, user):
    """Two actions are undone at once, and a third is left for later steps to meet."""
    choices = choices_in_bulk(dice, project, user)
    chosen = [state for state in states(project) if dice.random() < 0.6]
    for kind in dice.sample(list(choices), 2):
        before = standing_of(project)
        bulk.undo(bulk.act(project, lead, chosen, kind, **choices[kind]), lead)
        assert standing_of(project) == before, kind
    kind = dice.choice([*choices, "relabel", "replace"])
    bulk.act(project, lead, chosen[:3], kind, **choices[kind])


def undo_in_bulk(dice, project, lead):
    if applied := list(project.bulk_actions.filter(stage="applied").order_by("pk")):
        bulk.undo(dice.choice(applied), lead)


def edit_transcript(dice, project, lead, document, step):
    """Several changes in one save, which sends back exactly what it said that it would."""
    sentences = [state.sentence for state in states(project) if state.sentence.document_id == document.pk]
    changes = []
    for sentence in sentences:
        old = as_edited(sentence)
        options = [
            [replace(old, text=dice.choice("千干于") + old.text[1:])],
            [old, replace(old, text=f"添的{step}")],
            [replace(old, speaker=dice.choice(["", "采访者"]))],
            [replace(old, times=Times(step, step + 900))],
        ]
        if dice.random() < 0.5:
            changes.append(Change((sentence.pk,), tuple(dice.choice(options))))
    announced = repairs.would_send_back(project, document, changes)
    ids = [sent.sentence_id for sent in announced]
    assert repairs.apply(project, lead, document, changes, may_send_back=ids).sent_back == announced


def time_sentences(dice, document):
    """With one of two recordings, and a recogniser's answer that is stored already, so that no call is made."""
    registry.add("speech", {"base_url": "http://127.0.0.1:1/v1", "model": "stored"}, overwrite=True)
    attaching.attach(document, "a.wav", [wav(dice.choice([1, 2]))])
    if job := timing_job.start(document, None):
        heard = "".join(
            document.sentences.filter(retired=False).order_by("position").values_list("spoken_text", flat=True)
        )
        job.cuts.create(
            start_ms=0,
            end_ms=900,
            channel=0,
            recogniser="stored",
            lines=[{"start_ms": 0, "end_ms": 900, "text": heard}],
        )
        assert finish(job).state == "done"


def actions_of(dice, project, user, senior, lead, step):
    state, (label, other) = dice.choice(states(project)), dice.sample(project.scheme.leaves, 2)
    spoken, documents = state.sentence.spoken_text, [state.sentence.document_id]
    applied = AppliedLabel(dice.choice(project.scheme.leaves[:2]).code, note=f"备注{step}号")
    given = answer(dice.choice(["甲", "甲", spoken, f"第{step}种改法"]), applied)
    own, ruled, reviewed = (
        reviews.Ticket(state.pk, None, row and row.pk, flag_id=fresh(state).flag_id)
        for filters in ({"kind": "review", "author": user}, {"kind": "verdict"}, {"kind": "review"})
        for row in [state.sentence.annotations.filter(pk__gt=state.set_aside_up_to, undone_at=None, **filters).last()]
    )
    renamed = {name: getattr(label, name) for name in label_changes.FIELDS} | {"code": f"c{step}"}
    return [
        *[(work, project, user, lambda state: given, 1)] * 12,
        (reviews.save_review, project, user, own, given),
        (adjudication.rule, project, lead, ruled, given, f"理由{step}"),
        (second_round.save, project, user, reviewed, [dice.random() < 0.6] * 3, given),
        (discussion.raise_flag, project, user, reviews.Ticket(state.pk), "？"),
        (discussion.withdraw_flag, project, senior, state.pk),
        (exclusions.exclude, project, user, state.pk, dice.choice(["filler", "sensitive"])),
        *[(exclusions.bring_back, project, senior, state.pk)] * 3,
        (sentence_repairs.correct_or_split, project, user, state.pk, dice.choice("千干于") + spoken[1:], ""),
        (
            sentence_repairs.correct_or_split,
            project,
            user,
            state.pk,
            dice.choice([f"改了{step}回", f"{spoken}\n添的{step}", f"{spoken}\n嗯。"]),
            "",
        ),
        (sentence_repairs.merge, project, user, state.pk, True),
        (label_changes.save, project, label.id, renamed),
        *[(label_changes.merge, project, label.id, other.id)] * (len(project.scheme.leaves) > 2),
        *[(gold.choose, project, senior, state.pk, Explanation(""))] * 2,
        (dice.choice([lead_actions.add_overlap, lead_actions.waive]), project, documents),
        (lead_actions.reopen, project, lead, documents),
        (gold.remove, project, state.pk, Explanation("")),
        (draft, project, "rules", dice.random() < 0.5),
        (queue.hand_back, project, user),
        (replace_everywhere, project, lead, find_replace.Substitution(dice.choice("号句"), "号句")),
        (change_sample, project, documents, dice.choice([None, 1, 2])),
        dice.choice(
            [
                (backchannels.set_aside, project, documents, ["嗯"], [], 10**9),
                (backchannels.take_back, project, documents, 10**9),
            ]
        ),
        (time_sentences, dice, state.sentence.document),
        (switch_subject_only, project),
        dice.choice([(rename, project, f"talks {step}"), (archive_and_bring_back, project, user, state)]),
        *[(review_alike, project, state, [user, senior])] * 3,
        dice.choice([(switch_settling, project, dice.random() < 0.7), (settlements.recall, project, lead, 10**9)]),
        (accept_all, project, lead, state, ruled),
        (dice.choice([send_back_like, send_back_and_undo]), project, senior),
        (face_entry_test, project, user, lead, given),
        *[(act_in_bulk, dice, project, lead, user), (undo_in_bulk, dice, project, lead)] * 2,
        (metadata.mark_proofread, state.sentence.document, step % 2 == 0),
        (edit_transcript, dice, project, lead, state.sentence.document, step),
    ]


def gold_answers():
    return dict(Gold.objects.values_list("pk", "sentence__state__final"))


@pytest.mark.parametrize("seed", range(6))
def test_random_actions_keep_states_and_agreement_true_and_lose_nothing(
    project, reviewer, colleague, senior, lead, signed_in, seed
):
    dice, team, last_revealed = random.Random(seed), [reviewer, colleague, senior, lead], {}
    set_process(project, overlap=70, second_round=50)
    first, *rest = [row for n in range(3) for row in interview(f"d{n}号", 2)]
    add_rows(project, [first | {"role": "interviewer"}, *rest])
    saved, rated = set(), 0
    for step in range(110):
        action, *arguments = dice.choice(actions_of(dice, project, dice.choice(team), senior, lead, step))
        gold_before = gold_answers()
        with contextlib.suppress(Refusal):
            action(*arguments)
        vars(project).pop("scheme", None)
        for state in states(project):
            expected = status_from_history(state, project.scheme)
            assert (state.status, state.final and state.final.written_text) == expected
            assert state.passes == state.review_passes.count()
            if state.final and state.final.alternatives:
                assert set(state.final.alternatives) <= {row.pk for row in state.sentence.annotations.all()}
        changed = {pk for pk, final in gold_answers().items() if final and gold_before.get(pk) not in (None, final)}
        assert action in (adjudication.rule, accept_all) or not changed
        note_revealed(project, last_revealed)
        ratings = {item.id: {one.rater: one.answer for one in item.ratings} for item in items_of(project)}
        assert ratings == ratings_from_history(project, last_revealed)
        rated += len(ratings)
        if step % 3 == 0:
            check_project_list(project, team[step % len(team)])
        if step % 10 == 9:
            check_own_record(project, team[step // 10 % len(team)])
        by_people = Annotation.unfiltered.exclude(kind__in=["draft", "practice", "variant"]).exclude(labels=None)
        for text, note, label in by_people.values_list("written_text", "labels__note", "labels__label"):
            saved.add((text[1:], note, label))  # the fix of a typo may change its first character

    # A sentence that was excluded before its reviews were in hides them, as one that is open does.
    while excluded := [state for state in states(project) if state.exclusion_id]:
        exclusions.bring_back(project, senior, excluded[0].pk)
    lead_actions.assign(project, [state.sentence.document_id for state in states(project)], None)
    # No sentence waits for ever: once waived, whatever is open is offered to someone.
    for _round in range(2):  # a run that nobody had taken gets its overlap in the first
        lead_actions.waive(project, [state.sentence.document_id for state in states(project)])
        for user in team:
            queue.hand_back(project, user)
        work(project, reviewer, lambda state: answer("一样的。"))
    assert "open" not in {state.status for state in states(project)}

    client = signed_in(lead)
    pages = [client.get(f"/projects/talks/sentences/{state.pk}/") for state in states(project)]
    shown = [event.answer for page in pages for event in page.context["events"] if event.kind == "annotation"]
    reachable = {(one.written_text[1:], applied.note, applied.code) for one in shown for applied in one.labels}
    # Of two labels that have been merged, the one without a note is shown as part of the other.
    reachable |= {(text, "", code) for text, _note, code in reachable}
    assert rated and saved
    assert {(text, note, project.scheme.by_id[label].code) for text, note, label in saved} <= reachable
