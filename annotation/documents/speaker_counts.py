"""Who speaks in a document, and how many sentences stay in review because that is only a guess."""

from dataclasses import dataclass

from django.db.models import Count, Max, Q

from annotation import gate
from annotation.documents.context_speakers import NOT_THE_SUBJECT
from corpus.models import Document, Project
from corpus.text.speakers import UNKNOWN_SPEAKER, role_names


@dataclass(frozen=True, slots=True)
class SpeakerCount:
    name: str
    role: str
    sentences: int
    guessed: int  # sentences whose speaker or role is a guess
    guessed_in_review: int  # those whose speaker is a guess, and that are not excluded

    @property
    def role_name(self) -> str:
        return role_names().get(self.role, "")


@dataclass(frozen=True, slots=True)
class DocumentCount:
    pk: int
    name: str
    sentences: int


def speakers_of(document: Document) -> list[SpeakerCount]:
    """The one with the most sentences first."""
    sentences = document.sentences.filter(retired=False).exclude(speaker="")
    rows = sentences.values_list("speaker").annotate(
        speaker_role=Max("role"),
        total=Count("pk"),
        guessed=Count("pk", filter=~Q(guess="")),
        guessed_in_review=Count("pk", filter=Q(guess__in=UNKNOWN_SPEAKER, state__exclusion=None)),
    )
    return [SpeakerCount(*row) for row in rows.order_by("-total", "speaker")]


def guessed_others(project: Project) -> list[DocumentCount]:
    """By document, the sentences in review that are guessed to be an interviewer's or a narrator's, the most first."""
    guessed = gate.counted(project).filter(NOT_THE_SUBJECT, exclusion=None).exclude(sentence__guess="")
    rows = guessed.values_list("sentence__document", "sentence__document__name").annotate(total=Count("pk"))
    return [DocumentCount(*row) for row in rows.order_by("-total", "sentence__document")]
