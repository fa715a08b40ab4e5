"""Notes for an import's report, on what it does to accounts and to consent, and on what it guesses."""

from collections.abc import Callable, Sequence

from annotation.importing.group_rows import NewDocument
from corpus.base.i18n import _, short_list
from corpus.models import User
from corpus.text.speakers import UNKNOWN_SPEAKER


def on_annotators(names: set[str], find_user: Callable[[str], User | None]) -> list[str]:
    accounts = {name: find_user(name) for name in sorted(names)}
    existing = [user.username for user in accounts.values() if user]
    new = [name for name, user in accounts.items() if not user]
    notes = []
    if existing:
        notes.append(_("Rows become the reviews of these existing accounts: {names}.", names=", ".join(existing)))
    if new:
        notes.append(_("Rows become the reviews of new accounts that cannot sign in: {names}.", names=", ".join(new)))
    return notes


def on_guessed_speakers(documents: Sequence[NewDocument]) -> list[str]:
    # The full format brings its own guesses.
    records = (sentence.record for new in documents if not new.parts[0].info for sentence in new.sentences)
    names = list(
        dict.fromkeys(record.speaker for record in records if record.speaker and record.guess in UNKNOWN_SPEAKER)
    )
    if len(names) < 2:
        return []
    return [
        _(
            "The file names no speakers, so they were guessed: {names}. Check them in the transcript.",
            names=short_list(names),
        )
    ]


def on_related_documents(documents: Sequence[NewDocument], withdrawn_transcripts: dict[str, str]) -> list[str]:
    """The transcripts are those of the project's withdrawn documents, by the documents' names."""
    # Reversed, so that a transcript is named after its first document.
    withdrawn_names = {transcript: name for name, transcript in reversed(withdrawn_transcripts.items())}
    withheld = [document for document in documents if document.transcript in withdrawn_names]
    not_withheld = [document for document in documents if document.transcript not in withdrawn_names]

    notes = []
    related = list(dict.fromkeys(document.related_to for document in not_withheld if document.related_to))
    if related:
        notes.append(_("It is a part, version or copy of {names}, and shares its consent.", names=short_list(related)))
    withdrawn = list(dict.fromkeys(withdrawn_names[document.transcript] for document in withheld))
    if withdrawn:
        notes.append(
            _(
                "It is a part, version or copy of {names}, whose consent is withdrawn. So it is withheld too.",
                names=short_list(withdrawn),
            )
        )
    namesakes = [document.name for document in not_withheld if document.name in withdrawn_transcripts]
    if namesakes:
        notes.append(
            _(
                "Consent is withdrawn for another document named {names}, which shares no text with this one. If the "
                "speaker is the same, withdraw it for this one too.",
                names=short_list(namesakes),
            )
        )
    return notes
