"""The sentences that the filters of the Sentences page leave for a person."""

from django.http import QueryDict
from django.shortcuts import get_object_or_404

from annotation import gate
from annotation.models.work import States
from annotation.sentences import search
from annotation.web import figure_filters
from corpus.accounts.access import ProjectRequest
from corpus.models import Document
from corpus.web.params import whole_number


def document_of(request: ProjectRequest, filters: QueryDict) -> Document | None:
    if pk := whole_number(filters, "document"):
        return get_object_or_404(Document.objects.of(request.project), pk=pk)
    return None


def filtered(request: ProjectRequest, filters: QueryDict, document: Document | None) -> States:
    """A regular expression is still to be applied, with `search.matching`."""
    listable = gate.listable(gate.listed(request.project, request.role, document), request.user, request.role)
    for figure_filter in figure_filters.in_query(request, filters):
        listable = figure_filter.apply(listable)
    return search.filtered(listable, filters, request.project.scheme, request.user)
