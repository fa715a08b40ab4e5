"""The addresses, within a project, of the review, sentence, guideline, team and document pages."""

from django.urls import path

from annotation.views import (
    documents,
    editor,
    guideline,
    media,
    practice,
    rulings,
    second_round,
    sentences,
    team,
    thread,
    uploads,
)

project_patterns = [
    path("review/", editor.review, name="review"),
    path("review/save/", editor.save, name="save"),
    path("review/ahead/", editor.ahead, name="ahead"),
    path("review/stop/", editor.stop, name="stop"),
    path("review/back/", editor.back, name="back"),
    path("review/<int:pk>/", editor.revisit, name="revisit"),
    path("review/<int:pk>/back/", editor.back, name="back"),
    path("review/<int:pk>/inspect/", editor.inspect, name="inspect"),
    path("review/<int:pk>/context/", editor.more_context, name="more-context"),
    path("review/skipped/", editor.unskip, name="unskip"),
    path("sentences/", sentences.sentences, name="sentences"),
    path("sentences/<int:pk>/", thread.sentence, name="sentence"),
    path("discussion/", sentences.discussion, name="discussion"),
    path("discussion/meeting/", rulings.meeting, name="meeting"),
    path("discussion/adjudicate/", rulings.adjudicate, name="adjudicate"),
    path("review/second-round/", second_round.second_round, name="check"),
    path("guideline/", guideline.guideline, name="guideline"),
    path("guideline/edit/", guideline.edit, name="edit-guideline"),
    path("guideline/practice/", practice.practice, name="practice"),
    path("guideline/practice/try/", practice.try_gold, name="try-gold"),
    path("guideline/labels/", team.edit_labels, name="labels"),
    path("members/process/", team.process, name="process"),
    path("members/<int:pk>/remove/", team.remove_member, name="remove-member"),
    path("documents/bulk/", team.bulk, name="bulk"),
    path("documents/", documents.documents, name="documents"),
    path("documents/details/", documents.load_details, name="load-details"),
    path("documents/<int:pk>/", documents.details, name="document"),
    path("documents/<int:pk>/recording/", media.recording, name="recording"),
    path("documents/upload/<int:pk>/", uploads.preview, name="preview"),
]
