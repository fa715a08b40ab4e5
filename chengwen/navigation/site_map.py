"""A project's pages, in the order of the work. A page that is not listed belongs to the nearest address above it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy, pgettext_lazy

from corpus.models import Role

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True, slots=True)
class Page:
    url_name: str
    title: "StrOrPromise"
    role: Role = Role.LEAD  # the least that its view accepts


@dataclass(frozen=True, slots=True)
class Section:
    """A line of the sidebar. If it has several pages, they are its tabs."""

    icon: str
    pages: list[Page]
    title: "StrOrPromise" = ""  # if it is not that of the first page
    counts: tuple[str, ...] = ()  # keys of `waiting.COUNTS`; the first that is not 0 is shown
    only_if_waiting: bool = False


@dataclass(frozen=True, slots=True)
class Stage:
    title: "StrOrPromise"
    sections: list[Section]


MODELS = Page("models", gettext_lazy("Models"), Role.ADMIN)  # it serves all projects, so its address is outside them

STAGES = [
    Stage("", [Section("overview", [Page("overview", gettext_lazy("Overview"), Role.REVIEWER)])]),
    Stage(
        pgettext_lazy("stage of the work", "Prepare"),
        [
            Section(
                "document",
                [
                    Page("documents", gettext_lazy("Documents")),
                    Page("topics", gettext_lazy("Topics")),
                ],
            ),
            Section("recording", [Page("recordings", gettext_lazy("Recordings"))], counts=("recordings",)),
        ],
    ),
    Stage(
        pgettext_lazy("stage of the work", "Draft"),
        [
            Section(
                "model",
                [Page("drafting", gettext_lazy("Jobs")), Page("calls", gettext_lazy("Calls"))],
                title=gettext_lazy("Drafting"),
                counts=("failed_drafts",),
            ),
            Section("prompt", [Page("prompt", gettext_lazy("Prompt"))]),
        ],
    ),
    Stage(
        pgettext_lazy("stage of the work", "Review"),
        [
            Section("pen", [Page("review", gettext_lazy("Review"), Role.REVIEWER)], counts=("reviews",)),
            Section(
                "second-round",
                [Page("check", gettext_lazy("Second round"), Role.REVIEWER)],
                counts=("second_rounds",),
                only_if_waiting=True,
            ),
            Section("scales", [Page("adjudicate", gettext_lazy("Adjudicate"), Role.SENIOR)], counts=("disputes",)),
            Section(
                "discussion",
                [Page("discussion", gettext_lazy("Discussion"), Role.REVIEWER)],
                counts=("unread", "flags"),
            ),
            Section("list", [Page("sentences", gettext_lazy("Sentences"), Role.REVIEWER)]),
            Section(
                "book",
                [
                    Page("guideline", gettext_lazy("Guideline"), Role.REVIEWER),
                    Page("glossary", gettext_lazy("Glossary"), Role.REVIEWER),
                    Page("glossary-offers", gettext_lazy("Offers from reviews")),
                ],
            ),
        ],
    ),
    Stage(
        pgettext_lazy("stage of the work", "Quality"),
        [
            Section("agreement", [Page("agreement", gettext_lazy("Agreement"))]),
            Section("clock", [Page("work", gettext_lazy("Work by person"))]),
        ],
    ),
    Stage(
        pgettext_lazy("stage of the work", "Publish"),
        [
            Section(
                "chart",
                [
                    Page("statistics", gettext_lazy("Statistics")),
                    Page("concordance", gettext_lazy("Concordance")),
                    Page("frequent-edits", pgettext_lazy("of a corpus", "Edits")),
                    Page("label-rates", gettext_lazy("Label rates")),
                ],
                title=gettext_lazy("Corpus"),
            ),
            Section("release", [Page("export", gettext_lazy("Releases"), Role.ADMIN)]),
            Section(
                "flask",
                [
                    Page("experiments", gettext_lazy("Experiments")),
                    Page("trainings", gettext_lazy("Training"), Role.ADMIN),
                ],
            ),
        ],
    ),
    Stage(
        "",
        [
            Section(
                "settings",
                [
                    Page("settings", gettext_lazy("General")),
                    Page("members", gettext_lazy("People")),
                    Page("process", gettext_lazy("Process")),
                    Page("entry-requirement", gettext_lazy("Entry test")),
                    Page("labels", gettext_lazy("Labels")),
                    MODELS,
                    Page("speech-settings", gettext_lazy("Speech recognisers")),
                    Page("limits", gettext_lazy("Budget")),
                    Page("personal-data", gettext_lazy("Personal data")),
                ],
                title=gettext_lazy("Settings"),
            )
        ],
    ),
]
