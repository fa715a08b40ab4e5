"""The documents that a lead's page is about: those ticked on the Documents page, or else all."""

from dataclasses import dataclass
from urllib.parse import urlencode

from corpus.accounts.access import ProjectRequest
from corpus.models import Document
from corpus.models.documents import DocumentQuerySet
from corpus.web.params import whole_numbers

NAMES_SHOWN = 5


@dataclass(frozen=True, slots=True)
class DocumentScope:
    documents: DocumentQuerySet
    ids: list[int] | None  # None for the whole project

    @property
    def names(self) -> list[str]:
        return list(self.documents.order_by("pk").values_list("name", flat=True)[:NAMES_SHOWN])

    @property
    def wants_segmenting(self) -> bool:
        return self.documents.filter(wants_segmenting=True).exists()

    @property
    def query(self) -> str:
        """For an address that leads to the same documents."""
        return urlencode([("document", pk) for pk in self.ids or []])


def scope_of(request: ProjectRequest) -> DocumentScope:
    """Read from the address, also for a POST. If the ticked documents are gone, it is empty rather than everything."""
    documents = Document.objects.of(request.project)
    if "document" not in request.GET:
        return DocumentScope(documents, None)
    ids = whole_numbers(request.GET, "document") or [0]
    return DocumentScope(documents.filter(pk__in=ids), ids)
