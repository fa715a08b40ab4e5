"""Trying things before a real job: a connection, and a new prompt beside the current one."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from django.db import transaction
from django.db.models import F

from annotation import gate
from annotation.models import Status
from corpus.context import Context
from corpus.language import _
from corpus.models import Project, User
from corpus.records import TEST, Answer, Tag
from corpus.refusal import Refusal
from corpus.schemes import Scheme, shipped
from llm_jobs import briefs, jobs, registry
from llm_jobs.calling import Caller, Question
from llm_jobs.contexts import PLACE_FIELDS, Place, contexts_for
from llm_jobs.drafters import Setup
from llm_jobs.drafting import fit
from llm_jobs.exchange import Trouble
from llm_jobs.models import Job, Prompt, TrialAnswer
from llm_jobs.prompts import Brief

SENTENCES = 10
TEST_SENTENCE = "嗯，我我是去年搬过来的。"
TEST_SECONDS = 60


def test_connection(setup: Setup) -> str:
    """Has the drafter draft one sentence that belongs to no project. Raises Refusal with what is wrong."""
    registry.check(setup)
    question = briefs.question_for(Brief(shipped("coas2w")), None, Context(TEST_SENTENCE))
    endpoint = registry.build(replace(setup, timeout=min(setup.timeout, TEST_SECONDS)))
    started = time.monotonic()
    try:
        answer = question.read(endpoint.call(question.messages, setup.max_tokens).content)
    except Trouble as trouble:
        raise Refusal(str(trouble)) from trouble
    except Refusal as refusal:
        raise Refusal(
            _("{host} answers, but not with a draft. {reason}", host=setup.host or setup.name, reason=refusal)
        ) from refusal
    finally:
        endpoint.close()
    about = {"name": setup.name, "seconds": time.monotonic() - started, "text": answer.written_text}
    return _("{name} works. In {seconds:.1f} seconds it drafted: {text}", **about)


def start(candidate: Prompt, drafter: str | None, user: User) -> Job:
    project = candidate.project
    with transaction.atomic():
        candidate.save()
        prompts = (briefs.current_prompt(project), candidate)
        examples = {pk for prompt in prompts for pk in briefs.choose_examples(project, prompt.shots)}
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
        .exclude(sentence__side=TEST)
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


def run(job: Job, setup: Setup, carry_on: Callable[[], bool]) -> None:
    Caller(job.project, setup, job).run(partial(Trying, job, setup), carry_on)


def answer_of(row: TrialAnswer, scheme: Scheme) -> Answer:
    return Answer(row.written_text, tuple(Tag(scheme.by_id[label].code, start, end) for label, start, end in row.tags))


class Trying:
    def __init__(self, job: Job, setup: Setup) -> None:
        self.job = job
        rows = list(job.trial_answers.filter(answered=False).select_related("prompt").order_by("pk"))
        places = gate.sentences(job.project).filter(pk__in=[row.sentence_id for row in rows]).values_list(*PLACE_FIELDS)
        contexts = contexts_for(job.project, [Place(*fields) for fields in places], job.context_mode)
        brief = {
            prompt: briefs.brief_for(job.project, prompt, briefs.choose_examples(job.project, prompt.shots))
            for prompt in {row.prompt for row in rows}
        }
        self.unasked = []
        for row in rows:
            if row.sentence_id in contexts:
                context, _cut = fit(brief[row.prompt], contexts[row.sentence_id], setup.context_tokens)
                self.unasked.append(briefs.question_for(brief[row.prompt], row.sentence_id, context, row))

    def questions(self, most: int) -> list[Question]:
        asked, self.unasked = self.unasked[:most], self.unasked[most:]
        return asked

    def store(self, answered: Sequence[Question]) -> Sequence[Question]:
        for question in answered:
            row: TrialAnswer = question.about
            row.messages, row.failure, row.answered = question.messages, str(question.trouble or ""), True
            if answer := question.result:
                row.written_text = answer.written_text
                row.tags = [[self.job.project.scheme.by_code[tag.code].id, tag.start, tag.end] for tag in answer.tags]
            row.save()
            counter = "failed" if row.failure else "succeeded"
            Job.objects.filter(pk=self.job.pk).update(**{counter: F(counter) + 1})
        return answered
