import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.releases.features import ShapeFinder

keys = st.sampled_from("abc")
scalars = st.sampled_from([None, True, 1, 1.5, "好"])
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner), max_leaves=4)


def shape_of(rows, one_by_one=False):
    finder = ShapeFinder()
    for row in rows:
        finder.add(row)
        if one_by_one:
            finder.shape()
    return finder.shape()


@pytest.mark.parametrize(
    ("cells", "shape"),
    [
        ([None, 1, 1.5], "float64"),
        ([1, True], "json"),
        ([[], None, [1]], ["int64"]),
        ([[1], "好", [1]], "json"),
        ([{}, {"b": None}, {"c": "好"}], {"b": None, "c": "string"}),
    ],
)
def test_a_column_gets_the_narrowest_shape(cells, shape):
    assert shape_of({"a": cell} for cell in cells) == {"a": shape}


@given(st.lists(st.dictionaries(keys, values), max_size=4))
def test_it_does_not_matter_how_many_rows_are_taken_at_once(rows):
    assert repr(shape_of(rows)) == repr(shape_of(rows, one_by_one=True))
