from corpus.models.documents import Batch, Document, Sentence, Source, SourceLine
from corpus.models.people import Link, Member, Role, User
from corpus.models.projects import Guideline, Label, Project

__all__ = [
    "Batch",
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
