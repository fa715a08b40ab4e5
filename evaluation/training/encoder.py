"""A pretrained encoder that gives each character the tagger's tags. Its probabilities are blended with the CRFs'.

Here a rule that fires is a tag too, and the token that closes a sentence stands for the place after its last character.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer, DataCollatorForTokenClassification

from corpus.base.batches import in_batches
from evaluation.training.crf_tagger import TaggedSentence
from evaluation.training.fitting import IGNORED, fit, require_chinese_vocabulary
from evaluation.training.tagging import DELETE, KEEP, Probabilities, RuleMatch, Rules
from evaluation.training.task import ReportProgress, TrainingTask
from llm_jobs.drafters import pretrained

FOLDER = "encoder"
WINDOW_LENGTH = 254
BATCH_SIZE = 32


class TokenWindow(NamedTuple):
    """As much of a sentence as the encoder takes at once."""

    start: int
    end: int
    input_ids: list[int]  # with the opening and the closing token
    is_last: bool


def train(task: TrainingTask, rules: Rules, sentences: Sequence[TaggedSentence], report: ReportProgress) -> "Encoder":
    """A saved encoder is a checkpoint: it is not trained again."""
    if not (task.folder / FOLDER).exists():
        _fine_tune(task, sentences, report)
    return Encoder(task, rules)


def _fine_tune(task: TrainingTask, sentences: Sequence[TaggedSentence], report: ReportProgress) -> None:
    torch.manual_seed(task.settings.seed)
    tag_lists = [_tags(sentence) for sentence in sentences]
    tag_names = sorted({KEEP, *(tag for tags in tag_lists for tag in tags)})
    trust = task.settings.trust_remote_code
    tokenizer = pretrained.load(AutoTokenizer, task.base, trust)
    model = pretrained.load(
        AutoModelForTokenClassification, task.base, trust, id2label=dict(enumerate(tag_names)), dtype=torch.float32
    )
    id_lists = [_token_ids(tokenizer, sentence.features.text) for sentence in sentences]
    unknown = sum(ids.count(tokenizer.unk_token_id) for ids in id_lists)
    require_chinese_vocabulary(task, unknown, sum(map(len, id_lists)))
    # The embeddings are a sixth of the weights, and each step would touch only a few of their rows.
    model.get_input_embeddings().requires_grad_(False)
    rows = []
    for ids, tags in zip(id_lists, tag_lists, strict=True):
        *character_tags, final_tag = map(tag_names.index, tags)
        for window in _windows(tokenizer, ids):
            closing_tag = final_tag if window.is_last else IGNORED
            labels = [IGNORED, *character_tags[window.start : window.end], closing_tag]
            rows.append({"input_ids": window.input_ids, "labels": labels})
    collate = DataCollatorForTokenClassification(tokenizer)
    fit(task, model, rows, collate, report, warmup_steps=0.06, train_sampling_strategy="group_by_length")
    pretrained.save(task.folder / FOLDER, model, tokenizer)


def _rule_tag(match: RuleMatch) -> str:
    return f"R{match.rule_number}"


def _tags(sentence: TaggedSentence) -> list[str]:
    """One for each character, and one for the place after the last."""
    tags = [*sentence.tags, KEEP]
    for match in sentence.fired:
        tags[match.position] = _rule_tag(match)
    return tags


def _token_ids(tokenizer: Any, text: str) -> list[int]:
    """One token for each character, so that tags and tokens line up."""
    if len(text.lower()) == len(text):  # Lower-casing makes two of a few characters, such as İ.
        text = text.lower()
    ids = tokenizer.convert_tokens_to_ids(list(text))
    return [tokenizer.unk_token_id if token_id is None else token_id for token_id in ids]


def _windows(tokenizer: Any, ids: Sequence[int]) -> Iterator[TokenWindow]:
    for start in range(0, len(ids), WINDOW_LENGTH):
        end = min(start + WINDOW_LENGTH, len(ids))
        yield TokenWindow(
            start, end, [tokenizer.cls_token_id, *ids[start:end], tokenizer.sep_token_id], end == len(ids)
        )


class Encoder:
    def __init__(self, task: TrainingTask, rules: Rules) -> None:
        folder = str(task.folder / FOLDER)
        trust = task.settings.trust_remote_code
        self.rules = rules
        self.tokenizer = pretrained.load(AutoTokenizer, folder, trust)
        self.model = pretrained.load(AutoModelForTokenClassification, folder, trust).to(pretrained.device()).eval()
        self.tag_ids = {tag: tag_id for tag_id, tag in self.model.config.id2label.items()}

    def probabilities(self, texts: Sequence[str]) -> list[Probabilities]:
        # Shortest first, so that a batch needs little padding.
        windows = sorted(
            (len(window.input_ids), index, window)
            for index, text in enumerate(texts)
            for window in _windows(self.tokenizer, _token_ids(self.tokenizer, text))
        )
        # For each text and each place in it, the probability of each tag.
        distributions: list[list[list[float]]] = [[[] for _place in range(len(text) + 1)] for text in texts]
        for batch in in_batches(windows, BATCH_SIZE):
            outputs = self._predict([window.input_ids for _length, _index, window in batch])
            for (_length, index, window), (_opening, *rows) in zip(batch, outputs, strict=True):
                end = window.end + 1 if window.is_last else window.end
                distributions[index][window.start : end] = rows[: end - window.start]
        return [self._as_probabilities(text, rows) for text, rows in zip(texts, distributions, strict=True)]

    def _predict(self, input_ids: list[list[int]]) -> list[list[list[float]]]:
        padded = self.tokenizer.pad({"input_ids": input_ids}, return_tensors="pt")
        with torch.inference_mode():
            return list(self.model(**padded.to(self.model.device)).logits.float().softmax(-1).tolist())

    def _as_probabilities(self, text: str, distributions: list[list[float]]) -> Probabilities:
        deletion_tags = {tag: tag_id for tag, tag_id in self.tag_ids.items() if tag.startswith(DELETE)}
        deleted = []
        label_codes = []
        for distribution in distributions[:-1]:
            by_tag = {tag: distribution[tag_id] for tag, tag_id in deletion_tags.items()}
            deleted.append(sum(by_tag.values()))
            label_codes.append(max(by_tag, key=by_tag.__getitem__, default=DELETE).removeprefix(DELETE))
        rules = {
            match: distributions[match.position][self.tag_ids[_rule_tag(match)]]
            for match in self.rules.matches(text)
            if _rule_tag(match) in self.tag_ids
        }
        return Probabilities(deleted, label_codes, rules)
