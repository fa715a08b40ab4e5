"""What the light tagger sees of each character: its neighbours, its word, and where the speaker says it again."""

import sys
from collections.abc import Iterator
from functools import cached_property

import rjieba

from llm_jobs.text.disfluencies import Deletion, find_deletions

REACH = 14
LONGEST_MATCH = 5
EDGE = "¶"


class Features:
    def __init__(self, text: str) -> None:
        self.text = text
        self._padded = EDGE * 4 + text + EDGE * 5
        self._words = [(EDGE, EDGE)] * 2 + rjieba.tag(text) + [(EDGE, EDGE)] * 4
        self._places = [
            (index, "S" if len(word) == 1 else "B" if at == 0 else "E" if at == len(word) - 1 else "M")
            for index, (word, _tag) in enumerate(self._words[2:-4], 2)
            for at in range(len(word))
        ]

    def piece(self, start: int, end: int) -> str:
        return self._padded[start + 4 : end + 4]

    def around(self, start: int, end: int) -> Iterator[str]:
        """Of the place of an edit."""
        yield from (f"<{self.piece(start - n, start)}" for n in (1, 2))
        yield from (f">{self.piece(end, end + n)}" for n in (1, 2))
        yield f"<>{self.piece(start - 1, start)}{self.piece(end, end + 1)}"
        left = self._places[start - 1] if start else (1, "S")
        right = self._places[end] if end < len(self.text) else (len(self._words) - 4, "S")
        yield f"p<{self._words[left[0]][1]}{left[1]}"
        yield f"p>{self._words[right[0]][1]}{right[1]}"
        yield f"p<>{self._words[left[0]][1]} {self._words[right[0]][1]}"

    @cached_property
    def _deletions(self) -> list[Deletion]:
        return find_deletions(self.text)

    @cached_property
    def of_whole(self) -> list[str]:
        stumbles = sorted({deletion.kind for deletion in self._deletions})
        return [
            f"*{stumbles}",
            f"*{min(len(self.text) // 8, 5)}",
            f"*{min(self.text.count('，'), 2)}{self.text[-1].isalnum()}",
        ]

    @cached_property
    def of_characters(self) -> list[list[str]]:
        ruled = [""] * (len(self.text) + 1)
        for deletion in self._deletions:
            ruled[deletion.start : deletion.end] = [deletion.kind] * (deletion.end - deletion.start)
        ahead, behind = ([self._match(at, step) for at in range(len(self.text))] + [(0, 0)] for step in (1, -1))
        covers = self._covers(ahead)
        return [
            [
                *map(
                    sys.intern,
                    (*self._lexical(at), *self._echoes(at, ahead, behind), *covers[at], *self._ruled(at, ruled)),
                )
            ]
            for at in range(len(self.text))
        ]

    def _lexical(self, at: int) -> Iterator[str]:
        index, place = self._places[at]
        (_w, tag_2), (before, tag_1), (word, tag), (after, tag1), (after2, tag2) = self._words[index - 2 : index + 3]
        spans = ((0, 1), (-1, 0), (1, 2), (-2, -1), (2, 3), (-1, 1), (0, 2), (1, 3), (-2, 0), (-1, 2), (0, 3), (-2, 1))
        yield from (f"c{a}{b}{self.piece(at + a, at + b)}" for a, b in spans)
        yield from (f"w{word}{place}", f"t{tag}{place}", f"w-{before}{place}", f"w+{after}{place}")
        yield from (f"ww-{before} {word}", f"ww+{word} {after}", f"wt+{word} {tag1}", f"wt-{tag_1} {word}")
        yield from (f"tt-{tag_1} {tag}{place}", f"tt+{tag} {tag1}{place}", f"ttt{tag_1} {tag} {tag1}")
        yield from (f"ttt-{tag_2} {tag_1} {tag}", f"ttt+{tag} {tag1} {tag2}", f"w++{after2}")
        yield f"same{tag == tag1}{tag == tag2}{word[0] == after[0]}{word[-1] == after[-1]}{min(len(word), 3)}{place}"
        yield f"at{min(at, 4)}|{min(len(self.text) - at, 4)}"

    def _match(self, at: int, step: int) -> tuple[int, int]:
        """The distance to where the longest piece that starts here is said again, and that piece's length."""
        text, best = self.text, (0, 0)
        for distance in range(1, REACH + 1):
            other = at + step * distance
            if not 0 <= other < len(text):
                break
            length, most = 0, min(distance, LONGEST_MATCH, len(text) - max(at, other))
            while length < most and text[at + length] == text[other + length]:
                length += 1
            if length > best[1] + (best[0] == 1):
                best = distance, length
        return best

    def _echoes(self, at: int, ahead: list[tuple[int, int]], behind: list[tuple[int, int]]) -> Iterator[str]:
        char, (index, place) = self.text[at], self._places[at]
        word, tag = self._words[index]
        for name, (distance, length) in (("a", ahead[at]), ("b", behind[at])):
            yield from (
                f"{name}{distance},{length}",
                f"{name}{min(distance, 5)}{char}",
                f"{name}{min(distance, 5)}{tag}{place}",
            )
            yield f"{name}gap{min(distance - length, 6)},{min(length, 3)}{place}"
        yield from (f"a-{ahead[at - 1]}", f"a+{ahead[at + 1]}", f"b+{behind[at + 1]}", f"b-{behind[at - 1]}")
        last, here, following = (ahead[near][0] for near in (at - 1, at, at + 1))
        yield f"go{here == last}{here == following}{min(here, 3)}{min(behind[at][0], 3)}"
        later = [own for own, _tag in self._words[index + 1 : index + 7]]
        yield f"again{later.index(word) if word in later else ''}{min(len(word), 3)}{tag}"
        yield f"opens{next((n for n, own in enumerate(later[:3]) if own != word and own.startswith(word)), '')}{place}"

    def _covers(self, ahead: list[tuple[int, int]]) -> list[list[str]]:
        """A speaker who starts again abandons all from the first try up to the second."""
        covers: list[list[str]] = [[] for _char in self.text]
        for start, (distance, length) in enumerate(ahead[:-1]):
            if not length or not self.text[start].isalnum() or ahead[start - 1][0] == distance:
                continue
            gap, again = distance - length, start + distance
            alike = len(set(self.text[start + length : again]) & set(self.text[again + length : again + distance + 3]))
            between = self.text[start + length : again]
            edges = self._places[start][1] + self._places[again - 1][1] + self._places[again][1]
            shape = f"{min(length, 4)},{min(gap, 7)}"
            found = [
                f"in{shape}",
                f"in{min(length, 2)}{edges}{min(gap, 3)}",
                f"in{min(gap, 5)}~{min(alike, 4)}{length > 1}",
            ]
            found += [
                f"in[{between if gap <= 3 else between[-1:]}]",
                f"in{self.text[start : start + min(length, 2)]}|{min(gap, 3)}",
            ]
            found.append(f"in{self._words[self._places[again - 1][0]][1]}{min(length, 2)}{'，' in between}")
            for at in range(start, again):
                covers[at] += found
            for at in range(again, again + length):
                covers[at].append(f"second{shape}")
        return covers

    def _ruled(self, at: int, ruled: list[str]) -> Iterator[str]:
        yield f"r{ruled[at]}"
        yield f"r{ruled[at - 1]}|{ruled[at]}|{ruled[at + 1]}"
        yield f"r{ruled[at]}{self.text[at]}"
        yield f"r{ruled[at]}{self.of_whole[0]}{min(len(self._deletions), 3)}"
        yield f"{self.of_whole[0]}{self._words[self._places[at][0]][0]}"
