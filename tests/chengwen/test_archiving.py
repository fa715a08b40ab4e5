import io
import re
from datetime import timedelta

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import resolve
from django.utils import timezone

from annotation.importing import storing
from annotation.models import BulkAction, Slot, Upload
from annotation.reviewing import discussion
from chengwen.api.urls import project_patterns as api_patterns
from chengwen.urls import project_patterns
from corpus.accounts import tokens
from corpus.models import Document, Project, Role
from evaluation import archiving
from evaluation.dashboards.figures import AGREEMENT
from llm_jobs.engine import dispatching, jobs
from llm_jobs.engine.kinds import all_kinds
from tests import bulk
from tests.chengwen.test_access import address
from tests.scenes import (
    add_rows,
    draft,
    field,
    finish,
    fresh,
    interview,
    person,
    release_of,
    review,
    screen,
    watch,
    words,
)

# The pages that take a post in an archived project, at least with some fields.
OPEN_TO_POSTS = {
    "settings",
    *("invite", "withdraw-invitation", "change-role", "reset-password", "remove-member"),  # who may read it
    *("document", "load-details", "bulk-action", "personal-data", "erase", "erased"),  # withholding and erasure
    *("inspect", "stop", "guideline-read", "feedback-read", "renew-summary"),  # these change none of the work
}
OPEN_TO_SOME_POSTS = {"new-bulk-action", "bulk-action"}  # those that exclude as sensitive
# Reading leaves these traces.
READING_TRACES = {"Token", "Sighting", "Bookmark", "Download", "Session"}
HTMX = {"HX-Request": "true"}


def stored():
    models = [model for model in apps.get_models() if model.__name__ not in READING_TRACES]
    return {model.__name__: list(model._base_manager.order_by("pk").values()) for model in models}


def forms_of(page, url):
    """For each form that posts to the project: the name of its address, and whether archived.js leaves it on."""
    for tag in re.findall(r'<form[^>]*method="post"[^>]*>', "" if page.streaming else page.text):
        action = re.search(r'\saction="([^"?]*)', tag)
        if (path := (action and action[1]) or url).startswith("/projects/"):
            yield resolve(path).url_name, "data-while-archived" in tag


@pytest.fixture
def api(admin):
    return Client(HTTP_HOST="127.0.0.1", headers={"Authorization": f"Bearer {tokens.issue(admin, 'test')}"})


def test_every_address_refuses_a_change_and_no_page_makes_one(project, admin, reviewer, signed_in, api):
    (final,) = add_rows(project, interview("a", 1), as_final=True)
    state = add_rows(project, interview("b", 2, drafted=False))[-1]
    ids = {final.pk, state.pk, state.sentence.document_id, draft(project).pk, release_of(project).pk}
    clients = [signed_in(admin), signed_in(reviewer)]
    archiving.archive(project)
    before = stored()
    for pattern in project_patterns:
        for url in {address(pattern, pk=pk) for pk in ids}:
            pages = [client.get(url) for client in clients]
            assert {page.status_code for page in pages} <= {200, 302, 400, 403, 404, 405}, url
            for name, is_on in (form for page in pages for form in forms_of(page, url)):
                assert is_on == (name in OPEN_TO_POSTS) or name in OPEN_TO_SOME_POSTS, (url, name)
            if pattern.name not in OPEN_TO_POSTS:
                assert clients[0].post(url).status_code in (405, 423), url
    for pattern in api_patterns:
        url = "/api/projects/talks/" + re.sub("<.*?>", str(state.pk), str(pattern.pattern))
        assert api.get(url).status_code != 423
        methods = [api.post, api.put, api.delete, *([api.patch] if str(pattern.pattern) else [])]
        assert {method(url).status_code for method in methods} == {423}, url
    assert stored() == before


def test_every_command_that_changes_a_project_refuses(project, tmp_path):
    add_rows(project, interview("a", 2), as_final=True)
    release_of(project)
    (file := tmp_path / "a.txt").write_text("嗯我来了。", "utf-8")
    call_command("project", "archive", "talks")
    for name, *arguments in (
        ["import", str(file)],
        ["draft"],
        ["draft", "--ahead"],
        ["segment"],
        ["summarise"],
        ["topics", "--among", "童年"],
        ["budget", "5"],
        ["export", "--out", str(tmp_path / "new")],
    ):
        with pytest.raises(CommandError, match="is archived"):
            call_command(name, "talks", *arguments)
    for name, *arguments in (
        ["dump"],
        ["stats"],
        ["work"],
        ["budget"],
        ["export", "--release", "v1", "--out", str(tmp_path / "v1")],
    ):
        call_command(name, "talks", *arguments, stdout=(output := io.StringIO()))
        assert output.getvalue()
    call_command("project", "unarchive", "talks")
    call_command("import", "talks", str(file))


def test_the_overview_keeps_its_figures_and_asks_for_nothing(project, admin, reviewer, colleague, signed_in):
    first, second, _third = add_rows(project, interview("a", 3, drafted=False))
    review(project, reviewer, first, "一。")
    discussion.raise_flag(project, reviewer, screen(second), "拿不准")
    asked = {
        admin: ["Start reviewing", "Go through them", "Draft the rest", "finish date"],
        colleague: ["Start reviewing", "Waiting for you"],
    }
    for is_archived in (False, True):
        if is_archived:
            archiving.archive(project)
        for user, texts in asked.items():
            page = signed_in(user).get("/projects/talks/")
            assert [text for text in texts if (text in words(page)) == is_archived] == []
            assert ('id="steps"' in page.text) == (user == admin and not is_archived)
            assert "Entry test" not in words(page) and "Open flags" in words(page)
    assert "active hours so far" in words(signed_in(admin).get("/projects/talks/"))


def test_a_refused_save_succeeds_once_the_project_is_back(project, admin, reviewer, signed_in):
    first, _second = add_rows(project, interview("a", 2))
    client, settings_page = signed_in(reviewer), "/projects/talks/settings/"
    fields = {"ticket": field(client.get("/projects/talks/review/"), "ticket"), "written_text": "改好了。"}
    assert "Reviewing just now: rui" in words(signed_in(admin).get(settings_page))
    for _press in range(2):
        assert "The project is archived." in words(
            signed_in(admin).post(settings_page, {"action": "archive"}, follow=True)
        )
    assert client.post("/projects/talks/review/save/", fields, headers=HTMX).status_code == 423
    page = client.get("/projects/talks/review/")
    assert "This project is archived." in words(page) and "data-storage-prefix" in page.text
    assert words(client.get("/projects/talks/switch/", headers=HTMX)) == "All projects"
    assert not Slot.objects.exclude(holder=None).exists()
    signed_in(admin).post(settings_page, {"action": "bring-back"})
    assert client.post("/projects/talks/review/save/", fields, headers=HTMX).status_code == 200
    assert fresh(first).final.written_text == "改好了。"


def test_the_api_archives_for_admins_only(project, lead, api):
    as_lead = Client(HTTP_HOST="127.0.0.1", headers={"Authorization": f"Bearer {tokens.issue(lead, 'test')}"})

    def patch(client, **body):
        return client.patch("/api/projects/talks/", body, content_type="application/json").status_code

    assert (patch(as_lead, archived=True), patch(api), patch(api, name="/", archived=True)) == (403, 400, 400)
    assert not Project.objects.get().archived
    assert patch(api, archived=True) == 200
    assert as_lead.get("/api/projects/").json()["results"] == [{"name": "talks", "archived": True}]
    assert patch(api, archived=False) == 200 and not Project.objects.get().archived


def test_sentences_can_be_withheld_and_not_brought_back(project, lead, reviewer, signed_in):
    first, second, third, fourth = add_rows(project, interview("a", 4))
    ticket = field(signed_in(reviewer).get("/projects/talks/review/"), "ticket")
    other_action = bulk.previewed(project, lead, [fourth], "exclude", exclusion_reason="filler")
    archiving.archive(project)
    in_editor = {"ticket": ticket, "action": "exclude", "written_text": "甲"}
    for reason, status in (("filler", 423), ("sensitive", 200)):
        reply = signed_in(reviewer).post("/projects/talks/review/save/", in_editor | {"reason": reason}, headers=HTMX)
        assert reply.status_code == status
    client = signed_in(lead)
    client.post(f"/projects/talks/sentences/{second.pk}/", {"action": "sensitive"})
    assert client.post(f"/projects/talks/sentences/{second.pk}/", {"action": "bring-back"}).status_code == 423
    many = {"kind": "exclude", "exclusion_reason": "sensitive", "sentence": third.pk}
    preview = client.post("/projects/talks/sentences/actions/new/", many).url
    assert ("bulk-action", True) in forms_of(client.get(preview), preview.partition("?")[0])
    client.post(preview, {"action": "apply"})
    for url, action in ((preview, "undo"), (f"/projects/talks/sentences/actions/{other_action.pk}/", "apply")):
        assert "nothing was changed" in words(client.post(url, {"action": action}, follow=True))
    assert [fresh(state).status for state in (first, second, third, fourth)] == ["excluded"] * 3 + ["open"]
    assert BulkAction.objects.get(pk=other_action.pk).stage == "preview"


def test_consent_can_be_withdrawn_and_a_document_erased_but_nothing_else(project, admin, signed_in, tmp_path):
    add_rows(project, [*interview("a", 1), *interview("b", 1), *interview("c", 1)])
    first, _second, third = Document.objects.order_by("pk")
    archiving.archive(project)
    client, details = signed_in(admin), f"/projects/talks/documents/{first.pk}/"
    refused = client.post(details, {"region": "东北"})
    assert refused.status_code == 423 and "东北" in refused.text
    assert client.post(details, {"consent": "withdrawn"}).status_code == 302
    assert client.post(details, {"consent": "given"}).status_code == 423
    (table := tmp_path / "details.csv").write_text("document,consent,region\na,given,\nb,withdrawn,东北\n", "utf-8")
    call_command("describe", "talks", str(table))
    call_command("erase", "talks", third.name, "--yes")
    assert list(Document.objects.order_by("pk").values_list("consent", "region")) == [("withdrawn", "")] * 2


def test_jobs_stop_and_spend_nothing_until_they_are_resumed(project, lead, llm, signed_in):
    add_rows(project, interview("a", 3, drafted=False))
    job = jobs.start(jobs.plan(project, "draft", "llm"))
    assert archiving.archive(project) == 1
    assert signed_in(lead).post(f"/projects/talks/drafting/{job.pk}/steer/", {"action": "resume"}).status_code == 423
    jobs.resume(job)  # as a request would that began just before
    assert (finish(job).state, job.reason) == ("stopped", "The project was archived.")
    archiving.bring_back(project)
    assert not watch() and not project.calls.exists()
    jobs.resume(job)
    assert finish(job).state == "done" and project.calls.exists()


def test_a_job_at_work_stops_at_its_next_step(project, monkeypatch):
    add_rows(project, interview("a", 1, drafted=False))
    job = jobs.start(jobs.plan(project, "draft", "rules"))
    answers = []

    def run(_kind, _job, carry_on):
        Project.objects.update(archived_at=timezone.now())
        answers.append(carry_on())

    monkeypatch.setattr("llm_jobs.drafting.drafting_job.DraftingJob.run", run)
    assert finish(job).state == "stopped" and answers == [False]


def test_only_the_job_that_computes_figures_runs(project, lead, monkeypatch):
    add_rows(project, interview("a", 1))
    standing = jobs.create(project, "ahead", lead, drafter="rules", resting=True)
    archiving.archive(project)
    standing.refresh_from_db()
    assert (standing.state, standing.resting) == ("stopped", False)
    assert [kind.name for kind in all_kinds() if kind.runs_while_archived] == ["summary"]
    monkeypatch.setattr("annotation.sentences.progress.size_of", lambda _project: 10**7)
    monkeypatch.setattr(dispatching, "dispatch", lambda _job_id: None)
    assert AGREEMENT.of(project, lead).value is None
    watch()
    assert AGREEMENT.of(project, lead).value is not None


def test_edits_that_wait_in_an_upload_outlast_the_archive(project, lead):
    Upload.objects.create(project=project, user=lead, edits={"a": {}})
    archiving.archive(project)
    Upload.objects.update(created_at=timezone.now() - timedelta(days=400))
    storing.remove_abandoned()
    archiving.bring_back(project)
    storing.remove_abandoned()
    assert Upload.objects.exists()


def test_a_member_can_be_removed(project, lead, signed_in):
    member = person("rui", project, Role.REVIEWER).memberships.get()
    archiving.archive(project)
    signed_in(lead).post(f"/projects/talks/members/{member.pk}/remove/")
    assert project.members.get(pk=member.pk).removed
