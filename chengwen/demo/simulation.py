"""Simulated reviewers for the demo, so that the dashboard, discussion and adjudication have something to show.

They are a seeded script that mostly follows the sample's drafts, and their accounts say so.
"""

import random
from datetime import timedelta

from django.db.models import F, QuerySet

from annotation import answers
from annotation.models import Annotation, Kind, ReviewSettings, SentenceState, Status
from annotation.reviewing import adjudication, discussion, gold, lead_actions, queue, reviews
from annotation.reviewing.explanations import Explanation
from corpus.accounts import users
from corpus.models import Document, Project, Role, User
from corpus.projects import guidelines
from corpus.text.context import Context
from corpus.text.records import Answer, AppliedLabel
from llm_jobs.drafters.rules import RulesDrafter

REVIEWER_NAMES = ("simulated-a", "simulated-b", "simulated-c")
GUIDELINE = """本规范是样例，由模型编写。

- 只补上下文里说到过的内容，不添加说话人没有讲的事。
- 数字保持原来的写法。
- 只换了说法、没有改正错误的，不加标签。"""


def simulate(project: Project) -> None:
    reviewers = [_create_member(project, name, Role.REVIEWER) for name in REVIEWER_NAMES]
    senior = _create_member(project, "simulated-senior", Role.SENIOR)
    guidelines.revise(project, senior, GUIDELINE, 0)

    first, second, third, *rest = Document.objects.of(project).order_by("pk").values_list("pk", flat=True)
    to_review = [second, third]
    to_leave = [first, *rest]
    # Assigning the other documents to the senior keeps them out of the reviewers' queues meanwhile.
    overlap = {"overlap": 100, "overlap_people": len(reviewers)}
    ReviewSettings.objects.update_or_create(project=project, defaults=overlap)
    lead_actions.assign(project, to_leave, senior)
    rng = random.Random(3)
    for reviewer in reviewers:
        while task := queue.next_task(project, reviewer):
            _review(project, reviewer, task, rng)
    lead_actions.assign(project, to_leave, None)
    ReviewSettings.objects.filter(project=project).update(overlap=0, overlap_people=2)

    # The drafts must be older than the backdated reviews.
    drafts = Annotation.unfiltered.filter(sentence__document__in=to_review, kind=Kind.DRAFT)
    drafts.update(created_at=F("created_at") - timedelta(days=4))
    reviewed = SentenceState.unfiltered.filter(run__document__in=to_review).select_related("draft").order_by("pk")
    _rule_and_choose_gold(project, senior, reviewed)
    _discuss(project, reviewers[0], reviewers[1], reviewed)


def _create_member(project: Project, name: str, role: Role) -> User:
    user = users.create_user(name, None)
    users.set_role(project, user, role)
    return user


def _rule_and_choose_gold(project: Project, senior: User, reviewed: QuerySet[SentenceState]) -> None:
    for state in reviewed.filter(status=Status.DISPUTED)[:6]:
        assert state.draft
        draft = answers.answer_of(state.draft, project.scheme)
        adjudication.rule(project, senior, reviews.Ticket(state.pk, state.draft_id), draft)
    for state in reviewed.filter(status=Status.FINAL)[1:4]:
        gold.choose(project, senior, state.pk, Explanation("（模拟）留意补上的成分，它们都能在上下文里找到。"))


def _discuss(project: Project, asker: User, replier: User, reviewed: QuerySet[SentenceState]) -> None:
    question = "（模拟）这里算不算成分缺失？@sample-admin @sample-senior"
    reply = "（模拟）我觉得算，单看这一句不知道说的是谁。"
    for state in reviewed.filter(status=Status.DISPUTED)[:2]:
        discussion.raise_flag(project, asker, reviews.Ticket(state.pk), question, reason="labels")
        discussion.reply(project, replier, state.sentence.flags.get(), reply)


def _review(project: Project, user: User, task: queue.ReviewTask, rng: random.Random) -> None:
    state = task.state
    answer = _simulated_answer(project, state, rng)
    shown_draft_id = None if state.blind else state.draft_id
    ticket = reviews.Ticket(state.pk, shown_draft_id, slot_id=task.slot_id, guideline=1)
    seconds = rng.uniform(15, 50) if state.blind else rng.uniform(4, 20)
    review = reviews.save_review(project, user, ticket, answer, seconds)
    # Spread over some days, so that the trend has a line to draw.
    age = timedelta(days=3 - state.sentence.position // 5)
    Annotation.unfiltered.filter(pk=review.pk).update(created_at=review.created_at - age)


def _simulated_answer(project: Project, state: SentenceState, rng: random.Random) -> Answer:
    """The draft, now and then with one label toggled, or with the rules drafter's text."""
    assert state.draft
    draft = answers.answer_of(state.draft, project.scheme)
    chance_to_differ = 0.3 if state.blind else 0.1
    labels = set(draft.labels)
    if rng.random() < chance_to_differ:
        labels ^= {AppliedLabel(rng.choice("1234"))}
    written_text = draft.written_text
    if rng.random() < chance_to_differ:
        (by_rules,) = RulesDrafter().draft([Context(state.sentence.spoken_text)], project.scheme)
        written_text = by_rules.written_text
    return Answer(written_text, tuple(labels))
