"""Checks an experiment, says what it will cost, and stores it for its job."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from django.db import transaction

from corpus.base import extras
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats import columns
from corpus.formats.containers import File
from corpus.models import User
from corpus.projects import guidelines
from corpus.text.characters import content, has_han
from corpus.text.context import WINDOW
from corpus.text.records import DEV, MAX_NAME, TEST, TRAIN
from corpus.text.schemes import Scheme
from corpus.text.splits import lot
from evaluation.experiments import experiment_job
from evaluation.experiments.designs import STUDY_SIZE, Design
from evaluation.experiments.material import Material
from evaluation.metrics import files
from evaluation.metrics.scores import Gold, Output
from evaluation.models import Experiment, Item, Prediction, Release, System, Training
from evaluation.releases import frozen, withholding
from evaluation.training import training_job as training
from evaluation.training.task import read_json
from llm_jobs.drafters import registry
from llm_jobs.drafting.drafting_job import fit
from llm_jobs.engine import jobs
from llm_jobs.estimates import QUESTION_FRAME, REPLY_FRAME, Estimate
from llm_jobs.llm import budgets, prompt_versions
from llm_jobs.models import Job
from llm_jobs.text.messages import likely_tokens

FEWEST_FOR_A_DOCUMENT = 3
TRANSLATION_FRAME = 120

Found = tuple[int, int, frozen.Sentence]  # the places of its document and of itself


@dataclass
class Plan:
    experiment: Experiment
    items: list[Item]
    systems: list[System]
    given: Mapping[str, Sequence[Output]]  # by the name of each uploaded system
    material: Material


def plan(release: Release, design: Design, predictions: Sequence[File] = (), english: File | None = None) -> Plan:
    """Stores nothing."""
    project = release.project
    withholding.check(release)
    design.check()
    if design.bleurt:
        extras.require("ml")
    records = release.report["records"]
    design = replace(design, split=design.split or (DEV if records.get(DEV) and not records[TEST] else TEST))
    if design.preset == "downstream":
        design = replace(design, translator=registry.find(design.translator, prompted=not design.translator).name)
    prompt = {
        "template": prompt_versions.current_prompt(project).template,
        "guideline": guidelines.current(project).text,
    }
    material = Material(release, seed=design.seed, **prompt)
    split = [
        (n, at, one)
        for n, document in enumerate(material.documents)
        for at, one in enumerate(document.sentences)
        if one.split == design.split
    ]
    if not split:
        raise Refusal(_("The {split} split of release {name} is empty.", split=design.split, name=release.name))
    names = [PurePath(file.name).stem[:MAX_NAME] for file in predictions]
    systems = design.systems(names)
    references = _english(split, material, english) if design.preset == "downstream" else {}
    usable = [n for n in range(len(split)) if design.preset != "downstream" or n in references]
    size = design.sample or (STUDY_SIZE if design.preset == "preference" else len(usable))
    chosen = sorted(sorted(usable, key=lambda n: lot(design.seed, n))[:size])
    given = {
        name: _uploaded(file, split, chosen, material.scheme) for name, file in zip(names, predictions, strict=True)
    }
    for system in (system for system in systems if system.drafter):
        _check_drafter(system, [split[n] for n in chosen], material)
    items = [_item(material, *split[n], references.get(n, "")) for n in chosen]
    stored = design.to_json() | {
        "pairs": design.gain_pairs(),
        "prompt": prompt_versions.current_prompt(project).pk,
        "guideline": guidelines.version(project),
    }
    texts = [[output.text, sorted(output.labels or ())] for outputs in given.values() for output in outputs]
    digest = hashlib.sha256(
        json.dumps([stored, names, [s.model for s in systems], texts, references]).encode()
    ).hexdigest()
    experiment = Experiment(
        release=release, preset=design.preset, design=stored, digest=digest, study_open=design.preset == "preference"
    )
    return Plan(experiment, items, systems, given, material)


def start(planned: Plan, user: User | None, concurrency: int) -> Experiment:
    """An unfinished experiment of the very same design is carried on, so that nothing is paid for twice."""
    experiment, project = planned.experiment, planned.material.project
    if not 1 <= concurrency <= jobs.MAX_CONCURRENCY:
        raise Refusal(_("The number of calls at once must be from 1 to {limit}.", limit=jobs.MAX_CONCURRENCY))
    if earlier := experiment.release.experiments.filter(
        digest=experiment.digest, job__state__in=jobs.UNFINISHED
    ).first():
        Job.objects.filter(pk=earlier.pk).update(concurrency=concurrency)
        return earlier
    with transaction.atomic():
        experiment.job = jobs.create(project, Job.Kind.EXPERIMENT, user, concurrency=concurrency)
        experiment.save()
        for row in (*planned.items, *planned.systems):
            row.experiment = experiment  # type: ignore[attr-defined]
        Item.objects.bulk_create(planned.items)
        System.objects.bulk_create(planned.systems)
        known: dict[str, Sequence[Output]] = {
            System.Kind.COPY: [Output(item.spoken_text, frozenset()) for item in planned.items],
            System.Kind.REFERENCE: [
                Output(item.written_text, experiment_job.gold_of(item).labels) for item in planned.items
            ],
        }
        Prediction.objects.bulk_create(
            experiment_job.prediction(system, item, output, _("The file has no text in this row.") * output.failed)
            for system in planned.systems
            for item, output in zip(
                planned.items, known.get(system.kind) or planned.given.get(system.name, ()), strict=False
            )
        )
        Job.objects.filter(pk=experiment.pk).update(total=experiment_job.remaining(experiment.job))
    return experiment


def estimate(planned: Plan) -> Estimate:
    """From up to a hundred of the sentences, with no caching assumed."""
    items, design = planned.items, planned.experiment.design
    sample = items[:: max(len(items) // 100, 1)]
    written = sum(REPLY_FRAME + likely_tokens(item.spoken_text) for item in items)
    parts = []
    for system in (system for system in planned.systems if system.drafter):
        if (config := registry.find(system.drafter)).prompted:
            builder = planned.material.builder(system, sample[0])
            contexts = (
                planned.material.context((item.document, item.position), system.context_mode) for item in sample
            )
            asked = sum(
                likely_tokens(fit(builder, context, config.context_tokens)[0].text) for context in contexts
            ) / len(sample)
            parts.append((config, round(len(items) * (builder.fixed_tokens + QUESTION_FRAME + asked)), written))
    if design["translator"] and (config := registry.find(design["translator"])).prompted:
        parts += [(config, written + len(items) * TRANSLATION_FRAME, 2 * written)] * len(planned.systems)
    costs = [config.cost(read, write) for config, read, write in parts]
    cost = None if None in costs else sum(filter(None, costs))
    return Estimate(len(items), sum(part[1] for part in parts), sum(part[2] for part in parts), cost)


def _item(material: Material, number: int, at: int, sentence: frozen.Sentence, english: str) -> Item:
    document = material.documents[number]
    near = [] if document.standalone else [(at - WINDOW, at), (at + 1, at + 1 + WINDOW)]
    return Item(
        document=number,
        position=at,
        name=f"{document.name} #{sentence.id}",
        spoken_text=sentence.spoken,
        written_text=sentence.written or "",
        labels=None if sentence.labels is None else list(dict.fromkeys(applied[0] for applied in sentence.labels)),
        context=[
            [one.spoken for one in document.sentences[max(a, 0) : b] if not one.sensitive]
            for a, b in near or [(0, 0)] * 2
        ],
        english=english,
        began_from=sentence.drafter,
    )


def _uploaded(file: File, split: Sequence[Found], chosen: Sequence[int], scheme: Scheme) -> list[Output]:
    """A label that was retired before the release may still stand in its finals, so a system may give it."""
    scheme = replace(scheme, labels=tuple(replace(label, retired=False) for label in scheme.labels))
    golds = [replace(Gold.of(one.spoken, one.answer), id=str(one.id)) for _document, _at, one in split]
    try:
        outputs = files.outputs_of(files.lines_in(file.name, file.read()), golds, scheme)
    except Refusal as refusal:
        raise Refusal(f"{file.name}: {refusal}") from refusal
    return [outputs[n] for n in chosen]


def _english(split: Sequence[Found], material: Material, file: File | None) -> dict[int, str]:
    """By place in the split: from a column that was imported with the sentences, or from a file about them."""
    found = {}
    for n, (_document, _at, sentence) in enumerate(split):
        if key := columns.find(sentence.extra, {"english": files.ENGLISH}).get("english"):
            found[n] = str(sentence.extra[key] or "").strip()
    if file:
        try:
            found |= _english_in(files.lines_in(file.name, file.read()), split, material)
        except Refusal as refusal:
            raise Refusal(f"{file.name}: {refusal}") from refusal
    if not any(found.values()):
        raise Refusal(
            _("No test sentence has an English reference. Give a table of them, with a column named “english”.")
        )
    return {n: text for n, text in found.items() if text}


def _english_in(lines: Sequence[files.FileRow], split: Sequence[Found], material: Material) -> dict[int, str]:
    if not any("english" in line.cells for line in lines):
        texts = [line.text("written_text") for line in files.in_step(lines, len(split))]
        return dict(enumerate(texts)) if 2 * sum(map(has_han, texts)) < len(texts) else {}
    places = defaultdict(list)
    for n, (number, _at, sentence) in enumerate(split):
        name, own_id = material.documents[number].name, str(sentence.id)
        for key in {("id", name, own_id), ("id", "", own_id), ("text", "", content(sentence.spoken))}:
            places[key].append(n)
    found: dict[int, str] = {}
    for line in (line for line in lines if line.text("english")):
        said = content(line.text("spoken_text"))
        key = ("text", "", said) if said else ("id", line.text("document"), line.text("id"))
        if not said and len(places[key]) > 1:
            raise Refusal(
                _("Several test sentences have this id. Add a column of their documents or their text."), line.number
            )
        found |= dict.fromkeys(places[key], line.text("english"))
    return found


def _check_drafter(system: System, tested: Sequence[Found], material: Material) -> None:
    config = registry.find(system.drafter)
    budgets.check_priced(budgets.settings_of(material.project), config)
    if len(material.candidates if system.shots else ()) < system.shots:
        raise Refusal(_("The train split has fewer than {n} sentences that can serve as examples.", n=system.shots))
    if not config.folder:
        return
    seen = read_json(Path(config.folder, training.SEEN_FILE))
    sentences, texts = set(seen["sentences"]), set(seen["texts"])
    learned = set(Training.objects.get(pk=int(Path(config.folder).name)).documents)
    sizes = Counter(number for number, _at, _sentence in tested)
    shared = Counter(number for number, _at, one in tested if training.fingerprint(one.spoken) in texts)
    for number, size in sizes.items():
        document = material.documents[number]
        # A document that the release itself has on both sides is fair, as long as the model kept to the train side.
        parted = any(one.split == TRAIN for one in document.sentences)
        directly = any(one.pk in sentences for one in document.sentences if one.split in (DEV, TEST))
        elsewhere = (
            shared[number] >= FEWEST_FOR_A_DOCUMENT and shared[number] > 0.5 * size and document.pk not in learned
        )
        if directly or elsewhere or (document.pk in learned and not parted):
            raise Refusal(
                _(
                    "{name} was trained on “{document}”, which is tested here. Train again on this split.",
                    name=config.name,
                    document=document.name,
                )
            )
        system.seen_documents += size * (document.pk in learned and not document.standalone)
    system.seen_texts = shared.total()
