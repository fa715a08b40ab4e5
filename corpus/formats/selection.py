"""Applies the choice of tiers and speakers to what a reader found."""

import re
from collections import Counter
from dataclasses import replace

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats.transcript import NO_SPLIT, Choices, Transcript
from corpus.text.characters import clean
from corpus.text.records import MAX_NAME, Record, check_text

# Tags, {F …} and its closing brace, the brackets of ( a + repair ), and dots for pauses.
MARKUP = re.compile(
    r"</?[A-Za-z][^<>]{0,60}>|\{ ?(?:[A-Z]{1,3}(?![a-z]))?|[{}()+]|(?<![\dA-Za-z])[.:]+|\[[A-Za-z*+ ]{1,20}\]"
)
WORD_SPACE = re.compile(r"(?<=[^\x00-\x7f]) +| +(?=[^\x00-\x7f])")
MARKED_UP = ("TextGrid", "ELAN", "Kaldi")


def select(transcript: Transcript, choices: Choices) -> Transcript:
    records, notes = transcript.records, list(transcript.notes)
    sizes = Counter(record.track for record in records)
    tiers = list(transcript.offer.chosen_tiers or sizes)
    if choices.tiers and any(sizes):
        tiers = _named(choices, sizes)
    if left_out := [f"{name} ({size})" for name, size in sizes.items() if name not in tiers]:
        notes.append(_("Not read as speech: {tiers}.", tiers=excerpt(", ".join(left_out), 300)))
        records = [record for record in records if record.track in set(tiers)]
    marked_up = transcript.format in MARKED_UP and any(_bare(r.spoken_text) != r.spoken_text for r in records[:200])
    if choices.strip_markup and transcript.format in MARKED_UP:
        records = [replace(record, spoken_text=bare) for record in records if (bare := _bare(record.spoken_text))]
    speakers = Counter(record.speaker for record in records if record.speaker)
    renamed = {old: check_text(new.strip(), MAX_NAME) for old, new in choices.speakers.items() if old in speakers}
    if renamed or choices.split:
        records = [_changed(record, renamed, choices.split) for record in records]
    stored = {renamed.get(name, name): name for name in speakers}
    aside = [name for name, old in stored.items() if name and {name, old} & set(choices.context_only)]
    if absent := [
        name for name in (*choices.context_only, *choices.speakers) if name not in speakers and name not in stored
    ]:
        notes.append(_("The file has no speaker “{name}”.", name=excerpt(absent[0])))
    offer = replace(
        transcript.offer,
        tiers=dict(sizes) if len(sizes) > 1 else {},
        chosen_tiers=tiers,
        speakers=dict(speakers),
        has_markup=marked_up,
    )
    about = replace(transcript.about, context_speakers=tuple(aside))
    return replace(transcript, records=records, notes=tuple(notes), about=about, offer=offer)


def _named(choices: Choices, sizes: Counter[str]) -> list[str]:
    spellings = {name.casefold(): name for name in sizes} | {name: name for name in sizes}
    found = [spellings.get(name) or spellings.get(name.casefold()) for name in choices.tiers]
    if None in found:
        missing = excerpt(choices.tiers[found.index(None)])
        raise Refusal(
            _("There is no tier “{name}” among: {found}.", name=missing, found=excerpt(", ".join(sizes), 200))
        )
    return [name for name in sizes if name in found]


def _bare(text: str) -> str:
    return clean(WORD_SPACE.sub("", re.sub(" +", " ", MARKUP.sub(" ", text))))


def _changed(record: Record, renamed: dict[str, str], split: str) -> Record:
    split = "" if split == NO_SPLIT else split or record.split
    return replace(record, speaker=renamed.get(record.speaker, record.speaker), split=split)
