"""Reads a model's reply as an answer. What cannot be read for certain is a failure, never "no errors"."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from corpus.formats.table import plain_key
from corpus.language import _, excerpt
from corpus.records import MAX_SENTENCE, Answer, Tag, check_text
from corpus.refusal import Refusal
from corpus.schemes import Scheme

LONGEST_REPLY = 50_000
MOST_OBJECTS = 50
THINKING_END = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
THINKING_START = re.compile(r"\s*<think(?:ing)?>", re.IGNORECASE)
FENCE = re.compile(r"^[ \t]*```[\w-]*[ \t]*$|```", re.MULTILINE)
TWO_LINE_HEAD = re.compile(
    r"[*#]{0,4} ?(?:(翻译结果|改写结果|translation result)|错误类型|error types?)\*{0,2} ?[:：](?:\*\*)?", re.IGNORECASE
)
WRITTEN_KEYS = ("writtentext", "翻译结果", "translationresult")
LABEL_KEYS = ("spans", "errortype", "errortypes", "错误类型", "labels")


def read_reply(reply: str, spoken_text: str, scheme: Scheme) -> Answer:
    """Raises Refusal, with the reason, for a reply that is no answer."""
    text = answer_part(reply)
    written, labels = _from_json(text) or _from_two_lines(text)
    if not isinstance(written, str) or not any(char.isalnum() for char in written):
        raise Refusal(_("The reply has an empty rewrite."))
    if labels is None:
        raise Refusal(_("The reply gives no labels."))
    tags = _tags(labels if isinstance(labels, list) else [labels], spoken_text, scheme)
    return Answer(check_text(written.strip(), MAX_SENTENCE), scheme.tidy(tags))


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
    """The last object with a rewrite, since a model that corrects itself puts its answer last."""
    found = None
    for value in _objects(text):
        fields = {plain_key(key): field for key, field in value.items()}
        if written := [fields[key] for key in WRITTEN_KEYS if key in fields]:
            given = [fields[key] for key in LABEL_KEYS if fields.get(key) is not None]
            found = written[0], next((labels for labels in given if labels), given[0] if given else None)
    return found


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)
    at = 0
    for _attempt in range(MOST_OBJECTS):
        if (at := text.find("{", at)) < 0:
            return
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            at += 1
        else:
            yield value


def _from_two_lines(text: str) -> tuple[str, str | None]:
    heads = list(TWO_LINE_HEAD.finditer(text))
    written, labels = [], []
    for index, head in enumerate(heads):
        value = text[head.end() : heads[index + 1].start() if index + 1 < len(heads) else None].strip()
        if head[1]:
            written.append(value.split("\n\n")[0].rstrip("-* \n"))
        else:
            labels.append(value.split("\n\n")[0])
    if len(written) > 1 or len(labels) > 1:
        raise Refusal(_("The reply holds more than one answer."))
    if not written and text.startswith("{"):
        raise Refusal(_("The reply is cut-off or broken JSON, or has no “written_text”."))
    if not written:
        raise Refusal(_("The reply is in no known form: “{text}”", text=excerpt(text)))
    return written[0], labels[0] if labels else None


def _tags(labels: list[Any], spoken_text: str, scheme: Scheme) -> Iterator[Tag]:
    quoted: Counter[tuple[str, str]] = Counter()
    for label in labels:
        quote = label.get("text") if isinstance(label, dict) else None
        name = label.get("label", label.get("type")) if isinstance(label, dict) else label
        if isinstance(name, bool) or not isinstance(name, str | int):
            raise Refusal(_("The reply has a label that cannot be read: {text}", text=excerpt(label)))
        for code in scheme.parse(str(name)):
            # The same words quoted twice are their first and second place. Words that are not there give no span.
            places = list(re.finditer(re.escape(quote), spoken_text)) if quote and isinstance(quote, str) else []
            turn = quoted[code, str(quote)]
            quoted[code, str(quote)] += 1
            yield Tag(code, *places[turn].span()) if turn < len(places) else Tag(code)
