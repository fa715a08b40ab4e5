import csv
import io
import re
from pathlib import Path

from annotation.documents import metadata
from evaluation.display.tables import Table
from evaluation.study import overall_statistics, populations
from tests.scenes import add_rows, interview, load, words


def figures(project):
    tables = overall_statistics.of(populations.choose(project)).tables
    return {table.key: {row[0]: row[1:] for row in table.shown} for table in tables}


def test_the_tables_count_finals_by_split_and_documents_by_their_details(project, lead, signed_in):
    labels = [("train", [1, 4]), ("train", [4]), ("train", []), ("test", [4, 1]), ("test", None)]
    add_rows(
        project,
        [
            {"document": s, "split": s, "text": "嗯我去了。", "ref": "我去了。", "labels": own, "end": 30}
            for s, own in labels
        ],
        as_final=True,
    )
    add_rows(project, interview("open", 4))
    metadata.load(
        project,
        "a.csv",
        "document,age,gender,region,topics,duration\ntrain,74,男,北方,家庭、工作,90\ntest,85,,,家庭,".encode(),
    )
    found = figures(project)
    assert found["documents"] == {
        "Documents": ["3"],
        "Sentences per document": ["3.0"],
        "Seconds per document": ["60.0"],
        "Topic: 家庭": ["2"],
        "Topic: 工作": ["1"],
    }
    assert list(found["sentences"].values())[:6] == [
        ["3", "2", "5"],
        ["1", "1", "2"],
        ["0"] * 3,
        ["0"] * 3,
        ["2", "1", "3"],
        ["15", "10", "25"],
    ]
    assert next(iter(found["shares"].values())) == ["2", "40.00%", "32.06%", "2.91%"]
    assert [found["combinations"][name] for name in ("No error", "Error types: 2")] == [
        ["1", "25.00%"],
        ["2", "50.00%"],
    ]
    wanted = ("Mean age", "Age: 65–74", "Age: 85–94", "Age: not known", "Gender: male", "Region: 北方")
    assert [found["speakers"][name][0] for name in wanted] == ["79.50", "1", "1", "1", "1", "1"]
    assert "Finals that came without labels count in no label's figures: 1" in words(
        signed_in(lead).get("/projects/talks/documents/statistics/")
    )


def test_cs2ws_statistics_are_those_that_the_docs_set_beside_the_papers(span_project, shared):
    load(
        span_project,
        {name: (shared / "cs2w" / name).read_bytes() for name in ("train.jsonl", "val.jsonl")},
        as_final=True,
    )
    found = figures(span_project)["spans"]
    assert (found["Sentences"][:2], found["Characters"][:2]) == (["5,789", "724"], ["121,904", "10,844"])
    manual = (Path(__file__).parents[3] / "docs/statistics.md").read_text("utf-8")
    for name, (train, dev, _total) in found.items():
        assert re.search(rf"^\| {re.escape(name)} \| {train} \| [^|]+ \| {dev} \|", manual, re.MULTILINE), name


def test_a_table_copies_with_its_text_as_text():
    table = Table("t", "50% & more", ["名_称", "值"], [["=a|b\n\\x", "-1,234.50"], ["[c]", 1200], ["d", None]])
    assert list(csv.reader(io.StringIO(table.csv)))[1:] == [["'=a|b\n\\x", "-1234.5"], ["[c]", "1200"], ["d", ""]]
    assert table.markdown.splitlines()[2] == r"| =a\|b \\x | -1,234.50 |"
    assert r"=a\textbar{}b \textbackslash{}x & -1,234.50 \\" in table.latex and r"\caption{50\% \& more}" in table.latex
    assert r"{[}c{]} & 1,200 \\" in table.latex
