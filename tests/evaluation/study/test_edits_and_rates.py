import csv
import io
from urllib.parse import parse_qsl

from annotation.documents import metadata
from annotation.reviewing import adjudication
from corpus.accounts import users
from corpus.models import Role
from corpus.text.records import Answer, AppliedLabel
from tests.scenes import add_rows, add_texts, screen, words


def test_edits_are_counted_by_kind_and_each_opens_its_examples(finals, get):
    tables = {table.key: table for table, _more in get("edits").context["lists"]}
    assert {key: table.shown for key, table in tables.items()} == {
        "edits-delete": [["那个", "4", "2", "1,000.00"], ["嗯", "1", "1", "250.00"]],
        "edits-insert": [["他", "1", "1", "250.00"]],
        "edits-replace": [["俺 → 我", "2", "2", "500.00"]],
    }
    for table in tables.values():
        for link, (name, count, *_rest) in zip(table.links, table.rows, strict=True):
            lines = get("edits", **dict(parse_qsl(link[1:]))).context["lines"]
            assert [line.keyword.middle for line in lines] == [name.partition(" ")[0]] * count
    assert "not among the listed ones" in words(get("edits", kind="delete", old="没有"))


def test_punctuation_is_no_edit_and_a_move_counts_once(project, get):
    pairs = [
        ("好，走。", "好。走。"),
        ("他已经走了很久昨天", "昨天他已经走了很久"),
        ("嗯，好。", "好。"),
        ("嗯对。", "对。"),
    ]
    add_rows(project, [{"text": spoken, "ref": written} for spoken, written in pairs], as_final=True)
    found = {table.key: [row[:2] for row in table.rows] for table, _more in get("edits").context["lists"]}
    assert found == {"edits-delete": [("嗯", 2)], "edits-move": [("昨天", 1)]}
    assert "came without labels" in words(get("label-rates"))


def test_rates_leave_out_what_was_never_judged_and_name_what_is_unknown(finals, get):
    def rows(grouping):
        return [row[:4] for row in get("label-rates", by=grouping).context["table"].shown]

    everyone = ["All", "1", "3", "66.67%"]
    assert rows("age") == [["65–74", "1", "2", "100.00%"], ["not known", "1", "1", "0.00%"], everyone]
    assert rows("role") == [["subject", "1", "2", "100.00%"], ["interviewer", "1", "1", "0.00%"], everyone]
    assert rows("topic") == [["家庭", *everyone[1:]], ["工作", *everyone[1:]], everyone]
    page = words(get("label-rates", by="nothing", label="nothing"))
    assert "fewer than 5 documents has no interval" in page and "count in no label's figures: 1" in page


def test_a_group_has_an_interval_from_five_documents_on_and_it_copies(project, get):
    rows = [
        {"document": f"d{document}", "text": f"嗯{document}第{n}句。", "ref": "好。", "labels": [4] * (n < document)}
        for document in range(9)
        for n in range(10)
    ]
    add_rows(project, rows, as_final=True)
    details = "document,gender\n" + "".join(f"d{n},{'女男'[n % 2]}\n" for n in range(9))
    metadata.load(project, "details.csv", details.encode())
    context = get("label-rates", label="4").context
    men, women, _all = csv.DictReader(io.StringIO(context["table"].csv))
    assert (men["Gender"], men["With any label"], men["With any label low"]) == ("male", "40.00%", "")
    # Shares of 0, 0.2, 0.4, 0.6 and 0.8 give a variance of 0.02, which is that of 12 independent sentences.
    assert [women[f"With any label{end}"] for end in ("", " low", " high")] == ["40.00%", "13.03%", "74.79%"]
    assert [bool(pair) for pair in context["chart"].series[0].intervals] == [False, True, True]


def test_a_main_type_counts_each_sentence_with_one_of_its_subtypes_once(span_project, lead, signed_in):
    users.set_role(span_project, lead, Role.LEAD)
    scheme = span_project.scheme
    first, second, *_rest = (label for label in scheme.leaves if label.parent == scheme.leaves[0].parent)
    (state,) = add_texts(span_project, "嗯我我去了。")
    labels = (AppliedLabel(first.code, 0, 1), AppliedLabel(second.code, 1, 2))
    adjudication.rule(span_project, lead, screen(state), Answer("我去了。", labels))
    page = signed_in(lead).get(f"/projects/{span_project.name}/corpus/label-rates/")
    rates = page.context["summary"].value.overall.rates
    assert {code: rate.hits for code, rate in rates.items() if rate.hits} == dict.fromkeys(
        ("", first.parent, first.code, second.code), 1
    )
