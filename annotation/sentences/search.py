"""Filters on the list of sentences. Each is about the answer that the list shows: see gate.shown_to."""

import re
from contextlib import closing
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import QueryDict

from annotation.gate import DRAFT_HIDDEN, PEERS_HIDDEN, SENSITIVE, shown_to
from annotation.models import SETTLED_BY_RULE, Alert, Annotation, AnnotationLabel, Kind
from annotation.models.work import States
from annotation.sentences import progress
from annotation.text.checks import ANY_CHECK
from annotation.text.patterns import Pattern
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Sentence, User
from corpus.text.records import UNSTORABLE
from corpus.text.schemes import Scheme
from corpus.text.speakers import SPEAKER_ROLES
from corpus.web.params import whole_number

LONGEST_QUERY = 200
MOST_HITS = 30_000  # more ids than this are not worth sending back to the database
COUNTED_UP_TO = 200_000  # sentences
ROLE_FILTERS = {role: Q(sentence__role=role) for role in SPEAKER_ROLES} | {
    "none": Q(sentence__role=""),
    "guessed": ~Q(sentence__guess=""),
}


def filtered(states: States, query: QueryDict, scheme: Scheme, user: User) -> States:
    """It leaves a regular expression to `matching`."""
    states = states.alias(shown=shown_to(user))
    if (stage := typed(query, "stage")) in progress.STAGES:
        _name, is_at_stage = progress.STAGES[stage]
        states = states.filter(is_at_stage)
    if (role := typed(query, "role")) in ROLE_FILTERS:
        states = states.filter(ROLE_FILTERS[role])
    if code := typed(query, "label"):
        labels = AnnotationLabel.objects.filter(annotation=OuterRef("shown"), label__in=scheme.ids_of(code))
        states = states.filter(Exists(labels))
    if reviewer := whole_number(query, "reviewer"):
        if reviewer != user.pk:
            states = states.exclude(PEERS_HIDDEN)
        by_reviewer = Annotation.unfiltered.filter(
            sentence=OuterRef("pk"), author=reviewer, kind__in=[Kind.REVIEW, Kind.RULING], in_bulk=False
        )
        states = states.filter(Exists(by_reviewer))
    if drafter := typed(query, "drafter"):
        drafted = Q(final=None, draft__drafter=drafter) & ~DRAFT_HIDDEN
        states = states.filter(Q(final__shown_draft__drafter=drafter) | drafted)
    if check := typed(query, "check"):
        alerts = Alert.objects.filter(annotation=OuterRef("final"))
        if check != ANY_CHECK:
            alerts = alerts.filter(kind=check)
        states = states.filter(Exists(alerts))
    if version := whole_number(query, "prompt"):
        states = states.filter(final__shown_draft__prompt_version=version)
    if typed(query, "gold"):
        states = states.filter(sentence__gold__isnull=False)
    if typed(query, "settled"):
        states = states.filter(SETTLED_BY_RULE)
    if typed(query, "untimed"):
        states = states.filter(sentence__start_ms=None)
    if not is_regex(query) and (text := typed(query, "q")):
        states = _with_text(states, text, scheme).exclude(SENSITIVE)
    return states


def is_regex(query: QueryDict) -> bool:
    return bool(query.get("regex") and query.get("q"))


def pattern_of(query: QueryDict) -> Pattern:
    """Raises Refusal for a regular expression that cannot be used."""
    if not is_regex(query):
        return Pattern(typed(query, "q"), is_regex=False, ignore_case=True)
    expression = query.get("q", "")
    if len(expression) > LONGEST_QUERY:  # cut short, it would mean something else
        raise Refusal(_("A regular expression can have at most {limit} characters.", limit=LONGEST_QUERY))
    return Pattern(expression, is_regex=True)


def matching(states: States, pattern: Pattern) -> list[int]:
    """In order, the ids of those from `filtered` whose spoken text or shown rewrite has a hit.

    The databases differ in their regular expressions, and SQLite's have no time limit, so the texts are matched here.
    Only those that the list would show are read, so not even the time taken tells of the others.
    """
    shown = Annotation.unfiltered.filter(pk=OuterRef("shown")).values("written_text")
    written_text = Coalesce("final__written_text", Subquery(shown))
    rows = states.exclude(SENSITIVE).in_order().values_list("pk", "sentence__spoken_text", written_text)
    reader: Any = rows.iterator()
    with closing(reader):  # or a refusal would leave its cursor open
        return pattern.found_in(reader)


def typed(query: QueryDict, name: str) -> str:
    """A parameter's text, made safe to send to the database."""
    return UNSTORABLE.sub("", query.get(name, "")).strip()[:LONGEST_QUERY]


def is_slow_to_count(query: QueryDict, sentences: int) -> bool:
    return sentences > COUNTED_UP_TO and bool(query.get("q") or query.get("drafter"))


def with_text_in_final_pair(states: States, text: str) -> States:
    """Those whose spoken text or final has the text, in either case."""
    lookup, value = _in_either_case(text)
    return states.filter(Q((f"sentence__spoken_text__{lookup}", value)) | Q((f"final__written_text__{lookup}", value)))


def _with_text(states: States, text: str, scheme: Scheme) -> States:
    """A substring, not a full-text index: those miss the one- and two-character words that Chinese is made of."""
    lookup, value = _in_either_case(text)

    def contains(field: str) -> Q:
        return Q((f"{field}__{lookup}", value))

    matches = contains("sentence__spoken_text") | contains("final__written_text")
    matches |= Q(Exists(Annotation.unfiltered.filter(contains("written_text"), pk=OuterRef("shown"))), final=None)
    # Plain scans of single tables are several times quicker than one over the joins, and most words leave few ids.
    in_spoken = Sentence.unfiltered.filter(contains("spoken_text")).values_list("pk", flat=True)
    other_scans: list[QuerySet[Any, int]] = [
        Annotation.unfiltered.filter(contains("written_text")).values_list("sentence", flat=True)
    ]
    if label_ids := _labels_named(text, scheme):
        matches |= Q(Exists(AnnotationLabel.objects.filter(annotation=OuterRef("shown"), label__in=label_ids)))
        labels = AnnotationLabel.objects.filter(label__in=label_ids)
        other_scans.append(labels.values_list("annotation__sentence", flat=True))
    hits = list(in_spoken.union(*other_scans, all=True)[: MOST_HITS + 1])
    if len(hits) <= MOST_HITS:
        states = states.filter(pk__in=set(hits))
    return states.filter(matches)


def _in_either_case(text: str) -> tuple[str, str]:
    """A lookup and its value. PostgreSQL folds case slowly, and SQLite only in ASCII, so not in Ａ or ǚ."""
    cased = "".join(character for character in text if character.lower() != character.upper())
    if not cased:
        return "contains", text
    if cased.isascii():
        return "icontains", text
    spellings = (sorted({character, character.lower(), character.upper()}) for character in text)
    return "regex", "".join(f"(?:{'|'.join(map(re.escape, forms))})" for forms in spellings)


def _labels_named(text: str, scheme: Scheme) -> list[int]:
    name = text.casefold()
    return [pk for pk, label in scheme.by_id.items() if name in (label.name_zh.casefold(), label.name_en.casefold())]
