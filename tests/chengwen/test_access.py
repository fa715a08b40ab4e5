import re

import pytest
from django.test import Client

from annotation.models import Upload
from annotation.reviewing import discussion
from chengwen.urls import project_patterns
from corpus.accounts import users
from corpus.models import Project, Role, User
from corpus.projects.projects import create_project
from corpus.text import schemes
from tests.scenes import PASSWORD, add_rows, draft, interview, jsonl, load, person, release_of, review, screen, states

LEAST_ROLE = {
    Role.REVIEWER: "project-menu overview guideline review save stop back revisit inspect more-context "
    "meeting check practice try-gold ahead unskip draft-again sentences sentence discussion rate recording "
    "team-rewrites peaks timed-neighbours glossary download-glossary "
    "own-work feedback-read guideline-read entry-test start-entry-test",
    Role.SENIOR: "adjudicate add-example similar-finals",
    Role.LEAD: "renew-summary job-end agreement agreement-sentences labels process remove-member bulk "
    "work corrections-table "
    "members invite withdraw-invitation change-role reset-password documents upload preview "
    "recordings recording-page speech-settings recall-settlements entry-requirement admit-member "
    "video-frame proofread check-line line-picture attach recording-page-sound transcript upload-transcript "
    "settings plan-drop receive-drop finish-drop "
    "concordance frequent-edits label-rates "
    "topics download-predictions "
    "bulk-actions new-bulk-action bulk-action "
    "backchannels sample replace mark-proofread document-summary timing recording-page-peaks glossary-offers "
    "document load-details statistics personal-data experiments experiment predictions training "
    "drafting estimate offer start-job test-drafter job-progress steer-job prompt trial limits calls edit-guideline",
    Role.ADMIN: "export dump download download-zip erase erased trainings start-retraining "
    "pending-changes release-changes",
}
MARKUP = "<img src=x onerror=alert(1)>a<b"


def least_role(pattern):
    (role,) = (role for role, names in LEAST_ROLE.items() if pattern.name in names.split())
    return role


def address(pattern, project="talks", pk=999_999):
    return f"/projects/{project}/" + re.sub(
        "<(?:str|path):.*?>", "train.json", re.sub("<int:.*?>", str(pk), str(pattern.pattern))
    )


def statuses(client, url):
    return {client.get(url).status_code, client.post(url).status_code} - {405}


@pytest.mark.parametrize("pattern", project_patterns, ids=lambda pattern: str(pattern.pattern) or "overview")
def test_each_address_checks_project_and_role(project, span_project, signed_in, pattern):
    url = address(pattern)
    assert Client(HTTP_HOST="127.0.0.1").get(url).url.startswith("/accounts/login/")
    assert statuses(signed_in(person("outsider", span_project, Role.LEAD)), url) == {404}
    for role in Role:
        found = statuses(signed_in(person(role.name, project, role)), url)
        if role < least_role(pattern):
            assert found == {403}
        elif pattern.name == "settings" and role < Role.ADMIN:
            assert found == {200, 403}  # leads read it, and admins change it
        elif pattern.name == "glossary" and role < Role.LEAD:
            assert found == {200, 403}  # all read it, and leads edit it
        elif pattern.name in ("check", "meeting", "adjudicate", "entry-test"):
            assert found == {200, 403}  # the page, and a post without a ticket
        elif pattern.name not in (
            "save",
            "ahead",
            "draft-again",
            "try-gold",
        ):  # which refuse a request without a ticket
            assert found <= {200, 302, 400, 404}


def test_a_member_cannot_reach_another_projects_rows_through_their_own(project, span_project, admin, signed_in):
    (state,) = add_rows(project, interview("a", 1), as_final=True)
    add_rows(project, interview("b", 1, drafted=False))
    member = person("rui", project, Role.REVIEWER).memberships.get()
    keys = {
        **dict.fromkeys(
            ["revisit", "inspect", "more-context", "sentence", "timed-neighbours", "team-rewrites", "similar-finals"],
            state.pk,
        ),
        **dict.fromkeys(["job-progress", "steer-job", "trial"], draft(project).pk),
        **dict.fromkeys(["change-role", "remove-member", "reset-password", "admit-member"], member.pk),
        **dict.fromkeys(["mark-proofread", "document-summary"], state.sentence.document_id),
        **dict.fromkeys(["download", "download-zip", "release-changes"], release_of(project).pk),
        **dict.fromkeys(
            ["document", "erase", "attach", "timing", "recording", "peaks", "transcript"], state.sentence.document_id
        ),
        **dict.fromkeys(
            ["preview", "offer", "upload-transcript"], Upload.objects.create(project=project, user=admin).pk
        ),
    }
    for pattern in project_patterns:
        if pattern.name in keys:
            assert statuses(signed_in(admin), address(pattern, "spans", keys[pattern.name])) == {404}, pattern.name


def test_there_is_no_sign_up_no_default_account_and_no_way_up(db, signed_in):
    assert not User.objects.exists()
    visitor = Client(HTTP_HOST="127.0.0.1")
    for url in ("/accounts/signup/", "/accounts/register/", "/admin/", "/accounts/link/guess/"):
        assert visitor.post(url, {"username": "x", "password1": PASSWORD, "password2": PASSWORD}).status_code in (
            404,
            410,
        )
    assert not User.objects.exists()
    client = signed_in(person("rui", create_project("talks", schemes.shipped("coas2w")), Role.REVIEWER))
    assert client.post("/projects/talks/export/").status_code == 403
    assert client.post("/new-project/", {"name": "mine", "scheme": "coas2w"}).status_code == 403
    assert client.post("/projects/talks/delete/").status_code == 404
    client.delete("/projects/talks/")
    assert [project.name for project in Project.objects.all()] == ["talks"]


def test_an_unknown_host_name_and_a_post_without_a_token_are_refused(reviewer):
    assert Client(HTTP_HOST="rebound.example").get("/accounts/login/").status_code == 400
    strict = Client(enforce_csrf_checks=True, HTTP_HOST="127.0.0.1")
    assert strict.post("/accounts/login/", {"username": "rui", "password": PASSWORD}).status_code == 403


def test_markup_in_any_text_is_shown_literally_on_every_page(db, signed_in):
    raw = {"level": "span", "labels": [{"code": "x", "name_en": MARKUP, "definition_en": MARKUP}]}
    project = create_project("talks", schemes.read_scheme(jsonl([raw]), MARKUP))
    admin = users.create_user("ada", PASSWORD, admin=True)
    row = {"speaker": MARKUP, "spoken_text": MARKUP, "written_text": MARKUP + "。" + MARKUP, "error_type": "x"}
    load(project, {f"{MARKUP}.jsonl": jsonl([row] * 3 + [row | {"annotator": MARKUP}])})
    first, second, *_rest = states(project)
    review(project, admin, first, MARKUP, "x")
    discussion.raise_flag(project, admin, screen(second), MARKUP)
    upload = Upload.objects.create(project=project, user=admin)
    upload.files.create(name=f"{MARKUP}.jsonl", data=jsonl([row | {"error_type": MARKUP + "?y"}]))
    pages = [
        "",
        "review/",
        f"review/{first.pk}/",
        "sentences/",
        f"sentences/{second.pk}/",
        "discussion/",
        "guideline/",
        "drafting/prompt/",
    ]
    for page in [*pages, "documents/", f"documents/upload/{upload.pk}/"]:
        text = signed_in(admin).get(f"/projects/talks/{page}").text
        assert "&lt;img src=x onerror=alert(1)&gt;a&lt;b" in text and "<img" not in text, page
    assert first.sentence.spoken_text == MARKUP


def test_a_number_too_long_for_the_database_is_not_found(project, admin, signed_in):
    client = signed_in(admin)
    for pattern in project_patterns:
        if "<int:pk>" in str(pattern.pattern):
            assert statuses(client, address(pattern, pk=10**37)) == {404}
