"""Whether two rewrites differ only in punctuation or style. In doubt they do not, and a senior reads them."""

import re
from dataclasses import dataclass
from itertools import chain

from annotation.text.edits import part_of_speech, words
from annotation.text.numbers import NUMERALS
from corpus.text.characters import NARROW

# The words of a group mean the same, and each is at home in writing. A colloquial word is never style: the guideline
# asks for the written one.
SYNONYMS = (
    "但是 但 可是",
    "因为 由于",
    "所以 因此",
    "如果 假如",
    "虽然 虽",
    "而且 并且",
    "或者 或",
    "和 与",
    "已经 已",
    "曾经 曾",
    "仍然 仍 依然",
    "经常 常常 时常",
    "立刻 立即 马上",
    "应该 应当",
    "为什么 为何",
    "以前 之前",
    "以后 之后",
)
STANDARD_WORD = {word: group.split()[0] for group in SYNONYMS for word in group.split()}
# Here and below, punctuation is half-width where it has such a form.
PAUSES = frozenset(",。.;:!")
QUOTES = str.maketrans("“”「」‘’『』", "\"\"\"\"''''")
# With a pause, these answer a question. Without one they govern what follows: 不，是他 and 不是他.
ANSWER_ENDINGS = (*"不没别对是好行有要会能", "可以")
# A pause between two of these may part two people, or one from what is theirs: 告诉他，妈妈病了.
NOUN_TAGS = ("n", "r")
# A pause after a denied verb decides whether what follows is denied too: 我不知道，他来了.
DENIAL = re.compile(r"[不没别未].{1,3}$")
SENTENCE_END = re.compile(r"[。！？…][”’」』）]*$")
NARROW_AFTER_HAN = re.compile(r"[\u3400-\u9fff][,.;:!?]")


@dataclass(frozen=True, slots=True)
class _Wording:
    """A rewrite without its style. Question marks, quotes, brackets, 、 and symbols stay in `text`."""

    text: str
    pauses: frozenset[int]  # their offsets in the text, other than at its end
    needed_pauses: frozenset[int]  # those without which it might be read otherwise


def differ_only_in_style(first: str, second: str) -> bool:
    """They may have other synonyms, and other marks for a pause. One may have more pauses, but none may be moved."""
    fewer, more = sorted((_wording(first), _wording(second)), key=lambda wording: len(wording.pauses))
    if fewer.text != more.text or not fewer.pauses <= more.pauses:
        return False
    added = more.pauses - fewer.pauses
    between_words = {end for _start, end in words(fewer.text)}
    return added <= between_words and added.isdisjoint(more.needed_pauses)


def _wording(rewrite: str) -> _Wording:
    plain = "".join(rewrite.split()).translate(NARROW).translate(QUOTES).replace("的时候", "时")
    text = ""
    pauses = set()
    needed_pauses = set()
    tokens = [plain[start:end] for start, end in words(plain)]
    before = ""
    for token, after in zip(tokens, chain(tokens[1:], [""]), strict=True):
        if not PAUSES.issuperset(token) or _is_within_number(before, after):
            text += STANDARD_WORD.get(token, token)
            before = token
        else:
            pauses.add(len(text))
            if _is_needed_between(before, after) or _ends_in_a_denied_verb(text, before):
                needed_pauses.add(len(text))
    return _Wording(text, frozenset(pauses - {len(text)}), frozenset(needed_pauses))


def _is_within_number(before: str, after: str) -> bool:
    """As in 3.5, 3:5 and 七，八个."""
    edges = before[-1:] + after[:1]
    return len(edges) == 2 and all(char.isdigit() or char in NUMERALS for char in edges)


def _is_needed_between(before: str, after: str) -> bool:
    if not (before and after):
        return False
    between_nouns = all(part_of_speech(word).startswith(NOUN_TAGS) for word in (before, after))
    return between_nouns or before.endswith(ANSWER_ENDINGS)


def _ends_in_a_denied_verb(text: str, last_word: str) -> bool:
    return DENIAL.search(text[-4:]) is not None and not part_of_speech(last_word).startswith(("n", "r", "u", "y"))


def punctuation_faults(rewrite: str) -> int:
    """How many half-width marks it has after Chinese characters, and one more if it has no closing mark."""
    return len(NARROW_AFTER_HAN.findall(rewrite)) + (SENTENCE_END.search(rewrite) is None)
