"""Runs transformers' Trainer, on a GPU where there is one, with checkpoints that a later run takes up."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import Trainer, TrainerCallback, TrainingArguments
from transformers.trainer_callback import PrinterCallback

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from evaluation.training.task import CHECKPOINTS, Report, Task
from llm_jobs.drafters.pretrained import has_bfloat16

SAVES = 10
IGNORED = -100


class _Reporting(TrainerCallback):  # type: ignore[misc]
    def __init__(self, report: Report) -> None:
        self.report = report

    def on_log(self, _args: Any, state: Any, _control: Any, logs: dict[str, float], **_rest: Any) -> None:
        if "loss" in logs:
            self.report("network", state.global_step, state.max_steps, float(logs["loss"]))


def check_vocabulary(task: Task, unknown: int, characters: int) -> None:
    if 5 * unknown > characters:
        raise Refusal(
            _(
                "The tokenizer of {model} does not know these Chinese characters. Choose a Chinese model.",
                model=task.base,
            )
        )


def fit(task: Task, model: Any, rows: Sequence[Any], collate: Callable[..., Any], report: Report, **more: Any) -> None:
    settings, checkpoints = task.settings, task.folder / CHECKPOINTS
    arguments = TrainingArguments(
        output_dir=str(checkpoints),
        num_train_epochs=settings.epochs,
        max_steps=settings.steps or -1,
        per_device_train_batch_size=settings.batch_size,
        gradient_accumulation_steps=settings.accumulation,
        learning_rate=settings.learning_rate,
        seed=settings.seed,
        bf16=has_bfloat16(),
        use_cpu=not (torch.cuda.is_available() or torch.backends.mps.is_available()),
        logging_steps=1,
        save_steps=1 / SAVES if settings.steps not in range(1, 5 * SAVES) else max(settings.steps // 2, 1),
        save_total_limit=1,
        disable_tqdm=True,
        report_to=[],
        remove_unused_columns=False,
        dataloader_pin_memory=torch.cuda.is_available(),
        **more,
    )
    trainer = Trainer(model, arguments, collate, rows, callbacks=[_Reporting(report)])
    trainer.remove_callback(PrinterCallback)
    # The state is written last, so a checkpoint that a kill cut short has none.
    whole = [path.parent for path in checkpoints.glob("checkpoint-*/trainer_state.json")]
    latest = max(whole, key=lambda path: int(path.name.split("-")[1]), default=None)
    trainer.train(resume_from_checkpoint=str(latest) if latest else None)
