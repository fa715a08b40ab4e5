"""Sentences and judgements as the API gives and takes them."""

from collections.abc import Iterable, Mapping
from typing import Any

from rest_framework import serializers as fields

from annotation import answers, gate
from annotation.answers import MAX_LABELS, MAX_NOTE, Entry
from annotation.models import Annotation, SentenceState
from annotation.sentences import progress
from corpus.models import Project
from corpus.text.context import Context, Neighbour
from corpus.text.records import MAX_SENTENCE, Answer, AppliedLabel


class Label(fields.Serializer):
    code = fields.CharField()
    start = fields.IntegerField(default=None, allow_null=True, help_text="Of a span, in code points.")
    end = fields.IntegerField(default=None, allow_null=True, help_text="Exclusive.")
    note = fields.CharField(default="", allow_blank=True, max_length=MAX_NOTE)


class Rewrite(fields.Serializer):
    written_text = fields.CharField(max_length=MAX_SENTENCE)
    labels = fields.ListField(child=Label(), max_length=MAX_LABELS, help_text="An empty list means no errors.")


class Judgement(Rewrite):
    id = fields.IntegerField()
    kind = fields.CharField()
    labelled = fields.BooleanField(help_text="False where a file gave a rewrite and no labels.")
    author = fields.CharField(allow_null=True)
    drafter = fields.CharField(allow_null=True)
    created_at = fields.DateTimeField()


class Sentence(fields.Serializer):
    id = fields.IntegerField()
    document = fields.IntegerField()
    document_name = fields.CharField()
    position = fields.IntegerField()
    speaker = fields.CharField()
    start_ms = fields.IntegerField(allow_null=True)
    end_ms = fields.IntegerField(allow_null=True)
    spoken_text = fields.CharField(allow_null=True, help_text="Null if it is excluded as sensitive.")
    stage = fields.ChoiceField(list(progress.STAGES))
    draft = Judgement(allow_null=True, help_text="Null too while a blind run hides it.")
    final = Judgement(allow_null=True)


class Line(fields.Serializer):
    position = fields.IntegerField()
    speaker = fields.CharField()
    text = fields.CharField()
    rewritten = fields.BooleanField()


class Surroundings(fields.Serializer):
    before = Line(many=True)
    after = Line(many=True)
    given = fields.CharField(allow_null=True, help_text="The context that an imported row brought.")


class Remark(fields.Serializer):
    author = fields.CharField()
    text = fields.CharField()
    created_at = fields.DateTimeField()


class OpenSentence(Sentence):
    context = Surroundings()  # type: ignore[assignment]
    history = Judgement(many=True, help_text="As much of it as you may see.")
    comments = Remark(many=True)
    answer = Rewrite(allow_null=True, help_text="What the editor would open with.")
    ticket = fields.CharField(allow_null=True, help_text="To review it with; null if it is not yours to review.")


def answer_in(given: Mapping[str, Any]) -> Answer:
    return Answer(given["written_text"], tuple(AppliedLabel(**label) for label in given["labels"]))


def rewrite(answer: Answer) -> dict[str, Any]:
    labels = [
        {"code": applied.code, "start": applied.start, "end": applied.end, "note": applied.note}
        for applied in answer.labels
    ]
    return {"written_text": answer.written_text, "labels": labels}


def judgement(entry: Entry) -> dict[str, Any]:
    row, answer = entry
    origin = {"author": row.author and row.author.username, "drafter": row.drafter or None}
    return {
        "id": row.pk,
        "kind": row.kind,
        **rewrite(answer),
        "labelled": answer.labelled,
        **origin,
        "created_at": row.created_at,
    }


def sentence(state: SentenceState, draft: Entry | None, final: Entry | None) -> dict[str, Any]:
    own, shown = state.sentence, not gate.why_withheld(state)
    return {
        "id": own.pk,
        "document": own.document_id,
        "document_name": own.document.name,
        **{name: getattr(own, name) for name in ("position", "speaker", "start_ms", "end_ms")},
        "spoken_text": own.spoken_text if shown else None,
        "stage": progress.stage_of(state),
        "draft": judgement(draft) if draft and shown else None,
        "final": judgement(final) if final and shown else None,
    }


def listed(project: Project, states: Iterable[SentenceState]) -> list[dict[str, Any]]:
    def entry(state: SentenceState, row: Annotation | None) -> Entry | None:
        if row is None:
            return None
        return row, gate.answer(project, answers.answer_of(row, project.scheme), state.sentence.spoken_text)

    return [sentence(s, entry(s, s.draft if gate.sees_draft(s) else None), entry(s, s.final)) for s in states]


def surroundings(context: Context) -> dict[str, Any]:
    def lines(near: Iterable[Neighbour]) -> Any:
        return Line(near, many=True).data

    return {"before": lines(context.before), "after": lines(context.after), "given": context.given}
