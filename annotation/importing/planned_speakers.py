"""What a preview says about the speakers of the documents that an import would store."""

from collections import defaultdict
from collections.abc import Iterable

from annotation.importing.group_rows import NewDocument
from corpus.base.i18n import _
from corpus.text import speakers
from corpus.text.records import Record


def is_context_only(document: NewDocument, record: Record) -> bool:
    """A sentence stays in review while its speaker is a guess."""
    return record.speaker in document.about.context_speakers and record.guess not in speakers.UNKNOWN_SPEAKER


def is_named_after_role(record: Record) -> bool:
    return record.speaker == speakers.role_names().get(record.role)


def role_with_guess(record: Record) -> str:
    """Its speaker's role, and what is guessed about it."""
    return _described(record.role, record.guess)


def roles_of(documents: Iterable[NewDocument]) -> dict[str, str]:
    """For each speaker with a role, the role in words. It may differ from one document to the next."""
    found: dict[str, dict[str, bool]] = defaultdict(dict)
    for document in documents:
        for sentence in document.sentences:
            record = sentence.record
            if record.speaker and record.role:
                roles = found[record.speaker]
                roles[record.role] = roles.get(record.role, False) or bool(record.guess)
    return {
        name: " / ".join(_described(role, speakers.ROLE_GUESSED if guessed else "") for role, guessed in roles.items())
        for name, roles in found.items()
    }


def _described(role: str, guess: str) -> str:
    name = speakers.role_names().get(role, _("no role"))
    if guess == speakers.DOUBTFUL:
        return _("{role} (a doubtful guess)", role=name)
    return _("{role} (a guess)", role=name) if guess else name
