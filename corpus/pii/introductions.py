"""Finds the names that people give as names: their own, those of others, and answers to a question for one."""

import re
from collections.abc import Callable, Iterator

import rjieba

from corpus.pii.kinds import HAN, HESITATION, NAME, Mention, compact_form, plain_form
from corpus.text import chinese_names
from corpus.text.chinese_names import GIVEN, SURNAME

PAUSE = rf"(?:[\s,、:…\"“「—]|{HESITATION})"
RELATION = (
    "(?:老伴儿?|爱人|丈夫|妻子|老[公婆大二三幺]|老头[子儿]?|老太[婆太]|媳妇儿?|先生|太太|对象|[儿孙侄孩嫂]子|女[儿婿]|[闺孙侄]女"
    "|外[孙甥公婆]|姑娘|[父母]亲|[爸妈爹娘哥姐弟妹爷奶姥叔舅姑姨]{1,2}|同[事学志]|[朋战工]友|邻居|老[师乡板]|师[傅父]|徒弟"
    "|学生|医生|大夫|保姆|护工|[班队厂校村]长)"
)
ASKED = (
    f"(?:叫(?:什么|啥)名字?儿?|(?:[您你他她]|{RELATION})叫(?:什么|啥)|怎么称呼您?|贵姓|尊姓大名"
    "|(?:名字|姓名)(?:是|叫)?(?:什么|啥)|[说报讲问]一?下[您你]?的?(?:名字|姓名)|[您你]的(?:名字|姓名))"
)
OPEN_LEAD = re.compile(rf"{ASKED}|(?<![百同])姓{SURNAME}|(?:叫|名字是)(?:{PAUSE}|。){{0,6}}$")
# What comes before a name, from the strongest evidence to the weakest.
ANNOUNCED = re.compile(
    rf"(?:(?:我|俺|本人){PAUSE}{{0,3}}[呢就]?,?叫做?|(?<!它)(?<!它的)(?:名字|[姓全大本原学真]名)[呢就]?,?(?:叫做?|[是为:])|(?<![地书片剧店外])名叫"
    rf"|{ASKED}(?:来着)?[呀呢吗吧啊]?[?。,\s](?:{PAUSE}|[。?!]|我[呀啊]?|叫|好的?){{0,10}})(?:{PAUSE}|叫){{0,6}}"
)
CALLED = re.compile(
    rf"(?:[他她人]|{RELATION})(?:[^。?!\n叫它]{{0,12}},|[呢就也]|的)?{PAUSE}{{0,3}}叫做?(?:{PAUSE}|叫){{0,6}}"
)
PRESENTED = re.compile(
    rf"(?:(?:[我俺]|这位)就?是(?:{HAN}{{2,10}}?的(?={SURNAME}{GIVEN}{{2}}(?!{HAN})))?|本人|(?<![^\n。?!])叫"
    rf"|[我俺他她]们?[的家]?[大小二三]?{RELATION}是?){PAUSE}{{0,6}}"
)
SURNAME_FIRST = re.compile(
    rf"(?<![百同])姓(?P<surname>{SURNAME}|{HAN})(?:[^叫名\n]{{0,10}}?[,。]|{PAUSE}*+)\n?{PAUSE}{{0,4}}我?"
    rf"(?:单?名字?[叫是]?|叫做?|(?=(?P=surname){HAN}{{2}}(?!{HAN})))(?:一个)?{PAUSE}{{0,6}}"
)
# Quick looks that most text fails. They take text that is not plain.
ANY_OPEN_LEAD = re.compile("[叫姓名呼]")
ANY_LEAD = re.compile(
    "[叫姓]|名[字是为為:：]|[称稱]呼|本人|[我俺位]就?是"
    "|[我俺他她][们們]?[的家]?[大小二三]?[老爱愛丈妻媳先太对對儿兒孙孫侄孩嫂女闺閨外姑父母爸妈媽爹娘哥姐弟妹爷爺奶姥叔舅姨同朋战戰邻鄰师師徒]"
)

SURNAME_AND_PAUSE = re.compile(f"({SURNAME}|{HAN}){PAUSE}{{0,4}}")
TITLE = re.compile(chinese_names.TITLE)
GIVEN_NAME = re.compile(f"({HAN})(?:\\s?({HAN}))?")
FALSE_START = re.compile(rf"({HAN}{{1,2}}){PAUSE}{{0,4}}(?=\1)")
FOREIGN = re.compile(rf"[A-Z][a-z]+(?: [A-Z][a-z]+){{1,2}}|{HAN}{{1,6}}(?:·{HAN}{{1,6}})+")
NEVER_IN_A_NAME = re.compile("[的了是呢吧嘛吗呀啊呃嗯哦啦哈我你您他她它们这那个就也都不没很把被给去在住叫跟说什啥]")
CLAUSE_END = re.compile(f"(?!{HAN})|[呢吧嘛呀啊呃嗯哦啦哈]|今年|现在|家住|住在|是|我")
# How a character of a name is told from others that sound the same.
SPELLING = re.compile(
    rf"({HAN}{{2}})的(?P<character>{HAN})|(?:三横|弓长|立早|木子|耳东|口天|古月|双木|草头|言午)(?P<surname>{HAN})"
)
SPELLING_REACH = 40


def find(text: str) -> list[Mention]:
    if not ANY_LEAD.search(text):
        return []
    plain = plain_form(text)
    found: dict[int, Mention] = {}
    for mention in (*_after_surnames(plain), *_after_leads(plain)):
        found.setdefault(mention.end, mention)
    return [*found.values(), *(spelled for name in found.values() for spelled in _spelled(plain, name))]


def goes_on(text: str) -> bool:
    """Whether the name that this sentence leads up to may be in the next one."""
    return bool(ANY_OPEN_LEAD.search(text) and OPEN_LEAD.search(plain_form(text)))


def _after_leads(plain: str) -> Iterator[Mention]:
    for lead, fits in ((ANNOUNCED, _fits_announced), (CALLED, _fits_called), (PRESENTED, _fits_presented)):
        for before in lead.finditer(plain):
            start = before.end()
            if plain.startswith("。\n", start) and lead is not PRESENTED:
                start += 2
            if lead is not PRESENTED and (foreign := FOREIGN.match(plain, start)):
                yield Mention(*foreign.span(), NAME, compact_form(foreign[0]), certain=True)
            elif name := _name_at(plain, start, fits):
                yield name


def _after_surnames(plain: str) -> Iterator[Mention]:
    """我姓王，叫秀兰: the surname and the given name are both mentions of 王秀兰."""
    for before in SURNAME_FIRST.finditer(plain):
        surname, start = before["surname"], before.end()
        given_start = start + len(surname) if plain.startswith(surname, start) else start
        for end in _ends(plain, given_start):
            given = plain[given_start:end]
            if not chinese_names.NOT_IN_FULL.fullmatch(surname + given) and (
                re.fullmatch(f"{GIVEN}+", given) or (given_start > start and CLAUSE_END.match(plain, end))
            ):
                yield Mention(*before.span("surname"), NAME, surname + given, certain=True)
                yield Mention(start, end, NAME, surname + given, certain=True)
                break


def _name_at(plain: str, start: int, fits: Callable[[str, bool], bool]) -> Mention | None:
    false_start = FALSE_START.match(plain, start)
    at = false_start.end() if false_start else start
    surname = SURNAME_AND_PAUSE.match(plain, at)
    if not surname:
        return None
    for end in _ends(plain, surname.end()):
        name = surname[1] + "".join(plain[surname.end() : end].split())
        if not TITLE.match(plain, surname.end()) and fits(name, bool(CLAUSE_END.match(plain, end))):
            return Mention(start, end, NAME, name, certain=True)
    return None


def _ends(plain: str, start: int) -> list[int]:
    """Where a given name may end that begins at this offset, the likelier place first."""
    given = GIVEN_NAME.match(plain, start)
    if not given:
        return []
    short, long = start + 1, given.end()
    if NEVER_IN_A_NAME.match(given[1]):
        return [long] if given[1] == "在" and given[2] and CLAUSE_END.match(plain, long) else []  # 张在田
    if not given[2] or NEVER_IN_A_NAME.match(given[2]):
        return [short]
    if CLAUSE_END.match(plain, long) and not CLAUSE_END.match(plain, short):
        return [long]
    begins_a_word = rjieba.has_word(plain[long - 1 : long + 1])
    if CLAUSE_END.match(plain, short) and (begins_a_word or not re.match(GIVEN, given[2])):
        return [short]
    return [long, short] if re.match(GIVEN, given[2]) else [short, long]


def _fits_announced(name: str, ends_clause: bool) -> bool:
    """After 我叫 or 名字是, nearly anything is a name, even with a rare surname or none."""
    if chinese_names.is_full_name(name):
        return True
    if not ends_clause or chinese_names.NOT_IN_FULL.fullmatch(name):
        return False
    if chinese_names.FULL.fullmatch(name):
        return chinese_names.may_be_full_name(name)
    if rjieba.has_word(name) or name.startswith(("老", "小")) or NEVER_IN_A_NAME.match(name):
        return False
    has_usual_given_name = re.fullmatch(f".{GIVEN}{{2}}", name) and not chinese_names.begins_with_a_word(name)
    return bool(has_usual_given_name or (chinese_names.is_tagged_as_name(name) and re.search(GIVEN, name[1:])))


def _fits_called(name: str, ends_clause: bool) -> bool:
    """After 他叫, which also means “he tells”."""
    if ends_clause and chinese_names.may_be_full_name(name) and chinese_names.is_tagged_as_name(name):
        return True
    return chinese_names.is_full_name(name) and (ends_clause or not chinese_names.begins_with_a_word(name))


def _fits_presented(name: str, ends_clause: bool) -> bool:
    """After 我是 or 我老伴, anything may follow."""
    if not chinese_names.is_full_name(name) or chinese_names.begins_with_a_word(name):
        return False
    if ends_clause and len(name) > 2 and chinese_names.USUAL_NAME.fullmatch(name):
        return True
    return (ends_clause or len(name) > 2) and (
        name.startswith(chinese_names.PLAIN_SURNAMES) or chinese_names.is_tagged_as_name(name)
    )


def _spelled(plain: str, name: Mention) -> Iterator[Mention]:
    """秀丽的秀，兰花的兰"""
    for found in SPELLING.finditer(plain, name.end, name.end + SPELLING_REACH):
        character = found["surname"] or found["character"]
        if character in name.value and (found["surname"] or character in found[1]):
            yield Mention(*found.span(), NAME, name.value, certain=True)
