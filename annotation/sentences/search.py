"""Filters on the list of sentences. Each is about the answer that the list shows: see gate.shown_to."""

from django.db.models import Exists, OuterRef, Q
from django.http import QueryDict

from annotation.gate import DRAFT_HIDDEN, PEERS_HIDDEN, SENSITIVE, shown_to
from annotation.models import Alert, Annotation, AnnotationLabel, Kind
from annotation.models.work import States
from annotation.sentences import progress
from corpus.models import Sentence, User
from corpus.text.records import UNSTORABLE
from corpus.text.schemes import Scheme
from corpus.web.params import whole_number

LONGEST_QUERY = 200
MOST_HITS = 30_000
COUNTED_UP_TO = 200_000  # sentences


def filtered(states: States, query: QueryDict, scheme: Scheme, user: User) -> States:
    given = {name: typed(query, name) for name in query}
    states = states.alias(shown=shown_to(user))
    marks = AnnotationLabel.objects.filter(annotation=OuterRef("shown"))
    if given.get("stage") in progress.STAGES:
        states = states.filter(progress.STAGES[given["stage"]][1])
    if code := given.get("label"):
        states = states.filter(Exists(marks.filter(label__in=scheme.ids_of(code))))
    if reviewer := whole_number(query, "reviewer"):
        own = Annotation.unfiltered.filter(
            sentence=OuterRef("pk"), author=reviewer, kind__in=[Kind.REVIEW, Kind.RULING]
        )
        states = (states if reviewer == user.pk else states.exclude(PEERS_HIDDEN)).filter(Exists(own))
    if drafter := given.get("drafter"):
        drafted = Q(final=None, draft__drafter=drafter) & ~DRAFT_HIDDEN
        states = states.filter(Q(final__shown_draft__drafter=drafter) | drafted)
    if check := given.get("check"):
        alerts = Alert.objects.filter(annotation=OuterRef("final"))
        states = states.filter(Exists(alerts if check == "any" else alerts.filter(kind=check)))
    if version := whole_number(query, "prompt"):
        states = states.filter(final__shown_draft__prompt_version=version)
    if given.get("gold"):
        states = states.filter(sentence__gold__isnull=False)
    if text := given.get("q"):
        states = _with_text(states, text, scheme).exclude(SENSITIVE)
    return states


def typed(query: QueryDict, name: str) -> str:
    return UNSTORABLE.sub("", query.get(name, "")).strip()[:LONGEST_QUERY]


def is_slow_to_count(query: QueryDict, sentences: int) -> bool:
    return sentences > COUNTED_UP_TO and bool(query.get("q") or query.get("drafter"))


def _with_text(states: States, text: str, scheme: Scheme) -> States:
    """A substring, not a full-text index: those miss the one- and two-character words that Chinese is made of."""
    has = "contains" if text.lower() == text.upper() else "icontains"  # PostgreSQL folds case slowly

    def holds(field: str) -> Q:
        return Q((f"{field}__{has}", text))

    found = holds("sentence__spoken_text") | holds("final__written_text")
    found |= Q(Exists(Annotation.unfiltered.filter(holds("written_text"), pk=OuterRef("shown"))), final=None)
    names = {pk: (label.name_zh.casefold(), label.name_en.casefold()) for pk, label in scheme.by_id.items()}
    # Two plain scans are several times quicker than one over the joins, and for most words they leave little.
    places = [
        Sentence.unfiltered.filter(holds("spoken_text")).values_list("pk", flat=True),
        Annotation.unfiltered.filter(holds("written_text")).values_list("sentence", flat=True),
    ]
    if named := [pk for pk, own in names.items() if text.casefold() in own]:
        found |= Q(Exists(AnnotationLabel.objects.filter(annotation=OuterRef("shown"), label__in=named)))
        places.append(AnnotationLabel.objects.filter(label__in=named).values_list("annotation__sentence", flat=True))
    hits = list(places[0].union(*places[1:], all=True)[: MOST_HITS + 1])
    return (states.filter(pk__in=set(hits)) if len(hits) <= MOST_HITS else states).filter(found)
