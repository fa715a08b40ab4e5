from hypothesis import given
from hypothesis import strategies as st

from annotation.edits import Edit, diff, edits


def test_f6_only_the_deleted_word_is_marked():
    assert edits("他那个明天来", "他明天来") == [Edit(1, 3, "")]


def test_the_first_of_two_repeats_is_the_deleted_one():
    assert edits("千万不要不要贪心", "千万不要贪心") == [Edit(2, 4, "")]


def test_offsets_are_code_points():
    assert edits("𠮷😀那个很好", "𠮷😀很好") == [Edit(2, 4, "")]


@given(st.text("我他那个𠮷，", max_size=20), st.text("我他那个𠮷，", max_size=20))
def test_a_diff_spells_out_both_texts(spoken, written):
    pieces = diff(spoken, written)
    assert "".join(piece.spoken for piece in pieces) == spoken
    assert "".join(piece.written for piece in pieces) == written
