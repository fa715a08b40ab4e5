"""The people whom a sentence's context names, for a reviewer to put in the place of a pronoun or an omission."""

import re
from collections.abc import Sequence

from annotation.text.edits import words
from corpus.text import chinese_names
from corpus.text.characters import simplified
from corpus.text.context import Context

MOST_PEOPLE = 5
# People are mostly named by what they are to the speaker.
RELATION = re.compile(
    "(?:我们?的?)?[大二三小]?(?:老伴儿?|爱人|丈夫|妻子|老公|老婆|儿媳妇?|媳妇儿?|女婿|儿子|女儿|闺女|外孙女?|孙子|孙女儿?"
    "|侄子|侄女|外甥女?|父母亲?|父亲|母亲|爸爸?|妈妈?|爷爷|奶奶|姥爷|姥姥|外公|外婆|公公|婆婆|哥哥?|姐姐?|弟弟|妹妹|嫂子"
    "|叔叔|阿姨|舅舅|姑姑|孩子们?|老师|师傅|同学|同事|朋友|邻居|医生|大夫|护士|保姆|领导|老板)"
)


def people_in(context: Context, private_names: Sequence[str] = ()) -> list[str]:
    """Each as it is written there. The last one named before the sentence comes first, as a pronoun means them.

    A private name is not offered, so that it spreads to no more sentences than it was said in.
    """
    people: list[str] = []
    for neighbour in reversed(context.before):
        people += reversed(_named(neighbour.text))
    others = [context.spoken_text, context.imported or "", *(neighbour.text for neighbour in context.after)]
    for text in [*others, context.background.summary]:
        people += _named(text)
    speakers = [context.speaker, *(neighbour.speaker for neighbour in (*context.before, *context.after))]
    people += [speaker for speaker in speakers if _named(speaker) == [speaker]]
    return [person for person in dict.fromkeys(people) if not _is_private(person, private_names)][:MOST_PEOPLE]


def _is_private(person: str, private_names: Sequence[str]) -> bool:
    return any(simplified(name) in simplified(person) for name in private_names if name)


def _named(text: str) -> list[str]:
    plain = simplified(text)
    spans = list(chinese_names.likely_spans(plain))
    if relations := [match.span() for match in RELATION.finditer(plain)]:
        breaks = {0, *(end for _start, end in words(plain))}
        spans += [(start, end) for start, end in relations if start in breaks and end in breaks]
    names = []
    covered = 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= covered:
            names.append(text[start:end])
            covered = end
    return names
