from llm_jobs.models.jobs import Call, Job, TrialAnswer
from llm_jobs.models.setups import NamedDrafter, Policy, Prompt

__all__ = ["Call", "Job", "NamedDrafter", "Policy", "Prompt", "TrialAnswer"]
