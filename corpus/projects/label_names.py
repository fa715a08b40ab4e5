"""A label's name in the reader's language."""

from django.utils.translation import get_language

from corpus.text.schemes import LabelSpec


def in_chinese() -> bool:
    return (get_language() or "").startswith("zh")


def label_name(label: LabelSpec | None) -> str:
    if label is None:
        return ""
    return label.name_zh if in_chinese() else label.name_en
