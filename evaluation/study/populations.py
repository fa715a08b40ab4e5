"""Finds the population that a person, or a stored choice, names."""

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.models import Project
from corpus.text.records import SPLITS
from evaluation.releases.publishing import find_release
from evaluation.study.current_finals import CurrentFinals
from evaluation.study.population import Choice, Population
from evaluation.study.released_finals import ReleasedFinals


def choose(project: Project, release_name: str = "", split: str = "", subject_only: bool = False) -> Population:
    """From what a person typed. Raises Refusal, or Withheld for a release that is."""
    if split and split not in SPLITS:
        raise Refusal(_("“{text}” is not one of: {known}.", text=excerpt(split), known=", ".join(SPLITS)))
    if release_name:
        release = find_release(project, release_name)
        return ReleasedFinals(release, Choice(release.pk, split, subject_only))
    if split:
        raise Refusal(_("A split belongs to a release. Name the release too."))
    return CurrentFinals(project, Choice(subject_only=subject_only))


def why_details_are_unknown() -> str:
    return _(
        "This release was made before releases kept their documents' details, so ages, genders, regions, topics, "
        "durations and roles count as not known. A new release has them."
    )


def of_choice(project: Project, choice: Choice) -> Population:
    if choice.release_id:
        return ReleasedFinals(project.releases.get(pk=choice.release_id), choice)
    return CurrentFinals(project, choice)
