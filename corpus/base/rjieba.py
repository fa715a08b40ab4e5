"""The functions of rjieba. Importing the library loads its dictionary, so that waits until the first call."""

from functools import cache
from types import ModuleType


@cache
def _library() -> ModuleType:
    import rjieba  # noqa: PLC0415

    return rjieba


def cut(text: str, guess_new_words: bool = True) -> list[str]:
    words: list[str] = _library().cut(text, guess_new_words)
    return words


def tag(text: str, guess_new_words: bool = True) -> list[tuple[str, str]]:
    """Each word with its part of speech."""
    tagged: list[tuple[str, str]] = _library().tag(text, guess_new_words)
    return tagged


def tokenize(text: str, mode: str, guess_new_words: bool) -> list[tuple[str, int, int]]:
    """Each word with its start and end."""
    tokens: list[tuple[str, int, int]] = _library().tokenize(text, mode, guess_new_words)
    return tokens


def has_word(word: str) -> bool:
    is_known: bool = _library().has_word(word)
    return is_known
