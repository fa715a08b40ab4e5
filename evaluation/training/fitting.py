"""Runs transformers' Trainer, on a GPU where there is one, with checkpoints that a later run resumes from."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from evaluation.training.task import CHECKPOINTS, NETWORK_STAGE, ReportProgress, TrainingTask
from llm_jobs.drafters.pretrained import has_bfloat16

SAVES_PER_RUN = 10
SHORT_RUN_STEPS = 50
IGNORED = -100  # transformers leaves a token with this label out of the loss.


class _ProgressCallback(TrainerCallback):  # type: ignore[misc]
    def __init__(self, report: ReportProgress) -> None:
        self.report = report

    def on_log(self, _args: Any, state: Any, _control: Any, logs: dict[str, float], **_rest: Any) -> None:
        if "loss" in logs:
            self.report(NETWORK_STAGE, state.global_step, state.max_steps, float(logs["loss"]))


def require_chinese_vocabulary(task: TrainingTask, unknown: int, characters: int) -> None:
    """Refuses a tokenizer that does not know over a fifth of the characters."""
    if 5 * unknown > characters:
        raise Refusal(
            _(
                "The tokenizer of {model} does not know these Chinese characters. Choose a Chinese model.",
                model=task.base,
            )
        )


def fit(
    task: TrainingTask,
    model: Any,
    rows: Sequence[Any],
    collate: Callable[..., Any],
    report: ReportProgress,
    **more_arguments: Any,
) -> None:
    settings = task.settings
    checkpoints = task.folder / CHECKPOINTS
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
        save_steps=_save_interval(settings.steps),
        save_total_limit=1,
        disable_tqdm=True,
        report_to=[],
        remove_unused_columns=False,
        dataloader_pin_memory=torch.cuda.is_available(),
        **more_arguments,
    )
    trainer = Trainer(model, arguments, collate, rows, callbacks=[_ProgressCallback(report)])
    trainer.remove_callback(PrinterCallback)
    trainer.train(resume_from_checkpoint=_latest_checkpoint(checkpoints))


def _save_interval(steps: int) -> float:
    """In steps, or, below 1, as a share of the run. A short run is saved half way."""
    if 0 < steps < SHORT_RUN_STEPS:
        return max(steps // 2, 1)
    return 1 / SAVES_PER_RUN


def _latest_checkpoint(folder: Path) -> str | None:
    # The state is written last, so a checkpoint that a kill cut short has none.
    complete = [path.parent for path in folder.glob("checkpoint-*/trainer_state.json")]
    if not complete:
        return None
    return str(max(complete, key=lambda path: int(path.name.removeprefix("checkpoint-"))))
