"""A causal language model in this process, behind the same `call` as an endpoint. Calls that wait together are
answered in one batch, so a job's documents share each pass through the model."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForCausalLM

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from llm_jobs.drafters import pretrained
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.text.messages import CallError, Message, Remedy, Reply, Usage

GATHERING_SECONDS = 0.25
LONGEST_REPLY = 512


class Request(NamedTuple):
    messages: Sequence[Message]
    max_tokens: int | None
    reply: Future[Reply]


def prompt_ids(tokenizer: Any, messages: Sequence[Message]) -> list[int]:
    """Some models' templates have no system role, so its text opens the first question, in training too."""
    turns = list(messages)
    if turns[0]["role"] == "system":
        turns[:2] = [{"role": "user", "content": f"{turns[0]['content']}\n\n{turns[1]['content']}"}]
    if not tokenizer.chat_template:
        return list(tokenizer("".join(f"{turn['content']}\n" for turn in turns))["input_ids"])
    return list(tokenizer.apply_chat_template(turns, add_generation_prompt=True, enable_thinking=False)["input_ids"])


def window_of(model: Any) -> int:
    return int(getattr(model.config.get_text_config(), "max_position_embeddings", None) or 10**6)


def _end_tokens(model: Any, tokenizer: Any) -> set[int]:
    of_model = model.generation_config.eos_token_id
    if not isinstance(of_model, list):
        of_model = [of_model]
    return {token for token in (tokenizer.eos_token_id, *of_model) if token is not None}


class CausalModel:
    def __init__(self, config: DrafterConfig) -> None:
        self.config = config
        self.requests: SimpleQueue[Request | None] = SimpleQueue()
        self.loaded: tuple[Any, Any] | None = None
        self.thread = threading.Thread(target=self._serve, name="causal-model", daemon=True)
        self.thread.start()

    def call(self, messages: Sequence[Message], max_tokens: int | None = None) -> Reply:
        request = Request(messages, max_tokens, Future())
        self.requests.put(request)
        return request.reply.result()

    def close(self) -> None:
        self.requests.put(None)
        self.thread.join(1)

    def _serve(self) -> None:
        while first := self.requests.get():
            batch = [first]
            try:
                while following := self.requests.get(timeout=GATHERING_SECONDS):
                    batch.append(following)
                self.requests.put(None)
            except Empty:
                pass
            try:
                self._answer(batch)
            except Exception as error:
                is_unusable = isinstance(error, Refusal | torch.OutOfMemoryError)
                for request in batch:
                    if not request.reply.done():
                        request.reply.set_exception(
                            CallError(str(error), Remedy.STOP, Usage()) if is_unusable else error
                        )

    def _answer(self, batch: Sequence[Request]) -> None:
        if self.loaded is None:
            self.loaded = pretrained.for_drafting(AutoModelForCausalLM, self.config)
        model, tokenizer = self.loaded
        fitting = []
        for messages, max_tokens, reply in batch:
            ids = prompt_ids(tokenizer, messages)
            # A rewrite is about as long as its sentence, which is in the last message.
            room = max_tokens or min(64 + 3 * len(tokenizer(messages[-1]["content"])["input_ids"]), 8 * LONGEST_REPLY)
            if len(ids) + min(room, LONGEST_REPLY) > window_of(model):
                reply.set_exception(CallError(_("The prompt does not fit the model."), Remedy.SHORTEN, Usage()))
            else:
                fitting.append((ids, room, reply))
        if not fitting:
            return
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        padded = tokenizer.pad(
            {"input_ids": [ids for ids, _room, _reply in fitting]}, padding_side="left", return_tensors="pt"
        )
        width = padded["input_ids"].shape[1]
        ends = _end_tokens(model, tokenizer)
        with torch.inference_mode():
            generated = model.generate(
                **padded.to(model.device),
                max_new_tokens=min(max(room for _ids, room, _reply in fitting), window_of(model) - width),
                do_sample=False,
                repetition_penalty=1.0,  # a rewrite repeats most of its prompt's last sentence
                eos_token_id=list(ends),
                pad_token_id=tokenizer.pad_token_id,
            )
        for (ids, _room, reply), row in zip(fitting, generated[:, width:].tolist(), strict=True):
            end = next((index for index, token in enumerate(row) if token in ends), None)
            text = tokenizer.decode(row[:end], skip_special_tokens=True)
            reply.set_result(Reply(text, "length" if end is None else "stop", Usage(len(ids), len(row[:end]))))
