from dataclasses import replace

import pytest

from corpus.text.context import DocumentSentence, context_of

LINES = [DocumentSentence(n, f"说{n}。", f"写{n}。") for n in range(1, 8)]


@pytest.mark.parametrize(
    ("mode", "text"),
    [
        ("none", "说4。"),
        ("window-raw", "说2。说3。说4。说5。说6。"),
        ("window", "写2。写3。说4。说5。说6。"),
        ("document-raw", "说1。说2。说3。说4。说5。说6。说7。"),
        ("document", "写1。写2。写3。说4。说5。说6。说7。"),
    ],
)
def test_each_mode_holds_the_sentence_itself(mode, text):
    assert context_of(LINES, 3, False, mode).text == text


def test_context_stops_at_the_edges_and_a_standalone_sentence_has_none():
    assert context_of(LINES, 0, False).text == "说1。说2。说3。"
    assert context_of(LINES, 3, True).text == "说4。"


def test_an_imported_context_is_kept_unless_it_quotes_a_sensitive_sentence():
    lines = [replace(line, imported_context="原有的") for line in LINES]
    assert context_of(lines, 3, False).text == "原有的"
    lines[2] = replace(lines[2], sensitive=True)
    assert context_of(lines, 3, False).text == "写2。说4。说5。说6。"
