"""One more draft of one sentence, for the reviewer who asks, from the context that they see."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Self

from annotation import gate
from annotation.models import Annotation, Kind, SentenceState
from annotation.reviewing import admission
from annotation.sentences import states
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, User
from corpus.text.context import Context
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.drafting import drafting_job
from llm_jobs.llm import prompt_versions
from llm_jobs.llm.chat import ChatCaller, Question
from llm_jobs.llm.prompting import Prompter, question_for
from llm_jobs.text.token_limits import fit

LONGEST_WAIT_SECONDS = 45


def redraft(project: Project, user: User, state: SentenceState) -> None:
    admission.require(project, user)
    if state.exclusion_id:
        raise Refusal(_("An excluded sentence is not drafted."))
    drafting_job.require_drafts_on(project)
    if state.wanted > 1 or state.blind:
        raise Refusal(_("This sentence is reviewed independently, so it cannot be drafted again."))
    config = _last_drafter(project)
    registry.require_usable(config)
    draft = Annotation(sentence=state.sentence, kind=Kind.DRAFT, drafter=config.name, model=config.model, asked_by=user)
    if config.prompted:
        work = _OneQuestion(project, user, state.pk, config)
        ChatCaller(project, replace(config, timeout=min(config.timeout, LONGEST_WAIT_SECONDS))).run(work.prepare)
        if work.question.call_error:
            raise Refusal(str(work.question.call_error))
        answer = work.question.result
        draft.context_cut = work.context_cut
        draft.prompt_version = work.question.prompt_version
        draft.guideline_version = work.guideline_version
    else:
        (answer,) = registry.build(config).draft([_context(project, user, state.pk)], project.scheme)
        if isinstance(answer, Refusal):
            raise answer
    with states.changing(project, state.pk) as (_state, history):
        history.append((draft, answer))


class _OneQuestion:
    def __init__(self, project: Project, user: User, sentence_id: int, config: DrafterConfig) -> None:
        self.project = project
        self.user = user
        self.sentence_id = sentence_id
        self.config = config

    def prepare(self) -> Self:
        """Makes the question from what the gate lets out at this moment."""
        prompt = prompt_versions.current_prompt(self.project)
        prompter = Prompter(self.project, prompt, self.config, apart_from=[self.sentence_id])
        (whole,) = prompter.prompts({self.sentence_id: _context(self.project, self.user, self.sentence_id)}).values()
        fitted = fit(whole, self.config.context_tokens)
        self.guideline_version = prompter.guideline_version
        self.context_cut = fitted.context_cut
        self.question = question_for(fitted)
        self.unasked = [self.question]
        return self

    def questions(self, most: int) -> list[Question]:
        return [self.unasked.pop()] if self.unasked else []

    def store(self, answered: Sequence[Question]) -> Sequence[Question]:
        return answered


def _last_drafter(project: Project) -> DrafterConfig:
    """That of the last job that ran here, since a lead chose to send text there. Failing that, rules."""
    if last_job := drafting_job.jobs_run_here(project).order_by("pk").last():
        with suppress(Refusal):
            return registry.find(last_job.drafter)
    return registry.RULES


def _context(project: Project, user: User, sentence_id: int) -> Context:
    state = gate.sentences(project).filter(pk=sentence_id).select_related("sentence__document").first()
    if state is None:
        raise Refusal(_("This sentence is withheld or has been replaced, so it is not drafted."))
    return gate.context_for(project, user, state)
