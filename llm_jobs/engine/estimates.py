"""What a job will take, before it starts. Tokens are estimated from characters, and no caching is assumed."""

from dataclasses import dataclass

from llm_jobs.llm import budgets

# The tokens of JSON around a sentence, and around its rewrite.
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
