"""The versions that a senior finds all acceptable, from the ruling to a release and its scores."""

import csv
import json

import pytest
from django.urls import reverse

from annotation.models import Annotation
from annotation.repairing import sentence_repairs
from annotation.reviewing import discussion, exclusions, lead_actions
from annotation.sentences import dump, label_changes
from corpus.formats.containers import File
from corpus.models import Document
from evaluation.erasure import erasing
from evaluation.metrics import files
from evaluation.releases import withholding
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.writers import FORMATS
from tests.annotation.web.test_rulings import ADJUDICATE, MEETING, pick, post
from tests.evaluation.experiments.test_experiments import column, run, tables
from tests.evaluation.releases.test_round_trip import empty_project, full, imported
from tests.scenes import add_rows, fresh, load, release_of, screen, states, words

SPOKEN = "嗯我在厂里千了很多年"
FINAL = "我在厂里千了很多年。"
OTHER = "我在纺织厂里千了许多个年头。"


def accept_all(project, client, other=OTHER, split="test"):
    """One sentence with two references, and one with only its final."""
    common = {"document": "talk", "split": split}
    rows = [
        common | {"id": 1, "text": SPOKEN, "ref": other, "labels": [1], "annotator": "rui"},
        common | {"id": 1, "text": SPOKEN, "ref": FINAL, "labels": [4], "annotator": "kai"},
        common | {"id": 2, "text": "后来退休了", "ref": "后来退休了。", "labels": [], "annotator": "kai"},
    ]
    state, _single = add_rows(project, rows)
    post(client, ADJUDICATE, client.get(ADJUDICATE), action="tie")
    return state


def references(project):
    final = next(dump.rows(project))["final"]
    return final and final["references"]


def text_of(release):
    return "".join(path.read_text("utf-8", "replace") for path in release.folder.rglob("*") if path.is_file())


@pytest.fixture
def client(senior, signed_in):
    return signed_in(senior)


def test_the_full_table_and_m2_formats_hold_every_reference_and_coas2w_its_six_keys(project, client):
    accept_all(project, client)
    release = release_of(project, options=ReleaseOptions(["coas2w", "full", "csv", "xlsx", "m2"]))
    for name in ("full.jsonl", "test.csv", "corpus.xlsx", "test.m2"):
        read = files.references_in(files.read_rows(name, (release.folder / name).read_bytes()))
        assert [list(reference.texts) for reference in read] == [[FINAL, OTHER], ["后来退休了。"]], name
    row, _single = json.loads((release.folder / "test.json").read_bytes())
    assert list(row) == ["id", "file_id", "spoken_text", "context", "written_text", "error_type"]
    assert (row["written_text"], row["error_type"]) == (FINAL, [4])
    assert "all of which a senior found acceptable: 1." in (release.folder / "README.md").read_text("utf-8")


def test_a_table_has_a_further_column_only_for_a_further_reference(project, client):
    state = accept_all(project, client)
    pick(client, ADJUDICATE, client.get(ADJUDICATE, {"at": state.pk}), FINAL)
    release = release_of(project, options=ReleaseOptions(["csv"]))
    header, *_rows = csv.reader((release.folder / "test.csv").read_text("utf-8-sig").splitlines())
    assert header[-1] == "role_guessed" and references(project) == [FINAL]


def test_they_come_back_from_the_full_format_unless_it_was_edited(project, client):
    accept_all(project, client)
    data = full(project)
    assert references(imported(data)) == [FINAL, OTHER]
    for old, new in (('"alternatives": [0]', '"alternatives": [7]'), (f'"{OTHER}"], "extra"', '"手改的"], "extra"')):
        (report,) = load(empty_project(), {"full.jsonl": data.replace(old.encode(), new.encode())})
        assert "contradicts itself" in report.message


def test_an_experiment_scores_against_all_of_them(project, client, lead, signed_in):
    accept_all(project, client)
    uploaded = File("other.txt", lambda: f"{OTHER}\n后来退休了。".encode())
    experiment = run(release_of(project), [uploaded])
    assert float(column(tables(experiment)["systems"], "ROUGE-L")["other"]) == 1
    system = experiment.systems.get(name="other")
    assert set(system.predictions.values_list("rouge_l", flat=True)) == {1}
    page = signed_in(lead).get(reverse("predictions", args=["talks", experiment.pk]), {"system": system.pk})
    assert "Also acceptable" in words(page)


def test_personal_data_that_only_another_reference_has_is_replaced(project, client):
    accept_all(project, client, "我在厂里千了很多年，电话是13812345678。")
    text = text_of(release_of(project, options=ReleaseOptions(list(FORMATS))))
    assert "[PHONE_1]" in text and "13812345678" not in text


def test_a_training_record_that_quotes_another_reference_is_a_leak(project, client):
    accept_all(project, client)
    add_rows(project, [{"document": "other", "split": "train", "text": OTHER, "ref": OTHER}], as_final=True)
    assert release_of(project).report["leaks"]["test"]["count"] == 1


def test_they_are_withheld_and_erased_with_their_sentence(project, client, lead):
    state = accept_all(project, client)
    earlier = release_of(project, options=ReleaseOptions(["csv"]))
    exclusions.exclude(project, lead, state.pk, "sensitive")
    assert withholding.reason(earlier)
    assert "纺织厂" not in text_of(release_of(project, options=ReleaseOptions(["full", "csv"])))
    erasing.erase(Document.objects.get(), lead)
    assert not Annotation.unfiltered.exists() and not earlier.folder.exists()


def test_they_follow_a_typo_a_merged_label_and_a_flag_and_end_with_a_reopening(project, client, lead):
    state = accept_all(project, client)
    sentence_repairs.correct_or_split(project, lead, state.pk, SPOKEN.replace("千", "干"), "")
    corrected = [text.replace("千", "干") for text in (FINAL, OTHER)]
    assert references(project) == corrected
    label_changes.merge(project, project.scheme.by_code["1"].id, project.scheme.by_code["4"].id)
    state, _single = states(project)
    discussion.raise_flag(project, lead, screen(state), "再议")
    post(client, MEETING, client.get(MEETING), written_text=corrected[0], label=4)
    assert references(project) == corrected
    assert f"Also acceptable: {corrected[1]}" in words(client.get(reverse("sentence", args=["talks", state.pk])))
    lead_actions.reopen(project, lead, [state.sentence.document_id])
    assert references(project) is None


def test_a_repeat_stores_nothing_and_another_answer_ends_them(project, client, senior):
    state = accept_all(project, client)
    page = client.get(ADJUDICATE, {"at": state.pk})
    post(client, ADJUDICATE, page, action="tie")
    assert senior.annotations.count() == 1
    post(client, ADJUDICATE, page, written_text="另一种。")
    assert references(project) == ["另一种。"] and not fresh(state).final.all_right
