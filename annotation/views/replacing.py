"""Find and replace, across the project or the ticked documents."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.repairing import find_replace
from annotation.repairing.find_replace import ReplaceReport
from annotation.web.document_scope import scope_of
from annotation.web.replace_form import ReplaceForm, posted_hits, shown_hits
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.web.params import whole_number


@project_view(Role.LEAD)
def replace(request: ProjectRequest) -> HttpResponse:
    """The texts are in the address, so the ticks are posted with those that they were shown for."""
    scope = scope_of(request)
    form = ReplaceForm(request.GET if request.GET.get("find") else None, {"replace": request.GET.get("replace")})
    context: dict[str, Any] = {"scope": scope, "form": form, "most_hits": find_replace.MOST_HITS}
    if form.is_valid():
        substitution = form.substitution()
        try:
            if request.method == "POST":
                hits, shown_work = posted_hits(request.POST), set(request.POST.getlist("work"))
                _tell(request, find_replace.replace_hits(request.project, request.user, substitution, hits, shown_work))
                return redirect(request.get_full_path())
            found = find_replace.search(request.project, scope.ids, substitution, whole_number(request.GET, "skip"))
            context |= {
                "substitution": substitution,
                "found": found,
                "hits": [hit for item in found.sentences for hit in shown_hits(item, substitution)],
                "sent_back_count": sum(item.sent_back is not None for item in found.sentences),
            }
        except Refusal as refusal:
            form.refusal = refusal
    return render(request, "documents/replace.html", context, status=form.http_status)


def _tell(request: ProjectRequest, report: ReplaceReport) -> None:
    if report.replaced:
        done = [_("Hits replaced: {hits}. Sentences changed: {n}.", hits=report.hits, n=report.replaced)]
        if report.sent_back:
            done.append(_("Sentences whose reviews were set aside: {n}.", n=report.sent_back))
        messages.success(request, " ".join(done))
    else:
        messages.info(request, _("Nothing was changed"))
    if report.gone:
        messages.warning(
            request,
            _(
                "Sentences skipped because they were already changed or withheld after that page was shown: {n}.",
                n=report.gone,
            ),
        )
    if report.new_work:
        messages.warning(
            request,
            _(
                "Sentences skipped because the change would send back work that the page did not show: {n}. "
                "They are listed again below.",
                n=report.new_work,
            ),
        )
    for reason, count in report.refused.items():
        messages.warning(request, _("Sentences skipped: {n}. {reason}", n=count, reason=reason))
