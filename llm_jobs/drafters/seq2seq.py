"""A sequence-to-sequence model, which sees the sentence alone, as in CS2W. Its edits suggest the labels."""

import re
from collections.abc import Sequence

import torch
from transformers import AutoModelForSeq2SeqLM

from annotation.text.edits import character_edits, edits, suggested_labels
from corpus.base.batches import in_batches
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.characters import NARROW, content
from corpus.text.context import Context
from corpus.text.records import MAX_SENTENCE, Answer
from corpus.text.schemes import Scheme
from llm_jobs.drafters import pretrained
from llm_jobs.drafters.config import DrafterConfig

BATCH = 16
LONGEST = 512
SPACE_BESIDE_CHINESE = re.compile(r"(?<=[^\x00-\x7f]) | (?=[^\x00-\x7f])")


class Seq2SeqDrafter:
    def __init__(self, config: DrafterConfig) -> None:
        self.model, self.tokenizer = pretrained.for_drafting(AutoModelForSeq2SeqLM, config)
        self.longest = min(getattr(self.model.config, "max_position_embeddings", LONGEST), LONGEST)

    def draft(self, contexts: Sequence[Context], scheme: Scheme) -> list[Answer | Refusal]:
        texts = [context.spoken_text for context in contexts]
        drafts: list[Answer | Refusal] = []
        for spoken, output in zip(texts, self.generate(texts), strict=True):
            if isinstance(output, str):
                written = self._as_typed(spoken, output)
                drafts.append(Answer(written, suggested_labels(edits(spoken, written), spoken, scheme)))
            else:
                drafts.append(output)
        return drafts

    def generate(self, texts: Sequence[str]) -> list[str | Refusal]:
        ids = self.tokenizer(list(texts))["input_ids"] if texts else []
        outputs: list[str | Refusal] = [Refusal(_("The sentence does not fit the model."))] * len(texts)
        fitting = sorted((n for n in range(len(texts)) if len(ids[n]) <= self.longest), key=lambda n: len(ids[n]))
        for batch in in_batches(fitting, BATCH):
            padded = self.tokenizer.pad({"input_ids": [ids[n] for n in batch]}, return_tensors="pt").to(
                self.model.device
            )
            # Published settings for summaries would forbid repeats, and force a length.
            plain = {
                "do_sample": False,
                "min_length": 0,
                "no_repeat_ngram_size": 0,
                "max_length": None,
                "forced_eos_token_id": None,
            }
            most = min(3 * len(ids[batch[-1]]) + 16, self.longest - 1)
            with torch.inference_mode():
                rows = self.model.generate(**padded, max_new_tokens=most, **plain).tolist()
            for n, row in zip(batch, rows, strict=True):
                text = self.tokenizer.decode(row, skip_special_tokens=True).strip()[:MAX_SENTENCE]
                cut = len(row) > most and row[-1] not in (self.tokenizer.pad_token_id, self.model.config.eos_token_id)
                outputs[n] = (
                    Refusal(_("The reply was cut off at the model's length limit."))
                    if cut
                    else text
                    if content(text)
                    else Refusal(_("The reply has an empty rewrite."))
                )
        return outputs

    def _as_typed(self, spoken: str, output: str) -> str:
        """Undoes what only the tokenizer did: spaces, letter case, widths, and unknown characters."""
        unknown = {char for char in spoken if self.tokenizer.unk_token in self.tokenizer.tokenize(char)}

        def seen(text: str) -> str:
            return (
                "".join(char for char in text if char not in unknown and not char.isspace()).translate(NARROW).lower()
            )

        pieces, at = [], 0
        for edit in character_edits(spoken, SPACE_BESIDE_CHINESE.sub("", output)):
            pieces += [spoken[at : edit.start], edit.old if seen(edit.old) == seen(edit.new) else edit.new]
            at = edit.end
        return "".join(pieces) + spoken[at:]
