"""The figures of all tools as one Markdown table."""

from benchmarks.comparison.steps import Figure, Figures, Measure
from benchmarks.figures import cell, markdown_table

COUNTS_OF_FAULTS = (Measure.TEAM_ERRORS, Measure.REVIEWED_TWICE)


def markdown(title: str, figures_by_tool: dict[str, Figures]) -> str:
    """Chengwen comes first. After each peer, a column says how many times better Chengwen did."""
    chengwen, *peers = figures_by_tool
    headers = [title, chengwen]
    for peer in peers:
        headers += [peer, "Times better"]
    rows = []
    for measure in Measure:
        ours = figures_by_tool[chengwen][measure]
        row = [measure.value, cell(ours)]
        for peer in peers:
            theirs = figures_by_tool[peer][measure]
            row += [cell(theirs), _times_better(measure, ours, theirs)]
        rows.append(row)
    return markdown_table(headers, rows)


def _times_better(measure: Measure, ours: Figure, theirs: Figure) -> str:
    if measure in COUNTS_OF_FAULTS or isinstance(ours, str) or isinstance(theirs, str) or not (ours and theirs):
        return ""
    return cell(ours / theirs if measure is Measure.TEAM_RATE else theirs / ours)
