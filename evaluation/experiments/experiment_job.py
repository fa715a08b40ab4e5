"""The experiment job: predicts what is missing, translates, and scores. All that is done is in the database."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from django.db import transaction
from django.db.models import F, QuerySet

from corpus.base.batches import in_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.context import DEFAULT_MODE
from evaluation.experiments import scoring, translating
from evaluation.experiments.material import Material
from evaluation.metrics.bleurt import load_bleurt
from evaluation.metrics.rouge import rouge_l
from evaluation.metrics.sentences import Output
from evaluation.models import Experiment, Item, Prediction, System
from evaluation.releases import withholding
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.drafting.drafting_job import LOCAL_STEP, fit, halved_window
from llm_jobs.engine import jobs
from llm_jobs.llm import budgets, prompt_versions
from llm_jobs.llm.calling import FAILURES_IN_A_ROW, Caller, KeepsFailing, Question
from llm_jobs.models import Job
from llm_jobs.text.messages import Remedy


def prediction(system: System, item: Item, output: Output, failure: str = "") -> Prediction:
    labels = None if output.labels is None else sorted(output.labels)
    score = rouge_l(output.text, [item.written_text])
    return Prediction(system=system, item=item, written_text=output.text, labels=labels, failure=failure, rouge_l=score)


def remaining(job: Job) -> int:
    experiment = Experiment.objects.get(job=job)
    due, made = (
        experiment.items.count() * experiment.systems.count(),
        Prediction.objects.filter(system__experiment=experiment),
    )
    untranslated = due - made.exclude(translation=None).count() if experiment.design["translator"] else 0
    return due - made.count() + untranslated


def run(job: Job, _config: None, carry_on: Callable[[], bool]) -> None:
    experiment = Experiment.objects.select_related("release").get(job=job)
    design, project = experiment.design, job.project
    withholding.check(experiment.release)
    with jobs.kept_alive(carry_on):
        bleurt = load_bleurt(design["bleurt"])  # before anything is paid for
        guideline = project.guidelines.filter(version=design["guideline"]).values_list("text", flat=True).first() or ""
        material = Material(
            experiment.release, project.prompts.get(pk=design["prompt"]).template, guideline, design["seed"]
        )
        for system in experiment.systems.filter(kind=System.Kind.DRAFTER):
            if carry_on() and _missing(system).exists():
                _predict(job, system, material, carry_on)
        if design["translator"] and carry_on():
            translating.translate(job, experiment, registry.find(design["translator"]), carry_on)
        if carry_on():
            Experiment.objects.filter(pk=experiment.pk).update(results=scoring.results(experiment, bleurt))


def _missing(system: System) -> QuerySet[Item]:
    return system.experiment.items.exclude(pk__in=system.predictions.values("item")).order_by("pk")


def _predict(job: Job, system: System, material: Material, carry_on: Callable[[], bool]) -> None:
    config = registry.find(system.drafter)
    registry.require_usable(config)
    if config.model != system.model:
        raise Refusal(_("{name} is another model now than when the experiment began.", name=config.name))
    if config.prompted:
        try:
            _ask(job, system, config, material, carry_on)
        finally:
            _count_spend(job, system)
        return
    drafter = registry.build(config)
    for items in in_batches(list(_missing(system)), LOCAL_STEP):
        if carry_on():
            withholding.check(system.experiment.release)
            contexts = [material.context((item.document, item.position), DEFAULT_MODE) for item in items]
            found = zip(items, drafter.draft(contexts, material.scheme), strict=True)
            _store(
                job,
                (prediction(system, item, Output.of(one), str(one) * isinstance(one, Refusal)) for item, one in found),
            )


def _ask(job: Job, system: System, config: DrafterConfig, material: Material, carry_on: Callable[[], bool]) -> None:
    # Unusable replies are a result like any other. An endpoint may bill for them, so there they stop the job once.
    warned = system.predictions.filter(written_text="").count() >= FAILURES_IN_A_ROW
    caller = Caller(job.project, config, job, bad_replies_stop=config.remote and not warned)
    try:
        caller.run(partial(Predicting, job, system, config, material), carry_on)
    except KeepsFailing as failing:
        if failing.bad_replies:
            raise Refusal(_("{reason} Resume counts such replies as wrong, and goes on.", reason=failing)) from failing
        if not system.predictions.exclude(written_text="").exists():
            # An endpoint that refuses every request is set up wrongly, and the model has not been asked yet.
            with transaction.atomic():
                refused, _by_model = system.predictions.all().delete()
                Job.objects.filter(pk=job.pk).update(failed=F("failed") - refused)
        raise
    if carry_on() and (missing := _missing(system).count()):
        raise Refusal(
            _(
                "Missing answers of {name}: {n:,}. Resume asks for them again, and the scores follow. {reason}",
                name=system.name,
                n=missing,
                reason=caller.last_outage,
            )
        )


def _count_spend(job: Job, system: System) -> None:
    """Systems run one after another, so this one's calls are all that the others have not made."""
    spend, others = (
        budgets.spend_of(job.calls.all()),
        system.experiment.systems.exclude(pk=system.pk).exclude(tokens=None),
    )
    tokens = spend.tokens - sum(other.tokens or 0 for other in others)
    priced = registry.find(system.drafter).cost(0, 0) is not None
    cost = spend.known - sum(other.cost or 0 for other in others) if priced else None
    System.objects.filter(pk=system.pk).update(tokens=tokens, cost=cost)


def _store(job: Job, predictions: Iterable[Prediction]) -> None:
    with transaction.atomic(savepoint=False):
        rows = Prediction.objects.bulk_create(predictions, ignore_conflicts=True)
        failed = sum(not row.written_text for row in rows)
        Job.objects.filter(pk=job.pk).update(succeeded=F("succeeded") + len(rows) - failed, failed=F("failed") + failed)


class Predicting:
    """With the release's context all sentences go side by side; with a system's own, a document's go in order."""

    def __init__(self, job: Job, system: System, config: DrafterConfig, material: Material) -> None:
        material.renew()
        self.job, self.system, self.material, self.context_tokens = job, system, material, config.context_tokens
        made = system.predictions.values_list("item__document", "item__position", "written_text")
        self.own = (
            {(number, at): text for number, at, text in made} if system.experiment.design["own_context"] else None
        )
        stretches: dict[tuple[int, int], deque[Item]] = {}
        for item in _missing(system):
            apart = self.own is None or material.documents[item.document].standalone
            stretches.setdefault((item.document, item.position if apart else 0), deque()).append(item)
        self.idle = deque(stretches.values())

    def questions(self, most: int) -> list[Question]:
        questions = []
        for stretch in [self.idle.popleft() for _n in range(min(most, len(self.idle)))]:
            item = stretch[0]
            builder = self.material.builder(self.system, item)
            whole = self.material.context((item.document, item.position), self.system.context_mode, self.own)
            context, _cut = fit(builder, whole, self.context_tokens)
            questions.append(prompt_versions.question_for(builder, None, context, (stretch, context, builder)))
        return questions

    def store(self, answered: Sequence[Question]) -> Sequence[Question]:
        predictions = []
        for question in answered:
            stretch, context, builder = question.about
            if question.call_error and question.call_error.outage:
                continue  # it stays missing, as does the rest of its stretch, whose context it is
            if (
                question.call_error
                and question.call_error.remedy is Remedy.SHORTEN
                and context.text != context.spoken_text
            ):
                self.context_tokens = min(self.context_tokens, halved_window(builder, context))
            else:
                item, output = stretch.popleft(), Output.of(question.result)
                predictions.append(prediction(self.system, item, output, str(question.call_error or "")))
                if self.own is not None:
                    self.own[item.document, item.position] = output.text
            if stretch:
                self.idle.appendleft(stretch)
        _store(self.job, predictions)
        return answered
