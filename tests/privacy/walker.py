"""Takes a walk's steps in a random order, and answers for its model and its recogniser."""

import json
import random
from contextlib import suppress

from django.db import connections

from annotation.models import SentenceState
from corpus.base.errors import Refusal
from corpus.models import Document, Project
from tests.privacy.leak_search import LeakSearch

CHARACTERS = "梧桐槐榆枫桦杉柚橙柿椒蔗藕荠葵薇莺鹭鸥鹊雁鲤鲫鳝蟹螺蚕蝉蜂蝶砚笺笛箫鼓磬锄镰犁耙篓筐坛瓮炉灶檐廊"
MARK_LENGTH = 10
STEPS = []
OPENING = ["import_new"] * 4 + ["review", "review", "add_example", "quote", "quote", "release"]


class NothingToChoose(Exception):
    pass


def step(method):
    STEPS.append(method.__name__)
    return method


class Walker(LeakSearch):
    def __init__(self, seed, llm, recogniser, outside):
        super().__init__(llm, outside)
        self.dice = random.Random(seed)
        self.during_a_call = None  # an action to take while the model answers
        self.succeeded = set()
        self.on_the_recording = ""  # what is said in the one that is being recognised
        llm.script = self.answer_as_a_model
        recogniser.script = self.answer_as_a_recogniser

    def run(self):
        """Each step comes at least once. Withholding comes early, so that most steps have something to leak."""
        rest = [*STEPS, *self.dice.choices(STEPS, k=4)]
        self.dice.shuffle(rest)
        self.take(*OPENING, self.dice.choice(["exclude", "withdraw"]), *rest, "erase")

    def take(self, *names):
        for name in names:
            self.done.append(name)
            self.project = Project.objects.get(pk=self.project.pk)
            for _try in range(3):
                with suppress(Refusal, NothingToChoose):
                    getattr(self, name)()
                    self.succeeded.add(name)
                    break
            self.look()

    def choose(self, among):
        if not (among := list(among)):
            raise NothingToChoose
        return self.dice.choice(among)

    def new_marks(self):
        return ["".join(self.dice.sample(CHARACTERS, MARK_LENGTH)) for _mark in range(6)]

    def interview_of(self, document):
        said = "".join(document.sentences.values_list("spoken_text", flat=True))
        return next(name for name, marks in self.marks.items() if self.marks_in(said, marks))

    def any_state(self, **lookups):
        matching = SentenceState.unfiltered.of(self.project).filter(**lookups).select_related("sentence__document")
        return self.choose(matching.order_by("pk"))

    def any_document(self, **lookups):
        return self.choose(Document.objects.of(self.project).filter(**lookups).order_by("pk"))

    def any_mark(self):
        return self.choose([mark for name, marks in self.marks.items() if name not in self.erased for mark in marks])

    def sentences_of(self, name):
        marks = self.marks[name]
        return [f"嗯{first}，{second}。" for first, second in zip(marks[::2], marks[1::2], strict=True)]

    def answer_as_a_model(self, question):
        """On the endpoint's thread. Jobs here make one call at a time, so the next leaves after this has answered."""
        self.llm.requests[-1]["withheld"] = self.withheld
        self.act_during_the_call()
        if "topics" in question:
            return json.dumps({"topics": question["topics"]})
        if "summary" in self.llm.requests[-1]["body"]["messages"][0]["content"] and "lines" in question:
            return json.dumps({"summary": "\n".join(map(str, question["lines"]))[:300]})
        if "lines" in question:
            return json.dumps({"sentences": [line + "。" for line in question["lines"]]})
        said = question["sentence"].removeprefix("嗯")
        return json.dumps({"written_text": said, "error_type": [4], "translation": "text"})

    def answer_as_a_recogniser(self, _heard):
        """The sound is checked as if it were a request with its words."""
        self.llm.requests.append({"body": self.on_the_recording, "withheld": self.withheld})
        self.act_during_the_call()
        return self.on_the_recording

    def act_during_the_call(self):
        if action := self.during_a_call:
            self.during_a_call = None
            with suppress(Refusal, NothingToChoose):
                action()
            connections.close_all()
