"""The tagger: trains it, tunes its thresholds on a part of the train split, and drafts with it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean

from annotation.text.edits import edits, suggested_labels
from corpus.base.extras import module_of
from corpus.text.context import Context
from corpus.text.records import Answer
from corpus.text.schemes import Scheme
from evaluation.metrics.rouge import rouge_l
from evaluation.training.crf import CrfTagger, Labeller, Lesson
from evaluation.training.features import Features
from evaluation.training.tagging import Chances, Rules, Thresholds
from evaluation.training.task import CHECKPOINTS, Example, Report, Task, read_json, shuffled, write_json
from llm_jobs.drafters.config import DrafterConfig

ENCODER = "evaluation.training.encoder"
FILE = "tagger.json"
TUNING_SHARE = 0.1
FEWEST_FOR_TUNING = 50
DELETE_THRESHOLDS = (0.5, 0.45, 0.55, 0.4, 0.6, 0.35, 0.7)
RULE_THRESHOLDS = (0.5, 0.4, 0.6, 0.8)
ENCODER_WEIGHTS = (0.6, 0.75, 0.5, 0.9)


def train(task: Task, examples: Sequence[Example], report: Report) -> None:
    examples, scheme = shuffled(examples, task.settings.seed), task.scheme
    held = round(len(examples) * TUNING_SHARE)
    held = held if held >= FEWEST_FOR_TUNING else 0
    tuning, rest = examples[:held], examples[held:]
    rules = Rules.learned(rest, scheme)
    lessons = [Lesson(Features(example.spoken), *rules.targets(example, scheme)) for example in examples]
    encoder = module_of("ml", ENCODER).trained(task, rules, lessons[held:], report) if task.base else None
    thresholds = Thresholds(encoder=ENCODER_WEIGHTS[0] if encoder else 0)
    if tuning:
        trial = CrfTagger.trained(task.folder / CHECKPOINTS / "light", rules, lessons[held:], report, "tuning")
        light_chances = [trial.chances(lesson.clues) for lesson in lessons[:held]]
        thresholds = _tuned(rules, tuning, light_chances, encoder and encoder.chances([e.spoken for e in tuning]))
    light = CrfTagger.trained(task.folder, rules, lessons, report, "light")
    if not scheme.on_spans:
        drafts = [rules.rewritten(one.clues.text, light.chances(one.clues), thresholds).written_text for one in lessons]
        Labeller.trained(task.folder, examples, drafts, scheme)
    _save(task.folder, rules, thresholds)


def _save(folder: Path, rules: Rules, thresholds: Thresholds) -> None:
    """Trained models keep this file, so its keys never change."""
    stored = {"delete": thresholds.delete, "rule": thresholds.rule, "encoder": thresholds.encoder}
    write_json(folder / FILE, {"rules": rules.rows, "thresholds": stored})


def _load(folder: Path) -> tuple[Rules, Thresholds]:
    own = read_json(folder / FILE)
    stored = own["thresholds"]
    return Rules(own["rules"]), Thresholds(delete=stored["delete"], rule=stored["rule"], encoder=stored["encoder"])


def _tuned(
    rules: Rules, examples: Sequence[Example], light: Sequence[Chances], heavy: Sequence[Chances] | None
) -> Thresholds:
    def score(thresholds: Thresholds) -> float:
        mixed = [one.mixed(two, thresholds.encoder) for one, two in zip(light, heavy, strict=True)] if heavy else light
        drafts = (rules.rewritten(e.spoken, chances, thresholds) for e, chances in zip(examples, mixed, strict=True))
        return fmean(
            rouge_l(draft.written_text, [e.answer.written_text]) for draft, e in zip(drafts, examples, strict=True)
        )

    best = max(
        (
            Thresholds(delete, encoder=weight)
            for delete, weight in product(DELETE_THRESHOLDS, ENCODER_WEIGHTS if heavy else [0])
        ),
        key=score,
    )
    return max((replace(best, rule=rule) for rule in RULE_THRESHOLDS), key=score)


class TaggerDrafter:
    def __init__(self, config: DrafterConfig) -> None:
        self.task = task = Task.load(Path(config.folder))
        self.rules, self.thresholds = _load(task.folder)
        self.light, self.labeller = CrfTagger(task.folder, self.rules), Labeller(task.folder)
        self.encoder = module_of("ml", ENCODER).Encoder(task, self.rules) if task.base else None

    def draft(self, contexts: Sequence[Context], scheme: Scheme) -> list[Answer]:
        texts = [context.spoken_text for context in contexts]
        found = [self.light.chances(Features(text)) for text in texts]
        if self.encoder:
            found = [
                own.mixed(other, self.thresholds.encoder)
                for own, other in zip(found, self.encoder.chances(texts), strict=True)
            ]
        drafts = (
            self.rules.rewritten(text, chances, self.thresholds) for text, chances in zip(texts, found, strict=True)
        )
        return [self._labelled(text, draft, scheme) for text, draft in zip(texts, drafts, strict=True)]

    def _labelled(self, spoken: str, draft: Answer, scheme: Scheme) -> Answer:
        """In the labels of the project that asks, which may not be those that it learned."""
        own, written = self.task.scheme, draft.written_text
        if not own.on_spans and (scheme.on_spans or not self.labeller.model.tags):
            return Answer(written, suggested_labels(edits(spoken, written), spoken, scheme))
        labels = draft.labels if own.on_spans else self.labeller.labels(spoken, written, own)
        return Answer(
            written,
            scheme.tidy(
                replace(applied, code=code) for applied in labels if (code := scheme.counterpart(applied.code, own))
            ),
        )
