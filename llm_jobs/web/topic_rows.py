"""The rows of the Topics page: what each shows, and what the lead sent back in it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.core.exceptions import BadRequest
from django.http import QueryDict

from annotation import gate
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import metadata_parsing
from corpus.models import Document, Project
from corpus.web.params import whole_numbers
from llm_jobs.drafting.topic_proposals import Decision

OPENING_SENTENCES = 6
LONGEST_HINT = 70


@dataclass(frozen=True, slots=True)
class TopicRow:
    document: Document
    hint: str  # its summary, or else how it begins
    is_proposed: bool
    shown: str  # sent back with the form: the document's topics and the field's text, as JSON
    text: str
    is_ticked: bool


def rows_for(
    project: Project, documents: Sequence[Document], proposed: Mapping[int, list[str]], posted: QueryDict
) -> list[TopicRow]:
    """After a refusal, `posted` has what the lead had typed."""
    openings = _openings(project, documents)
    rows = []
    for document in documents:
        pk = document.pk
        hint = excerpt(gate.summary(project, document) or openings[pk], LONGEST_HINT)
        text = ", ".join(proposed.get(pk, document.topics))
        shown = json.dumps([document.topics, text], ensure_ascii=False)
        is_ticked = bool(proposed.get(pk))
        if f"shown-{pk}" in posted:
            shown = posted.get(f"shown-{pk}", "")
            text = posted.get(f"topics-{pk}", "")
            is_ticked = str(pk) in posted.getlist("ticked")
        rows.append(TopicRow(document, hint, pk in proposed, shown, text, is_ticked))
    return rows


def _openings(project: Project, documents: Sequence[Document]) -> dict[int, str]:
    texts = dict.fromkeys((document.pk for document in documents), "")
    first = gate.sentences(project).filter(sentence__document__in=texts, sentence__position__lt=OPENING_SENTENCES)
    for pk, spoken in first.in_order().values_list("sentence__document", "sentence__spoken_text"):
        texts[pk] += spoken
    return texts


def decisions_in(posted: QueryDict) -> list[Decision]:
    """Of the rows that are ticked, or whose text was changed."""
    ticked = whole_numbers(posted, "ticked")
    decisions = []
    for pk in dict.fromkeys(whole_numbers(posted, "row")):
        stored, offered = _shown_in(posted.get(f"shown-{pk}", ""))
        typed = posted.get(f"topics-{pk}", "")
        is_unchanged = typed == offered
        if is_unchanged and (stored or pk not in ticked):
            continue
        try:
            topics = metadata_parsing.parse({"topics": typed})["topics"]
        except Refusal as refusal:
            message = _("Nothing was saved. “{text}”: {reason}", text=excerpt(typed), reason=refusal)
            raise Refusal(message) from refusal
        decisions.append(Decision(pk, stored, topics, as_proposed=is_unchanged))
    return decisions


def _shown_in(field: str) -> tuple[list[str], str]:
    try:
        stored, offered = json.loads(field)
        return list(stored), offered
    except (ValueError, TypeError) as error:
        raise BadRequest from error
