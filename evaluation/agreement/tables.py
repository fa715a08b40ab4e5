"""The agreement report as tables. Each figure leads to the sentences that it counts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from annotation.answers import drafter_name
from corpus.base.i18n import _
from corpus.models import Project
from corpus.projects.label_names import label_name
from evaluation.agreement.items import BLIND, SHOWN
from evaluation.display.tables import Cell, Figure, Table, decimal

CONFUSIONS_SHOWN = 10
HEAT_LEVELS = 5
SHARES = {"raw", "distance", "pull", "accepted", "peer_labels", "gold_labels", "overturned"}  # shown as percentages

Row = list[Cell | Figure]


def sentences_link(project: Project, query: Mapping[str, Any]) -> str:
    """To the sentences that a figure counts."""
    return reverse("agreement-sentences", args=[project.name], query=query)


def figure_in(fields: Mapping[str, Any], name: str, percent: bool, link: str = "") -> Figure:
    """A figure with its interval and its number of sentences, or with the reason why it has no value."""
    places = 1 if name.endswith("_seconds") else 2
    number_format = "z.0%" if percent else f"z.{places}f"
    count = fields.get(f"{name}_sentences", fields[f"{name}_n"])
    if fields[name] is None:
        return Figure(None, count, link, fields.get(f"{name}_reason", ""))
    text = format(fields[name], number_format)
    if bounds := fields.get(f"{name}_interval"):
        low, high = bounds
        text += f" [{low:{number_format}}, {high:{number_format}}]"
    return Figure(text, count, link)


class AgreementTables:
    def __init__(self, project: Project, report: dict[str, Any]) -> None:
        self.report = report
        self.labels_by_code = project.scheme.by_code
        self.drilldown_url = sentences_link(project, {})
        self.sentences_url = reverse("sentences", args=[project.name])

    def headline(self) -> Table:
        report = self.report
        rows: list[Row] = [
            [_("Label sets: Krippendorff's α (MASI)"), self._figure(report["labels"], "alpha", figure="labels")],
            [_("Identical labels"), self._figure(report["labels"], "raw", figure="labels")],
            [_("Rewrites: F1 of the edits made"), self._figure(report["rewrites"], "edit_f1")],
        ]
        if report["spans"]:
            rows.append([_("Spans: F1, exact"), self._figure(report["spans"], "exact_f1")])
            rows.append([_("Spans: F1, by overlap"), self._figure(report["spans"], "overlap_f1")])
        return Table("agreement", _("Between independent reviews"), ["", _("Value")], rows)

    def labels(self) -> Table:
        columns = {
            "alpha": "α",
            "cohen_kappa": _("Cohen's κ"),
            "fleiss_kappa": _("Fleiss' κ"),
            "raw": _("Raw agreement"),
        }
        rows: list[Row] = [
            [self._label_name(code), *(self._figure(fields, name, label=code) for name in columns)]
            for code, fields in self.report["labels"]["per_label"].items()
        ]
        return Table("labels", _("Each label"), [_("Label"), *columns.values()], rows)

    def draft_pull(self) -> Table:
        drafts = self.report["drafts"]
        rows: list[Row] = [
            [
                title,
                self._figure(drafts[condition], "alpha", condition=condition, figure="labels"),
                self._figure(drafts[condition], "edit_f1", condition=condition),
                self._figure(drafts[condition], "distance", condition=condition, figure="distance"),
            ]
            for condition, title in ((SHOWN, _("With the draft")), (BLIND, _("Without a draft")))
        ]
        pull = _("How much closer to the draft reviewers stay when they see it, as a share of the sentence")
        rows.append([pull, "", "", self._figure(drafts, "pull", figure="pull")])
        header = ["", _("Label sets: α"), _("Edit F1"), _("Distance to the draft")]
        return Table("draft-pull", _("How far reviewers follow the model"), header, rows)

    def pairs(self) -> Table:
        reviewers = self.report["reviewers"]
        pairs = {frozenset(pair["reviewers"]): pair for pair in self.report["pairs"]}

        def cell(*names: str) -> Cell | Figure:
            if not (pair := pairs.get(frozenset(names))):
                return ""
            return replace(self._figure(pair, "alpha", reviewer=names), heat=_heat(pair["alpha"]))

        rows: list[Row] = [[reviewer, *(cell(reviewer, other) for other in reviewers)] for reviewer in reviewers]
        return Table("pairs", _("Reviewer by reviewer: α on label sets"), ["", *reviewers], rows)

    def confusions(self) -> Table:
        rows: list[Row] = []
        links = []
        for confusion in self.report["labels"]["confusions"][:CONFUSIONS_SHOWN]:
            names = (self._label_name(code) or _("not given") for code in confusion["labels"])
            rows.append([" ↔ ".join(names), confusion["n"]])
            links.append(self._link(confused=confusion["labels"]))
        note = "" if rows else _("No two labels have been confused.")
        return Table("confusions", _("Labels that get confused"), [_("Labels"), _("Count")], rows, note, links)

    def reviewers(self) -> Table:
        columns = {
            "median_seconds": _("Median seconds"),
            "accepted": _("Drafts accepted untouched"),
            "peer_labels": _("Colleagues: same labels"),
            "peer_edit_f1": _("Colleagues: edit F1"),
            "gold_labels": _("Gold: labels right"),
            "gold_edit_f1": _("Gold: edit F1"),
            "overturned": _("Overturned in rulings"),
        }
        people = self.report["per_reviewer"]
        rows: list[Row] = [
            [
                person["name"],
                Figure(person["reviews"], link=self._link(person=person["id"])),
                *(self._figure(person, name, person=person["id"], figure=name) for name in columns),
            ]
            for person in people
        ]
        links = [f"{self.sentences_url}?reviewer={person['id']}" for person in people]
        return Table("reviewers", _("Reviewers"), [_("Name"), _("Reviews"), *columns.values()], rows, links=links)

    def drafters(self) -> Table:
        columns = {"accepted": _("Accepted"), "precision": _("Label precision"), "recall": _("Label recall")}
        rows: list[Row] = []
        links = []
        for drafter in self.report["per_drafter"]:
            version = drafter["prompt_version"]
            query = {"drafter": drafter["drafter"], "model": drafter["model"], "prompt": version or 0}
            prompt = _("prompt v{n}", n=version) if version else ""
            name = " · ".join(filter(None, (drafter_name(drafter["drafter"]), drafter["model"], prompt)))
            edited = Figure(decimal(drafter["edit_distance"], 1), drafter["finals"], self._link(**query))
            rows.append([name, *(self._figure(drafter, key, **query, figure=key) for key in columns), edited])
            finals = urlencode({"stage": "final", "drafter": drafter["drafter"], "prompt": version or ""})
            links.append(f"{self.sentences_url}?{finals}")
        header = [_("Drafter"), *columns.values(), _("Characters edited, on average")]
        return Table("drafters", _("Each drafter's drafts compared with the finals"), header, rows, links=links)

    def _figure(self, fields: Mapping[str, Any], name: str, **query: Any) -> Figure:
        return figure_in(fields, name, name in SHARES, self._link(**query))

    def _link(self, **query: Any) -> str:
        return f"{self.drilldown_url}?{urlencode(query, doseq=True)}" if query else self.drilldown_url

    def _label_name(self, code: str) -> str:
        return label_name(self.labels_by_code.get(code))


def _heat(value: float | None) -> int:
    """A coefficient's shade in a heat map, from 1 to HEAT_LEVELS, or 0 if it is undefined."""
    if value is None:
        return 0
    return min(max(int(value * HEAT_LEVELS) + 1, 1), HEAT_LEVELS)
