import json

import pytest

from annotation import gate
from annotation.repairing import repairs
from annotation.repairing.changes import Change
from annotation.reviewing import exclusions
from corpus.models import Document, Project
from corpus.projects.projects import create_project
from corpus.text.context import DocumentSentence
from evaluation.erasure import erasing
from evaluation.releases.contents import ReleaseOptions
from llm_jobs.drafting.summarising import SummarisingWork
from llm_jobs.text import summaries
from llm_jobs.text.masking import Mask
from llm_jobs.text.messages import likely_tokens
from tests.scenes import add_rows, add_texts, draft, field, interview, load, release_of, states, words
from tests.scripted_llm import failure, rewrite

SUMMARY = "老人讲起年轻时的一场病。"
REVIEW = "/projects/talks/review/"


@pytest.fixture
def llm(llm):
    llm.script = lambda question: json.dumps({"summary": SUMMARY}) if "lines" in question else rewrite(question)
    return llm


@pytest.fixture
def document(project):
    add_rows(project, interview("甲", 8, drafted=False))
    return Document.objects.get()


def summarise(project):
    return draft(project, kind="summarise")


def shown_summary(document):
    document = Document.objects.get(pk=document.pk)
    return gate.summary(document.project, document)


def open_form(client, document):
    page = client.get(f"/projects/talks/documents/{document.pk}/")
    page.content = page.content[page.content.index(b'id="summary"') :]
    token = field(page, "shown")
    return lambda text: client.post(
        f"/projects/talks/documents/{document.pk}/summary/", {"shown": token, "summary": text}
    )


def test_one_call_gives_a_summary_that_the_model_and_the_reviewer_get(project, document, reviewer, signed_in, llm):
    add_texts(project, "太短了。", "不用概要。")
    assert summarise(project).succeeded == 1 and summarise(project) is None
    draft(project)
    assert [question.get("summary") for question in llm.questions[1:]].count(SUMMARY) == 8
    assert f"Summary by a model {SUMMARY}" in words(signed_in(reviewer).get(REVIEW))


def test_the_request_has_no_name_and_no_sensitive_sentence_and_the_summary_no_placeholder(project, lead, llm):
    texts = ["我叫王秀兰。", "这件事谁也不能告诉。", *(f"第{n}句。" for n in range(5))]
    rows = [{"document": "a", "speaker": "小周", "role": "subject", "text": text} for text in texts]
    exclusions.exclude(project, lead, add_rows(project, rows)[1].pk, "sensitive")
    llm.script = lambda question: '```json\n{"summary": "[人名1]讲往事。"}\n```'
    summarise(project)
    assert llm.questions[0]["lines"][:2] == [["受访者", "我叫[人名1]。"], ["受访者", "第0句。"]]
    assert shown_summary(Document.objects.get()) == "某某讲往事。"


def test_a_summary_is_withheld_once_a_sentence_is_sensitive_and_is_written_again(
    project, document, lead, reviewer, signed_in, llm
):
    summarise(project)
    exclusions.exclude(project, lead, states(project)[3].pk, "sensitive")
    draft(project)
    assert SUMMARY not in str(llm.questions) and SUMMARY not in signed_in(reviewer).get(REVIEW).text
    assert "may retell a sentence" in words(signed_in(lead).get(f"/projects/talks/documents/{document.pk}/"))
    assert summarise(Project.objects.get()).succeeded == 1 and shown_summary(document) == SUMMARY


def test_a_leads_summary_is_never_replaced_and_only_a_new_page_confirms_it(project, document, lead, signed_in, llm):
    client = signed_in(lead)
    assert "Saved" in words(open_form(client, document)("我写的概要"))
    old_tab = open_form(client, document)
    exclusions.exclude(project, lead, states(project)[3].pk, "sensitive")
    assert summarise(Project.objects.get()) is None
    assert "may retell a sentence" in words(old_tab("我写的概要")) and not shown_summary(document)
    open_form(client, document)("我写的概要")
    assert shown_summary(document) == "我写的概要"


def test_an_old_tab_is_refused_once_before_it_replaces_a_newer_summary(project, document, lead, signed_in, llm):
    old_tab = open_form(signed_in(lead), document)
    summarise(project)
    assert old_tab("").status_code == 200 and shown_summary(document) == SUMMARY
    refused = old_tab("我写的概要")
    assert refused.status_code == 409 and "我写的概要" in refused.text and shown_summary(document) == SUMMARY


def test_a_summary_that_a_lead_types_during_the_call_stays(project, document, llm, monkeypatch):
    store = SummarisingWork.store

    def type_and_store(work, answered):
        Document.objects.update(summary="我写的概要")
        return store(work, answered)

    monkeypatch.setattr(SummarisingWork, "store", type_and_store)
    assert (summarise(project).failed, shown_summary(document)) == (1, "我写的概要")


@pytest.mark.parametrize("reply", ["好的", '{"summary": " "}', json.dumps({"summary": "长" * 500})])
def test_an_unusable_reply_leaves_no_summary_and_the_page_says_why(project, document, lead, signed_in, llm, reply):
    llm.script = lambda question: reply
    job = summarise(project)
    assert (job.state, job.failed, len(llm.requests), shown_summary(document)) == ("done", 1, 2, "")
    assert job.calls.last().failure in words(signed_in(lead).get("/projects/talks/drafting/"))


def test_a_model_that_says_the_document_is_too_long_gets_less_of_it(project, llm):
    add_rows(project, interview("甲", 300, drafted=False))
    too_long = failure(400, "This model's maximum context length is 2000 tokens")
    llm.script = lambda question: too_long if len(question["lines"]) > 100 else json.dumps({"summary": SUMMARY})
    assert summarise(project).succeeded == 1


@pytest.mark.parametrize("room", [300, 2000, 20_000])
def test_a_long_document_is_sampled_from_start_to_end_within_the_room(room):
    sentences = [DocumentSentence(n, f"第{n:04}句话") for n in range(5000)]
    _instructions, question = summaries.messages_for(summaries.lines_of(sentences, Mask(None), room))
    lines = json.loads(question["content"])["lines"]
    said = [line for line in lines if line != summaries.GAP]
    assert said == sorted(said) and said[0] == "第0000句话" and said[-1] >= "第2500句话"
    assert summaries.GAP in lines and likely_tokens(question["content"]) <= room


def test_the_full_format_carries_the_summary_without_personal_data(project):
    add_rows(project, interview("甲", 8), as_final=True)
    Document.objects.update(summary="留下电话13812345678。", summary_model="scripted")
    release = release_of(project, options=ReleaseOptions(["full"]))
    load(again := create_project("again", project.scheme), {"full.jsonl": (release.folder / "full.jsonl").read_bytes()})
    copy = Document.objects.of(again).get()
    assert (shown_summary(copy), copy.summary_model) == ("留下电话[PHONE_1]。", "scripted")


def test_a_summary_leaves_releases_once_words_are_taken_out_until_a_lead_saves_it(project, lead, signed_in, llm):
    rows = add_rows(project, interview("甲", 8), as_final=True)
    document = Document.objects.get()
    summarise(project)

    def is_released():
        release = release_of(Project.objects.get(), options=ReleaseOptions(["full", "chat"]))
        return any(SUMMARY.encode() in path.read_bytes() for path in release.folder.iterdir())

    assert is_released()
    repairs.apply(project, lead, document, [Change((rows[3].pk,), ())])
    assert not is_released() and shown_summary(document) == SUMMARY
    client = signed_in(lead)
    assert "goes into no release" in words(client.get(f"/projects/talks/documents/{document.pk}/"))
    assert "goes into no release" not in words(open_form(client, document)(SUMMARY))
    assert is_released()


def test_erasing_a_transcript_deletes_the_summary_of_a_document_that_copies_it(project, admin, llm):
    shared = "那年冬天我在北大荒的农场里生了一场大病，躺了三个多月。"
    add_texts(project, shared, "后来慢慢就好起来了，又回去干活。", document="甲")
    add_texts(project, shared, *(f"别人说的第{n}件不相干的事。" for n in range(8)), document="合集")
    summarise(project)
    assert Document.objects.get(name="合集").summary == SUMMARY
    erasing.erase(Document.objects.get(name="甲"), admin)
    assert Document.objects.get().summary == ""
