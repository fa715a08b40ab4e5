"""Finds street addresses. An address is a place, such as 杨浦区控江路, and a door, such as 一百二十号三零二室."""

import re
from collections.abc import Iterator

from corpus.base import rjieba
from corpus.pii import digits
from corpus.pii.kinds import ADDRESS, HAN, HESITATION, Mention, compact_form, merge_overlapping, plain_form
from corpus.text.chinese_names import NAME_TAG, SURNAME

NUMERALS = "0-9零〇一幺二两三四五六七八九十百千"
NUMERAL = f"[{NUMERALS}]"
PAUSE = rf"(?:[\s,、…的]|{HESITATION})"
DOOR_NUMBER = f"{NUMERAL}{{1,7}}+(?:[-杠之]{NUMERAL}{{1,5}}+){{0,3}}"  # 十二, 12-3, 八之一
NUMBERED_THING = "(?:[线床字码]|机[组子器]|车[厢间]|种子|口)"  # 三号线 is no door
# A number and what it numbers: 120号, 东三单元, B栋.
DOOR_PART = (
    f"(?![一两][座条排户栋幢门层](?!{NUMERAL}){HAN})"  # not 一座桥
    rf"[甲乙丙东西南北第附]?(?:{DOOR_NUMBER}|(?<![A-Za-z])[A-Za-z]\d{{0,2}})\s?"
    f"(?:[号#]楼|号院|号(?!{NUMBERED_THING})|单元|室(?!{NUMERAL}厅)|房间|门(?![课口])|[栋幢座楼层弄组队区期排巷条户#])"
)
# A room's number without 室: 3-2-501, 三零二, 十二零一.
ROOM = (
    rf"(?:{NUMERAL}{{1,4}}(?:[-杠]{NUMERAL}{{1,4}}){{1,3}}|[0-9零〇一幺二两三四五六七八九]{{3,4}}|十[一二三四五六七八九]?零{NUMERAL})"
    rf"(?![ -]?{NUMERAL}{{2}}|\d|{digits.UNIT.pattern})房?"
)
# Parts, a room or both: 120号3单元502.
DOOR = re.compile(f"(?<!{NUMERAL})(?:{DOOR_PART}(?:{PAUSE}{{0,4}}{DOOR_PART}){{0,7}}(?:{PAUSE}{{0,4}}{ROOM})?|{ROOM})")
MORE_DOOR = re.compile(f"(?:(?<=号)[楼院])?(?:{PAUSE}{{0,4}}{DOOR_PART}){{0,8}}(?:{PAUSE}{{0,4}}{ROOM})?")
HOUSE_NUMBER = re.compile("[号栋幢座室弄#杠-]|单元")
BUILDING = re.compile("号[楼院]|[栋幢座室]|单元")
# A door with two levels, such as a building and a room: 5号楼302, 三楼二室.
FLAT = re.compile(
    f"(?:[号#]楼|[栋幢座弄门条]|单元).*(?:单元|[室门号]|{NUMERAL}{{3}})|[号楼层].*(?:室|单元)|单元.*[楼层]"
)
LONE_ROOM = re.compile(f"{NUMERAL}{{3,4}} ?室")

REGION = "(?:省|市|(?<![小社])区|县|镇|乡|街道)"
STREET = "(?:[路街巷弄村屯庄苑坊里]|胡同|大道|小区|社区|[花家]园|公寓|大厦|家属院|大院|宿舍|新城)"
STREET_END = re.compile(f"{STREET}[东西南北中]?[段口]?$")
PLACE_END = re.compile(f"(?:{REGION}|{STREET})$")
# These end like a street, and name none: 走路, 大马路, 农村, 家里.
UNNAMED = re.compile(
    f"(?:^.?{STREET}(?<![^大小][街村庄巷])|[走公铁线思道修问迷条]路|^大?马路|[逛条]街|农村"
    "|[这那哪家院校村城屋厂心夜手市县乡镇区公楼房子店园司位队]里)$"
)
# What says that a home follows: 住在, 搬到, 地址是.
RESIDENCE = re.compile(f"(?:住|家在|搬到|[地住]址)[在的是于到为:]{{0,2}}{PAUSE}{{0,4}}$")
DOOR_PLATE = re.compile(f"门牌号?码?[是为:]?{PAUSE}{{0,4}}{DOOR_NUMBER}号?")
# Words that come before an address and are no part of it.
NOT_IN_A_PLACE = re.compile(
    "[我你您他她它咱俺住在到是去的了就从于和跟们这那个有把叫搬回家来往离给说还也都又才呢吧嘛呀啊呃嗯哦为]+"
    "|[住搬].*|.*[住在到是址]|.*[老娘我他她]家|位于|来自"
)
# jieba's parts of speech: pronoun, time, conjunction, adverb, preposition, verb, and three kinds of particle.
NON_NOUN_TAGS = ("r", "t", "c", "d", "p", "v", "y", "e", "u")
PLACE_TAG = "ns"
LONGEST_PLACE = 30
TRAILING_PAUSE = re.compile(f"{PAUSE}{{0,4}}$")

# Cheap filters that most text fails. They take text that is not in its plain form.
ANY_DOOR = re.compile(
    f"[{NUMERALS}０-９兩A-Z]\\s?[号號栋棟幢座室弄单單门門楼樓组組#]"
    f"|[路街巷村苑区區园園同] ?[{NUMERALS}０-９][{NUMERALS}０-９杠-]{{2}}|牌"
)
REGION_AND_STREET = re.compile(
    f"[省市区區县縣镇鎮乡鄉]{HAN}{{1,8}}?(?:[路街巷村屯]|胡同|小[区區])(?:{HAN}{{1,4}}?(?:[村屯]|胡同|小[区區]))?"
)


def value_of(text: str) -> str:
    """An address stands for its street, so that 十二号 as spoken and 12号 as written are one."""
    return re.sub(f"{NUMERAL}+", "#", re.sub(f",|{HESITATION}", "", compact_form(text)))


def with_doors(text: str) -> list[Mention]:
    """Certain where there is a house number on a named street, or a flat in a building."""
    if not ANY_DOOR.search(text):
        return []
    plain = plain_form(text)
    spans = [(plate.start(), door_end(plain, plate.end()), True) for plate in DOOR_PLATE.finditer(plain)]
    spans += (span for door in DOOR.finditer(plain) if (span := _address_at(plain, door)))
    return merge_overlapping(
        Mention(start, end, ADDRESS, value_of(plain[start:end]), certain) for start, end, certain in spans
    )


def without_doors(text: str) -> Iterator[Mention]:
    """A street or a village with its district, which is only a hint."""
    for match in REGION_AND_STREET.finditer(text):
        plain = plain_form(text[max(match.end() - LONGEST_PLACE, 0) : match.end()])
        place = plain[_place_start(plain, len(plain)) :]
        names_a_region = any(tag in (PLACE_TAG, NAME_TAG) for tag in _tags(place))
        if names_a_region and re.search(f"..{REGION}.", place) and not UNNAMED.search(place):
            yield Mention(match.end() - len(place), match.end(), ADDRESS, value_of(place))


def door_end(plain: str, offset: int) -> int:
    """Where the building, floor and room end that follow this offset."""
    more = MORE_DOOR.match(plain, offset)
    return more.end() if more else offset


def _address_at(plain: str, door: re.Match[str]) -> tuple[int, int, bool] | None:
    """The start and end of the address that has this door, and whether it is certain."""
    place_end = _pause_start(plain, door.start())
    start = _place_start(plain, place_end)
    place = plain[start:place_end]
    door_text = door[0]
    at_home = bool(RESIDENCE.search(plain, max(start - 12, 0), start))
    is_flat = bool(FLAT.search(door_text))
    has_building = bool(BUILDING.search(door_text))
    on_a_street = bool(STREET_END.search(place)) and not UNNAMED.search(place)
    if on_a_street and place.endswith("里"):  # more often it means “inside”
        on_a_street = at_home or is_flat or has_building or PLACE_TAG in _tags(place)

    # A street and a house number.
    if on_a_street and (HOUSE_NUMBER.search(door_text) or (at_home and re.search(f"{NUMERAL}{{3}}", door_text))):
        return start, door.end(), True
    # A flat or a building, at a place that is no street.
    is_dwelling = is_flat or (at_home and has_building)
    if len(place) > 1 and is_dwelling and (at_home or PLACE_TAG in _tags(place)):
        return start, door.end(), True
    # A flat or a room alone.
    if is_flat or (LONE_ROOM.fullmatch(door_text) and not place and (at_home or start == 0)):
        return door.start(), door.end(), True
    # A street with only a floor or a village's group is a hint.
    if on_a_street and re.search("[组队楼层区]", door_text):
        return start, door.end(), False
    return None


def _tags(place: str) -> list[str]:
    return [tag for _word, tag in rjieba.tag(place, False)]


def _pause_start(plain: str, offset: int) -> int:
    pause = TRAILING_PAUSE.search(plain, max(offset - 8, 0), offset)
    return pause.start() if pause else offset


def _place_start(plain: str, end: int) -> int:
    """Where the names of regions and streets begin that end at this offset."""
    start = _name_start(plain, max(end - LONGEST_PLACE, 0), end)
    return regions_start(plain, start) if start < end else end


def regions_start(plain: str, start: int) -> int:
    """Where the city, district and the like begin that come before this offset."""
    earliest = max(start - LONGEST_PLACE, 0)
    while (end := _pause_start(plain, start)) > earliest:
        if not PLACE_END.search(plain, max(end - 3, earliest), end):
            break
        outer_start = _name_start(plain, earliest, end)
        if end - outer_start < 3 or UNNAMED.search(plain[outer_start:end]):
            break
        start = outer_start
    return start


def _name_start(plain: str, earliest: int, end: int) -> int:
    """Where one name begins. Its last words may be anything, as in 解放路; earlier ones must be nouns."""
    start = end
    for word, tag in reversed(rjieba.tag(plain[earliest:end], False)):
        in_a_name = word == "家" and re.search(f"{SURNAME}$", plain[earliest : start - 1])  # 王家村
        if not re.fullmatch(rf"(?:{HAN}|\d)+", word) or (NOT_IN_A_PLACE.fullmatch(word) and not in_a_name):
            break
        name = PLACE_END.sub("", plain[start:end])
        if len(name) >= 2 and (PLACE_END.search(word) or (len(word) > 1 and tag.startswith(NON_NOUN_TAGS))):
            break
        start -= len(word)
    return start
