"""Annotators' rows about a document that the project already has become reviews of its sentences."""

from collections import defaultdict
from functools import cache

from annotation import answers
from annotation.importing.group_rows import NewDocument
from annotation.models import Annotation, Kind, ReviewPass, SentenceState
from annotation.sentences import replacement, states
from corpus.accounts.users import annotator_account
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Document, Project


def target_of(project: Project, new: NewDocument) -> Document | None:
    """The document that the rows review; None if they bring a new one."""
    if not any(given.annotator for sentence in new.sentences for given in sentence.answers):
        return None
    related = Document.objects.of(project).filter(family=new.family).order_by("pk")
    refusal = None
    for document in related.filter(transcript=new.transcript) if new.kin else related:
        try:
            _matches(document, new)
        except Refusal as lacking:
            refusal = refusal or lacking
        else:
            return document
    # With ids of their own and none of its text, they are another speaker's, whose file happens to count alike.
    is_another = not new.kin and all(sentence.record.id is not None for sentence in new.sentences)
    if refusal and not is_another:
        raise refusal
    return None


def add_reviews(document: Document, new: NewDocument) -> None:
    """Call inside a transaction."""
    locked = {state.pk: state for state in replacement.lock(document)}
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
    ReviewPass.objects.bulk_create(
        (ReviewPass(state_id=pk, user_id=user) for pk, user in passes), ignore_conflicts=True
    )
    states.derive_statuses(
        [locked[pk] for pk in {row.sentence_id for row, _answer in entries}], document.project.scheme
    )


def _matches(document: Document, new: NewDocument) -> list[int]:
    """For each row, the sentence with its text; of several, the one with its id, else the next in order."""
    by_text = defaultdict(list)
    stored = SentenceState.unfiltered.filter(run__document=document).in_order()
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
