"""Fits the weights that find turns: python -m benchmarks.fit_turns DATA LABELS [--cross-validate]

DATA and LABELS are as for benchmarks.turns. It writes corpus/text/segmentation/turn_weights.json. With
--cross-validate it writes nothing, and scores each file with weights that were fitted on the other files.
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.turns import NO_SPEECH, ROLES, LabelledFile, counts_of, labelled_files, report
from corpus.text.characters import content
from corpus.text.segmentation import is_punctuated, segment, turn_model
from corpus.text.segmentation.pieces import pieces_of
from corpus.text.segmentation.turn_features import features_of
from corpus.text.segmentation.turn_model import Weights, forward_backward
from corpus.text.speakers import SPEAKER_ROLES

Matrix = NDArray[np.float64]

TABLES = ("role", "before", "after", "boundary")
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
# The variance of a weight around its prior, and the part of it that the three kinds of change have in common.
ROLE_VARIANCE = 0.2
CHANGE_VARIANCE = 0.03
SHARED_VARIANCE = 0.05
STEPS = 150
STEP_SIZE = 0.05


class Example:
    """A labelled file, as a matrix of features for each table of weights and the outcomes that they should give."""

    def __init__(self, file: LabelledFile) -> None:
        pieces = pieces_of(file.lines, is_punctuated(file.lines))
        features, boundaries = features_of(pieces)
        self.features = {"role": features, "before": features[:-1], "after": features[1:], "boundary": boundaries}
        roles = [0]
        for start, end in pairwise(accumulate((len(content(piece.text)) for piece in pieces), initial=0)):
            voices = Counter(voice[0] for voice in file.voices[start:end] if voice != NO_SPEECH)
            roles.append(SPEAKER_ROLES.index(ROLES[voices.most_common(1)[0][0]]) if voices else roles[-1])
        self.roles = np.eye(3)[roles[1:]]
        self.changes = np.array(
            [(pair == (0, 1), pair == (1, 0), pair[0] != pair[1] and 2 in pair) for pair in pairwise(roles[1:])], float
        )


def fit(examples: Sequence[Example]) -> Weights:
    """The most probable weights, by gradient ascent with Adam."""
    rows = [(table, name) for table in TABLES for name in _feature_names(examples, table)]
    priors = np.array([PRIORS[table].get(name, (0, 0, 0)) for table, name in rows], float)
    is_role = np.array([[table == "role"] for table, _name in rows])
    change_precision = np.linalg.inv(CHANGE_VARIANCE * np.eye(3) + SHARED_VARIANCE)
    designs = [(_design(example, rows, TABLES[:1]), _design(example, rows, TABLES[1:])) for example in examples]

    weights = priors.copy()
    mean = np.zeros_like(weights)
    square = np.zeros_like(weights)
    for step in range(1, STEPS + 1):
        gradient = np.where(is_role, (priors - weights) / ROLE_VARIANCE, (priors - weights) @ change_precision)
        for example, (roles, changes) in zip(examples, designs, strict=True):
            posterior = forward_backward(np.exp(roles @ weights).tolist(), np.exp(changes @ weights).tolist())
            gradient += roles.T @ (example.roles - posterior.roles) + changes.T @ (example.changes - posterior.changes)
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.99 * square + 0.01 * gradient**2
        weights += STEP_SIZE * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)

    tables: dict[str, dict[str, list[float]]] = {table: {} for table in TABLES}
    for (table, name), row in zip(rows, (weights.round(2) + 0.0).tolist(), strict=True):
        tables[table][name] = row
    return Weights(**tables)


def _feature_names(examples: Sequence[Example], table: str) -> list[str]:
    seen = {name for example in examples for features in example.features[table] for name in features}
    return sorted(seen | set(PRIORS[table]))


def _design(example: Example, rows: Sequence[tuple[str, str]], tables: Sequence[str]) -> Matrix:
    """For each piece or boundary, which of the rows of weights apply to it."""
    columns = {row: column for column, row in enumerate(rows)}
    design = np.zeros((len(example.features[tables[0]]), len(rows)))
    for table in tables:
        for index, features in enumerate(example.features[table]):
            design[index, [columns[table, name] for name in features]] = 1
    return design


def cross_validated(files: Sequence[LabelledFile]) -> dict[str, Counter[str]]:
    examples = [Example(file) for file in files]
    return {
        file.name: counts_of(file, segment(file.lines, fit(examples[:index] + examples[index + 1 :])))
        for index, file in enumerate(files)
    }


def as_json(weights: Weights) -> str:
    """With a line for each feature."""
    tables = []
    for table, rows in asdict(weights).items():
        lines = ",\n".join(f"    {json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items())
        tables.append(f'  "{table}": {{\n{lines}\n  }}')
    return "{\n" + ",\n".join(tables) + "\n}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--cross-validate", action="store_true")
    arguments = parser.parse_args()
    files = labelled_files(arguments.data, arguments.labels)
    if arguments.cross_validate:
        print(report(cross_validated(files)))
    else:
        path = Path(turn_model.__file__).with_name(turn_model.WEIGHTS_FILE)
        path.write_text(as_json(fit([Example(file) for file in files])), encoding="utf-8")


if __name__ == "__main__":
    main()
