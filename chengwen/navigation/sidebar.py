"""The sidebar and the tabs, as one person sees them on one page."""

from dataclasses import dataclass
from functools import cache
from urllib.parse import urlencode

from django.conf import settings
from django.urls import reverse
from django.utils.encoding import escape_uri_path

from chengwen.navigation.site_map import MODELS, STAGES, Page, Section
from corpus.accounts.access import ProjectRequest
from corpus.base.subqueries import shown_count
from corpus.models import Project, Role
from evaluation.dashboards import waiting

# These pages go from sentence to sentence without loading again, so their own count would soon be wrong.
WORKED_THROUGH = {"review", "check", "adjudicate"}


@dataclass(frozen=True, slots=True)
class Figure:
    text: str
    title: str
    is_news: bool


@dataclass(frozen=True, slots=True)
class Link:
    title: str
    address: str
    is_current: bool
    icon: str = ""
    figure: Figure | None = None


@dataclass(frozen=True, slots=True)
class Sidebar:
    stages: tuple[tuple[str, tuple[Link, ...]], ...]
    tabs: tuple[Link, ...]


def sidebar_for(request: ProjectRequest) -> Sidebar:
    addresses = _addresses(request.project, request.role)
    current = _current_page(addresses, escape_uri_path(request.path))
    counts = waiting.counts_for(request.project, request.user, request.role)
    stages = []
    tabs: list[Link] = []
    for stage in STAGES:
        links = []
        for section in stage.sections:
            pages = [page for page in section.pages if page.url_name in addresses]
            if not pages:
                continue
            is_current = any(page.url_name == current for page in pages)
            if is_current and len(pages) > 1:
                tabs.extend(Link(str(page.title), addresses[page.url_name], page.url_name == current) for page in pages)
            figure = None if is_current and current in WORKED_THROUGH else _figure(section, counts)
            if figure or is_current or not section.only_if_waiting:
                title = str(section.title or pages[0].title)
                links.append(Link(title, addresses[pages[0].url_name], is_current, section.icon, figure))
        if links:
            # Below a lead, people see only one stage of the work, which needs no name.
            stages.append((str(stage.title) if request.role >= Role.LEAD else "", tuple(links)))
    return Sidebar(tuple(stages), tuple(tabs))


def _addresses(project: Project, role: Role) -> dict[str, str]:
    """By URL name, for the pages that the role may open."""
    root = project.get_absolute_url()
    addresses = {url_name: root + path for url_name, path in _paths_in_project(role).items()}
    if role >= MODELS.role and settings.MODELS_PAGE:
        addresses[MODELS.url_name] = f"{reverse(MODELS.url_name)}?{urlencode({'project': project.name})}"
    return addresses


@cache
def _paths_in_project(role: Role) -> dict[str, str]:
    root = reverse("overview", args=["name"])
    pages: list[Page] = [page for stage in STAGES for section in stage.sections for page in section.pages]
    return {
        page.url_name: reverse(page.url_name, args=["name"]).removeprefix(root)
        for page in pages
        if role >= page.role and page is not MODELS
    }


def _current_page(addresses: dict[str, str], path: str) -> str | None:
    above = [url_name for url_name, address in addresses.items() if path.startswith(address.partition("?")[0])]
    return max(above, key=lambda url_name: len(addresses[url_name]), default=None)


def _figure(section: Section, counts: dict[str, int]) -> Figure | None:
    for key in section.counts:
        if number := counts.get(key):
            count = waiting.COUNTS[key]
            return Figure(shown_count(number), str(count.title), count.is_news)
    return None
