"""The addresses of accounts, the project list and a project's members."""

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.i18n import set_language

from corpus.views import accounts, link_page, members, projects

site_patterns = [
    path("language/", login_not_required(set_language), name="set-language"),
    path("", projects.home, name="home"),
    path("new-project/", projects.new_project, name="new-project"),
    path("accounts/login/", accounts.SignInView.as_view(), name="login"),
    path("accounts/logout/", LogoutView.as_view(), name="logout"),
    path("accounts/password/", accounts.change_password, name="change-password"),
    path("accounts/confirm/", accounts.confirm_password, name="confirm-password"),
    path("accounts/tokens/", accounts.api_tokens, name="tokens"),
    path("accounts/link/<slug:token>/", link_page.open_link, name="link"),
]

project_patterns = [
    path("switch/", projects.project_menu, name="project-menu"),
    path("members/", members.members, name="members"),
    path("members/invite/", members.invite, name="invite"),
    path("members/invitations/<int:pk>/withdraw/", members.withdraw_invitation, name="withdraw-invitation"),
    path("members/<int:pk>/role/", members.change_role, name="change-role"),
    path("members/<int:pk>/reset/", members.reset_password, name="reset-password"),
]
