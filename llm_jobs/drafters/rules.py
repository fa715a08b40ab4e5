"""The offline drafter: deletes fillers, repeats and restarts, and labels what it deleted."""

from collections.abc import Sequence

from corpus.text.context import Context
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import Scheme
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.text.disfluencies import find_deletions


class RulesDrafter:
    def __init__(self, config: DrafterConfig | None = None) -> None:
        """It has no options."""

    def draft(self, contexts: Sequence[Context], scheme: Scheme) -> list[Answer]:
        return [self._draft(context.spoken_text, scheme) for context in contexts]

    def _draft(self, spoken: str, scheme: Scheme) -> Answer:
        deletions = find_deletions(spoken)
        gone = {index for deletion in deletions for index in range(deletion.start, deletion.end)}
        written = "".join(char for index, char in enumerate(spoken) if index not in gone)
        labels = [AppliedLabel(label.code, d.start, d.end) for d in deletions if (label := scheme.for_edit(d.kind))]
        return Answer(written, scheme.tidy(labels))
