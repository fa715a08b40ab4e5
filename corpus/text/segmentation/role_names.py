"""Speakers' names that say their role, such as 记者, 受访者2, 主持人（小王） and INV."""

import re
from collections.abc import Collection

from corpus.text.characters import NARROW, simplified
from corpus.text.speakers import INTERVIEWER, NARRATOR, SUBJECT

WORDS = {
    SUBJECT: "答|受|(?:受访|被访|被访谈|被访问|被采访|被调查|回答|讲述|口述)[者人]|(?:采访|访谈|访问|调查)对象|嘉宾"
    "|par|participant|interviewee|respondent|informant|subject|guest|answer",
    INTERVIEWER: "问|访|(?:采访|访谈|访问|调查|提问)[者人员]|研究者|访员|记者|主持人?"
    "|inv|investigator|interviewer|reporter|moderator|host|question",
    NARRATOR: "旁白|解说员?|画外音|narrator|narration|voice[ -]?over",
}
# A number or a letter, or a name that is set off from the role.
SUFFIX = r"(?:[ _#-]?(?:\d+|[一二三四五甲乙丙])|(?<![a-z])[a-z]|[ _:·(-].+)?"
NAMES = {role: re.compile(f"(?:{words}){SUFFIX}") for role, words in WORDS.items()}
QUESTION_LETTER = re.compile(r"q ?\d*")
ANSWER_LETTER = re.compile(r"a ?\d*")


def roles_in(names: Collection[str]) -> dict[str, str]:
    """The role of each of a document's speakers whose name says it."""
    plain_names = {name: simplified(name).translate(NARROW).casefold() for name in names}
    patterns = list(NAMES.items())
    # "A" is an answer only beside "Q". Beside "B", both are just letters.
    if any(map(QUESTION_LETTER.fullmatch, plain_names.values())) and "b" not in plain_names.values():
        patterns += [(INTERVIEWER, QUESTION_LETTER), (SUBJECT, ANSWER_LETTER)]
    return {name: role for name, plain in plain_names.items() for role, pattern in patterns if pattern.fullmatch(plain)}
