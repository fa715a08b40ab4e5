"""What the Corpus pages share: the choice of population, and a refusal that leaves that choice on the page."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse, QueryDict
from django.shortcuts import render

from annotation.sentences.search import typed
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Refusal
from corpus.text.records import SPLITS
from corpus.text.splits import split_name
from evaluation.study import populations
from evaluation.study.population import Population

Context = dict[str, Any]
LINES_ON_A_PAGE = 50


@dataclass(frozen=True, slots=True)
class Chosen:
    """The population as the address names it."""

    release: str
    split: str
    subject_only: bool

    @staticmethod
    def read(query: QueryDict) -> "Chosen":
        release = typed(query, "release")
        # Going back to today's finals still sends the split that was chosen.
        return Chosen(release, typed(query, "split") if release else "", query.get("subject_only") == "true")

    @property
    def parameters(self) -> dict[str, str]:
        values = {"release": self.release, "split": self.split, "subject_only": "true" if self.subject_only else ""}
        return {name: value for name, value in values.items() if value}

    @property
    def query(self) -> str:
        return f"?{urlencode(self.parameters)}" if self.parameters else ""


def corpus_page(template: str) -> Callable[[Callable[..., Context | HttpResponse]], Callable[..., HttpResponse]]:
    """Decorates a view that takes the request and the population, and returns its context or a download."""

    def decorate(view: Callable[..., Context | HttpResponse]) -> Callable[..., HttpResponse]:
        @wraps(view)
        def page(request: ProjectRequest) -> HttpResponse:
            chosen = Chosen.read(request.GET)
            context = _control(request, chosen)
            try:
                population = populations.choose(request.project, chosen.release, chosen.split, chosen.subject_only)
                result = view(request, population)
            except Refusal as refusal:
                return render(request, template, context | {"unavailable": refusal}, status=refusal.http_status)
            if isinstance(result, HttpResponse):
                return result
            status = result["refusal"].http_status if "refusal" in result else 200
            return render(request, template, context | _about(population) | result, status=status)

        return page

    return decorate


def _control(request: ProjectRequest, chosen: Chosen) -> Context:
    published = request.project.releases.filter(published=True, erased=False).order_by("-pk")
    releases = list(published.values_list("name", flat=True))
    if chosen.release and chosen.release.casefold() not in map(str.casefold, releases):
        releases.append(chosen.release)  # so that the control shows what the refusal is about
    own = ("release", "split", "subject_only", "page", "format")
    return {
        "chosen": chosen,
        "releases": releases,
        "splits": [(split, split_name(split)) for split in SPLITS],
        "kept_parameters": [(name, value) for name, value in request.GET.items() if value and name not in own],
    }


def _about(population: Population) -> Context:
    return {"details_unknown": populations.why_details_are_unknown() if population.lacks_details else ""}
