from llm_jobs.models.configuration import LlmSettings, NamedDrafter, NamedRecogniser, Prompt
from llm_jobs.models.jobs import Call, Job, TrialAnswer
from llm_jobs.models.recordings import Cut, Recording, VideoLine
from llm_jobs.models.topics import TopicProposal

__all__ = [
    "Call",
    "Cut",
    "Job",
    "LlmSettings",
    "NamedDrafter",
    "NamedRecogniser",
    "Prompt",
    "Recording",
    "TopicProposal",
    "TrialAnswer",
    "VideoLine",
]
