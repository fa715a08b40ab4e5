"""The body of a drafting job.

Sentences of one stretch are drafted in order, since each draft is the next one's context, and stretches
run side by side. Only the calling thread touches the database, and no transaction spans a model call.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import reduce
from operator import or_

from django.db import transaction
from django.db.models import F, Q
from django.utils import translation

from annotation import drafts
from annotation.drafts import Attempt
from annotation.models import SentenceState
from annotation.models.work import States
from annotation.visibility import lines_of
from corpus.context import MODES, Context, context_of
from corpus.schemes import Scheme
from llm_jobs.drafters import Drafter, DrafterStopped, DraftFailed
from llm_jobs.models import Job

LONG_DOCUMENT = 100
LOCAL_STEP = 100


@dataclass(frozen=True, slots=True)
class Stretch:
    document: int
    size: int
    standalone: bool
    waiting: deque[tuple[int, int]]  # each sentence's id and position


Questions = list[tuple[int, Context]]


def draft_all(job: Job, drafter: Drafter, carry_on: Callable[[], bool]) -> None:
    """`carry_on` is asked about once a second; after a no, calls under way are still stored."""
    scheme = job.project.scheme
    width, step = (job.concurrency, 1) if drafter.remote else (1, LOCAL_STEP)
    ready = deque(_stretches(job))
    flying: dict[Future[list[Attempt]], Stretch] = {}
    stop: BaseException | None = None
    pool = ThreadPoolExecutor(width, initializer=translation.activate, initargs=(job.language,))
    try:
        while ready or flying:
            if not carry_on() or stop:
                ready.clear()
            starting = [ready.popleft() for _free in range(min(width - len(flying), len(ready)))]
            for stretch, questions in zip(starting, _questions(job, starting, step), strict=True):
                flying[pool.submit(_ask, drafter, scheme, questions)] = stretch
            attempts = []
            for future in wait(flying, timeout=1, return_when=FIRST_COMPLETED).done:
                if (stretch := flying.pop(future)).waiting:
                    ready.appendleft(stretch)
                try:
                    attempts += future.result()
                except DrafterStopped as error:
                    stop = error
            _store(job, drafter, attempts)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if stop:
        raise stop


def _waiting(job: Job) -> States:
    return drafts.wanting(job.project, job.again).filter(draft_job__lt=job.pk)


def _stretches(job: Job) -> list[Stretch]:
    """A short document is one stretch. A long one has a stretch for each run, so it can feed several reviewers."""
    fields = ("sentence__document", "sentence__document__size", "sentence__document__standalone")
    rows = _waiting(job).in_order().values_list(*fields, "run", "pk", "sentence__position").iterator()
    stretches: dict[tuple[int, int], Stretch] = {}
    for document, size, standalone, run, pk, position in rows:
        key = (document, run if size > LONG_DOCUMENT or standalone else 0)
        stretches.setdefault(key, Stretch(document, size, standalone, deque())).waiting.append((pk, position))
    return list(stretches.values())


def _questions(job: Job, stretches: Sequence[Stretch], step: int) -> list[Questions]:
    """The next sentences of each stretch that still want a draft, with their contexts as they stand now."""
    if not stretches:
        return []
    turns = [[s.waiting.popleft() for _n in range(min(step, len(s.waiting)))] for s in stretches]
    wanted = set(_waiting(job).filter(pk__in=[pk for turn in turns for pk, _at in turn]).values_list("pk", flat=True))
    reach = MODES[job.context_mode].reach
    ranges = []
    for stretch, turn in zip(stretches, turns, strict=True):
        margin = stretch.size if reach is None and not stretch.standalone else reach or 0
        ranges.append((stretch.document, turn[0][1] - margin, turn[-1][1] + margin))
    near = reduce(
        or_, (Q(sentence__document=doc, sentence__position__range=(first, last)) for doc, first, last in ranges)
    )
    states = list(
        SentenceState.objects.filter(near).select_related("sentence", "draft", "final", "exclusion").in_order()
    )
    questions = []
    for stretch, turn, (document, first, last) in zip(stretches, turns, ranges, strict=True):
        own = [s for s in states if s.sentence.document_id == document and first <= s.sentence.position <= last]
        lines = lines_of(own, _rewrite)
        index = {state.pk: at for at, state in enumerate(own)}
        questions.append(
            [
                (pk, context_of(lines, index[pk], stretch.standalone, job.context_mode))
                for pk, _at in turn
                if pk in wanted
            ]
        )
    return questions


def _rewrite(state: SentenceState) -> str | None:
    best = state.final or state.draft
    return best.written_text if best else None


def _ask(drafter: Drafter, scheme: Scheme, questions: Questions) -> list[Attempt]:
    attempts = []
    for sentence_id, context in questions:
        try:
            attempts.append(Attempt(sentence_id, drafter.draft(context, scheme)))
        except DraftFailed as failure:
            attempts.append(Attempt(sentence_id, None, str(failure)))
    return attempts


def _store(job: Job, drafter: Drafter, attempts: list[Attempt]) -> None:
    if not attempts:
        return
    with transaction.atomic():
        kept = drafts.store(job.project, job.pk, job.drafter, drafter.model, attempts)
        failed = sum(attempt.answer is None for attempt in kept)
        Job.objects.filter(pk=job.pk).update(drafted=F("drafted") + len(kept) - failed, failed=F("failed") + failed)
