"""The features, in the order in which they run. All share one installation, so the areas that only read come first,
and those that fill it with further projects come last."""

from benchmarks.features.areas import (
    browsing,
    bulk,
    corpus,
    documents,
    drafting,
    experiments,
    figures,
    importing,
    recordings,
    releases,
    reviewing,
    settings,
    starting,
    upkeep,
)

FEATURES = [
    feature
    for module in (
        browsing,
        figures,
        releases,
        corpus,
        experiments,
        reviewing,
        bulk,
        documents,
        settings,
        upkeep,
        drafting,
        recordings,
        importing,
        starting,
    )
    for feature in module.AREA.features
]
