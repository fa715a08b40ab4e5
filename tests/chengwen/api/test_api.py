import base64
import re
import subprocess
import sys

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client
from drf_spectacular.management.commands.spectacular import Command as Spectacular

from annotation.models import Annotation
from annotation.reviewing import exclusions
from chengwen.api.urls import project_patterns
from corpus.accounts import tokens, users
from corpus.models import Document, Role, Token
from tests.scenes import PASSWORD, add_rows, interview, jsonl, person, review, set_process, srt, states
from tests.sites import ROOT

LEAST_ROLE = {
    "documents": 3,
    "uploads": 3,
    "agreement": 3,
    "statistics": 3,
    "drafts": 3,
    "glossary-offers": 3,
    "jobs": 3,
    "experiments": 3,
    "releases": 4,
}


class Api:
    def __init__(self, user):
        self.client = Client(HTTP_HOST="127.0.0.1", headers={"Authorization": f"Bearer {tokens.issue(user, 'test')}"})

    def get(self, path, **query):
        return self.client.get(f"/api/projects/talks/{path}", query)

    def post(self, path, **body):
        return self.client.post(f"/api/projects/talks/{path}", body, "application/json")

    def accept(self, sentence, **changes):
        return self.post("reviews/", ticket=sentence["ticket"], **sentence["answer"] | changes)


@pytest.mark.parametrize("pattern", project_patterns, ids=lambda pattern: str(pattern.pattern) or "project")
def test_each_address_checks_token_project_and_role(project, span_project, signed_in, admin, pattern):
    path = re.sub("<.*?>", "999999", str(pattern.pattern))

    def statuses(user):
        return {Api(user).get(path).status_code, Api(user).post(path).status_code} - {405}

    assert signed_in(admin).get(f"/api/projects/talks/{path}").status_code == 401
    assert statuses(person("outsider", span_project, Role.LEAD)) == {404}
    for role in Role:
        found = statuses(person(role.name, project, role))
        if path.startswith("glossary/") and role < Role.LEAD:  # all read it, and leads edit it
            assert found == ({200, 403} if path == "glossary/" else {403})
            continue
        assert found == {403} if role < LEAST_ROLE.get(path.split("/")[0], 1) else found <= {200, 204, 400, 404, 415}


def test_a_token_is_shown_once_stored_hashed_and_revoked(project, reviewer, colleague, signed_in):
    def status(secret):
        return (
            Client(HTTP_HOST="127.0.0.1")
            .get("/api/projects/", headers={"Authorization": f"Bearer {secret}"})
            .status_code
        )

    page = signed_in(reviewer)
    first, second = (page.post("/accounts/tokens/", {"name": name}).context["secret"] for name in "ab")
    assert first not in page.get("/accounts/tokens/").text and first not in str(list(Token.objects.values()))
    revoking = {"revoke": Token.objects.get(name="a").pk}
    signed_in(colleague).post("/accounts/tokens/", revoking)
    assert (status(first), status(second), status("cw_guess")) == (200, 200, 401)
    page.post("/accounts/tokens/", revoking)
    assert (status(first), status(second)) == (401, 200)
    users.set_password(reviewer, PASSWORD + "!")
    assert status(second) == 401


def test_a_review_is_tied_to_its_ticket_and_checked_as_on_the_page(project, reviewer, colleague):
    first, _second = add_rows(project, interview("a", 2))
    api = Api(reviewer)
    sentence = api.post("next/").json()
    assert sentence["id"] == first.pk and len(sentence["context"]["after"]) == 1
    assert Api(colleague).accept(sentence).status_code == 403
    assert "not in this project" in api.accept(sentence, labels=[{"code": "zz"}]).json()["detail"]
    assert api.accept(sentence, written_text="a\0").status_code == 400
    assert [api.accept(sentence, seconds=3).status_code for _twice in range(2)] == [204, 204]
    saved = Annotation.unfiltered.get(kind="review")
    assert (saved.author, saved.shown_draft_id, saved.outcome, saved.seconds) == (
        reviewer,
        first.draft_id,
        "accepted",
        3,
    )
    assert api.accept(sentence, written_text="过期的页面。").status_code == 409
    assert api.accept(api.get(f"sentences/{first.pk}/").json(), written_text="改好了。").status_code == 204
    assert api.get("sentences/", stage="final").json()["results"][0]["final"]["written_text"] == "改好了。"
    assert Api(colleague).get(f"sentences/{first.pk}/").json()["ticket"] is None


def test_blind_drafts_and_peers_work_stay_hidden_everywhere(project, reviewer, colleague, lead):
    set_process(project, overlap=100, blind=100)
    first, _second = add_rows(project, [row | {"written_text": "看不见的草稿。"} for row in interview("a", 2)])
    own = Api(reviewer)
    sentence = own.post("next/").json()
    assert sentence["draft"] is None and sentence["answer"]["written_text"] == sentence["spoken_text"]
    own.accept(sentence, written_text="同事的答案。")
    own.post("flags/", sentence=first.pk, comment="同事的评论")
    for api in (Api(colleague), Api(lead)):
        seen = [api.get(path) for path in ("sentences/", f"sentences/{first.pk}/", "flags/")] + [api.post("next/")]
        assert not any(text in response.text for response in seen for text in ("同事的", first.draft.written_text))
        assert api.get("sentences/", q="同事").json()["results"] == []
    other = Api(colleague)
    other.accept(other.get(f"sentences/{first.pk}/").json(), written_text="另一个答案。")
    assert [c["text"] for c in other.get(f"sentences/{first.pk}/").json()["comments"]] == ["同事的评论"]
    assert other.get("flags/").json()["results"][0]["raised_by"] == "rui"


def test_sensitive_text_and_withdrawn_documents_do_not_come_out(project, lead):
    first, second = add_rows(project, interview("a", 2))
    exclusions.exclude(project, lead, first.pk, "sensitive")
    api = Api(lead)
    for path in ("sentences/", f"sentences/{first.pk}/", f"sentences/{second.pk}/"):
        assert not any(text in api.get(path).text for text in (first.sentence.spoken_text, first.draft.written_text))
    Document.objects.update(consent="withdrawn")
    assert api.get("sentences/").json()["results"] == [] and api.get(f"sentences/{second.pk}/").status_code == 404


def test_an_id_too_large_for_the_database_is_not_found(project, lead):
    assert Api(lead).get(f"sentences/{10**37}/").status_code == 404


def test_cursor_pages_give_each_sentence_once_with_a_fixed_number_of_queries(
    project, lead, django_assert_max_num_queries
):
    rows = add_rows(project, interview("a", 70), as_final=True)
    api, seen = Api(lead), []
    page = {"next": "/api/projects/talks/sentences/?limit=30"}
    while page["next"]:
        with django_assert_max_num_queries(8):
            page = api.client.get(page["next"]).json()
        seen += (row["id"] for row in page["results"])
    assert seen == [state.pk for state in rows]
    for misspelt in ({"stage": "finall"}, {"stag": "final"}, {"label": "99"}, {"page": 2}, {"limit": "x"}):
        assert api.get("sentences/", **misspelt).status_code == 400
    assert api.get("sentences/", cursor=base64.b64encode(b"p=x").decode()).status_code == 404
    assert api.client.post("/api/projects/talks/flags/", "[" * 100_000, "application/json").status_code == 400


def test_outside_drafts_are_stored_whole_under_their_name_and_never_over_a_review(project, lead, reviewer):
    first, second = add_rows(project, interview("a", 2, drafted=False))
    review(project, reviewer, first, "人写的。")
    api = Api(lead)
    drafts = [
        {"sentence": state.pk, "written_text": "模型写的。", "labels": [{"code": "4"}]} for state in (first, second)
    ]
    for name, more in (("rules", []), ("mine", drafts[:1]), ("mine", [drafts[0] | {"sentence": 999_999}])):
        assert api.post("drafts/", drafter=name, drafts=drafts + more).status_code == 400
    assert not Annotation.unfiltered.filter(kind="draft").exists()
    stored = api.post("drafts/", drafter="mine", model="m-1", drafts=drafts).json()
    assert stored == {"stored": [second.pk], "passed_over": [first.pk]}
    draft = states(project)[1].draft
    assert (draft.drafter, draft.model, draft.author, draft.written_text) == ("mine", "m-1", None, "模型写的。")


@pytest.mark.django_db(transaction=True)
def test_an_upload_a_release_and_an_experiment(project, admin, settings):
    settings.JOB_DISPATCHER = "llm_jobs.engine.execution.take"
    api, rows = Api(admin), [row for name in "abcde" for row in interview(name, 3)]
    sent = [SimpleUploadedFile("a.jsonl", jsonl(rows)), SimpleUploadedFile("b.srt", b"")]
    uploaded = api.client.post("/api/projects/talks/uploads/", {"files": sent, "as_final": True})
    assert (uploaded.status_code, [report["status"] for report in uploaded.json()]) == (400, ["new", "failed"])
    release = api.post("releases/", formats=["csv"]).json()
    assert api.get(f"releases/{release['id']}/files/test.csv").getvalue().count(b"\n") == 4
    assert api.get(f"releases/{release['id']}/files/../../secret_key").status_code == 404
    started = api.post("experiments/", release=release["id"], drafters=["rules"]).json()
    done = api.get(f"experiments/{started['id']}/").json()
    assert (done["job"]["state"], len(done["results"]["overall"]["scores"])) == ("done", 2)
    assert api.get("agreement/").json()["labels"]["alpha"] is None


def test_the_schema_is_valid_and_the_reference_shows_it(db, tmp_path):
    call_command(Spectacular(), validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    page = Client(HTTP_HOST="127.0.0.1").get("/api/").text.replace("<wbr>", "")
    assert "/api/projects/{project}/reviews/" in page and "drafts.labels.code" in page


def test_the_documented_script_goes_from_a_transcript_to_a_release(site, tmp_path):
    site.add_user("ada", "--admin")
    site.serve()
    (path := tmp_path / "talk.srt").write_text(
        srt(*((2000, f"嗯我我第{n}次进城的时候坐的是马车") for n in range(30))), "utf-8"
    )
    (script,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.DOTALL)
    env = site.env | {
        "URL": site.url,
        "TOKEN": site.run("user", "token", "ada").stdout.strip(),
        "no_proxy": "127.0.0.1",
    }
    printed = subprocess.check_output([sys.executable, "-c", script, path], env=env, text=True, timeout=200)
    assert 15 <= int(printed.split()[0]) < 30
    assert {row["final"]["author"] for row in site.dump("demo")} == {"ada"}


def test_schemathesis_finds_no_server_error(site, tmp_path):
    site.run("project", "create", "p")
    site.add_user("ada", "--admin")
    site.load("p", "a.jsonl", jsonl([row for name in "abcde" for row in interview(name, 3)]), "--as", "final")
    site.load("p", "b.jsonl", jsonl(interview("f", 5)))
    site.run("export", "p", "--out", tmp_path / "out")
    site.serve()
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"path.project" = "p"\n')
    token = site.run("user", "token", "ada").stdout.strip()
    flags = (
        "--checks not_a_server_error --phases coverage,fuzzing --max-examples 20 --seed 1 --generation-database none"
    )
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/api/schema/", *flags.split()]
    command += ["--exclude-operation-id", "change_project"]  # once archived, the project would refuse the other posts
    result = subprocess.run(
        [*command, "-H", f"Authorization: Bearer {token}"],
        cwd=tmp_path,
        env=site.env | {"no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert site.query("select count(*) from corpus_project") != [(1,)]  # it did get past the token
