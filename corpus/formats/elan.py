"""ELAN's .eaf. pympi reads only from a path, and names no line, so this reads the XML itself."""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats import tiers
from corpus.formats.transcript import Transcript
from corpus.text import decoding, timestamps
from corpus.text.characters import clean
from corpus.text.records import MAX_NAME, MAX_NESTING, MAX_ROWS, Record, check_text

# Tiers often hold other scripts, and kana in GB18030 would pass for Big5, which ELAN never writes.
ENCODINGS = [name for name in decoding.ENCODINGS if name != "big5"]
SIGNATURE = re.compile(r"\A\s*(?:<\?xml[^>]*>\s*)?<ANNOTATION_DOCUMENT")


def read(text: str) -> Transcript:
    if "<!ENTITY" in text:
        raise Refusal(_("The file defines XML entities, which ELAN never does."))
    if text.count("<") > 5 * MAX_ROWS:
        raise Refusal(_("The file has over {limit:,} rows. Split it.", limit=MAX_ROWS))
    try:
        # The text is decoded already, whatever its declaration says.
        root = fromstring(re.sub(r"\A(\s*)<\?xml[^>]*>", r"\1", text))
    except ParseError as error:
        raise Refusal(_("This is not valid XML: {error}.", error=error.msg.split(":")[0]), error.position[0]) from error
    slots = {
        slot.get("TIME_SLOT_ID"): timestamps.milliseconds(slot.get("TIME_VALUE"), 1) for slot in root.iter("TIME_SLOT")
    }
    by_id = {entry.get("ANNOTATION_ID"): entry for entry in root.iterfind("TIER/ANNOTATION/*")}
    records, minor = [], set()
    named = any(tier.get("PARTICIPANT") for tier in root.iterfind("TIER"))
    for tier in root.iterfind("TIER"):
        name = check_text(tier.get("TIER_ID", ""), MAX_NAME)
        speaker = check_text(tier.get("PARTICIPANT", "").strip(), MAX_NAME) or tiers.speaker_of(name)
        if tier.get("PARENT_REF") or (named and not tier.get("PARTICIPANT")):
            minor.add(name)
        start = None
        for entry in tier.iterfind("ANNOTATION/*"):
            aligned = _aligned(entry, by_id)
            own_start, end = (slots.get(aligned.get(f"TIME_SLOT_REF{n}")) for n in (1, 2))
            start = start if own_start is None else own_start  # a subdivision may have no time of its own
            if said := clean(entry.findtext("ANNOTATION_VALUE", "")):
                records.append(Record(said, speaker=speaker, track=name, start_ms=start, end_ms=end))
    parents = {tier.get("TIER_ID", ""): tier.get("PARENT_REF", "") for tier in root.iterfind("TIER")}
    return tiers.transcript("ELAN", records, minor, parents)


def _aligned(entry: Element, by_id: dict[str | None, Element]) -> Element:
    """The annotation whose times this one shares."""
    for _depth in range(MAX_NESTING):
        if "ANNOTATION_REF" not in entry.attrib:
            return entry
        if entry.get("ANNOTATION_REF") not in by_id:
            break
        entry = by_id[entry.get("ANNOTATION_REF")]
    raise Refusal(_("Annotation {id} refers to no timed annotation.", id=excerpt(entry.get("ANNOTATION_ID"))))
