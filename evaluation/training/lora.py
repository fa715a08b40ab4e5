"""LoRA on a causal model, as in COAS2W, with the loss on the answer alone."""

from collections.abc import Sequence
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, DataCollatorForSeq2Seq

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from evaluation.training.fitting import IGNORED, fit
from evaluation.training.task import ReportProgress, TrainingExample, TrainingTask
from llm_jobs.drafters import pretrained
from llm_jobs.drafters.causal import prompt_ids, window_of


def _training_row(tokenizer: Any, example: TrainingExample) -> dict[str, list[int]]:
    *prompt_messages, reply = example.messages
    prompt = prompt_ids(tokenizer, prompt_messages)
    answer = [*tokenizer(reply["content"], add_special_tokens=False)["input_ids"], tokenizer.eos_token_id]
    return {"input_ids": prompt + answer, "labels": [IGNORED] * len(prompt) + answer}


def train(task: TrainingTask, examples: Sequence[TrainingExample], report: ReportProgress) -> None:
    settings = task.settings
    trust = settings.trust_remote_code
    torch.manual_seed(settings.seed)
    tokenizer = pretrained.load(AutoTokenizer, task.base, trust)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    tokenizer.padding_side = "right"
    model = pretrained.load(AutoModelForCausalLM, task.base, trust, dtype=pretrained.weights_type())
    all_rows = (_training_row(tokenizer, example) for example in examples)
    rows = [row for row in all_rows if len(row["input_ids"]) <= window_of(model)]
    if len(rows) <= len(examples) / 2:
        raise Refusal(_("The prompt does not fit the model."))
    adapter = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.rank,
        lora_alpha=settings.alpha,
        lora_dropout=settings.dropout,
        target_modules="all-linear",
    )
    model = get_peft_model(model, adapter)
    # This collator keeps the labels as they are; the one for language modelling would put the prompt back.
    collate = DataCollatorForSeq2Seq(tokenizer)
    fit(
        task, model, rows, collate, report, lr_scheduler_type="cosine", gradient_checkpointing=torch.cuda.is_available()
    )
    pretrained.save(task.folder / pretrained.WEIGHTS, model, tokenizer)
