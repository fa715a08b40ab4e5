"""Applies the user's choices of tiers, markup, speakers and split to what a reader returned."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import captions, markup
from corpus.formats.transcript import NO_SPLIT, Choices, Transcript
from corpus.text.characters import clean, without_word_spaces
from corpus.text.records import MAX_NAME, Record, validate_text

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


def _tiers_named(names: Sequence[str], tiers: Collection[str]) -> list[str]:
    """The tiers with these names, in the file's order. Case matters only where two tiers differ by nothing else."""
    spellings = {tier.casefold(): tier for tier in tiers} | {tier: tier for tier in tiers}
    chosen = set()
    for name in names:
        tier = spellings.get(name) or spellings.get(name.casefold())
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
    for name in (*choices.context_only, *choices.speakers):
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


def _with_speaker_and_split(record: Record, new_names: dict[str, str], chosen_split: str) -> Record:
    split = chosen_split or record.split
    if chosen_split == NO_SPLIT:
        split = ""
    return replace(record, speaker=new_names.get(record.speaker, record.speaker), split=split)
