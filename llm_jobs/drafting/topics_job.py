"""The job that proposes topics for the documents that have none."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext_lazy

from annotation import gate
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Document, Project
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.drafting import topic_proposals
from llm_jobs.drafting.whole_documents import Asked, WholeDocumentJob, WholeDocumentWork, documents_of, text_tokens
from llm_jobs.engine import jobs
from llm_jobs.engine.estimates import Estimate
from llm_jobs.engine.kinds import CarryOn, JobTask
from llm_jobs.llm.chat import ChatCaller, Question
from llm_jobs.models import Job, TopicProposal
from llm_jobs.text import topics
from llm_jobs.text.masking import Mask
from llm_jobs.text.summaries import Lines

KIND = "topics"
GIVEN = "topics"  # the key of a job's details that has the lead's list, if there is one


def details_for(typed: str) -> dict[str, Any]:
    """With no topic in `typed`, the model chooses among the project's."""
    choices = topics.read_choices(typed)
    return {GIVEN: choices} if choices else {}


def commonest(project: Project) -> list[str]:
    """The project's topics, as many as a model can be offered."""
    usable = (topic for topic, _count in topic_proposals.in_use(project).most_common())
    return [topic for topic in usable if len(topic) <= topics.LONGEST_TOPIC][: topics.MOST_CHOICES]


class TopicsJob(WholeDocumentJob):
    title = gettext_lazy("Proposing topics")
    card_template = "topics/job_card.html"

    def tasks(self) -> Sequence[JobTask]:
        return [JobTask(KIND, self.title, listed=False)]

    def prepare(self, job: Job) -> None:
        if not _choices(job):
            raise Refusal(_("List the topics that the model may choose among."))

    def is_same_work(self, earlier: Job, planned: Job) -> bool:
        return bool(earlier.details.get(GIVEN) == planned.details.get(GIVEN))

    def remaining(self, job: Job) -> int:
        return len(_waiting(job, _choices(job)))

    def run(self, job: Job, carry_on: CarryOn) -> None:
        config = registry.find(job.drafter)
        ChatCaller(job.project, config, job).run(partial(TopicsWork, job, config), carry_on)

    def estimate(self, job: Job) -> Estimate:
        config = registry.find(job.drafter)
        choices = _choices(job)
        documents = _waiting(job, choices)
        room = topics.room_for_text(config.context_tokens, choices)
        prompt_tokens = len(documents) * topics.fixed_tokens(choices) + text_tokens(job.project, documents, room)
        reply_tokens = len(documents) * topics.USUAL_REPLY_TOKENS
        return Estimate(len(documents), prompt_tokens, reply_tokens, config.cost(prompt_tokens, reply_tokens))

    def estimate_note(self, job: Job) -> str:
        return "" if self.remaining(job) else _("Every document has a topic, or has been read with this list.")

    def page_url(self, job: Job) -> str:
        return reverse("topics", args=[job.project.name])

    def start_label(self) -> str:
        return _("Propose topics")

    def progress_text(self, job: Job) -> str:
        return _(
            "{done} of {total} documents read, {failed} left as they were.",
            done=job.succeeded,
            total=job.total,
            failed=job.failed,
        )


def _choices(job: Job) -> list[str]:
    if GIVEN in job.details:
        return topic_proposals.not_withheld(job.project, job.details[GIVEN])
    return commonest(job.project)


def _waiting(job: Job, choices: Sequence[str]) -> list[Document]:
    """Those with no topic, unless a model has read them with this list already, or in this job."""
    if not choices:
        return []
    digest = topics.digest_of(choices)
    proposals = topic_proposals.current(job.project)
    done = {pk for pk, proposal in proposals.items() if proposal.list_digest == digest or proposal.job_id == job.pk}
    with_text = gate.sentences(job.project).values("run__document")
    return [document for document in documents_of(job).filter(topics=[], pk__in=with_text) if document.pk not in done]


class TopicsWork(WholeDocumentWork):
    def __init__(self, job: Job, config: DrafterConfig) -> None:
        job.refresh_from_db(fields=["details"])  # an erasure may have shortened its list
        self.choices = _choices(job)
        super().__init__(job, _waiting(job, self.choices), topics.room_for_text(config.context_tokens, self.choices))

    def question(self, asked: Asked, lines: Lines, mask: Mask) -> Question:
        topic_by_sent = {mask.hide(topic): topic for topic in self.choices}
        messages = topics.messages_for(lines, list(topic_by_sent))
        return Question(asked, messages, partial(topics.read_topics, topic_by_sent), topics.REPLY_TOKENS)

    def save(self, asked: Asked, result: Sequence[str]) -> bool:
        """False if a person has typed a topic meanwhile, or an erasure has taken one of these off the list."""
        with transaction.atomic():
            self.job.project.lock()
            self.job.refresh_from_db(fields=["details"])
            if not set(result) <= set(self.job.details.get(GIVEN, result)):
                return False
            if not gate.documents(self.job.project).filter(pk=asked.document.pk, topics=[]).exists():
                return False
            TopicProposal(
                document=asked.document,
                job=self.job,
                topics=list(result),
                list_digest=topics.digest_of(self.choices),
                read_at=asked.read_at,
            ).save()
        return True


def forget(project: Project, document_ids: Sequence[int], is_erased: Callable[[str], bool]) -> None:
    """For an erasure: deletes these documents' proposals, and takes its words out of the lists and other proposals."""
    for job in project.jobs.filter(kind=KIND):
        given = job.details.get(GIVEN, [])
        if any(map(is_erased, given)):
            jobs.cancel(job)
            job.details[GIVEN] = [topic for topic in given if not is_erased(topic)]
            job.save(update_fields=["details"])
    proposals = TopicProposal.objects.filter(document__project=project)
    proposals.filter(document__in=document_ids).delete()
    for pk, proposed in list(proposals.values_list("pk", "topics")):
        if any(map(is_erased, proposed)):
            proposals.filter(pk=pk).delete()
