"""Makes sentences of transcript lines, offline, and says who speaks them. It adds punctuation and breaks to the text,
and changes nothing else.

1. `pieces` cuts the lines at their own sentence ends.
2. `turns` finds where the speaker changes, if the file names none. Otherwise `roles` gives each speaker a role.
3. `breaks` groups the pieces into sentences.
"""

from collections.abc import Iterator, Sequence

from corpus.base.copies import changed
from corpus.text.records import Record
from corpus.text.segmentation import breaks, roles, turns
from corpus.text.segmentation.marks import PAUSE_MARKS, is_punctuated, sentence_ends
from corpus.text.segmentation.pieces import Piece, pieces_of
from corpus.text.segmentation.roles import with_roles
from corpus.text.segmentation.turn_model import Weights, fitted_weights
from corpus.text.segmentation.turns import Attribution

__all__ = ["PAUSE_MARKS", "is_punctuated", "segment", "sentence_ends", "with_roles"]


def segment(lines: Sequence[Record], weights: Weights | None = None) -> list[Record]:
    """One record for each sentence of a document, with the times of its first and last line."""
    punctuated = is_punctuated(lines)
    pieces = pieces_of(lines, punctuated)
    sentences = []
    for span, (speaker, role, guess) in _attributed_spans(lines, pieces, punctuated, weights or fitted_weights()):
        group = pieces[span]
        text = breaks.sentence_text(group, punctuated)
        end_ms = group[-1].source.end_ms
        sentences.append(
            changed(group[0].source, spoken_text=text, end_ms=end_ms, speaker=speaker, role=role, guess=guess)
        )
    return [sentence for sentence in sentences if sentence.spoken_text]


def _attributed_spans(
    lines: Sequence[Record], pieces: list[Piece], punctuated: bool, weights: Weights
) -> Iterator[tuple[slice, Attribution]]:
    """The pieces of each sentence, and who says it."""
    spans = breaks.sentence_spans(pieces, punctuated)
    if any(line.speaker or line.role for line in lines):
        by_speaker = roles.of_speakers(lines, weights)
        for span in spans:
            line = pieces[span.start].source
            if line.role or not line.speaker:
                yield span, Attribution(line.speaker, line.role, line.guess)
            else:
                of_speaker = by_speaker[line.speaker]
                yield span, Attribution(line.speaker, of_speaker.role, line.guess or of_speaker.guess)
    elif roles.has_voices_on_tracks(lines):
        by_track = roles.of_tracks(lines, weights)
        yield from ((span, by_track[pieces[span.start].source.track]) for span in spans)
    elif found := turns.find(pieces, weights):
        yield from (
            (span, found.attribution(span)) for span in breaks.sentence_spans(pieces, punctuated, found.changes)
        )
    else:
        yield from ((span, turns.MONOLOGUE) for span in spans)
