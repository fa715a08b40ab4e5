import json
from statistics import fmean

import pytest
import sacrebleu
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from corpus.base.errors import Refusal
from evaluation.metrics import edits, files, labels, maxmatch, ngrams, rouge
from evaluation.metrics.comparison import Comparison
from evaluation.metrics.scores import Scorer
from evaluation.metrics.sentences import Output, Reference, copy_baseline
from tests.scenes import jsonl

TEXT = st.text("我你好去了的a，", min_size=1, max_size=9)


def summary(references, outputs):
    return Scorer(references).score([Output(one) if isinstance(one, str) else one for one in outputs]).summary()


def counts(source, output, reference):
    expected = maxmatch.edits_between(tuple(source), tuple(reference))
    return maxmatch.match(tuple(source), tuple(output), [expected])[0]


def scored_files(reference_file, predictions):
    references = files.references_in(files.read_rows(*reference_file))
    return summary(references, files.outputs_in(files.read_rows(*predictions), references))


def test_chinese_is_scored_by_characters_and_the_unit_is_named():
    references = [Reference("今天天很好", ["今天很好"])]
    same, other = summary(references, ["今天很好"]), summary(references, ["今天不好"])
    assert [round(same[key], 6) for key in ("bleu", "chrf", "rouge_1", "rouge_l", "f0_5")] == [100, 100, 1, 1, 1]
    assert (other["rouge_1"], other["rouge_l"], round(other["bleu_1"], 6)) == (0.75, 0.75, 75)
    signatures = Comparison(references, []).overall()["signatures"]
    assert "unit:character" in signatures["rouge_l"] and "tok:zh" in signatures["bleu"]


@given(st.lists(st.tuples(TEXT, st.lists(TEXT, min_size=1, max_size=2)), min_size=1, max_size=4))
def test_bleu_and_chrf_are_sacrebleus_with_any_number_of_references(rows):
    outputs = [output for output, _references in rows]
    references = [[own[n] if n < len(own) else None for _output, own in rows] for n in range(2)]
    scorer = Scorer([Reference(None, own) for _output, own in rows])
    scored = scorer.score(list(map(Output, outputs)))
    assert scored.value(scorer.metrics["chrf"]) == pytest.approx(sacrebleu.corpus_chrf(outputs, references).score)
    for order in (1, 2, 3, 4):
        theirs = sacrebleu.BLEU(tokenize="zh", max_ngram_order=order).corpus_score(outputs, references).score
        assert scored.value(scorer.metrics[f"bleu_{order}"]) == pytest.approx(theirs)


def test_rouge_l_minds_the_order_and_takes_the_nearest_reference():
    result = summary([Reference(None, ["甲乙丙丁", "甲乙"]), Reference(None, ["甲乙丙丁"])], ["甲 乙", "丁甲乙"])
    assert (result["rouge_1"], result["rouge_l"]) == pytest.approx((fmean([1, 6 / 7]), fmean([1, 4 / 7])))


def test_label_metrics_follow_coas2w_and_a_failure_is_wrong():
    sets = [("14", "14"), ("14", "1"), ("2", "3"), ("", ""), ("", None), (None, "1")]
    references = [Reference("句", ["句"], None if own is None else frozenset(own)) for own, _given in sets]
    result = summary(references, [Output() if own is None else Output("句", frozenset(own)) for _wanted, own in sets])
    assert (result["joint_accuracy"], result["acc_1"], result["failed"]) == (2 / 5, 2 / 5, 1)
    four = result["per_label"]["4"]
    assert (four["precision"], four["recall"], four["f1"], four["support"]) == (1, 0.5, 2 / 3, 2)
    assert (result["per_label"]["2"]["precision"], result["per_label"]["1"]["precision"]) == (None, 1)


@pytest.mark.parametrize(
    ("source", "output", "reference", "expected"),
    [
        ("嗯我我去了", "我去了", "我去了", (1, 0, 0)),
        ("我我去了吧", "我去了吧", "我去了", (1, 0, 1)),
        ("嗯我去了", "他去了", "我去了", (1, 1, 0)),  # the deletion is told apart from the replacement beside it
        ("甲乙丙丁戊", "一乙丙丁二", "甲乙丙丁戊", (0, 2, 0)),
        ("甲乙丙丁", "一乙丙二", "甲乙丙丁", (0, 1, 0)),  # two unchanged tokens may lie inside one edit
        ("甲乙", "甲了了乙", "甲了乙", (1, 1, 0)),
        ("嗯我去", "嗯我去", "我去", (0, 0, 1)),
    ],
)
def test_maxmatch_on_worked_examples(source, output, reference, expected):
    assert counts(source, output, reference) == expected


@given(TEXT, TEXT, TEXT)
def test_maxmatch_is_never_worse_than_one_fixed_alignment_and_is_perfect_only_for_the_reference(
    source, output, reference
):
    result = counts(source, output, reference)
    fixed = maxmatch.compare(*(maxmatch.edits_between(tuple(source), tuple(text)) for text in (output, reference)))
    assert (result.right, -result.wrong) >= (fixed.right, -fixed.wrong) and result.missed >= 0
    assert (result.wrong == result.missed == 0) == (output == reference)


def test_a_failed_prediction_gets_no_credit_for_deleting():
    result = summary([Reference("嗯我去", ["我去"])], [""])
    assert (result["edits"], result["rouge_l"], result["bleu"]) == ({"tp": 0, "fp": 1, "fn": 1}, 0, 0)


def test_the_published_cherrant_demo(shared):
    reference_file, edits, lines = (
        (name, (shared / "cherrant" / name).read_bytes())
        for name in ("demo.ref.m2.char", "demo.hyp.m2.char", "demo.hyp")
    )
    result = scored_files(reference_file, edits)
    assert (result["edits_char"], round(result["f0_5_char"], 4)) == ({"tp": 8, "fp": 19, "fn": 35}, 0.2649)
    assert result["edits_fixed"] == result["edits_char"]
    assert scored_files(reference_file, lines)["edits_char"] == {"tp": 9, "fp": 19, "fn": 34}


def test_intervals_hold_the_score_and_the_paired_test_tells_systems_apart():
    references = [Reference(f"嗯第{n}句话", [f"第{n}句话"]) for n in range(60)]
    systems = [
        [Output(g.texts[0] if n % step == 0 else g.spoken) for n, g in enumerate(references)] for step in (2, 2, 30, 29)
    ]
    result = Comparison(references, systems).overall()
    low, high = result["scores"][0]["intervals"]["recall"]
    assert (low, result["scores"][0]["recall"], high) == pytest.approx((0.5 - 0.127, 0.5, 0.5 + 0.127), abs=0.02)
    p = {tuple(test["between"]): test["p"]["rouge_l"] for test in result["tests"]}
    assert p[0, 1] == 1 and p[0, 2] < 0.005 and p[2, 3] > 0.2


REFERENCE_FILE = (
    "g.jsonl",
    jsonl(
        [
            {"text": "嗯我去了", "ref": ["我去了", "我走了"], "labels": [4]},
            {"text": "好好的", "ref": "好的", "labels": "成分冗余"},
        ]
    ),
)


@pytest.mark.parametrize(
    "predictions",
    [
        ("p.txt", "我走了\r\n好的\r\n\r\n".encode("utf-16")),
        ("p", "我走了\n\n好的".encode()),
        ("p.json", '["我走了", "好的"]'.encode()),
        ("p.jsonl", jsonl([{"written_text": "我走了", "spoken_text": "嗯我去了"}, {"written_text": "好的"}])),
        ("p.csv", "句子;ref;预测\n嗯我去了;错;我走了\n好好的;错;好的".encode("gbk")),
    ],
    ids=lambda pair: pair[0],
)
def test_predictions_are_read_in_any_usual_form(predictions):
    assert scored_files(REFERENCE_FILE, predictions)["rouge_l"] == 1


def test_an_empty_line_is_a_failure_and_keeps_its_place():
    result = scored_files(REFERENCE_FILE, ("p.txt", "\n好的\n".encode()))
    assert (result["rouge_l"], result["failed"], result["joint_accuracy"]) == (0.5, 1, None)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("一\n".encode(), "It has 1 rows, and there are 2 references"),
        ("一\n二\n三".encode(), "It has 3 rows"),
        (
            jsonl([{"text": "好好的", "output": "好"}, {"text": "嗯我去了", "output": "去"}]),
            "Line 1: This row is for a different sentence",
        ),
    ],
    ids=["fewer", "more", "shuffled"],
)
def test_rows_that_do_not_line_up_are_refused(data, message):
    with pytest.raises(Refusal, match=message):
        scored_files(REFERENCE_FILE, ("p.txt", data))


def test_the_command_gives_the_known_copy_baseline_of_cs2w_val(site, shared):
    path = shared / "cs2w/val.jsonl"
    result = json.loads(site.run("score", path, path, "--json").stdout)
    assert [round(result["copy"][key], places) for key, places in (("bleu", 2), ("chrf", 2), ("rouge_l", 4))] == [
        67.16,
        65.37,
        0.8365,
    ]
    assert [result["system"][key] for key in ("rouge_l", "f0_5", "joint_accuracy", "bleurt")] == [1, 1, 1, None]
    assert "pip install '.[ml]'" in site.run("score", path, path, "--bleurt", "x", ok=False).stderr


def read_pair(rows, predictions, name="p.jsonl"):
    references = files.references_in(files.read_rows("g.jsonl", jsonl(rows)))
    data = predictions.encode() if isinstance(predictions, str) else jsonl(predictions)
    return references, files.outputs_in(files.read_rows(name, data), references)


PAIRS = [{"id": n, "spoken_text": f"嗯第{n}句", "written_text": f"第{n}句", "error_type": []} for n in (1, 2)]


def test_a_column_of_unknown_name_is_asked_about_and_the_references_are_not_scored_instead():
    for kept in (PAIRS, [{"spoken_text": row["spoken_text"]} for row in PAIRS]):
        with pytest.raises(Refusal, match="predictions: my_model"):
            read_pair(PAIRS, [row | {"my_model": "别的话"} for row in kept])
    assert read_pair(PAIRS, PAIRS)[1][0].text == "第1句"


def test_ids_are_no_part_of_the_text_and_must_keep_the_order():
    for text in ("1\t第1句\n2\t\n", "1\t嗯第1句\t第1句\n2\t嗯第2句\t\n"):
        assert [output.text for output in read_pair(PAIRS, text, "p.txt")[1]] == ["第1句", ""]
    with pytest.raises(Refusal, match="Keep the order"):
        read_pair(PAIRS, "id,prediction\n2,第2句\n1,第1句\n", "p.csv")


def test_references_without_any_label_give_no_label_score_and_a_system_that_always_fails_gets_zero():
    scorer = Scorer(read_pair(PAIRS, PAIRS)[0])
    assert scorer.score(copy_baseline(scorer.reference_set.references)).summary()["joint_accuracy"] is None
    labelled = Scorer(read_pair([row | {"error_type": [4]} for row in PAIRS], PAIRS)[0])
    assert labelled.score([Output()] * 2).summary()["joint_accuracy"] == 0


SPOKEN_AND_WRITTEN = [
    ("嗯我我昨天去了那个学校。", "我昨天去了学校。"),
    ("就是说他们家的孩子啊很听话。", "他们家的孩子很听话。"),
    ("那个，我们明天再再商量吧。", "我们明天再商量吧。"),
]
LABELLED = [Reference(spoken, [written], frozenset("4")) for spoken, written in SPOKEN_AND_WRITTEN]
METRICS = [key for key in Scorer(LABELLED).metrics if key != "bleurt"]
OF_TEXT = [metric.key for metric in (*ngrams.METRICS, *rouge.METRICS)]
OF_EDITS_AND_LABELS = [metric.key for metric in (*edits.METRICS, *labels.METRICS)]
MAXMATCH = [f"{name}{unit}" for name in ("precision", "recall", "f0_5") for unit in ("", "_char")]


@pytest.fixture(scope="module")
def baselines():
    systems = {
        "right": [Output(reference.texts[0], reference.labels) for reference in LABELLED],
        "junk": [Output("测试。", frozenset("2"))] * 3,
        "full stop": [Output("。", frozenset("2"))] * 3,
        "empty": [Output("", frozenset("4")), Output(" \n", frozenset("4")), Output()],
        "copy": copy_baseline(LABELLED),
    }
    return {name: summary(LABELLED, outputs) for name, outputs in systems.items()}


@pytest.mark.parametrize("key", METRICS)
def test_each_metric_on_junk_empty_and_copied_output(baselines, key):
    best = Scorer(LABELLED).metrics[key].scale
    score = {name: result[key] / best for name, result in baselines.items()}
    assert (score["right"], score["empty"]) == pytest.approx((1, 0))
    junk = max(score["junk"], score["full stop"])
    if key in OF_TEXT:
        assert junk < 0.25 and 0.4 < score["copy"] < 0.9
    elif key in OF_EDITS_AND_LABELS:
        assert score["copy"] == (1 if key.startswith("precision") else 0)
        assert junk > 0.3 if key in MAXMATCH else junk == 0


def test_the_fixed_alignment_counts_whole_edits():
    result = summary(LABELLED, ["我昨天去了那个学校。", "他们家的孩子啊很乖。", "我们明天再商量吧。"])
    assert result["edits_fixed"] == {"tp": 4, "fp": 1, "fn": 2}


def test_on_cs2w_junk_has_no_fixed_f_half_though_maxmatch_credits_it(shared):
    references = files.references_in(files.read_rows("val.jsonl", (shared / "cs2w/val.jsonl").read_bytes()))[:200]
    result = summary(references, ["测试。"] * len(references))
    assert result["f0_5_fixed"] < 0.01 and result["f0_5"] > 0.25


def m2(*lines):
    text = (f"A {line}|||REQUIRED|||-NONE-|||0" if "|||" in line else line for line in lines)
    return "a.m2", "\n".join(text).encode()


FIRST, SECOND = ("T0-A0 我 去", "0 1|||R|||-NONE-"), ("T0-A1 我 去", "1 2|||R|||-NONE-")


@pytest.mark.parametrize(
    "prediction",
    [("p.txt", "我去".encode()), m2("S 我 我 去", *FIRST, *SECOND), m2("S 我 我 去", *SECOND)],
    ids=["text", "both", "second"],
)
def test_cherrants_alignments_of_one_rewrite_are_alternatives(prediction):
    reference_file = m2("S 我 我 去", *FIRST, *SECOND)
    assert files.references_in(files.read_rows(*reference_file))[0].texts == ["我去"]
    result = scored_files(reference_file, prediction)
    assert result["rouge_l"] == 1 and result["edits_fixed"] == result["edits_char"] == {"tp": 1, "fp": 0, "fn": 0}


def test_an_m2_edit_may_allow_several_corrections_but_may_not_overlap_another():
    (reference,) = files.references_in(files.read_rows(*m2("S 我 去 了", "1 2|||S|||走||离 开", "2 3|||R|||-NONE-")))
    assert reference.texts == ["我走", "我离开"]
    with pytest.raises(Refusal, match="Line 3: This edit overlaps"):
        files.read_rows(*m2("S 我 去 了", "0 2|||S|||他", "1 3|||R|||-NONE-"))


FOURS = [row | {"error_type": [4]} for row in PAIRS]


def labels_read(label, text="第2句"):
    outputs = read_pair(FOURS, f"prediction,error_type\n第1句,4\n{text},{label}\n", "p.csv")[1]
    return outputs[1].labels


def test_a_label_that_a_spreadsheet_formatted_is_read_and_one_that_it_broke_is_refused():
    assert {labels_read(label) for label in ("4.0E+00", "4E+00", "4.00", "4.0")} == {frozenset("4")}
    for label in ("#DIV/0!", "#N/A", "1.4", "400%"):
        with pytest.raises(Refusal, match=f"Line 3: .*{label}"):
            labels_read(label)
    with pytest.raises(Refusal, match=r"Line 3: .*spreadsheet error #NAME"):
        labels_read(4, "#NAME?")


def test_the_command_names_labels_that_no_reference_has(tmp_path, capsys):
    (tmp_path / "g.jsonl").write_bytes(jsonl(FOURS))
    (tmp_path / "p.jsonl").write_bytes(jsonl([FOURS[0], FOURS[1] | {"error_type": "typo"}]))
    call_command("score", tmp_path / "g.jsonl", tmp_path / "p.jsonl")
    assert "p.jsonl: no reference has these labels, so they are wrong: typo" in capsys.readouterr().err
