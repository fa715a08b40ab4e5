import shutil
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from annotation.documents import metadata
from annotation.repairing import repairs, sentence_repairs
from annotation.repairing.changes import Change
from annotation.reviewing import adjudication, discussion, exclusions, lead_actions
from annotation.sentences import label_changes
from corpus.models import Document, Project, Sentence
from corpus.text.records import Answer
from evaluation.dashboards.figures import PENDING_CHANGES
from evaluation.erasure import erasing
from evaluation.models import Release
from evaluation.models.releases import FROZEN_FILE
from evaluation.releases.changes import comparing, finding
from evaluation.releases.changes.comparing import Correspondence, ReleasedRecord
from evaluation.releases.contents import ReleaseOptions
from tests.scenes import add_rows, answer, fresh, release_of, screen, states, watch, words, work

EXPORT = "/projects/talks/export/"
SECRET = "那年冬天我把粮票藏在灶台底下"


def rows(name, size=6, **more):
    return [
        {
            "document": name,
            "text": f"嗯{name}讲起{name}的第{n}件{name}旧事。",
            "ref": f"{name}讲起{name}的第{n}件{name}旧事。",
        }
        | {"labels": [4], **more}
        for n in range(size)
    ]


@pytest.fixture
def first(project):
    add_rows(project, [row for name in "甲乙丙丁戊" for row in rows(name)], as_final=True)
    return release_of(project)


def again(project, **order):
    return release_of(Project.objects.get(pk=project.pk), **order)


def rule(project, user, state, text, *codes):
    adjudication.rule(project, user, screen(state, fresh(state).final), answer(text, *codes))


def document(name):
    return Document.objects.get(name=name)


def page(client, release, query=""):
    response = client.get(f"{EXPORT}changes/{release.pk}/{query}")
    assert response.status_code == 200
    return words(response)


def test_each_kind_of_change_is_foreseen_then_counted_and_shown(project, first, admin, signed_in):
    now = states(project)
    rule(project, admin, now[0], "甲说起一件往事。", 4)
    rule(project, admin, now[1], "甲讲起甲的第1件甲旧事。", 1, 4)
    exclusions.exclude(project, admin, now[2].pk, "incomplete")
    discussion.raise_flag(project, admin, screen(now[3]), "再看看")
    sentence_repairs.correct_or_split(project, admin, now[4].pk, "嗯甲讲起甲的第4件甲故事。", "")
    sentence_repairs.correct_or_split(project, admin, now[5].pk, "嗯甲讲起甲的。\n第5件甲旧事。", "")
    repairs.apply(project, admin, document("丙"), [Change((now[12].pk,), ())])
    lead_actions.reopen(project, admin, [document("乙").pk])
    add_rows(project, rows("己", 4), as_final=True)
    client = signed_in(admin)

    splits_before = list(Sentence.unfiltered.order_by("pk").values_list("split", flat=True))
    foreseen = finding.pending(project)
    assert "Since v1 Sentences added 4 Sentences removed 10" in words(client.get(f"{EXPORT}changes/?counts"))
    assert "Now · not split yet" in words(client.get(f"{EXPORT}changes/"))
    assert list(Sentence.unfiltered.order_by("pk").values_list("split", flat=True)) == splits_before

    second = again(project)
    counts = {"added": 4, "removed": 10, "rewritten": 2, "relabelled": 1, "repaired": 1}
    reasons = {"reopened": 6, "excluded:incomplete": 1, "flagged": 1, "repaired": 1, "deleted": 1}
    assert (foreseen.counts, foreseen.removal_counts) == (counts, reasons)
    assert second.report["changes"] == {
        "since": first.pk,
        "sentences": counts | {"moved": 0, "masked": 0},
        "removed_because": reasons,
        "documents": {"added": 1, "removed": 1},
    }
    assert "Labels changed 1 Transcript corrected 1 Documents added 1" in words(client.get(EXPORT))
    shown = page(client, second, "?kind=removed")
    assert "Sent back for review 6" in shown and "Documents removed 1 乙 6 records" in shown
    assert "往" in page(client, second, "?kind=rewritten")
    assert finding.pending(project).counts == {}

    exclusions.bring_back(project, admin, now[2].pk)  # the reason is that of the release's time
    assert finding.between(first, second).removal_counts == reasons


def test_other_options_and_the_moves_between_splits_are_named(project, first, admin, signed_in):
    second = again(project, options=ReleaseOptions(["coas2w", "m2"]), ratio="2:8", afresh=True)
    changes = finding.between(first, second)
    assert set(changes.counts) == {"moved"} and changes.counts["moved"] == sum(count for *_, count in changes.moves)
    gained = sum(count if new == "test" else -count for _old, new, count in changes.moves)
    assert gained == second.report["records"]["test"] - first.report["records"]["test"] > 0
    client = signed_in(admin)
    assert "Ratio 8:2 → 2:8" in words(client.get(EXPORT))
    assert "Do not score a model" in page(client, second)


def test_a_split_by_sentence_and_a_divided_document_foresee_no_change(project):
    add_rows(project, rows("甲", 60), as_final=True)
    assert again(project).report["left_out"]["at_cut"] == 4 and finding.pending(project).counts == {}
    by_sentence = again(project, options=ReleaseOptions(by_sentence=True), ratio="1:1", seed=7)
    assert by_sentence.report["changes"]["sentences"]["added"] == 4 and finding.pending(project).counts == {}
    assert again(project, name="last").report["changes"]["removed_because"] == {"at_cut": 4}


def test_only_the_subject_is_a_reason(project):
    add_rows(project, rows("甲", speaker="问", role="interviewer") + rows("乙") + rows("丙"), as_final=True)
    again(project)
    limited = again(project, options=ReleaseOptions(subject_only=True))
    assert limited.report["changes"]["removed_because"] == {"not_subject": 6}


def test_placeholders_and_label_codes_that_only_changed_their_names_change_no_sentence(project, admin, signed_in):
    def introduction(name, person):
        return {"document": name, "text": f"嗯我叫{person}。", "ref": f"我叫{person}。", "labels": [4]}

    add_rows(project, [introduction("甲", "王秀兰"), introduction("乙", "李桂英")], as_final=True)
    first = again(project)
    lead_actions.reopen(project, admin, [document("甲").pk])
    metadata.describe(document("甲"), {"consent": "withdrawn"})
    label = project.scheme.by_code["4"]
    label_changes.save(project, label.id, {name: getattr(label, name) for name in label_changes.FIELDS} | {"code": "9"})
    second = again(project)
    assert (
        "[NAME_2]" in (first.folder / FROZEN_FILE).read_text()
        and "[NAME_2]" not in (second.folder / FROZEN_FILE).read_text()
    )
    assert finding.between(first, second).counts == {"removed": 1}
    assert "A label's code 4 → 9" in page(signed_in(admin), second)
    unmasked = again(project, options=ReleaseOptions(keep_personal=True))
    assert finding.between(second, unmasked).counts == {"masked": 1}


@pytest.mark.parametrize("how", ["excluded:sensitive", "withdrawn"])
def test_a_withheld_release_gives_numbers_and_reasons_and_no_text(project, admin, signed_in, how):
    secret = {"document": "密", "text": f"嗯{SECRET}。", "ref": f"{SECRET}。", "labels": [4]}
    state, other, *_rest = add_rows(project, [secret, *rows("甲"), *rows("乙")], as_final=True)
    first = again(project)
    rule(project, admin, other, "甲说起一件往事。", 4)
    second = again(project)
    if how == "withdrawn":
        metadata.describe(document("密"), {"consent": "withdrawn"})
    else:
        exclusions.exclude(project, admin, state.pk, "sensitive")
    client = signed_in(admin)
    assert "its text is not shown" in words(client.get(f"{EXPORT}changes/"))
    third = again(project)
    assert third.report["changes"]["removed_because"] == {how: 1}
    for release, since in ((second, first), (third, first), (third, second)):
        for kind in comparing.KINDS:
            assert "粮票" not in page(client, release, f"?since={since.pk}&kind={kind}")
    assert "往" in page(client, third, f"?since={first.pk}&kind=rewritten")
    assert "往" not in page(client, second, "?kind=rewritten")


def test_an_earlier_final_is_not_shown_while_its_sentence_is_reviewed_again(project, first, admin, signed_in):
    lead_actions.reopen(project, admin, [document("乙").pk])
    sentence_repairs.correct_or_split(project, admin, states(project)[6].pk, "嗯乙讲起乙的。\n第0件乙旧事。", "")
    client = signed_in(admin)
    pending = client.get(f"{EXPORT}changes/")
    second = again(project)
    for response in (pending, client.get(f"{EXPORT}changes/{second.pk}/")):
        assert words(response).count("its answer is not shown") == 6 and "<del" not in response.text
    work(project, admin, lambda state: answer("重写了。"))
    shown = client.get(f"{EXPORT}changes/{second.pk}/")
    assert "its answer is not shown" not in words(shown) and "<del" in shown.text


def test_an_erased_release_is_passed_over(project, first, admin, signed_in):
    add_rows(project, [{"document": "密", "text": f"嗯{SECRET}。", "ref": f"{SECRET}。"}], as_final=True)
    second = again(project)
    lead_actions.reopen(project, admin, [document("密").pk])
    third = again(project)
    erasing.erase(document("密"), admin)
    client = signed_in(admin)
    shown = page(client, third, f"?since={second.pk}")
    assert "deleted their files: v2." in shown and "No sentence has changed" in shown
    assert "Its files were deleted" in page(client, second)
    assert "Since v2 Sentences removed 1" in words(client.get(EXPORT))
    erasing.erase(document("甲"), admin)
    assert "no earlier release" in words(client.get(f"{EXPORT}changes/")) and client.get(EXPORT).status_code == 200
    assert "changes" not in again(project).report


def test_a_damaged_or_missing_release_stops_nothing(project, first, admin, signed_in):
    (first.folder / FROZEN_FILE).write_text("{")
    client = signed_in(admin)
    assert "cannot be compared" in words(client.get(f"{EXPORT}changes/?counts"))
    second = again(project)
    assert "changes" not in second.report and "cannot be compared" in page(client, second)
    shutil.rmtree(first.folder)
    assert "no earlier release" in page(client, second) and "cannot be" in page(client, second, f"?since={first.pk}")


def test_a_large_projects_changes_come_from_a_job_and_end_with_the_next_release(project, first, admin, monkeypatch):
    monkeypatch.setattr("llm_jobs.engine.dispatching.dispatch", lambda _pk: None)
    large = replace(PENDING_CHANGES, max_sentences_without_job=0)
    state = states(project)[0]
    rule(project, admin, state, "甲说起一件往事。", 4)
    exclusions.exclude(project, admin, states(project)[1].pk, "incomplete")
    assert large.of(project, admin).value is None and watch()
    assert large.of(project, admin).value.changes == finding.pending(project)
    again(project)
    assert large.of(project, admin).value is None


def test_the_list_of_releases_reads_no_records_and_makes_no_query_for_each(project, first, admin, signed_in):
    again(project, name="b")
    client = signed_in(admin)
    for release in Release.objects.all():
        (release.folder / FROZEN_FILE).unlink()

    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            assert client.get(EXPORT).status_code == 200
        return len(queries)

    assert "Since v1 No sentence has changed" in words(client.get(EXPORT))
    with_two = count_queries()
    for release in Release.objects.all():  # as in the releases of earlier versions
        release.report.pop("changes", None)
        del release.report["documents"]
        release.save()
    assert "since the release before" in words(client.get(EXPORT))
    again(project, name="c")
    assert count_queries() == with_two


versions = st.dictionaries(st.integers(0, 12), st.tuples(st.sampled_from(["train", "test"]), st.sampled_from("甲乙")))


@given(versions, versions)
def test_the_counts_are_those_of_plain_sets(earlier, later):
    def records(version):
        return [ReleasedRecord(pk, pk // 4, split, "嗯", Answer(text)) for pk, (split, text) in sorted(version.items())]

    counts = comparing.compare(records(earlier), records(later), Correspondence()).counts
    both = earlier.keys() & later.keys()
    assert (counts["added"], counts["removed"]) == (len(later) - len(both), len(earlier) - len(both))
    assert counts["moved"] == sum(earlier[pk][0] != later[pk][0] for pk in both)
    assert counts["rewritten"] == sum(earlier[pk][1] != later[pk][1] for pk in both)
