"""Choosing features, and taking an installation through them."""

import re
import sys

from benchmarks.features.areas import FEATURES
from benchmarks.features.bench import prepared
from benchmarks.features.feature import Feature, Time
from benchmarks.features.texts import Texts


def chosen(pattern: str, texts: Texts) -> list[Feature]:
    possible = [feature for feature in FEATURES if texts.clips or not feature.needs_clips]
    return [feature for feature in possible if re.search(pattern, feature.name, re.IGNORECASE)]


def with_needed(features: list[Feature]) -> list[Feature]:
    wanted = set(features)
    for feature in reversed(FEATURES):
        if feature in wanted and feature.needs:
            wanted.add(feature.needs)
    return [feature for feature in FEATURES if feature in wanted]


def measure(features: list[Feature], texts: Texts, size: int, postgres: str = "") -> dict[Feature, Time]:
    times = {}
    with prepared(texts, size, postgres) as bench:
        for feature in with_needed(features):
            print(f"{size:,} sentences: {feature.name}", file=sys.stderr)
            try:
                times[feature] = feature.measure(bench)
            except Exception as error:
                error.add_note(f"In “{feature.name}”, at {size:,} sentences.")
                raise
    return {feature: times[feature] for feature in features}
