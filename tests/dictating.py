"""Made-up numbers, and the ways in which people dictate them."""

from hypothesis import strategies as st

SCRIPTS = ["0123456789", "０１２３４５６７８９", "零一二三四五六七八九", "洞幺两三四五六拐八勾", "零壹贰叁肆伍陆柒捌玖"]
BETWEEN = ["，", " ", "杠", "，嗯，", "，然后是", "，后面是", "，我想想啊，", "。|", "。|对。|", "。|好，您说。|接着是"]
# Each with what may be said before it, and the sizes of its groups.
NUMBERS = [
    (r"1[3-8][0-9]{8}[1-9]", ["", "手机是"], [(3, 4, 4), (7, 4), (3, 8), (4, 4, 3)]),
    (r"0[1-9][0-9]{8}[1-9]", ["", "座机是"], [(3, 4, 4), (4, 7)]),
    (r"[13456][1-4][0-9]{4}19[3-9][0-9]0[1-9]1[0-9]{4}[1-9X]", ["", "身份证是"], [(6, 8, 4), (3, 3, 4, 4, 4)]),
    (r"[456][0-9]{15}", ["银行卡是"], [(4, 4, 4, 4), (8, 8)]),
]


@st.composite
def dictations(draw):
    """A number, and the turns in which it is said. The listener may echo a group."""
    pattern, openings, groupings = draw(st.sampled_from(NUMBERS))
    number = draw(st.from_regex(pattern, fullmatch=True))
    said, at = draw(st.sampled_from(openings)), 0
    for size in draw(st.sampled_from(groupings)):
        group = number[at : at + size].translate(str.maketrans(SCRIPTS[0], draw(st.sampled_from(SCRIPTS))))
        said += draw(st.sampled_from(BETWEEN)) + group if at else group
        if draw(st.booleans()):
            said += f"。|{group}，对"
        at += size
    return number, f"{said}。".split("|")
