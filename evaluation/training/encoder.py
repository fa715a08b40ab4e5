"""A pretrained encoder that gives each character the tagger's tags. Its chances are averaged with the light model's."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer, DataCollatorForTokenClassification

from corpus.base.batches import in_batches
from evaluation.training.crf import Lesson
from evaluation.training.fitting import IGNORED, check_vocabulary, fit
from evaluation.training.tagging import KEEP, Chances, Rules, Use
from evaluation.training.task import Report, Task
from llm_jobs.drafters import pretrained

FOLDER = "encoder"
WINDOW = 254
BATCH = 32


def trained(task: Task, rules: Rules, lessons: Sequence[Lesson], report: Report) -> "Encoder":
    if not (task.folder / FOLDER).exists():
        torch.manual_seed(task.settings.seed)
        tags = [[*_tags(lesson), KEEP] for lesson in lessons]
        for own, lesson in zip(tags, lessons, strict=True):
            own[-1] = next((f"R{use.rule}" for use in lesson.uses if use.at == len(own) - 1), KEEP)
        names = sorted({KEEP, *(tag for own in tags for tag in own)})
        trust = task.settings.trust_remote_code
        tokenizer = pretrained.load(AutoTokenizer, task.base, trust)
        model = pretrained.load(
            AutoModelForTokenClassification, task.base, trust, id2label=dict(enumerate(names)), dtype=torch.float32
        )
        ids = [_ids(tokenizer, lesson.clues.text) for lesson in lessons]
        check_vocabulary(task, sum(own.count(tokenizer.unk_token_id) for own in ids), sum(map(len, ids)))
        # The table is a sixth of the weights, and each step would touch only a few of its rows.
        model.get_input_embeddings().requires_grad_(False)
        rows = [
            {
                "input_ids": window,
                "labels": [
                    IGNORED,
                    *map(names.index, own[at : at + len(window) - 2]),
                    names.index(own[-1]) if last else IGNORED,
                ],
            }
            for sentence, own in zip(ids, tags, strict=True)
            for at, window, last in _windows(tokenizer, sentence)
        ]
        collate = DataCollatorForTokenClassification(tokenizer)
        fit(task, model, rows, collate, report, warmup_steps=0.06, train_sampling_strategy="group_by_length")
        pretrained.save(task.folder / FOLDER, model, tokenizer)
    return Encoder(task, rules)


def _tags(lesson: Lesson) -> list[str]:
    fired = {use.at: f"R{use.rule}" for use in lesson.uses}
    return [fired.get(at, tag) for at, tag in enumerate(lesson.tags)]


def _ids(tokenizer: Any, text: str) -> list[int]:
    """One token for each character, so that tags and tokens line up."""
    ids = tokenizer.convert_tokens_to_ids(list(text.lower() if len(text.lower()) == len(text) else text))
    return [tokenizer.unk_token_id if own is None else own for own in ids]


def _windows(tokenizer: Any, ids: Sequence[int]) -> Iterator[tuple[int, list[int], bool]]:
    """The closing token of the last one stands for the place after the sentence."""
    for at in range(0, len(ids), WINDOW):
        yield at, [tokenizer.cls_token_id, *ids[at : at + WINDOW], tokenizer.sep_token_id], at + WINDOW >= len(ids)


class Encoder:
    def __init__(self, task: Task, rules: Rules) -> None:
        folder, trust = str(task.folder / FOLDER), task.settings.trust_remote_code
        self.rules, self.tokenizer = rules, pretrained.load(AutoTokenizer, folder, trust)
        self.model = pretrained.load(AutoModelForTokenClassification, folder, trust).to(pretrained.device()).eval()

    def chances(self, texts: Sequence[str]) -> list[Chances]:
        windows = [
            (n, *one) for n, text in enumerate(texts) for one in _windows(self.tokenizer, _ids(self.tokenizer, text))
        ]
        rows: list[dict[int, list[list[float]]]] = [{} for _text in texts]
        for batch in in_batches(sorted(windows, key=lambda one: len(one[2])), BATCH):
            padded = self.tokenizer.pad(
                {"input_ids": [window for _n, _at, window, _last in batch]}, return_tensors="pt"
            )
            with torch.inference_mode():
                found = self.model(**padded.to(self.model.device)).logits.float().softmax(-1).tolist()
            for (n, at, window, last), own in zip(batch, found, strict=True):
                rows[n][at] = own[1 : len(window) - 1 + last]
        return [
            self._read(text, [row for at in sorted(own) for row in own[at]])
            for text, own in zip(texts, rows, strict=True)
        ]

    def _read(self, text: str, rows: list[list[float]]) -> Chances:
        index = {name: number for number, name in self.model.config.id2label.items()}
        going = [name for name in index if name.startswith("D")]
        deleted = [sum(row[index[name]] for name in going) for row in rows[:-1]]
        labels = [max(going, key=lambda name: row[index[name]], default="D")[1:] for row in rows[:-1]]
        uses: dict[Use, float] = {
            use: rows[use.at][index[name]] for use in self.rules.possible(text) if (name := f"R{use.rule}") in index
        }
        return Chances(deleted, labels, uses)
