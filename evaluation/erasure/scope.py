"""What erasing a document would delete: its transcript's documents, their copies elsewhere, and releases."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from annotation import gate
from annotation.documents import consent, withheld_copies
from annotation.models import SentenceState
from corpus.base.batches import in_batches
from corpus.models import Document, Sentence
from evaluation.models import Release

MAX_SAMPLES = 5

Copies = dict[Document, list[int]]  # the ids of each document's sentences that copy the transcript


@dataclass(frozen=True, slots=True)
class ErasureScope:
    documents: list[Document]  # deleted whole: the transcript's own, and the `whole_copies`
    whole_copies: Copies  # other documents in which every sentence is a copy
    partial_copies: Copies  # other documents, which lose just these sentences
    releases: list[Release]

    @property
    def document_ids(self) -> list[int]:
        return [document.pk for document in self.documents]

    @property
    def copied_sentence_ids(self) -> set[int]:
        """Those of the partial copies."""
        return {pk for sentence_ids in self.partial_copies.values() for pk in sentence_ids}

    @property
    def affected_documents(self) -> list[Document]:
        """All that hold some of the text."""
        return [*self.documents, *self.partial_copies]

    @property
    def affected_ids(self) -> list[int]:
        return [document.pk for document in self.affected_documents]

    @property
    def fingerprint(self) -> str:
        """A form carries it, to show that the scope is still the one that the admin has read."""
        return ",".join(map(str, sorted(self.affected_ids)))

    @property
    def imported_at(self) -> datetime:
        """When the text first came into the database."""
        return min(document.batch.created_at for document in self.affected_documents)


def scope_of(document: Document) -> ErasureScope:
    project = document.project
    transcript = list(consent.transcript_of(document).select_related("batch"))
    copies: Copies = defaultdict(list)
    for ids in in_batches(withheld_copies.copies_elsewhere(project, [part.pk for part in transcript])):
        for sentence in Sentence.unfiltered.filter(pk__in=ids).select_related("document__batch"):
            copies[sentence.document].append(sentence.pk)
    whole_copies = {other: ids for other, ids in copies.items() if len(ids) == other.size}
    partial_copies = {other: ids for other, ids in copies.items() if other not in whole_copies}
    documents = [*transcript, *whole_copies]
    releases = [
        release
        for release in project.releases.filter(published=True, erased=False).order_by("pk")
        if _holds_document(release, documents) or _holds_copy(release, partial_copies)
    ]
    return ErasureScope(documents, whole_copies, partial_copies, releases)


def sample_texts(sentence_ids: Sequence[int]) -> list[str]:
    """The first few copies, for an admin to judge whether they really are copies."""
    sentences = Sentence.unfiltered.filter(pk__in=sorted(sentence_ids)[:MAX_SAMPLES]).order_by("position")
    return list(sentences.values_list("spoken_text", flat=True))


def _holds_document(release: Release, documents: Sequence[Document]) -> bool:
    return not set(release.documents).isdisjoint(document.pk for document in documents)


def _holds_copy(release: Release, copies: Copies) -> bool:
    """A release has no text of a sentence that was already withheld when it was made."""
    sentence_ids = [pk for document, ids in copies.items() if document.pk in release.documents for pk in ids]
    withheld_before = SentenceState.unfiltered.filter(gate.SENSITIVE, exclusion__created_at__lte=release.created_at)
    return any(withheld_before.filter(pk__in=ids).count() < len(ids) for ids in in_batches(sentence_ids))
