from corpus.models.documents import Batch, Document, Sentence, Source, SourceLine
from corpus.models.people import Attempt, Link, Member, Role, Token, User
from corpus.models.projects import Decision, Guideline, Label, Project

__all__ = [
    "Attempt",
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
    "Token",
    "User",
]
