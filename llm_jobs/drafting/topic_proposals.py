"""The topics that a model has proposed, and a lead's decisions on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction

from annotation import gate
from corpus.formats import metadata_parsing
from corpus.models import Document, Project
from llm_jobs.models import TopicProposal


def in_use(project: Project) -> Counter[str]:
    """The confirmed topics, each with its number of documents. None comes from a withdrawn document alone."""
    counts = Counter(
        topic for topics in gate.documents(project).order_by("pk").values_list("topics", flat=True) for topic in topics
    )
    return Counter({topic: counts[topic] for topic in not_withheld(project, list(counts))})


def not_withheld(project: Project, topics: Sequence[str]) -> list[str]:
    return [topic for topic in topics if gate.without_quotes(project, topic) == topic]


def current(project: Project) -> dict[int, TopicProposal]:
    """By document, for those that have no topic, dismissed proposals too.

    One that was made before a sentence was found sensitive is withheld, since it may tell what that sentence is about.
    """
    rows = TopicProposal.objects.filter(document__in=gate.documents(project).filter(topics=[]))
    return {row.pk: row for row in rows if not gate.found_sensitive_since(project, row.pk, row.read_at)}


def waiting(project: Project) -> dict[int, list[str]]:
    """The proposed topics that nobody has decided on, by document. A list is empty where the model found none."""
    return {pk: not_withheld(project, row.topics) for pk, row in current(project).items() if not row.dismissed}


@dataclass(frozen=True, slots=True)
class Decision:
    document: int
    shown: Sequence[str]  # the topics that the document had when the page was opened
    topics: Sequence[str]  # with none, a proposal is dismissed
    as_proposed: bool = False


@dataclass(slots=True)
class Outcome:
    saved: int = 0
    dismissed: int = 0
    changed_meanwhile: list[str] = field(default_factory=list)  # the documents' names
    withheld_meanwhile: int = 0


def decide(project: Project, decisions: Sequence[Decision]) -> Outcome:
    """Topics that someone has changed since the page was opened stay. Sending the same again changes nothing."""
    outcome = Outcome()
    with transaction.atomic():
        project.lock()
        gate.reload_stamps(project)
        documents = gate.documents(project).in_bulk([decision.document for decision in decisions])
        proposed = waiting(project)
        for decision in decisions:
            document = documents.get(decision.document)
            topics = list(decision.topics)
            if document is None:
                outcome.withheld_meanwhile += 1
            elif document.topics not in (list(decision.shown), topics):
                outcome.changed_meanwhile.append(document.name)
            elif decision.as_proposed and not document.topics and topics != _as_typed(proposed.get(document.pk, ())):
                outcome.withheld_meanwhile += 1
            elif not topics and not decision.shown:
                undecided = TopicProposal.objects.filter(document=document, dismissed=False)
                outcome.dismissed += undecided.update(dismissed=True, topics=[])
            else:
                Document.objects.filter(pk=document.pk).update(topics=topics)
                TopicProposal.objects.filter(document=document).delete()
                outcome.saved += 1
    return outcome


def _as_typed(topics: Sequence[str]) -> list[str]:
    """As they come back from a field of the page, which divides a topic that has a separator in it."""
    return list(metadata_parsing.parse_topics(", ".join(topics)))
