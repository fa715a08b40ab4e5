import csv
import html
import json
import random
import re
from collections import Counter, defaultdict
from datetime import date

import pytest
from nltk.metrics import AnnotationTask, masi_distance
from pytest import approx
from sklearn.metrics import cohen_kappa_score

from annotation.reviewing import adjudication, gold, lead_actions
from annotation.reviewing.explanations import Explanation
from corpus.text.records import AppliedLabel
from corpus.text.schemes import shipped
from evaluation.agreement import reviewer_stats
from evaluation.agreement.coefficients import alpha, cohen, figure, fleiss, masi, mean_cohen, raw
from evaluation.agreement.items import RatedItem, Rating
from evaluation.agreement.measures import report
from tests.scenes import add_rows, answer, jsonl, review, screen, set_process, words, work


def table(path):
    return [row[1:] for row in csv.reader(path.read_text().splitlines())][1:]


def test_coefficients_match_their_published_values(shared):
    folder = shared / "agreement"
    assert alpha(Counter(tuple(filter(None, row)) for row in table(folder / "cac.raw4raters.csv"))) == approx(
        0.74342, abs=1e-5
    )
    counts = Counter(
        tuple(n for n, count in enumerate(row) for _ in range(int(count)))
        for row in table(folder / "distrib.6raters.csv")
    )
    assert (fleiss(counts), alpha(counts)) == approx((0.4139265, 0.4204384), abs=1e-7)
    cells = {
        (a, b): int(n) for a, row in enumerate(table(folder / "cont3x3abstractors.csv")) for b, n in enumerate(row)
    }
    assert (cohen(cells), raw(cells)) == approx((0.7964094, 0.89), abs=1e-7)
    units = defaultdict(list)
    for rating in map(json.loads, (folder / "example.jsonlist").read_text().splitlines()):
        units[rating["item"]] += [] if rating["response"] == "*" else [rating["response"]]
    assert alpha(Counter(map(tuple, units.values()))) == approx(0.691, abs=5e-4)


@pytest.mark.parametrize("seed", range(5))
def test_coefficients_match_independent_libraries(seed):
    dice = random.Random(seed)
    sets = [
        [frozenset(dice.sample("1234", dice.randint(1, 3))) for _rater in range(dice.randint(1, 4))]
        for _item in range(60)
    ]
    task = AnnotationTask(
        [(rater, item, value) for item, unit in enumerate(sets) for rater, value in enumerate(unit)], masi_distance
    )
    assert alpha(Counter(map(tuple, sets)), masi) == approx(task.alpha())
    votes = [[dice.random() < bias for bias in (0.2, 0.4, 0.5)] for _item in range(80)]
    task = AnnotationTask([(rater, item, value) for item, unit in enumerate(votes) for rater, value in enumerate(unit)])
    assert fleiss(Counter(map(tuple, votes))) == approx(task.pi())
    assert mean_cohen(Counter(tuple(enumerate(unit)) for unit in votes)) == approx(task.kappa())
    assert cohen(Counter((a, b) for a, b, _c in votes)) == approx(
        cohen_kappa_score(*list(zip(*votes, strict=True))[:2])
    )


def test_an_interval_has_the_width_that_theory_gives():
    found = figure(raw, Counter({(1, 1): 320, (1, 0): 80}))
    assert (found.low, found.high) == approx((0.8 - 1.96 * 0.02, 0.8 + 1.96 * 0.02), abs=0.008)


def item(spoken, *answers, draft=None, saw=False):
    return RatedItem(
        0, spoken, tuple(Rating(f"r{n}", given, saw) for n, given in enumerate(answers)), date(2026, 1, 5), draft
    )


def test_undefined_figures_are_undefined_and_say_why():
    scheme = shipped("coas2w")
    empty = report([], scheme)
    assert (empty["labels"]["alpha"], empty["rewrites"]["edit_f1"]) == (None, None) and "no data" in empty["labels"][
        "alpha_reason"
    ]
    alike = report([item("好", answer("好", 4), answer("好", 4))] * 10, scheme)
    own = alike["labels"]["per_label"]["4"]
    assert (own["raw"], own["cohen_kappa"], own["fleiss_kappa"], own["alpha"]) == (1, None, None, None)
    assert alike["rewrites"]["edit_f1_reason"] == "nobody edited anything"
    rare = [item("好", answer("好"), answer("好"))] * 98 + [
        item("好", answer("好", 1), answer("好")),
        item("好", answer("好"), answer("好", 1)),
    ]
    own = report(rare, scheme)["labels"]["per_label"]["1"]
    assert (own["raw"], round(own["cohen_kappa"], 2), own["cohen_kappa_n"]) == (0.98, -0.01, 100)


def test_rewrites_agree_by_their_edits_and_spans_exactly_or_by_overlap():
    lazy = report(
        [item("嗯我们明天一起去学校", answer("我们明天一起去学校"), answer("嗯我们明天一起去学校"))], shipped("coas2w")
    )
    assert lazy["rewrites"]["edit_f1"] == 0
    first = answer("我去了", AppliedLabel("filler", 0, 1), AppliedLabel("r_type", 3, 4))
    found = report([item("嗯我去了啊", first, answer("我去了啊", AppliedLabel("filler", 0, 2)))], shipped("cs2w"))
    assert (found["rewrites"]["edit_f1"], found["spans"]["exact_f1"], found["spans"]["overlap_f1"]) == approx(
        (2 / 3, 0, 2 / 3)
    )
    assert found["labels"]["confusions"] == [{"labels": ["r_type", ""], "n": 1}]


def test_the_dashboard_sets_blind_against_shown_and_each_figure_opens_its_sentences(
    project, reviewer, colleague, lead, signed_in
):
    set_process(project, overlap=100)
    add_rows(project, [{"document": n, "text": "嗯甲乙丙丁", "ref": "甲乙丙丁", "labels": [4]} for n in range(4)])
    work(project, reviewer, lambda state: answer("甲乙", 1) if state.blind else answer("甲乙丙丁", 4))
    work(project, colleague, lambda state: answer("甲乙丙丁", 4))
    client = signed_in(lead)
    page = client.get("/projects/talks/agreement/")
    drafts = page.context["report"]["drafts"]
    assert (drafts["shown"]["edit_f1"], drafts["blind"]["edit_f1"], drafts["pull"]) == approx((1, 2 / 3, 0.25))
    assert page.context["report"]["reviewers"] == ["kai", "rui"] and "n=4" in page.text
    for query, count in {
        "": 4,
        "label=1": 4,
        "confused=1&confused=4": 2,
        "condition=blind": 2,
        "reviewer=kai&reviewer=lea": 0,
    }.items():
        assert f"{count} sentences" in words(client.get(f"/projects/talks/agreement/sentences/?{query}"))
    (row,) = reviewer_stats.drafters(project)
    assert (row["finals"], row["accepted"], row["precision"], row["recall"], row["edit_distance"]) == (2, 1, 1, 1, 0)


def test_the_command_measures_work_done_elsewhere(site):
    site.run("project", "create", "p")
    rows = [
        {"id": n, "annotator": who, "text": "嗯好", "ref": "好", "labels": [4 if n or who == "甲" else 1]}
        for who in "甲乙"
        for n in range(4)
    ]
    site.load("p", "reviews.jsonl", jsonl(rows))
    found = json.loads(site.run("agreement", "p", "--json").stdout)
    assert (found["labels"]["alpha"], found["labels"]["per_label"]["2"]["alpha"], found["rewrites"]["edit_f1"]) == (
        0,
        None,
        1,
    )
    assert "labels.per_label.4.raw 0.750" in " ".join(site.run("agreement", "p").stdout.split())


AGREEMENT = "/projects/talks/agreement/"


@pytest.mark.parametrize("lever", ["overlap", "reopen"])
def test_asking_again_leaves_the_figures_as_they_were_until_a_newcomers_answer_is_revealed(
    project, reviewer, colleague, senior, lead, signed_in, lever
):
    set_process(project, overlap=100)
    states = add_rows(project, [{"document": "a", "text": f"嗯第{n}句"} for n in range(4)])
    work(project, reviewer, lambda state: answer("甲的话", 4 if state.sentence.position % 2 else 1))
    work(project, colleague, lambda state: answer("乙的话", 4 if state.sentence.position != 2 else 1))
    client, documents = signed_in(lead), [states[0].sentence.document_id]

    def figures():
        found = client.get(AGREEMENT).context["report"]
        return {key: value for key, value in found.items() if not key.startswith("per_")}

    before = figures()
    assert before["labels"]["alpha_n"] == 4 and before["labels"]["alpha"] == approx(8 / 15)
    if lever == "reopen":
        lead_actions.reopen(project, lead, documents)
    else:
        lead_actions.add_overlap(project, documents)
        lead_actions.add_overlap(project, documents)
    assert figures() == before
    review(project, senior, states[0], "新来的话", 2)
    assert figures() == before
    listed = words(client.get(f"{AGREEMENT}sentences/"))
    assert "4 sentences" in listed and listed.count("answers are hidden") == 4 and "的话" not in listed
    newcomers = words(client.get(f"{AGREEMENT}sentences/?person={senior.pk}"))
    assert "is not named" in newcomers and "第0句" not in newcomers
    review(project, lead, states[0], "组长的话", 2)
    assert figures()["reviewers"] == sorted(user.username for user in (reviewer, colleague, senior, lead))
    assert "新来的话" in words(client.get(f"{AGREEMENT}sentences/"))


def test_every_figure_opens_as_many_sentences_as_its_n_counts(project, reviewer, colleague, senior, lead, signed_in):
    set_process(project, overlap=100)
    drafted = [{"document": n, "text": f"嗯甲乙{n}", "ref": f"甲乙{n}", "labels": [1, 4]} for n in range(6)]
    states = add_rows(project, [*drafted, {"document": "undrafted", "text": "嗯没有草稿"}])
    work(project, reviewer, lambda state: answer("甲乙", 1, 4))
    work(project, colleague, lambda state: answer("甲乙", *([1, 4] if state in states[2:] else [2])), most=6)
    add_rows(project, [{"id": 1, "annotator": who, "text": "嗯没有标签", "ref": "没有标签"} for who in "甲乙"])
    adjudication.rule(project, senior, screen(states[0]), answer("甲乙", 2))
    for state in states[2:4]:
        gold.choose(project, senior, state.pk, Explanation(""))
        gold.save_practice(project, lead, screen(state), answer("乙", 4), 5, spot=False)
    client = signed_in(lead)
    links = re.findall(
        r'(?s)<a [^>]*href="([^"]*)">((?:(?!</a>).)*n=\d+(?:(?!</a>).)*)</a>', client.get(AGREEMENT).text
    )
    counts = {(html.unescape(address), int(re.search(r"n=(\d+)", text)[1])) for address, text in links}
    for figure_name in ("labels", "distance", "pull", "accepted", "gold_edit_f1", "overturned", "precision"):
        assert any(address.endswith(f"figure={figure_name}") for address, _n in counts), figure_name
    for address, n in counts:
        page = client.get(address)
        assert len(page.context["rows"]) == page.context["drilldown"].count == n, address
    first, *_others = client.get(f"{AGREEMENT}sentences/?label=2").context["rows"]
    assert {"2" in rating.labels for rating in first.ratings} == {True, False}
