import io
import random
import zipfile

import pytest
from django.core.management import CommandError, call_command

from corpus.accounts import tokens
from corpus.base.errors import Refusal
from corpus.models import Project, Role
from corpus.projects.projects import create_project, find_project, project_named, rename
from corpus.text import schemes
from tests.scenes import add_rows, field, fresh, interview, person, release_of, words

AS_A_BROWSER = {"Accept": "text/html,*/*"}
SETTINGS = "/projects/talks/settings/"


def test_an_admin_renames_and_a_lead_only_reads(project, admin, lead, signed_in):
    assert "An admin can rename" in words(signed_in(lead).get(SETTINGS))
    for action in ("rename", "archive", "bring-back"):
        assert signed_in(lead).post(SETTINGS, {"action": action, "name": "mine"}).status_code == 403
    page = signed_in(admin).post(SETTINGS, {"action": "rename", "name": " 老人 访谈 "}, follow=True)
    assert "The project is named “老人 访谈”" in words(page) and "Earlier names talks" in words(page)


def test_a_refused_name_stays_in_the_form_and_nothing_changes(project, span_project, admin, signed_in):
    for name in ("SPANS", "a/b", "x" * 61, "a\0b", ""):
        page = signed_in(admin).post(SETTINGS, {"action": "rename", "name": name})
        assert page.status_code == 400 and 'action="/projects/talks/settings/"' in page.text
    assert "SPANS" in signed_in(admin).post(SETTINGS, {"action": "rename", "name": "SPANS"}).text
    assert find_project("talks").name == "talks" and not project.former_names.exists()


def test_an_old_tab_does_not_rename_over_a_colleague(project, admin, signed_in):
    client = signed_in(admin)
    shown = field(client.get(SETTINGS), "shown")
    rename(project, "theirs")
    refused = client.post(SETTINGS, {"action": "rename", "name": "mine", "shown": shown})
    assert refused.status_code == 409 and "now “theirs”" in words(refused)
    client.post(SETTINGS, {"action": "rename", "name": "talks", "shown": shown})  # which it did not edit
    assert Project.objects.get().name == "theirs"


def test_an_open_tab_saves_under_the_old_name_and_moves_to_the_new(project, reviewer, signed_in):
    first, _second = add_rows(project, interview("a", 2))
    client = signed_in(reviewer)
    ticket = field(client.get("/projects/talks/review/"), "ticket")
    rename(project, "new")
    fields = {"ticket": ticket, "written_text": "改好了。"}
    reply = client.post("/projects/talks/review/save/", fields, headers={"HX-Request": "true"})
    assert reply["HX-Replace-Url"] == "/projects/new/review/"
    assert fresh(first).final.written_text == "改好了。"


def test_a_bookmark_is_redirected_and_an_outsider_learns_nothing(project, span_project, reviewer, signed_in):
    rename(project, "旧 名")
    rename(project, "新 名")
    for old in ("talks", "旧 名"):
        moved = signed_in(reviewer).get(f"/projects/{old}/sentences/?q=/projects/talks/", headers=AS_A_BROWSER)
        assert (moved.status_code, moved.url) == (302, "/projects/%E6%96%B0%20%E5%90%8D/sentences/?q=/projects/talks/")
    outsider = signed_in(person("out", span_project, Role.LEAD))
    refused = outsider.get("/projects/talks/", headers=AS_A_BROWSER)
    assert refused.status_code == 404 and "新" not in refused.text


def test_scripts_commands_and_releases_go_on_under_the_old_name(project, admin, client, signed_in):
    add_rows(project, interview("a", 2), as_final=True)
    release = release_of(project)
    options = {"headers": {"Authorization": f"Bearer {tokens.issue(admin, 'test')}"}, "HTTP_HOST": "127.0.0.1"}
    renamed = client.patch("/api/projects/talks/", {"name": "new"}, content_type="application/json", **options)
    assert renamed.json() == {"name": "new", "archived": False}
    assert client.get("/api/projects/talks/", **options).json()["name"] == "new"
    call_command("dump", "TALKS", stdout=(dumped := io.StringIO()))
    assert len(dumped.getvalue().splitlines()) == 2
    download = signed_in(admin).get(f"/projects/talks/export/{release.pk}.zip")
    archive = zipfile.ZipFile(io.BytesIO(b"".join(download.streaming_content)))
    (card,) = (name for name in archive.namelist() if name.endswith("README.md"))
    assert "# talks v1" in archive.read(card).decode()
    with pytest.raises(CommandError, match="“talks” is an earlier name of the project “new”"):
        call_command("project", "create", "Talks")
    call_command("project", "rename", "new", "talks")
    assert list(project.former_names.values_list("name", flat=True)) == ["new"]


@pytest.mark.parametrize("seed", range(3))
def test_a_name_never_leads_to_a_second_project(db, seed):
    dice, owners = random.Random(seed), {}
    for _step in range(40):
        name = dice.choice([str.lower, str.upper])(dice.choice("abcdefgh"))
        project = dice.choice([None, *Project.objects.all()])
        owner = next((pk for taken, pk in owners.items() if taken.lower() == name.lower()), None)
        try:
            if project:
                rename(project, name)
            else:
                project = create_project(name, schemes.shipped("coas2w"))
        except Refusal:
            assert owner not in (None, project and project.pk)
        else:
            assert owner in (None, project.pk)
            owners[name] = project.pk
        assert {taken: project_named(taken).pk for taken in owners} == owners
