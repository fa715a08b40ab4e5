"""Tells which of the apparent fillers and repeats carry meaning, so that the `rules` drafter leaves them.

Each test is one construction of spoken Chinese. In doubt the words stay: a reviewer sees a leftover stutter at once,
but may well miss a lost clause.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from corpus.base import rjieba
from llm_jobs.text.disfluencies import COMMAS, FILLER, NUMERALS

CLAUSE_START = re.compile(r"\w*$")
QUESTION_WORD = re.compile("哪|啥|什么|怎么|怎样|咋|谁|多少|几")
NOT_A_QUESTION = re.compile(f"[不没]有?(?:怎么|什么|啥)|为什么|[{NUMERALS}]几|几[十百千]")
PERSON = re.compile("[我你您他她它咱]们?")
KIN = re.compile("([爸妈爷奶姥哥姐弟妹叔舅姑])\\1?|[父母]亲|儿子|女儿|孩子|朋友|同学|老师|师[傅父]")
DENIAL = re.compile("不[是对行用会能要]?|没有?")
MEASURES = "年月天点分家人个次回口本块"
REFLEXIVES = ("自己", "自个", "各人", "各自", "各家")
# Too little to be a clause with what follows, so a repeat after it is a fresh start.
OPENING = re.compile(f"(?:就是|然后|所以|但是|因为|如果|其实)?(?:{PERSON.pattern})?")
# The dictionary lists these as function words, but between two equal phrases they are the verb.
ALSO_VERBS = set("约给替帮管靠为过等到用拿朝按照顶同像让叫得")
RHETORICAL = re.compile("不|难道|^(?:[这那]|[我你您他她]们?)?还[^有要是]")
PARTICLES = "啊呀嘛呢吗吧"
# 不 or 得 and a result: 解决不了, 走得动.
POTENTIAL = re.compile("不[了起动到着上下完好成来过出懂清见惯]|得[了起动到着]")
# 该吃吃, 爱去去: "if it is to be done, do it".
CONDITION = re.compile("(?:(?<!应)该|爱|愿意)$")
REDUPLICATED = re.compile("很[^多]|[^这那哪]儿|.[啊呀]|[一两三][^个些直般定起下种共切]")
AMOUNT = re.compile(f"[{NUMERALS}0-9]+[^个]?")
# Between two equal verbs or adjectives: 说走就走, 看都看不见.
VERB_LINKS = "就也都才越"
STALLING = re.compile(f"[{COMMAS}]*(?:就是|那个|这个|然后|那种)")
# What follows these is a clause, so a pronoun there is its subject and not their object.
TAKES_CLAUSE = re.compile("(?:是|说|觉得|感觉|认为|以为|知道|记得|希望|发现|可能|像|想|为|来|于|有|当|在|比如)$")

# jieba's parts of speech, by their first letter.
VERB, ADJECTIVE, NOUN, PLACE, PRONOUN, ADVERB, PREPOSITION, CONJUNCTION, TIME, POSITION = "vansrdpctf"


@dataclass(frozen=True)
class Cut:
    """A proposed deletion, and the text on either side of it."""

    before: str
    deleted: str
    after: str

    @cached_property
    def phrase(self) -> str:
        """What is repeated, once: 有 where 有有 is cut from 有有有."""
        return re.sub(r"^(.+?)\1+$", r"\1", self.deleted.rstrip(COMMAS))

    @property
    def has_comma(self) -> bool:
        return self.deleted[-1] in COMMAS

    @cached_property
    def clause_before(self) -> str:
        return "".join(CLAUSE_START.findall(self.before[-40:]))

    @property
    def is_said_again(self) -> bool:
        """Whole, as opposed to a restart, which leaves out the phrase's last word."""
        return self.after.startswith(self.phrase)

    @property
    def after_repeat(self) -> str:
        return self.after.removeprefix(self.phrase)


def carries_meaning(text: str, start: int, end: int, kind: str) -> bool:
    cut = Cut(text[:start], text[start:end], text[end:])
    if kind == FILLER:
        return _ends_denial(cut) or _is_needed_particle(cut)
    if not cut.is_said_again:
        return _is_set_phrase(cut) or _is_linked_pair(cut)
    tests = (
        _answers_question,
        _is_free_choice,
        _starts_next_clause,
        _is_object_then_subject,
        _is_reduplication,
        _is_two_words,
        _is_set_phrase,
    )
    return any(test(cut) for test in tests)


def _first_tag(text: str) -> str:
    return str(rjieba.tag(text[:8], False)[0][1][0]) if text else "x"


def _last_word(text: str) -> str:
    return str(rjieba.tag(text[-8:], False)[-1][0])


def _last_tag(text: str) -> str:
    return str(rjieba.tag(text[-8:], False)[-1][1][0]) if text else "x"


def _ends_denial(cut: Cut) -> bool:
    """没有嗯他来了: without the sound, the "no" would negate what follows."""
    return bool(DENIAL.fullmatch(cut.clause_before)) and cut.after[:1].isalnum()


def _is_needed_particle(cut: Cut) -> bool:
    clause = cut.clause_before
    if cut.deleted in "哎唉":
        return cut.after.startswith(tuple("呀呦哟"))  # half of 哎呦
    if cut.deleted not in PARTICLES or not clause:
        return False
    following = cut.after.lstrip(COMMAS)
    last_word, last_tag = _last_word(clause), _last_tag(clause)
    if following.startswith(last_word) and (following != cut.after or last_tag == VERB) and last_tag != PRONOUN:
        return True  # 等啊等, or a question and its echo: 去北京啊，北京
    if cut.deleted == "嘛" and (RHETORICAL.search(clause) or clause[-1] in "为嘛" or cut.after.startswith("嘛")):
        return True  # a rhetorical question (不就完了嘛), or the northern word for 什么
    if cut.deleted == "呢" and PERSON.fullmatch(last_word) and PERSON.match(cut.after):
        return cut.after[0] != last_word[0]  # 你呢我也是
    return _parts_words(cut) if cut.after[:1].isalnum() else _asks_or_exclaims(cut)


def _parts_words(cut: Cut) -> bool:
    """Of a particle with no punctuation after it."""
    clause = cut.clause_before
    last_word, last_tag = _last_word(clause), _last_tag(clause)
    if len(last_word) == 1 and last_tag != PRONOUN and rjieba.has_word(last_word + cut.after[0]):
        return True  # its neighbours would read as one word: 你想嘛要下雨了
    # All that parts two clauses (是啊不是) or the items of a list (鱼啊肉啊), unless it follows a topic.
    could_fuse = len(last_word) == 1 and last_word != "的"
    is_reply = clause.endswith(tuple("是对好行有了")) or (last_word == clause and last_tag != NOUN)
    is_topic = last_tag in (PRONOUN, CONJUNCTION, TIME, POSITION, ADVERB)
    return cut.deleted in "啊呀" and (could_fuse or is_reply) and not is_topic


def _asks_or_exclaims(cut: Cut) -> bool:
    """你也去啊, 不是挺好啊, 多大呀: only the particle makes the clause a question or an exclamation."""
    clause = cut.clause_before
    asks_listener = re.search("[你您]", clause) and not QUESTION_WORD.search(clause)
    # At the end of a sentence, a negation or a bare amount may be a surprised question: 他不来啊, 八十啊.
    is_last = not re.search(r"\w", cut.after)
    may_ask = is_last and cut.deleted != "嘛" and (re.search("[不没]", clause) or AMOUNT.fullmatch(clause))
    return bool(asks_listener or may_ask or re.search("不是.|多么?[^少]$", clause))


def _is_set_phrase(cut: Cut) -> bool:
    """动不动, 实打实: the dictionary has the two halves as one word."""
    return len(cut.phrase) == 2 and bool(rjieba.has_word(cut.deleted + cut.after[:1]))


def _is_linked_pair(cut: Cut) -> bool:
    """说走就走, 看都看不见, 自己给自己, 吃了吗吃了: the word between the two is grammar, not a false start."""
    shared = 0
    while cut.phrase[shared] == cut.after[shared : shared + 1]:
        shared += 1
    stem, link = cut.phrase[:shared], cut.phrase[shared:]
    if not stem:
        return False  # a word's last character, said again
    if STALLING.fullmatch(link):
        # 就吃这个，吃了就好 and 我们种棉花，这个棉花: one clause is complete, and the next takes it up.
        has_object = cut.has_comma and link.endswith(("个", "种")) and _last_tag(stem) == VERB
        return has_object or (link[0] in COMMAS and bool(cut.clause_before))
    if link[0] in COMMAS + PARTICLES or QUESTION_WORD.search(stem):
        return True
    if link in "有想要":  # 各家有各家的难处, 没孩子想孩子
        return stem in REFLEXIVES or _last_tag(stem) not in (PRONOUN, ADVERB, CONJUNCTION, TIME)
    if link in ALSO_VERBS:
        return True
    if _first_tag(link) == PREPOSITION:
        return stem in REFLEXIVES
    is_predicate = _last_tag(stem) in (VERB, ADJECTIVE) and len(stem) <= 4 and not PERSON.search(stem)
    return (link in VERB_LINKS and is_predicate) or (link == "都" and stem.endswith("的"))


def _answers_question(cut: Cut) -> bool:
    """喜欢不喜欢喜欢, 吃了没没吃: the second one begins the answer, or the correction."""
    if cut.phrase == "不" and not cut.clause_before and not cut.has_comma:
        return not cut.after.startswith(("不是", "不对", "不行"))  # "no, no": one 不 would negate what follows
    if cut.phrase in ("不", "没"):
        return _last_tag(cut.clause_before) in (VERB, ADJECTIVE) or cut.before.endswith(("了", "过"))
    return cut.before.endswith(("不", "没")) and _first_tag(cut.phrase) in (VERB, ADJECTIVE, PREPOSITION)


def _is_free_choice(cut: Cut) -> bool:
    """爱去哪去哪, 想怎么做怎么做, 该吃吃: the first states a condition, and the second what follows from it."""
    if CONDITION.search(cut.before):
        return True
    if QUESTION_WORD.fullmatch(cut.phrase):
        return _last_tag(cut.clause_before) == VERB and not cut.before.endswith(("是", "有", "到"))
    return bool(QUESTION_WORD.search(NOT_A_QUESTION.sub("", cut.phrase)))


def _starts_next_clause(cut: Cut) -> bool:
    """能修就修，修不好再换: one clause ends with the words that the next begins with."""
    if POTENTIAL.match(cut.after_repeat) and _first_tag(cut.phrase) == VERB:
        return len(cut.phrase) > 1 or cut.has_comma
    if OPENING.fullmatch(cut.clause_before):
        return False
    if not cut.has_comma:
        return any(comma in cut.phrase for comma in COMMAS)  # the ends and the starts of clauses happen to match
    return _last_tag(cut.phrase) not in (ADVERB, PREPOSITION, CONJUNCTION) and not cut.phrase.endswith(tuple("是个的"))


def _is_object_then_subject(cut: Cut) -> bool:
    """给他他不要, 找大夫大夫不在: the same, with no comma."""
    before = cut.clause_before
    takes_object = _last_tag(before) in (VERB, PREPOSITION) or before.endswith(tuple("问管教帮到"))
    if not takes_object or TAKES_CLAUSE.search(before):
        return False
    if PERSON.fullmatch(cut.phrase):
        return _first_tag(cut.after_repeat) not in (NOUN, PRONOUN) and cut.after_repeat[:1] not in "的们"
    is_noun = len(cut.phrase) > 1 and _last_tag(cut.phrase) in (NOUN, PLACE)
    return is_noun and _first_tag(cut.after_repeat) in (VERB, ADVERB, ADJECTIVE)


def _is_reduplication(cut: Cut) -> bool:
    """很厚很厚 is a degree, 一趟一趟 a series, 九点，九点半 a range, and 的妈妈的妈妈 a generation."""
    phrase = cut.phrase
    if len(phrase) == 1:
        return phrase in "嘛试"
    if "的" in (phrase[0], phrase[-1]) and KIN.fullmatch(phrase.strip("的")):
        return True
    if re.match(f"[{NUMERALS}几]", phrase) and cut.after_repeat.startswith(("的", "地")):
        return True
    if phrase == "一个":
        return _first_tag(cut.after_repeat) == VERB
    return bool(REDUPLICATED.fullmatch(phrase) or (cut.has_comma and AMOUNT.fullmatch(phrase)))


def _is_two_words(cut: Cut) -> bool:
    """有有名的, 包包子, 上上海, 那几年年轻: a word of one character, and then a longer one that starts with it."""
    word, tag = rjieba.tag(cut.after[:8], False)[0]
    if len(cut.phrase) > 1 or len(word) == 1:
        return False
    if cut.phrase == "有":
        return word[1] not in "点些的时一人个"
    if cut.phrase in "上下":
        return bool(tag == "ns")
    if cut.phrase in MEASURES:
        return cut.before.endswith(tuple(NUMERALS + "0123456789这那些几每半多"))
    return word[1] == "子" and _first_tag(cut.phrase) == VERB
