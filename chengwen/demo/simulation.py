"""Simulated reviewers and a simulated senior. They are a seeded script that knows each sentence's good answer, and
works through the same functions as the pages. Their names and all that they write say so."""

import random
from collections.abc import Collection
from dataclasses import dataclass

from annotation import answers, gate
from annotation.models import SentenceState, Status
from annotation.models.work import States
from annotation.reviewing import adjudication, discussion, gold, lead_actions, queue, review_settings, reviews
from annotation.reviewing.reviews import Ticket
from annotation.sentences import states
from chengwen.demo import interviews
from chengwen.demo.clock import Clock
from chengwen.demo.interviews import Line
from corpus.accounts.access import users_with_role
from corpus.models import Document, Project, Role, User
from corpus.projects import guidelines
from corpus.text.records import Answer

MARK = "（模拟）"
OMISSION = "1"  # the label that people give unevenly until the guideline explains it


@dataclass(frozen=True, slots=True)
class Reviewer:
    user: User
    care: float  # the chance of catching a draft's mistake
    seconds: float  # for a sentence of 20 characters


class Simulation:
    """A sentence is named by its interview's title and its number there, from 1."""

    def __init__(self, project: Project, senior: User, clock: Clock) -> None:
        self.project = project
        self.senior = senior
        self.clock = clock
        self.random = random.Random(3)
        self.documents = {
            title: Document.objects.of(project).get(name=interview.name)
            for title, interview in interviews.by_title().items()
        }
        self.ids: dict[tuple[str, int], int] = {}
        self.lines: dict[int, Line] = {}
        self.overlooked: set[tuple[Reviewer, Line]] = set()
        for title, interview in interviews.by_title().items():
            ids = list(self._sentences(title).values_list("pk", flat=True))
            for index, line in enumerate(interview.lines):
                self.ids[title, index + 1] = ids[index]
                self.lines[ids[index]] = line

    @property
    def guideline_version(self) -> int:
        return guidelines.version(self.project)

    def _sentences(self, title: str) -> States:
        return gate.sentences(self.project).filter(sentence__document=self.documents[title]).in_order()

    def state(self, title: str, number: int) -> SentenceState:
        return gate.sentences(self.project).get(pk=self.ids[title, number])

    def extend_guideline(self, text: str) -> None:
        current = guidelines.current(self.project)
        guidelines.revise(self.project, self.senior, f"{current.text}\n\n{text}", current.version)

    def assign(self, title: str, user: User | None) -> None:
        lead_actions.assign(self.project, [self.documents[title].pk], user)

    def begin(self, title: str, first: Reviewer, second: Reviewer | None = None) -> None:
        """They take the interview from the queue. With two, it is an overlap."""
        self.assign(title, first.user)
        review_settings.change(self.project, overlap=100 if second else 0)
        for reviewer in filter(None, (first, second)):
            self._next_task(reviewer)

    def overlook(self, reviewer: Reviewer, title: str, numbers: Collection[int]) -> None:
        """Whatever the dice say, this reviewer will accept these sentences' drafts."""
        self.overlooked |= {(reviewer, self.lines[self.ids[title, number]]) for number in numbers}

    def review(self, reviewer: Reviewer, count: int) -> None:
        """A sitting. It must not go past the end of the interview that they have begun."""
        self.clock.wait(self.random.uniform(300, 1200))
        for _sentence in range(count):
            task = self._next_task(reviewer)
            state = task.state
            draft_id = None if state.blind else state.draft_id
            ticket = Ticket(state.pk, draft_id, slot_id=task.slot_id, guideline=self.guideline_version)
            answer = self._answer(reviewer, self.lines[state.pk], state.blind)
            reviews.save_review(self.project, reviewer.user, ticket, answer, self._work_on(reviewer, state, answer))

    def _next_task(self, reviewer: Reviewer) -> queue.ReviewTask:
        while (task := queue.next_task(self.project, reviewer.user)) and task.spot_check:
            answer = self._answer(reviewer, self.lines[task.state.pk], blind=False)
            seconds = self._work_on(reviewer, task.state, answer)
            ticket = Ticket(task.state.pk, task.state.draft_id, guideline=self.guideline_version)
            gold.save_practice(self.project, reviewer.user, ticket, answer, seconds, spot=True)
        assert task
        return task

    def _answer(self, reviewer: Reviewer, line: Line, blind: bool) -> Answer:
        chance = self.random.random
        if not blind and ((reviewer, line) in self.overlooked or chance() > reviewer.care):
            return line.draft
        text = line.variant_text if chance() < (0.5 if blind else 0.3) else line.good.written_text
        codes = {label.code for label in line.good.labels}
        carelessness = (1 - reviewer.care) * (1.5 if blind else 1)
        if chance() < carelessness * (1.8 if self.guideline_version == 1 else 0.4):
            codes.discard(OMISSION)
        if chance() < carelessness * 0.25:
            codes ^= {self.random.choice("234")}
        return interviews.labelled(text, codes)

    def _work_on(self, reviewer: Reviewer, state: SentenceState, answer: Answer) -> float:
        """Lets the time pass that the answer takes, and returns it in seconds."""
        line = self.lines[state.pk]
        effort = 2.5 if state.blind else 1 if answer == line.draft else 1.8
        seconds = round(reviewer.seconds * effort * len(line.spoken_text) / 20 * self.random.uniform(0.7, 1.4), 1)
        self.clock.wait(seconds)
        return seconds

    def rule_on_disputes(self, title: str, leave: Collection[int] = ()) -> None:
        self.clock.wait(900)
        for state in self._sentences(title).filter(status=Status.DISPUTED).exclude(sentence__position__in=leave):
            self.rule(state)

    def rule(self, state: SentenceState, reason: str = "") -> None:
        """For the good answer. A review that has the variant stays as a second reference."""
        line = self.lines[state.pk]
        history = states.history_of(state.pk, self.project.scheme)
        versions = states.versions(history)
        acceptable = Answer(line.variant_text, line.good.labels)
        alternative_ids = []
        if {answer for _row, answer in versions} == {line.good, acceptable}:
            alternative_ids = [row.pk for row, answer in versions if answer != line.good]
        reason = reason or _reason(line, [answer for _row, answer in versions])
        seconds = round(self.random.uniform(15, 50), 1)
        self.clock.wait(seconds)
        ticket = Ticket(state.pk, flag_id=state.flag_id, guideline=self.guideline_version)
        adjudication.rule(
            self.project, self.senior, ticket, line.good, reason and MARK + reason, seconds, alternative_ids
        )

    def confirm(self, state: SentenceState) -> None:
        """The senior reads a final, and corrects it unless it is the good answer."""
        assert state.final
        if not answers.agree(answers.answer_of(state.final, self.project.scheme), self.lines[state.pk].good):
            self.rule(state)

    def close_discussion(self, title: str, number: int, reason: str) -> None:
        """With a ruling, which all members read."""
        state = self.state(title, number)
        self.rule(state, reason)
        for user in users_with_role(self.project, Role.REVIEWER):
            discussion.mark_read(user, state)

    def discuss(self, title: str, number: int, reason: str, *comments: tuple[User, str]) -> None:
        """The first comment raises the flag."""
        for user, text in comments:
            self.clock.wait(self.random.uniform(120, 600))
            discussion.raise_flag(self.project, user, Ticket(self.ids[title, number]), MARK + text, reason=reason)

    def mend_missed_mistakes(self, title: str) -> None:
        """The senior reads the finals, and corrects those that still have the draft's mistake."""
        for state in self._sentences(title).filter(status=Status.FINAL).select_related("final"):
            line = self.lines[state.pk]
            if line.mistake and state.final and state.final.written_text == line.draft.written_text:
                self.rule(state)


def _reason(line: Line, given: list[Answer]) -> str:
    if line.mistake and any(answer.written_text == line.draft.written_text for answer in given):
        right, wrong = line.mistake
        return f"草稿的“{wrong}”不合原意，应当是“{right}”。" if wrong else f"草稿丢了“{right}”，要保留。"
    missed = {label.code for answer in given for label in line.good.labels if label not in answer.labels}
    return "改写补上了原句没有的成分，要记成分缺失。" if OMISSION in missed else ""
