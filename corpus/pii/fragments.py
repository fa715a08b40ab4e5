"""Finds the parts of replaced values that a sentence's rewrite, context or columns would give away."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from corpus.pii import digits
from corpus.pii.kinds import ADDRESS, NAME, NUMBER, NUMBER_KINDS, Mention, plain_form
from corpus.pii.known_values import SHORTEST_PIECE, KnownValues, street_of
from corpus.text import chinese_names


class FragmentIndex:
    """Parts of the values replaced in and around one sentence: a number's group, a given name, a street, a room."""

    def __init__(self, replaced: Sequence[tuple[str, Mention]]) -> None:
        """Each mention comes with its words as they were said."""
        self._numbers: dict[str, Mention] = {}
        self._words: dict[str, Mention] = {}
        self._shortest = SHORTEST_PIECE
        for spoken, mention in replaced:
            if mention.kind in NUMBER_KINDS:
                piece = digits.digits_of(spoken)
                self._numbers |= {
                    mention.value: mention,
                    piece: mention,
                }  # the piece may hold a digit that was corrected
                self._shortest = min(self._shortest, max(len(piece), 2))
            elif mention.kind == NAME:
                self._words[chinese_names.given_name(mention.value)] = mention
            elif mention.kind == ADDRESS:
                self._words[street_of(mention.value).removesuffix("#")] = mention
                self._numbers |= {room.digits: mention for room in digits.groups(plain_form(spoken))}
        self._known = KnownValues(dict.fromkeys(self._numbers, NUMBER))

    def find(self, text: str) -> Iterator[Mention]:
        for piece in self._known.pieces(text, self._shortest, quantities=False):
            yield replace(self._numbers[piece.value], start=piece.start, end=piece.end)
        plain = plain_form(text)
        for word, mention in self._words.items():
            if not word:
                continue
            for match in re.finditer(re.escape(word), plain):
                yield replace(mention, start=match.start(), end=match.end())
