"""BLEURT, from a checkpoint in bleurt-pytorch's layout. That package does not import on transformers 5, but its
weights are those of a BERT or a RemBERT with one output. It needs the ml extra."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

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

LONGEST = 512
BATCH = 16
SIZES = "vocab_size hidden_size num_hidden_layers num_attention_heads intermediate_size hidden_act"
SIZES += " max_position_embeddings type_vocab_size layer_norm_eps"


class Bleurt:
    def __init__(self, name: str) -> None:
        """`name` is a hub name or a folder."""
        self.signature = (
            f"bleurt|checkpoint:{Path(name).name if Path(name).is_dir() else name}|tokens:{LONGEST}|refs:best|failed:0"
        )
        try:
            folder = Path(name if Path(name).is_dir() else snapshot_download(name))
            self.model = _model(folder).to(pretrained.device()).eval()
            self.encode, self.cls, self.sep = _tokenizer(folder)
        except Exception as error:
            raise error if isinstance(error, Refusal) else pretrained.unloadable(name, error) from error

    def scores(self, outputs: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
        pairs = [
            (n, self._pair(one, output)) for n, output in enumerate(outputs) if output.strip() for one in references[n]
        ]
        best: dict[int, float] = {}
        for batch in in_batches(sorted(pairs, key=lambda pair: len(pair[1][0])), BATCH):
            columns = zip(*((ids, segments, [1] * len(ids)) for _n, (ids, segments) in batch), strict=True)
            ids, segments, mask = (
                torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True).to(self.model.device)
                for rows in columns
            )
            with torch.inference_mode():
                found = self.model(input_ids=ids, token_type_ids=segments, attention_mask=mask).logits[:, 0].tolist()
            for (n, _pair), score in zip(batch, found, strict=True):
                best[n] = max(best.get(n, score), score)
        return [best.get(n, 0.0) for n in range(len(outputs))]

    def _pair(self, reference: str, output: str) -> tuple[list[int], list[int]]:
        first, second = self.encode(reference), self.encode(output)
        while len(first) + len(second) + 3 > min(LONGEST, self.model.config.max_position_embeddings):
            (first if len(first) > len(second) else second).pop()
        return [self.cls, *first, self.sep, *second, self.sep], [0] * (len(first) + 2) + [1] * (len(second) + 1)


def _model(folder: Path) -> Any:
    given = json.loads((folder / "config.json").read_bytes())
    sizes = {key: given[key] for key in SIZES.split() if key in given} | {"num_labels": 1}
    if embedding := given.get("embedding_size") or given.get("input_embedding_size"):
        kind, config = RemBertForSequenceClassification, RemBertConfig(input_embedding_size=embedding, **sizes)
        names = {r"^bleurt\.": "rembert.", "embedding_projection": "embedding_hidden_mapping_in"}
    else:
        kind, config, names = BertForSequenceClassification, BertConfig(**sizes), {r"^bleurt\.": "bert."}
    model, loading = kind.from_pretrained(
        folder, config=config, key_mapping=names, dtype=torch.float32, output_loading_info=True
    )
    if missing := sorted(loading["missing_keys"]):  # transformers would fill them at random, and give figures
        raise ValueError(f"it is no BLEURT checkpoint, for it lacks {missing[0]}")
    return model


def _tokenizer(folder: Path) -> tuple[Callable[[str], list[int]], int, int]:
    if (path := folder / "spm.model").exists():
        pieces = SentencePieceProcessor(model_file=str(path))
        return pieces.encode, pieces.piece_to_id("[CLS]"), pieces.piece_to_id("[SEP]")
    tokenizer = (BertTokenizer if (folder / "vocab.txt").exists() else AutoTokenizer).from_pretrained(folder)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("it has no vocabulary")
    return lambda text: tokenizer.encode(text, add_special_tokens=False), tokenizer.cls_token_id, tokenizer.sep_token_id
