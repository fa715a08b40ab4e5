"""A release's own copy of its documents, whatever its formats. Experiments read it; it is never handed out."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from corpus.text.records import Answer, AppliedLabel, Identifier
from evaluation.models import Release
from evaluation.models.releases import FROZEN_FILE
from evaluation.releases.contents import Finished


@dataclass(frozen=True, slots=True)
class Sentence:
    pk: int
    id: Identifier
    split: str  # empty unless it is a record of the release
    spoken: str
    written: str | None
    labels: list[list[Any]] | None
    given: str | None
    sensitive: bool
    drafter: str
    extra: dict[str, Any]

    @property
    def answer(self) -> Answer:
        return Answer(
            self.written or "", tuple(AppliedLabel(*applied) for applied in self.labels or ()), self.labels is not None
        )


@dataclass(frozen=True, slots=True)
class Document:
    pk: int
    name: str
    standalone: bool
    sentences: list[Sentence]


def read(release: Release) -> list[Document]:
    with (release.folder / FROZEN_FILE).open(encoding="utf-8", newline="\n") as file:
        return [
            Document(**row | {"sentences": [_sentence(**stored) for stored in row["sentences"]]})
            for row in map(json.loads, file)
        ]


def _sentence(side: str, tags: list[list[Any]] | None, **fields: Any) -> Sentence:
    """Takes the file's keys, which never change."""
    return Sentence(split=side, labels=tags, **fields)


@contextmanager
def writing(release: Release) -> Iterator[Callable[[Finished], None]]:
    def keep(document: Finished) -> None:
        released = {entry.pk for entry in document.released}
        rows = [
            {
                "pk": entry.pk,
                "id": (record := entry.record).id,
                "side": record.split if entry.pk in released else "",
                "spoken": record.spoken_text,
                "written": record.answer and record.answer.written_text,
                "tags": [[t.code, t.start, t.end] for t in record.answer.labels]
                if record.answer and record.answer.labelled
                else None,
                "given": record.window and record.window.given,
                "sensitive": entry.sensitive,
                "drafter": entry.drafter,
                "extra": record.extra,
            }
            for entry in document.stored.entries
        ]
        facts = document.stored.facts
        own = {"pk": document.stored.pk, "name": facts.name, "standalone": facts.standalone, "sentences": rows}
        file.write(json.dumps(own, ensure_ascii=False) + "\n")

    with (release.folder / FROZEN_FILE).open("w", encoding="utf-8", newline="") as file:
        yield keep
