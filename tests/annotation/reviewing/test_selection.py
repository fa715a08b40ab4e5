"""Backchannels and samples: what a lead takes out of review for many sentences at once."""

import pytest

from annotation.documents import context_speakers, metadata
from annotation.models import Exclusion, Slot
from annotation.reviewing import bulk_exclusions, discussion, exclusions, queue, sampling
from annotation.reviewing.sampling import SampleDesign
from annotation.sentences import progress
from corpus.base.errors import Conflict, Refusal
from corpus.models import Document
from corpus.projects.projects import create_project
from corpus.text import schemes
from evaluation.releases.contents import ReleaseOptions
from llm_jobs import segmenting
from llm_jobs.models import Job
from tests.scenes import (
    add_rows,
    add_texts,
    answer,
    draft,
    field,
    fresh,
    interview,
    load,
    release_of,
    review,
    screen,
    set_process,
    srt,
    states,
    words,
    work,
)

BACKCHANNELS = "/projects/talks/documents/backchannels/"
SAMPLE = "/projects/talks/documents/sample/"


def reasons(project):
    return [state.exclusion.reason if state.exclusion else "" for state in states(project)]


def in_review(project):
    return {state.sentence.spoken_text for state in states(project) if not state.exclusion_id}


def talk(project, *turns, document="talk"):
    rows = (dict(zip(("speaker", "text"), turn.split(":"), strict=True)) | {"document": document} for turn in turns)
    return add_rows(project, rows)


def set_aside(client, page, address=BACKCHANNELS, **fields):
    ticked = {"wording": [wording for wording, _count in page.context["wordings"]]}
    posted = {"action": "set-aside", "newest": page.context["newest_sentence"]} | ticked | fields
    return words(client.post(address, posted, follow=True))


def take_back(client, page):
    return words(client.post(BACKCHANNELS, {"action": "take-back", "newest": field(page, "newest")}, follow=True))


def draw(project, size, documents=None, **design):
    return sampling.draw(project, documents, SampleDesign(size, **design), sampling.current(project, documents).stamp)


def end(project):
    return sampling.end(project, None, sampling.current(project, None).stamp)


def four_interviews(project, size=10):
    return add_rows(project, [row for name in "甲乙丙丁" for row in interview(name, size, drafted=False)])


def test_ticked_backchannels_become_context_and_an_answer_stays(project, lead, reviewer, signed_in):
    talk(project, "答:那时候苦。", "问:嗯嗯。", "问:哦。", "问:您是北京人吗？", "答:对。", "问:嗯。", "答:住了八十年。")
    client = signed_in(lead)
    page = client.get(BACKCHANNELS)
    assert (page.context["wordings"], page.context["answers"]) == ([("嗯", 2), ("哦", 1)], [("对", 1)])
    assert "not released as records: 2." in set_aside(client, page, wording=["嗯", "对"])
    assert reasons(project) == ["", "filler", "", "", "", "filler", ""]
    assert "not released as records: 0." in set_aside(client, page, wording=["嗯"])
    assert "not released as records: 1." in set_aside(client, client.get(BACKCHANNELS), wording=[], answer=["对"])
    assert "嗯嗯。" in words(signed_in(reviewer).get("/projects/talks/review/"))
    assert signed_in(reviewer).get(BACKCHANNELS).status_code == signed_in(reviewer).get(SAMPLE).status_code == 403


def test_work_a_held_run_and_a_later_import_are_left_alone(project, lead, reviewer, signed_in):
    talk(project, "问:嗯。", document="held")
    _held, reviewed, flagged, _free = talk(project, "问:哦。", "问:哦哦。", "问:哦哦哦。")
    client = signed_in(lead)
    old_page = client.get(BACKCHANNELS)
    review(project, reviewer, reviewed, "哦。")
    discussion.raise_flag(project, reviewer, screen(flagged), "？")
    queue.next_task(project, reviewer)
    talk(project, "问:哦！", document="later")
    said = set_aside(client, old_page)
    assert "as records: 1. Left in review, because someone has worked on them or holds them: 3." in said
    assert "restored them: 2." in said and "their run just now: 1." in said
    assert reasons(project) == ["", "", "", "filler", ""]


def test_taking_back_spares_exclusions_by_hand_and_a_restored_sentence_is_not_taken_again(
    project, lead, reviewer, signed_in
):
    by_hand, restored, sensitive, _context, _plain = talk(
        project, "答:嗯。", "答:哦。", "答:啊。", "问:哎。", "答:唉。"
    )
    exclusions.exclude(project, reviewer, by_hand.pk, "filler")
    client = signed_in(lead)
    set_aside(client, client.get(BACKCHANNELS))
    exclusions.bring_back(project, lead, restored.pk)
    exclusions.exclude(project, reviewer, sensitive.pk, "sensitive")
    context_speakers.choose(Document.objects.get(), ["问"], [], lead)
    old_page = client.get(BACKCHANNELS)
    assert "return for review: 1. Still excluded, for another reason: 2." in take_back(client, old_page)
    assert reasons(project) == ["filler", "", "sensitive", "context_only", ""]
    page = client.get(BACKCHANNELS)
    # The withheld sentence before it may be a question.
    assert (page.context["wordings"], page.context["answers"]) == ([], [("唉", 1)])
    set_aside(client, page, answer=["唉", "哦"], wording=["哦"])
    assert "return for review: 0." in take_back(client, old_page)
    exclusions.bring_back(project, lead, sensitive.pk)
    assert reasons(project) == ["filler", "", "", "context_only", "filler"]


def test_only_the_ticked_documents_are_changed_even_if_they_are_gone(project, lead, signed_in):
    add_texts(project, "嗯。", document="a")
    _first, second = add_texts(project, "嗯嗯。", document="b")
    client = signed_in(lead)
    page = client.get(BACKCHANNELS)
    set_aside(client, page, f"{BACKCHANNELS}?document=999")
    assert "Ticked documents (1): b" in set_aside(
        client, page, f"{BACKCHANNELS}?document={second.sentence.document_id}"
    )
    assert reasons(project) == ["", "filler"]


def test_a_sample_follows_its_seed_and_only_grows(project):
    four_interviews(project)
    assert draw(project, 25, is_share=True) == (30, 0)
    first = in_review(project)
    assert draw(project, 10, seed=5) == draw(project, 3) == (0, 0)
    assert draw(project, 15, seed=5) == (0, 5) and first < in_review(project)
    assert end(project) == (25, 0) and len(in_review(project)) == 40
    draw(project, 10, seed=5)
    assert in_review(project) != first
    other = create_project("other", schemes.shipped("coas2w"))
    four_interviews(other)
    draw(other, 10)
    assert in_review(other) == first


def test_documents_are_drawn_whole_and_those_with_work_count_first(project, reviewer):
    sentences = four_interviews(project)
    review(project, reviewer, sentences[-1], "好。")
    queue.next_task(project, reviewer)
    assert draw(project, 2, by_document=True) == (20, 0)
    assert {text[1] for text in in_review(project)} == {"甲", "丁"}
    assert Slot.objects.filter(done=False).count() == 2
    assert draw(project, 75, by_document=True, is_share=True) == (0, 10)
    assert len(work(project, reviewer, lambda state: answer("好。"))) == 29


def test_short_sentences_and_those_of_context_only_speakers_are_not_drawn(project, lead):
    talk(project, "答:没有。", "答:我今年八十了。", "问:您今年多大岁数？", "答:我是北京人。")
    draw(project, 0)
    context_speakers.choose(Document.objects.get(), ["问"], [], lead)
    assert draw(project, 3, min_characters=5) == (0, 2)
    assert end(project) == (1, 1)
    assert reasons(project) == ["", "", "context_only", ""]
    assert progress.of_project(project).of_sample.total == 4
    draw(project, 2)
    assert progress.of_project(project).of_sample.total == 2


def test_only_the_subject_is_drawn_and_an_interviewers_restored_sentence_stays(project, lead):
    rows = [{"document": "a", "speaker": "问", "role": "interviewer", "text": text} for text in ("嗯。", "哦。")]
    restored, *_rest = add_rows(project, [*rows, {"document": "a", "speaker": "答", "text": "我八十了。"}])
    draw(project, 0)
    set_process(project, subject_only=True)
    assert draw(project, 1) == (0, 1)
    assert end(project) == (0, 2)
    exclusions.bring_back(project, lead, restored.pk)
    assert draw(project, 0) == (1, 0)
    assert reasons(project) == ["", "context_only", "not_sampled"]


def test_only_the_sample_is_drafted_reviewed_counted_and_released(project, lead, reviewer, signed_in):
    four_interviews(project)
    draw(project, 8)
    sample = in_review(project)
    assert draft(project, "rules").succeeded == 8
    assert {state.sentence.spoken_text for state in work(project, reviewer, lambda state: answer("好。"))} == sample
    client = signed_in(lead)
    overview = words(client.get("/projects/talks/"))
    assert "8 of 8 sentences are final" in overview and "32 not in the sample" in overview
    assert words(client.get("/projects/talks/sentences/?stage=unsampled")).count("嗯") == 32
    release = release_of(project, options=ReleaseOptions(["coas2w", "full"]))
    assert sum(release.report["records"].values()) == 8
    card = (release.folder / "README.md").read_text("utf-8")
    assert "Left out: 32 not in the sample." in card and "Only a sample was reviewed" in card

    copy = create_project("copy", schemes.shipped("coas2w"))
    load(copy, {"full.jsonl": (release.folder / "full.jsonl").read_bytes()})
    assert progress.of_project(copy) == progress.of_project(project)
    assert end(copy) == (32, 0)
    assert len(work(copy, reviewer, lambda state: answer("好。"))) == 32


def test_sentences_that_join_a_run_get_its_overlap_and_blindness(project, reviewer, colleague):
    add_rows(project, interview("甲", 4))
    draw(project, 1)
    set_process(project, overlap=100, blind=100)
    for user in (reviewer, colleague):
        work(project, user, lambda state: answer("好。"))
    set_process(project, overlap=0)
    end(project)
    assert {(state.wanted, state.blind) for state in states(project)} == {(2, True)}
    assert [len(work(project, user, lambda state: answer("好。"))) for user in (reviewer, colleague)] == [3, 3]
    assert {state.status for state in states(project)} == {"final"}


def test_the_page_warns_that_a_model_segments_no_document_with_a_sample(project, lead, signed_in):
    load(project, {"a.srt": srt((2000, "我住在乡下种了三亩地"), (2000, "后来进了城"), (2000, "现在退休了")).encode()})
    Document.objects.update(wants_segmenting=True)
    assert "do that first" in words(signed_in(lead).get(f"{SAMPLE}?size=1&unit=sentences&seed=1"))
    draw(project, 1)
    assert not segmenting.waiting(Job(project=project)).exists()
    end(project)
    assert segmenting.waiting(Job(project=project)).exists()


def test_ending_a_sample_reaches_a_withdrawn_document(project):
    add_rows(project, interview("甲", 3))
    draw(project, 0)
    metadata.describe(Document.objects.get(), {"consent": "withdrawn"})
    end(project)
    metadata.describe(Document.objects.get(), {"consent": "given"})
    assert reasons(project) == ["", "", ""]


def test_the_page_says_beforehand_and_an_old_tab_changes_nothing(project, lead, signed_in):
    four_interviews(project)
    client = signed_in(lead)
    address = f"{SAMPLE}?size=10&unit=sentences&seed=1"
    page = client.get(address)
    assert "10 of 40 sentences would be in the sample" in words(page) and "would leave review: 30." in words(page)
    assert not Exclusion.objects.exists()
    posted = {"action": "draw", "stamp": field(page, "stamp")}
    drawn = client.post(address, posted, follow=True)
    assert "Drawn with seed 1. Sentences left out: 30." in words(drawn) and "in the sample: 10 ." in words(drawn)
    assert client.post(address.replace("size=10", "size=20"), posted).status_code == 409
    ending = {"action": "end", "stamp": field(drawn, "stamp")}
    assert "return for review: 30." in words(client.post(SAMPLE, ending, follow=True))
    add_texts(project, "后来的一句。")
    assert client.post(address, posted).status_code == 409
    draw(project, 10)
    assert client.post(SAMPLE, ending).status_code == 409
    assert len(in_review(project)) == 10


@pytest.mark.parametrize(
    "query", ["size=101&unit=sentence-share", "size=-1&unit=sentences", "size=1&unit=documents&min_characters=5"]
)
def test_a_sample_that_makes_no_sense_is_refused(project, lead, signed_in, query):
    add_texts(project, "一句话。")
    page = signed_in(lead).get(f"{SAMPLE}?seed=1&{query}")
    assert page.status_code == 400 and page.context["plan"] is None


def test_of_two_leads_who_draw_at_once_only_one_does(project, monkeypatch):
    four_interviews(project)
    store = bulk_exclusions.set_aside

    def after_the_other_lead(*arguments):
        monkeypatch.undo()
        draw(project, 10, seed=2)
        return store(*arguments)

    monkeypatch.setattr(bulk_exclusions, "set_aside", after_the_other_lead)
    with pytest.raises(Conflict):
        draw(project, 10, seed=1)
    assert len(in_review(project)) == 10


def test_nobody_can_give_not_in_the_sample_as_a_reason(project, senior, signed_in):
    (state,) = add_texts(project, "一句话。")
    for address in ("review/", f"sentences/{state.pk}/"):
        page = signed_in(senior).get(f"/projects/talks/{address}").text
        assert 'value="too_short"' in page and "not_sampled" not in page
    with pytest.raises(Refusal, match="Choose a reason"):
        exclusions.exclude(project, senior, state.pk, "not_sampled")
    assert fresh(state).status == "open"
