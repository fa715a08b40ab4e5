"""The JSON of sentences and annotations: these validate input, and describe the output of sentence_json."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from annotation.answers import MAX_LABELS, MAX_NOTE
from annotation.sentences import progress
from corpus.text.records import MAX_SENTENCE, Answer, AppliedLabel
from corpus.text.speakers import SPEAKER_ROLES


class LabelSerializer(serializers.Serializer):
    code = serializers.CharField()
    start = serializers.IntegerField(default=None, allow_null=True, help_text="A span's offset, in code points.")
    end = serializers.IntegerField(default=None, allow_null=True, help_text="Exclusive.")
    note = serializers.CharField(default="", allow_blank=True, max_length=MAX_NOTE)


class RewriteSerializer(serializers.Serializer):
    written_text = serializers.CharField(max_length=MAX_SENTENCE)
    labels = serializers.ListField(
        child=LabelSerializer(), max_length=MAX_LABELS, help_text="An empty list means no errors."
    )


def to_answer(rewrite: Mapping[str, Any]) -> Answer:
    """From the validated data of a RewriteSerializer."""
    return Answer(rewrite["written_text"], tuple(AppliedLabel(**label) for label in rewrite["labels"]))


@extend_schema_serializer(component_name="Judgement")
class AnnotationSerializer(RewriteSerializer):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    in_bulk = serializers.BooleanField(help_text="A ruling that a lead made on many finals at once.")
    undone = serializers.BooleanField(help_text="Such a ruling that has been undone, and no longer counts.")
    labelled = serializers.BooleanField(help_text="False where a file gave a rewrite and no labels.")
    author = serializers.CharField(allow_null=True)
    drafter = serializers.CharField(allow_null=True)
    created_at = serializers.DateTimeField()


class SentenceSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    document = serializers.IntegerField()
    document_name = serializers.CharField()
    position = serializers.IntegerField()
    speaker = serializers.CharField()
    role = serializers.ChoiceField(SPEAKER_ROLES, allow_null=True, help_text="The speaker's.")
    role_guessed = serializers.BooleanField(help_text="Nobody has confirmed the role, or who speaks.")
    start_ms = serializers.IntegerField(allow_null=True)
    end_ms = serializers.IntegerField(allow_null=True)
    spoken_text = serializers.CharField(allow_null=True, help_text="Null if it is excluded as sensitive.")
    stage = serializers.ChoiceField(list(progress.STAGES))
    draft = AnnotationSerializer(allow_null=True, help_text="Also null while a blind run hides it.")
    final = AnnotationSerializer(allow_null=True)


@extend_schema_serializer(component_name="Line")
class NeighbourSerializer(serializers.Serializer):
    position = serializers.IntegerField()
    speaker = serializers.CharField()
    role = serializers.ChoiceField(SPEAKER_ROLES, allow_null=True, help_text="The speaker's.")
    role_guessed = serializers.BooleanField(help_text="Nobody has confirmed the role, or who speaks.")
    text = serializers.CharField()
    rewritten = serializers.BooleanField()


@extend_schema_serializer(component_name="Surroundings")
class ContextSerializer(serializers.Serializer):
    before = NeighbourSerializer(many=True)
    after = NeighbourSerializer(many=True)
    given = serializers.CharField(allow_null=True, help_text="The context given in the imported row.")


@extend_schema_serializer(component_name="Remark")
class CommentSerializer(serializers.Serializer):
    author = serializers.CharField()
    text = serializers.CharField()
    created_at = serializers.DateTimeField()


@extend_schema_serializer(component_name="JudgementInHistory")
class HistoryEntrySerializer(AnnotationSerializer):
    reason = serializers.CharField(help_text="What a senior gave for a ruling. It may be empty.")


class OpenSentenceSerializer(SentenceSerializer):
    context = ContextSerializer()  # type: ignore[assignment]
    history = HistoryEntrySerializer(many=True, help_text="The part of the history that you may see.")
    sent_back_because = serializers.CharField(allow_null=True, help_text="Why a senior has returned it for review.")
    comments = CommentSerializer(many=True)
    answer = RewriteSerializer(allow_null=True, help_text="What the editor would open with.")
    ticket = serializers.CharField(
        allow_null=True, help_text="Send it with your review; null if you may not review it."
    )
