"""Fits the weights that find turns: python -m benchmarks.fit_turns DATA LABELS [--cross-validate]

DATA and LABELS are as for benchmarks.turns. It writes corpus/text/segmentation/turn_weights.json. With
--cross-validate it writes nothing, and scores each file with weights that were fitted on the other files.
The model-written interviews in written_interviews.txt are always fitted on too, and never scored.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.turns import NO_SPEECH, ROLES, LabelledFile, argument_parser, counts_of, labelled_files, report
from corpus.text.characters import content, is_han
from corpus.text.records import Record
from corpus.text.segmentation import is_punctuated, segment, turn_model
from corpus.text.segmentation.pieces import pieces_of
from corpus.text.segmentation.turn_features import features_of
from corpus.text.segmentation.turn_model import Triple, Weights, forward_backward
from corpus.text.speakers import SPEAKER_ROLES

Matrix = NDArray[np.float64]

ROLE_TABLES = ("role", "characters")
CHANGE_TABLES = ("before", "after", "boundary")
TABLES = ROLE_TABLES + CHANGE_TABLES
# The labels are few, so each weight is drawn towards what is known of interviews, and otherwise towards 0.
PRIORS: dict[str, dict[str, tuple[float, float, float]]] = {
    "role": {
        "polite you": (0, 3, 1),
        "you": (0, 1, 0),
        "I": (1.5, 0, 0.5),
        "reported speech": (1.5, 0, 0),
        "address": (0, 1.5, 2),
        "asks how": (0, 1.5, 0.5),
        "question": (0, 1, 0.5),
        "question mark": (0, 1.5, 0.5),
        "praise": (0, 0.7, 0.5),
        "wish": (0, 1, 1),
        "story": (0.7, 0, 0),
        "narration": (0, 0, 2.5),
        "opens with then you": (0, 2, 0),
        "opens with oh": (0, 1, 0),
        "opens with wow": (0, 1, 0),
        "opens with then": (0, 1, 0),
        "ends with a tag": (0, 1.5, 0),
        "ends with ma": (0, 1, 0),
        "only oh": (0, 1, 0),
        "teaser": (1, 0, -1),
        "in the introduction": (0, 0, 1.5),
        "in the summary": (0, 0, 2),
        "in the body": (0, 0, -2.5),
    },
    "before": {
        "question": (0, 1, 0),
        "question mark": (0, 1, 0),
        "ends with a tag": (0, 1, 0),
        "dangles": (-1, -1, -1),
    },
    "after": {"opens with yes": (0.5, 1, 0), "goes on": (-0.5, -0.5, -0.5)},
    "boundary": {
        "boundary": (-1, -1, -4),
        "dash": (4, 4, 2),
        "within a word": (-3, -3, -3),
        "echo": (1, 1, 0),
    },
}
# The variance of a weight around its prior. The three kinds of change have a further part in common.
ROLE_VARIANCES = {"role": 0.2, "characters": 0.03}
CHANGE_VARIANCE = 0.03
SHARED_VARIANCE = 0.05
STEPS = 100
STEP_SIZE = 0.05
WRITTEN_INTERVIEWS = Path(__file__).with_name("written_interviews.txt")
WRITTEN_WEIGHT = 0.4  # of a written interview's cue, against a real one
# Written interviews have shorter turns than real ones. This feature takes up the difference, and is not shipped.
WRITTEN = "written"
LEAST_INTERVIEWS = 4  # that have a character, for it to get a weight
# Characters only tell the subject from the interviewer. Otherwise, whoever speaks formally becomes the narrator.
SUBJECT_OR_INTERVIEWER = np.array([[0.5, -0.5, 0], [-0.5, 0.5, 0], [0, 0, 0]])


class Example:
    """A labelled interview: its features for each table of weights, and the outcomes that they should give."""

    def __init__(self, lines: Sequence[Record], voices: Sequence[str], written: bool = False) -> None:
        pieces = pieces_of(lines, is_punctuated(lines))
        features, boundaries = features_of(pieces)
        mark = (WRITTEN,) if written else ()
        self.weight = WRITTEN_WEIGHT if written else 1.0
        self.features = {
            "role": [names + mark for names in features],
            "characters": [tuple(set(filter(is_han, piece.plain))) for piece in pieces],
            "before": features[:-1],
            "after": features[1:],
            "boundary": [names + mark for names in boundaries],
        }
        roles = [0]
        for start, end in pairwise(accumulate((len(content(piece.text)) for piece in pieces), initial=0)):
            counts = Counter(voice[0] for voice in voices[start:end] if voice != NO_SPEECH)
            roles.append(SPEAKER_ROLES.index(ROLES[counts.most_common(1)[0][0]]) if counts else roles[-1])
        self.roles = np.eye(3)[roles[1:]]
        self.changes = np.array(
            [(pair == (0, 1), pair == (1, 0), pair[0] != pair[1] and 2 in pair) for pair in pairwise(roles[1:])], float
        )


class Design:
    """Which rows of weights apply to each piece or boundary of an example, as a sparse matrix."""

    def __init__(self, example: Example, rows: Mapping[tuple[str, str], int], tables: Sequence[str]) -> None:
        self.shape = len(example.features[tables[0]]), len(rows)
        entries = [
            (place, rows[table, name])
            for table in tables
            for place, names in enumerate(example.features[table])
            for name in names
            if (table, name) in rows
        ]
        self.places, self.rows = np.array(entries).T

    def odds(self, weights: Matrix) -> list[Triple]:
        odds: list[Triple] = np.exp(_sums(self.places, weights[self.rows], self.shape[0])).tolist()
        return odds

    def gradient(self, errors: Matrix) -> Matrix:
        return _sums(self.rows, errors[self.places], self.shape[1])


def _sums(groups: NDArray[np.int64], values: Matrix, count: int) -> Matrix:
    return np.column_stack([np.bincount(groups, column, count) for column in values.T]).astype(float)


def written_examples() -> list[Example]:
    examples = []
    for interview in WRITTEN_INTERVIEWS.read_text(encoding="utf-8").split("\n=")[1:]:
        cues = [line.split() for line in interview.splitlines()[1:]]
        voices = [voice for voice, text in cues for _character in content(text)]
        examples.append(Example([Record(text) for _voice, text in cues], voices, written=True))
    return examples


def fit(files: Sequence[LabelledFile]) -> Weights:
    """The most probable weights, given these files and the written interviews, by gradient ascent with Adam."""
    examples = [*(Example(file.lines, file.voices) for file in files), *written_examples()]
    keys = [(table, name) for table in TABLES for name in _feature_names(examples, table)]
    rows = {key: row for row, key in enumerate(keys)}
    priors = np.array([PRIORS.get(table, {}).get(name, (0, 0, 0)) for table, name in rows], float)
    is_role = np.array([[table in ROLE_TABLES] for table, _name in rows])
    is_character = np.array([table == "characters" for table, _name in rows])
    role_variances = np.array([[ROLE_VARIANCES.get(table, 1.0)] for table, _name in rows])
    change_precision = np.linalg.inv(CHANGE_VARIANCE * np.eye(3) + SHARED_VARIANCE)
    designs = [(Design(example, rows, ROLE_TABLES), Design(example, rows, CHANGE_TABLES)) for example in examples]

    weights = priors.copy()
    mean = np.zeros_like(weights)
    square = np.zeros_like(weights)
    for step in range(1, STEPS + 1):
        gradient = np.where(is_role, (priors - weights) / role_variances, (priors - weights) @ change_precision)
        for example, (roles, changes) in zip(examples, designs, strict=True):
            posterior = forward_backward(roles.odds(weights), changes.odds(weights))
            gradient += example.weight * roles.gradient(example.roles - posterior.roles)
            gradient += example.weight * changes.gradient(example.changes - posterior.changes)
        gradient[is_character] = gradient[is_character] @ SUBJECT_OR_INTERVIEWER
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.99 * square + 0.01 * gradient**2
        weights += STEP_SIZE * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)

    tables: dict[str, dict[str, list[float]]] = {table: {} for table in TABLES}
    for (table, name), row in zip(rows, (weights.round(2) + 0.0).tolist(), strict=True):
        if name != WRITTEN:
            tables[table][name] = row
    return Weights(**tables)


def _feature_names(examples: Sequence[Example], table: str) -> list[str]:
    counts = Counter(name for example in examples for name in set().union(*example.features[table]))
    if table == "characters":
        return sorted(name for name, count in counts.items() if count >= LEAST_INTERVIEWS)
    return sorted({*counts, *PRIORS[table]})


def cross_validated(files: Sequence[LabelledFile]) -> dict[str, Counter[str]]:
    return {
        file.name: counts_of(file, segment(file.lines, fit([*files[:index], *files[index + 1 :]])))
        for index, file in enumerate(files)
    }


def as_json(weights: Weights) -> str:
    """With a line for each feature."""
    tables = []
    for table, rows in asdict(weights).items():
        lines = ",\n".join(f"    {json.dumps(name, ensure_ascii=False)}: {row}" for name, row in rows.items())
        tables.append(f'  "{table}": {{\n{lines}\n  }}')
    return "{\n" + ",\n".join(tables) + "\n}\n"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--cross-validate", action="store_true")
    arguments = parser.parse_args()
    files = labelled_files(arguments.data, arguments.labels)
    if arguments.cross_validate:
        print(report(cross_validated(files)))
    else:
        path = Path(turn_model.__file__).with_name(turn_model.WEIGHTS_FILE)
        path.write_text(as_json(fit(files)), encoding="utf-8")


if __name__ == "__main__":
    main()
