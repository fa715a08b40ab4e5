"""Annotators' rows about a document that the project already has become reviews of its sentences."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from annotation import answers, layout, states
from annotation.merging import NewDocument
from annotation.models import Annotation, Fill, Kind, SentenceState
from corpus.accounts import annotator_account
from corpus.batches import in_batches
from corpus.language import _
from corpus.models import Document, Project
from corpus.refusal import Refusal
from corpus.script import content


def among_their_kin(project: Project, documents: Sequence[NewDocument]) -> list[NewDocument]:
    """One with the name and much of the text of a stored document is a part or a version of the same transcript."""
    namesakes: dict[str, Document] = {}
    for names in in_batches(new.name for new in documents):
        namesakes |= {old.name: old for old in Document.objects.of(project).filter(name__in=names)}

    def with_family(new: NewDocument) -> NewDocument:
        if (old := namesakes.get(new.name)) is None or old.family == new.family:
            return new
        stored = set(map(content, old.sentences.values_list("spoken_text", flat=True)))
        own = {content(sentence.record.spoken_text) for sentence in new.sentences}
        return replace(new, family=old.family) if 2 * len(stored & own) > min(len(stored), len(own)) else new

    return list(map(with_family, documents))


def target_of(project: Project, new: NewDocument) -> Document | None:
    """The document that the rows review; None if they bring a new one."""
    if not any(given.annotator for sentence in new.sentences for given in sentence.answers):
        return None
    target = Document.objects.of(project).filter(family=new.family).order_by("pk").first()
    if target:
        _matches(target, new)
    return target


def add_reviews(document: Document, new: NewDocument) -> None:
    """Call inside a transaction."""
    locked = {state.pk: state for state in layout.lock(document)}
    account = cache(annotator_account)
    entries = [
        (
            Annotation(
                sentence_id=pk, kind=Kind.REVIEW, author=account(g.annotator), file_name=g.file_name, independent=True
            ),
            g.answer,
        )
        for pk, sentence in zip(_matches(document, new), new.sentences, strict=True)
        for g in sentence.answers
        if g.annotator
    ]
    answers.append(document.project.scheme, entries)
    passes = {(row.sentence_id, row.author_id) for row, _answer in entries if row.author_id}
    Fill.objects.bulk_create((Fill(state_id=pk, user_id=user) for pk, user in passes), ignore_conflicts=True)
    states.settle_all([locked[pk] for pk in {row.sentence_id for row, _answer in entries}], document.project.scheme)


def _matches(document: Document, new: NewDocument) -> list[int]:
    """For each row, the sentence with its text; of several, the one with its id, else the next in order."""
    by_text = defaultdict(list)
    stored = SentenceState.objects.filter(run__document=document).in_order()
    for pk, text, given in stored.values_list("pk", "sentence__spoken_text", "sentence__given"):
        by_text[text.strip()].append((pk, given.get("id")))
    matches = []
    for sentence in new.sentences:
        record = sentence.record
        if not (alike := by_text[record.spoken_text.strip()]):
            raise Refusal(
                _("The document “{name}” is already there, without this sentence.", name=document.name), record.line
            )
        index = next(
            (n for n, (_pk, given) in enumerate(alike) if given is not None and str(given) == str(record.id)), 0
        )
        matches.append(alike.pop(index)[0])
    return matches
