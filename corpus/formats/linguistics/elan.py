"""ELAN's .eaf. pympi reads only from a path, and names no line, so this reads the XML itself."""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import tiers
from corpus.formats.transcript import Choices, Transcript
from corpus.text import decoding, timestamps
from corpus.text.characters import clean
from corpus.text.records import MAX_NAME, MAX_NESTING, MAX_ROWS, Record, validate_text

# Tiers often hold other scripts, and kana in GB18030 would pass for Big5, which ELAN never writes.
ENCODINGS = [name for name in decoding.ENCODINGS if name != "big5"]
SIGNATURE = re.compile(r"\A\s*(?:<\?xml[^>]*>\s*)?<ANNOTATION_DOCUMENT")


def read(text: str, _choices: Choices) -> Transcript:
    root = _parse_xml(text)
    times = {
        slot.get("TIME_SLOT_ID"): timestamps.milliseconds(slot.get("TIME_VALUE"), 1) for slot in root.iter("TIME_SLOT")
    }
    by_id = {entry.get("ANNOTATION_ID"): entry for entry in root.iterfind("TIER/ANNOTATION/*")}
    has_participants = any(tier.get("PARTICIPANT") for tier in root.iterfind("TIER"))
    records = []
    minor_tiers = set()
    parents = {}
    for tier in root.iterfind("TIER"):
        name = validate_text(tier.get("TIER_ID", ""), MAX_NAME)
        speaker = validate_text(tier.get("PARTICIPANT", "").strip(), MAX_NAME) or tiers.speaker_of(name)
        parents[name] = tier.get("PARENT_REF", "")
        if parents[name] or (has_participants and not tier.get("PARTICIPANT")):
            minor_tiers.add(name)
        start_ms = None
        for entry in tier.iterfind("ANNOTATION/*"):
            aligned = _aligned(entry, by_id)
            slot_time = times.get(aligned.get("TIME_SLOT_REF1"))
            if slot_time is not None:  # a subdivision may have no time, and then keeps the one before
                start_ms = slot_time
            end_ms = times.get(aligned.get("TIME_SLOT_REF2"))
            if spoken := clean(entry.findtext("ANNOTATION_VALUE", "")):
                records.append(Record(spoken, speaker=speaker, track=name, start_ms=start_ms, end_ms=end_ms))
    return tiers.from_tiers("ELAN", records, minor_tiers, parents)


def _parse_xml(text: str) -> Element:
    if "<!ENTITY" in text:
        raise Refusal(_("The file defines XML entities, which ELAN never does."))
    if text.count("<") > 5 * MAX_ROWS:
        raise Refusal(_("The file has over {limit:,} rows. Split it.", limit=MAX_ROWS))
    try:
        # The text is decoded already, whatever its declaration says.
        return fromstring(re.sub(r"\A(\s*)<\?xml[^>]*>", r"\1", text))
    except ParseError as error:
        line, _column = error.position
        raise Refusal(_("This is not valid XML: {error}.", error=error.msg.split(":")[0]), line) from error


def _aligned(entry: Element, by_id: dict[str | None, Element]) -> Element:
    """The annotation whose times this one shares."""
    for _depth in range(MAX_NESTING):
        if "ANNOTATION_REF" not in entry.attrib:
            return entry
        if entry.get("ANNOTATION_REF") not in by_id:
            break
        entry = by_id[entry.get("ANNOTATION_REF")]
    raise Refusal(_("Annotation {id} refers to no timed annotation.", id=excerpt(entry.get("ANNOTATION_ID"))))
