"""The sample's release, tagger and experiment. They are really made, by the same jobs as any other."""

from chengwen.demo.clock import Clock
from corpus.base.errors import Refusal
from corpus.models import Project, User
from evaluation.experiments import planning
from evaluation.experiments.designs import Design
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.publishing import ReleaseRequest, make_release
from evaluation.training import training_job
from evaluation.training.task import TAGGER
from llm_jobs.drafting import drafting_job
from llm_jobs.engine import execution, jobs
from llm_jobs.models import Job

RELEASE_NAME = "v1-simulated"
TAGGER_NAME = "sample-tagger"


def publish_and_evaluate(project: Project, admin: User, clock: Clock) -> None:
    clock.wait(1800)
    options = ReleaseOptions(formats=("coas2w", "csv"), hide_peers=True)
    release = make_release(project, admin, ReleaseRequest(options, name=RELEASE_NAME, ratio="7:3"))
    clock.wait(600)
    _run(training_job.start(project, admin, TAGGER_NAME, TAGGER, base="").job)
    clock.wait(300)
    plan = planning.plan(release, Design(drafters=("rules", TAGGER_NAME)))
    _run(planning.start(plan, admin, concurrency=1).job)
    clock.wait(600)
    if job := jobs.start(jobs.plan(project, drafting_job.KIND, drafter="rules", started_by=admin)):  # the subtitles
        _run(job)


def _run(job: Job) -> None:
    execution.take(job.pk)
    job.refresh_from_db()
    if job.state != Job.State.DONE:
        raise Refusal(f"The sample project could not be made. {job.reason}")
