from llm_jobs.models.jobs import Call, Job, TrialAnswer
from llm_jobs.models.setups import NamedDrafter, Policy, Prompt
from llm_jobs.models.videos import Video, VideoLine

__all__ = ["Call", "Job", "NamedDrafter", "Policy", "Prompt", "TrialAnswer", "Video", "VideoLine"]
