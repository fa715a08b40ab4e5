"""Finds the names that people give as names: their own, those of others, and answers to a question for one.

A lead-in is the words that come before a name, such as 我叫. The weaker it is, the more name-like what follows must be.
"""

import re
from collections.abc import Callable, Iterator

from corpus.base import rjieba
from corpus.pii.kinds import HAN, HESITATION, NAME, Mention, compact_form, plain_form
from corpus.text import chinese_names
from corpus.text.chinese_names import GIVEN_CHARACTER, SURNAME

PAUSE = rf"(?:[\s,、:…\"“「—]|{HESITATION})"
RELATION = (
    "(?:老伴儿?|爱人|丈夫|妻子|老[公婆大二三幺]|老头[子儿]?|老太[婆太]|媳妇儿?|先生|太太|对象|[儿孙侄孩嫂]子|女[儿婿]|[闺孙侄]女"
    "|外[孙甥公婆]|姑娘|[父母]亲|[爸妈爹娘哥姐弟妹爷奶姥叔舅姑姨]{1,2}|同[事学志]|[朋战工]友|邻居|老[师乡板]|师[傅父]|徒弟"
    "|学生|医生|大夫|保姆|护工|[班队厂校村]长)"
)
# A question for a name: 您叫什么名字, 怎么称呼, 贵姓.
ASKED = (
    f"(?:叫(?:什么|啥)名字?儿?|(?:[您你他她]|{RELATION})叫(?:什么|啥)|怎么称呼您?|贵姓|尊姓大名"
    "|(?:名字|姓名)(?:是|叫)?(?:什么|啥)|[说报讲问]一?下[您你]?的?(?:名字|姓名)|[您你]的(?:名字|姓名))"
)
# After a question, 我姓王 or a final 叫, the name may come in the next sentence.
UNFINISHED_LEAD_IN = re.compile(rf"{ASKED}|(?<![百同])姓{SURNAME}|(?:叫|名字是)(?:{PAUSE}|。){{0,6}}$")
# What comes before a name, from the strongest evidence to the weakest.
ANNOUNCED = re.compile(
    rf"(?:(?:我|俺|本人){PAUSE}{{0,3}}[呢就]?,?叫做?"  # 我叫
    r"|(?<!它)(?<!它的)(?:名字|[姓全大本原学真]名)[呢就]?,?(?:叫做?|[是为:])"  # 名字是
    r"|(?<![地书片剧店外])名叫"  # 名叫, but not 书名叫
    rf"|{ASKED}(?:来着)?[呀呢吗吧啊]?[?。,\s](?:{PAUSE}|[。?!]|我[呀啊]?|叫|好的?){{0,10}})"  # 您贵姓？我呀，
    rf"(?:{PAUSE}|叫){{0,6}}"
)
# 他叫, 我老伴呢叫
CALLED = re.compile(
    rf"(?:[他她人]|{RELATION})(?:[^。?!\n叫它]{{0,12}},|[呢就也]|的)?{PAUSE}{{0,3}}叫做?(?:{PAUSE}|叫){{0,6}}"
)
PRESENTED = re.compile(
    # 我是, 这位是, 我是三车间的
    rf"(?:(?:[我俺]|这位)就?是(?:{HAN}{{2,10}}?的(?={SURNAME}{GIVEN_CHARACTER}{{2}}(?!{HAN})))?|本人"
    r"|(?<![^\n。?!])叫"  # 叫 at the start of a sentence
    rf"|[我俺他她]们?[的家]?[大小二三]?{RELATION}是?){PAUSE}{{0,6}}"  # 我大儿子
)
SURNAME_FIRST = re.compile(
    rf"(?<![百同])姓(?P<surname>{SURNAME}|{HAN})"  # 姓王, but not 老百姓
    rf"(?:[^叫名\n]{{0,10}}?[,。]|(?>{PAUSE})*+)\n?{PAUSE}{{0,4}}我?"  # a remark or a pause
    rf"(?:单?名字?[叫是]?|叫做?|(?=(?P=surname){HAN}{{2}}(?!{HAN})))(?:一个)?{PAUSE}{{0,6}}"  # 单名, 叫, 王秀兰
)
# Cheap filters that most text fails. They take text that is not in its plain form.
ANY_UNFINISHED_LEAD_IN = re.compile("[叫姓名呼]")
ANY_LEAD_IN = re.compile(
    "[叫姓]|名[字是为為:：]|[称稱]呼|本人|[我俺位]就?是"
    "|[我俺他她][们們]?[的家]?[大小二三]?[老爱愛丈妻媳先太对對儿兒孙孫侄孩嫂女闺閨外姑父母爸妈媽爹娘哥姐弟妹爷爺奶姥叔舅姨同朋战戰邻鄰师師徒]"
)

SURNAME_AND_PAUSE = re.compile(f"({SURNAME}|{HAN}){PAUSE}{{0,4}}")
TITLE = re.compile(chinese_names.TITLE)
GIVEN_NAME = re.compile(f"({HAN})(?:\\s?({HAN}))?")
# The first 王 of 王，王秀兰.
FALSE_START = re.compile(rf"({HAN}{{1,2}}){PAUSE}{{0,4}}(?=\1)")
# John Smith, 买买提·艾力
FOREIGN_NAME = re.compile(rf"[A-Z][a-z]+(?: [A-Z][a-z]+){{1,2}}|{HAN}{{1,6}}(?:·{HAN}{{1,6}})+")
NEVER_IN_A_NAME = re.compile("[的了是呢吧嘛吗呀啊呃嗯哦啦哈我你您他她它们这那个就也都不没很把被给去在住叫跟说什啥]")
CLAUSE_END = re.compile(f"(?!{HAN})|[呢吧嘛呀啊呃嗯哦啦哈]|今年|现在|家住|住在|是|我")
# How a character of a name is told from others that sound the same: 兰花的兰, 弓长张.
SPELLING = re.compile(
    rf"(?P<word>{HAN}{{2}})的(?P<character>{HAN})"
    rf"|(?:三横|弓长|立早|木子|耳东|口天|古月|双木|草头|言午)(?P<surname>{HAN})"
)
SPELLING_REACH = 40


def find(text: str) -> list[Mention]:
    if not ANY_LEAD_IN.search(text):
        return []
    plain = plain_form(text)
    by_end: dict[int, Mention] = {}  # several lead-ins may find one name, and the first counts
    for mention in (*_after_surnames(plain), *_after_lead_ins(plain)):
        by_end.setdefault(mention.end, mention)
    names = list(by_end.values())
    return names + [spelling for name in names for spelling in _spellings_of(plain, name)]


def may_lead_to_name(text: str) -> bool:
    """Whether the name that this sentence leads up to may be in the next one."""
    return bool(ANY_UNFINISHED_LEAD_IN.search(text) and UNFINISHED_LEAD_IN.search(plain_form(text)))


def _after_lead_ins(plain: str) -> Iterator[Mention]:
    for lead_in, fits in ((ANNOUNCED, _fits_announced), (CALLED, _fits_called), (PRESENTED, _fits_presented)):
        for match in lead_in.finditer(plain):
            start = match.end()
            if plain.startswith("。\n", start) and lead_in is not PRESENTED:
                start += 2
            if lead_in is not PRESENTED and (foreign := FOREIGN_NAME.match(plain, start)):
                yield Mention(*foreign.span(), NAME, compact_form(foreign[0]), certain=True)
            elif name := _name_at(plain, start, fits):
                yield name


def _after_surnames(plain: str) -> Iterator[Mention]:
    """我姓王，叫秀兰: the surname and the given name are both mentions of 王秀兰."""
    for lead_in in SURNAME_FIRST.finditer(plain):
        surname = lead_in["surname"]
        start = lead_in.end()
        repeats_surname = plain.startswith(surname, start)
        given_name_start = start + len(surname) if repeats_surname else start
        for end in _given_name_ends(plain, given_name_start):
            given_name = plain[given_name_start:end]
            full_name = surname + given_name
            if chinese_names.NOT_A_FULL_NAME.fullmatch(full_name):
                continue
            if re.fullmatch(f"{GIVEN_CHARACTER}+", given_name) or (repeats_surname and CLAUSE_END.match(plain, end)):
                yield Mention(*lead_in.span("surname"), NAME, full_name, certain=True)
                yield Mention(start, end, NAME, full_name, certain=True)
                break


def _name_at(plain: str, start: int, fits: Callable[[str, bool], bool]) -> Mention | None:
    false_start = FALSE_START.match(plain, start)
    surname_start = false_start.end() if false_start else start
    surname = SURNAME_AND_PAUSE.match(plain, surname_start)
    if not surname:
        return None
    for end in _given_name_ends(plain, surname.end()):
        name = surname[1] + "".join(plain[surname.end() : end].split())
        if not TITLE.match(plain, surname.end()) and fits(name, bool(CLAUSE_END.match(plain, end))):
            return Mention(start, end, NAME, name, certain=True)
    return None


def _given_name_ends(plain: str, start: int) -> list[int]:
    """Where a given name may end that begins at this offset, the likelier place first."""
    match = GIVEN_NAME.match(plain, start)
    if not match:
        return []
    first, second = match.groups()
    after_one = start + 1
    after_two = match.end()
    clause_ends_after_one = CLAUSE_END.match(plain, after_one)
    clause_ends_after_two = CLAUSE_END.match(plain, after_two)
    if NEVER_IN_A_NAME.match(first):
        return [after_two] if first == "在" and second and clause_ends_after_two else []  # 张在田
    if not second or NEVER_IN_A_NAME.match(second):
        return [after_one]
    if clause_ends_after_two and not clause_ends_after_one:
        return [after_two]
    second_begins_a_word = rjieba.has_word(plain[after_two - 1 : after_two + 1])
    second_is_usual = re.match(GIVEN_CHARACTER, second)
    if clause_ends_after_one and (second_begins_a_word or not second_is_usual):
        return [after_one]
    return [after_two, after_one] if second_is_usual else [after_one, after_two]


def _fits_announced(name: str, ends_clause: bool) -> bool:
    """After 我叫 or 名字是, nearly anything is a name, even with a rare surname or none."""
    if chinese_names.is_full_name(name):
        return True
    if not ends_clause or chinese_names.NOT_A_FULL_NAME.fullmatch(name):
        return False
    if chinese_names.FULL_NAME.fullmatch(name):
        return chinese_names.may_be_full_name(name)
    if rjieba.has_word(name) or name.startswith(("老", "小")) or NEVER_IN_A_NAME.match(name):
        return False
    has_usual_given_name = re.fullmatch(f".{GIVEN_CHARACTER}{{2}}", name) and not chinese_names.begins_with_a_word(name)
    return bool(
        has_usual_given_name or (chinese_names.is_tagged_as_name(name) and re.search(GIVEN_CHARACTER, name[1:]))
    )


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
    if not ends_clause and len(name) <= 2:
        return False
    return name.startswith(chinese_names.UNAMBIGUOUS_SURNAMES) or chinese_names.is_tagged_as_name(name)


def _spellings_of(plain: str, name: Mention) -> Iterator[Mention]:
    """Where the speaker goes on to spell the name, as in 秀丽的秀，兰花的兰."""
    for match in SPELLING.finditer(plain, name.end, name.end + SPELLING_REACH):
        character = match["surname"] or match["character"]
        if character in name.value and (match["surname"] or character in match["word"]):
            yield Mention(*match.span(), NAME, name.value, certain=True)
