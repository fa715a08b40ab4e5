"""Each speech recogniser's character error rate, from the corrections that people have made to its text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rapidfuzz.distance import Levenshtein

from annotation import gate
from corpus.base.batches import in_batches
from corpus.base.i18n import _
from corpus.models import Project, SourceLine
from corpus.models.documents import ERASED_LINE
from corpus.text.characters import comparable
from corpus.text.history_schema import DocumentMetadata
from corpus.text.line_alignment import FEW_DIFFERENCES
from evaluation.display.tables import Cell, Table, percent

DOCUMENTS_READ_TOGETHER = 20


@dataclass(slots=True)
class ErrorCounts:
    """Sums over documents. The corrected text is the reference, so a deletion is what the recogniser missed."""

    documents: int = 0
    characters: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    def add(self, corrected: str, recognised: str) -> None:
        reference = comparable(corrected)
        edits = Levenshtein.editops(reference, comparable(recognised), score_hint=FEW_DIFFERENCES)
        kinds = Counter(edit.tag for edit in edits)
        self.documents += 1
        self.characters += len(reference)
        self.substitutions += kinds["replace"]
        self.deletions += kinds["delete"]
        self.insertions += kinds["insert"]

    @property
    def cells(self) -> list[Cell]:
        if not self.documents:
            return [None] * 5
        errors = [self.substitutions, self.deletions, self.insertions]
        return [self.characters, *errors, percent(sum(errors), self.characters)]


@dataclass(slots=True)
class RecogniserCounts:
    documents: int = 0
    proofread_documents: int = 0
    # These have only the documents that still have the recogniser's own text.
    proofread: ErrorCounts = field(default_factory=ErrorCounts)
    unfinished: ErrorCounts = field(default_factory=ErrorCounts)


def tables(project: Project, documents: Mapping[int, DocumentMetadata]) -> list[Table]:
    """For these documents, by their ids. Empty if none names a recogniser."""
    by_recogniser = dict(sorted(_count(project, documents).items()))
    if not by_recogniser:
        return []
    if not any(counts.unfinished.documents for counts in by_recogniser.values()):
        return [_error_rates(by_recogniser)]
    return [_error_rates(by_recogniser), _corrections_so_far(by_recogniser)]


def _count(project: Project, documents: Mapping[int, DocumentMetadata]) -> dict[str, RecogniserCounts]:
    by_recogniser: dict[str, RecogniserCounts] = defaultdict(RecogniserCounts)
    for ids in in_batches((pk for pk, about in documents.items() if about.recogniser), DOCUMENTS_READ_TOGETHER):
        # Excluded sentences were said too, so they count, and only numbers leave here.
        states = gate.counted(project).filter(sentence__document__in=ids).in_order()
        sentences = _by_document(states.values_list("sentence__document", "sentence__spoken_text"))
        lines = _by_document(SourceLine.unfiltered.filter(document__in=ids).values_list("document", "text"))
        for pk in sentences:
            about = documents[pk]
            counts = by_recogniser[about.recogniser]
            counts.documents += 1
            counts.proofread_documents += about.proofread
            if lines[pk] and ERASED_LINE not in lines[pk]:
                errors = counts.proofread if about.proofread else counts.unfinished
                errors.add("".join(sentences[pk]), "".join(lines[pk]))
    return by_recogniser


def _by_document(rows: Iterable[tuple[int, str]]) -> dict[int, list[str]]:
    texts = defaultdict(list)
    for document_id, text in rows:
        texts[document_id].append(text)
    return texts


def _error_headings() -> Sequence[str]:
    return _("Characters"), _("Substitutions"), _("Deletions"), _("Insertions")


def _error_rates(by_recogniser: Mapping[str, RecogniserCounts]) -> Table:
    header = [_("Recogniser"), _("Documents"), _("Proofread documents"), *_error_headings(), _("Character error rate")]
    rows = [
        [name, counts.documents, counts.proofread_documents, *counts.proofread.cells]
        for name, counts in by_recogniser.items()
    ]
    note = _(
        "Characters and errors are those of the proofread documents, with all their speakers. Punctuation, spaces, "
        "width, case and script are ignored."
    )
    unmeasured = sum(
        counts.documents - counts.proofread.documents - counts.unfinished.documents for counts in by_recogniser.values()
    )
    if unmeasured:
        note += " " + _("Documents that lack the recogniser's own text, and are not measured: {n}.", n=unmeasured)
    return Table("recognisers", _("Speech recognition errors"), header, rows, note)


def _corrections_so_far(by_recogniser: Mapping[str, RecogniserCounts]) -> Table:
    header = [_("Recogniser"), _("Documents"), *_error_headings(), _("Lower bound")]
    rows = [
        [name, counts.unfinished.documents, *counts.unfinished.cells]
        for name, counts in by_recogniser.items()
        if counts.unfinished.documents
    ]
    note = _("Errors that nobody has corrected yet are not counted, so this is only a lower bound on the error rate.")
    return Table("corrections", _("Corrections so far in documents that are not proofread"), header, rows, note)
