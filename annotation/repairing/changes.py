"""What a repair is asked to do: put some sentences in the place of consecutive old ones."""

from dataclasses import dataclass

from corpus.text.edited_sentences import EditedSentence


@dataclass(frozen=True, slots=True)
class Change:
    old_ids: tuple[int, ...]
    new: tuple[EditedSentence, ...]  # none, to take the old ones out
