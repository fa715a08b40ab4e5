"""Asks each of an experiment's drafters for its predictions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from corpus.base.batches import in_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.context import DEFAULT_MODE
from evaluation.experiments.system_inputs import SystemInputs
from evaluation.metrics.rouge import rouge_l
from evaluation.metrics.sentences import Output
from evaluation.models import Item, Prediction, System
from evaluation.releases import withholding
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import LOCAL_BATCH, DrafterConfig
from llm_jobs.engine.kinds import CarryOn
from llm_jobs.llm import budgets
from llm_jobs.llm.calling import FAILURES_IN_A_ROW, KeepsFailing
from llm_jobs.llm.chat import ChatCaller
from llm_jobs.llm.stretches import Rewrite, StretchWork
from llm_jobs.models import Job
from llm_jobs.text.prompts import SentencePrompt


def prediction(system: System, item: Item, output: Output, failure: str = "") -> Prediction:
    labels = None if output.labels is None else sorted(output.labels)
    score = rouge_l(output.text, item.references)
    return Prediction(system=system, item=item, written_text=output.text, labels=labels, failure=failure, rouge_l=score)


def unanswered(system: System) -> QuerySet[Item]:
    return system.experiment.items.exclude(pk__in=system.predictions.values("item")).order_by("pk")


def predict(job: Job, system: System, inputs: SystemInputs, carry_on: CarryOn) -> None:
    config = registry.find(system.drafter)
    registry.require_usable(config)
    if config.model != system.model:
        raise Refusal(_("The model behind {name} has changed since the experiment began.", name=config.name))
    if config.prompted:
        try:
            _ask(job, system, config, inputs, carry_on)
        finally:
            _count_spend(job, system)
        return
    drafter = registry.build(config)
    for items in in_batches(list(unanswered(system)), LOCAL_BATCH):
        if carry_on():
            withholding.require_not_withheld(system.experiment.release)
            contexts = [inputs.context((item.document, item.position), DEFAULT_MODE) for item in items]
            predictions = []
            for item, answer in zip(items, drafter.draft(contexts, inputs.scheme), strict=True):
                failure = str(answer) if isinstance(answer, Refusal) else ""
                predictions.append(prediction(system, item, Output.of(answer), failure))
            _store(job, predictions)


def _ask(job: Job, system: System, config: DrafterConfig, inputs: SystemInputs, carry_on: CarryOn) -> None:
    # Unusable replies are a result like any other. An endpoint may bill for them, so there they stop the job once.
    warned = system.predictions.filter(written_text="").count() >= FAILURES_IN_A_ROW
    caller = ChatCaller(job.project, config, job, bad_replies_stop=config.remote and not warned)
    try:
        caller.run(partial(PredictingWork, job, system, config, inputs), carry_on)
    except KeepsFailing as failing:
        if failing.bad_replies:
            raise Refusal(_("{reason} Resume counts such replies as wrong, and goes on.", reason=failing)) from failing
        if not system.predictions.exclude(written_text="").exists():
            # An endpoint that refuses every request is set up wrongly, and the model has not been asked yet.
            with transaction.atomic():
                refused, _by_model = system.predictions.all().delete()
                job.add_progress(failed=-refused)
        raise
    if carry_on() and (missing := unanswered(system).count()):
        raise Refusal(
            _(
                "Missing answers of {name}: {n:,}. Resume asks for them again, and the scores follow. {reason}",
                name=system.name,
                n=missing,
                reason=caller.last_outage,
            )
        )


def _count_spend(job: Job, system: System) -> None:
    """Systems run one after another, so this one's calls are all that its drafter's other systems have not made.
    Where the endpoint did not say what a reply took, both figures are unknown."""
    calls = job.calls.filter(drafter=system.drafter)
    if calls.filter(failure="", prompt_tokens=None).exists():
        System.objects.filter(pk=system.pk).update(tokens=None, cost=None)
        return
    spend = budgets.spend_of(calls)
    others = system.experiment.systems.filter(drafter=system.drafter).exclude(pk=system.pk).exclude(tokens=None)
    tokens = spend.tokens - sum(other.tokens or 0 for other in others)
    priced = registry.find(system.drafter).cost(0, 0) is not None
    cost = spend.known - sum(other.cost or 0 for other in others) if priced else None
    System.objects.filter(pk=system.pk).update(tokens=tokens, cost=cost)


def _store(job: Job, predictions: Iterable[Prediction]) -> None:
    with transaction.atomic(savepoint=False):
        rows = Prediction.objects.bulk_create(predictions, ignore_conflicts=True)
        failed = sum(not row.written_text for row in rows)
        job.add_progress(len(rows) - failed, failed)


class PredictingWork(StretchWork[Item]):
    """With the release's context all sentences go in parallel. With a system's own, a document's go in order."""

    saves_outages = False

    def __init__(self, job: Job, system: System, config: DrafterConfig, inputs: SystemInputs) -> None:
        inputs.renew()
        self.job = job
        self.system = system
        self.inputs = inputs
        self.own_rewrites: dict[tuple[int, int], str] | None = None
        if system.experiment.design["own_context"]:
            stored = system.predictions.values_list("item__document", "item__position", "written_text")
            self.own_rewrites = {(document, position): text for document, position, text in stored}
        stretches: dict[tuple[int, int | None], list[Item]] = defaultdict(list)
        for item in unanswered(system):
            is_alone = self.own_rewrites is None or inputs.documents[item.document].standalone
            stretches[item.document, item.position if is_alone else None].append(item)
        super().__init__(stretches.values(), config.context_tokens, job.concurrency)

    def prompts_for(self, items: Sequence[Item]) -> list[SentencePrompt]:
        return [self.inputs.prompt(self.system, item, self.own_rewrites) for item in items]

    def save(self, rewrites: Sequence[Rewrite[Item]]) -> None:
        predictions = []
        for rewrite in rewrites:
            output = Output.of(rewrite.answer)
            predictions.append(prediction(self.system, rewrite.item, output, rewrite.failure))
            if self.own_rewrites is not None:
                self.own_rewrites[rewrite.item.document, rewrite.item.position] = output.text
        _store(self.job, predictions)
