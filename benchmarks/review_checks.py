"""False alarms and catches of the review checks: python -m benchmarks.review_checks FILE...

A false alarm is a finding on a reference as it was published. A catch is a finding of the right kind after one fault
was planted in a reference that had none. A file without labels gets those that its edits suggest.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from annotation.text import checks
from annotation.text.checks import Case
from annotation.text.edits import edits, suggested_labels
from corpus import formats
from corpus.formats.transcript import Shape
from corpus.text.characters import content
from corpus.text.context import DocumentSentence, context_of
from corpus.text.records import Answer
from corpus.text.schemes import shipped

QUANTITY = re.compile(r"(?:\d+|[二两三四五六七八九十][二三四五六七八九十百千万]*)(?=[个岁年块天次点元]|分钟|小时)")
NEGATED = re.compile(r"(?<![差要是会能想用好去敢行])[不没](?=[会能想要用喜知好太去敢行愿])")
NEGATABLE = re.compile(r"(?<=[我他她你们就也都])(?=会|能|想|喜欢|知道|需要|应该)")
PLACES = ("北京", "上海", "中国", "美国", "日本", "天津", "湖南", "四川", "广东", "英国")


def cases(path: Path) -> Iterator[Case]:
    transcript = formats.read(path.name, path.read_bytes())
    scheme = transcript.scheme or shipped("coas2w")
    lines = [
        DocumentSentence(n, r.spoken_text, r.answer.written_text if r.answer else None)
        for n, r in enumerate(transcript.records)
    ]
    for index, record in enumerate(transcript.records):
        if answer := record.answer:
            if not answer.labelled:
                labels = suggested_labels(edits(record.spoken_text, answer.written_text), record.spoken_text, scheme)
                answer = Answer(answer.written_text, labels)
            yield Case(context_of(lines, index, transcript.shape is Shape.STANDALONE), answer, scheme)


def _swap(pattern: re.Pattern[str], new: Callable[[str], str], said: bool = True) -> Callable[[Case], Answer | None]:
    """Changes one place that the speaker said so too."""

    def plant(case: Case) -> Answer | None:
        text = case.written
        places = [m for m in pattern.finditer(text) if not said or text[m.start() : m.end() + 1] in case.spoken]
        if not places:
            return None
        place = random.choice(places)
        return replace(case.answer, written_text=text[: place.start()] + new(place[0]) + text[place.end() :])

    return plant


def _next_clause(case: Case) -> Answer | None:
    following = case.context.after[0].text if case.context.after else ""
    clause = next((clause for clause in re.split("[，。？！]", following) if len(clause) >= 4), None)
    return replace(case.answer, written_text=f"{case.written}{clause}。") if clause else None


FAULTS: dict[str, tuple[str, Callable[[Case], Answer | None]]] = {
    "number changed": (checks.NUMBER, _swap(QUANTITY, lambda old: "47" if old.isdigit() else "四十七")),
    "number lost": (checks.NUMBER, _swap(QUANTITY, lambda old: "几")),
    "number invented": (checks.NUMBER, _swap(re.compile("[几多](?=[个年天次])"), lambda old: "十七")),
    "negation lost": (checks.NEGATION, _swap(NEGATED, lambda old: "")),
    "negation added": (checks.NEGATION, _swap(NEGATABLE, lambda old: "不")),
    "他/她 changed": (checks.NAME, _swap(re.compile("(?<!其)[他她]"), lambda old: "他她"[old == "他"])),
    "name changed": (checks.NAME, _swap(re.compile("|".join(PLACES)), lambda old: "南京")),
    "next clause taken": (checks.BORROWED, _next_clause),
    "labels left off": (
        checks.LABELS,
        lambda c: Answer(c.written) if content(c.written) != content(c.spoken) else None,
    ),
    "rewrite not made": (checks.LABELS, lambda c: Answer(c.spoken, c.answer.labels) if c.answer.labels else None),
}


def measure(paths: list[Path]) -> tuple[int, Counter[str], Counter[str], Counter[str]]:
    """The number of references, the alarms by check ("any" included), and the faults planted and caught."""
    random.seed(0)
    alarms: Counter[str] = Counter()
    planted: Counter[str] = Counter()
    caught: Counter[str] = Counter()
    references = [case for path in paths for case in cases(path)]
    for case in references:
        kinds = {finding.kind for finding in checks.findings(case)}
        alarms.update([*kinds, "any"] if kinds else [])
        for name, (kind, plant) in FAULTS.items():
            if kind not in kinds and (faulty := plant(case)):
                planted[name] += 1
                caught[name] += any(f.kind == kind for f in checks.findings(replace(case, answer=faulty)))
    return len(references), alarms, planted, caught


if __name__ == "__main__":
    total, alarms, planted, caught = measure([Path(name) for name in sys.argv[1:]])
    for kind in (checks.NUMBER, checks.NEGATION, checks.NAME, checks.BORROWED, checks.LABELS, "any"):
        print(f"false alarms, {kind}: {alarms[kind]} of {total} ({alarms[kind] / total:.1%})")
    for name in planted:
        print(f"caught, {name}: {caught[name]} of {planted[name]} ({caught[name] / planted[name]:.0%})")
