"""A random walk through every feature, with marked text, that searches for the withheld marks after each step.

Jobs come from JOB_KINDS, so a new kind is walked without being named here. A new action needs a method with `@step`.
"""

import shutil
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlencode

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.http import QueryDict

from annotation.bulk import sending_back
from annotation.documents import context_speakers, metadata
from annotation.models import Kind
from annotation.repairing import repairs, sentence_repairs
from annotation.repairing.changes import Change, as_edited
from annotation.reviewing import (
    adjudication,
    admission,
    discussion,
    entry_requirement,
    entry_tests,
    examples,
    exclusions,
    gold,
    lead_actions,
    sampling,
    settlements,
)
from annotation.reviewing.explanations import Explanation
from annotation.reviewing.reviews import Ticket
from annotation.sentences import label_changes
from annotation.web.summary_form import SummaryForm
from chengwen.storage import backups
from corpus.base.errors import Refusal
from corpus.models import Document, Sentence
from corpus.projects import glossaries, guidelines
from corpus.projects.projects import rename
from corpus.text.edited_sentences import SuggestedFix
from corpus.text.glossary import Term
from corpus.text.records import Answer, AppliedLabel
from evaluation import archiving
from evaluation.erasure import erasing
from evaluation.experiments import planning
from evaluation.experiments.designs import Design
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.publishing import ReleaseRequest
from evaluation.releases.writers import FORMATS
from evaluation.training import retraining_job
from evaluation.training import training_job as training
from llm_jobs.drafting import ahead_job, redrafting, topic_proposals, topics_job, trials
from llm_jobs.engine import jobs
from llm_jobs.llm import prompt_versions
from llm_jobs.models import Job
from llm_jobs.recordings import attaching, waiting
from llm_jobs.recordings.jobs import IMPORT_CHOICES
from llm_jobs.speech import timing_job
from llm_jobs.text.questions import ADDITIONS
from tests import bulk
from tests.films import wav
from tests.privacy.walker import NothingToChoose, Walker, step
from tests.scenes import finish, fresh, jsonl, load, release_of, review, screen, set_process, srt, states, work


class Walk(Walker):
    @step
    def import_new(self):
        name = f"访谈{len(self.marks)}"
        self.marks[name] = self.new_marks()
        self.load_table(name, name, self.sentences_of(name))
        document = Document.objects.latest("pk")
        attaching.attach(document, "talk.wav", recording(self.marks[name]).chunks())

    def load_table(self, file_name, name, texts, mended=""):
        rows = [
            {"document": name, "id": n, "speaker": "问答"[n % 2], "text": text, "ref": text[1:] + mended}
            | {"labels": [4], "上一句": texts[n - 1] if n else ""}
            | ({"context": "".join(texts)} if self.dice.random() < 0.3 else {})
            for n, text in enumerate(texts)
        ]
        load(self.project, {f"{file_name}.jsonl": jsonl(rows)})

    @step
    def import_again(self):
        name = self.choose(sorted(set(self.marks) - self.erased))
        texts, copy = self.sentences_of(name), f"副本{len(self.done)}"
        match self.dice.choice(["corrected", "renamed", "subtitles", "excerpt"]):
            case "corrected":
                self.load_table(name, name, [text.replace("嗯", "啊") for text in texts], mended=str(len(self.done)))
            case "renamed":
                self.load_table(copy, copy, texts)
            case "subtitles":
                load(self.project, {f"{copy}.srt": srt(*((2000, mark) for mark in self.marks[name])).encode()})
            case "excerpt":
                self.load_table(copy, copy, texts[1:])

    @step
    def import_columns(self):
        """Another interview, with a column that quotes all the others."""
        quoted = "，".join(mark for name, marks in self.marks.items() if name not in self.erased for mark in marks)
        name = f"对照{len(self.marks)}"
        self.marks[name] = self.new_marks()
        rows = [{"text": text, "ref": text, "参照": quoted} for text in self.sentences_of(name)]
        load(self.project, {f"{name}.jsonl": jsonl(rows)}, as_final=True)

    @step
    def review(self):
        def keep_the_words(state):
            note = self.any_mark() if self.dice.random() < 0.3 else ""
            return Answer(state.sentence.spoken_text.lstrip("嗯啊"), (AppliedLabel("4", note=note),))

        for user in (self.rui, self.kai):
            work(self.project, user, keep_the_words, most=4)

    @step
    def borrow(self):
        """A rewrite that takes a clause from the sentence before it."""
        state = self.any_state(status="open", sentence__position__gt=1)
        before = Sentence.unfiltered.get(
            document=state.sentence.document_id, position=state.sentence.position - 1, retired=False
        )
        review(self.project, self.kai, state, before.spoken_text[-11:] + state.sentence.spoken_text, 1)

    @step
    def repair(self):
        state = self.any_state(exclusion=None)
        sentence_repairs.correct_or_split(
            self.project, self.sen, state.pk, "那个" + state.sentence.spoken_text, state.sentence.speaker
        )

    @step
    def split(self):
        state = self.any_state(exclusion=None, sentence__spoken_text__contains="，")
        sentence_repairs.correct_or_split(
            self.project, self.sen, state.pk, state.sentence.spoken_text.replace("，", "。\n"), ""
        )

    @step
    def edit_transcript(self):
        """Corrects a sentence, excluded or not, and leaves a model's suggestion on it that quotes all of it."""
        sentence = self.any_state().sentence
        text = "嗯" + sentence.spoken_text
        edited = replace(as_edited(sentence), text=text, fixes=(SuggestedFix(text, ""),))
        repairs.apply(self.project, self.ada, sentence.document, [Change((sentence.pk,), (edited,))])

    @step
    def switch_subject_only(self):
        set_process(self.project, subject_only=self.dice.random() < 0.5)

    @step
    def flag(self):
        user = self.dice.choice([self.rui, self.kai])
        discussion.raise_flag(self.project, user, screen(self.any_state()), f"@rui 和“{self.any_mark()}”是一回事吗")

    @step
    def rule(self):
        state = self.any_state(exclusion=None)
        last = state.sentence.annotations.filter(kind=Kind.RULING, pk__gt=state.set_aside_up_to).last()
        given = Answer(state.sentence.spoken_text.lstrip("嗯啊"), (AppliedLabel("3"),))
        adjudication.rule(self.project, self.sen, screen(state, last), given, f"同“{self.any_mark()}”")

    @step
    def overrule_and_send_back(self):
        """Both on rui's own answers, whose home then has the reasons."""
        self.import_new()
        ruled, other, *_rest = states(self.project)[-3:]
        reason = f"同“{self.any_mark()}”\n又同“{self.any_mark()}”"
        for state in (ruled, other):
            review(self.project, self.rui, state, state.sentence.spoken_text, 1)
        adjudication.rule(self.project, self.sen, screen(ruled), Answer(ruled.sentence.spoken_text[1:]), reason)
        shown = {other.pk: fresh(other).final_id}
        sending_back.send_back(self.project, self.sen, ruled.pk, fresh(ruled).final_id, shown, reason)

    @step
    def take_entry_test(self):
        """rui fails it and is admitted, so that the result's page has gold answers and their explanations."""
        self.import_new()
        for state in states(self.project)[-3:]:
            review(self.project, self.sen, state, state.sentence.spoken_text[1:], 4)
            gold.choose(self.project, self.sen, state.pk, Explanation(f"留意“{self.any_mark()}”"))
        entry_requirement.change(self.project, entry_test=True, test_size=3)
        try:
            entry_tests.start(self.project, self.rui, 10**9)
            while (standing := admission.standing_of(self.project, self.rui)).stage == "testing":
                entry_tests.save(
                    self.project, self.rui, Ticket(entry_tests.next_sentence_id(standing)), Answer("不会"), 1
                )
        finally:
            for user in (self.rui, self.kai):
                entry_requirement.admit(self.project, self.ada, user, 10**9)

    @step
    def settle_or_accept_all(self):
        """Two reviews that differ in a mark. The rule settles them, or a senior keeps both."""
        state = self.any_state(status="open", passes=0)
        text = state.sentence.spoken_text.rstrip("。")
        review(self.project, self.rui, state, text + "。")
        other = review(self.project, self.kai, state, text + "！")
        if self.dice.random() < 0.5:
            settlements.recall(self.project, self.ada, 10**9)
            adjudication.rule(self.project, self.sen, screen(state), Answer(text + "。"), alternative_ids=[other.pk])

    @step
    def add_example(self):
        for _example in range(3):
            examples.add(
                self.project, self.sen, self.any_state(status="final"), Explanation(f"比较“{self.any_mark()}”")
            )

    @step
    def make_gold(self):
        gold.choose(self.project, self.sen, self.any_state(status="final").pk, Explanation(f"留意“{self.any_mark()}”"))

    @step
    def quote(self):
        """In the guideline, the prompt and a label's definition."""
        last, prompt = guidelines.current(self.project), prompt_versions.current_prompt(self.project)
        quoted = "".join(f"\n\n像“{self.any_mark()}”这样的，照抄。" for _line in range(4))
        guidelines.revise(self.project, self.ada, last.text + quoted, last.version)
        template = f"{prompt.template}\n例：{self.any_mark()}"
        prompt_versions.save_as_next_version(
            prompt_versions.unsaved_prompt(self.project, self.ada, template, 2, 2, ADDITIONS), prompt.version
        )
        label = self.project.scheme.by_code["4"]
        fields = {name: getattr(label, name) for name in label_changes.FIELDS} | {
            "definition_zh": f"如{self.any_mark()}"
        }
        label_changes.save(self.project, label.id, fields)

    @step
    def write_summary(self):
        document = self.any_document()
        typed = f"讲到{self.any_mark()}。\n还有{self.choose(self.marks[self.interview_of(document)])}。"
        form = SummaryForm(self.project, document, QueryDict(urlencode({"summary": typed})))
        if not form.save():
            raise form.refusal

    @step
    def confirm_topics(self):
        """For half of the documents that have a proposal, so that the others meet later steps."""
        proposed = topic_proposals.waiting(self.project) or {self.any_document().pk: []}
        decisions = [topic_proposals.Decision(pk, [], ["往事"]) for pk in proposed]
        topic_proposals.decide(self.project, decisions[::2])

    @step
    def add_to_glossary(self):
        """Quotations, and a name that is too short to be one."""
        words = [self.any_mark(), self.any_mark()[:6]]
        terms = [Term(word, word) for word in words] + [Term(f"溜达{len(self.done)}", self.any_mark())]
        glossaries.add(self.project, terms)

    @step
    def exclude(self):
        state = self.choose([state for state in states(self.project) if not state.exclusion_id])
        exclusions.exclude(self.project, self.dice.choice([self.kai, self.sen]), state.pk, "sensitive")
        self.sensitive[state.pk] = self.marks_in(state.sentence.spoken_text)

    @step
    def bring_back(self):
        pk = self.any_state(pk__in=self.sensitive).pk
        exclusions.bring_back(self.project, self.sen, pk)
        del self.sensitive[pk]

    @step
    def withdraw(self):
        document = self.any_document()
        metadata.describe(document, {"consent": "withdrawn"})
        self.withdrawn.add(self.interview_of(document))

    @step
    def give_consent(self):
        document = self.any_document(consent="withdrawn")
        metadata.describe(document, {"consent": "given"})
        self.withdrawn.discard(self.interview_of(document))

    @step
    def rename_project(self):
        """From here on, the search asks for every address under a former name."""
        rename(self.project, f"talks {len(self.done)}")

    @step
    def withhold_while_archived(self):
        archiving.archive(self.project)
        try:
            self.dice.choice([self.exclude, self.withdraw])()
            self.look()
        finally:
            archiving.bring_back(self.project)

    @step
    def choose_context(self):
        added, removed = self.dice.sample([["问"], []], 2)
        context_speakers.choose(self.any_document(), added, removed, self.ada)

    @step
    def sample_and_end(self):
        """Ending a sample must leave a sentence that was withheld meanwhile as it is."""
        sampling.draw(self.project, None, sampling.SampleDesign(0), sampling.current(self.project, None).stamp)
        with suppress(NothingToChoose):
            state = self.any_state(exclusion__reason="not_sampled")
            exclusions.exclude(self.project, self.sen, state.pk, "sensitive")
            self.sensitive[state.pk] = self.marks_in(state.sentence.spoken_text)
        sampling.end(self.project, None, sampling.current(self.project, None).stamp)

    @step
    def reopen(self):
        lead_actions.reopen(self.project, self.ada, [self.any_document().pk])

    @step
    def act_on_many(self):
        """Each kind on all sentences, with marks in what the lead types. Only the changes to finals stay."""
        label = self.project.scheme.by_code["2"]
        for kind, fields in {
            "exclude": {"exclusion_reason": "incomplete"},
            "reopen": {},
            "assign": {"assignee": self.rui.pk},
            "flag": {"comment": f"像{self.any_mark()}"},
        }.items():
            bulk.undo(bulk.act(self.project, self.ada, states(self.project), kind, **fields), self.ada)
        bulk.act(self.project, self.ada, states(self.project), "relabel", new_label=label.id)
        mark = self.any_mark()
        bulk.act(self.project, self.ada, states(self.project), "replace", find=mark, replacement=mark + "吧")
        bulk.previewed(self.project, self.ada, states(self.project), "replace", find="。", replacement="！")

    @step
    def withhold_many(self):
        """One of the two actions is undone."""
        for is_undone in (True, False):
            state = self.any_state(exclusion=None)
            action = bulk.act(self.project, self.ada, [state], "exclude", exclusion_reason="sensitive")
            if is_undone:
                bulk.undo(action, self.ada)
            else:
                self.sensitive[state.pk] = self.marks_in(state.sentence.spoken_text)

    @step
    def undo_many(self):
        applied = self.project.bulk_actions.filter(stage="applied", kind__in=["relabel", "replace"])
        for action in applied.order_by("-pk"):
            bulk.undo(action, self.ada)

    @step
    def draft_one_again(self):
        redrafting.redraft(self.project, self.rui, self.any_state(status="open"))

    @step
    def release(self):
        release_of(self.project, options=ReleaseOptions(list(FORMATS), hide_peers=True))

    @step
    def run_jobs(self):
        """One of each kind. Something is withheld during the first call of each, and most often let out afterwards."""
        self.import_new()
        self.review()
        for kind in self.dice.sample(list(settings.JOB_KINDS), len(settings.JOB_KINDS)):
            withhold, let_out = self.dice.choice([(self.exclude, self.bring_back), (self.withdraw, self.give_consent)])
            with suppress(Refusal, NothingToChoose):
                job = getattr(self, f"start_{kind}", self.start_any)(kind)
                Job.objects.filter(pk=job.pk).update(concurrency=1)
                self.during_a_call = withhold
                assert "failed unexpectedly" not in finish(job).reason, kind
                self.succeeded.add(f"{kind} job")
                self.check_requests()
                if self.during_a_call is None and self.dice.random() < 0.8:
                    let_out()
        self.during_a_call = None

    def start_any(self, kind):
        return jobs.create(self.project, kind, self.ada, drafter="llm", scope="again")

    def start_ahead(self, kind):
        """It stays on, so that later steps meet its hold on the queue."""
        if earlier := ahead_job.unfinished(self.project):
            jobs.cancel(earlier)
        load(self.project, {f"待起草{len(self.done)}.jsonl": jsonl(self.undrafted_rows())})
        return jobs.start(jobs.plan(self.project, kind, "llm", details={"runs_ahead": 50}))

    def undrafted_rows(self):
        name = f"待起草{len(self.marks)}"
        self.marks[name] = self.new_marks()
        return [{"document": name, "text": text} for text in self.sentences_of(name)]

    def start_retraining(self, _kind):
        if earlier := retraining_job.unfinished(self.project):
            jobs.cancel(earlier)
        return retraining_job.start(self.project, self.ada, "retrained")

    def start_segment(self, kind):
        name = f"字幕{len(self.marks)}"
        self.marks[name] = self.new_marks()
        load(self.project, {f"{name}.srt": srt(*self.marks[name]).encode()})
        return self.start_any(kind)

    def start_summarise(self, kind):
        name = f"长谈{len(self.marks)}"
        self.marks[name] = self.new_marks()
        self.load_table(name, name, [f"嗯{mark}。" for mark in self.marks[name]])
        return self.start_any(kind)

    def start_topics(self, kind):
        details = topics_job.details_for(f"{self.any_mark()}，往事，{self.any_mark()}")
        return jobs.create(self.project, kind, self.ada, drafter="llm", details=details)

    def start_transcribe(self, _kind):
        name = f"录音{len(self.marks)}"
        self.marks[name] = self.new_marks()
        self.on_the_recording = "".join(self.sentences_of(name))
        options = waiting.JobOptions(details={IMPORT_CHOICES: {}})
        added = waiting.add(self.project, self.ada, f"{name}.wav", recording(self.marks[name]).chunks(), options)
        return with_cuts(added.job, 1)

    def start_timing(self, _kind):
        document = self.any_document(media__gt="", timed_by="", recogniser="")
        self.on_the_recording = "".join(document.sentences.filter(retired=False).values_list("spoken_text", flat=True))
        return with_cuts(self.choose(filter(None, [timing_job.start(document, self.ada)])), 3)

    def start_trial(self, _kind):
        template = prompt_versions.current_prompt(self.project).template + "\n试一试。"
        return trials.start(prompt_versions.unsaved_prompt(self.project, self.ada, template, 1), "llm", self.ada)

    def start_release(self, kind):
        order = ReleaseRequest(ReleaseOptions(["coas2w", "full", "chat"], hide_peers=True))
        return jobs.create(self.project, kind, self.ada, details={"order": order.to_json()})

    def start_experiment(self, _kind):
        release = release_of(self.project, options=ReleaseOptions(by_sentence=True), ratio="1:1")
        experiment = planning.start(planning.plan(release, Design("preference", ["llm", "rules"])), self.ada, 1)
        return experiment.job

    def start_training(self, _kind):
        return training.start(self.project, self.ada, f"model-{len(self.done)}", "tagger", "").job

    @step
    def back_up_and_restore(self):
        path = self.backup()
        call_command("flush", interactive=False, verbosity=0)
        for folder in (settings.RELEASES_DIR, settings.MODELS_DIR, settings.MEDIA_DIR):
            shutil.rmtree(folder, ignore_errors=True)
        backups.restore(path)
        self.sign_in()

    @step
    def erase(self):
        document = self.any_document()
        name = self.interview_of(document)
        assert erasing.erase(document, self.ada).done
        self.erased.add(name)


def with_cuts(job, count):
    """The walk's recordings are a tone, in which the detector would find no speech."""
    Job.objects.filter(pk=job.pk).update(details=job.details | {"duration_ms": 1000})
    for number in range(job.cuts.count(), count):
        job.cuts.create(start_ms=300 * number, end_ms=300 * number + 300, channel=0)
    return job


def recording(marks):
    """Sound, followed by what is said in it, so that a download of it can be searched like a page."""
    return SimpleUploadedFile("talk.wav", wav() + "".join(marks).encode())
