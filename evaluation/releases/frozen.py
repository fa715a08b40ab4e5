"""A release's own copy of its documents, whatever its formats. Experiments read it; it is never handed out."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evaluation.models import Release
from evaluation.releases.contents import Finished

FILE_NAME = ".documents.jsonl"


@contextmanager
def writing(release: Release) -> Iterator[Callable[[Finished], None]]:
    def keep(document: Finished) -> None:
        released = {entry.pk for entry in document.released}
        rows = [
            {
                "pk": entry.pk,
                "id": (record := entry.record).id,
                "side": record.side if entry.pk in released else "",
                "spoken": record.spoken_text,
                "written": record.answer and record.answer.written_text,
                "tags": [[t.code, t.start, t.end] for t in record.answer.tags]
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

    with (release.folder / FILE_NAME).open("w", encoding="utf-8", newline="") as file:
        yield keep
