"""Where people type text of their own, which may quote a transcript or name a speaker."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from annotation.models import AnnotationLabel, Comment, Example, Gold
from corpus.models import Document, Project


@dataclass(frozen=True, slots=True)
class Place:
    rows: QuerySet[Any]  # those that have some text
    field: str
    document: str  # the way from a row to the document that it is about, if any
    may_be_empty: bool

    def outside(self, documents: Any) -> QuerySet[Any]:
        return self.rows.exclude(**{f"{self.document}__in": documents}) if self.document else self.rows


def places_in(project: Project) -> list[Place]:
    def place(rows: QuerySet[Any], field: str, document: str = "", may_be_empty: bool = True) -> Place:
        return Place(rows.exclude(**{field: ""}), field, document, may_be_empty)

    comments = Comment.unfiltered.filter(flag__sentence__document__project=project)
    return [
        place(project.guidelines.all(), "text"),
        place(project.prompts.all(), "template"),
        place(project.labels.all(), "definition_zh"),
        place(project.labels.all(), "definition_en"),
        place(Document.objects.filter(project=project), "note", "pk"),
        place(Gold.objects.filter(sentence__document__project=project), "explanation", "sentence__document"),
        place(Example.objects.filter(sentence__document__project=project), "reason", "sentence__document"),
        place(AnnotationLabel.objects.filter(label__project=project), "note", "annotation__sentence__document"),
        place(comments, "text", "flag__sentence__document", may_be_empty=False),
    ]
