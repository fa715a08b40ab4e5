"""Seeded runs of two leads at the Topics page, whose tabs grow old while jobs run and text is withheld."""

import json
import random
from contextlib import suppress

import pytest

from annotation.documents import metadata
from annotation.reviewing import exclusions
from corpus.base.errors import Refusal
from corpus.models import Document, Project
from evaluation import archiving
from llm_jobs.drafting import topic_proposals
from tests.llm_jobs.drafting.test_topics import open_form, propose
from tests.scenes import add_rows, interview, states


def standing():
    """By document: its topics, and the proposal that waits."""
    waiting = topic_proposals.waiting(Project.objects.get())
    return {row.pk: (row.topics, waiting.get(row.pk)) for row in Document.objects.all()}


def send_and_check(dice, send, shown, step):
    """A tab confirms only a proposal that still waits, and replaces only the topics that it showed."""
    before = standing()
    typed_pk, typed = dice.choice(list(shown)), dice.choice([[], [f"手写{step}"]])
    send({f"topics-{typed_pk}": "".join(typed)})
    for row in Document.objects.all():
        (topics, proposal), (shown_topics, shown_proposal) = before[row.pk], shown.get(row.pk, (None, None))
        expected = topics
        if topics == shown_topics and row.consent != "withdrawn" and not row.project.archived:
            if row.pk == typed_pk:
                expected = typed
            elif proposal and proposal == shown_proposal:
                expected = proposal
        assert row.topics == expected
    return sum(standing()[pk][0] == proposal for pk, (_topics, proposal) in before.items())


@pytest.mark.parametrize("seed", range(3))
def test_a_document_gets_only_the_topics_that_a_lead_saw_or_typed(project, llm, lead, admin, signed_in, seed):
    dice, clients = random.Random(seed), [signed_in(lead), signed_in(admin)]
    llm.script = lambda question: json.dumps({"topics": question["topics"]})
    add_rows(project, [row for name in "甲乙丙丁" for row in interview(name, 4)])
    tabs, confirmed = [], 0
    for step in range(30):
        project = Project.objects.get()
        document = dice.choice(Document.objects.order_by("pk"))
        with suppress(Refusal):
            match dice.choice(["propose", "propose", "sensitive", "consent", "type", "type", "archive"]):
                case "propose":
                    propose(f"话题{step}")
                case "sensitive":
                    exclusions.exclude(project, lead, dice.choice(states(project)).pk, "sensitive")
                case "consent" if document.name != "甲":  # so that the page always has a row
                    metadata.describe(document, {"consent": dice.choice(["given", "withdrawn"])})
                case "type":
                    metadata.describe(document, {"topics": dice.choice(["", "", f"后写{step}"])})
                case "archive":
                    archiving.archive(project)
        consented = set(Document.objects.exclude(consent="withdrawn").values_list("pk", flat=True))
        shown = {pk: row for pk, row in standing().items() if pk in consented}
        tabs.append((open_form(dice.choice(clients), "?show=all"), shown))
        if dice.random() < 0.5:
            confirmed += send_and_check(dice, *dice.choice(tabs[-4:]), step)
        archiving.bring_back(project)
    assert confirmed
