from corpus.models.documents import Batch, Document, Evidence, Sentence, Source, SourceLine
from corpus.models.people import Attempt, Link, Member, Role, Token, User
from corpus.models.projects import Decision, Guideline, Label, Project

__all__ = [
    "Attempt",
    "Batch",
    "Decision",
    "Document",
    "Evidence",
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
