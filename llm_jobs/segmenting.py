"""The segmenting job: a model makes the sentences of documents that nobody has worked on."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Length
from django.utils import timezone
from django.utils.translation import gettext_lazy, ngettext

from annotation import gate
from annotation.documents import context_speakers, withheld_copies
from annotation.models import Annotation, Exclusion, Flag, Repair, SentenceState, Slot, Status
from annotation.sentences import replacement
from corpus.base.i18n import _
from corpus.models import Document, Sentence
from corpus.text.records import Record
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.drafting import drafting_job
from llm_jobs.engine import jobs
from llm_jobs.engine.estimates import Estimate
from llm_jobs.engine.kinds import CarryOn, JobKind, JobTask
from llm_jobs.llm.calling import Caller, Question
from llm_jobs.models import Job
from llm_jobs.text import punctuation
from llm_jobs.text.messages import Remedy, likely_tokens
from llm_jobs.text.punctuation import Stream, Window

KIND = "segment"
REJECTIONS_SHOWN = 20


class SegmentingJob(JobKind):
    title = gettext_lazy("Segmenting")
    exclusive = True
    card_template = "drafting/segmenting_card.html"

    def tasks(self) -> Sequence[JobTask]:
        help_text = _(
            "The model adds punctuation to unpunctuated documents that nobody has reviewed, and splits them into "
            "sentences."
        )
        return [
            JobTask("segment", _("Segment"), help_text),
            JobTask("segment-then-draft", _("Segment and draft"), job_fields={"then_draft": True}, listed=False),
        ]

    def choose_drafter(self, name: str | None) -> DrafterConfig:
        return registry.find(name, prompted=True)

    def remaining(self, job: Job) -> int:
        return waiting(job).count()

    def run(self, job: Job, carry_on: CarryOn) -> None:
        Caller(job.project, registry.find(job.drafter), job).run(partial(SegmentingWork, job), carry_on)

    def follow_up(self, job: Job) -> Job | None:
        if not job.then_draft:
            return None
        fields = {"started_by": job.started_by, "documents": job.documents, "concurrency": job.concurrency}
        return jobs.plan(job.project, drafting_job.KIND, job.drafter, **fields)

    def estimate(self, job: Job) -> Estimate:
        documents = waiting(job).order_by().values_list("pk").annotate(characters=Sum(Length("lines__text"), default=0))
        lengths = [characters for _pk, characters in documents]
        # A window ends at a pause, short of its limit. Punctuation and JSON add a fifth to the text.
        windows = sum(ceil(length / (0.8 * punctuation.WINDOW_WORDS)) for length in lengths)
        text_tokens = int(sum(lengths) * 1.2)
        prompt_tokens = windows * likely_tokens(punctuation.INSTRUCTIONS) + text_tokens
        cost = registry.find(job.drafter).cost(prompt_tokens, text_tokens)
        return Estimate(len(lengths), prompt_tokens, text_tokens, cost)

    def start_label(self) -> str:
        return _("Start segmenting")

    def size_text(self, steps: int) -> str:
        return ngettext("%(n)s document", "%(n)s documents", steps) % {"n": steps}

    def progress_text(self, job: Job) -> str:
        return _(
            "{done} of {total} documents segmented, {failed} left as they were.",
            done=job.succeeded,
            total=job.total,
            failed=job.failed,
        )

    def card_context(self, job: Job) -> dict[str, Any]:
        reasons = job.calls.exclude(failure="").values_list("failure", flat=True).distinct()
        return {"rejections": reasons[:REJECTIONS_SHOWN]}


def waiting(job: Job, document_id: int | None = None) -> QuerySet[Document]:
    documents = gate.documents(job.project).filter(wants_segmenting=True)
    if document_id:
        documents = documents.filter(pk=document_id)
    if job.documents is not None:
        documents = documents.filter(pk__in=job.documents)
    if job.pk:
        documents = documents.filter(segment_job__lt=job.pk)
    proofread = Repair.old.through.objects.filter(repair__proofreading=True).values("sentence")
    signs_of_work = (
        Annotation.unfiltered.filter(sentence__document=OuterRef("pk"), author__isnull=False),
        Repair.objects.filter(new__document=OuterRef("pk"), proofreading=False),
        Flag.objects.filter(sentence__document=OuterRef("pk")),
        SentenceState.unfiltered.filter(run__document=OuterRef("pk")).exclude(
            Q(status=Status.OPEN) | context_speakers.SET_ASIDE
        ),
        Sentence.unfiltered.filter(document=OuterRef("pk"), retired=True).exclude(pk__in=proofread),
        Slot.objects.filter(run__document=OuterRef("pk"), done=False, expires_at__gt=timezone.now()),
    )
    untouched = documents.filter(*(~Exists(rows) for rows in signs_of_work))
    return untouched.exclude(pk__in=_with_restored_sentence(documents)).order_by("pk")


def _with_restored_sentence(documents: QuerySet[Document]) -> set[int]:
    """The ids of those in which someone has lifted an exclusion that new sentences would get again."""
    lifted = Exclusion.objects.filter(
        sentence__document__in=documents,
        sentence__retired=False,
        sentence__state__exclusion=None,
        lifted_by__isnull=False,
    )
    fields = ("sentence__document", "original", "sentence__speaker", "sentence__document__context_speakers")
    return {
        document_id
        for document_id, copied_id, speaker, context_only in lifted.values_list(*fields)
        if copied_id or speaker in context_only
    }


@dataclass
class OpenDocument:
    """One document, until all its windows are answered."""

    document: Document
    sentences: list[Sentence]
    stream: Stream
    windows: list[Window]
    answered: list[tuple[Window, Question]] = field(default_factory=list)


class SegmentingWork:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.document_ids = deque(waiting(job).values_list("pk", flat=True))
        self.unasked: deque[tuple[OpenDocument, Window]] = deque()

    def questions(self, most: int) -> list[Question]:
        while self.document_ids and len(self.unasked) < most:
            document_id = self.document_ids.popleft()
            document = waiting(self.job, document_id).first()
            if document:
                self._open(document)
            else:
                self._leave(document_id)
        personal_data = gate.masked_for_models(self.job.project)
        questions: list[Question] = []
        while self.unasked and len(questions) < most:
            opened, window = self.unasked.popleft()
            messages, restore = punctuation.ask(window, personal_data)
            read = partial(punctuation.read_sentences, window=window, restore=restore)
            questions.append(Question((opened, window), messages, read, 256 + 3 * len(window.text)))
        return questions

    def store(self, answered: Sequence[Question]) -> list[Question]:
        used = []
        for question in answered:
            opened, window = question.about
            opened.answered.append((window, question))
            if len(opened.answered) == len(opened.windows):
                self._close(opened)
                used += [of_document for _window, of_document in opened.answered]
        return used

    def _open(self, document: Document) -> None:
        lines = [
            Record(line.text, speaker=line.speaker, track=line.track, start_ms=line.start_ms, end_ms=line.end_ms)
            for line in document.lines.all()
        ]
        sentences = list(document.sentences.filter(retired=False).order_by("position"))
        stream = Stream(lines, [sentence.spoken_text for sentence in sentences])
        opened = OpenDocument(document, sentences, stream, list(stream.windows()) if stream.matches else [])
        self.unasked += ((opened, window) for window in opened.windows)
        if not opened.windows:
            self._count(document, succeeded=False)

    def _close(self, opened: OpenDocument) -> None:
        project, document = self.job.project, opened.document
        states = replacement.lock(document)
        document.refresh_from_db()  # its context-only speakers may have changed
        if not waiting(self.job, document.pk).exists():
            self._leave(document.pk)
            return
        if [state.pk for state in states] != [sentence.pk for sentence in opened.sentences]:
            self.document_ids.append(document.pk)  # a line was proofread meanwhile, so it is asked again
            return
        # Once its sentences change, a document cannot be segmented again. So a poor attempt leaves it as it is.
        remedies = [question.call_error.remedy for _window, question in opened.answered if question.call_error]
        if Remedy.WAIT in remedies or 2 * len(remedies) > len(opened.windows):
            self._count(document, succeeded=False)
            return
        replacement.rearrange(document, states, _resegmented(opened))
        in_document = gate.counted(project).filter(run__document=document)
        context_speakers.apply(document, in_document)
        withheld_copies.exclude(project, withheld_copies.find_among(project, in_document))
        self._count(document, succeeded=True)

    def _leave(self, document_id: int) -> None:
        """Counts a document that someone has worked on as left as it was, once. An erased one no longer counts."""
        uncounted = gate.documents(self.job.project).filter(pk=document_id, segment_job__lt=self.job.pk)
        self.job.add_progress(failed=uncounted.update(segment_job=self.job.pk))

    def _count(self, document: Document, succeeded: bool) -> None:
        Document.objects.filter(pk=document.pk).update(wants_segmenting=not succeeded, segment_job=self.job.pk)
        self.job.add_progress(succeeded=int(succeeded), failed=int(not succeeded))


def _resegmented(opened: OpenDocument) -> list[Sentence]:
    """The document's sentences, with the model's in place of those of each window that it answered."""
    replacements = [[sentence] for sentence in opened.sentences]
    for window, question in opened.answered:
        if not question.result:
            continue
        old_sentences = [opened.sentences[index] for index in window.sentences]
        # A sentence that the model left as it was stays, with its draft.
        unchanged = {(old.position, old.spoken_text): old for old in old_sentences}
        new_sentences = []
        for index, record in opened.stream.records(window, question.result):
            new = _sentence(opened.sentences[index], record)
            new_sentences.append(unchanged.pop((new.position, new.spoken_text), new))
        for index in window.sentences:
            replacements[index] = []
        replacements[window.sentences.start] = new_sentences
    return [sentence for sentences in replacements for sentence in sentences]


def _sentence(old: Sentence, record: Record) -> Sentence:
    return Sentence(
        position=old.position,
        spoken_text=record.spoken_text,
        speaker=record.speaker,
        start_ms=record.start_ms,
        end_ms=record.end_ms,
    )
