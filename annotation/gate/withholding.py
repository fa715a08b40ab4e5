"""A document whose consent is withdrawn, and a sentence excluded as sensitive, go to no model and into no release.
Seniors may read them on a page, and so may the person who excluded the sentence."""

import secrets
from datetime import datetime
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils.module_loading import import_string

from annotation.models import Exclusion, SentenceState
from annotation.models.work import States
from corpus.base.compiled_queries import compiled_query
from corpus.base.errors import Withheld
from corpus.base.i18n import _
from corpus.models import Document, Project, Role, User
from corpus.models.documents import DocumentQuerySet
from corpus.text.consent import WITHDRAWN
from corpus.text.history_schema import DocumentMetadata

# As conditions on rows that have a run: states and slots.
CONSENTED = ~Q(run__document__consent=WITHDRAWN)
# As a condition on states.
SENSITIVE = Q(exclusion__reason=Exclusion.Reason.SENSITIVE)


def is_withdrawn(document: Document | DocumentMetadata) -> bool:
    return document.consent == WITHDRAWN


def is_sensitive(reason: str | None) -> bool:
    """`reason` is that of a sentence's exclusion, or None if it has none."""
    return reason == Exclusion.Reason.SENSITIVE


def documents(project: Project) -> DocumentQuerySet:
    return Document.objects.of(project).exclude(consent=WITHDRAWN)


def withdrawn_documents(project: Project) -> DocumentQuerySet:
    return Document.objects.of(project).filter(consent=WITHDRAWN)


def sentences(project: Project) -> States:
    """The sentences whose text may go to any member, to a model and into a release."""
    return counted(project).exclude(SENSITIVE)


def counted(project: Project) -> States:
    """The sentences to count. Sensitive ones are among them, so show no text from these."""
    return SentenceState.unfiltered.of(project).filter(CONSENTED)


def listed(project: Project, role: Role, document: Document | None) -> States:
    """The rows of a list, where a sensitive one has no text. A withdrawn document is listed only by itself."""
    if document is None:
        return counted(project)
    if is_withdrawn(document) and role < Role.SENIOR:
        raise Withheld(_("This document is withheld, because its speaker has withdrawn consent."))
    return SentenceState.unfiltered.of(project).filter(run__document=document)


def why_withheld(state: SentenceState) -> str:
    """Empty if it is not."""
    if is_withdrawn(state.sentence.document):
        return _("This document is withheld, because its speaker has withdrawn consent.")
    if state.exclusion and state.exclusion.original_id:
        return _("This sentence is withheld, because it copies or quotes one that is.")
    if state.exclusion and is_sensitive(state.exclusion.reason):
        return _("This sentence is withheld, because it was excluded as sensitive.")
    return ""


def may_read(user: User, role: Role, state: SentenceState) -> bool:
    if is_withdrawn(state.sentence.document):
        return role >= Role.SENIOR
    if state.exclusion and is_sensitive(state.exclusion.reason):
        return may_read_sensitive(user, role, state.exclusion.author_id)
    return True


def may_read_sensitive(user: User, role: Role, excluded_by: int | None) -> bool:
    return role >= Role.SENIOR or excluded_by == user.pk


def opened(project: Project, user: User, role: Role, pk: int) -> SentenceState:
    """One sentence for a person's page. Raises Http404 or Withheld."""
    states = SentenceState.unfiltered.of(project).select_related("sentence__document", "exclusion")
    state = get_object_or_404(states, pk=pk)
    if not may_read(user, role, state):
        raise Withheld(why_withheld(state))
    return state


def may_hear(project: Project, role: Role, document: Document) -> bool:
    """A recording is served whole, so one sensitive sentence in any version of its transcript withholds all of it."""
    if is_withdrawn(document):
        return False
    if role >= Role.SENIOR or not project.withheld_stamp:
        return True
    return not _sensitive_in(project.pk, document.transcript)


def withheld_recordings(project: Project) -> list[tuple[str, str]]:
    """The recordings that may go to no model: each one's stored name and digest, either of which may be empty."""
    if not project.withheld_stamp:
        return []
    sensitive = SentenceState.unfiltered.of(project).filter(SENSITIVE).values("sentence__document__transcript")
    withheld = Document.objects.of(project).filter(Q(consent=WITHDRAWN) | Q(transcript__in=sensitive))
    return list(withheld.exclude(media="", media_digest="").values_list("media", "media_digest"))


@compiled_query
def _sensitive_in(project: int, transcript: str) -> QuerySet[Exclusion, int]:
    sensitive = Exclusion.objects.filter(reason=Exclusion.Reason.SENSITIVE, lifted_at=None)
    in_transcript = sensitive.filter(sentence__document__project=project, sentence__document__transcript=transcript)
    return in_transcript.values_list("pk", flat=True)[:1]


def documents_sensitive_since(project: Project, moment: datetime) -> set[int]:
    """The documents with a sentence that is sensitive now, and was not then."""
    sensitive = SentenceState.unfiltered.filter(SENSITIVE, project=project, exclusion__created_at__gt=moment)
    return set(sensitive.values_list("sentence__document", flat=True))


def note_withholding(project: Project) -> None:
    """Call in the transaction that withholds text, or lets it out again."""
    project.withheld_stamp = secrets.token_hex(8)
    project.save(update_fields=["withheld_stamp"])
    for path in settings.AFTER_WITHHOLDING:
        transaction.on_commit(partial(import_string(path), project))


@compiled_query
def _stamps(project: int) -> QuerySet[Project, tuple[str, str, str]]:
    return Project.objects.filter(pk=project).values_list("withheld_stamp", "personal_stamp", "glossary_stamp")


def reload_stamps(project: Project) -> tuple[str, str]:
    """Reloads the project's stamps and returns them. They change whenever the gate would answer a job differently.

    The gate goes by the stamps on the project object, so code that outlives a request calls this before it reads.
    The glossary's stamp is reloaded but not returned, since a new entry is no reason to discard a model's reply.
    """
    (stamps,) = _stamps(project.pk)
    project.withheld_stamp, project.personal_stamp, project.glossary_stamp = stamps
    return project.withheld_stamp, project.personal_stamp
