"""The topics that a model proposes for a document."""

from django.db import models

from corpus.models import Document
from llm_jobs.models.jobs import Job


class TopicProposal(models.Model):
    """It is no topic until a lead confirms it, so only llm_jobs.drafting.topic_proposals reads it."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="+")
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    topics = models.JSONField()  # empty if none of those on the list fits
    list_digest = models.CharField(max_length=64)  # of the list that the model chose from
    read_at = models.DateTimeField()  # when the model's text was read
    dismissed = models.BooleanField(default=False)  # the row stays, so that the same question is not paid for again
