"""A final and its document as the Corpus pages read them, from the project or from a release."""

from typing import NamedTuple

from corpus.text.history_schema import DocumentMetadata


class StudiedDocument(NamedTuple):
    pk: int
    name: str
    about: DocumentMetadata


class Final(NamedTuple):
    pk: int
    document: StudiedDocument
    number: int  # its place in the document, from 1
    spoken: str
    written: str
    speaker: str = ""
    role: str = ""
    split: str = ""
    labels: frozenset[str] | None = None  # their codes; None if nobody judged them, or they were not asked for
