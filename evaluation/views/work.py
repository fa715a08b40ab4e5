"""The table of each person's work for a period."""

from datetime import date, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header

from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.days import Period
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.web import periods
from evaluation.display.tables import Table
from evaluation.statistics import work


@project_view(Role.LEAD)
def work_by_person(request: ProjectRequest) -> HttpResponse:
    """An address that names no days shows this month."""
    zone = periods.browser_zone(request)
    try:
        period = periods.period_in(request.GET, zone)
    except Refusal as refusal:
        context = {"error": refusal, "typed": request.GET, "usual": _usual_periods(zone)}
        return _page(request, context, refusal.http_status)
    usual = _usual_periods(period.zone)
    if "from" not in request.GET and "to" not in request.GET:
        period = usual[_("This month")]
    people = work.by_person(request.project, period)
    if request.GET.get("format") == "csv":
        return _download(request, people, period)
    removed = request.project.members.filter(removed=True).values_list("user__username", flat=True)
    totals = Table("total", "", [], [work.cells(work.total_of(people))])
    page = {
        "period": period,
        "typed": period.query,
        "usual": usual,
        "table": work.table(people, period),
        "totals": totals.shown[0],
        "removed": set(removed),
        "is_unfinished": period.end > timezone.now(),
    }
    return _page(request, page)


def _page(request: ProjectRequest, context: dict[str, Any], status: int = 200) -> HttpResponse:
    return render(request, "overview/work.html", context | {"longest_save": work.LONGEST_SAVE // 60}, status=status)


def _usual_periods(zone: ZoneInfo) -> dict[str, Period]:
    today = timezone.localdate(timezone=zone)
    monday = today - timedelta(days=today.weekday())
    end_of_last_month = today.replace(day=1) - timedelta(days=1)
    days: dict[str, tuple[date | None, date | None]] = {
        _("This week"): (monday, today),
        _("Last week"): (monday - timedelta(days=7), monday - timedelta(days=1)),
        _("This month"): (today.replace(day=1), today),
        _("Last month"): (end_of_last_month.replace(day=1), end_of_last_month),
        _("All time"): (None, None),
    }
    return {name: Period(first, last, zone) for name, (first, last) in days.items()}


def _download(request: ProjectRequest, people: dict[str, work.Work], period: Period) -> HttpResponse:
    # Without the byte order mark, Excel reads Chinese in the system's code page.
    content = work.to_csv(people, period).encode("utf-8-sig")
    name = "_".join(str(part) for part in (f"{request.project.name}-work", period.first, period.last) if part)
    disposition = content_disposition_header(True, f"{name}.csv")
    return HttpResponse(content, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})
