import json
from functools import partial

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.documents import context_speakers
from annotation.models import Annotation
from annotation.repairing import sentence_repairs
from annotation.reviewing import discussion, exclusions, reviews
from annotation.sentences import dump
from corpus.base.errors import Conflict, Refusal
from corpus.models import Document, Sentence
from corpus.text.records import Record
from llm_jobs.models import Job
from llm_jobs.segmenting import SegmentingWork
from llm_jobs.text.punctuation import SegmentingRequest
from llm_jobs.text.word_stream import Stream
from tests.scenes import answer, draft, field, finish, load, next_state, review, screen, srt, states, words
from tests.scripted_llm import failure, rewrite

LINES = ("那年我十七", "进了纺织厂", "师傅很严", "天天五点起")


def in_pairs(question):
    if "lines" not in question:
        return rewrite(question)
    lines = question["lines"]
    return json.dumps({"sentences": ["，".join(lines[at : at + 2]) + "。" for at in range(0, len(lines), 2)]})


@pytest.fixture
def llm(llm):
    llm.script = in_pairs
    return llm


def segment(project):
    return draft(project, kind="segment")


def spoken(project):
    return [row["spoken_text"] for row in dump.rows(project)]


def read(reply, text="今年91\n工资3.5元(不多)"):
    lines = [Record(line) for line in text.split("\n")]
    (window,) = Stream(lines, lines).windows(100)
    return [sentence.text for sentence in SegmentingRequest(window, None).read(reply).sentences]


@pytest.mark.parametrize(
    "reply",
    [
        '{"sentences": ["今年91。", "工资3.5元（不多）。"]}',
        '["今年91。", "工资3.5元（不多）。"]',
        "今年91。工资3.5元（不多）。",
        '{"sentences": [{"speaker": "subject", "text": "今年91。工资3.5元（不多）。"}]}',
        '[{"text": "今年91。"}, "工资3.5元（不多）。"]',
    ],
)
def test_a_reply_may_add_punctuation_and_breaks(reply):
    assert read(reply) == ["今年91。", "工资3.5元（不多）。"]


@pytest.mark.parametrize(
    "reply",
    [
        *[
            "今年91岁。工资3.5元(不多)。",
            "今年九十一。工资3.5元(不多)。",
            "今年9，1。工资3.5元(不多)。",
            "今年91。工资35元(不多)。",
        ],
        *[
            "今年91。工资3.5元，不多。",
            "工资3.5元(不多)。今年91。",
            "今年91。",
            "好的：今年91。工资3.5元(不多)。",
            '{"sentences": 3}',
            '{"sentences": [{"speaker": "subject"}]}',
            "今年91" + "，" * 5000 + "工资3.5元(不多)。",
        ],
    ],
)
def test_a_reply_that_changes_anything_else_is_rejected(reply):
    with pytest.raises(Refusal):
        read(reply)


def test_sentences_are_replaced_with_their_times_and_the_old_ones_retire(project, reviewer, llm):
    load(project, {"a.srt": srt(*LINES, (3000, "后来就好了")).encode()})
    draft(project, "rules")
    old, kept = states(project)
    assert (segment(project).succeeded, segment(project)) == (1, None)
    rows = [(row["position"], row["spoken_text"], row["start_ms"], row["end_ms"]) for row in dump.rows(project)]
    assert rows == [
        (1, "那年我十七，进了纺织厂。", 50, 2100),
        (2, "师傅很严，天天五点起。", 2150, 4200),
        (3, "后来就好了。", 7200, 8200),
    ]
    assert states(project)[2].draft_id == kept.draft_id
    assert Sentence.unfiltered.get(pk=old.pk).retired and Annotation.unfiltered.filter(sentence=old.pk).exists()
    assert next_state(project, reviewer).sentence.document.size == 3
    with pytest.raises(Conflict, match="replaced"):
        reviews.save_review(project, reviewer, reviews.Ticket(old.pk), answer("迟到的。"))


def test_speakers_carry_over_and_part_a_sentence(project, llm):
    load(project, {"a.vtt": ("WEBVTT\n\n" + srt("<v 甲>您多大", "<v 乙>九十一", "<v 乙>属虎的")).encode()})
    segment(project)
    assert [(row["speaker"], row["spoken_text"]) for row in dump.rows(project)] == [
        ("甲", "您多大。"),
        ("乙", "九十一。"),
        ("乙", "属虎的。"),
    ]


def test_a_long_document_goes_in_windows_and_a_rejected_one_keeps_its_offline_sentences(project, llm):
    lines = [f"第{n}行说的是家常话" for n in range(200)]
    load(project, {"a.srt": srt(*lines).encode()})
    offline = spoken(project)
    llm.script = lambda question: (
        in_pairs(question).replace("0", "") if lines[0] in question["lines"] else in_pairs(question)
    )
    assert segment(project).succeeded == 1
    asked = sorted((question["lines"] for question in llm.questions), key=lambda window: lines.index(window[0]))
    assert len(asked) >= 5 and asked[0] == asked[1] and [line for window in asked[1:] for line in window] == lines
    now = spoken(project)
    assert now[:10] == offline[:10] and now[-10:] != offline[-10:]
    assert "".join(now).replace("，", "").replace("。", "") == "".join(lines)


def test_a_number_over_two_lines_is_masked_and_comes_back(project, llm):
    load(project, {"a.srt": srt("电话是138", "1234 5678", (700, "记住了")).encode()})
    segment(project)
    assert llm.questions == [{"lines": ["电话是[电话1]", "记住了"], "pauses": [0, 0.7]}]
    assert spoken(project) == ["电话是138 1234 5678，记住了。"]


def test_reviewed_held_and_punctuated_documents_are_left_alone(project, reviewer, llm):
    files = {"held.srt": srt(*LINES), "reviewed.srt": srt(*LINES[1:]), "typed.txt": "那年我十七。进了厂。"}
    load(project, {name: text.encode() for name, text in files.items()})
    next_state(project, reviewer)
    review(project, reviewer, states(project)[1], "好。")
    assert (segment(project), llm.requests) == (None, [])


def test_an_upload_offers_to_segment_and_draft_its_own_documents_in_one_click(project, lead, signed_in, llm, settings):
    settings.JOB_DISPATCHER = "llm_jobs.engine.execution.take"
    load(project, {"earlier.srt": srt("以前的").encode()})
    client = signed_in(lead)
    address = client.post(
        "/projects/talks/documents/upload/", {"files": SimpleUploadedFile("a.srt", srt(*LINES).encode())}
    ).url
    client.post(address)
    offer = client.get(f"/projects/talks/drafting/offer/{address.split('/')[-2]}/")
    assert "Segment and draft" in words(offer) and "cost: unknown" in words(offer)
    client.post("/projects/talks/drafting/start/", {"task": "segment-then-draft", "upload": field(offer, "upload")})
    finish(Job.objects.get(kind="draft"))
    drafts = [row["draft"] and row["draft"]["written_text"] for row in dump.rows(project)]
    assert drafts == [None, "改：那年我十七，进了纺织厂。", "改：师傅很严，天天五点起。"]


@pytest.mark.parametrize("reply", ["是1。500块涨３.５倍。", "是1,500块涨３５倍。"])
def test_a_reply_cannot_cut_or_join_a_number(reply):
    assert read("是1,500块，涨３.５倍。", "是1,500块涨３.５倍")
    with pytest.raises(Refusal):
        read(reply, "是1,500块涨３.５倍")


def test_numbers_at_the_ends_of_lines_stay_apart(project, llm):
    load(project, {"a.srt": srt("那年我１７", "２０个人进厂", "工资1,500", "30天一发").encode()})
    assert segment(project).succeeded == 1
    assert spoken(project) == ["那年我１７，２０个人进厂。", "工资1,500，30天一发。"]


@pytest.mark.parametrize(("status", "first_fails"), [(400, False), (503, True)])
def test_a_mostly_failed_or_interrupted_document_can_be_tried_again(project, llm, status, first_fails):
    lines = [f"第{n}行说的是家常话" for n in range(200)]
    load(project, {"a.srt": srt(*lines).encode()})
    offline = spoken(project)
    llm.script = lambda q: failure(status, "no") if (lines[0] in q["lines"]) == first_fails else in_pairs(q)
    assert (segment(project).failed, spoken(project)) == (1, offline)
    llm.script = in_pairs
    assert segment(project).succeeded == 1


def test_a_document_whose_speaker_was_repaired_is_not_segmented_again(project, lead, llm):
    load(project, {"talk.srt": srt("我今年九十一了", "身体还行").encode()})
    first, *_others = states(project)
    sentence_repairs.correct_or_split(project, lead, first.pk, first.sentence.spoken_text, "采访者")
    assert segment(project) is None and states(project)[0].sentence.speaker == "采访者"


def before_the_first_document_is_stored(monkeypatch, action):
    store = SegmentingWork.store

    def act_and_store(work, answered):
        if answered:
            monkeypatch.setattr(SegmentingWork, "store", store)
            action()
        return store(work, answered)

    monkeypatch.setattr(SegmentingWork, "store", act_and_store)


TWO_SPEAKERS = "WEBVTT\n\n" + "".join(
    f"00:0{n}.000 --> 00:0{n}.900\n<v {speaker}>{text}\n\n"
    for n, (speaker, text) in enumerate(
        [("问", "您多大岁数"), ("问", "住在哪里"), ("答", "我千了一辈子"), ("答", "住在乡下")]
    )
)


def test_a_sentence_that_is_proofread_while_the_model_answers_is_kept(project, lead, llm, monkeypatch):
    load(project, {"talk.vtt": TWO_SPEAKERS.encode()})
    last = states(project)[-1].sentence
    text = last.spoken_text.replace("千", "干")
    before_the_first_document_is_stored(
        monkeypatch, partial(sentence_repairs.correct_or_split, project, lead, last.pk, text, last.speaker)
    )
    assert segment(project).succeeded == 1
    assert spoken(project) == ["您多大岁数，住在哪里。", "我干了一辈子，住在乡下。"]


def test_a_speaker_made_context_only_while_the_model_answers_stays_so(project, lead, llm, monkeypatch):
    load(project, {"talk.vtt": TWO_SPEAKERS.encode()})
    llm.script = lambda question: json.dumps({"sentences": [f"{line}！" for line in question["lines"]]})
    choose = partial(context_speakers.choose, Document.objects.get(), ["问"], [], lead)
    before_the_first_document_is_stored(monkeypatch, choose)
    assert segment(project).succeeded == 1
    assert [state.status for state in states(project)] == ["excluded", "excluded", "open", "open"]


def test_a_document_that_is_repaired_while_the_model_answers_counts_as_left(project, lead, llm, monkeypatch):
    load(project, {"talk.vtt": TWO_SPEAKERS.encode()})
    first = states(project)[0].sentence
    repair = partial(sentence_repairs.correct_or_split, project, lead, first.pk, first.spoken_text, "采访者")
    before_the_first_document_is_stored(monkeypatch, repair)
    job = segment(project)
    assert (job.total, job.failed) == (1, 1)


def test_a_document_with_a_restored_sentence_of_a_context_only_speaker_is_not_offered(project, lead, llm):
    load(project, {"talk.vtt": TWO_SPEAKERS.encode()})
    context_speakers.choose(Document.objects.get(), ["问"], [], lead)
    exclusions.bring_back(project, lead, states(project)[0].pk)
    assert segment(project) is None
    context_speakers.choose(Document.objects.get(), [], ["问"], lead)
    context_speakers.choose(Document.objects.get(), ["问"], [], lead)
    assert segment(project).succeeded == 1


def test_a_document_that_is_flagged_before_the_job_reaches_it_counts_as_left(project, lead, llm, monkeypatch):
    load(project, {f"{n}.srt": srt(f"第{n}个人说的话", f"还有第{n}句").encode() for n in range(3)})
    flag = partial(discussion.raise_flag, project, lead, screen(states(project)[-1]), "？")
    before_the_first_document_is_stored(monkeypatch, flag)
    job = draft(project, kind="segment", concurrency=1)
    assert (job.total, job.succeeded, job.failed) == (3, 2, 1)
