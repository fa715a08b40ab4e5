"""The segmenting job: a model makes the sentences of documents that nobody has worked on."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation import gate
from annotation.documents import context_speakers, withheld_copies
from annotation.models import Annotation, Flag, Repair, SentenceState, Slot, Status
from annotation.sentences import replacement
from corpus.models import Document, Sentence
from corpus.text.records import Record
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.llm.calling import Caller, Question
from llm_jobs.models import Job
from llm_jobs.text import punctuation
from llm_jobs.text.messages import Remedy
from llm_jobs.text.punctuation import Stream, Window


def waiting(job: Job) -> QuerySet[Document]:
    documents = gate.documents(job.project).filter(wants_segmenting=True)
    if job.documents is not None:
        documents = documents.filter(pk__in=job.documents)
    proofread = Repair.old.through.objects.filter(repair__proofreading=True).values("sentence")
    touched = (
        Annotation.unfiltered.filter(sentence__document=OuterRef("pk"), author__isnull=False),
        Flag.objects.filter(sentence__document=OuterRef("pk")),
        SentenceState.unfiltered.filter(run__document=OuterRef("pk")).exclude(
            Q(status=Status.OPEN) | context_speakers.SET_ASIDE
        ),
        Sentence.unfiltered.filter(document=OuterRef("pk"), retired=True).exclude(pk__in=proofread),
        Slot.objects.filter(run__document=OuterRef("pk"), done=False, expires_at__gt=timezone.now()),
    )
    return documents.filter(*(~Exists(rows) for rows in touched), segment_job__lt=job.pk or 2**62).order_by("pk")


def remaining(job: Job) -> int:
    return waiting(job).count()


def run(job: Job, config: DrafterConfig, carry_on: Callable[[], bool]) -> None:
    Caller(job.project, config, job).run(partial(Segmenting, job), carry_on)


@dataclass
class Piecework:
    """One document, until all its windows are answered."""

    document: Document
    sentences: list[Sentence]
    stream: Stream
    windows: list[Window]
    answered: list[Question] = field(default_factory=list)


class Segmenting:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.documents = deque(waiting(job).values_list("pk", flat=True))
        self.unasked: deque[tuple[Piecework, Window]] = deque()

    def questions(self, most: int) -> list[Question]:
        while self.documents and len(self.unasked) < most:
            if document := waiting(self.job).filter(pk=self.documents.popleft()).first():
                self._open(document)
        turns = [self.unasked.popleft() for _n in range(min(most, len(self.unasked)))]
        personal = gate.masked_for_models(self.job.project)
        questions = []
        for work, window in turns:
            messages, restore = punctuation.ask(window, personal)
            read = partial(punctuation.read_sentences, window=window, restore=restore)
            questions.append(Question((work, window), messages, read, 256 + 3 * len(window.text)))
        return questions

    def store(self, answered: Sequence[Question]) -> Iterator[Question]:
        for question in answered:
            work: Piecework = question.about[0]
            work.answered.append(question)
            if len(work.answered) == len(work.windows):
                self._close(work)
                yield from work.answered

    def _open(self, document: Document) -> None:
        lines = [
            Record(line.text, speaker=line.speaker, track=line.track, start_ms=line.start_ms, end_ms=line.end_ms)
            for line in document.lines.all()
        ]
        sentences = list(document.sentences.filter(retired=False).order_by("position"))
        stream = Stream(lines, [sentence.spoken_text for sentence in sentences])
        work = Piecework(document, sentences, stream, list(stream.windows()) if stream.matches else [])
        self.unasked += ((work, window) for window in work.windows)
        if not work.windows:
            self._count(document, succeeded=False)

    def _close(self, work: Piecework) -> None:
        states = replacement.lock(work.document)
        if not waiting(self.job).filter(pk=work.document.pk).exists():
            return  # someone has begun to review it meanwhile
        # Once its sentences change, a document cannot be segmented again. So a poor attempt leaves it as it is.
        troubles = [question.call_error.remedy for question in work.answered if question.call_error]
        if Remedy.WAIT in troubles or 2 * len(troubles) > len(work.windows):
            self._count(work.document, succeeded=False)
            return
        places = [[sentence] for sentence in work.sentences]
        for question in work.answered:
            if question.result:
                window: Window = question.about[1]
                made = [
                    _sentence(work.sentences[at], record) for at, record in work.stream.records(window, question.result)
                ]
                # A sentence that the model left as it was stays, with its draft.
                same = {
                    (old.position, old.spoken_text): old for old in map(work.sentences.__getitem__, window.sentences)
                }
                for index in window.sentences:
                    places[index] = []
                places[window.sentences[0]] = [same.pop((new.position, new.spoken_text), new) for new in made]
        replacement.rearrange(work.document, states, [sentence for place in places for sentence in place])
        own = gate.counted(self.job.project).filter(run__document=work.document)
        context_speakers.apply(work.document, own)
        withheld_copies.exclude(self.job.project, withheld_copies.find_among(self.job.project, own))
        self._count(work.document, succeeded=True)

    def _count(self, document: Document, succeeded: bool) -> None:
        Document.objects.filter(pk=document.pk).update(wants_segmenting=not succeeded, segment_job=self.job.pk)
        Job.objects.filter(pk=self.job.pk).update(
            succeeded=F("succeeded") + int(succeeded), failed=F("failed") + int(not succeeded)
        )


def _sentence(old: Sentence, record: Record) -> Sentence:
    return Sentence(
        position=old.position,
        spoken_text=record.spoken_text,
        speaker=record.speaker,
        start_ms=record.start_ms,
        end_ms=record.end_ms,
    )
