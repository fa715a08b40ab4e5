"""The table of times, with the slowest first."""

from benchmarks.features.feature import Feature, Time
from benchmarks.figures import cell, markdown_table

STEEP = 1.2  # times the growth of the input
FLAT = 2.0  # the most that a feature may grow if it should not
NOISE_SECONDS = 0.02


def remark(feature: Feature, small: Time, large: Time, input_growth: float) -> str:
    growth = large.seconds / small.seconds
    if large.seconds - small.seconds < NOISE_SECONDS:
        return ""
    if growth > STEEP * input_growth:
        return "steep"
    return "should be flat" if feature.flat and growth > FLAT else ""


def table(sizes: tuple[int, int], small: dict[Feature, Time], large: dict[Feature, Time]) -> str:
    rows = []
    for feature in sorted(large, key=lambda feature: -large[feature].seconds):
        before, after = small[feature], large[feature]
        rows.append(
            [
                feature.name,
                cell(1000 * before.seconds),
                cell(1000 * after.seconds),
                cell(after.seconds / before.seconds),
                cell(round(1000 * before.cpu_seconds)),
                cell(round(1000 * after.cpu_seconds)),
                ", ".join(sorted(after.job_kinds)),
                remark(feature, before, after, sizes[1] / sizes[0]),
            ]
        )
    times = [f"{size:,}, ms" for size in sizes]
    return markdown_table(["Feature", *times, "Growth", *(f"CPU {title}" for title in times), "Jobs", "Remark"], rows)
