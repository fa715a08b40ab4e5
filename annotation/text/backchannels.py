"""Finds the utterances that are only a backchannel or a filler: 嗯, 对对对, 是吧, 哦，那个.

A denial (不是, 没有) is never one, and nor is an opinion (不错, 蛮好).
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from corpus.text import fillers
from corpus.text.characters import comparable

ASSENT = "没错|可不是|可以|那是|对|是|好|行"
TAG_QUESTION = "对不对|是不是"
STALLING = "就是说|就是呢|然后(?!呢)|昂|嗨|嘿|喔|哟|呦|哇"
FILLER = "|".join(
    (fillers.HESITATION, fillers.EXCLAMATION, fillers.LAUGHTER, fillers.INTERJECTION, STALLING, fillers.HEDGE)
)
# A particle counts only after one of the words that can take it. 好了 and 对了 change the subject, so 了 is none.
WORD = re.compile(f"(?:{TAG_QUESTION}|(?P<assent>{ASSENT})的?)[啊呀吧嘛吗啦哇]?|{FILLER}")
LONGEST = 30  # characters

# Subtitles and recognisers often give no question mark, so the wording counts too.
QUESTION = re.compile(r"[？?]\W*$|[吗呢吧]\W*$|(?:(?<![什怎这那多])么|怎么样|咋样)\W*$|(\w)[不没]\1\w*\W*$")


@dataclass(frozen=True, slots=True)
class Utterance:
    key: int
    text: str | None  # None if it is withheld
    speaker: str = ""


@dataclass(frozen=True, slots=True)
class Backchannel:
    key: int
    wording: str
    may_answer: bool  # it follows someone else's question, where 对 and even 嗯 say yes


def wording(text: str) -> str:
    """Its words, without punctuation or immediate repeats: 嗯对 for 嗯，对对对。 Empty if it says anything else."""
    letters = comparable(text)
    if len(letters) > LONGEST:
        return ""
    words = [match[0] for match in WORD.finditer(letters)]
    if "".join(words) != letters:
        return ""
    return "".join(word for word, _run in groupby(re.sub(r"(.)\1+", r"\1", word) for word in words))


def find(conversation: Iterable[Utterance]) -> Iterator[Backchannel]:
    """The backchannels among consecutive utterances.

    A question stays open while the other person hesitates, until they assent or anyone says more. Without speakers'
    names, anyone may have asked it.
    """
    question: Utterance | None = None
    for utterance in conversation:
        if utterance.text is None:
            question = utterance  # for all that is known
            continue
        words = wording(utterance.text)
        may_answer = question is not None and (not utterance.speaker or utterance.speaker != question.speaker)
        if words:
            yield Backchannel(utterance.key, words, may_answer)
        if QUESTION.search(utterance.text):
            question = utterance
        elif not words or (may_answer and any(match["assent"] for match in WORD.finditer(words))):
            question = None
