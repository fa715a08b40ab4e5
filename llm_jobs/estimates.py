"""What a job will take, before it starts. Tokens are estimated from characters, and no caching is assumed."""

from dataclasses import dataclass
from math import ceil

from django.db.models import Count, Sum
from django.db.models.functions import Length

from corpus.text.context import MODES
from llm_jobs import segmenting
from llm_jobs.drafters import registry
from llm_jobs.drafting import drafting_job
from llm_jobs.llm import budgets, prompt_versions
from llm_jobs.models import Job
from llm_jobs.text import punctuation
from llm_jobs.text.messages import likely_tokens

QUESTION_FRAME = 25
REPLY_FRAME = 20


@dataclass(frozen=True, slots=True)
class Estimate:
    count: int
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: int | None = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    @property
    def price(self) -> str:
        return budgets.money(self.cost)


def estimate(job: Job) -> Estimate:
    config = registry.find(job.drafter)
    if not config.prompted:
        return Estimate(drafting_job.remaining(job))
    count, read, written = _segmenting(job) if job.kind == Job.Kind.SEGMENT else _drafting(job, config.context_tokens)
    return Estimate(count, read, written, config.cost(read, written))


def _drafting(job: Job, context_tokens: int) -> tuple[int, int, int]:
    prompt = prompt_versions.current_prompt(job.project)
    examples = prompt_versions.choose_examples(job.project, prompt.shots, assigns_splits=False)
    builder = prompt_versions.builder_for(job.project, prompt, examples)
    drafting_job.check_fits(builder, context_tokens)
    fixed = builder.fixed_tokens + QUESTION_FRAME
    reach = MODES[job.context_mode].reach
    documents = drafting_job.waiting(job).values_list(
        "run__document", "run__document__size", "run__document__standalone"
    )
    count = read = written = 0
    for _pk, size, standalone, n, length in documents.annotate(
        Count("pk"), characters=Sum(Length("sentence__spoken_text"))
    ):
        seen = 1 if standalone else size if reach is None else min(2 * reach + 1, size)
        count += n
        read += min(n * fixed + seen * length, int(n * context_tokens * 0.8))
        written += n * REPLY_FRAME + length
    return count, read, written


def _segmenting(job: Job) -> tuple[int, int, int]:
    documents = segmenting.waiting(job).order_by()
    lengths = [
        length for _pk, length in documents.values_list("pk").annotate(characters=Sum(Length("lines__text"), default=0))
    ]
    windows = sum(ceil(length / (0.8 * punctuation.WINDOW_WORDS)) for length in lengths)
    text = int(sum(lengths) * 1.2)
    return len(lengths), windows * likely_tokens(punctuation.INSTRUCTIONS) + text, text
