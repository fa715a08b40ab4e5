"""Makes many calls to one endpoint side by side: within the budget, with bounded retries, and each one logged.

Only the calling thread touches the database, and no transaction spans a call. A reply is in the database before
its slot takes another call, so a crash costs no more than the calls in flight.
"""

import hashlib
import json
import random
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from django.db import transaction
from django.utils import timezone, translation

from annotation import gate
from corpus.base.batches import in_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project
from llm_jobs.drafters import providers, registry
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.llm import budgets, pacing
from llm_jobs.models import Call, Job
from llm_jobs.text.messages import CallError, Message, Remedy, Usage, most_tokens

TRIES = 5
LONGEST_WAIT = 600
FAILURES_IN_A_ROW = 10
STORE_EVERY = 0.2
# Seconds without any reply, after which the job says so.
SILENCE = 5.0
REMINDER = "\n\n上一次的回答不完整或无法读取。请严格按上面的格式，只回答一个完整的 JSON 对象。"


@dataclass(eq=False)
class Question:
    about: Any
    messages: list[Message]
    read: Callable[[str], Any]  # raises Refusal for a reply that is no answer
    room: int  # tokens enough for the reply
    sentence_id: int | None = None
    prompt_version: int | None = None

    result: Any = None
    call_error: CallError | None = None
    call_id: int | None = None
    digest: str = ""
    waits: int = 0
    asked_again: bool = False
    not_before: float = 0
    sent_at: float = 0
    max_tokens: int | None = None
    set_aside: int = 0


class Work(Protocol):
    def questions(self, most: int) -> list[Question]:
        """Up to `most` that can be asked now. With none, and none unanswered, the work is done."""

    def store(self, answered: Sequence[Question]) -> Iterable[Question]:
        """Takes questions with their result or trouble. Returns those whose replies are no longer needed."""


@dataclass(frozen=True, slots=True)
class Landing:
    question: Question
    reply: str
    usage: Usage | None
    seconds: float
    crash: BaseException | None = None


class KeepsFailing(Refusal):
    """So many questions in a row have failed that asking the rest would be a waste."""

    def __init__(self, last: CallError) -> None:
        self.bad_replies = last.remedy is Remedy.ASK_AGAIN
        if self.bad_replies:
            message = _(
                "The model keeps giving replies that cannot be used. {reason} "
                "Check the prompt, and the drafter's model and longest reply.",
                reason=last,
            )
        else:
            message = _("The endpoint keeps failing. {reason}", reason=last)
        super().__init__(message)


class Caller:
    def __init__(
        self, project: Project, config: DrafterConfig, job: Job | None = None, bad_replies_stop: bool = True
    ) -> None:
        """With no job, a person is waiting for the answer, so an outage is not waited out."""
        self.project, self.config, self.job, self.bad_replies_stop = project, config, job, bad_replies_stop
        self.width = providers.calls_at_once(config, job.concurrency if job else 1)
        self.pace = pacing.Pace(self.width)
        self.endpoint = registry.build(config)
        self.waiting: list[Question] = []  # not yet paid for, or backing off
        self.ready: deque[Question] = deque()
        self.flying = 0
        self.landings: SimpleQueue[Landing] = SimpleQueue()
        self.answered: list[Question] = []
        self.unspent = 0
        self.stored_at = 0.0
        self.quiet_since = 0.0  # when the last call landed, or the first of those in flight left
        self.last_outage = ""
        self.in_outage = False
        self.reported: tuple[str, float | None, float | None] = ("", None, None)
        self.failures_in_a_row = 0
        self.stop: Refusal | None = None
        self.paid: dict[str, tuple[int, str]] = {}
        self.stamp = ("", "")  # the gate's, when the work was made
        self.outdated = False

    def run(self, make_work: Callable[[], Work], carry_on: Callable[[], bool] = lambda: True) -> None:
        """After a no from `carry_on`, or a reason to stop, calls in flight still land and are stored.

        Whenever the gate changes, no further call leaves, and the work is made again from what may leave now. Replies
        to the old questions are used only where the very same is asked again."""
        budgets.settings_of(self.project)
        pool = ThreadPoolExecutor(
            self.width, initializer=translation.activate, initargs=(str(translation.get_language()),)
        )
        try:
            while True:
                self.stamp, self.paid = gate.stamp(self.project), self._paid_replies()
                self._work_through(make_work(), pool, carry_on)
                budgets.give_back(self.project, sum(question.set_aside for question in self.ready))
                self.ready, self.waiting = deque(), []
                if self.stop or not (self.outdated and carry_on()):
                    break
            self._report("", None, None)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            self.endpoint.close()
        if self.stop:
            raise self.stop

    def _paid_replies(self) -> dict[str, tuple[int, str]]:
        if self.job is None:
            return {}
        kept = self.job.calls.filter(drafter=self.config.name).exclude(digest="").values_list("digest", "pk", "reply")
        return {digest: (pk, reply) for digest, pk, reply in kept}

    def _gate_has_changed(self) -> bool:
        return gate.stamp(self.project) != self.stamp

    def _work_through(self, work: Work, pool: ThreadPoolExecutor, carry_on: Callable[[], bool]) -> None:
        self.outdated = False
        while True:
            going = carry_on() and not self.stop and not self.outdated
            if going:
                self._launch(pool)
            if not self.ready or not self.flying or time.monotonic() - self.stored_at > STORE_EVERY:
                self._store(work)
                if going and not self.outdated:
                    self._prepare(work)
                    self._launch(pool)
            if not (self.flying or self.answered or (going and (self.ready or self.waiting))):
                return
            self._report(self.last_outage if self.in_outage else "", self._next_try(), self._silent_since())
            self._land()

    def _prepare(self, work: Work) -> None:
        """Keeps a few questions ready beyond those in flight, so that a free slot never waits for the database."""
        wanted = self.width + self.width // 2 - self.flying - len(self.ready) - len(self.waiting)
        try:
            questions = work.questions(wanted) if wanted > 0 else []
        except Refusal as refusal:
            self.stop = refusal
            return
        for question in questions:
            question.digest = hashlib.sha256(json.dumps(question.messages).encode()).hexdigest()[:32]
            if question.digest in self.paid:
                question.call_id, reply = self.paid.pop(question.digest)
                question.result = question.read(reply)
                self.answered.append(question)
            else:
                self.waiting.append(question)
        if due := [question for question in self.waiting if question.not_before <= time.monotonic()]:
            self._pay_for(due)

    def _pay_for(self, questions: list[Question]) -> None:
        llm_settings = budgets.settings_of(self.project)
        try:
            budgets.check_priced(llm_settings, self.config)
        except Refusal as refusal:
            self.stop = refusal
            return
        reasoning_room = providers.reasoning_room(self.config)
        for question in questions:
            room = self.config.max_tokens or question.room * (4 if question.asked_again else 1) + reasoning_room
            # Some models think at length, so a reply is capped only where a budget or the operator needs it.
            question.max_tokens = room if llm_settings.budget is not None or self.config.max_tokens else None
            question.set_aside = self.config.cost(most_tokens(question.messages), room) or 0
        while questions and not budgets.set_aside(self.project, sum(question.set_aside for question in questions)):
            questions = questions[: len(questions) // 2]
        self.ready += questions
        self.waiting = [question for question in self.waiting if question not in questions]
        if not (self.ready or self.flying or self.answered):
            self.stop = budgets.out_of_budget(self.project)

    def _launch(self, pool: ThreadPoolExecutor) -> None:
        if not (self.ready and self.pace.allows(self.flying)):
            return
        self.outdated = self._gate_has_changed()
        while self.ready and self.pace.allows(self.flying) and not self.outdated:
            question = self.ready.popleft()
            question.sent_at = time.monotonic()
            if not self.flying:
                self.quiet_since = question.sent_at
            pool.submit(self._ask, question)
            self.flying += 1

    def _ask(self, question: Question) -> None:
        """Runs on a thread of the pool."""
        started, content, usage, crash = time.monotonic(), "", None, None
        question.call_error = None
        try:
            reply = self.endpoint.call(question.messages, question.max_tokens)
            content, usage = reply.content, reply.usage
            if reply.finish_reason == "length":
                raise Refusal(_("The reply was cut off at the model's length limit."))
            question.result = question.read(content)
        except Refusal as refusal:
            question.call_error = CallError(str(refusal), Remedy.ASK_AGAIN)
        except CallError as call_error:
            question.call_error, usage = call_error, call_error.usage
        except BaseException as error:
            crash = error
        self.landings.put(Landing(question, content, usage, time.monotonic() - started, crash))

    def _land(self) -> None:
        try:
            landed = [self.landings.get(timeout=0 if self.answered and not self.flying else STORE_EVERY / 4)]
        except Empty:
            return
        while not self.landings.empty():
            landed.append(self.landings.get())
        for landing in landed:
            if landing.crash:
                raise landing.crash
        calls = Call.objects.bulk_create(map(self._call, landed))
        self.flying -= len(landed)
        self.quiet_since = time.monotonic()
        for landing, call in zip(landed, calls, strict=True):
            question = landing.question
            question.call_id = call.pk
            self.unspent += 0 if call.cost is None else question.set_aside - call.cost
            if question.call_error and question.call_error.outage:
                self._wait_out(question, question.call_error)
                continue
            self.pace.speed_up()
            if self.in_outage:
                self.in_outage = any(
                    other.call_error and other.call_error.outage for other in (*self.waiting, *self.ready)
                )
            if question.call_error is None:
                self.failures_in_a_row = 0
                self.answered.append(question)
            else:
                self._remedy(question, question.call_error)

    def _call(self, landing: Landing) -> Call:
        question, usage = landing.question, landing.usage
        call = Call(
            project_id=self.project.pk,
            job=self.job,
            sentence_id=question.sentence_id,
            drafter=self.config.name,
            model=self.config.model,
            prompt_version=question.prompt_version,
            latency_ms=round(landing.seconds * 1000),
        )
        if usage:
            call.prompt_tokens, call.completion_tokens, call.cached_tokens = (
                usage.prompt,
                usage.completion,
                usage.cached,
            )
            call.cost = 0 if usage == Usage() else self.config.cost(usage.prompt, usage.completion, usage.cached)
        if question.call_error:
            call.failure = str(question.call_error)
        else:
            call.digest, call.reply = question.digest, landing.reply
        return call

    def _wait_out(self, question: Question, call_error: CallError) -> None:
        self.last_outage, self.in_outage = str(call_error), True
        retry_after = call_error.wait or 0
        self.pace.hold(retry_after)
        if self.job is None:
            self._fail(question, call_error)
        elif retry_after > LONGEST_WAIT:
            minutes = round(retry_after / 60)
            self.stop = Refusal(
                _("The endpoint asks for a pause of {n} minutes. {reason}", n=minutes, reason=call_error)
            )
        elif call_error.remedy is Remedy.SLOW_DOWN:
            self.pace.slow_down(question.sent_at)
            self.waiting.append(question)
            if self.pace.exhausted:
                self.stop = Refusal(_("The rate limit has not lifted. Resume later. {reason}", reason=call_error))
        elif question.waits + 1 < TRIES:
            question.not_before = time.monotonic() + pacing.delay(question.waits) * random.uniform(0.75, 1.25)
            question.waits += 1
            self.waiting.append(question)
        elif call_error.remedy is Remedy.WAIT_OR_STOP:
            self.stop = Refusal(str(call_error))
        else:
            self._fail(question, call_error)

    def _remedy(self, question: Question, call_error: CallError) -> None:
        if call_error.remedy is Remedy.STOP:
            self.stop = Refusal(str(call_error))
        elif call_error.remedy is Remedy.ASK_AGAIN and not question.asked_again:
            # At temperature 0, the very same request would get the very same reply.
            first, *rest = question.messages
            question.messages, question.asked_again = [first | {"content": first["content"] + REMINDER}, *rest], True
            self.waiting.append(question)
        else:
            self._fail(question, call_error)

    def _fail(self, question: Question, call_error: CallError) -> None:
        self.answered.append(question)
        expected = call_error.remedy is Remedy.SHORTEN or (
            call_error.remedy is Remedy.ASK_AGAIN and not self.bad_replies_stop
        )
        self.failures_in_a_row = 0 if expected else self.failures_in_a_row + 1
        if self.failures_in_a_row >= FAILURES_IN_A_ROW:
            self.stop = KeepsFailing(call_error)

    def _next_try(self) -> float | None:
        """When the first of the calls that an outage holds back may leave."""
        backing_off = [question.not_before for question in self.waiting if question.waits]
        due = max(self.pace.hold_until, min(backing_off, default=0))
        return due if due > time.monotonic() else None

    def _silent_since(self) -> float | None:
        silent = self.config.remote and self.flying and time.monotonic() - self.quiet_since > SILENCE
        return self.quiet_since if silent else None

    def _report(self, last_error: str, next_try: float | None, silent_since: float | None) -> None:
        """Tells those who watch the job what holds it up. While nothing does, nothing is written."""
        if self.job and self.reported != (last_error, next_try, silent_since):
            self.reported = (last_error, next_try, silent_since)
            Job.objects.filter(pk=self.job.pk, worker=self.job.worker).update(
                last_error=last_error, next_try_at=_on_the_clock(next_try), silent_since=_on_the_clock(silent_since)
            )

    def _store(self, work: Work) -> None:
        if self.answered or self.unspent:
            with transaction.atomic():
                budgets.give_back(self.project, self.unspent)
                self.outdated = self._gate_has_changed()
                stored = [] if self.outdated else work.store(self.answered)
                for ids in in_batches(question.call_id for question in stored if question.call_id):
                    Call.objects.filter(pk__in=ids).update(digest="", reply="")
        self.answered, self.unspent, self.stored_at = [], 0, time.monotonic()


def _on_the_clock(monotonic: float | None) -> datetime | None:
    return None if monotonic is None else timezone.now() + timedelta(seconds=monotonic - time.monotonic())
