"""Simulated reviewers for the demo, so that the dashboard, discussion and adjudication have something to show.

They are a seeded script that mostly follows the sample's drafts, and their accounts say so.
"""

import random
from datetime import timedelta

from django.db.models import F

from annotation import answers
from annotation.models import Annotation, Kind, ReviewSettings, SentenceState, Status
from annotation.reviewing import adjudication, discussion, gold, queue, reviews, workflow
from annotation.reviewing.explanations import Explanation
from corpus.accounts import users
from corpus.models import Document, Project, Role, User
from corpus.projects import guidelines
from corpus.text.context import Context
from corpus.text.records import Answer, AppliedLabel
from llm_jobs.drafters.rules import RulesDrafter

NAMES = ("simulated-a", "simulated-b", "simulated-c")
GUIDELINE = """本规范是样例，由模型编写。

- 只补上下文里说到过的内容，不添加说话人没有讲的事。
- 数字保持原来的写法。
- 只换了说法、没有改正错误的，不加标签。"""


def simulate(project: Project) -> None:
    dice = random.Random(3)
    people = [users.create_user(name, None) for name in (*NAMES, "simulated-senior")]
    for user in people:
        users.set_role(project, user, Role.SENIOR if user is people[-1] else Role.REVIEWER)
    guidelines.revise(project, people[-1], GUIDELINE, 0)
    documents = list(Document.objects.of(project).order_by("pk").values_list("pk", flat=True))
    shared, others = documents[1:3], [documents[0], *documents[3:]]
    ReviewSettings.objects.update_or_create(project=project, defaults={"overlap": 100, "overlap_people": len(NAMES)})
    workflow.assign(project, others, people[-1])
    for user in people[:-1]:
        while task := queue.next_task(project, user):
            _review(project, user, task, dice)
    workflow.assign(project, others, None)
    ReviewSettings.objects.filter(project=project).update(overlap=0, overlap_people=2)

    Annotation.unfiltered.filter(sentence__document__in=shared, kind=Kind.DRAFT).update(
        created_at=F("created_at") - timedelta(days=4)
    )
    decided = SentenceState.unfiltered.filter(run__document__in=shared).select_related("draft").order_by("pk")
    for state in decided.filter(status=Status.DISPUTED)[:6]:
        assert state.draft
        right = answers.answer_of(state.draft, project.scheme)
        adjudication.rule(project, people[-1], reviews.Ticket(state.pk, state.draft_id), right)
    for state in list(decided.filter(status=Status.FINAL))[1:4]:
        gold.choose(project, people[-1], state.pk, Explanation("（模拟）留意补上的成分，它们都能在上下文里找到。"))
    for state in list(decided.filter(status=Status.DISPUTED))[:2]:
        question = "（模拟）这里算不算成分缺失？@sample-admin @sample-senior"
        discussion.raise_flag(project, people[0], reviews.Ticket(state.pk), question, reason="labels")
        discussion.reply(project, people[1], state.sentence.flags.get(), "（模拟）我觉得算，单看这一句不知道说的是谁。")


def _review(project: Project, user: User, task: queue.Task, dice: random.Random) -> None:
    state = task.state
    assert state.draft
    draft = answers.answer_of(state.draft, project.scheme)
    strays = 0.3 if state.blind else 0.1
    own = RulesDrafter().draft([Context(state.sentence.spoken_text)], project.scheme)[0].written_text
    labels = set(draft.labels) ^ ({AppliedLabel(dice.choice("1234"))} if dice.random() < strays else set())
    answer = Answer(own if dice.random() < strays else draft.written_text, tuple(labels))
    ticket = reviews.Ticket(state.pk, None if state.blind else state.draft_id, slot_id=task.slot_id, guideline=1)
    saved = reviews.save_review(
        project, user, ticket, answer, dice.uniform(15, 50) if state.blind else dice.uniform(4, 20)
    )
    # Spread over some days, so that the trend has a line to draw.
    Annotation.unfiltered.filter(pk=saved.pk).update(
        created_at=saved.created_at - timedelta(days=3 - state.sentence.position // 5)
    )
