"""Runs an experiment: predicts what is missing, translates, and scores. All that is done is in the database."""

from evaluation.experiments import predicting, scoring, translating
from evaluation.experiments.system_inputs import SystemInputs
from evaluation.metrics.bleurt import load_bleurt
from evaluation.models import Experiment, System
from evaluation.releases import withholding
from llm_jobs.drafters import registry
from llm_jobs.engine.kinds import CarryOn
from llm_jobs.models import Job


def run(job: Job, carry_on: CarryOn) -> None:
    experiment = Experiment.objects.select_related("release").get(job=job)
    design = experiment.design
    withholding.require_not_withheld(experiment.release)
    bleurt = load_bleurt(design["bleurt"])  # before anything is paid for
    guideline = job.project.guidelines.filter(version=design["guideline"]).first()
    prompt = job.project.prompts.get(pk=design["prompt"])
    inputs = SystemInputs(experiment.release, prompt.template, guideline.text if guideline else "", design["seed"])
    for system in experiment.systems.filter(kind=System.Kind.DRAFTER):
        if carry_on() and predicting.unanswered(system).exists():
            predicting.predict(job, system, inputs, carry_on)
    if design["translator"] and carry_on():
        translating.translate(job, experiment, registry.find(design["translator"]), carry_on)
    if carry_on():
        Experiment.objects.filter(pk=experiment.pk).update(results=scoring.results(experiment, bleurt))
