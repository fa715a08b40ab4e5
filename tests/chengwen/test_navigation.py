import html
import re
from itertools import combinations
from math import dist

import pytest
from django.conf import settings
from django.test import Client

from annotation.reviewing import adjudication, backlog, discussion, exclusions, lead_actions
from annotation.sentences.progress import STAGES as SENTENCE_STAGES
from chengwen.navigation.icons import ICONS
from chengwen.navigation.site_map import MODELS, STAGES
from corpus.models import Document, Role
from evaluation.dashboards import waiting
from tests.chengwen.test_access import LEAST_ROLE
from tests.scenes import add_rows, answer, interview, person, review, screen, set_process, states, work

STYLES = settings.ASSETS / "static/chengwen"


def links(response, label):
    """By its words, each link of the navigation with that label: its address, and whether it is the current one."""
    found = re.search(rf'<nav[^>]*aria-label="{label}">(.*?)</nav>', response.text, re.S)
    anchors = re.findall(r'<a href="([^"]*)"([^>]*)>(.*?)</a>', found[1] if found else "", re.S)
    return {
        re.sub("<.*?>", "", text).strip(): (html.unescape(address), "aria-current" in attributes)
        for address, attributes, text in anchors
    }


def current(response):
    return [text for label in ("Project", "Section") for text, (_, is_on) in links(response, label).items() if is_on]


def counts(project, user, role):
    return {key: number for key, number in waiting.counts_for(project, user, role).items() if number}


def test_each_page_is_offered_to_exactly_the_roles_that_may_open_it():
    pages = [page for stage in STAGES for section in stage.sections for page in section.pages if page is not MODELS]
    assert [page.url_name for page in pages if page.url_name not in LEAST_ROLE[page.role].split()] == []


@pytest.mark.parametrize("role", Role)
def test_every_link_opens_and_is_then_the_current_one(project, signed_in, role):
    client = signed_in(person("someone", project, role))
    for section, (address, _) in links(client.get("/projects/talks/"), "Project").items():
        page = client.get(address)
        assert (page.status_code, current(page)[0]) == (200, section)
        for tab, (tab_address, _) in links(page, "Section").items():
            if tab != "Models":  # which asks for the password first
                assert current(client.get(tab_address)) == [section, tab]


def test_a_reviewer_sees_only_the_reviewing(reviewer, signed_in):
    page = signed_in(reviewer).get("/projects/talks/")
    assert list(links(page, "Project")) == ["Overview", "Review", "Discussion", "Sentences", "Guideline"]


def test_a_page_that_is_not_listed_belongs_to_the_nearest_above_it(project, admin, signed_in):
    project.name = "口述 1"
    project.save()
    (state,) = add_rows(project, interview("a", 1))
    client = signed_in(admin)
    assert current(client.get(f"/projects/口述 1/sentences/{state.pk}/")) == ["Sentences"]
    assert current(client.get("/projects/口述 1/guideline/edit/")) == ["Guideline", "Guideline"]
    assert current(client.get("/projects/口述 1/guideline/labels/")) == ["Settings", "Labels"]


def test_the_counts_are_what_waits_for_each_person(project, reviewer, colleague, senior, lead):
    set_process(project, overlap=100, blind=0, settle_by_rule=False)
    add_rows(project, interview("a", 5))
    assert counts(project, reviewer, Role.REVIEWER) == {"reviews": 5}
    work(project, reviewer, lambda state: answer("甲写的。", "1"))
    work(project, colleague, lambda state: answer("乙写的是别的。", "2"), most=3)
    first, second, *_ = states(project)
    discussion.raise_flag(project, reviewer, screen(first), f"@{senior.username} 看看")
    assert counts(project, reviewer, Role.REVIEWER) == {}
    assert counts(project, colleague, Role.REVIEWER)["reviews"] == 2
    assert counts(project, senior, Role.SENIOR) == {"reviews": 2, "disputes": 2, "unread": 1, "flags": 1}
    exclusions.exclude(project, senior, second.pk, "sensitive")
    assert counts(project, senior, Role.SENIOR)["disputes"] == adjudication.disputes(project, senior).count() == 1
    lead_actions.assign(project, Document.objects.values_list("pk", flat=True), colleague)
    for user in (colleague, senior):
        assert counts(project, user, Role.REVIEWER).get("reviews", 0) == backlog.of_person(project, user).to_review


def test_a_discussion_counts_once_and_nothing_is_to_review_before_the_entry_test(project, reviewer, colleague, senior):
    set_process(project, overlap=0, second_round=100)
    first, *_others = add_rows(project, interview("a", 3))
    work(project, senior, lambda state: answer("写好了。", "1"), most=2)
    for comment in ("@rui 看看", "@rui 再看看"):
        discussion.raise_flag(project, senior, screen(first), comment)
    assert counts(project, reviewer, Role.REVIEWER) == {"reviews": 1, "second_rounds": 1, "unread": 1}
    set_process(project, entry_test=True)
    assert counts(project, colleague, Role.REVIEWER) == {}


def test_a_second_round_is_listed_only_while_one_waits(project, reviewer, colleague, signed_in):
    set_process(project, overlap=0, second_round=100)
    add_rows(project, interview("a", 2))
    work(project, reviewer, lambda state: answer("写好了。", "1"))
    assert "Second round 2" in links(signed_in(colleague).get("/projects/talks/"), "Project")
    assert not any("Second" in text for text in links(signed_in(reviewer).get("/projects/talks/"), "Project"))


def test_counting_stops_at_99_and_is_one_query(project, lead, signed_in, django_assert_num_queries):
    (first, *_) = add_rows(project, interview("a", 100))
    client = signed_in(lead)
    assert "Review 99+" in links(client.get("/projects/talks/guideline/"), "Project")
    review(project, lead, first, "写好了。", "1")
    assert "Review 99" in links(client.get("/projects/talks/guideline/"), "Project")
    assert "Review" in links(client.get("/projects/talks/review/"), "Project")
    with django_assert_num_queries(1):
        waiting.counts_for(project, lead, Role.LEAD)


def test_the_switcher_lists_only_ones_own_projects(project, span_project, reviewer, admin, signed_in):
    assert "spans" not in signed_in(reviewer).get("/projects/talks/switch/").text
    assert 'href="/projects/spans/"' in signed_in(admin).get("/projects/talks/switch/").text


@pytest.mark.parametrize("is_dark", [False, True])
def test_no_two_stages_of_a_sentence_have_nearly_the_same_colour(is_dark):
    light, dark = (STYLES / "styles/tokens.css").read_text().split("@media")
    tokens = dict(re.findall(r"--([\w-]+): #(\w{6});", light + dark * is_dark))
    stage_tokens = dict(
        re.findall(r"\.(\w+) \{\s*--stage: (?:var\(--)?(\w+)", (STYLES / "styles/components.css").read_text())
    )
    assert set(stage_tokens) == set(SENTENCE_STAGES)
    colours = {stage: bytes.fromhex(tokens[token]) for stage, token in stage_tokens.items() if token != "transparent"}
    assert [(a, b) for a, b in combinations(colours, 2) if dist(colours[a], colours[b]) < 45] == []


def test_every_size_of_type_and_every_icon_is_one_of_the_system():
    styles = "".join(path.read_text() for path in STYLES.rglob("*.css"))
    assert re.findall(r"font-size: [\d.]+(?:rem|px)", styles) == []
    set_by_the_player = {"head", "start", "end"}
    assert set(re.findall(r"var\(--([\w-]+)\)", styles)) <= {*re.findall(r"--([\w-]+):", styles), *set_by_the_player}
    templates = "".join(path.read_text() for path in (settings.ASSETS / "templates").rglob("*.html"))
    used = {*re.findall(r'{% (?:icon|empty_state) "([\w-]+)"', templates)}
    used |= {section.icon for stage in STAGES for section in stage.sections}
    assert used <= set(ICONS)


def test_the_one_stylesheet_has_every_subject_and_needs_no_sign_in(db):
    visitor = Client(HTTP_HOST="127.0.0.1")
    (address,) = re.findall(r'rel="stylesheet" href="(.*?)"', visitor.get("/accounts/login/").text)
    sheet = visitor.get(address)
    assert not sheet.cookies
    assert [path.name for path in (STYLES / "styles").iterdir() if path.read_text() not in sheet.text] == []
