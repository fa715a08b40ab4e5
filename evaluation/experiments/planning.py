"""Validates an experiment, estimates its cost, and stores it for its job."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from statistics import fmean
from typing import Any, NamedTuple

from django.db import transaction

from corpus.base import extras
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.containers import File
from corpus.models import User
from corpus.projects import guidelines
from corpus.text.context import WINDOW
from corpus.text.records import DEV, MAX_NAME, TEST
from corpus.text.splits import shuffle_key, split_name
from evaluation.experiments import contamination, experiment_job, predicting, scoring
from evaluation.experiments.designs import STUDY_SIZE, Design
from evaluation.experiments.split_sentences import (
    SplitSentence,
    english_references,
    sentences_of_split,
    uploaded_outputs,
)
from evaluation.experiments.system_inputs import SystemInputs
from evaluation.metrics.sentences import Output
from evaluation.models import Experiment, Item, Prediction, Release, System
from evaluation.releases import withholding
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.engine import jobs
from llm_jobs.engine.estimates import QUESTION_FRAME, REPLY_FRAME, Estimate
from llm_jobs.engine.kinds import kind_named
from llm_jobs.llm import budgets, prompt_versions
from llm_jobs.models import Job
from llm_jobs.text.messages import likely_tokens
from llm_jobs.text.token_limits import fit, question_tokens

TRANSLATION_FRAME = 120  # tokens of a translation's prompt, apart from the sentence
ESTIMATE_SAMPLE = 100


@dataclass
class Plan:
    """An experiment with its rows, none of them saved yet."""

    experiment: Experiment
    items: list[Item]
    systems: list[System]
    uploads: Mapping[str, Sequence[Output]]  # by the system's name
    inputs: SystemInputs


class TokenUse(NamedTuple):
    config: DrafterConfig
    tokens_in: int
    tokens_out: int


def plan(release: Release, design: Design, predictions: Sequence[File] = (), english: File | None = None) -> Plan:
    """Stores nothing."""
    project = release.project
    withholding.require_not_withheld(release)
    design.validate()
    if design.bleurt:
        extras.require("ml")
    design = _with_defaults(design, release)
    prompt = prompt_versions.current_prompt(project)
    inputs = SystemInputs(release, prompt.template, guidelines.current(project).text, design.seed)
    sentences = sentences_of_split(inputs, design.split)
    if not sentences:
        raise Refusal(
            _("The {split} split of release {name} is empty.", split=split_name(design.split), name=release.name)
        )
    upload_names = [PurePath(file.name).stem[:MAX_NAME] for file in predictions]
    systems = design.systems(upload_names, prompt.additions, inputs.additions_with_data)

    if design.preset == "downstream":
        translations = english_references(sentences, inputs, english)
        tested = _sample(design, list(translations))
    else:
        translations = {}
        tested = _sample(design, range(len(sentences)))
    uploads = {}
    for name, file in zip(upload_names, predictions, strict=True):
        outputs = uploaded_outputs(file, sentences, inputs.scheme)
        uploads[name] = [outputs[index] for index in tested]
    for system in systems:
        if system.drafter:
            _prepare_drafter(system, [sentences[index] for index in tested], inputs)
    items = [_item(inputs, sentences[index], translations.get(index, "")) for index in tested]

    stored_design = design.to_json() | {
        "pairs": design.gain_pairs(),
        "prompt": prompt.pk,
        "guideline": guidelines.version(project),
    }
    experiment = Experiment(
        release=release,
        preset=design.preset,
        design=stored_design,
        digest=_digest(stored_design, systems, uploads, translations),
        study_open=design.preset == "preference",
    )
    return Plan(experiment, items, systems, uploads, inputs)


def _with_defaults(design: Design, release: Release) -> Design:
    if not design.split:
        sizes = release.report["records"]
        design = replace(design, split=DEV if sizes.get(DEV) and not sizes[TEST] else TEST)
    if design.preset == "downstream":
        design = replace(design, translator=design.translator_config().name)
    return design


def _sample(design: Design, indexes: Sequence[int]) -> list[int]:
    """The indexes of the sentences to test, in the release's order."""
    default_size = STUDY_SIZE if design.preset == "preference" else len(indexes)
    shuffled = sorted(indexes, key=lambda index: shuffle_key(design.seed, index))
    return sorted(shuffled[: design.sample or default_size])


def _prepare_drafter(system: System, tested: Sequence[SplitSentence], inputs: SystemInputs) -> None:
    """Refuses a drafter that cannot be tested, and notes on the system what it has seen in training."""
    config = registry.find(system.drafter)
    budgets.require_prices(budgets.settings_of(inputs.project), config)
    examples = system.shots + system.similar
    if examples and len(inputs.candidates) < examples:
        raise Refusal(_("The train split has fewer than {n} sentences that can serve as examples.", n=examples))
    if config.folder:
        seen = contamination.measure(config, tested, inputs)
        system.seen_texts = seen.learned_texts
        system.seen_documents = seen.in_learned_documents


def _item(inputs: SystemInputs, entry: SplitSentence, english: str) -> Item:
    document_index, position, sentence = entry
    document = inputs.documents[document_index]
    reach = 0 if document.standalone else WINDOW
    before = document.sentences[max(position - reach, 0) : position]
    after = document.sentences[position + 1 : position + 1 + reach]
    codes = None
    if sentence.labels is not None:
        codes = list(dict.fromkeys(code for code, *_span in sentence.labels))
    return Item(
        document=document_index,
        position=position,
        name=f"{document.name} #{sentence.id}",
        spoken_text=sentence.spoken,
        written_text=sentence.written or "",
        alternatives=list(sentence.alternatives),
        labels=codes,
        context=[[other.spoken for other in others if not other.sensitive] for others in (before, after)],
        english=english,
        began_from=sentence.drafter,
    )


def _digest(
    stored_design: dict[str, Any],
    systems: Sequence[System],
    uploads: Mapping[str, Sequence[Output]],
    translations: Mapping[int, str],
) -> str:
    """Unfinished experiments are found again by it, so what goes in never changes."""
    models = [system.model for system in systems]
    uploaded = [[output.text, sorted(output.labels or ())] for outputs in uploads.values() for output in outputs]
    contents = [stored_design, list(uploads), models, uploaded, translations]
    return hashlib.sha256(json.dumps(contents).encode()).hexdigest()


def start(plan: Plan, user: User | None, concurrency: int) -> Experiment:
    """An unfinished experiment of the very same design is resumed instead, so that nothing is paid for twice."""
    if not 1 <= concurrency <= jobs.MAX_CONCURRENCY:
        raise Refusal(_("The number of concurrent calls must be from 1 to {limit}.", limit=jobs.MAX_CONCURRENCY))
    experiment = plan.experiment
    project = plan.inputs.project
    unfinished = experiment.release.experiments.filter(digest=experiment.digest, job__state__in=jobs.UNFINISHED)
    with transaction.atomic():
        project.lock()
        if earlier := unfinished.first():
            Job.objects.filter(pk=earlier.pk).update(concurrency=concurrency)
            return earlier
        experiment.job = jobs.create(project, experiment_job.KIND, user, concurrency=concurrency)
        experiment.save()
        for item in plan.items:
            item.experiment = experiment
        for system in plan.systems:
            system.experiment = experiment
        Item.objects.bulk_create(plan.items)
        System.objects.bulk_create(plan.systems)
        Prediction.objects.bulk_create(_known_predictions(plan))
        Job.objects.filter(pk=experiment.pk).update(total=kind_named(experiment_job.KIND).remaining(experiment.job))
    return experiment


def _known_predictions(plan: Plan) -> Iterator[Prediction]:
    """Those of the systems that need no drafter."""
    for system in plan.systems:
        outputs: Sequence[Output]
        if system.kind == System.Kind.COPY:
            outputs = [Output(item.spoken_text, frozenset()) for item in plan.items]
        elif system.kind == System.Kind.REFERENCE:
            outputs = [Output(item.written_text, scoring.label_set(item)) for item in plan.items]
        elif system.kind == System.Kind.UPLOAD:
            outputs = plan.uploads[system.name]
        else:
            continue
        for item, output in zip(plan.items, outputs, strict=True):
            failure = _("The file has no text in this row.") if output.failed else ""
            yield predicting.prediction(system, item, output, failure)


def estimate(plan: Plan) -> Estimate:
    """From a sample of the sentences, with no caching assumed."""
    count = len(plan.items)
    reply_tokens = sum(REPLY_FRAME + likely_tokens(item.spoken_text) for item in plan.items)
    uses = []
    for system in plan.systems:
        config = registry.find(system.drafter) if system.drafter else None
        if config and config.prompted:
            uses.append(TokenUse(config, round(count * _mean_prompt_tokens(plan, system, config)), reply_tokens))
    if translator_name := plan.experiment.design["translator"]:
        translator = registry.find(translator_name)
        if translator.prompted:
            for _system in plan.systems:
                uses.append(TokenUse(translator, reply_tokens + count * TRANSLATION_FRAME, 2 * reply_tokens))
    costs = [use.config.cost(use.tokens_in, use.tokens_out) for use in uses]
    total_cost = None if None in costs else sum(filter(None, costs))
    return Estimate(count, sum(use.tokens_in for use in uses), sum(use.tokens_out for use in uses), total_cost)


def _mean_prompt_tokens(plan: Plan, system: System, config: DrafterConfig) -> float:
    step = max(len(plan.items) // ESTIMATE_SAMPLE, 1)
    prompts = [fit(plan.inputs.prompt(system, item), config.context_tokens) for item in plan.items[::step]]
    return QUESTION_FRAME + fmean(prompt.builder.fixed_tokens + question_tokens(prompt) for prompt in prompts)
