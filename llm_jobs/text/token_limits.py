"""Fitting a prompt into a model's window. Tokens are only estimated, so a part of the window is left spare."""

from dataclasses import replace

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.context import Context
from llm_jobs.text.messages import likely_tokens
from llm_jobs.text.prompts import PromptBuilder, reply_room

USABLE_SHARE = 0.8


def require_room(builder: PromptBuilder, context_tokens: int) -> None:
    """Some servers cut a prompt that is too long and say nothing, and the model then answers without instructions."""
    needed = builder.fixed_tokens + reply_room("")
    if needed > context_tokens:
        raise Refusal(
            _(
                "The prompt and a reply need about {needed:,} tokens, and the model's window is {window:,}. "
                "Shorten the prompt or the guideline, use fewer examples, or give the drafter a larger window.",
                needed=needed,
                window=context_tokens,
            )
        )


def fit(builder: PromptBuilder, context: Context, context_tokens: int) -> tuple[Context, bool]:
    """As much of the context as the window has room for, and whether any was cut."""
    require_room(builder, context_tokens)
    room = int(context_tokens * USABLE_SHARE) - builder.fixed_tokens - reply_room(context.spoken_text)
    return cut_to(context, room)


def halved_window(builder: PromptBuilder, context: Context) -> int:
    """For a model whose window is smaller than its setting says: one in which half of this context fits."""
    needed = builder.fixed_tokens + reply_room(context.spoken_text) + likely_tokens(context.text) // 2
    return int(needed / USABLE_SHARE)


def cut_to(context: Context, tokens: int) -> tuple[Context, bool]:
    """As much of the context as fits, nearest sentences first, and whether any was cut."""
    tokens_left = tokens - likely_tokens(context.spoken_text)
    if context.imported is not None:
        if likely_tokens(context.imported) <= tokens_left:
            return context, False
        return replace(context, imported=None), True
    nearest_before = context.before[::-1]
    for distance in range(max(len(context.before), len(context.after))):
        pair = (*nearest_before[distance : distance + 1], *context.after[distance : distance + 1])
        tokens_left -= sum(likely_tokens(neighbour.text) + 2 for neighbour in pair)
        if tokens_left < 0:
            return replace(context, before=nearest_before[:distance][::-1], after=context.after[:distance]), True
    return context, False
