from evaluation.display.tables import Figure, Table
from evaluation.management.output import written

ROWS = [["a_1", "0.50 [0.4, 0.6]", "-0.20"], ["b", "0.50 [0.1, 0.9]", "+1,000.10"], ["c", "0.25", None]]
SCORES = Table("t", "Scores", ["System", "F", "Errors"], ROWS)


def test_the_best_follows_each_columns_direction_and_ties_are_all_best():
    assert SCORES.with_best({1: True, 2: False}).best == [(0, 1), (0, 2), (1, 1)]
    assert SCORES.with_best({1: False, 2: True}).best == [(1, 2), (2, 1)]


def test_only_rows_of_one_group_are_compared_and_a_lone_value_is_not_best():
    assert SCORES.with_best({1: True, 2: True}, [None, "x", "x"]).best == [(1, 1)]
    assert SCORES.with_best({1: True}, ["x", "y", "z"]).best == []


def test_each_form_marks_the_value_and_not_its_interval_and_csv_stays_plain():
    table = SCORES.with_best({1: True})
    assert r"| a\_1 | **0.50** \[0.4, 0.6\] | -0.20 |" in table.markdown
    assert r"a\_1 & \textbf{0.50} {[}0.4, 0.6{]} & -0.20 \\" in table.latex
    assert written([table], "text").count("*0.50 [") == 2 and "*0.25" not in written([table], "text")
    assert table.csv == SCORES.csv
    assert [row.cells[0].is_best for row in table.page_rows] == [True, True, False]


def test_a_figure_is_copied_with_its_count_and_without_its_link():
    rows = [["x", Figure("-0.10 [-0.30, 0.20]", 1200, "/link/")], ["y", Figure(None, 0, "/link/", "no data")]]
    table = Table("t", "Agreement", ["", "κ"], rows)
    assert table.csv.replace('"', "").splitlines() == [",κ,κ low,κ high,κ n", "x,-0.1,-0.3,0.2,1200", "y,,,,0"]
    assert r"| x | -0.10 \[-0.30, 0.20\] (n=1,200) |" in table.markdown and r"$\kappa$" in table.latex
