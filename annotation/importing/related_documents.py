"""Finds the documents that are parts, versions or copies of one transcript.

They share text, or they share a file_id and their rows' ids do not collide. A name or a number alone is no evidence.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from annotation.importing.group_rows import NewDocument, ids_collide, numbering_of
from corpus.base.batches import in_batches
from corpus.models import Document, Sentence
from corpus.models.documents import DocumentQuerySet
from corpus.text import similarity

SAMPLED_ANCHORS = 32  # how many of a document's anchors are looked up
MAX_COMPARED = 5  # how many candidates of each kind have their whole text compared
MIN_SHARED_ANCHORS = 1 / 16  # the share of the sample that a candidate must have


@dataclass(eq=False)
class Candidate:
    """A stored document, or an earlier one of the same import."""

    name: str
    transcript: str
    family: str
    source: Document | NewDocument

    @classmethod
    def of(cls, document: Document | NewDocument) -> "Candidate":
        return cls(document.name, document.transcript, document.family, document)

    @cached_property
    def wording(self) -> similarity.Wording:
        if isinstance(self.source, Document):
            sentences = self.source.sentences.filter(retired=False).order_by("position")
            texts = list(sentences.values_list("spoken_text", flat=True))
        else:
            texts = [sentence.record.spoken_text for sentence in self.source.sentences]
        return similarity.Wording(texts)


class _CandidateIndex:
    """The documents that have one of the new documents' names, families or sampled anchors."""

    def __init__(self, sampled_anchors: set[int]) -> None:
        self.sampled_anchors = sampled_anchors
        self.by_name: dict[str, list[Candidate]] = defaultdict(list)
        self.by_family: dict[str, list[Candidate]] = defaultdict(list)
        self.by_anchor: dict[int | None, list[Candidate]] = defaultdict(list)

    def add_stored(self, stored: DocumentQuerySet, new_documents: Sequence[NewDocument]) -> None:
        if not stored.exists():
            return
        by_pk: dict[int, Candidate] = {}
        for names in in_batches({new.name for new in new_documents}):
            for document in stored.filter(name__in=names):
                candidate = by_pk.setdefault(document.pk, Candidate.of(document))
                self.by_name[document.name].append(candidate)
        for families in in_batches({new.family for new in new_documents}):
            for document in stored.filter(family__in=families):
                candidate = by_pk.setdefault(document.pk, Candidate.of(document))
                self.by_family[document.family].append(candidate)
        for anchors in in_batches(self.sampled_anchors):
            hits = set(Sentence.unfiltered.filter(anchor__in=anchors).values_list("anchor", "document"))
            for ids in in_batches({pk for _anchor, pk in hits} - set(by_pk)):
                by_pk |= {document.pk: Candidate.of(document) for document in stored.filter(pk__in=ids)}
            for anchor, pk in sorted(hits):
                if pk in by_pk:
                    self.by_anchor[anchor].append(by_pk[pk])

    def narrowed(self, documents: Sequence[NewDocument], sampled_anchors: set[int]) -> "_CandidateIndex":
        """A copy with the candidates for some of the documents."""
        index = _CandidateIndex(sampled_anchors)
        for new in documents:
            index.by_name[new.name] = list(self.by_name.get(new.name, ()))
            index.by_family[new.family] = list(self.by_family.get(new.family, ()))
        for anchor in self.by_anchor.keys() & sampled_anchors:
            index.by_anchor[anchor] = list(self.by_anchor[anchor])
        return index

    def add_new(self, new: NewDocument, linked: NewDocument) -> None:
        """It is found under the family that it came with, and passes on the one that it was linked to."""
        candidate = Candidate.of(linked)
        self.by_name[new.name].append(candidate)
        self.by_family[new.family].append(candidate)
        for anchor in {sentence.anchor for sentence in new.sentences} & self.sampled_anchors:
            self.by_anchor[anchor].append(candidate)

    def namesakes(self, new: NewDocument) -> list[Candidate]:
        """The latest with its name, then the latest of its family."""
        candidates = self.by_name[new.name][-MAX_COMPARED:] + self.by_family[new.family][-MAX_COMPARED:]
        return list(dict.fromkeys(candidates))

    def sharing(self, anchors: Sequence[int]) -> list[Candidate]:
        """Those that have most of the anchors."""
        hits = Counter(candidate for anchor in anchors for candidate in self.by_anchor.get(anchor, ()))
        fewest_hits = MIN_SHARED_ANCHORS * len(anchors)
        return [candidate for candidate, count in hits.most_common(MAX_COMPARED) if count >= fewest_hits]


def link_related(stored: DocumentQuerySet, documents: Sequence[NewDocument]) -> list[NewDocument]:
    """The documents, each with the transcript and family of the document that it is related to, if there is one."""
    return Linker(stored, documents).link(documents)


class Linker:
    """Looks up the candidates for many groups of documents at once, and then links one group after another."""

    def __init__(self, stored: DocumentQuerySet, documents: Sequence[NewDocument]) -> None:
        self.samples = {id(new): _sample_anchors(new) for new in documents}
        sampled_anchors = {anchor for sample in self.samples.values() for anchor in sample}
        self.stored = _CandidateIndex(sampled_anchors)
        self.stored.add_stored(stored.order_by("pk"), documents)
        self.earlier = _CandidateIndex(sampled_anchors)  # the documents of the groups that have been noted
        self.earlier_families: set[str] = set()

    def link(self, documents: Sequence[NewDocument]) -> list[NewDocument]:
        """As `link_related` does. It takes no account of the other groups."""
        samples = [self.samples[id(new)] for new in documents]
        index = self.stored.narrowed(documents, {anchor for sample in samples for anchor in sample})
        with_compatible_ids = _stored_with_compatible_ids(documents, index)
        linked_documents = []
        for new, anchors in zip(documents, samples, strict=True):
            related = _related_by_text(new, anchors, index) or _related_by_ids(new, with_compatible_ids, index)
            linked = new
            if related:
                linked = replace(new, transcript=related.transcript, family=related.family, related_to=related.name)
            linked_documents.append(linked)
            if len(documents) > 1:
                index.add_new(new, linked)
        return linked_documents

    def note(self, documents: Sequence[NewDocument], linked: Sequence[NewDocument]) -> None:
        for new, linked_new in zip(documents, linked, strict=True):
            self.earlier.add_new(new, linked_new)
            self.earlier_families |= {new.family, linked_new.family}

    def meets_earlier(self, documents: Sequence[NewDocument], linked: Sequence[NewDocument]) -> bool:
        """Whether it might be linked otherwise, or add reviews, once the groups that have been noted are stored."""
        if any(new.family in self.earlier_families for new in (*documents, *linked)):
            return True
        return any(
            self._may_share_a_name(new.name) or _sharing_text(Candidate.of(new), self.samples[id(new)], self.earlier)
            for new in documents
        )

    def _may_share_a_name(self, name: str) -> bool:
        """An earlier document whose name was in use is stored as "name (2)"."""
        unnumbered = name.rpartition(" (")[0]
        earlier = self.earlier.by_name.get(unnumbered, [])
        gets_a_number = len(earlier) > 1 or (earlier and unnumbered in self.stored.by_name)
        return bool(gets_a_number) or name in self.earlier.by_name


def _sample_anchors(new: NewDocument) -> list[int]:
    """The lowest, which are a fair sample since anchors are hashes."""
    return sorted({sentence.anchor for sentence in new.sentences if sentence.anchor is not None})[:SAMPLED_ANCHORS]


def _related_by_text(new: NewDocument, anchors: Sequence[int], index: _CandidateIndex) -> Candidate | None:
    document = Candidate.of(new)
    for other in index.namesakes(new):
        if similarity.is_one_transcript(document.wording, other.wording, same_name=True):
            return other
    return _first_if_one_transcript(_sharing_text(document, anchors, index))


def _sharing_text(document: Candidate, anchors: Sequence[int], index: _CandidateIndex) -> list[Candidate]:
    return [
        other
        for other in index.sharing(anchors)
        if similarity.is_one_transcript(document.wording, other.wording, same_name=False)
    ]


def _related_by_ids(new: NewDocument, with_compatible_ids: set[Candidate], index: _CandidateIndex) -> Candidate | None:
    if not _is_linked_by_ids(new):
        return None
    return _first_if_one_transcript([other for other in index.by_family[new.family] if other in with_compatible_ids])


def _first_if_one_transcript(matches: Sequence[Candidate]) -> Candidate | None:
    """A document that matches several transcripts is a collection, and is related to none of them."""
    transcripts = {match.transcript for match in matches}
    return matches[0] if len(transcripts) == 1 else None


def _is_linked_by_ids(new: NewDocument) -> bool:
    if any(part.info for part in new.parts):
        return False  # the full format itself says which of its documents are one transcript
    return all(sentence.record.id is not None for sentence in new.sentences)


def _stored_with_compatible_ids(documents: Sequence[NewDocument], index: _CandidateIndex) -> set[Candidate]:
    """The stored documents that have a new document's file_id, and row ids that do not collide with the new ones.

    A collision under one file_id shows that two imports were numbered separately, which rules out all their documents.
    """
    with_ids = [new for new in documents if _is_linked_by_ids(new)]
    candidates: dict[int, Candidate] = {}
    stored: dict[int, Document] = {}
    for new in with_ids:
        for candidate in index.by_family[new.family]:
            if isinstance(candidate.source, Document):
                candidates[candidate.source.pk] = candidate
                stored[candidate.source.pk] = candidate.source
    if not stored:
        return set()

    new_numbering = numbering_of(
        (new.family, sentence.record.id, sentence.record.spoken_text) for new in with_ids for sentence in new.sentences
    )
    numbered_pks = set()
    colliding_batches = set()
    for pks in in_batches(stored):
        sentences = Sentence.unfiltered.filter(document__in=pks, retired=False)
        for pk, file_fields, text in sentences.values_list("document", "imported_fields", "spoken_text"):
            if numbering := numbering_of([(stored[pk].family, file_fields.get("id"), text)]):
                numbered_pks.add(pk)
                if ids_collide(numbering, new_numbering):
                    colliding_batches.add(stored[pk].batch_id)
    ruled_out = {document.transcript for document in stored.values() if document.batch_id in colliding_batches}
    return {candidates[pk] for pk in numbered_pks if stored[pk].transcript not in ruled_out}
