"""Actions on many sentences: the preview, applying it, and undoing it."""

from functools import partial
from typing import Any

from benchmarks.features.bench import Bench
from benchmarks.features.feature import Area, Way
from benchmarks.installation import HTMX

AREA = Area("Many at once")
ACTION = "sentences/actions/{action}/"
# By title: the form's fields, the state of the sentences that are ticked, and which share of the project they are.
ACTIONS: dict[str, tuple[dict[str, str], str, int]] = {
    "exclude a twentieth": ({"kind": "exclude", "exclusion_reason": "incomplete"}, "open", 20),
    "reopen a twentieth": ({"kind": "reopen"}, "final", 20),
    "assign a twentieth": ({"kind": "assign", "assignee": "{reviewer}"}, "open", 20),
    "relabel a twentieth": ({"kind": "relabel", "new_label": "{label}"}, "final", 20),
    "replace in a twentieth": ({"kind": "replace", "find": ".$", "replacement": "！", "is_regex": "on"}, "final", 20),
    "flag a hundredth": ({"kind": "flag", "comment": "请看一下"}, "open", 100),
    "withhold one in 500": ({"kind": "exclude", "exclusion_reason": "sensitive"}, "open", 500),
}
MOST_TICKS = 900  # a form may have 1,000 fields


def preview(fields: dict[str, str], status: str, share: int, bench: Bench) -> None:
    bench.names["label"] = bench.value("select min(id) from corpus_label where code = '2'")
    ticked = bench.column(
        f"select sentence_id from annotation_sentencestate where status = '{status}' "
        f"order by sentence_id desc limit {min(bench.size // share, MOST_TICKS)}"
    )
    filled: dict[str, Any] = {name: bench.fill(value) for name, value in fields.items()}
    with bench.adding("annotation_bulkaction where planned_count > 0", 1), bench.timed():
        bench.post("sentences/actions/new/", filled | {"sentence": ticked})
    bench.names["action"] = bench.newest("annotation_bulkaction")


def run_to_its_end(bench: Bench, action: str) -> None:
    with bench.timed():
        while "HX-Redirect" not in bench.post(ACTION, {"action": action}, headers=HTMX).headers:
            action = "continue"


def changes(bench: Bench, result: str) -> str:
    return f"annotation_bulkchange where action_id = {bench.names['action']} and result = '{result}'"


def apply(bench: Bench) -> None:
    planned = bench.value(bench.fill("select planned_count from annotation_bulkaction where id = {action}"))
    run_to_its_end(bench, "apply")
    assert bench.count(changes(bench, "made")) >= 0.9 * planned  # a copy of a withheld sentence is skipped


def undo(bench: Bench) -> None:
    with bench.adding(changes(bench, "undone"), bench.count(changes(bench, "made"))):
        run_to_its_end(bench, "undo")


for title, choice in ACTIONS.items():
    previewed = AREA.add(f"{title}, preview", Way.PAGE, "POST sentences/actions/new/")(partial(preview, *choice))
    applied = AREA.add(f"{title}, apply", Way.PAGE, f"POST {ACTION}", needs=previewed)(apply)
    undone = AREA.add(f"{title}, undo", Way.PAGE, f"POST {ACTION}", needs=applied)(undo)

AREA.page("the list of actions", "sentences/actions/", "/actions/{action}/", flat=True, needs=undone)
AREA.form(
    "preview of a replacement in all finals",
    "sentences/actions/new/",
    {"kind": "replace", "find": "{common}", "replacement": "之", "all": "1"},
    adds="annotation_bulkaction where planned_count > 0",
)
