"""The tables of users, projects, labels, documents and sentences."""

from corpus.models.documents import Batch, Document, Evidence, Sentence, Source, SourceLine
from corpus.models.people import Link, LoginAttempt, Member, Role, Token, User
from corpus.models.projects import DismissedOffer, FormerName, GlossaryEntry, Guideline, Label, PrivacyDecision, Project

__all__ = [
    "Batch",
    "DismissedOffer",
    "Document",
    "Evidence",
    "FormerName",
    "GlossaryEntry",
    "Guideline",
    "Label",
    "Link",
    "LoginAttempt",
    "Member",
    "PrivacyDecision",
    "Project",
    "Role",
    "Sentence",
    "Source",
    "SourceLine",
    "Token",
    "User",
]
