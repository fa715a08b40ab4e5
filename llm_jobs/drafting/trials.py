"""Trying things before a real job: a connection, and a new prompt beside the current one."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from django.db import transaction
from django.db.models import F

from annotation import gate
from annotation.models import Status
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, User
from corpus.text.context import Context
from corpus.text.records import TEST, Answer, AppliedLabel
from corpus.text.schemes import Scheme, shipped
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.drafting.drafting_job import fit
from llm_jobs.engine import jobs
from llm_jobs.llm import prompt_versions
from llm_jobs.llm.calling import Caller, Question
from llm_jobs.llm.drafting_contexts import PLACE_FIELDS, Place, contexts_for
from llm_jobs.models import Job, Prompt, TrialAnswer
from llm_jobs.text.messages import CallError
from llm_jobs.text.prompts import PromptBuilder

SENTENCES = 10
TEST_SENTENCE = "嗯，我我是去年搬过来的。"
TEST_SECONDS = 60


def test_connection(config: DrafterConfig) -> str:
    """Has the drafter draft one sentence that belongs to no project. Raises Refusal with what is wrong."""
    registry.require_usable(config)
    question = prompt_versions.question_for(PromptBuilder(shipped("coas2w")), None, Context(TEST_SENTENCE))
    endpoint = registry.build(replace(config, timeout=min(config.timeout, TEST_SECONDS)))
    started = time.monotonic()
    try:
        answer = question.read(endpoint.call(question.messages, config.max_tokens).content)
    except CallError as call_error:
        raise Refusal(str(call_error)) from call_error
    except Refusal as refusal:
        raise Refusal(
            _("{host} answers, but not with a draft. {reason}", host=config.host or config.name, reason=refusal)
        ) from refusal
    finally:
        endpoint.close()
    about = {"name": config.name, "seconds": time.monotonic() - started, "text": answer.written_text}
    return _("{name} works. In {seconds:.1f} seconds it drafted: {text}", **about)


def start(candidate: Prompt, drafter: str | None, user: User) -> Job:
    project = candidate.project
    with transaction.atomic():
        candidate.save()
        prompts = (prompt_versions.current_prompt(project), candidate)
        examples = {pk for prompt in prompts for pk in prompt_versions.choose_examples(project, prompt.shots)}
        if not (sentences := _sample(project, examples)):
            raise Refusal(_("There are no sentences to try it on. Upload transcripts first."))
        job = jobs.plan(project, Job.Kind.TRIAL, drafter, started_by=user, total=2 * len(sentences))
        job.prompt = candidate
        job.save()
        TrialAnswer.objects.bulk_create(
            TrialAnswer(job=job, prompt=p, sentence_id=pk) for pk in sentences for p in prompts
        )
    return job


def _sample(project: Project, examples: set[int]) -> list[int]:
    """Evenly spread, finals first. Never the test split, which a prompt must not be tuned on."""
    usable = (
        gate.sentences(project)
        .exclude(pk__in=examples)
        .exclude(gate.DRAFT_HIDDEN)
        .exclude(sentence__split=TEST)
        .order_by("pk")
    )
    chosen: list[int] = []
    for status in (Status.FINAL, Status.OPEN):
        ids = usable.filter(status=status).values_list("pk", flat=True)
        total = ids.count()
        wanted = min(SENTENCES - len(chosen), total)
        chosen += [ids[total * index // wanted] for index in range(wanted)]
    return chosen


def remaining(job: Job) -> int:
    return job.trial_answers.filter(answered=False).count() if job.pk else 0


def run(job: Job, config: DrafterConfig, carry_on: Callable[[], bool]) -> None:
    Caller(job.project, config, job).run(partial(Trying, job, config), carry_on)


def answer_of(row: TrialAnswer, scheme: Scheme) -> Answer:
    return Answer(
        row.written_text, tuple(AppliedLabel(scheme.by_id[label].code, start, end) for label, start, end in row.labels)
    )


class Trying:
    def __init__(self, job: Job, config: DrafterConfig) -> None:
        self.job = job
        rows = list(job.trial_answers.filter(answered=False).select_related("prompt").order_by("pk"))
        places = gate.sentences(job.project).filter(pk__in=[row.sentence_id for row in rows]).values_list(*PLACE_FIELDS)
        contexts = contexts_for(job.project, [Place(*fields) for fields in places], job.context_mode)
        builder = {
            prompt: prompt_versions.builder_for(
                job.project, prompt, prompt_versions.choose_examples(job.project, prompt.shots)
            )
            for prompt in {row.prompt for row in rows}
        }
        self.unasked = []
        for row in rows:
            if row.sentence_id in contexts:
                context, _cut = fit(builder[row.prompt], contexts[row.sentence_id], config.context_tokens)
                self.unasked.append(prompt_versions.question_for(builder[row.prompt], row.sentence_id, context, row))

    def questions(self, most: int) -> list[Question]:
        asked, self.unasked = self.unasked[:most], self.unasked[most:]
        return asked

    def store(self, answered: Sequence[Question]) -> Sequence[Question]:
        for question in answered:
            row: TrialAnswer = question.about
            row.messages, row.failure, row.answered = question.messages, str(question.call_error or ""), True
            if answer := question.result:
                row.written_text = answer.written_text
                row.labels = [
                    [self.job.project.scheme.by_code[applied.code].id, applied.start, applied.end]
                    for applied in answer.labels
                ]
            row.save()
            counter = "failed" if row.failure else "succeeded"
            Job.objects.filter(pk=self.job.pk).update(**{counter: F(counter) + 1})
        return answered
