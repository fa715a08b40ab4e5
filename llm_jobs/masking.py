"""Swaps personal data for placeholders before text leaves for a model, and swaps it back in the reply."""

import re
from collections.abc import Callable

from corpus import personal
from corpus.language import _
from corpus.refusal import Refusal

WORDS = {
    personal.PHONE: "电话",
    personal.ID_CARD: "身份证",
    personal.BANK_CARD: "卡号",
    personal.NUMBER: "号码",
    personal.EMAIL: "邮箱",
    personal.NAME: "人名",
}
# Models change the brackets, space them out, or drop the number.
PLACEHOLDER = re.compile(rf"[\[［【〔(（<] ?({'|'.join(WORDS.values())}) ?(\d{{1,4}}|(?=[\]］】])) ?[\]］】〕)）>]")

Restore = Callable[[str], str]


class Mask:
    """One request's placeholders. With `names` None, it masks nothing."""

    def __init__(self, names: tuple[str, ...] | None, first_number: int = 1) -> None:
        self.names = names
        self.first_number = first_number
        self._placeholders: dict[str, str] = {}

    def hide(self, text: str, rewritten: bool = False) -> str:
        if self.names is None:
            return text
        # Text that already looks like a placeholder gets one too, so that it comes back as it was.
        text = PLACEHOLDER.sub(lambda found: self._placeholder(found[1], found[0]), text)
        parts, at = [], 0
        for finding in personal.find(PLACEHOLDER.sub(lambda found: "\0" * len(found[0]), text), self.names, rewritten):
            parts += [
                text[at : finding.start],
                self._placeholder(WORDS[finding.kind], text[finding.start : finding.end]),
            ]
            at = finding.end
        return "".join(parts) + text[at:]

    def restore(self, text: str) -> str:
        if self.names is None:
            return text
        originals = {placeholder: original for original, placeholder in self._placeholders.items()}

        def original(found: re.Match[str]) -> str:
            if (placeholder := f"[{found[1]}{int(found[2] or 0)}]") not in originals:
                raise Refusal(_("The reply has {text}, which stands for nothing in this sentence.", text=found[0]))
            return originals[placeholder]

        restored = PLACEHOLDER.sub(original, text)
        if any(placeholder[1:-1] in PLACEHOLDER.sub("", text) for placeholder in originals):
            raise Refusal(_("The reply has damaged the placeholder for some personal data."))
        return restored

    def _placeholder(self, word: str, original: str) -> str:
        return self._placeholders.setdefault(original, f"[{word}{len(self._placeholders) + self.first_number}]")
