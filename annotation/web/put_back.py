"""The checkboxes that put back what an import takes out as not being speech, for a whole kind or for one text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from corpus.text import non_speech
from corpus.text.characters import has_han
from corpus.text.non_speech import RemovedText

TEXTS_LISTED = 150


@dataclass(frozen=True, slots=True)
class TextBox:
    text: str
    count: int
    ticked: bool


@dataclass(frozen=True, slots=True)
class KindGroup:
    """What templates/documents/put_back.html shows for one kind."""

    kind: str
    title: str
    count: int
    ticked: bool
    boxes: list[TextBox]
    unlisted: int


def groups_of(findings: Sequence[RemovedText], put_back: Collection[str]) -> list[KindGroup]:
    groups = []
    for kind, title in non_speech.kind_titles().items():
        boxes = [TextBox(item.text, item.count, item.text in put_back) for item in findings if item.kind == kind]
        if not boxes:
            continue
        boxes.sort(key=lambda box: not has_han(box.text))  # Chinese is the likeliest to be speech after all
        count = sum(box.count for box in boxes)
        listed = boxes[:TEXTS_LISTED]
        groups.append(KindGroup(kind, title, count, kind in put_back, listed, len(boxes) - len(listed)))
    return groups


def ticked_values(groups: Sequence[KindGroup]) -> list[str]:
    """In the order in which a browser sends them."""
    values = []
    for group in groups:
        if group.ticked:
            values.append(group.kind)
        values += [box.text for box in group.boxes if box.ticked]
    return values
