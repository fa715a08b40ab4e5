"""What changed from one release to another, and what has changed since the latest."""

from typing import Any, NamedTuple

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation import gate
from annotation.text.shared_edits import edits_in_all
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Document, Project, Role
from corpus.text.records import TRAIN
from corpus.text.schemes import Scheme
from corpus.text.splits import split_name
from corpus.web.params import whole_number
from evaluation.dashboards.figures import PENDING_CHANGES
from evaluation.models import Release
from evaluation.releases import labels
from evaluation.releases.changes import finding, removals, wording
from evaluation.releases.changes.comparing import ChangedSentence, ReleasedRecord
from evaluation.releases.changes.finding import Changes
from evaluation.study.population import under_review

PAGE_SIZE = 25
DOCUMENTS_SHOWN = 50


class Side(NamedTuple):
    """A sentence as one of the two versions has it."""

    title: str
    record: ReleasedRecord
    split: str
    scheme: Scheme


@project_view(Role.ADMIN)
def of_release(request: ProjectRequest, pk: int) -> HttpResponse:
    """Since the release before it, or since the one that `since` names."""
    project = request.project
    release = get_object_or_404(project.releases, pk=pk, published=True)
    choices = finding.comparable(project).filter(pk__lt=pk)
    earlier = choices.filter(pk=whole_number(request.GET, "since")).first() or finding.latest(project, before=release)
    context: dict[str, Any] = {"release": release, "choices": choices.values_list("pk", "name")}
    if earlier and not release.erased:
        try:
            context |= _shown(request, finding.between(earlier, release), earlier, release)
        except Refusal as refusal:
            context["error"] = refusal
    return render(request, "export/changes.html", context)


@project_view(Role.ADMIN)
def pending(request: ProjectRequest) -> HttpResponse:
    """The Releases page asks for the `counts` alone."""
    only_counts = "counts" in request.GET
    context: dict[str, Any] = {}
    try:
        summary = context["summary"] = PENDING_CHANGES.of(request.project, request.user)
    except Refusal as refusal:
        context["error"] = refusal
    else:
        if summary.value and (changes := summary.value.changes):
            context |= _shown(request, changes, request.project.releases.get(pk=changes.since), None)
    return render(request, "export/pending.html" if only_counts else "export/changes.html", context)


def _shown(request: ProjectRequest, changes: Changes, earlier: Release, later: Release | None) -> dict[str, Any]:
    project = request.project
    kinds = wording.kind_counts(changes.counts)
    chosen = next((count for count in kinds if count.kind == request.GET.get("kind")), kinds[0] if kinds else None)
    page = Paginator(changes.listed[chosen.kind] if chosen else [], PAGE_SIZE).get_page(request.GET.get("page"))
    names = dict(Document.objects.of(project).values_list("pk", "name"))
    between = project.releases.filter(published=True, erased=True, pk__gt=earlier.pk)
    if later:
        between = between.filter(pk__lt=later.pk)
    return {
        "changes": changes,
        "earlier": earlier,
        "erased_between": list(between.order_by("pk").values_list("name", flat=True)),
        "kinds": kinds,
        "chosen": chosen,
        "page": page,
        "rows": _rows(project, changes, list(page), names, earlier, later),
        "removals": [(removals.in_words(reason), count) for reason, count in changes.removal_counts.items()],
        "moves": [(split_name(old), split_name(new), count) for old, new, count in changes.moves],
        "moved_out_of_train": sum(count for old, _new, count in changes.moves if old == TRAIN),
        "moved_into_train": sum(count for _old, new, count in changes.moves if new == TRAIN),
        "document_lists": [
            (title, len(counts), [(pk, names.get(pk), count) for pk, count in list(counts.items())[:DOCUMENTS_SHOWN]])
            for title, counts in (
                (_("Documents added"), changes.documents_added),
                (_("Documents removed"), changes.documents_removed),
            )
            if counts
        ],
        "options": [
            *wording.option_changes(earlier.options, (later or earlier).options),
            *(wording.OptionChange(_("A label's code"), old, new) for old, new in changes.codes.items()),
        ],
    }


def _rows(
    project: Project,
    changes: Changes,
    sentences: list[ChangedSentence],
    document_names: dict[int, str],
    earlier: Release,
    later: Release | None,
) -> list[dict[str, Any]]:
    titles = (earlier.name, later.name if later else _("Now"))
    schemes = (labels.scheme_of(earlier), labels.scheme_of(later) if later else project.scheme)
    ids = [record.sentence for sentence in sentences for record in (sentence.before, sentence.after) if record]
    with_a_page = set(gate.sentences(project).filter(pk__in=ids).values_list("pk", flat=True))
    hidden = under_review(project) if ids else set()
    rows = []
    for sentence in sentences:
        sides = [
            Side(title, record, split_name(record.split) or _("not split yet"), scheme)
            for title, record, scheme in zip(titles, (sentence.before, sentence.after), schemes, strict=True)
            if record
        ]
        last = sides[-1].record
        reason = changes.removal_reasons.get(last.sentence)
        rows.append(
            {
                "document": document_names.get(last.document),
                "sentence": last.sentence if last.sentence in with_a_page else None,
                "reason": removals.in_words(reason) if reason else "",
                "sides": sides,
                "is_under_review": last.sentence in hidden,
                "shared": edits_in_all(last.spoken, [side.record.answer.written_text for side in sides]),
            }
        )
    return rows
