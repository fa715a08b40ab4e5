"""The drafting job. A stretch of sentences is drafted in order, since each draft is the next one's context,
and stretches run side by side."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Greatest
from django.utils import timezone

from annotation import gate
from annotation.models import Repair, Status
from annotation.models.work import States
from annotation.sentences import drafts
from annotation.sentences.drafts import DraftResult
from corpus.base.batches import in_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import User
from corpus.text.context import DEFAULT_MODE, Context
from corpus.text.records import Answer
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import DrafterConfig, LocalDrafter
from llm_jobs.engine import jobs
from llm_jobs.llm import prompt_versions
from llm_jobs.llm.calling import Caller, Question
from llm_jobs.llm.drafting_contexts import PLACE_FIELDS, Place, contexts_for
from llm_jobs.models import Job
from llm_jobs.text.messages import Remedy, likely_tokens
from llm_jobs.text.prompts import PromptBuilder, fitted, reply_room

LONG_DOCUMENT = 100
LOCAL_STEP = 100

Stretch = deque[Place]


def waiting(job: Job) -> States:
    states = drafts.needing_drafts(job.project, again=job.scope != Job.Scope.MISSING)
    if job.scope == Job.Scope.FAILED:
        states = states.exclude(draft_failure="")
    if job.documents is not None:
        states = states.filter(run__document__in=job.documents)
    return states.filter(draft_job__lt=job.pk) if job.pk else states


def remaining(job: Job) -> int:
    return waiting(job).count()


def run(job: Job, config: DrafterConfig, carry_on: Callable[[], bool]) -> None:
    """A repair replaces sentences under the job, which then goes over what is waiting once more."""
    while True:
        began = timezone.now()
        _draft_waiting(job, config, carry_on)
        repaired = Repair.objects.filter(created_at__gte=began).values("new")
        if not carry_on() or not waiting(job).filter(pk__in=repaired).exists():
            return


def _draft_waiting(job: Job, config: DrafterConfig, carry_on: Callable[[], bool]) -> None:
    if config.prompted:
        Caller(job.project, config, job).run(partial(Drafting, job, config), carry_on)
        return
    with jobs.kept_alive(carry_on):
        drafter: LocalDrafter = registry.build(config)
        for places in in_batches((place for stretch in _stretches(job) for place in stretch), LOCAL_STEP):
            if not carry_on():
                return
            jobs.check_wants_drafts(job.project)
            contexts = contexts_for(job.project, places, DEFAULT_MODE)  # the modes are for language models
            found = zip(contexts, drafter.draft(list(contexts.values()), job.project.scheme), strict=True)
            _store(
                job,
                config,
                [
                    DraftResult(pk, one) if isinstance(one, Answer) else DraftResult(pk, None, str(one))
                    for pk, one in found
                ],
            )


def retry_failed(job: Job, user: User) -> Job | None:
    """An unfinished job asks for the failed drafts again and goes on with the rest. One that has ended is followed by
    a job with its settings. Returns the job to dispatch, or None if there is nothing to do."""
    if job.state not in jobs.UNFINISHED:
        fields = {"context_mode": job.context_mode, "concurrency": job.concurrency, "started_by": user}
        return jobs.start(jobs.plan(job.project, Job.Kind.DRAFT, job.drafter, scope=Job.Scope.FAILED, **fields))
    if job.running:
        raise jobs.AlreadyRunning
    with transaction.atomic():
        jobs.resume(job)
        failed = gate.sentences(job.project).filter(status=Status.OPEN).exclude(draft_failure="")
        own = failed.filter(draft_job=job.pk).update(draft_job=0)
        failed.filter(draft_job__gt=job.pk).update(draft_job=0)
        Job.objects.filter(pk=job.pk).update(failed=Greatest(F("failed") - own, 0))
    return job


def check_fits(builder: PromptBuilder, context_tokens: int) -> None:
    """Some servers cut a prompt that is too long and say nothing, and the model then answers without instructions."""
    if (needed := builder.fixed_tokens + reply_room("")) > context_tokens:
        raise Refusal(
            _(
                "The prompt and a reply need about {needed:,} tokens, and the model's window is {window:,}. "
                "Shorten the prompt or the guideline, use fewer examples, or give the drafter a larger window.",
                needed=needed,
                window=context_tokens,
            )
        )


def fit(builder: PromptBuilder, context: Context, context_tokens: int) -> tuple[Context, bool]:
    """Leaves a fifth of the model's window spare, since tokens are only estimated."""
    check_fits(builder, context_tokens)
    return fitted(context, int(context_tokens * 0.8) - builder.fixed_tokens - reply_room(context.spoken_text))


def halved_window(builder: PromptBuilder, context: Context) -> int:
    """For a model whose window is smaller than its setting says: one in which half of this context fits."""
    return int((builder.fixed_tokens + reply_room(context.spoken_text) + likely_tokens(context.text) // 2) / 0.8)


@dataclass(frozen=True, slots=True)
class Turn:
    stretch: Stretch
    place: Place
    context: Context
    cut: bool


class Drafting:
    def __init__(self, job: Job, config: DrafterConfig) -> None:
        self.job, self.config = job, config
        self.prompt = job.prompt or prompt_versions.current_prompt(job.project)
        self.examples = prompt_versions.choose_examples(job.project, self.prompt.shots)
        self.context_tokens = config.context_tokens
        self.idle = deque(_stretches(job))
        self.left = sum(map(len, self.idle))
        self.builder = prompt_versions.builder_for(job.project, self.prompt, self.examples)

    def questions(self, most: int) -> list[Question]:
        if self.idle:
            jobs.check_wants_drafts(self.job.project)
        questions: list[Question] = []
        while self.idle and len(questions) < most:
            turns = [(stretch, stretch.popleft()) for stretch in self._take(most - len(questions))]
            self.left -= len(turns)
            wanted = set(waiting(self.job).filter(pk__in=[p.sentence for _s, p in turns]).values_list("pk", flat=True))
            contexts = contexts_for(
                self.job.project, [place for _s, place in turns if place.sentence in wanted], self.job.context_mode
            )
            for stretch, place in turns:
                if place.sentence in contexts:
                    context, cut = fit(self.builder, contexts[place.sentence], self.context_tokens)
                    questions.append(
                        prompt_versions.question_for(
                            self.builder, place.sentence, context, Turn(stretch, place, context, cut)
                        )
                    )
                elif stretch:
                    self.idle.appendleft(stretch)
        return questions

    def store(self, answered: Sequence[Question]) -> Sequence[Question]:
        attempts = []
        for question in reversed(answered):
            turn: Turn = question.about
            too_long = question.call_error and question.call_error.remedy is Remedy.SHORTEN
            if too_long and turn.context != Context(turn.context.spoken_text):
                self._shorten(question)
            else:
                failure = str(question.call_error or "")
                attempts.append(
                    DraftResult(turn.place.sentence, question.result, failure, self.prompt.version, turn.cut)
                )
            if turn.stretch:
                self.idle.appendleft(turn.stretch)
        _store(self.job, self.config, attempts)
        return answered

    def _take(self, count: int) -> list[Stretch]:
        """The earliest, so that reviewers get whole runs soon; but near the end, the longest must not wait."""
        slots = self.job.concurrency * 1.5
        if self.left < slots * LONG_DOCUMENT:
            self.idle = deque(sorted(self.idle, key=lambda s: -len(s) if len(s) * slots >= self.left else 0))
        return [self.idle.popleft() for _n in range(min(count, len(self.idle)))]

    def _shorten(self, question: Question) -> None:
        turn: Turn = question.about
        self.context_tokens = min(self.context_tokens, halved_window(self.builder, turn.context))
        turn.stretch.appendleft(turn.place)
        self.left += 1


def _stretches(job: Job) -> list[Stretch]:
    """A short document is one stretch. A long one has a stretch for each run, so it can feed several reviewers."""
    stretches: dict[tuple[int, int], Stretch] = {}
    for size, run, *fields in waiting(job).in_order().values_list("sentence__document__size", "run", *PLACE_FIELDS):
        place = Place(*fields)
        stretches.setdefault((place.document, run if size > LONG_DOCUMENT or place.standalone else 0), deque()).append(
            place
        )
    return list(stretches.values())


def _store(job: Job, config: DrafterConfig, attempts: list[DraftResult]) -> None:
    if attempts:
        with transaction.atomic(savepoint=False):
            kept = drafts.store(job.project, job.pk, config.name, config.model, attempts)
            failed = sum(attempt.answer is None for attempt in kept)
            Job.objects.filter(pk=job.pk).update(
                succeeded=F("succeeded") + len(kept) - failed, failed=F("failed") + failed
            )
