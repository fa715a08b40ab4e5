"""The job that writes a summary of each document, for prompts and for reviewers."""

from collections.abc import Sequence
from functools import partial

from django.utils.translation import gettext_lazy

from annotation import gate
from corpus.base.i18n import _
from corpus.models import Document
from corpus.text.context import WINDOW
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.drafting.whole_documents import Asked, WholeDocumentJob, WholeDocumentWork, documents_of, text_tokens
from llm_jobs.engine.estimates import Estimate
from llm_jobs.engine.kinds import CarryOn, JobTask
from llm_jobs.llm.chat import ChatCaller, Question
from llm_jobs.models import Job
from llm_jobs.text import summaries
from llm_jobs.text.masking import Mask

KIND = "summarise"
SHORTEST_DOCUMENT = 2 * WINDOW + 2  # a shorter one is all in the context of a sentence


class SummarisingJob(WholeDocumentJob):
    title = gettext_lazy("Summarising")
    card_template = "drafting/summarising_card.html"

    def tasks(self) -> Sequence[JobTask]:
        help_text = _("One call for each document that has no summary. Later drafts use it, and reviewers see it.")
        return [JobTask(KIND, _("Summarise each document"), help_text)]

    def remaining(self, job: Job) -> int:
        return len(_waiting(job))

    def run(self, job: Job, carry_on: CarryOn) -> None:
        config = registry.find(job.drafter)
        ChatCaller(job.project, config, job).run(partial(SummarisingWork, job, config), carry_on)

    def estimate(self, job: Job) -> Estimate:
        config = registry.find(job.drafter)
        room = summaries.room_for_text(config.context_tokens)
        documents = _waiting(job)
        prompt_tokens = len(documents) * summaries.FIXED_TOKENS + text_tokens(job.project, documents, room)
        reply_tokens = len(documents) * summaries.USUAL_REPLY_TOKENS
        return Estimate(len(documents), prompt_tokens, reply_tokens, config.cost(prompt_tokens, reply_tokens))

    def start_label(self) -> str:
        return _("Start summarising")

    def progress_text(self, job: Job) -> str:
        return _(
            "{done} of {total} documents summarised, {failed} left as they were.",
            done=job.succeeded,
            total=job.total,
            failed=job.failed,
        )


def _waiting(job: Job) -> list[Document]:
    """Those with no summary, or with a model's that is withheld. A person's summary is never replaced."""
    return [
        document
        for document in documents_of(job).filter(size__gte=SHORTEST_DOCUMENT)
        if (document.summary_model or not document.summary) and not gate.summary(job.project, document)
    ]


class SummarisingWork(WholeDocumentWork):
    def __init__(self, job: Job, config: DrafterConfig) -> None:
        super().__init__(job, _waiting(job), summaries.room_for_text(config.context_tokens))
        self.model = config.model or config.name

    def question(self, asked: Asked, lines: summaries.Lines, mask: Mask) -> Question:
        return Question(asked, summaries.messages_for(lines), summaries.read_summary, summaries.REPLY_TOKENS)

    def save(self, asked: Asked, result: str) -> bool:
        """False if a person has written one meanwhile."""
        unchanged = Document.objects.filter(pk=asked.document.pk, summary=asked.document.summary)
        return bool(unchanged.update(summary=result, summary_model=self.model, summary_read_at=asked.read_at))
