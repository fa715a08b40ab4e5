import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from annotation.reviewing import lead_actions
from corpus.accounts import one_time_links, users
from corpus.accounts.access import role_of
from corpus.models import Link, Role, User
from tests.scenes import PASSWORD, words

NEW = {"password1": "another-long-1", "password2": "another-long-1"}


@pytest.fixture
def visitor(db):
    return Client(HTTP_HOST="127.0.0.1")


def issued(response):
    return re.search(r'id="issued-link" value="([^"]*)"', response.text)[1]


def invite(client, role="senior"):
    return issued(client.post("/projects/talks/members/invite/", {"role": role}, follow=True))


def reset(client, user):
    return client.post(f"/projects/talks/members/{user.memberships.first().pk}/reset/", follow=True)


def test_an_invitation_makes_one_member_with_its_role(project, lead, signed_in, visitor):
    link = invite(signed_in(lead))
    assert "Join talks as a senior" in words(visitor.get(link))
    assert visitor.post(link, {"username": "小王", **NEW}).url == "/projects/talks/"
    assert role_of(User.objects.get(username="小王"), project) == Role.SENIOR
    assert Client(HTTP_HOST="127.0.0.1").post(link, {"username": "second", **NEW}).status_code == 410


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"username": "LEA", **NEW}, "is taken"),
        ({"username": "a b", **NEW}, "no spaces"),
        ({"username": "new", **NEW, "password2": "x"}, "passwords differ"),
        ({"username": "new", "password1": "password", "password2": "password"}, "too common"),
    ],
)
def test_a_mistake_in_the_form_does_not_use_up_the_link(lead, signed_in, visitor, fields, message):
    link = invite(signed_in(lead))
    assert message in words(visitor.post(link, fields))
    assert visitor.post(link, {"username": "new", **NEW}).status_code == 302


def test_an_existing_account_can_join_and_is_never_demoted(project, lead, senior, signed_in):
    link = invite(signed_in(lead), "reviewer")
    assert "in this project already" in words(signed_in(senior).post(link, {"join": ""}))
    outsider = users.create_user("out", PASSWORD)
    signed_in(outsider).post(link, {"join": ""})
    assert (role_of(senior, project), role_of(outsider, project)) == (Role.SENIOR, Role.REVIEWER)


def test_a_link_ends_with_its_time_or_its_issuers_role(project, lead, admin, signed_in, visitor):
    from_lead, from_admin = invite(signed_in(lead)), invite(signed_in(admin))
    users.set_role(project, lead, Role.SENIOR)
    assert [visitor.get(link).status_code for link in (from_lead, from_admin)] == [410, 200]
    Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert visitor.get(from_admin).status_code == 410


def test_nobody_can_be_invited_as_an_admin(lead, signed_in):
    assert signed_in(lead).post("/projects/talks/members/invite/", {"role": "admin"}).status_code == 400


def test_a_password_link_replaces_the_password_and_ends_old_sign_ins(lead, reviewer, signed_in, visitor):
    old_session = signed_in(reviewer)
    visitor.post(issued(reset(signed_in(lead), reviewer)), NEW)
    assert Client().login(username="RUI", password=NEW["password1"])
    assert not Client().login(username="rui", password=PASSWORD)
    assert old_session.get("/").status_code == 302


def test_a_lead_cannot_take_over_an_account_that_reaches_further(
    project, span_project, lead, reviewer, admin, signed_in
):
    users.set_role(project, admin, Role.REVIEWER)
    early = issued(reset(signed_in(lead), reviewer))
    users.set_role(span_project, reviewer, Role.REVIEWER)
    for user in (admin, reviewer):
        assert "ask an admin" in words(reset(signed_in(lead), user))
    assert signed_in(lead).get(early).status_code == 410


def test_only_the_first_admin_is_spared_giving_the_password_again(visitor):
    link = one_time_links.issue(Link.Kind.SETUP)
    assert "New password" not in visitor.get(link).text
    assert "Create the first one. New project" in words(visitor.post(link, {"username": "ada", **NEW}, follow=True))
    assert "rules default Offline. Removes fillers" in words(visitor.get("/models/"))

    visitor.logout()
    link = one_time_links.issue(Link.Kind.PASSWORD, user=User.objects.get())
    assert "New password" in visitor.get(link).text
    visitor.post(link, NEW)
    assert visitor.get("/models/").url.startswith("/accounts/confirm/")


def test_the_setup_link_dies_once_there_is_an_admin(visitor):
    link = one_time_links.issue(Link.Kind.SETUP)
    assert link.split("/")[-2] not in str(list(Link.objects.values()))
    users.create_user("first", PASSWORD, admin=True)
    assert visitor.post(link, {"username": "second", **NEW}).status_code == 410


def test_a_lead_at_the_server_gets_links_that_work_on_the_network(lead, signed_in, settings):
    settings.NETWORK_ADDRESS = "http://127.0.0.7:8000"
    assert invite(signed_in(lead)).startswith("http://127.0.0.7:8000/accounts/link/")


def test_changing_a_password_needs_the_old_one(reviewer, signed_in):
    client = signed_in(reviewer)
    assert client.post("/accounts/password/", {"old_password": "wrong", **NEW}).status_code == 400
    client.post("/accounts/password/", {"old_password": PASSWORD, **NEW})
    assert client.get("/").status_code == 200
    assert Client().login(username="rui", password=NEW["password1"])


def test_create_account_sent_twice_signs_in_and_nobody_else_gets_in_that_way(project, lead, signed_in):
    link, typed = invite(signed_in(lead)), {"username": "小王", **NEW}
    for _click in range(2):
        browser = Client(HTTP_HOST="127.0.0.1")
        assert browser.post(link, typed).url == "/projects/talks/"
        assert browser.get("/projects/talks/").status_code == 200
    wrong = {"username": "小王", "password1": "a-wrong-guess", "password2": "a-wrong-guess"}
    assert Client(HTTP_HOST="127.0.0.1").post(link, wrong).status_code == 410
    User.objects.update(date_joined=timezone.now() - timedelta(hours=1))
    assert Client(HTTP_HOST="127.0.0.1").post(link, typed).status_code == 410


def test_only_the_right_password_learns_that_a_member_was_removed(reviewer, visitor):
    lead_actions.remove_member(reviewer.memberships.get())
    right, wrong = (visitor.post("/accounts/login/", {"username": "rui", "password": word}) for word in (PASSWORD, "x"))
    assert "You have been removed" in words(right) and "is wrong" not in words(right)
    assert "is wrong" in words(wrong) and "removed" not in words(wrong)
    assert visitor.get("/").status_code == 302


def test_an_old_people_page_is_told_who_has_joined_or_left(project, lead, signed_in, visitor):
    client, people = signed_in(lead), "/projects/talks/members"
    link = invite(client)
    withdraw = f"{people}/invitations/{Link.objects.get().pk}/withdraw/"
    visitor.post(link, {"username": "小王", **NEW})
    said = words(client.post(withdraw, follow=True))
    assert "had been used or withdrawn already" in said and "is withdrawn" not in said

    member = project.members.get(user__username="小王")
    lead_actions.remove_member(member)
    assert "小王 is removed" in words(client.post(f"{people}/{member.pk}/reset/", follow=True))
    assert not Link.objects.exists()
