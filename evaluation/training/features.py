"""What the tagger's CRFs see of each character: its neighbours, its word, and where the speaker repeats it.

A feature is a string, and trained models store their weights under these strings. So a changed one silently loses its
weight in every model that users have.
"""

import sys
from collections.abc import Iterator
from functools import cached_property

from corpus.base import rjieba
from evaluation.training.tagging import EDGE
from llm_jobs.text.disfluencies import Deletion, find_deletions

MAX_REPEAT_DISTANCE = 14
MAX_REPEAT_LENGTH = 5
# Edge marks around the characters and the words, so that no window falls outside.
CHARACTERS_BEFORE = 4
CHARACTERS_AFTER = 5
WORDS_BEFORE = 2
WORDS_AFTER = 4
# The start and end of each character n-gram, counted from the character.
NGRAMS = ((0, 1), (-1, 0), (1, 2), (-2, -1), (2, 3), (-1, 1), (0, 2), (1, 3), (-2, 0), (-1, 2), (0, 3), (-2, 1))

# How far away a piece of text is repeated, and its length. Features hold this tuple's repr, so it stays a plain tuple.
Repeat = tuple[int, int]
NO_REPEAT = (0, 0)


class Features:
    """Of one sentence. A word's tag is its part of speech."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._padded = EDGE * CHARACTERS_BEFORE + text + EDGE * CHARACTERS_AFTER
        words = rjieba.tag(text)
        self._words = [(EDGE, EDGE)] * WORDS_BEFORE + words + [(EDGE, EDGE)] * WORDS_AFTER
        # For each character: the index of its word, and its place in that word.
        self._word_indexes = [index for index, (word, _tag) in enumerate(words, WORDS_BEFORE) for _char in word]
        self._places = "".join(_places_in(word) for word, _tag in words)

    @cached_property
    def of_sentence(self) -> list[str]:
        return [
            self._disfluency_kinds,
            f"*{min(len(self.text) // 8, 5)}",
            f"*{min(self.text.count('，'), 2)}{self.text[-1].isalnum()}",
        ]

    @cached_property
    def of_characters(self) -> list[list[str]]:
        # These three lists have one more entry, which serves both before the first character and after the last.
        positions = range(len(self.text))
        ahead = [*(self._repeat(position, 1) for position in positions), NO_REPEAT]
        behind = [*(self._repeat(position, -1) for position in positions), NO_REPEAT]
        disfluencies = [""] * (len(self.text) + 1)
        for deletion in self._deletions:
            disfluencies[deletion.start : deletion.end] = [deletion.kind] * (deletion.end - deletion.start)
        restarts = self._restart_features(ahead)
        rows = []
        for position in positions:
            features = (
                *self._lexical_features(position),
                *self._repeat_features(position, ahead, behind),
                *restarts[position],
                *self._disfluency_features(position, disfluencies),
            )
            rows.append(list(map(sys.intern, features)))  # Most recur, and a whole corpus's are held in memory.
        return rows

    def around(self, start: int, end: int) -> tuple[list[str], list[str]]:
        """Beside an edit: the features of the characters, and those of the parts of speech."""
        characters = [
            f"<{self._slice(start - 1, start)}",
            f"<{self._slice(start - 2, start)}",
            f">{self._slice(end, end + 1)}",
            f">{self._slice(end, end + 2)}",
            f"<>{self._slice(start - 1, start)}{self._slice(end, end + 1)}",
        ]
        left_tag, left_place = self._tag_and_place(start - 1)
        right_tag, right_place = self._tag_and_place(end)
        return characters, [f"p<{left_tag}{left_place}", f"p>{right_tag}{right_place}", f"p<>{left_tag} {right_tag}"]

    def _slice(self, start: int, end: int) -> str:
        return self._padded[start + CHARACTERS_BEFORE : end + CHARACTERS_BEFORE]

    def _tag_and_place(self, position: int) -> tuple[str, str]:
        if not 0 <= position < len(self.text):
            return EDGE, "S"
        _word, tag = self._words[self._word_indexes[position]]
        return tag, self._places[position]

    @cached_property
    def _deletions(self) -> list[Deletion]:
        """What the built-in rules would delete."""
        return find_deletions(self.text)

    @cached_property
    def _disfluency_kinds(self) -> str:
        return f"*{sorted({deletion.kind for deletion in self._deletions})}"

    def _lexical_features(self, position: int) -> list[str]:
        index = self._word_indexes[position]
        place = self._places[position]
        _left2, left2_tag = self._words[index - 2]
        left, left_tag = self._words[index - 1]
        word, tag = self._words[index]
        right, right_tag = self._words[index + 1]
        right2, right2_tag = self._words[index + 2]
        likeness = f"{tag == right_tag}{tag == right2_tag}{word[0] == right[0]}{word[-1] == right[-1]}"
        return [
            *(f"c{start}{end}{self._slice(position + start, position + end)}" for start, end in NGRAMS),
            f"w{word}{place}",
            f"t{tag}{place}",
            f"w-{left}{place}",
            f"w+{right}{place}",
            f"ww-{left} {word}",
            f"ww+{word} {right}",
            f"wt+{word} {right_tag}",
            f"wt-{left_tag} {word}",
            f"tt-{left_tag} {tag}{place}",
            f"tt+{tag} {right_tag}{place}",
            f"ttt{left_tag} {tag} {right_tag}",
            f"ttt-{left2_tag} {left_tag} {tag}",
            f"ttt+{tag} {right_tag} {right2_tag}",
            f"w++{right2}",
            f"same{likeness}{min(len(word), 3)}{place}",
            f"at{min(position, 4)}|{min(len(self.text) - position, 4)}",
        ]

    def _repeat(self, position: int, direction: int) -> Repeat:
        """The longest piece that starts here and also stands a little ahead (1) or behind (-1)."""
        text = self.text
        best_distance, best_length = NO_REPEAT
        for distance in range(1, MAX_REPEAT_DISTANCE + 1):
            other = position + direction * distance
            if not 0 <= other < len(text):
                break
            longest = min(distance, MAX_REPEAT_LENGTH, len(text) - max(position, other))
            length = 0
            while length < longest and text[position + length] == text[other + length]:
                length += 1
            # A doubled character gives way only to a clearly longer repeat.
            length_to_beat = best_length + 1 if best_distance == 1 else best_length
            if length > length_to_beat:
                best_distance, best_length = distance, length
        return best_distance, best_length

    def _repeat_features(self, position: int, ahead: list[Repeat], behind: list[Repeat]) -> Iterator[str]:
        index = self._word_indexes[position]
        place = self._places[position]
        word, tag = self._words[index]
        for prefix, (distance, length) in (("a", ahead[position]), ("b", behind[position])):
            yield f"{prefix}{distance},{length}"
            yield f"{prefix}{min(distance, 5)}{self.text[position]}"
            yield f"{prefix}{min(distance, 5)}{tag}{place}"
            yield f"{prefix}gap{min(distance - length, 6)},{min(length, 3)}{place}"
        yield f"a-{ahead[position - 1]}"
        yield f"a+{ahead[position + 1]}"
        yield f"b+{behind[position + 1]}"
        yield f"b-{behind[position - 1]}"
        # Equal distances mean that the neighbours belong to the same repeat.
        previous_distance, _length = ahead[position - 1]
        distance, _length = ahead[position]
        next_distance, _length = ahead[position + 1]
        distance_behind, _length = behind[position]
        yield f"go{distance == previous_distance}{distance == next_distance}{min(distance, 3)}{min(distance_behind, 3)}"
        next_words = [later for later, _tag in self._words[index + 1 : index + 7]]
        repeated_at = next_words.index(word) if word in next_words else ""
        yield f"again{repeated_at}{min(len(word), 3)}{tag}"
        completions = (n for n, later in enumerate(next_words[:3]) if later != word and later.startswith(word))
        yield f"opens{next(completions, '')}{place}"

    def _restart_features(self, ahead: list[Repeat]) -> list[list[str]]:
        """For each character. A speaker who starts again abandons everything from the first try up to the second."""
        features: list[list[str]] = [[] for _char in self.text]
        for start, (distance, length) in enumerate(ahead[:-1]):
            previous_distance, _length = ahead[start - 1]
            if not length or not self.text[start].isalnum() or previous_distance == distance:
                continue
            restart = start + distance
            gap = distance - length
            between = self.text[start + length : restart]
            shared = len(set(between) & set(self.text[restart + length : restart + distance + 3]))
            last_tag, last_place = self._tag_and_place(restart - 1)
            places = self._places[start] + last_place + self._places[restart]
            shape = f"{min(length, 4)},{min(gap, 7)}"
            abandoned = [
                f"in{shape}",
                f"in{min(length, 2)}{places}{min(gap, 3)}",
                f"in{min(gap, 5)}~{min(shared, 4)}{length > 1}",
                f"in[{between if gap <= 3 else between[-1:]}]",
                f"in{self.text[start : start + min(length, 2)]}|{min(gap, 3)}",
                f"in{last_tag}{min(length, 2)}{'，' in between}",
            ]
            for position in range(start, restart):
                features[position] += abandoned
            for position in range(restart, restart + length):
                features[position].append(f"second{shape}")
        return features

    def _disfluency_features(self, position: int, disfluencies: list[str]) -> list[str]:
        kind = disfluencies[position]
        word, _tag = self._words[self._word_indexes[position]]
        return [
            f"r{kind}",
            f"r{disfluencies[position - 1]}|{kind}|{disfluencies[position + 1]}",
            f"r{kind}{self.text[position]}",
            f"r{kind}{self._disfluency_kinds}{min(len(self._deletions), 3)}",
            f"{self._disfluency_kinds}{word}",
        ]


def _places_in(word: str) -> str:
    """A letter for each character: Single, or Begin, Middle and End."""
    if len(word) == 1:
        return "S"
    return "B" + "M" * (len(word) - 2) + "E"
