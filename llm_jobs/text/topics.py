"""The list of topics that a model chooses from, the messages that ask it, and reading its reply."""

import hashlib
from collections.abc import Mapping, Sequence

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import metadata_parsing
from corpus.text.characters import comparable
from corpus.text.records import validate_text
from llm_jobs.text.messages import Message, likely_tokens
from llm_jobs.text.questions import to_json
from llm_jobs.text.replies import answer_part, json_objects
from llm_jobs.text.summaries import ABOUT_THE_LINES, Lines
from llm_jobs.text.token_limits import USABLE_SHARE

MOST_CHOICES = 50
LONGEST_TOPIC = 40
MOST_PROPOSED = 3
REPLY_TOKENS = 256
USUAL_REPLY_TOKENS = 25
MOST_TOKENS = 6_000  # of a document's text

INSTRUCTIONS = f"""请判断一篇口述访谈讲的是哪些话题，供语料库分类统计。

{ABOUT_THE_LINES}"topics" 是可选的话题。

从 "topics" 中选出访谈主要讲的话题，最主要的放在最前，最多 {MOST_PROPOSED} 个；只是顺带提到的不选。\
话题要一字不差地照抄，不要自拟。没有合适的就给空列表。

只回答一个 JSON 对象，不要解释：
{{"topics": ["……"]}}"""


def read_choices(typed: str) -> list[str]:
    """A list as a lead types it, with the separators of a document's details."""
    choices = list(metadata_parsing.parse_topics(validate_text(typed, 2 * MOST_CHOICES * LONGEST_TOPIC)))
    if len(choices) > MOST_CHOICES:
        raise Refusal(_("The model can choose among up to {limit} topics. Group some of them.", limit=MOST_CHOICES))
    for topic in choices:
        if len(topic) > LONGEST_TOPIC:
            raise Refusal(_("“{text}” is longer than {limit} characters.", text=excerpt(topic), limit=LONGEST_TOPIC))
    return choices


def digest_of(choices: Sequence[str]) -> str:
    return hashlib.sha256(to_json(sorted(choices)).encode()).hexdigest()


def fixed_tokens(choices: Sequence[str]) -> int:
    return likely_tokens(INSTRUCTIONS + to_json(choices)) + 20


def room_for_text(context_tokens: int, choices: Sequence[str]) -> int:
    return min(int(context_tokens * USABLE_SHARE) - fixed_tokens(choices) - REPLY_TOKENS, MOST_TOKENS)


def messages_for(lines: Lines, choices: Sequence[str]) -> list[Message]:
    question = to_json({"topics": choices, "lines": lines})
    return [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": question}]


def read_topics(topic_by_sent: Mapping[str, str], reply: str) -> tuple[str, ...]:
    """Only topics of the list, so no word of the model's own is stored. The keys are the topics as they were masked."""
    named = next((found["topics"] for found in json_objects(answer_part(reply)) if "topics" in found), None)
    if isinstance(named, str):
        named = list(metadata_parsing.parse_topics(named))
    if not isinstance(named, list):
        raise Refusal(_("The reply has no list of topics."))
    loosely = {comparable(sent): topic for sent, topic in topic_by_sent.items() if comparable(sent)}
    chosen = (topic_by_sent.get(name) or loosely.get(comparable(name)) for name in named if isinstance(name, str))
    topics = tuple(dict.fromkeys(filter(None, chosen)))
    if named and not topics:
        raise Refusal(_("The reply names no topic of the list."))
    return topics[:MOST_PROPOSED]
