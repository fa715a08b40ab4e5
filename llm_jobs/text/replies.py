"""Reads a model's reply as an answer. What cannot be read for certain is a failure, never "no errors"."""

import json
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from annotation.text.edits import edits
from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats.tables.columns import plain_key
from corpus.text.records import MAX_SENTENCE, Answer, AppliedLabel, validate_text
from corpus.text.schemes import Scheme
from llm_jobs.text.masking import Restore

LONGEST_REPLY = 50_000
MOST_OBJECTS = 50
THINKING_END = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
THINKING_START = re.compile(r"\s*<think(?:ing)?>", re.IGNORECASE)
FENCE = re.compile(r"^[ \t]*```[\w-]*[ \t]*$|```", re.MULTILINE)
TWO_LINE_HEAD = re.compile(
    r"(?:(?<![^\n])\d[.、] ?)?[*#]{0,4} ?"
    r"(?:(?P<rewrite>翻译结果|改写结果|translation result)|错误类型|error types?)\*{0,2} ?[:：](?:\*\*)?",
    re.IGNORECASE,
)
NO_MORE_REWRITE = re.compile(
    r"[\s*#>-]*(?:\Z|[(（]|(?:注|注释|备注|说明|解释|note|explanation)\**[:：])", re.IGNORECASE
)
WRITTEN_KEYS = ("writtentext", "翻译结果", "translationresult")
LABEL_KEYS = ("spans", "errortype", "errortypes", "错误类型", "labels")


class Quote(NamedTuple):
    """A label, with the spoken text that the model quotes for it."""

    code: str
    text: str
    start: int | None


def read_reply(reply: str, spoken_text: str, scheme: Scheme, restore: Restore = str) -> Answer:
    """Raises Refusal, with the reason, for a reply that is no answer."""
    text = answer_part(reply)
    written, labels = _from_json(text) or _from_two_lines(text)
    if not isinstance(written, str) or not any(char.isalnum() for char in written):
        raise Refusal(_("The reply has an empty rewrite."))
    if labels is None:
        raise Refusal(_("The reply gives no labels."))
    written = validate_text(restore(written.strip()), MAX_SENTENCE)
    quotes = _quotes(labels if isinstance(labels, list) else [labels], scheme, restore)
    return Answer(written, scheme.tidy(_with_spans(list(quotes), spoken_text, written)))


def answer_part(reply: str) -> str:
    """The reply without its thinking and code fences."""
    text = THINKING_END.split(reply)[-1]
    if THINKING_START.match(text):
        raise Refusal(_("The reply was cut off while the model was thinking."))
    if len(text) > LONGEST_REPLY:
        raise Refusal(_("The reply is far too long."))
    if not (text := FENCE.sub("", text).strip()):
        raise Refusal(_("The reply was empty."))
    return text


def _from_json(text: str) -> tuple[Any, Any] | None:
    """The rewrite and the labels, as the reply has them."""
    answer = None
    for json_object in json_objects(text):
        fields = {plain_key(key): value for key, value in json_object.items()}
        rewrites = [fields[key] for key in WRITTEN_KEYS if key in fields]
        if not rewrites:
            continue
        candidate = (rewrites[0], _labels_among(fields))
        if answer not in (None, candidate):  # a model that rewrites the context too gives one for each sentence
            raise Refusal(_("The reply contains more than one answer."))
        answer = candidate
    return answer


def _labels_among(fields: dict[str, Any]) -> Any:
    """The first value with labels in it; failing that an empty one, which means no errors; failing that None."""
    values = [fields[key] for key in LABEL_KEYS if fields.get(key) is not None]
    for value in values:
        if value:
            return value
    return values[0] if values else None


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)
    position = 0
    for _attempt in range(MOST_OBJECTS):
        position = text.find("{", position)
        if position < 0:
            return
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            position += 1
        else:
            yield value


def _from_two_lines(text: str) -> tuple[str, str | None]:
    heads = list(TWO_LINE_HEAD.finditer(text))
    written = []
    labels = []
    for head, next_head in zip_longest(heads, heads[1:]):
        end = next_head.start() if next_head else len(text)
        value = text[head.end() : end].strip()
        if head["rewrite"]:
            first, *rest = value.split("\n")
            written.append(first.rstrip("-*；;，, "))
            if not NO_MORE_REWRITE.match("\n".join(rest)):
                raise Refusal(_("The reply is in no known form: “{text}”", text=excerpt(text)))
        else:
            # Labels may be listed one to a line; any other further line is the model explaining itself.
            labels.append(re.split(r"\n(?![-*] |\d)", value)[0])
    if len(written) > 1 or len(labels) > 1:
        raise Refusal(_("The reply contains more than one answer."))
    if not written and text.startswith("{"):
        raise Refusal(_("The reply is cut-off or broken JSON, or has no “written_text”."))
    if not written:
        raise Refusal(_("The reply is in no known form: “{text}”", text=excerpt(text)))
    return written[0], labels[0] if labels else None


def _quotes(labels: list[Any], scheme: Scheme, restore: Restore) -> Iterator[Quote]:
    for label in labels:
        fields = label if isinstance(label, dict) else {"label": label}
        name = fields.get("label", fields.get("type"))
        text = fields.get("text")
        start = fields.get("start")
        if isinstance(name, bool) or not isinstance(name, str | int):
            raise Refusal(_("The reply has a label that cannot be read: {text}", text=excerpt(label)))
        for code in scheme.parse(str(name)):
            yield Quote(code, restore(text) if isinstance(text, str) else "", start if isinstance(start, int) else None)


def _with_spans(quotes: list[Quote], spoken: str, written: str) -> Iterator[AppliedLabel]:
    """A quote gets a span only where the text leaves no doubt; else its label stays, with no span."""
    changes = edits(spoken, written)
    for text in dict.fromkeys(quote.text for quote in quotes):
        alike = [quote for quote in quotes if quote.text == text]
        places = [match.span() for match in re.finditer(re.escape(text), spoken)] if text else []
        if len(places) == 1:
            places *= len(alike)
        elif len(places) != len(alike):
            # Quoted less often than said: the places meant are those that the rewrite changed.
            places = [
                (start, end) for start, end in places if any(edit.start < end and start < edit.end for edit in changes)
            ]
        for index, quote in enumerate(alike):
            if text and quote.start is not None and quote.start >= 0 and spoken.startswith(text, quote.start):
                yield AppliedLabel(quote.code, quote.start, quote.start + len(text))
            elif len(places) == len(alike):
                yield AppliedLabel(quote.code, *places[index])
            else:
                yield AppliedLabel(quote.code)
