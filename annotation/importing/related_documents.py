"""Which documents are parts, versions or copies of one transcript. They share text, or a file_id whose rows' ids go
together. A name or a number alone says nothing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from annotation.importing.group_rows import NewDocument, collide, numbering_of
from corpus.base.batches import in_batches
from corpus.models import Document, Sentence
from corpus.models.documents import Documents
from corpus.text import similarity

PROBES = 32  # of a document's anchors are looked up
COMPARED = 5  # of the documents that have most of those


@dataclass(eq=False)
class Candidate:
    """A stored document, or an earlier one of the same import."""

    name: str
    transcript: str
    family: str
    source: Document | NewDocument

    @cached_property
    def wording(self) -> similarity.Wording:
        if isinstance(self.source, Document):
            own = self.source.sentences.filter(retired=False).order_by("position")
            texts = list(own.values_list("spoken_text", flat=True))
        else:
            texts = [sentence.record.spoken_text for sentence in self.source.sentences]
        return similarity.Wording(texts)


def link_related(stored: Documents, documents: Sequence[NewDocument]) -> list[NewDocument]:
    """Each with the transcript and the family of the document that it belongs with, if there is one."""
    probes = [_probes(new) for new in documents]
    known = _Stored(stored.order_by("pk"), documents, {anchor for own in probes for anchor in own})
    parts_of = _parts(documents, known)
    by_anchor, namesakes, placed = known.by_anchor, known.namesakes, []
    for new, anchors in zip(documents, probes, strict=True):
        own = Candidate(new.name, new.transcript, new.family, new)
        hits = Counter(candidate for anchor in anchors for candidate in by_anchor.get(anchor, ()))
        likely = [candidate for candidate, count in hits.most_common(COMPARED) if 16 * count >= len(anchors)]
        keys = _keys(new)
        named = list(dict.fromkeys(one for key in keys for one in namesakes[key][-COMPARED:]))
        if kin := _by_text(own, named, likely) or _by_numbering(new, parts_of, namesakes):
            new = replace(new, transcript=kin.transcript, family=kin.family, kin=kin.name)
        placed.append(new)
        if len(documents) > 1:
            earlier = Candidate(new.name, new.transcript, new.family, new)
            for key in keys:
                namesakes[key].append(earlier)
            for anchor in {sentence.anchor for sentence in new.sentences} & known.probed:
                by_anchor[anchor].append(earlier)
    return placed


def _probes(new: NewDocument) -> list[int]:
    """The lowest, which are a fair sample since anchors are hashes."""
    return sorted({sentence.anchor for sentence in new.sentences if sentence.anchor is not None})[:PROBES]


def _keys(new: NewDocument) -> list[tuple[str, str]]:
    return [("name", new.name), ("family", new.family)]


class _Stored:
    """The stored documents that have one of the new ones' names, families or anchors."""

    def __init__(self, stored: Documents, documents: Sequence[NewDocument], anchors: set[int]) -> None:
        self.probed = anchors
        self.namesakes: dict[tuple[str, str], list[Candidate]] = defaultdict(list)
        self.by_anchor: dict[int | None, list[Candidate]] = defaultdict(list)
        if not stored.exists():
            return
        candidates: dict[int, Candidate] = {}

        def candidate(row: Document) -> Candidate:
            return candidates.setdefault(row.pk, Candidate(row.name, row.transcript, row.family, row))

        for names in in_batches({new.name for new in documents}):
            for row in stored.filter(name__in=names):
                self.namesakes["name", row.name].append(candidate(row))
        for families in in_batches({new.family for new in documents}):
            for row in stored.filter(family__in=families):
                self.namesakes["family", row.family].append(candidate(row))
        for chunk in in_batches(anchors):
            hits = set(Sentence.unfiltered.filter(anchor__in=chunk).values_list("anchor", "document"))
            for ids in in_batches({pk for _anchor, pk in hits} - set(candidates)):
                for row in stored.filter(pk__in=ids):
                    candidate(row)
            for anchor, pk in sorted(hits):
                if pk in candidates:
                    self.by_anchor[anchor].append(candidates[pk])


def _by_text(own: Candidate, named: Sequence[Candidate], likely: Sequence[Candidate]) -> Candidate | None:
    """One that holds several transcripts under a new name is a collection, and belongs with none of them."""
    for other in named:
        if similarity.is_one_transcript(own.wording, other.wording, same_name=True):
            return other
    alike = [other for other in likely if similarity.is_one_transcript(own.wording, other.wording, same_name=False)]
    return alike[0] if len({other.transcript for other in alike}) == 1 else None


def _is_numbered(new: NewDocument) -> bool:
    """The full format says itself which of its documents are one transcript."""
    return not any(part.facts for part in new.parts) and all(s.record.id is not None for s in new.sentences)


def _parts(documents: Sequence[NewDocument], known: _Stored) -> set[Candidate]:
    """The stored documents with one of the new ones' file_ids, and with ids that go with theirs. If ids collide
    under one file_id, the two imports each count for themselves, and that goes for all their documents."""
    keyed = [new for new in documents if _is_numbered(new)]
    candidates = (one for new in keyed for one in known.namesakes["family", new.family])
    stored = {one.source: one for one in candidates if isinstance(one.source, Document)}
    if not stored:
        return set()
    own = numbering_of((new.family, s.record.id, s.record.spoken_text) for new in keyed for s in new.sentences)
    rows = {row.pk: row for row in stored}
    colliding, numbered = set(), set()
    for ids in in_batches(rows):
        sentences = Sentence.unfiltered.filter(document__in=ids, retired=False)
        for pk, given, text in sentences.values_list("document", "given", "spoken_text"):
            if theirs := numbering_of([(rows[pk].family, given.get("id"), text)]):
                numbered.add(pk)
                if collide(theirs, own):
                    colliding.add(rows[pk])
    batches = {row.batch_id for row in colliding}
    apart = {row.transcript for row in rows.values() if row.batch_id in batches}
    return {stored[rows[pk]] for pk in numbered if rows[pk].transcript not in apart}


def _by_numbering(
    new: NewDocument, parts: set[Candidate], namesakes: dict[tuple[str, str], list[Candidate]]
) -> Candidate | None:
    if not _is_numbered(new):
        return None
    fitting = [other for other in namesakes["family", new.family] if other in parts]
    return fitting[0] if len({other.transcript for other in fitting}) == 1 else None
