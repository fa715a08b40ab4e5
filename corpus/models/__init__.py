from corpus.models.documents import Batch, Document, Sentence, Source, SourceLine
from corpus.models.people import Link, Member, Role, User
from corpus.models.projects import Decision, Guideline, Label, Project

__all__ = [
    "Batch",
    "Decision",
    "Document",
    "Guideline",
    "Label",
    "Link",
    "Member",
    "Project",
    "Role",
    "Sentence",
    "Source",
    "SourceLine",
    "User",
]
