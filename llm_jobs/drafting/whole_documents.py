"""What the jobs share that ask a model one question about each document."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Count, Sum
from django.db.models.functions import Length
from django.utils import timezone
from django.utils.translation import ngettext

from annotation import gate
from corpus.models import Document, Project
from corpus.models.documents import DocumentQuerySet
from corpus.text.context import DocumentSentence
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.engine.kinds import JobKind
from llm_jobs.llm.chat import Question
from llm_jobs.models import Job
from llm_jobs.text import summaries
from llm_jobs.text.masking import Mask
from llm_jobs.text.messages import Remedy, likely_tokens

LEAST_ROOM = 200  # tokens
FAILURES_SHOWN = 5


class WholeDocumentJob(JobKind):
    def choose_drafter(self, name: str | None) -> DrafterConfig:
        return registry.find(name, prompted=True)

    def size_text(self, steps: int) -> str:
        return ngettext("%(n)s document", "%(n)s documents", steps) % {"n": steps}

    def card_context(self, job: Job) -> dict[str, Any]:
        reasons = job.calls.exclude(failure="").values_list("failure", flat=True).distinct()
        return {"reasons": reasons[:FAILURES_SHOWN] if job.failed else ()}


def documents_of(job: Job) -> DocumentQuerySet:
    """Those that it may ask about, and has not given up on."""
    documents = gate.documents(job.project).filter(standalone=False).exclude(pk__in=job.details.get("failed", ()))
    if job.documents is not None:
        documents = documents.filter(pk__in=job.documents)
    return documents.order_by("pk")


def text_tokens(project: Project, documents: Sequence[Document], room: int) -> int:
    """About how many tokens of these documents' text are sent."""
    by_document = gate.sentences(project).values_list("run__document")
    sizes = by_document.annotate(Count("pk"), characters=Sum(Length("sentence__spoken_text")))
    tokens = {pk: characters + count * summaries.LINE_FRAME for pk, count, characters in sizes}
    return sum(min(tokens.get(document.pk, 0), room) for document in documents)


class Asked(NamedTuple):
    document: Document
    read_at: datetime
    room: int  # the tokens that its text was given


class WholeDocumentWork(ABC):
    """`room` is the number of tokens for a document's text. It shrinks if the endpoint finds a request too long."""

    def __init__(self, job: Job, documents: list[Document], room: int) -> None:
        self.job = job
        self.unasked = documents
        self.room = max(room, LEAST_ROOM)

    @abstractmethod
    def question(self, asked: Asked, lines: summaries.Lines, mask: Mask) -> Question:
        """The lines are masked already. Any other text goes through the same mask."""

    @abstractmethod
    def save(self, asked: Asked, result: Any) -> bool:
        """False if the document is left as it was."""

    def questions(self, most: int) -> list[Question]:
        documents = self.unasked[:most]
        del self.unasked[:most]
        return [self._question_on(document) for document in documents]

    def _question_on(self, document: Document) -> Question:
        project = self.job.project
        asked = Asked(document, timezone.now(), self.room)
        fields = (
            "sentence__position",
            "sentence__spoken_text",
            "sentence__speaker",
            "sentence__role",
            "sentence__guess",
        )
        rows = gate.sentences(project).filter(sentence__document=document).in_order().values_list(*fields)
        sentences = [
            DocumentSentence(position, spoken, speaker=speaker, role=role, guess=guess)
            for position, spoken, speaker, role, guess in rows
        ]
        mask = Mask(gate.masked_for_models(project))
        return self.question(asked, summaries.lines_of(sentences, mask, self.room), mask)

    def store(self, answered: Sequence[Question]) -> Sequence[Question]:
        for question in answered:
            asked: Asked = question.about
            sent_tokens = likely_tokens(question.messages[-1]["content"])
            is_too_long = question.call_error and question.call_error.remedy is Remedy.SHORTEN
            if is_too_long and sent_tokens > 2 * LEAST_ROOM and self._shorten(sent_tokens, asked):
                self.unasked.append(asked.document)
            elif question.result is not None and self.save(asked, question.result):
                self.job.add_progress(succeeded=1)
            else:
                self.job.refresh_from_db(fields=["details"])  # an erasure may have changed them
                self.job.details.setdefault("failed", []).append(asked.document.pk)
                self.job.save(update_fields=["details"])
                self.job.add_progress(failed=1)
        return answered

    def _shorten(self, sent_tokens: int, asked: Asked) -> bool:
        """False if less of the text cannot be sent, as when the rest of the request is what is too long."""
        self.room = min(self.room, max(min(asked.room, sent_tokens) // 2, LEAST_ROOM))
        return self.room < asked.room
