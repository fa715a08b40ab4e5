"""The BLEURT model, from a checkpoint in bleurt-pytorch's layout. It needs the ml extra.

That package does not import on transformers 5, but its weights are those of a BERT or a RemBERT with one output.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from huggingface_hub import snapshot_download
from sentencepiece import SentencePieceProcessor
from transformers import (
    AutoTokenizer,
    BertConfig,
    BertForSequenceClassification,
    BertTokenizer,
    RemBertConfig,
    RemBertForSequenceClassification,
)

from corpus.base.batches import in_batches
from corpus.base.errors import Refusal
from llm_jobs.drafters import pretrained

MAX_TOKENS = 512
SPECIAL_TOKENS = 3  # [CLS] reference [SEP] output [SEP]
BATCH_SIZE = 16
ARCHITECTURE_KEYS = (
    "vocab_size",
    "hidden_size",
    "num_hidden_layers",
    "num_attention_heads",
    "intermediate_size",
    "hidden_act",
    "max_position_embeddings",
    "type_vocab_size",
    "layer_norm_eps",
)


class EncodedPair(NamedTuple):
    """An output and one of its references."""

    sentence: int
    token_ids: list[int]
    segment_ids: list[int]


class Bleurt:
    def __init__(self, name: str) -> None:
        """`name` is a hub name or a folder."""
        is_folder = Path(name).is_dir()
        checkpoint = Path(name).name if is_folder else name
        self.signature = f"bleurt|checkpoint:{checkpoint}|tokens:{MAX_TOKENS}|refs:best|failed:0"
        try:
            folder = Path(name if is_folder else snapshot_download(name))
            self.model = _load_model(folder).to(pretrained.device()).eval()
            self.encode, self.cls_id, self.sep_id = _load_tokenizer(folder)
        except Refusal:
            raise
        except Exception as error:
            raise pretrained.unloadable(name, error) from error

    def scores(self, outputs: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
        """Each output's score against its best reference. An empty output scores 0."""
        pairs = [
            self._encode_pair(sentence, reference, output)
            for sentence, output in enumerate(outputs)
            if output.strip()
            for reference in references[sentence]
        ]
        pairs.sort(key=lambda pair: len(pair.token_ids))  # so that a batch needs little padding
        best: dict[int, float] = {}
        for batch in in_batches(pairs, BATCH_SIZE):
            for pair, score in zip(batch, self._score_batch(batch), strict=True):
                best[pair.sentence] = max(best.get(pair.sentence, score), score)
        return [best.get(sentence, 0.0) for sentence in range(len(outputs))]

    def _score_batch(self, batch: Sequence[EncodedPair]) -> list[float]:
        with torch.inference_mode():
            result = self.model(
                input_ids=self._pad([pair.token_ids for pair in batch]),
                token_type_ids=self._pad([pair.segment_ids for pair in batch]),
                attention_mask=self._pad([[1] * len(pair.token_ids) for pair in batch]),
            )
        return list(result.logits[:, 0].tolist())

    def _pad(self, rows: Sequence[list[int]]) -> Any:
        tensors = [torch.tensor(row) for row in rows]
        return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True).to(self.model.device)

    def _encode_pair(self, sentence: int, reference: str, output: str) -> EncodedPair:
        reference_ids = self.encode(reference)
        output_ids = self.encode(output)
        room = min(MAX_TOKENS, self.model.config.max_position_embeddings) - SPECIAL_TOKENS
        while len(reference_ids) + len(output_ids) > room:
            longer = reference_ids if len(reference_ids) > len(output_ids) else output_ids
            longer.pop()
        first = [self.cls_id, *reference_ids, self.sep_id]
        second = [*output_ids, self.sep_id]
        return EncodedPair(sentence, first + second, [0] * len(first) + [1] * len(second))


def _load_model(folder: Path) -> Any:
    stored = json.loads((folder / "config.json").read_bytes())
    architecture = {key: stored[key] for key in ARCHITECTURE_KEYS if key in stored} | {"num_labels": 1}
    if embedding_size := stored.get("embedding_size") or stored.get("input_embedding_size"):
        model_class = RemBertForSequenceClassification
        config = RemBertConfig(input_embedding_size=embedding_size, **architecture)
        key_mapping = {r"^bleurt\.": "rembert.", "embedding_projection": "embedding_hidden_mapping_in"}
    else:
        model_class = BertForSequenceClassification
        config = BertConfig(**architecture)
        key_mapping = {r"^bleurt\.": "bert."}
    model, loading_info = model_class.from_pretrained(
        folder, config=config, key_mapping=key_mapping, dtype=torch.float32, output_loading_info=True
    )
    if missing := loading_info["missing_keys"]:  # transformers would fill them at random, and give figures
        raise ValueError(f"it is not a BLEURT checkpoint, because it lacks {min(missing)}")
    return model


def _load_tokenizer(folder: Path) -> tuple[Callable[[str], list[int]], int, int]:
    """A function from text to token ids, and the ids of [CLS] and [SEP]."""
    sentencepiece_file = folder / "spm.model"
    if sentencepiece_file.exists():
        pieces = SentencePieceProcessor(model_file=str(sentencepiece_file))
        return pieces.encode, pieces.piece_to_id("[CLS]"), pieces.piece_to_id("[SEP]")
    tokenizer_class = BertTokenizer if (folder / "vocab.txt").exists() else AutoTokenizer
    tokenizer = tokenizer_class.from_pretrained(folder)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("it has no vocabulary")
    return lambda text: tokenizer.encode(text, add_special_tokens=False), tokenizer.cls_token_id, tokenizer.sep_token_id
