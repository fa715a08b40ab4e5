"""One more draft of one sentence, for the reviewer who asks, from the context that they see."""

from collections.abc import Sequence
from dataclasses import replace

from annotation import states
from annotation.models import Annotation, Kind, SentenceState
from annotation.visibility import context_for
from corpus.language import _
from corpus.models import Project, User
from corpus.refusal import Refusal
from llm_jobs import briefs, registry
from llm_jobs.calling import Caller, Question
from llm_jobs.drafting import fit

PATIENCE_SECONDS = 45


class _One:
    def __init__(self, question: Question) -> None:
        self.unasked = [question]

    def questions(self, most: int) -> list[Question]:
        return [self.unasked.pop()] if self.unasked else []

    def store(self, answered: Sequence[Question]) -> Sequence[Question]:
        return answered


def redraft(project: Project, user: User, state: SentenceState) -> None:
    """By the drafter of the project's last job, since a lead chose to send text there; before any job, by rules."""
    if state.exclusion_id:
        raise Refusal(_("An excluded sentence is not drafted."))
    if state.wanted > 1 or state.blind:
        raise Refusal(_("This sentence is reviewed independently, so it cannot be drafted again."))
    last = project.jobs.filter(kind="draft").order_by("pk").last()
    setup = registry.find(last.drafter) if last else registry.RULES
    context = context_for(user, state)
    row = Annotation(sentence=state.sentence, kind=Kind.DRAFT, drafter=setup.name, model=setup.model, asked_by=user)
    registry.check(setup)
    if setup.prompted:
        prompt = briefs.current_prompt(project)
        brief = briefs.brief_for(project, prompt, briefs.choose_examples(project, prompt.shots))
        context, row.context_cut = fit(brief, context, setup.context_tokens)
        question = briefs.question_for(brief, state.pk, context)
        Caller(project, replace(setup, timeout=min(setup.timeout, PATIENCE_SECONDS)), tries=1).run(_One(question))
        if question.trouble:
            raise Refusal(str(question.trouble))
        answer, row.prompt_version = question.result, prompt.version
    else:
        (answer,) = registry.build(setup).draft([context], project.scheme)
        if isinstance(answer, Refusal):
            raise answer
    with states.changing(project, state.pk) as (_state, history):
        history.append((row, answer))
