"""Filters on the list of sentences. Each is about a sentence's final, or its draft while it has no final."""

from django.db.models import Exists, OuterRef, Q
from django.http import QueryDict

from annotation import progress
from annotation.models import Alert, Annotation, Exclusion, Kind, Mark
from annotation.models.work import States
from annotation.visibility import DRAFT_HIDDEN, SHOWN, VEILED
from corpus.records import UNSTORABLE
from corpus.schemes import Scheme
from corpus.views.fields import whole_number

LONGEST_QUERY = 200
TEXTS = ("sentence__spoken_text", "final__written_text", "draft__written_text")


def filtered(states: States, query: QueryDict, scheme: Scheme) -> States:
    given = {name: UNSTORABLE.sub("", query.get(name, "")).strip()[:LONGEST_QUERY] for name in query}
    states = states.alias(shown=SHOWN)
    marks = Mark.objects.filter(annotation=OuterRef("shown"))
    if given.get("stage") in progress.STAGES:
        states = states.filter(progress.STAGES[given["stage"]][1])
    if code := given.get("label"):
        states = states.filter(Exists(marks.filter(label__in=scheme.ids_of(code))))
    if reviewer := whole_number(query, "reviewer"):
        own = Annotation.objects.filter(sentence=OuterRef("pk"), author=reviewer, kind__in=[Kind.REVIEW, Kind.VERDICT])
        states = states.exclude(VEILED).filter(Exists(own))
    if drafter := given.get("drafter"):
        states = states.filter(Q(final__shown_draft__drafter=drafter) | Q(final=None, draft__drafter=drafter))
    if check := given.get("check"):
        alerts = Alert.objects.filter(annotation=OuterRef("final"))
        states = states.filter(Exists(alerts if check == "any" else alerts.filter(kind=check)))
    if version := whole_number(query, "prompt"):
        states = states.filter(final__shown_draft__prompt_version=version)
    if given.get("gold"):
        states = states.filter(sentence__gold__isnull=False)
    if text := given.get("q"):
        # A substring, not a full-text index: those miss the one- and two-character words that Chinese is made of.
        has = "contains" if text.lower() == text.upper() else "icontains"  # PostgreSQL folds case slowly
        spoken, final, draft = (Q((f"{field}__{has}", text)) for field in TEXTS)
        found = spoken | final | (Q(final=None) & draft & ~DRAFT_HIDDEN)
        if named := [
            pk
            for pk, x in scheme.by_id.items()
            if text.casefold() in f"{x.name_zh}\n{x.name_en}".casefold() and len(text) > 1
        ]:
            found |= Q(Exists(marks.filter(label__in=named)))
        states = states.filter(found).exclude(exclusion__reason=Exclusion.Reason.SENSITIVE)
    return states
