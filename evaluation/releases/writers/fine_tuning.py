"""Formats for fine-tuning a language model. Each record holds the prompt that drafting uses."""

from pathlib import Path
from typing import Any

from django.utils.translation import gettext_lazy

from corpus.text.records import Record
from evaluation.releases.writers.base import JsonArrayWriter, JsonWriter, SplitWriter, first_json_record


class ChatWriter(SplitWriter, JsonWriter):
    title = gettext_lazy("Chat messages, for fine-tuning")
    suffix = ".chat.jsonl"

    def text(self, record: Record) -> str:
        assert record.window and record.answer
        return self.line({"messages": self.context.prompt_builder.training_example(record.window, record.answer)})

    @classmethod
    def free_text_in(cls, path: Path) -> str:
        """The system message, which is the same in every record."""
        prompt, _role, _rest = first_json_record(path).partition('"user"')
        return prompt


class AlpacaWriter(JsonArrayWriter):
    title = gettext_lazy("Alpaca, for fine-tuning")
    suffix = ".alpaca.json"

    def row(self, record: Record) -> dict[str, Any]:
        assert record.window and record.answer
        system, user, assistant = self.context.prompt_builder.training_example(record.window, record.answer)
        return {"instruction": system["content"], "input": user["content"], "output": assistant["content"]}

    @classmethod
    def free_text_in(cls, path: Path) -> str:
        """The instruction, which is the same in every record."""
        prompt, _key, _rest = first_json_record(path).partition('"input"')
        return prompt
