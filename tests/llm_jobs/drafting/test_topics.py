import html
import json
import re

import pytest
from django.core.management import call_command

from annotation.documents import metadata
from annotation.reviewing import exclusions
from corpus.accounts import tokens
from corpus.base.errors import Refusal
from corpus.models import Document, Project
from evaluation.erasure import erasing
from evaluation.releases.contents import ReleaseOptions
from llm_jobs.drafting import topic_proposals, topics_job
from llm_jobs.drafting.topics_job import TopicsWork
from llm_jobs.engine import execution, jobs
from llm_jobs.models import Job, TopicProposal
from llm_jobs.text import topics
from tests.scenes import add_rows, add_texts, draft, interview, release_of, states, words

PAGE = "/projects/talks/documents/topics/"
SECRET = "那年冬天我把粮票藏在灶台底下"


@pytest.fixture
def llm(llm):
    llm.script = lambda question: json.dumps({"topics": question["topics"][:1]})
    return llm


@pytest.fixture
def documents(project):
    add_rows(project, [row for name in "甲乙丙丁" for row in interview(name, 3)], as_final=True)
    return list(Document.objects.order_by("pk"))


def propose(among="童年，工作"):
    return draft(Project.objects.get(), kind="topics", details=topics_job.details_for(among))


def proposed():
    return list(topic_proposals.waiting(Project.objects.get()).values())


def stored():
    return list(Document.objects.order_by("pk").values_list("topics", flat=True))


def open_form(client, query=""):
    """Returns a function that sends the form as the page has it, with some fields changed."""
    fields = {}
    for tag in re.findall("<input[^>]*>", client.get(PAGE + query).text):
        name, value = (re.search(rf'\s{key}="([^"]*)"', tag) for key in ("name", "value"))
        if name and value and ("checkbox" not in tag or "checked" in tag):
            fields.setdefault(name[1], []).append(html.unescape(value[1]))
    return lambda changes=(): client.post(PAGE + query, fields | dict(changes), follow=True)


def test_a_proposal_is_no_topic_until_a_lead_confirms_or_changes_it(project, documents, llm, admin, signed_in):
    assert propose().succeeded == 4 and proposed() == [["童年"]] * 4 and propose() is None
    client = signed_in(admin)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {tokens.issue(admin, 'test')}"
    release = release_of(project, options=ReleaseOptions(["full", "chat"]))
    assert not any("童年".encode() in path.read_bytes() for path in release.folder.iterdir())
    elsewhere = (
        "/api/projects/talks/documents/",
        "/api/projects/talks/statistics/",
        "/projects/talks/documents/statistics/",
    )
    assert not any("童年" in client.get(address).text for address in elsewhere)

    first, second, third, _fourth = documents
    send = open_form(client)
    changes = {"ticked": [first.pk], f"topics-{second.pk}": "工作、健康", f"topics-{third.pk}": ""}
    assert "saved: 2. Proposals dismissed: 1." in words(send(changes))
    assert "meanwhile" not in words(send(changes))
    assert stored() == [["童年"], ["工作", "健康"], [], []] and proposed() == [["童年"]]
    assert "Topic: 童年" in client.get(elsewhere[-1]).text
    assert propose() is None and propose("健康").succeeded == 2


def test_by_default_the_model_chooses_among_the_topics_of_documents_with_consent(documents, llm):
    with pytest.raises(Refusal, match="List the topics"):
        propose("")
    metadata.describe(documents[0], {"topics": "下乡"})
    metadata.describe(documents[1], {"topics": "私事", "consent": "withdrawn"})
    assert propose("").succeeded == 2 and [question["topics"] for question in llm.questions] == [["下乡"]] * 2
    assert "乙" not in str(llm.questions)


def test_names_are_masked_in_the_text_and_in_the_list_and_no_sensitive_sentence_is_sent(project, lead, llm):
    _introduction, secret = add_texts(project, "我叫王秀兰。", f"{SECRET}。")
    exclusions.exclude(project, lead, secret.pk, "sensitive")
    propose(f"王秀兰的童年，{SECRET}")
    assert llm.questions == [{"topics": ["[人名1]的童年"], "lines": ["我叫[人名1]。"]}]
    assert proposed() == [["王秀兰的童年"]]


def test_a_topic_that_is_typed_meanwhile_stays(documents, llm, lead, signed_in, monkeypatch):
    first, second, *_rest = documents
    store = TopicsWork.store

    def type_and_store(work, answered):
        metadata.describe(first, {"topics": "手写"})
        return store(work, answered)

    monkeypatch.setattr(TopicsWork, "store", type_and_store)
    assert (propose().failed, len(proposed())) == (1, 3)
    old_tab = open_form(signed_in(lead))
    metadata.describe(second, {"topics": "后写"})
    assert "theirs stay: 乙." in words(old_tab())
    assert stored() == [["手写"], ["后写"], ["童年"], ["童年"]]


def test_a_proposal_is_withheld_with_its_document_or_a_sentence_of_it(project, documents, llm, lead, signed_in):
    propose()
    old_tab = open_form(signed_in(lead))
    exclusions.exclude(project, lead, states(project)[0].pk, "sensitive")
    metadata.describe(documents[1], {"consent": "withdrawn"})
    assert len(proposed()) == 2 and "withheld or removed meanwhile: 2." in words(old_tab())
    assert stored() == [[], [], ["童年"], ["童年"]]
    assert propose().succeeded == 1 and proposed() == [["童年"]]


def test_an_old_tab_cannot_confirm_a_withheld_proposal_once_there_is_a_new_one(
    project, documents, llm, lead, signed_in
):
    propose("病史")
    old_tab = open_form(signed_in(lead))
    exclusions.exclude(project, lead, states(project)[0].pk, "sensitive")
    propose("工作")
    assert "Not saved" in words(old_tab({"ticked": [documents[0].pk]}))
    assert stored() == [[]] * 4 and proposed() == [["工作"]] * 4


def test_an_erasure_leaves_none_of_its_words_in_a_list_or_a_proposal(project, documents, llm, admin):
    add_texts(project, "我叫王秀兰。", f"{SECRET}。", document="密")
    propose(f"王秀兰的童年，{SECRET}，工作")
    assert len(proposed()) == 5
    erasing.erase(Document.objects.get(name="密"), admin)
    assert not TopicProposal.objects.exists() and Job.objects.get(kind="topics").details == {"topics": ["工作"]}


def test_the_page_shows_its_button_before_there_is_a_list_and_ticks_all_proposals(documents, llm, lead, signed_in):
    client = signed_in(lead)
    assert "disabled>Propose topics" in client.get(PAGE).text
    propose()
    assert re.search(r'data-ticks-all="ticked"[^>]* checked', client.get(PAGE).text)


def test_a_bad_field_saves_nothing_and_keeps_what_was_typed(documents, lead, signed_in):
    first, second, *_rest = documents
    refused = open_form(signed_in(lead))({f"topics-{first.pk}": "<b>工作", f"topics-{second.pk}": "长" * 300})
    assert refused.status_code == 400 and 'value="&lt;b&gt;工作"' in refused.text and stored() == [[]] * 4


def test_a_model_that_invents_a_topic_fails_and_one_that_finds_none_is_believed(documents, llm, lead, signed_in):
    llm.script = lambda question: json.dumps({"topics": ["自拟"] if "甲" in str(question) else []})
    assert (propose().failed, proposed()) == (1, [[], [], []])
    shown = words(signed_in(lead).get(PAGE))
    assert "names no topic of the list" in shown and shown.count("no topic fits") == 3


@pytest.mark.parametrize(
    "reply", ['{"topics": ["工 作。", 7, "别的", "工作"]}', '好的：```json\n{"topics": "工作"}\n```']
)
def test_a_reply_is_read_loosely(reply):
    assert topics.read_topics({"工作": "工作", "童年": "童年"}, reply) == ("工作",)


@pytest.mark.parametrize("typed", ["长" * 41, ",".join(map(str, range(51)))])
def test_a_list_past_its_limits_is_refused(typed):
    with pytest.raises(Refusal):
        topics.read_choices(typed)


def test_the_page_the_api_and_the_command_start_it(project, documents, llm, lead, signed_in, capsys, monkeypatch):
    monkeypatch.setattr("llm_jobs.engine.dispatching.dispatch", lambda _pk: None)
    client = signed_in(lead)
    fields = {"task": "topics", "topics": "童年\n工作", "drafter": "llm"}
    assert "4 documents · about" in words(client.get("/projects/talks/drafting/estimate/", fields))
    assert client.post("/projects/talks/drafting/start/", fields).url == PAGE
    jobs.pause(Job.objects.get())
    started = client.post(
        "/api/projects/talks/jobs/",
        {"kind": "topics", "topics": ["健康"]},
        content_type="application/json",
        headers={"Authorization": f"Bearer {tokens.issue(lead, 'test')}"},
    )
    jobs.pause(Job.objects.get(pk=started.json()["id"], details={"topics": ["健康"]}))
    call_command("topics", "talks", "--among", "家庭", "--estimate")
    assert "4 documents, about" in capsys.readouterr().out and not llm.requests
    monkeypatch.setattr("llm_jobs.engine.dispatching.dispatch", execution.take)
    call_command("topics", "talks", "--among", "家庭")  # another list, so the paused job is not resumed
    assert "4 read by llm, 0 failed" in capsys.readouterr().out and proposed() == [["家庭"]] * 4
