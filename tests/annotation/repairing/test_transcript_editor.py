"""The transcript editor's saves, on a stored document and in an upload's preview."""

import json
import random
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotation.documents import context_speakers
from annotation.models import Repair, Upload
from annotation.reviewing import discussion, exclusions
from corpus.models import Document, Role, Sentence
from evaluation.erasure.erasing import erase
from evaluation.releases.contents import ReleaseOptions
from tests.scenes import (
    add_rows,
    add_texts,
    jsonl,
    load,
    person,
    release_of,
    review,
    screen,
    set_process,
    srt,
    states,
    words,
)
from tests.transcript_editor import Editor

pytestmark = pytest.mark.django_db

TALK = [("记者", "您多大了？"), ("奶奶", "我八十了，真棒。"), ("奶奶", "我千了一辈子。"), ("奶奶", "现在不种地了。")]
ROLES = {"记者": "interviewer", "奶奶": "subject"}
ROWS = [{"document": "talk", "speaker": name, "role": ROLES[name], "spoken_text": text} for name, text in TALK]


@pytest.fixture
def client(lead, signed_in):
    return signed_in(lead)


@pytest.fixture
def opened(client):
    return lambda query="": Editor(
        client, f"/projects/talks/documents/{Document.objects.first().pk}/transcript/{query}"
    )


def stored(project, *fields):
    return [tuple(getattr(state.sentence, name) for name in fields) for state in states(project)]


def statuses(project):
    return [state.status for state in states(project)]


def test_a_split_gets_its_speakers_roles_and_the_times_of_its_own_lines(project, opened):
    load(project, {"a.srt": srt("我住在乡下", "种了三亩地", "真不少").encode()})
    editor = opened()
    parts = ["我住在乡下，种了三亩地。", {"text": "真不少。", "speaker": "小李", "guess": ""}]
    reply = editor.save(editor.change(range(len(editor.rows)), *parts), speakers=[(None, "小李", "interviewer")]).json()
    assert stored(project, "start_ms", "end_ms") == [(50, 2100), (2150, 3150)]
    assert stored(project, "speaker", "role", "guess")[1] == ("小李", "interviewer", "")
    assert reply["newIds"] == [state.pk for state in states(project)] == [row["id"] for row in reply["rows"]]
    assert Document.objects.get().lines.count() == 3


def test_it_says_first_which_reviews_go_back_and_a_typo_beside_them_keeps_its_own(project, reviewer, colleague, opened):
    old = add_rows(project, ROWS)
    review(project, reviewer, old[1], "我八十岁了。")
    review(project, reviewer, old[2], "我千了一辈子活。")
    editor = opened()
    change = editor.change([1, 2, 3], "我八十了。", "真棒。", "我干了一辈子。", "现在不种了。")
    asked = editor.save(change)
    assert (asked.status_code, asked.json()["sentBack"]) == (409, [old[1].pk])
    assert reviewer.username in asked.json()["listing"] and not Repair.objects.exists()

    discussion.raise_flag(project, colleague, screen(old[3]), "?")
    assert editor.save(change, may_send_back=[old[1].pk]).json()["sentBack"] == [old[1].pk, old[3].pk]
    done = editor.save(change, may_send_back=[old[1].pk, old[3].pk])
    assert done.json()["message"] == "Saved. Sentences sent back for review: 2."
    assert statuses(project) == ["open", "open", "open", "final", "open"]
    assert states(project)[3].final.written_text == "我干了一辈子活。"
    assert editor.save(change, may_send_back=[old[1].pk, old[3].pk]).status_code == 409 and len(states(project)) == 5


def test_an_old_tab_saves_what_still_fits_and_nothing_of_a_save_that_does_not(project, opened):
    add_rows(project, ROWS)
    first, second = opened(), opened()
    first.save(first.change(0, "您高寿？"), first.change(3, {"speaker": "记者"}))
    for stale in (second.change(0, "您几岁？"), second.change(3, "现在不种了。")):
        changes = sorted([stale, second.change(2, "我干了一辈子。")], key=lambda change: change["old_ids"])
        assert second.save(*changes).status_code == 409
    assert stored(project, "spoken_text")[2] == ("我千了一辈子。",)
    assert second.save(second.change(2, "我干了一辈子。")).status_code == 200


def test_a_renamed_speaker_stays_context_only_and_can_be_corrected(project, lead, opened):
    add_rows(project, ROWS)
    context_speakers.choose(Document.objects.get(), ["记者"], [], lead)
    editor = opened()
    parts = [{"text": "您多大？", "speaker": "小李"}, {"text": "八十。", "speaker": "奶奶"}]
    editor.save(editor.change(0, *parts), speakers=[("记者", "小李", "narrator")])
    assert Document.objects.get().context_speakers == ["小李"]
    assert stored(project, "speaker", "role")[:2] == [("小李", "narrator"), ("奶奶", "subject")]
    assert statuses(project) == ["excluded", "open", "open", "open", "open"]


def test_a_guess_leaves_review_only_once_it_is_confirmed(project, opened):
    add_rows(project, [row | {"role_guessed": True} for row in ROWS])
    set_process(project, subject_only=True)
    editor = opened()
    editor.save(editor.change(0, "您今年多大了？"))
    assert statuses(project) == ["open"] * 4
    editor = opened()
    assert "left out of review: 1" in editor.save(editor.change(0, {"guess": ""})).json()["message"]
    opened().save(speakers=[("记者", "记者", "subject")])
    assert statuses(project) == ["open"] * 4


def test_sensitive_text_is_neither_shown_nor_changed_and_other_exclusions_carry_over(project, reviewer, opened):
    old = add_rows(project, ROWS)
    exclusions.exclude(project, reviewer, old[1].pk, "sensitive")
    exclusions.exclude(project, reviewer, old[2].pk, "incomplete")
    editor = opened()
    assert editor.rows[1]["locked"] and editor.texts[1] == ""
    assert editor.save(editor.change(1, "别的话。")).status_code == 400
    reply = editor.save(editor.change(2, "我干了一辈子。"))
    assert "八十" not in reply.text and states(project)[2].exclusion.reason == "incomplete"
    Document.objects.update(consent="withdrawn")
    assert editor.save(editor.change(0, "您好。")).status_code == 403
    assert editor.client.get(editor.page.request["PATH_INFO"]).status_code == 403


def test_a_sentence_that_was_taken_out_stays_readable_with_its_rewrites(project, reviewer, opened):
    old = add_rows(project, ROWS)
    review(project, reviewer, old[3], "如今不再务农。")
    editor = opened()
    editor.save(editor.change(0, "您高寿？"), editor.change(3), may_send_back=[old[3].pk])
    page = words(opened().page)
    assert "Sentences that were taken out: 1" in page and f"现在不种地了。 {reviewer.username} 如今不再务农。" in page


def test_a_suggestion_stays_until_it_is_decided_or_its_words_go(project, opened):
    add_rows(project, ROWS)
    fixes = [{"old": "千", "new": "干"}, {"old": "一辈子", "new": "半辈子"}]
    Sentence.unfiltered.filter(position=3).update(suggested_fixes=fixes)
    editor = opened()
    editor.save(editor.change(2, "我干了一辈子。"))
    editor = opened()
    assert editor.rows[2]["fixes"] == fixes[1:]
    editor.save(editor.change(2, {"fixes": []}))
    assert stored(project, "suggested_fixes") == [(None,)] * 4


@pytest.mark.parametrize(
    "new", [[{"text": "a\0"}], [{"text": "长" * 5001}], [" "], [{"guess": "x"}], [{"text": 1}], []]
)
def test_bad_changes_store_nothing(project, opened, new):
    add_texts(project, "好的。")
    editor = opened()
    reply = editor.save(editor.change(0, *new))
    assert reply.status_code == 400 and reply.json()["error"] and stored(project, "spoken_text") == [("好的。",)]


def test_the_queries_do_not_grow_with_the_edits(project, opened, django_assert_max_num_queries):
    add_texts(project, *(f"第{number}句千活。" for number in range(300)))
    with django_assert_max_num_queries(15):
        editor = opened()
    changes = [editor.change(index, text.replace("千", "干")) for index, text in enumerate(editor.texts[:60])]
    changes += [editor.change(index, {"speaker": "甲"}) for index in range(60, 300)]
    with django_assert_max_num_queries(60):
        assert editor.save(*changes).status_code == 200


def test_a_long_document_comes_in_pages(project, opened, monkeypatch):
    monkeypatch.setattr("annotation.web.transcript.responses.PAGE_SIZE", 3)
    old = add_rows(project, ROWS)
    editor = opened(f"?at={old[3].pk}")
    assert editor.texts == ["现在不种地了。"]
    reply = editor.save(editor.change(0, "现在。", "不种地了。"), speakers=[("记者", "小李", "interviewer")]).json()
    assert [row["text"] for row in reply["rows"]] == ["现在。", "不种地了。"] and stored(project, "speaker")[0] == (
        "小李",
    )


def upload(client, rows):
    return client.post("/projects/talks/documents/upload/", {"files": SimpleUploadedFile("a.jsonl", jsonl(rows))}).url


def edit_upload(client, preview):
    return Editor(client, client.post(f"{preview}?file=a.jsonl", {"action": "edit"}).url)


def test_edits_in_the_preview_become_repairs_and_the_file_is_still_a_duplicate(project, lead, client):
    preview = upload(client, [row | {"written_text": row["spoken_text"]} for row in ROWS])
    editor = edit_upload(client, preview)
    editor.save(
        editor.change(1, "我八十了。", {"text": "真棒。", "speaker": "小李"}),
        speakers=[("记者", "小李", "interviewer")],
    )
    editor = edit_upload(client, preview)
    editor.save(editor.change(3, "我干了一辈子。"))
    page = words(client.get(preview))
    assert "5 sentences" in page and "我干了一辈子" in page and not Sentence.unfiltered.exists()

    assert "because they were edited: 1" in words(client.post(preview, {"as": "final"}, follow=True))
    assert stored(project, "speaker", "role")[::2] == [("小李", "interviewer")] * 2 + [("奶奶", "subject")]
    assert statuses(project) == ["final", "open", "open", "final", "final"]
    assert {repair.author for repair in Repair.objects.all()} == {lead} and Upload.objects.get().edits == {}
    assert "imported or discarded" in editor.save(editor.change(0, "您好。")).json()["error"]
    assert "Already there" in words(
        client.get(upload(client, [row | {"written_text": row["spoken_text"]} for row in ROWS]))
    )


def test_other_choices_do_not_drop_the_edits_in_silence(project, client):
    preview = upload(client, ROWS)
    editor = edit_upload(client, preview)
    editor.save(editor.change(2, "我干了一辈子。"))
    Upload.objects.update(choices={"a.jsonl": {"speakers": {"记者": "小李"}}})
    refused = client.post(preview, follow=True)
    assert "would lose edits" in words(refused) and not Document.objects.exists()
    client.post(preview, {"action": "discard-edits", "stranded": list(refused.context["stranded_edits"])})
    client.post(preview)
    assert stored(project, "speaker", "spoken_text")[::2] == [("小李", "您多大了？"), ("奶奶", "我千了一辈子。")]


def test_an_erasure_spares_an_edited_upload_unless_it_quotes_the_document(project, client):
    secret = "那年冬天我们全家搬到了河对岸的窑洞里。"
    add_texts(project, secret)
    previews = [upload(client, rows) for rows in (ROWS, [*ROWS, ROWS[1] | {"note": secret}], ROWS)]
    for preview, text in zip(previews, ("您高寿？", "您高寿？", secret), strict=True):
        editor = edit_upload(client, preview)
        editor.save(editor.change(0, text))
    erase(Document.objects.get(), None)
    assert [client.get(preview).status_code for preview in previews] == [200, 404, 404]


def test_the_preview_says_first_which_of_the_files_reviews_go_back(client):
    editor = edit_upload(client, upload(client, [row | {"written_text": "好。", "annotator": "rui"} for row in ROWS]))
    assert editor.save(editor.change(1, "我八十了。", "真棒。")).json()["sentBack"] == [2]


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_give_the_same_document_before_and_after_the_import(project, client, opened, seed):
    chance = random.Random(seed)

    def edit_at_random(open_editor):
        for _ in range(5):
            editor = open_editor()
            start = chance.randrange(len(editor.rows))
            indexes = range(start, min(start + chance.randint(1, 2), len(editor.rows)))
            text = "".join(editor.texts[index] for index in indexes) + chance.choice(["", "啊"])
            cut = chance.randrange(len(text))
            new = [{"text": part, "speaker": chance.choice(list(ROLES))} for part in (text[:cut], text[cut:]) if part]
            speakers = [(None, name, role) for name, role in ROLES.items()]
            assert editor.save(editor.change(indexes, *new), speakers=speakers).status_code == 200
            wanted = [
                (row["speaker"], row["text"]) for row in (*editor.rows[:start], *new, *editor.rows[indexes.stop :])
            ]
            assert [(row["speaker"], row["text"]) for row in open_editor().rows] == wanted
        return wanted

    preview = upload(client, ROWS)
    wanted = edit_at_random(lambda: edit_upload(client, preview))
    client.post(preview)
    assert stored(project, "speaker", "spoken_text") == wanted
    edit_at_random(opened)
    assert all(ROLES[name] == role for name, role in stored(project, "speaker", "role"))
    assert stored(project, "position") == [(number,) for number in range(1, Document.objects.get().size + 1)]


def test_an_old_tab_cannot_rename_a_speaker_who_is_gone(project, client, opened):
    add_rows(project, ROWS)
    preview = upload(client, ROWS[:2])
    for open_editor in (opened, lambda: edit_upload(client, preview)):
        first, second = open_editor(), open_editor()
        first.save(speakers=[("记者", "小李", "interviewer")])
        assert second.save(speakers=[("记者", "记者", "narrator")]).status_code == 409


def test_a_role_that_is_confirmed_in_the_preview_is_not_made_a_guess_by_earlier_edits(project, client):
    preview = upload(client, [row | {"role": ""} for row in ROWS])
    editor = edit_upload(client, preview)
    assert (editor.data["roles"][1], editor.rows[1]["guess"]) == (["奶奶", "subject"], "role")
    editor.save(editor.change(2, "我干了一辈子。"))
    Upload.objects.update(choices={"a.jsonl": {"roles": ROLES}})
    assert "would lose edits" in words(client.post(preview, follow=True))


def test_the_preview_offers_no_edit_that_the_import_would_refuse(project, span_project, lead, client):
    old = add_rows(span_project, [row | {"written_text": "好。"} for row in ROWS], as_final=True)
    exclusions.exclude(span_project, person("ada", span_project, Role.ADMIN), old[1].pk, "sensitive")
    release = release_of(span_project, options=ReleaseOptions(["full"]))
    preview = upload(client, map(json.loads, (release.folder / "full.jsonl").read_bytes().splitlines()))
    editor = edit_upload(client, preview)
    editor.save(editor.change(1), may_send_back=[2])
    editor.save(editor.change(2, "我干了一辈子。"), may_send_back=[3])
    client.post(preview)
    assert statuses(project) == ["final", "excluded", "open", "final"]
    assert stored(project, "spoken_text")[2] == ("我干了一辈子。",)
    assert [row["locked"] for row in editor.rows] == [False, True, False, False]


def test_a_file_whose_consent_is_withdrawn_is_not_opened_in_the_editor(client):
    file = SimpleUploadedFile(
        "a.txt", "访谈记录\n知情同意：撤回\n问：您多大了？\n答：八十了。\n问：好吗？\n答：好。".encode()
    )
    preview = client.post("/projects/talks/documents/upload/", {"files": file}).url
    assert "withdrawn consent" in words(client.post(f"{preview}?file=a.txt", {"action": "edit"}, follow=True))


def test_an_edited_upload_outlasts_a_weekend_and_can_be_found_again(project, admin, client, signed_in):
    preview = upload(client, ROWS)
    untouched = upload(client, ROWS[:2])
    assert "Discard these edits?" not in client.get(preview).text
    editor = edit_upload(client, preview)
    editor.save(editor.change(2, "我干了一辈子。"))
    Upload.objects.update(created_at=timezone.now() - timedelta(days=3))
    add_texts(project, "别的文件。")
    assert "Discard these edits?" in client.get(preview).text and client.get(untouched).status_code == 404
    documents = "/projects/talks/documents/"
    assert preview in client.get(documents).text and preview not in signed_in(admin).get(documents).text

    Upload.objects.update(created_at=timezone.now() - timedelta(days=31))
    add_texts(project, "又一个文件。")
    assert not Upload.objects.exists()
