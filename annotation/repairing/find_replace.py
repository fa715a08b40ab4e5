"""Finds literal text in the spoken sentences of many documents, and replaces the hits that a lead has ticked."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from django.db import transaction
from django.utils.crypto import salted_hmac

from annotation import gate
from annotation.repairing import repairs
from annotation.repairing.changes import Change, as_edited
from annotation.repairing.effects import SentBack
from annotation.reviewing.bulk_exclusions import Documents, within
from annotation.text import patterns
from annotation.text.patterns import Hit, Pattern
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Document, Project, Sentence, User
from corpus.text.characters import content

MOST_HITS = 500  # in one step


@dataclass(frozen=True)
class Substitution:
    old: str
    new: str

    def offsets(self, text: str) -> list[int]:
        """Of the hits, which do not overlap."""
        return [hit.start for hit in self._pattern.hits(text)]

    @cached_property
    def _pattern(self) -> Pattern:
        return Pattern(self.old, is_regex=False)

    def _hit_at(self, offset: int) -> Hit:
        return Hit(offset, offset + len(self.old), self.new)

    def is_made_at(self, text: str, offset: int) -> bool:
        return patterns.is_made(text, self._hit_at(offset))

    def change(self, sentence: Sentence, offsets: Sequence[int]) -> Change:
        """Raises Refusal if the result cannot be a sentence."""
        text = patterns.replaced(sentence.spoken_text, map(self._hit_at, sorted(offsets)))
        if content(sentence.spoken_text) and not content(text):
            raise Refusal(_("No words would be left. Exclude the sentence instead."))
        return Change((sentence.pk,), (replace(as_edited(sentence), text=text).cleaned(),))


@dataclass(slots=True)
class FoundSentence:
    """With what replacing all its hits would do."""

    sentence: Sentence
    offsets: list[int]
    problem: str = ""
    sent_back: SentBack | None = None


@dataclass(frozen=True, slots=True)
class SearchResult:
    sentences: list[FoundSentence]  # those of one step
    total_hits: int
    next_skip: int | None  # for the step after this one, if there is one


@dataclass(slots=True)
class ReplaceReport:
    """Counts of sentences, other than `hits`."""

    hits: int = 0
    replaced: int = 0
    sent_back: int = 0
    gone: int = 0  # replaced or withheld since the page was made
    new_work: int = 0  # left as they are, for work that the page did not show
    refused: Counter[str] = field(default_factory=Counter)  # by the reason


def work_stamp(sent_back: SentBack) -> str:
    """Stands for the work that a page said it would send back. It does not give away who has done it."""
    work = (sent_back.sentence_id, str(sent_back.status), sent_back.people, sent_back.gold)
    return salted_hmac(__name__, repr(work)).hexdigest()


def search(project: Project, documents: Documents, substitution: Substitution, skip: int = 0) -> SearchResult:
    """The hits of one step, after the first `skip` sentences that have any."""
    candidates = within(gate.sentences(project), documents).filter(sentence__spoken_text__contains=substitution.old)
    rows = candidates.in_order().values_list("pk", "sentence__spoken_text")
    # SQLite's search ignores the case of Latin letters, so the hits are counted here.
    counts = [(pk, count) for pk, text in rows.iterator() if (count := text.count(substitution.old))]
    ids: list[int] = []
    hit_count = 0
    for pk, count in counts[skip:]:
        hit_count += count
        if ids and hit_count > MOST_HITS:
            break
        ids.append(pk)
    states = gate.sentences(project).filter(pk__in=ids).select_related("sentence__document").in_order()
    found = [
        FoundSentence(state.sentence, substitution.offsets(state.sentence.spoken_text)[:MOST_HITS]) for state in states
    ]
    for document, of_document in groupby(found, lambda item: item.sentence.document):
        _note_effects(project, document, substitution, list(of_document))
    end = skip + len(ids)
    return SearchResult(found, sum(count for _pk, count in counts), end if end < len(counts) else None)


def _note_effects(
    project: Project, document: Document, substitution: Substitution, found: Sequence[FoundSentence]
) -> None:
    changes = []
    for item in found:
        try:
            changes.append(substitution.change(item.sentence, item.offsets))
        except Refusal as refusal:
            item.problem = str(refusal)
    sent_back = {sent.sentence_id: sent for sent in repairs.would_send_back(project, document, changes)}
    for item in found:
        item.sent_back = sent_back.get(item.sentence.pk)


def replace_hits(
    project: Project,
    user: User,
    substitution: Substitution,
    hits: Collection[tuple[int, int]],
    shown_work: Collection[str],
) -> ReplaceReport:
    """A hit is a sentence's id and an offset. `shown_work` has the stamps of the work that may be sent back.

    Each document is repaired in a transaction of its own. A sentence's text never changes, so a hit in a sentence
    that is still there is the one that was shown.
    """
    if len(hits) > MOST_HITS:
        raise Refusal(_("One step replaces at most {limit} hits.", limit=MOST_HITS))
    ticked: dict[int, set[int]] = defaultdict(set)
    for sentence_id, offset in hits:
        ticked[sentence_id].add(offset)
    report = ReplaceReport(gone=len(ticked))
    with_hits = gate.sentences(project).filter(pk__in=ticked).values("sentence__document")
    for document in gate.documents(project).filter(pk__in=with_hits).order_by("pk"):
        with transaction.atomic():
            project.lock()
            _replace_in(project, user, document, substitution, ticked, shown_work, report)
    return report


def _replace_in(
    project: Project,
    user: User,
    document: Document,
    substitution: Substitution,
    ticked: Mapping[int, set[int]],
    shown_work: Collection[str],
    report: ReplaceReport,
) -> None:
    """Call under the project's lock. Adds to the report."""
    present = gate.sentences(project).filter(pk__in=ticked, run__document=document).select_related("sentence")
    if not (sentences := [state.sentence for state in present.in_order()]):
        return
    repairs.lock(project, document)  # so that no review arrives between the look at the work and the repair
    changes = {}
    hit_counts = {}
    for sentence in sentences:
        offsets = sorted(ticked[sentence.pk].intersection(substitution.offsets(sentence.spoken_text)))
        if not offsets:
            continue
        report.gone -= 1
        try:
            changes[sentence.pk] = substitution.change(sentence, offsets)
            hit_counts[sentence.pk] = len(offsets)
        except Refusal as refusal:
            report.refused[str(refusal)] += 1
    agreed_ids = []
    for sent in repairs.would_send_back(project, document, list(changes.values())):
        if work_stamp(sent) in shown_work:
            agreed_ids.append(sent.sentence_id)
        else:
            del changes[sent.sentence_id]
            report.new_work += 1
    if changes:
        repairs.apply(project, user, document, list(changes.values()), may_send_back=agreed_ids)
    report.hits += sum(hit_counts[pk] for pk in changes)
    report.replaced += len(changes)
    report.sent_back += len(agreed_ids)
