"""The sentences of the split that an experiment tests, and the uploaded files that have a row for each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.containers import File
from corpus.formats.tables import columns
from corpus.text.characters import content, has_han
from corpus.text.schemes import Scheme
from evaluation.experiments.system_inputs import SystemInputs
from evaluation.metrics import files
from evaluation.metrics.sentences import Output, Reference
from evaluation.releases import frozen


class SplitSentence(NamedTuple):
    document_index: int
    position: int
    sentence: frozen.FrozenSentence


def sentences_of_split(material: SystemInputs, split: str) -> list[SplitSentence]:
    return [
        SplitSentence(document_index, position, sentence)
        for document_index, document in enumerate(material.documents)
        for position, sentence in enumerate(document.sentences)
        if sentence.split == split
    ]


def uploaded_outputs(file: File, sentences: Sequence[SplitSentence], scheme: Scheme) -> list[Output]:
    # A label that was retired before the release may still stand in its finals, so a system may give it.
    scheme = replace(scheme, labels=tuple(replace(label, retired=False) for label in scheme.labels))
    references = [
        replace(Reference.of(sentence.spoken, sentence.answer), id=str(sentence.id))
        for _document_index, _position, sentence in sentences
    ]
    with files.naming_file(file.name):
        return files.outputs_in(files.read_rows(file.name, file.read()), references, scheme)


def english_references(sentences: Sequence[SplitSentence], material: SystemInputs, file: File | None) -> dict[int, str]:
    """By index in `sentences`: from a column that was imported with them, or from a file about them."""
    english = {}
    for index, (_document_index, _position, sentence) in enumerate(sentences):
        if column := columns.find(sentence.extra, {"english": files.ENGLISH_COLUMNS}).get("english"):
            english[index] = str(sentence.extra[column] or "").strip()
    if file:
        with files.naming_file(file.name):
            rows = files.read_rows(file.name, file.read())
            if any("english" in row.cells for row in rows):
                english |= _english_by_id_or_text(rows, sentences, material)
            else:
                english |= _english_in_order(rows, len(sentences))
    if not any(english.values()):
        raise Refusal(
            _("No test sentence has an English reference. Give a table of them, with a column named “english”.")
        )
    return {index: text for index, text in english.items() if text}


def _english_in_order(rows: Sequence[files.FileRow], count: int) -> dict[int, str]:
    """Nothing if half of the rows or more are Chinese."""
    texts = [row.text("written_text") for row in files.align_rows(rows, count)]
    if 2 * sum(map(has_han, texts)) >= len(texts):
        return {}
    return dict(enumerate(texts))


def _english_by_id_or_text(
    rows: Sequence[files.FileRow], sentences: Sequence[SplitSentence], material: SystemInputs
) -> dict[int, str]:
    by_text = defaultdict(list)
    by_id = defaultdict(list)  # under the document's name, and under no name
    for index, (document_index, _position, sentence) in enumerate(sentences):
        by_text[content(sentence.spoken)].append(index)
        for document_name in {material.documents[document_index].name, ""}:
            by_id[document_name, str(sentence.id)].append(index)
    english: dict[int, str] = {}
    for row in rows:
        if not row.text("english"):
            continue
        if spoken := content(row.text("spoken_text")):
            indexes = by_text[spoken]
        else:
            indexes = by_id[row.text("document"), row.text("id")]
            if len(indexes) > 1:
                raise Refusal(
                    _("Several test sentences have this id. Add a column of their documents or their text."), row.number
                )
        english |= dict.fromkeys(indexes, row.text("english"))
    return english
