"""Review that is limited to the subject, and how guessed speakers are shown."""

import pytest
from django.db import transaction

from annotation.documents import consent, context_speakers
from annotation.importing import storing
from annotation.reviewing import exclusions
from corpus.models import Document, Sentence
from tests.scenes import add_rows, answer, field, fresh, jsonl, load, review, set_process, states, words, work
from tests.speakers import add_interview
from tests.transcript_editor import Editor

HOME = "/projects/talks"


def context_only(project):
    """The positions of the sentences that are set aside."""
    excluded = [state for state in states(project) if state.exclusion]
    return [state.sentence.position for state in excluded if state.exclusion.reason == "context_only"]


def change(project, user, changed, **fields):
    ids = [state.pk for state in changed]
    with transaction.atomic():
        project.lock()
        Sentence.unfiltered.filter(pk__in=ids).update(**fields)
        return context_speakers.follow(changed[0].sentence.document, ids, user)


def test_the_process_page_sets_confirmed_others_aside_and_brings_their_reviews_back(project, reviewer, lead, signed_in):
    question, *_rest = add_interview(project)
    review(project, reviewer, question, "您多大年纪了？")
    client, address = signed_in(lead), f"{HOME}/members/process/"
    old_tab = field(client.get(address), "shown")
    unchanged = {"shown": old_tab, "drafts": "on", "settle_by_rule": "on"}
    page = client.post(address, unchanged | {"subject_only": "on"}, follow=True)
    assert context_only(project) == [1]
    assert "Saved. Sentences that are now context only, and are not released as records: 1." in words(page)
    assert "stay in review until a lead confirms that: 2." in words(page)
    assert f'href="{HOME}/documents/{question.sentence.document_id}/transcript/">访谈<' in page.text

    client.post(address, unchanged | {"blind": 20})
    assert context_only(project) == [1]

    page = client.post(address, {"shown": field(client.get(address), "shown"), "drafts": "on"}, follow=True)
    assert "back in the corpus: 1." in words(page) and "stay in review" not in words(page)
    assert fresh(question).final.written_text == "您多大年纪了？"
    assert question.sentence.exclusions.get().lifted_by == lead


def test_the_process_page_says_so_when_nothing_leaves_review(project, lead, signed_in):
    page = signed_in(lead).post(f"{HOME}/members/process/", {"drafts": "on", "subject_only": "on"}, follow=True)
    assert "so none left it" in words(page)


def test_confirming_a_guess_or_changing_a_role_follows(project, lead):
    rows = add_interview(project)
    set_process(project, subject_only=True)
    assert change(project, lead, rows, guess="") == (2, 0)
    assert context_only(project) == [1, 3, 5]
    assert change(project, lead, rows[4:5], role="subject") == (0, 1)
    assert change(project, lead, rows[:1], guess="speaker") == (0, 1)
    assert context_only(project) == [3]


def test_many_changed_sentences_follow_in_batches(project, lead, django_assert_max_num_queries):
    rows = add_rows(project, [{"speaker": "小李", "spoken_text": f"第{n}个问题。"} for n in range(1100)])
    set_process(project, subject_only=True)
    with django_assert_max_num_queries(80):
        assert change(project, lead, rows, role="interviewer", guess="") == (1100, 0)


def test_a_name_and_the_choice_each_keep_a_sentence_aside(project, lead):
    document = add_interview(project)[0].sentence.document
    assert context_speakers.choose(document, ["小李", "解说"], [], lead) == (2, 0)
    assert context_only(project) == [1, 5]  # the narrator is known by name, and only the role is guessed
    set_process(project, subject_only=True)
    set_process(project, subject_only=False)
    assert context_only(project) == [1, 5]
    set_process(project, subject_only=True)
    assert context_speakers.choose(document, [], ["小李", "解说"], lead) == (0, 1)
    assert context_only(project) == [1]


def test_details_show_roles_and_what_a_guess_keeps_in_review(project, lead, signed_in):
    document = add_interview(project)[0].sentence.document
    page = words(signed_in(lead).post(f"{HOME}/documents/{document.pk}/", {"context_only": "小李"}, follow=True))
    assert "小李 interviewer · 2 · 1 guessed" in page and "解说 narrator · 1 · 1 guessed" in page
    assert "only guessed to be by “小李”, and stay in review until a lead confirms that: 1." in page


def test_a_later_import_follows_but_not_on_a_guess(project):
    set_process(project, subject_only=True)
    rows = [("narrator", False, "老人今年八十。"), ("interviewer", True, "您好啊。"), ("subject", False, "你好。")]
    add_rows(project, [{"role": role, "role_guessed": guessed, "text": text} for role, guessed, text in rows])
    assert context_only(project) == [1]


@pytest.mark.parametrize(("subject_only", "expected"), [(True, [1, 3, 5]), (False, [])])
def test_an_import_follows_a_choice_that_changes_while_it_runs(project, monkeypatch, subject_only, expected):
    set_process(project, subject_only=not subject_only)
    publish = storing._publish

    def switch_and_publish(*arguments):
        set_process(project, subject_only=subject_only)
        return publish(*arguments)

    monkeypatch.setattr(storing, "_publish", switch_and_publish)
    add_interview(project, guesses=False)
    assert context_only(project) == expected


@pytest.mark.parametrize("reason", ["filler", "sensitive"])
def test_lifting_another_exclusion_leaves_it_context_and_a_restore_of_that_holds(project, senior, reason):
    question, *_rest = add_interview(project)
    exclusions.exclude(project, senior, question.pk, reason)
    set_process(project, subject_only=True)
    exclusions.bring_back(project, senior, question.pk)
    assert context_only(project) == [1]
    assert context_speakers.with_restored_sentence(project, Document.objects.all()) == set()
    exclusions.bring_back(project, senior, question.pk)
    set_process(project, blind=10)
    assert context_only(project) == []
    assert context_speakers.with_restored_sentence(project, Document.objects.all()) == {question.sentence.document_id}


def test_switching_off_reaches_a_sentence_that_is_also_sensitive(project, senior):
    question, *_rest = add_interview(project)
    set_process(project, subject_only=True)
    exclusions.exclude(project, senior, question.pk, "sensitive")
    set_process(project, subject_only=False)
    assert fresh(question).exclusion.reason == "sensitive"
    exclusions.bring_back(project, senior, question.pk)
    assert fresh(question).status == "open"


def test_a_document_follows_while_its_consent_is_withdrawn(project):
    document = add_interview(project)[0].sentence.document
    consent.record(project, document, "withdrawn")
    set_process(project, subject_only=True)
    consent.record(project, document, "given")
    assert context_only(project) == [1]


def test_a_speaker_has_one_role_in_a_document(project):
    rows = [
        {"document": "甲", "id": 1, "speaker": "小李", "role": "interviewer", "text": "您多大了？"},
        {"document": "甲", "id": 2, "speaker": "小李", "text": "身体好吗？"},
        {"document": "乙", "id": 1, "speaker": "小李", "role": "subject", "text": "我二十五。"},
    ]
    other_role = rows[0] | {"id": 3, "role": "旁白", "text": "老人笑了。"}
    (report,) = load(project, {"a.jsonl": jsonl([*rows, other_role])})
    assert report.status == "failed"
    assert (
        "ine 4" in report.message and "“小李” has two roles in one document: interviewer and narrator" in report.message
    )
    reports = load(project, {"a.jsonl": jsonl(rows), "b.jsonl": jsonl([other_role])})
    assert [report.status for report in reports] == ["failed", "failed"] and "(b.jsonl)" in reports[0].message
    assert [state.sentence.role for state in add_rows(project, rows)] == ["interviewer", "interviewer", "subject"]


def test_roles_do_not_make_a_file_new(project):
    add_rows(project, [{"text": "我快八十了。"}])
    (report,) = load(project, {"b.jsonl": jsonl([{"text": "我快八十了。", "role": "subject"}])})
    assert report.status == "duplicate"


def test_a_guessed_speaker_has_a_question_mark_wherever_reviewers_see_it(project, reviewer, signed_in):
    rows = add_interview(project)
    work(project, reviewer, lambda state: answer("改好了。"), 2)
    client = signed_in(reviewer)
    for address in ("sentences/", f"sentences/{rows[2].pk}/", "review/"):
        page = words(client.get(f"{HOME}/{address}"))
        assert "小李?" in page and "王奶奶? 访谈嗨也不成" in page, address
        assert (page.count("小李?"), page.count("王奶奶?"), page.count("解说?")) == (1, 1, 0), address


def test_sentences_are_filtered_by_role(project, reviewer, signed_in):
    add_interview(project)
    client = signed_in(reviewer)
    for role, positions in {"interviewer": [1, 3], "subject": [2, 4], "none": [6], "guessed": [3, 4, 5]}.items():
        assert [row.position for row in client.get(f"{HOME}/sentences/", {"role": role}).context["rows"]] == positions


def test_a_sentence_whose_speaker_is_corrected_is_reviewed_like_the_rest_of_its_run(
    project, reviewer, colleague, lead, signed_in
):
    question, *_rest = add_interview(project, guesses=False)
    set_process(project, subject_only=True, overlap=100, blind=100, second_round=100)
    work(project, reviewer, lambda state: answer("好。"))
    editor = Editor(signed_in(lead), f"{HOME}/documents/{question.sentence.document_id}/transcript/")
    assert editor.save(editor.change(0, {"speaker": "王奶奶"})).status_code == 200
    assert work(project, reviewer, lambda state: answer("好。")) == [question] and fresh(question).status == "open"
    work(project, colleague, lambda state: answer("好。"))
    assert (fresh(question).status, fresh(question).blind) == ("checking", True)
