"""Full fine-tuning of an encoder-decoder model from spoken to written, as in CS2W."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, DataCollatorForSeq2Seq

from corpus.text.characters import is_han
from evaluation.training.fitting import fit, require_chinese_vocabulary
from evaluation.training.task import ReportProgress, TrainingExample, TrainingTask
from llm_jobs.drafters import pretrained
from llm_jobs.drafters.seq2seq import LONGEST


def train(task: TrainingTask, examples: Sequence[TrainingExample], report: ReportProgress) -> None:
    trust = task.settings.trust_remote_code
    torch.manual_seed(task.settings.seed)
    tokenizer = pretrained.load(AutoTokenizer, task.base, trust)
    # Characters that the tokenizer does not know are lost on the way there and back.
    sample = "".join(filter(is_han, "".join(example.spoken[:50] for example in examples[:50])))
    decoded = tokenizer.decode(tokenizer(sample)["input_ids"], skip_special_tokens=True)
    require_chinese_vocabulary(task, len(sample) - sum(map(is_han, decoded)), len(sample))
    model = pretrained.load(AutoModelForSeq2SeqLM, task.base, trust, dtype=torch.float32)
    longest = min(getattr(model.config, "max_position_embeddings", LONGEST), LONGEST)
    pairs = (tokenizer([example.spoken, example.answer.written_text])["input_ids"] for example in examples)
    rows = [
        {"input_ids": spoken, "labels": written}
        for spoken, written in pairs
        if max(len(spoken), len(written)) <= longest
    ]
    fit(task, model, rows, DataCollatorForSeq2Seq(tokenizer, model), report, warmup_steps=0.06)
    pretrained.save(task.folder / pretrained.WEIGHTS, model, tokenizer)
