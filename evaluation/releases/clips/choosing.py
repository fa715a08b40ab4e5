"""Decides which of a document's records may have a clip."""

from collections import defaultdict
from collections.abc import Iterator

from corpus.models import Document, Project
from corpus.pii.redaction import Redactor
from corpus.text.characters import content
from corpus.text.line_alignment import line_spans
from evaluation.releases.clips import reasons, timeline
from evaluation.releases.clips.private_speech import STAND_IN, DocumentSpeech, Place
from evaluation.releases.clips.timeline import Span, SpanSet
from evaluation.releases.contents import ReleaseDocument
from evaluation.statistics.snapshot import SentenceSnapshot
from llm_jobs.recordings.replaced import has_another_recording

PRIVATE_REASONS = (reasons.WITHHELD, reasons.PERSONAL_DATA, reasons.WORDS_TAKEN_OUT)  # the first that applies is given
# How far off a time may be that no source line backs, such as one from aligning a typed transcript.
ESTIMATE_ERROR_MS = 3000
# A clip that is longer than the slowest reading of its text, with some hesitation, may hold more than that text.
SLOWEST_MS_PER_LETTER = 500
HESITATION_MS = 3000
# A longer stretch without a source line may be speech, such as a cut that the recogniser failed on.
LONGEST_PAUSE_MS = 1500


class ClipChooser:
    def __init__(self, project: Project, stored: Document, document: ReleaseDocument, redactor: Redactor) -> None:
        self._has_another_recording = has_another_recording(stored)
        self._speech = DocumentSpeech(project, stored)
        self._index_by_id = {sentence.pk: index for index, sentence in enumerate(self._speech.current)}
        times = [sentence.times for sentence in self._speech.current]
        self._sharing_time = timeline.overlapping(times)
        self._possible_spans = timeline.possible_spans(times)
        spans_of_lines = [span for _text, span in self._speech.timed_lines]
        gaps = timeline.gaps_between(spans_of_lines) if spans_of_lines else []
        self._long_gaps = [(start, end) for start, end in gaps if end - start > LONGEST_PAUSE_MS]

        places = [*self._speech.private_places(redactor), *self._redacted_places(document)]
        # Another version may be of the same recording, and may show what this one has misheard or never had.
        versions = Document.objects.of(project).filter(transcript=stored.transcript).exclude(transcript="")
        for version in versions.exclude(pk=stored.pk):
            places += self._places_from(DocumentSpeech(project, version), redactor)
        spans_by_reason: dict[str, list[Span]] = defaultdict(list)
        for place in places:
            spans_by_reason[place.reason] += self._spans_of(place)
        self._private = {reason: SpanSet(spans_by_reason[reason]) for reason in PRIVATE_REASONS}

    def reason_against(self, sentence: SentenceSnapshot, span: Span) -> str:
        """Empty if the sentence may have that span as its clip."""
        if self._has_another_recording:
            return reasons.OTHER_RECORDING
        index = self._index_by_id.get(sentence.pk)
        if index is None or self._speech.current[index].times != span:
            return reasons.EDITED_MEANWHILE
        for reason, private in self._private.items():
            if private.overlaps(span):
                return reason
        if index in self._sharing_time:
            return reasons.SHARED_TIME
        return reasons.UNTRANSCRIBED if self._has_room_for_more(self._speech.current[index].text, span) else ""

    def _spans_of(self, place: Place) -> list[Span]:
        """Where in the recording it may be, whatever has been done to the sentences' times."""
        if place.sentence_index is None:
            spans = [place.span] if place.span else []
        else:
            spans = [self._possible_spans[place.sentence_index], *self._speech.spans_of_lines(place.sentence_index)]
        margin = 0 if self._speech.timed_lines else ESTIMATE_ERROR_MS
        return [(start - margin, end + margin) for start, end in spans]

    def _has_room_for_more(self, text: str, span: Span) -> bool:
        start, end = span
        if end - start > HESITATION_MS + SLOWEST_MS_PER_LETTER * len(content(text)):
            return True
        return any(min(end, to) - max(start, since) > LONGEST_PAUSE_MS for since, to in self._long_gaps)

    def _redacted_places(self, document: ReleaseDocument) -> Iterator[Place]:
        """The sentences with a placeholder in this release. A rewrite may have a name that the transcript misheard."""
        for sentence in document.stored.sentences:
            record = sentence.record
            if any(map(STAND_IN.search, (record.spoken_text, *record.references))):
                span = timeline.span_of((record.start_ms, record.end_ms))
                yield Place(reasons.PERSONAL_DATA, span)
                yield Place(reasons.PERSONAL_DATA, sentence_index=self._index_by_id.get(sentence.pk))

    def _places_from(self, version: DocumentSpeech, redactor: Redactor) -> Iterator[Place]:
        """Its private speech, both at its own times and in the sentences here that its text aligns with."""
        places = list(version.private_places(redactor))
        aligned = line_spans(self._speech.texts, version.texts) if places else []
        for place in places:
            if place.sentence_index is None:
                yield place
                continue
            yield Place(place.reason, timeline.span_of(version.current[place.sentence_index].times))
            first, last = aligned[place.sentence_index]
            yield from (Place(place.reason, sentence_index=index) for index in range(first, last + 1))
