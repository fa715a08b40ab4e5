from django.urls import path

from llm_jobs.views import (
    connections,
    costs,
    jobs,
    prompt,
    proofreading,
    recognisers,
    recordings,
    redraft,
    timing,
    topics,
)

site_patterns = [
    path("models/", connections.model_list, name="models"),
    path("models/setups/<slug:setup_id>/", connections.choose_model, name="choose-model"),
    path("models/<slug:purpose>/connect/", connections.enter_address, name="connect-model"),
    path("models/<slug:purpose>/change/<str:name>/", connections.enter_address, name="change-model"),
]

project_patterns = [
    path("review/draft/", redraft.draft_again, name="draft-again"),
    path("documents/<int:pk>/attach/", recordings.attach, name="attach"),
    path("documents/<int:pk>/timing/", timing.timing, name="timing"),
    path("documents/topics/", topics.topics, name="topics"),
    path("documents/recordings/", recordings.recording_list, name="recordings"),
    path("documents/recordings/recognisers/", recognisers.speech_settings, name="speech-settings"),
    path("documents/recordings/<int:pk>/", recordings.recording_page, name="recording-page"),
    path("documents/recordings/<int:pk>/frame/", recordings.frame, name="video-frame"),
    path("documents/recordings/<int:pk>/sound/", proofreading.sound, name="recording-page-sound"),
    path("documents/recordings/<int:pk>/sound/peaks/", proofreading.peaks, name="recording-page-peaks"),
    path("documents/recordings/<int:pk>/lines/", proofreading.proofread, name="proofread"),
    path("documents/recordings/lines/<int:pk>/", proofreading.check_line, name="check-line"),
    path("documents/recordings/lines/<int:pk>/picture/", proofreading.picture, name="line-picture"),
    path("drafting/", jobs.drafting, name="drafting"),
    path("drafting/estimate/", jobs.estimate_job, name="estimate"),
    path("drafting/offer/<int:pk>/", jobs.offer, name="offer"),
    path("drafting/start/", jobs.start, name="start-job"),
    path("drafting/test/", jobs.test_drafter, name="test-drafter"),
    path("drafting/<int:pk>/", jobs.progress, name="job-progress"),
    path("drafting/<int:pk>/end/", jobs.end, name="job-end"),
    path("drafting/<int:pk>/steer/", jobs.control, name="steer-job"),
    path("drafting/prompt/", prompt.prompt, name="prompt"),
    path("drafting/prompt/trial/<int:pk>/", prompt.trial, name="trial"),
    path("drafting/limits/", costs.limits, name="limits"),
    path("drafting/calls/", costs.calls, name="calls"),
]
