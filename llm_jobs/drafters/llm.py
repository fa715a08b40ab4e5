"""The drafter that asks a language model."""

from typing import Any

from corpus.context import Context
from corpus.language import _
from corpus.records import Answer
from corpus.refusal import Refusal
from corpus.schemes import Scheme
from llm_jobs.drafters import DraftFailed
from llm_jobs.endpoint import Endpoint
from llm_jobs.prompts import messages_for
from llm_jobs.replies import read_reply


class LLMDrafter:
    remote = True

    def __init__(self, **options: Any) -> None:
        self.endpoint = Endpoint(**options)
        self.model = self.endpoint.model

    def draft(self, context: Context, scheme: Scheme) -> Answer:
        reply = self.endpoint.complete(messages_for(context, scheme))
        if reply.finish_reason == "length":
            raise DraftFailed(_("The reply was cut off at the model's length limit."))
        if reply.finish_reason == "content_filter":
            raise DraftFailed(_("The endpoint's content filter withheld the reply."))
        try:
            return read_reply(reply.content, context.spoken_text, scheme)
        except Refusal as refusal:
            raise DraftFailed(str(refusal)) from refusal
