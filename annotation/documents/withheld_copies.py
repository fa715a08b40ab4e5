"""Withholds the copies of withheld text: in a corrected version, under another file name, in a neighbour's rewrite.

Each copy gets an exclusion as sensitive that names its original, so the gate has one rule for both. Call the functions
that store anything inside a transaction that has locked the project.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from django.db.models import Count, Q
from django.utils import timezone

from annotation import gate
from annotation.documents.copy_matching import ComparedSentence, CopyMatcher, Matches
from annotation.models import Annotation, Exclusion, SentenceState
from annotation.models.work import States
from annotation.sentences import states
from corpus.base.batches import in_batches
from corpus.models import Document, Project, Sentence, User
from corpus.text import similarity
from corpus.text.characters import comparable
from corpus.text.passage_index import runs

# What so many transcripts say is an interviewer's script or a programme's opening, and not one speaker's own.
STOCK_TRANSCRIPTS = 4
# So is a greeting or a farewell that two longer recordings share near their start or end. Both count sentences.
LONGER_RECORDING = 20
EDGE = 3
# A single sentence is also looked for by so many fragments of this length.
MOST_FRAGMENTS = 8
FRAGMENT_LENGTH = 6

Copies = dict[int, ComparedSentence]  # by the id of each copy, its original


def withhold_copies_of(project: Project, withheld: States) -> int:
    """For sentences that have just been withheld. Returns how many others that covers."""
    originals = list(_load(withheld))
    candidates = gate.sentences(project)
    more_documents = _documents_with_a_fragment(originals[0], candidates) if len(originals) == 1 else set()
    return exclude(project, _search(project, originals, candidates, more_documents))


def copies_elsewhere(project: Project, documents: Sequence[int]) -> set[int]:
    """The sentences elsewhere that copy these documents, withheld or not, unless a person has brought them back.

    It stores nothing.
    """
    others = SentenceState.unfiltered.of(project).exclude(run__document__in=documents)
    originals = list(_load(SentenceState.unfiltered.filter(run__document__in=documents)))
    as_copies = Exclusion.objects.filter(original__document__in=documents, sentence__in=others.values("pk"))
    excluded = as_copies.filter(lifted_at=None).values_list("sentence", flat=True)
    brought_back = as_copies.exclude(lifted_by=None).values_list("sentence", flat=True)
    return set(_search(project, originals, others)).difference(brought_back).union(excluded)


def record_not_copies(project: Project, sentences: Iterable[int], original: Sentence, user: User) -> None:
    """Stores that a person has found these to be no copies of the original's transcript."""
    transcript = Document.objects.filter(project=project, transcript=original.document.transcript)
    lifted = {"lifted_by": user, "lifted_at": timezone.now()}
    for ids in in_batches(sentences):
        locked = states.lock_all(SentenceState.unfiltered.filter(pk__in=ids))
        as_copies = Exclusion.objects.filter(sentence__in=ids, original__document__in=transcript)
        as_copies.filter(lifted_at=None).update(**lifted)
        # A sentence that was withheld already, for a reason of its own, has no exclusion as a copy to lift.
        unrecorded = set(ids).difference(as_copies.exclude(lifted_by=None).values_list("sentence", flat=True))
        Exclusion.objects.bulk_create(
            Exclusion(sentence_id=pk, reason=Exclusion.Reason.SENSITIVE, original=original, **lifted)
            for pk in unrecorded
        )
        _apply_remaining_exclusions(project, locked)


def find_among(project: Project, candidates: States) -> Copies:
    """Those of the candidates that copy anything withheld. It stores nothing, so it needs no lock."""
    is_original = (gate.SENSITIVE & Q(exclusion__original=None)) | ~gate.CONSENTED
    originals = list(_load(SentenceState.unfiltered.of(project).filter(is_original)))
    if not originals:
        return {}
    return _find_copies(project, originals, _load(candidates.filter(gate.CONSENTED).exclude(gate.SENSITIVE)))


def exclude(project: Project, copies: Copies) -> int:
    """Returns how many of them were not sensitive already."""
    count = 0
    for ids in in_batches(copies):
        locked = states.lock_all(SentenceState.unfiltered.filter(pk__in=ids).exclude(gate.SENSITIVE))
        exclusions = Exclusion.objects.bulk_create(
            Exclusion(
                sentence_id=state.pk,
                reason=Exclusion.Reason.SENSITIVE,
                original_id=copies[state.pk].pk,
                author_id=copies[state.pk].excluded_by,
            )
            for state in locked
        )
        for state, exclusion in zip(locked, exclusions, strict=True):
            state.exclusion = exclusion
        states.derive_statuses(locked, project.scheme, "exclusion")
        count += len(locked)
    if count:
        gate.note_withholding(project)
    return count


def release_copies_of(project: Project, originals: States) -> list[int]:
    """For sentences that are no longer withheld. Returns the ids of their copies.

    One that also copies another withheld sentence is excluded again.
    """
    locked = states.lock_all(SentenceState.unfiltered.filter(exclusion__original__in=originals.values("pk")))
    for exclusion_ids in in_batches(state.exclusion_id for state in locked if state.exclusion_id):
        Exclusion.objects.filter(pk__in=exclusion_ids).update(lifted_at=timezone.now())
    _apply_remaining_exclusions(project, locked)
    released = [state.pk for state in locked]
    for ids in in_batches(released):
        exclude(project, find_among(project, SentenceState.unfiltered.filter(pk__in=ids)))
    return released


def _apply_remaining_exclusions(project: Project, locked: Sequence[SentenceState]) -> None:
    """Gives each state its latest exclusion that has not been lifted, if it has one."""
    for state in locked:
        state.exclusion = Exclusion.objects.filter(sentence=state.pk, lifted_at=None).order_by("pk").last()
    states.derive_statuses(locked, project.scheme, "exclusion")


def _load(sentences: States) -> Iterator[ComparedSentence]:
    rows = sentences.in_order().values_list(
        "pk",
        "sentence__document",
        "sentence__document__transcript",
        "sentence__document__size",
        "sentence__position",
        "sentence__anchor",
        "sentence__spoken_text",
        "exclusion__reason",
        "exclusion__author",
    )
    for pk, document, transcript, size, position, anchor, spoken, reason, author in rows:
        sensitive = gate.is_sensitive(reason)
        yield ComparedSentence(
            pk,
            document,
            transcript,
            position,
            anchor,
            comparable(spoken),
            is_question=similarity.is_question(spoken),
            at_edge=size >= LONGER_RECORDING and not EDGE < position <= size - EDGE,
            sensitive=sensitive,
            excluded_by=author if sensitive else None,
        )


def _documents_with_a_fragment(original: ComparedSentence, candidates: States) -> set[int]:
    """It scans every sentence, and so also finds a copy whose anchor a filler has changed."""
    fragments = list(runs(original.words, FRAGMENT_LENGTH))[::FRAGMENT_LENGTH][:MOST_FRAGMENTS]
    if not fragments:
        return set()
    has_fragment = Q()
    for fragment in fragments:
        has_fragment |= Q(sentence__spoken_text__contains=fragment)
    return set(candidates.filter(has_fragment).values_list("run__document", flat=True))


def _search(
    project: Project, originals: Sequence[ComparedSentence], candidates: States, more_documents: Iterable[int] = ()
) -> Copies:
    """It reads only the originals' transcripts, the documents that have one of their anchors, and `more_documents`."""
    transcripts = {original.transcript for original in originals}
    documents = set(Document.objects.filter(project=project, transcript__in=transcripts).values_list("pk", flat=True))
    documents.update(more_documents)
    anchors = {original.anchor for original in originals if original.anchor is not None}
    for original in originals:
        if original.sensitive:
            anchors.update(similarity.anchors_within(original.words))
    for batch in in_batches(anchors):
        documents.update(candidates.filter(sentence__anchor__in=batch).values_list("run__document", flat=True))
    sentences = (
        sentence for ids in in_batches(documents) for sentence in _load(candidates.filter(run__document__in=ids))
    )
    return _find_copies(project, originals, sentences)


def _find_copies(
    project: Project, originals: Sequence[ComparedSentence], candidates: Iterable[ComparedSentence]
) -> Copies:
    """The candidates come document by document."""
    matcher = CopyMatcher(originals)
    affected: list[tuple[list[ComparedSentence], Matches]] = []
    copies_of_withdrawn: Matches = {}
    for _pk, sentences in groupby(candidates, lambda candidate: candidate.document):
        document = list(sentences)
        matches = matcher.copies_in(document)
        if matches or matcher.sensitive_in(document[0].transcript):
            affected.append((document, matches))
        copies_of_withdrawn |= {copy: original for copy, original in matches.items() if not original.sensitive}
    stock = _stock_sentences(project, copies_of_withdrawn)
    copies: Copies = {}
    for document, all_matches in affected:
        matches = {copy: original for copy, original in all_matches.items() if copy not in stock}
        sensitive_places = [(original.position, original) for original in matcher.sensitive_in(document[0].transcript)]
        sensitive_places += [(copy.position, original) for copy, original in matches.items() if original.sensitive]
        copies |= _quoting_neighbours(sensitive_places, document)
        copies |= {copy.pk: original for copy, original in matcher.with_short_neighbours(matches, document).items()}
    return copies


def _stock_sentences(project: Project, matches: Matches) -> set[ComparedSentence]:
    """The copies of a withdrawn document that are a host's words: what many say, or a lone question or greeting."""
    common_anchors: set[int | None] = set()
    for anchors in in_batches({copy.anchor for copy in matches}):
        by_anchor = Sentence.unfiltered.filter(document__project=project, anchor__in=anchors).values("anchor")
        counts = by_anchor.annotate(transcripts=Count("document__transcript", distinct=True))
        common_anchors.update(counts.filter(transcripts__gte=STOCK_TRANSCRIPTS).values_list("anchor", flat=True))
    places = {(copy.document, copy.position) for copy in matches}
    stock = set()
    for copy, original in matches.items():
        stands_alone = places.isdisjoint([(copy.document, copy.position - 1), (copy.document, copy.position + 1)])
        is_greeting = copy.at_edge and original.at_edge
        if copy.anchor in common_anchors or (stands_alone and (copy.is_question or is_greeting)):
            stock.add(copy)
    return stock


def _quoting_neighbours(places: Iterable[tuple[int, ComparedSentence]], document: Sequence[ComparedSentence]) -> Copies:
    """The sentences near each position with a draft or an answer that takes text from the original that is there."""
    quoting: Copies = {}
    for position, original in dict.fromkeys(places):
        nearby = [sentence.pk for sentence in document if abs(sentence.position - position) <= gate.WIDEST_CONTEXT]
        annotations = Annotation.unfiltered.filter(sentence__in=nearby)
        if rows := annotations.values_list("sentence", "written_text", "sentence__spoken_text"):
            passages = gate.passages_of(SentenceState.unfiltered.filter(pk=original.pk), sensitive=False)
            quoting |= {pk: original for pk, written, spoken in rows if passages.are_in(written, spoken)}
    return quoting
