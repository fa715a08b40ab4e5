"""One more draft of one sentence, for the reviewer who asks, from the context that they see."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from annotation import gate
from annotation.models import Annotation, Kind, SentenceState
from annotation.sentences import states
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, User
from corpus.text.context import Context
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.drafting.drafting_job import fit
from llm_jobs.engine import jobs
from llm_jobs.llm import prompt_versions
from llm_jobs.llm.calling import Caller, Question
from llm_jobs.models import Job
from llm_jobs.models.jobs import POSTED

PATIENCE_SECONDS = 45


class _One:
    """The one question, made from what may leave at this moment."""

    def __init__(self, project: Project, user: User, sentence_id: int, config: DrafterConfig) -> None:
        prompt = prompt_versions.current_prompt(project)
        builder = prompt_versions.builder_for(project, prompt, prompt_versions.choose_examples(project, prompt.shots))
        context, self.cut = fit(builder, _context(project, user, sentence_id), config.context_tokens)
        self.question = prompt_versions.question_for(builder, sentence_id, context)
        self.unasked = [self.question]

    def questions(self, most: int) -> list[Question]:
        return [self.unasked.pop()] if self.unasked else []

    def store(self, answered: Sequence[Question]) -> Sequence[Question]:
        return answered


def redraft(project: Project, user: User, state: SentenceState) -> None:
    if state.exclusion_id:
        raise Refusal(_("An excluded sentence is not drafted."))
    jobs.check_wants_drafts(project)
    if state.wanted > 1 or state.blind:
        raise Refusal(_("This sentence is reviewed independently, so it cannot be drafted again."))
    config = _drafter_of(project)
    row = Annotation(sentence=state.sentence, kind=Kind.DRAFT, drafter=config.name, model=config.model, asked_by=user)
    registry.require_usable(config)
    if config.prompted:
        made: list[_One] = []

        def make_work() -> _One:
            made.append(_One(project, user, state.pk, config))
            return made[-1]

        Caller(project, replace(config, timeout=min(config.timeout, PATIENCE_SECONDS))).run(make_work)
        question, row.context_cut = made[-1].question, made[-1].cut
        if question.call_error:
            raise Refusal(str(question.call_error))
        answer, row.prompt_version = question.result, question.prompt_version
    else:
        (answer,) = registry.build(config).draft([_context(project, user, state.pk)], project.scheme)
        if isinstance(answer, Refusal):
            raise answer
    with states.changing(project, state.pk) as (_state, history):
        history.append((row, answer))


def _drafter_of(project: Project) -> DrafterConfig:
    """That of the last job that ran here, since a lead chose to send text there. Failing that, rules."""
    if last := project.jobs.filter(kind=Job.Kind.DRAFT).exclude(POSTED).order_by("pk").last():
        with suppress(Refusal):
            return registry.find(last.drafter)
    return registry.RULES


def _context(project: Project, user: User, sentence_id: int) -> Context:
    if not (state := gate.sentences(project).filter(pk=sentence_id).select_related("sentence__document").first()):
        raise Refusal(_("This sentence is withheld or has been replaced, so it is not drafted."))
    return gate.context_for(project, user, state)
