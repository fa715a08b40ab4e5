"""Applies the user's choices of tiers, markup, speakers, roles and split to what a reader returned."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import markup
from corpus.formats.subtitles import captions
from corpus.formats.transcript import NO_SPLIT, Choices, Transcript
from corpus.text.characters import clean, without_word_spaces
from corpus.text.records import MAX_NAME, Record, validate_text
from corpus.text.speakers import ROLE_GUESSED, role_names

# Tags, {F …} and its closing brace, the brackets of ( a + repair ), and dots for pauses.
MARKUP = re.compile(
    r"</?[A-Za-z][^<>]{0,60}>"  # <noise>
    r"|\{ ?(?:[A-Z]{1,3}(?![a-z]))?"  # the opening of {F 呃}
    r"|[{}()+]"  # its closing brace, and the signs of ( a + repair )
    r"|(?<![\dA-Za-z])[.:]+"  # dots for a pause, colons for a drawn-out sound
    r"|\[[A-Za-z*+ ]{1,20}\]"  # [LAUGHTER]
)
MARKUP_SAMPLE = 200  # so many records are searched for markup


def select(transcript: Transcript, choices: Choices) -> Transcript:
    if not transcript.offer.sheets:  # a workbook's reader has chosen among them
        transcript = _select_tiers(transcript, choices)
    if transcript.may_have_markup:
        transcript = _handle_markup(transcript, choices)
    transcript = markup.without_recogniser_tags(transcript)
    markup.require_speech(transcript)
    if transcript.is_captions:
        transcript = captions.interpret(transcript, choices)
    return _apply_speakers_and_split(transcript, choices)


def _select_tiers(transcript: Transcript, choices: Choices) -> Transcript:
    records = transcript.records
    notes = transcript.notes
    if choices.sheets:
        notes += (_("The file has no sheet “{name}”.", name=excerpt(next(iter(choices.sheets)))),)
    sizes = Counter(record.track for record in records)
    has_named_tiers = any(sizes)
    if choices.tiers and has_named_tiers:
        tiers = _tiers_named(choices.tiers, sizes)
    else:
        tiers = list(transcript.offer.chosen_tiers or sizes)
    if left_out := [f"{name} ({size})" for name, size in sizes.items() if name not in tiers]:
        notes += (_("Not read as speech: {tiers}.", tiers=excerpt(", ".join(left_out), 300)),)
        chosen = set(tiers)
        records = [record for record in records if record.track in chosen]
    offer = replace(transcript.offer, tiers=dict(sizes) if len(sizes) > 1 else {}, chosen_tiers=tiers)
    return replace(transcript, records=records, notes=notes, offer=offer)


def spelling_among(name: str, tiers: Collection[str]) -> str | None:
    """The tier or sheet of this name. Case matters only where two differ by nothing else."""
    if name in tiers:
        return name
    return next((tier for tier in tiers if tier.casefold() == name.casefold()), None)


def _tiers_named(names: Sequence[str], tiers: Collection[str]) -> list[str]:
    """The tiers with these names, in the file's order."""
    chosen = set()
    for name in names:
        tier = spelling_among(name, tiers)
        if tier is None:
            listed = excerpt(", ".join(tiers), 200)
            raise Refusal(_("There is no tier “{name}” among: {found}.", name=excerpt(name), found=listed))
        chosen.add(tier)
    return [tier for tier in tiers if tier in chosen]


def _handle_markup(transcript: Transcript, choices: Choices) -> Transcript:
    """Notes whether there is markup, and strips it if the user asked for that."""
    records = transcript.records
    has_markup = any(_without_markup(record.spoken_text) != record.spoken_text for record in records[:MARKUP_SAMPLE])
    if choices.strip_markup:
        stripped = (replace(record, spoken_text=_without_markup(record.spoken_text)) for record in records)
        records = [record for record in stripped if record.spoken_text]
    return replace(transcript, records=records, offer=replace(transcript.offer, has_markup=has_markup))


def _without_markup(text: str) -> str:
    text = re.sub(" +", " ", MARKUP.sub(" ", text))
    return clean(without_word_spaces(text))


def _apply_speakers_and_split(transcript: Transcript, choices: Choices) -> Transcript:
    records = transcript.records
    notes = transcript.notes
    speakers = Counter(record.speaker for record in records if record.speaker)
    new_names = {old: validate_text(new.strip(), MAX_NAME) for old, new in choices.speakers.items() if old in speakers}
    if new_names or choices.split:
        records = [_with_speaker_and_split(record, new_names, choices.split) for record in records]
    # The user may refer to a speaker by the name in the file or by the new one.
    old_names = {new_names.get(name, name): name for name in speakers}
    context_speakers = tuple(new for new, old in old_names.items() if new and {new, old} & set(choices.context_only))
    roles, role_notes = _roles_by_stored_name(speakers, new_names, choices.roles)
    notes += role_notes
    if roles or new_names:
        records = _with_one_role_each(records, roles, renamed=set(new_names.values()))
    for name in choices.named_speakers:
        if name not in speakers and name not in old_names:
            notes += (_("The file has no speaker “{name}”.", name=excerpt(name)),)
            break
    return replace(
        transcript,
        records=records,
        notes=notes,
        about=replace(transcript.about, context_speakers=context_speakers),
        offer=replace(transcript.offer, speakers=dict(speakers)),
    )


def _roles_by_stored_name(
    speakers: Collection[str], new_names: Mapping[str, str], chosen_roles: Mapping[str, str]
) -> tuple[dict[str, str], tuple[str, ...]]:
    """Of speakers who are renamed to one name, the first with a chosen role decides. Also returns notes on that."""
    candidates = defaultdict(list)
    for name in speakers:
        stored = new_names.get(name, name)
        # The new name stands for this speaker unless it is another's name in the file, as when two are swapped.
        role = chosen_roles.get(name) or (None if stored in speakers else chosen_roles.get(stored))
        if stored and role:
            candidates[stored].append(role)
    notes = tuple(
        _("“{name}” was given several roles, and gets the first: {role}.", name=excerpt(name), role=role_names()[first])
        for name, (first, *others) in candidates.items()
        if set(others) - {first}
    )
    return {name: roles[0] for name, roles in candidates.items()}, notes


def _with_one_role_each(records: Sequence[Record], chosen_roles: Mapping[str, str], renamed: set[str]) -> list[Record]:
    """A renamed speaker without a chosen role has the first that the document gives them, and a guess only at need."""
    given: dict[tuple[object, str], Record] = {}
    for record in sorted(records, key=lambda record: bool(record.guess)):
        if record.role and record.speaker and record.speaker in renamed:
            given.setdefault((record.document, record.speaker), record)

    def with_role(record: Record) -> Record:
        # To know a speaker's role is not to know that they said this sentence, so that guess stays.
        speaker_guess = "" if record.guess == ROLE_GUESSED else record.guess
        if role := chosen_roles.get(record.speaker):
            return replace(record, role=role, guess=speaker_guess)
        if first := given.get((record.document, record.speaker)):
            return replace(record, role=first.role, guess=speaker_guess or (ROLE_GUESSED if first.guess else ""))
        return record

    return list(map(with_role, records))


def _with_speaker_and_split(record: Record, new_names: dict[str, str], chosen_split: str) -> Record:
    split = chosen_split or record.split
    if chosen_split == NO_SPLIT:
        split = ""
    return replace(record, speaker=new_names.get(record.speaker, record.speaker), split=split)
