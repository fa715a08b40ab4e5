"""Gives a role to each voice that a file tells apart, by its speakers' names or by its tracks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

from corpus.text.records import Record
from corpus.text.segmentation import role_names, turns
from corpus.text.segmentation.pieces import pieces_of
from corpus.text.segmentation.turn_features import features_of
from corpus.text.segmentation.turn_model import Triple, Weights, fitted_weights, normalised
from corpus.text.segmentation.turns import Attribution
from corpus.text.speakers import DEFAULT_NAMES, INTERVIEWER, NARRATOR, ROLE_GUESSED, SPEAKER_GUESSED, SUBJECT

LINES_JUDGED = 40  # of each voice
# A voice is no subject if the share of its speech that sounds like a subject's is this far below the highest share.
# So two people who just talk with each other are both subjects.
CONTRAST = 0.2
LIKELY_SUBJECT = 0.6  # a voice with this share is one anyway
# A track with a smaller share of the lines holds titles or credits.
LEAST_SHARE_OF_A_VOICE = 0.1


def with_roles(records: Sequence[Record]) -> list[Record]:
    """The records of one document, with a role for each that names its speaker and has none."""
    by_speaker = of_speakers(records, fitted_weights())
    completed = []
    for record in records:
        if record.speaker and not record.role:
            attribution = by_speaker[record.speaker]
            record = replace(record, role=attribution.role, guess=attribution.guess)
        completed.append(record)
    return completed


def of_speakers(records: Sequence[Record], weights: Weights) -> dict[str, Attribution]:
    """A role comes from the speaker's other records, else from their name, and else from what they say."""
    names = dict.fromkeys(record.speaker for record in records if record.speaker)
    known = {name: Attribution(name, role, "") for name, role in role_names.roles_in(names).items()}
    for record in reversed(records):
        if record.speaker and record.role:
            known[record.speaker] = Attribution(record.speaker, record.role, record.guess)
    if len(known) == len(names):
        return known
    candidates = [name for name in names if name not in known or known[name].role == SUBJECT]
    guessed = _roles_by_speech(records, attrgetter("speaker"), candidates, weights)
    return {name: Attribution(name, role, ROLE_GUESSED) for name, role in guessed.items()} | known


def has_voices_on_tracks(lines: Sequence[Record]) -> bool:
    sizes = Counter(line.track for line in lines)
    return sum(size >= LEAST_SHARE_OF_A_VOICE * len(lines) for size in sizes.values()) > 1


def of_tracks(lines: Sequence[Record], weights: Weights) -> dict[str, Attribution]:
    """For lines without speakers. Of several tracks with one role, the later ones get a number after their name."""
    tracks = list(dict.fromkeys(line.track for line in lines))
    roles = _roles_by_speech(lines, attrgetter("track"), tracks, weights)
    if set(roles.values()) == {SUBJECT}:  # they may be just two styles of one speaker's subtitles
        return dict.fromkeys(tracks, turns.MONOLOGUE)
    attributions = {}
    counts: Counter[str] = Counter()
    for track, role in roles.items():
        counts[role] += 1
        number = str(counts[role]) if counts[role] > 1 else ""
        attributions[track] = Attribution(DEFAULT_NAMES[role] + number, role, SPEAKER_GUESSED)
    return attributions


def _roles_by_speech(
    records: Sequence[Record], voice_of: Callable[[Record], str], voices: Sequence[str], weights: Weights
) -> dict[str, str]:
    """At least one of the voices is a subject."""
    roles = dict.fromkeys(voices, SUBJECT)
    if len(voices) < 2:
        return roles
    all_shares = _role_shares(records, voice_of, weights)
    shares = {voice: all_shares[voice] for voice in voices if voice in all_shares}
    highest = max((subject for subject, _interviewer, _narrator in shares.values()), default=0.0)
    for voice, (subject, interviewer, narrator) in shares.items():
        if subject < highest - CONTRAST and subject < LIKELY_SUBJECT:
            roles[voice] = INTERVIEWER if interviewer >= narrator else NARRATOR
    return roles


def _role_shares(
    records: Sequence[Record], voice_of: Callable[[Record], str], weights: Weights
) -> Mapping[str, Triple]:
    """For each voice, the share of its characters that the turn finder expects in each role."""
    sample = []
    line_counts: dict[str, int] = defaultdict(int)
    for record in records:
        voice = voice_of(record)
        line_counts[voice] += 1
        if line_counts[voice] <= LINES_JUDGED:
            sample.append(record)
    pieces = pieces_of(sample, punctuated=True)
    if not pieces:
        return {}
    found = turns.decoded(pieces, *features_of(pieces), weights)
    indexes_by_voice = defaultdict(list)
    for index, piece in enumerate(pieces):
        indexes_by_voice[voice_of(piece.source)].append(index)
    return {voice: normalised(*found.characters_by_role(indexes)) for voice, indexes in indexes_by_voice.items()}
