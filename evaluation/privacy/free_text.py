"""The database fields where people type text of their own, which may quote a transcript or name a speaker."""

from dataclasses import dataclass
from typing import Any

from django.db.models import F, QuerySet

from annotation.models import Annotation, AnnotationLabel, Comment, Example, Gold, Kind, Reopening
from corpus.models import Document, Project


@dataclass(frozen=True, slots=True)
class FreeTextField:
    rows: QuerySet[Any]  # the project's
    name: str
    document_lookup: str = ""  # from a row to the document that it is about, if any
    may_be_empty: bool = True

    def rows_with_text(self, except_documents: Any) -> QuerySet[Any]:
        """`except_documents` are ids, as a list or a query."""
        rows = self.rows.exclude(**{self.name: ""})
        if self.document_lookup:
            rows = rows.exclude(**{f"{self.document_lookup}__in": except_documents})
        return rows


def fields_of(project: Project) -> list[FreeTextField]:
    gold = Gold.objects.filter(sentence__document__project=project)
    examples = Example.objects.filter(sentence__document__project=project)
    applied_labels = AnnotationLabel.objects.filter(label__project=project)
    comments = Comment.unfiltered.filter(flag__sentence__document__project=project)
    rulings = Annotation.unfiltered.filter(sentence__document__project=project, kind=Kind.RULING)
    reopenings = Reopening.objects.filter(sentence__document__project=project)
    return [
        FreeTextField(project.guidelines.all(), "text"),
        FreeTextField(project.prompts.all(), "template"),
        FreeTextField(project.labels.all(), "definition_zh"),
        FreeTextField(project.labels.all(), "definition_en"),
        FreeTextField(project.glossary_entries.all(), "spoken"),
        FreeTextField(project.glossary_entries.exclude(written=F("spoken")), "written"),
        FreeTextField(Document.objects.filter(project=project), "note", "pk"),
        FreeTextField(Document.objects.filter(project=project), "summary", "pk"),
        FreeTextField(project.bulk_actions.all(), "comment", may_be_empty=False),
        FreeTextField(project.bulk_actions.all(), "find", may_be_empty=False),
        FreeTextField(project.bulk_actions.all(), "replacement", may_be_empty=False),
        FreeTextField(gold, "explanation", "sentence__document"),
        FreeTextField(examples, "reason", "sentence__document"),
        FreeTextField(rulings, "reason", "sentence__document"),
        FreeTextField(reopenings, "reason", "sentence__document"),
        FreeTextField(applied_labels, "note", "annotation__sentence__document"),
        FreeTextField(comments, "text", "flag__sentence__document", may_be_empty=False),
    ]
