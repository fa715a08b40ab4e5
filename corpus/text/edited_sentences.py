"""Sentences and speakers as a person has edited them. The field names are the keys in stored JSON."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.records import MAX_NAME, clean_form_text
from corpus.text.speakers import GUESSES, SPEAKER_ROLES


@dataclass(frozen=True, slots=True)
class SuggestedFix:
    old: str  # occurs once in the sentence
    new: str  # empty if `old` is not speech


@dataclass(frozen=True, slots=True)
class EditedSentence:
    text: str
    speaker: str = ""
    guess: str = ""  # see corpus.text.speakers
    fixes: tuple[SuggestedFix, ...] = ()  # those that are still to be decided

    def cleaned(self) -> "EditedSentence":
        """As it is stored."""
        text = clean_form_text(self.text)
        if not text or self.guess not in ("", *GUESSES):
            raise Refusal(_("A sentence needs some text."))
        fixes = (SuggestedFix(fix.old, clean_form_text(fix.new)) for fix in self.fixes if text.count(fix.old) == 1)
        return EditedSentence(text, clean_form_text(self.speaker, MAX_NAME), self.guess, tuple(fixes))


@dataclass(frozen=True, slots=True)
class EditedSpeaker:
    old_name: str | None  # None for a speaker who is added
    name: str
    role: str

    def cleaned(self) -> "EditedSpeaker":
        if self.role not in ("", *SPEAKER_ROLES):
            raise Refusal(_("Choose a role from the list."))
        return replace(self, name=clean_form_text(self.name, MAX_NAME))


def new_names(speakers: Iterable[EditedSpeaker]) -> dict[str, str]:
    """By their old names, the names of those who are renamed."""
    renamed = (speaker for speaker in speakers if speaker.old_name != speaker.name)
    return {speaker.old_name: speaker.name for speaker in renamed if speaker.old_name is not None}


def new_roles(roles: Mapping[str, str], speakers: Sequence[EditedSpeaker]) -> dict[str, str]:
    """Each speaker's role after the edits, by their new name. To add one who is there already changes nothing."""
    added = {}
    changed = {}
    for speaker in speakers:
        if speaker.old_name is None:
            added[speaker.name] = speaker.role
        else:
            changed[speaker.name] = speaker.role
    old_names = {speaker.old_name for speaker in speakers}
    untouched = {name: role for name, role in roles.items() if name not in old_names}
    return added | untouched | changed
