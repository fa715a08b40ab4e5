import re

from django.http import QueryDict


def whole_number(fields: QueryDict, name: str, default: int = 0) -> int:
    """The field as a number that a database can hold; anything else is the default."""
    value = fields.get(name, "").strip()
    return int(value) if re.fullmatch(r"\d{1,15}", value) else default


def whole_numbers(fields: QueryDict, name: str) -> list[int]:
    return [int(value) for value in fields.getlist(name) if re.fullmatch(r"\d{1,15}", value)]
