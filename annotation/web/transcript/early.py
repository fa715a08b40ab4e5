"""A document that is not imported yet in the transcript editor."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from annotation import gate
from annotation.importing import early_edits
from annotation.importing.early_edits import EDITS_JSON, EarlyEdits, EarlySentence
from annotation.importing.group_rows import NewDocument
from annotation.importing.media_importers import LinePicture
from annotation.web.transcript.source import Row, Saved, SaveRequest, TranscriptSource
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import User

# Its edits are stored whole with each save.
MOST_SENTENCES = 20_000


@dataclass(frozen=True, slots=True)
class Waiting:
    """An upload or a video that waits to be imported."""

    row: QuerySet[Any]  # its row, which has the field `edits`, for as long as it waits
    read: Callable[[], NewDocument | None]  # the document, as it is read now
    identity: str
    back_address: str
    query: Mapping[str, str] = field(default_factory=dict)  # what tells the editor's page which document is meant
    recording_address: str = ""
    pictures: Callable[[], Sequence[LinePicture]] = tuple


class EarlyTranscript(TranscriptSource):
    is_imported = False

    def __init__(self, waiting: Waiting, user: User, key: str) -> None:
        """`key` is that of the version that the page was opened on, and is empty when it is being opened."""
        self.waiting = waiting
        self.user = user
        stored = self._stored_edits()
        if key not in stored:
            document = self._document(key)
            key = early_edits.key_of(document)
            if key not in stored:
                stored[key] = early_edits.unedited(document)
        self.key = key
        self.identity = f"{waiting.identity}-{key}"
        self.edits = stored[key]
        self.name = self.edits.name
        self.standalone = self.edits.standalone
        self.query = {**waiting.query, "key": key}
        self.back_address = waiting.back_address
        self.recording_address = waiting.recording_address

    def _stored_edits(self) -> dict[str, EarlyEdits]:
        stored = self.waiting.row.values_list("edits", flat=True).first()
        if stored is None:
            raise Refusal(_("This transcript has been imported or discarded meanwhile, so it cannot be edited here."))
        return EDITS_JSON.validate_python(stored)

    def _document(self, key: str) -> NewDocument:
        document = self.waiting.read()
        if document is None or (key and key != early_edits.key_of(document)):
            raise Refusal(_("This transcript is now read differently or not at all. See its preview."))
        if gate.is_withdrawn(document.about):  # its import could not apply the edits
            raise Refusal(_("This document is withheld, because its speaker has withdrawn consent."))
        if len(document.sentences) > MOST_SENTENCES:
            raise Refusal(_("Import a document of over {limit:,} sentences before you edit it.", limit=MOST_SENTENCES))
        return document

    def ids(self) -> list[int]:
        return [sentence.id for sentence in self.edits.sentences]

    def rows(self, start: int, stop: int) -> list[Row]:
        return [_row(sentence) for sentence in self.edits.sentences[start:stop]]

    def roles(self) -> dict[str, str]:
        return self.edits.roles

    def pictures(self) -> Sequence[LinePicture]:
        return self.waiting.pictures()

    def save(self, request: SaveRequest) -> Saved:
        with transaction.atomic():
            self.waiting.row.update(edits=F("edits"))  # locks it
            stored = self._stored_edits()
            before = stored.get(self.key, self.edits)
            edits, new = early_edits.changed(before, request.changes, request.speakers, request.may_send_back)
            self.edits = stored[self.key] = replace(edits, author_id=self.user.pk, saves=edits.saves + 1)
            self.waiting.row.update(edits=EDITS_JSON.dump_python(stored))
        return Saved([sentence.id for sentence in new])


def _row(sentence: EarlySentence) -> Row:
    edited = sentence.edited
    return Row(
        id=sentence.id,
        text="" if sentence.sensitive else edited.text,
        speaker=edited.speaker,
        guess=edited.guess,
        fixes=(),
        start=sentence.start_ms,
        end=sentence.end_ms,
        status=_("reviewed") if sentence.reviewers else "",
        reviewed=bool(sentence.reviewers),
        locked=sentence.sensitive,
    )
