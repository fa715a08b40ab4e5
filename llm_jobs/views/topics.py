"""The Topics page: having a model propose documents' topics, and confirming or changing many at once."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation import gate
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _, short_list
from corpus.models import Project, Role
from llm_jobs.drafters import registry
from llm_jobs.drafting import topic_proposals, topics_job
from llm_jobs.drafting.topic_proposals import Outcome
from llm_jobs.web import topic_rows
from llm_jobs.web.job_cards import job_card

PAGE_SIZE = 50


@project_view(Role.LEAD)
def topics(request: ProjectRequest) -> HttpResponse:
    project = request.project
    error = None
    if request.method == "POST":
        try:
            _report(request, topic_proposals.decide(project, topic_rows.decisions_in(request.POST)))
        except Refusal as refusal:
            error = refusal
        else:
            return redirect(request.get_full_path())
    proposed = topic_proposals.waiting(project)
    topics_by_id = dict(gate.documents(project).order_by("pk").values_list("pk", "topics"))
    lists = {
        "proposed": (_("To confirm"), sorted(proposed, key=lambda pk: (not proposed[pk], proposed[pk], pk))),
        "none": (_("Without a topic"), [pk for pk, topics in topics_by_id.items() if not topics]),
        "all": (_("All documents"), list(topics_by_id)),
    }
    shown = request.GET.get("show", "")
    if shown not in lists or not lists[shown][1]:
        shown = "proposed" if proposed else "all"
    page = Paginator(lists[shown][1], PAGE_SIZE).get_page(request.GET.get("page"))
    documents = gate.documents(project).in_bulk(list(page))
    rows = topic_rows.rows_for(project, [documents[pk] for pk in page if pk in documents], proposed, request.POST)
    context = {
        "error": error,
        "lists": [(key, title, len(ids)) for key, (title, ids) in lists.items() if ids],
        "shown": shown,
        "page": page,
        "rows": rows,
        "has_proposals": any(row.is_proposed for row in rows),
        "are_all_ticked": all(row.is_ticked for row in rows if row.is_proposed),
        "in_use": topic_proposals.in_use(project).most_common(),
        **_job_context(project),
    }
    return render(request, "topics/page.html", context, status=error.http_status if error else 200)


def _job_context(project: Project) -> dict[str, Any]:
    job = project.jobs.filter(kind=topics_job.KIND).order_by("pk").last()
    last_given = topic_proposals.not_withheld(project, job.details.get(topics_job.GIVEN, [])) if job else []
    context: dict[str, Any] = {
        "drafters": [config for config in registry.all_configs() if config.prompted],
        "choices": last_given or topics_job.commonest(project),
    }
    if job and (job.running or job.resumable or job.failed):
        context |= job_card(job)
    return context


def _report(request: ProjectRequest, outcome: Outcome) -> None:
    if outcome.saved:
        messages.success(request, _("Documents whose topics were saved: {n:,}.", n=outcome.saved))
    if outcome.dismissed:
        messages.success(request, _("Proposals dismissed: {n:,}.", n=outcome.dismissed))
    if outcome.changed_meanwhile:
        names = short_list(outcome.changed_meanwhile)
        messages.warning(request, _("Someone changed these topics meanwhile, and theirs stay: {names}.", names=names))
    if count := outcome.withheld_meanwhile:
        message = _(
            "Not saved, because the document or its proposal was withheld or removed meanwhile: {n:,}.", n=count
        )
        messages.warning(request, message)
    if outcome == Outcome():
        messages.info(request, _("Nothing was saved. Tick a proposal, or change a document's topics."))
