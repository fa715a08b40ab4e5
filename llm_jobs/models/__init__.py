from llm_jobs.models.configuration import LlmSettings, NamedDrafter, Prompt
from llm_jobs.models.jobs import Call, Job, TrialAnswer
from llm_jobs.models.videos import Video, VideoLine

__all__ = ["Call", "Job", "LlmSettings", "NamedDrafter", "Prompt", "TrialAnswer", "Video", "VideoLine"]
