"""What a ruling decided, as points that can be looked for in other sentences.

A point is where the ruling differs from a version that it rejected: in what it does with a word, or in a label.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from annotation.text.edits import FILLER_WORDS, Span, edits, overlap, part_of_speech, span_of, words
from annotation.text.word_replacements import replacements
from annotation.text.word_treatments import Change, Treatment, places_of, treatment_at
from corpus.text.characters import content, is_han
from corpus.text.records import Answer

# Beside the fillers, these can go or stay in much the same way in any sentence.
DISCOURSE_WORDS = re.compile("那么|所以|因为|但是|可是|而且|反正|其实|当然|就说|好像|呗|哎呀")
SHORTEST_PHRASE = 4  # characters that two sentences must share around any other word
QUESTION_MARKS = ("？", "?")

EditText = tuple[str, str]  # what an edit takes out and puts in, without punctuation


@dataclass(frozen=True, slots=True)
class WordPoint:
    """Whether a word stays. Two ways of getting rid of it may both fit their sentences, so they do not conflict."""

    word: str
    ruled: Treatment  # kept, deleted or replaced
    # Its neighbours, where another sentence must have them too.
    before: str = ""
    after: str = ""
    ends_question: bool = False  # 呢 and 吧 mean something else there

    @property
    def phrases(self) -> list[str]:
        """Another sentence has to say one of these."""
        return [self.before + self.word + self.after]

    @property
    def is_kept(self) -> bool:
        return self.ruled.change == Change.KEPT

    def conflict_in(self, spoken: str, written: str) -> Span | None:
        """The first place where the rewrite treats the word otherwise, unless it follows the ruling at another."""
        stays = {place: _stays(treatment_at(place, spoken, written)) for place in self.places_in(spoken)}
        if self.is_kept in stays.values():
            return None
        return next((place for place, stayed in stays.items() if stayed is not None), None)

    def places_in(self, spoken: str) -> Iterator[Span]:
        for start, end in places_of(self.word, spoken):
            has_neighbours = spoken.endswith(self.before, 0, start) and spoken.startswith(self.after, end)
            if has_neighbours and self.ends_question == _ends_question(spoken, (start, end)):
                yield start, end


def _stays(treatment: Treatment) -> bool | None:
    """None where the word was moved, or reworded with its neighbours, which says nothing of the word itself."""
    return None if treatment.change in (Change.MOVED, Change.REWORDED) else treatment.change == Change.KEPT


def _ends_question(spoken: str, place: Span) -> bool:
    start, end = place
    return end - start == 1 and spoken.startswith(QUESTION_MARKS, end)


@dataclass(frozen=True, slots=True)
class LabelPoint:
    code: str
    is_given: bool  # by the ruling
    # The edits that the ruling gave the label for, or else all those that it made without the label.
    edit_texts: frozenset[EditText]

    @property
    def phrases(self) -> list[str]:
        """Another sentence has to say one of these."""
        taken_out = sorted({old for old, _new in self.edit_texts if old}, key=lambda old: (-len(old), old))
        return taken_out[:1] if self.is_given else taken_out

    def conflicts_with(self, spoken: str, final: Answer) -> bool:
        if not final.labelled or any(label.code == self.code for label in final.labels) == self.is_given:
            return False
        made = edit_texts(spoken, final.written_text)
        return self.edit_texts <= made if self.is_given else bool(made) and made <= self.edit_texts


def edit_texts(spoken: str, written: str, within: Collection[Span] = ()) -> frozenset[EditText]:
    return frozenset(
        (content(edit.old), content(edit.new))
        for edit in edits(spoken, written)
        if edit.kind and (not within or any(overlap(edit.spoken_span, span) for span in within))
    )


def word_points(spoken: str, accepted: Sequence[str], rejected: Sequence[str]) -> list[WordPoint]:
    """The first accepted rewrite is the ruling's. The points that hold in any sentence come first."""
    replaced = {term.spoken: term.written for text in (*rejected, accepted[0]) for term in replacements(spoken, text)}
    places = words(spoken)
    by_phrase = {}
    for index, place in enumerate(places):
        stays = _stays(treatment_at(place, spoken, accepted[0]))
        if stays is None or not any(_stays(treatment_at(place, spoken, text)) == (not stays) for text in rejected):
            continue
        if point := _point_at(spoken, places, index, accepted[0], replaced):
            # A ruling that lets the word stay in one place or version, and go in another, decides nothing about it.
            treated = (treatment_at(other, spoken, text) for other in point.places_in(spoken) for text in accepted)
            if all(_stays(treatment) in (stays, None) for treatment in treated):
                by_phrase[point.phrases[0]] = point
    return sorted(by_phrase.values(), key=lambda point: (bool(point.before or point.after), -len(point.word)))


def _point_at(
    spoken: str, places: Sequence[Span], index: int, ruled_text: str, replaced: Mapping[str, str]
) -> WordPoint | None:
    """`replaced` has the words that some version replaced one for one. None if the word is no precedent."""
    place = places[index]
    word = spoken[slice(*place)]
    if not all(map(is_han, word)):
        return None
    is_filler = bool(FILLER_WORDS.fullmatch(word)) and word != "什么"  # which mostly asks something
    # A measure word follows its noun, and a single character has too many meanings.
    is_replaceable = word in replaced and len(word) > 1 and not is_filler and part_of_speech(word) not in ("m", "q")
    ruled = treatment_at(place, spoken, ruled_text)
    if ruled.change == Change.REPLACED and (is_filler or ruled.replacement != replaced.get(word)):
        ruled = Treatment(Change.DELETED)  # other words happen to stand where it stood
    point = WordPoint(word, ruled, ends_question=_ends_question(spoken, place))
    if is_filler or is_replaceable or DISCOURSE_WORDS.fullmatch(word):
        return point
    point = replace(point, before=_word_at(spoken, places, index - 1), after=_word_at(spoken, places, index + 1))
    return point if len(point.phrases[0]) >= max(SHORTEST_PHRASE, len(word) + 1) else None


def _word_at(spoken: str, places: Sequence[Span], index: int) -> str:
    """Empty for punctuation, and past either end."""
    return content(spoken[slice(*places[index])]) if 0 <= index < len(places) else ""


def label_points(
    spoken: str, accepted: Sequence[Answer], rejected: Sequence[Answer], suggested_for: Mapping[str, Collection[Span]]
) -> list[LabelPoint]:
    """`suggested_for` has, by label, the places of the ruling's edits that call for it. A label with neither those nor
    a span is taken to be for all the edits."""
    ruled, *also = accepted
    if not ruled.labelled:
        return []
    ruled_codes = _codes(ruled)
    disputed = {code for answer in rejected if answer.labelled for code in ruled_codes ^ _codes(answer)}
    disputed -= {code for answer in also for code in ruled_codes ^ _codes(answer)}
    points = []
    for code in sorted(disputed):
        spans = [span for label in ruled.labels if label.code == code and (span := span_of(label))]
        within = (spans or suggested_for.get(code, ())) if code in ruled_codes else ()
        points.append(LabelPoint(code, code in ruled_codes, edit_texts(spoken, ruled.written_text, within)))
    return [point for point in points if point.phrases]


def _codes(answer: Answer) -> set[str]:
    return {label.code for label in answer.labels}
