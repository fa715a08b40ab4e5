import pytest
from django.test import Client

from annotation.reviewing import lead_actions
from chengwen.demo import accounts
from corpus.accounts import one_time_links
from corpus.models import Link, User

SWITCH = "/demo/switch/"


@pytest.fixture
def visitor(project, settings, signed_in):
    settings.DEMO = True
    return signed_in(accounts.sample_accounts(project)[-1])


def name_of(client):
    return User.objects.get(pk=client.session["_auth_user_id"]).username


def test_each_role_opens_its_own_work(visitor):
    for role, path in {
        "admin": "export/",
        "senior": "discussion/adjudicate/",
        "lead": "",
        "reviewer": "review/",
    }.items():
        page = visitor.post(SWITCH, {"username": f"sample-{role}"}, follow=True)
        assert page.status_code == 200 and page.redirect_chain == [(f"/projects/talks/{path}", 302)]
        assert name_of(visitor) == f"sample-{role}" and SWITCH in page.text


def test_only_from_a_sample_account_to_another(visitor, admin, reviewer, signed_in):
    assert visitor.post(SWITCH, {"username": admin.username}).status_code == 404
    assert visitor.get(SWITCH, {"username": "sample-admin"}).status_code == 405
    assert name_of(visitor) == "sample-reviewer"
    guest = signed_in(reviewer)
    assert SWITCH not in guest.get("/projects/talks/").text
    assert guest.post(SWITCH, {"username": "sample-admin"}).status_code == 404
    stranger = Client(HTTP_HOST="127.0.0.1")
    assert stranger.post(SWITCH, {"username": "sample-admin"}).url.startswith("/accounts/login/")


def test_another_sites_form_is_refused(visitor):
    visitor.handler.enforce_csrf_checks = True
    visitor.get("/projects/talks/")
    fields = {"username": "sample-admin", "csrfmiddlewaretoken": visitor.cookies["csrftoken"].value}
    assert visitor.post(SWITCH, {"username": "sample-admin"}).status_code == 403
    assert visitor.post(SWITCH, fields, HTTP_ORIGIN="http://127.0.0.1:9").status_code == 403
    assert visitor.post(SWITCH, fields, HTTP_ORIGIN="http://127.0.0.1").status_code == 302


def test_a_normal_server_offers_neither_the_switch_nor_the_demos_links(visitor, project, settings):
    link = one_time_links.issue(Link.Kind.DEMO, user=User.objects.get(username="sample-admin"), project=project)
    settings.DEMO = False
    assert SWITCH not in visitor.get("/projects/talks/").text
    assert visitor.post(SWITCH, {"username": "sample-admin"}).status_code == 404
    assert visitor.get(link).status_code == 410
    assert name_of(visitor) == "sample-reviewer"


def test_a_removed_account_is_not_signed_in(visitor):
    lead_actions.remove_member(User.objects.get(username="sample-senior").memberships.get())
    assert "has been removed" in visitor.post(SWITCH, {"username": "sample-senior"}, follow=True).text
    assert name_of(visitor) == "sample-reviewer"
