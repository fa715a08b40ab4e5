"""What is withheld covers its copies: in a corrected version, in a file under another name, in a neighbour's rewrite.

Each copy gets an exclusion as sensitive that names its original, so the gate has one rule for both. Call these inside a
transaction that has locked the project.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from django.db.models import Count, Q
from django.utils import timezone

from annotation import gate
from annotation.models import Annotation, Exclusion, SentenceState
from annotation.models.work import States
from annotation.sentences import states
from corpus.base.batches import in_batches
from corpus.models import Document, Project, Sentence, User
from corpus.text import similarity
from corpus.text.characters import comparable
from corpus.text.passage_index import RUN, SENSITIVE_SENTENCE, runs

# What so many transcripts say is an interviewer's script or a programme's opening, and not one speaker's own.
STOCK_TRANSCRIPTS = 4
# So is a greeting or a farewell that two longer recordings share, this near to their start or end.
EDGE, LONGER_RECORDING = 3, 20
PART, MOST_PARTS = 6, 8  # a sentence is looked for in so many parts of this length


@dataclass(frozen=True, slots=True, eq=False)
class Text:
    """A sentence, as it is compared."""

    pk: int
    document: int
    transcript: str
    position: int
    anchor: int | None
    words: str
    is_question: bool
    at_edge: bool
    sensitive: bool
    excluded_by: int | None


Copies = dict[int, Text]  # by the id of each copy, its original


def withhold_copies_of(project: Project, originals: States) -> int:
    """For sentences that have just been withheld. Returns how many others that covers."""
    texts, among = list(_texts(originals)), gate.sentences(project)
    reworded = _saying_a_part(texts[0], among) if len(texts) == 1 else ()
    return exclude(project, _search(project, texts, among, reworded))


def outside_of(project: Project, documents: Sequence[int]) -> set[int]:
    """The sentences elsewhere that copy these documents, withheld or not, other than those that a person has brought
    back. It stores nothing."""
    others = SentenceState.unfiltered.of(project).exclude(run__document__in=documents)
    originals = list(_texts(SentenceState.unfiltered.filter(run__document__in=documents)))
    linked = Exclusion.objects.filter(original__document__in=documents, sentence__in=others.values("pk"))
    standing = linked.filter(lifted_at=None).values_list("sentence", flat=True)
    brought_back = linked.exclude(lifted_by=None).values_list("sentence", flat=True)
    return {*_search(project, originals, others)}.difference(brought_back).union(standing)


def spare(project: Project, sentences: Iterable[int], original: Sentence, user: User) -> None:
    """Stores that a person has found these to be no copies of the original's transcript."""
    transcript = Document.objects.filter(project=project, transcript=original.document.transcript)
    lifted = {"lifted_by": user, "lifted_at": timezone.now()}
    for ids in in_batches(sentences):
        locked = states.lock_all(SentenceState.unfiltered.filter(pk__in=ids))
        linked = Exclusion.objects.filter(sentence__in=ids, original__document__in=transcript)
        linked.filter(lifted_at=None).update(**lifted)
        # One that was withheld already, for a reason of its own, has no such exclusion.
        Exclusion.objects.bulk_create(
            Exclusion(sentence_id=pk, reason=Exclusion.Reason.SENSITIVE, original=original, **lifted)
            for pk in set(ids).difference(linked.exclude(lifted_by=None).values_list("sentence", flat=True))
        )
        _fall_back(project, locked)


def find_among(project: Project, candidates: States) -> Copies:
    """Those of the candidates that copy anything withheld. It stores nothing, so it needs no lock."""
    withheld = (gate.SENSITIVE & Q(exclusion__original=None)) | ~gate.CONSENTED
    originals = list(_texts(SentenceState.unfiltered.of(project).filter(withheld)))
    if not originals:
        return {}
    return _copies(project, originals, _texts(candidates.filter(gate.CONSENTED).exclude(gate.SENSITIVE)))


def exclude(project: Project, found: Copies) -> int:
    count = 0
    for ids in in_batches(found):
        locked = states.lock_all(SentenceState.unfiltered.filter(pk__in=ids).exclude(gate.SENSITIVE))
        exclusions = Exclusion.objects.bulk_create(
            Exclusion(
                sentence_id=state.pk,
                reason=Exclusion.Reason.SENSITIVE,
                original_id=found[state.pk].pk,
                author_id=found[state.pk].excluded_by,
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
    """For sentences that are no longer withheld. A copy of another original too stays withheld. Returns the ids of
    those that it looked at."""
    locked = states.lock_all(SentenceState.unfiltered.filter(exclusion__original__in=originals.values("pk")))
    for ids in in_batches([state.exclusion_id or 0 for state in locked]):
        Exclusion.objects.filter(pk__in=ids).update(lifted_at=timezone.now())
    _fall_back(project, locked)
    released = [state.pk for state in locked]
    for ids in in_batches(released):
        exclude(project, find_among(project, SentenceState.unfiltered.filter(pk__in=ids)))
    return released


def _fall_back(project: Project, locked: Sequence[SentenceState]) -> None:
    """To the latest exclusion that still stands."""
    for state in locked:
        state.exclusion = Exclusion.objects.filter(sentence=state.pk, lifted_at=None).order_by("pk").last()
    states.derive_statuses(locked, project.scheme, "exclusion")


def _texts(found: States) -> Iterator[Text]:
    of_sentence = ("document", "document__transcript", "document__size", "position", "anchor", "spoken_text")
    rows = found.in_order().values_list(
        "pk", *(f"sentence__{name}" for name in of_sentence), "exclusion__reason", "exclusion__author"
    )
    for pk, document, transcript, size, position, anchor, spoken, reason, author in rows:
        sensitive = gate.is_sensitive(reason)
        yield Text(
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


def _saying_a_part(original: Text, among: States) -> set[int]:
    """The documents that do. It reads every sentence, and finds those whose anchor a filler has changed."""
    parts = list(runs(original.words, PART))[::PART][:MOST_PARTS]
    saying = Q(*(Q(sentence__spoken_text__contains=part) for part in parts), _connector=Q.OR)
    return set(among.filter(saying).values_list("run__document", flat=True)) if parts else set()


def _search(project: Project, originals: Sequence[Text], among: States, also: Iterable[int] = ()) -> Copies:
    """It reads the originals' own transcripts, the documents that have one of their anchors, and those in `also`."""
    transcripts = {text.transcript for text in originals}
    documents = set(Document.objects.filter(project=project, transcript__in=transcripts).values_list("pk", flat=True))
    wanted = {text.anchor for text in originals if text.anchor is not None}
    wanted.update(*(similarity.anchors_within(text.words) for text in originals if text.sensitive))
    documents.update(also)
    for anchors in in_batches(wanted):
        documents.update(among.filter(sentence__anchor__in=anchors).values_list("run__document", flat=True))
    candidates = (text for ids in in_batches(documents) for text in _texts(among.filter(run__document__in=ids)))
    return _copies(project, originals, candidates)


def _copies(project: Project, originals: Sequence[Text], candidates: Iterable[Text]) -> Copies:
    """The candidates come document by document."""
    matcher = _Matcher(originals)
    documents = [
        (found, sentences)
        for _document, own in groupby(candidates, lambda text: text.document)
        if (found := matcher.copies_in(sentences := list(own))) or sentences[0].transcript in matcher.marked
    ]
    of_withdrawn = {copy: one for found, _sentences in documents for copy, one in found.items() if not one.sensitive}
    stock = _stock(project, of_withdrawn)
    copies: Copies = {}
    for found, sentences in documents:
        telling = {copy: original for copy, original in found.items() if copy not in stock}
        places = [(one.position, one) for one in matcher.marked.get(sentences[0].transcript, ())]
        places += ((copy.position, one) for copy, one in telling.items() if one.sensitive)
        copies |= _borrowers(places, sentences)
        copies |= {copy.pk: original for copy, original in matcher.extended(telling, sentences).items()}
    return copies


class _Matcher:
    def __init__(self, originals: Sequence[Text]) -> None:
        self.by_run: dict[str, list[Text]] = defaultdict(list)
        self.marked: dict[str, list[Text]] = defaultdict(list)
        said: dict[int, list[str]] = defaultdict(list)
        for original in originals:
            for run in set(runs(original.words, RUN)):
                self.by_run[run].append(original)
            if original.sensitive:
                self.marked[original.transcript].append(original)
            said[original.document].append(original.words)
        self.said = {document: "".join(words) for document, words in said.items()}

    def copies_in(self, document: Sequence[Text]) -> dict[Text, Text]:
        found: dict[Text, Text] = {}
        same_words: dict[Text, list[Text]] = defaultdict(list)
        for candidate in document:
            alike = dict.fromkeys(one for run in runs(candidate.words, RUN) for one in self.by_run.get(run, ()))
            for original in (*self.marked.get(candidate.transcript, ()), *alike):
                if _is_copy(candidate, original):
                    found[candidate] = original
                    break
                if candidate.words == original.words and _in_another_version(candidate, original):
                    same_words[original].append(candidate)
        # A sentence such as 有的 is said many times, so only the nearest one is its copy.
        for original, equals in same_words.items():
            found[min(equals, key=lambda text: abs(text.position - original.position))] = original
        return found

    def extended(self, found: dict[Text, Text], document: Sequence[Text]) -> dict[Text, Text]:
        """With the sentences that are too short to tell by themselves, but go on where a copy ends."""
        by_position, extended = {text.position: text for text in document}, dict(found)
        for copy, original in found.items():
            for step in (-1, 1):
                position = copy.position + step
                while (beside := by_position.get(position)) and beside not in extended:
                    if beside.document == original.document or beside.words not in self.said[original.document]:
                        break
                    extended[beside] = original
                    position += step
        return extended


def _in_another_version(candidate: Text, original: Text) -> bool:
    return candidate.transcript == original.transcript and candidate.document != original.document


def _is_copy(candidate: Text, original: Text) -> bool:
    if _in_another_version(candidate, original):
        return similarity.is_version_of(candidate.words, original.words)
    if not original.sensitive:
        return similarity.is_copy_of(candidate.words, original.words)
    said_again = candidate.document == original.document and original.words in candidate.words
    if said_again and len(original.words) >= SENSITIVE_SENTENCE:
        return True
    return similarity.is_copy_of_sensitive(candidate.words, original.words)


def _stock(project: Project, found: dict[Text, Text]) -> set[Text]:
    """The copies of a withdrawn document that are a host's words: what many say, or a lone question or greeting."""
    common: set[int | None] = set()
    for anchors in in_batches({copy.anchor for copy in found}):
        saying = Sentence.unfiltered.filter(document__project=project, anchor__in=anchors).values("anchor")
        counts = saying.annotate(transcripts=Count("document__transcript", distinct=True))
        common.update(counts.filter(transcripts__gte=STOCK_TRANSCRIPTS).values_list("anchor", flat=True))
    places = {(copy.document, copy.position) for copy in found}

    def stands_alone(copy: Text) -> bool:
        return places.isdisjoint([(copy.document, copy.position - 1), (copy.document, copy.position + 1)])

    return {
        copy
        for copy, original in found.items()
        if copy.anchor in common or (stands_alone(copy) and (copy.is_question or (copy.at_edge and original.at_edge)))
    }


def _borrowers(places: Iterable[tuple[int, Text]], document: Sequence[Text]) -> Copies:
    """The sentences near each position with a draft or an answer that takes text from the original that is there."""
    found: Copies = {}
    for position, original in dict.fromkeys(places):
        near = [text.pk for text in document if abs(text.position - position) <= gate.WIDEST_CONTEXT]
        answers = Annotation.unfiltered.filter(sentence__in=near)
        if rows := answers.values_list("sentence", "written_text", "sentence__spoken_text"):
            passages = gate.passages_of(SentenceState.unfiltered.filter(pk=original.pk), sensitive=False)
            found |= {pk: original for pk, written, spoken in rows if passages.are_in(written, spoken)}
    return found
