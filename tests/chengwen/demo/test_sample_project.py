import re
from datetime import timedelta

from django.apps import apps
from django.db.models import DateTimeField, F, Max, Min
from django.utils import timezone

from annotation.models import Annotation, Comment, Flag, Gold, Kind, SentenceState, Status
from annotation.reviewing import adjudication, discussion, queue
from chengwen.demo import accounts, sample_project
from corpus.accounts.users import CAN_SIGN_IN
from corpus.models import Document, Project, Role, User
from evaluation.agreement import measures, ratings
from evaluation.models import Experiment, Training
from llm_jobs.models import Call, Job


def test_the_sample_project(db):
    """One test, since making it takes seconds."""
    project = sample_project.prepare()
    check_times(project)
    check_that_all_is_marked(project)
    check_the_work_done(project)
    check_the_work_left(project)

    Project.objects.update(name="renamed")
    count = Annotation.unfiltered.count()
    assert sample_project.prepare() == project
    assert Annotation.unfiltered.count() == count and project.releases.get().folder.exists()


def test_an_earlier_demos_project_stays_as_it_is_and_gains_a_lead(project):
    earlier_admin = accounts.create(project, "sample-admin", Role.ADMIN)
    assert sample_project.prepare() == project and not Document.objects.exists()
    admin, lead, *_others = accounts.sample_accounts(project)
    assert admin == earlier_admin and lead.memberships.get().role == Role.LEAD


def check_times(project):
    now = timezone.now()
    assert abs(User().date_joined - now) < timedelta(minutes=1)
    for model in apps.get_models():
        for field in model._meta.fields:
            if isinstance(field, DateTimeField):
                first, last = model._base_manager.aggregate(Min(field.name), Max(field.name)).values()
                assert first is None or project.created_at <= first <= last < now, field
    assert timedelta(days=13) < now - project.created_at < timedelta(days=15)
    times = list(Annotation.unfiltered.order_by("pk").values_list("created_at", flat=True))
    assert times == sorted(times) and len({time.date() for time in times}) >= 12
    assert not Flag.objects.filter(closed_at__lt=F("created_at")).exists()
    release = project.releases.get()
    assert f"{release.created_at:%Y-%m-%d}" in (release.folder / "README.md").read_text("utf-8")
    assert SentenceState.unfiltered.filter(final__created_at__gt=release.created_at).count() > 10


def check_that_all_is_marked(project):
    assert all(re.match("sample-|simulated-", user.username) for user in User.objects.all())
    assert all("模型编写" in name for name in Document.objects.values_list("name", flat=True))
    reasons = Annotation.unfiltered.exclude(reason="").values_list("reason", flat=True)
    remarks = [*reasons, *Comment.unfiltered.values_list("text", flat=True)]
    assert len(remarks) > 20 and all(text.startswith("（模拟）") for text in remarks)
    card = (project.releases.get().folder / "README.md").read_text("utf-8")
    assert "model-written interviews, simulated reviewers" in card
    assert not Call.objects.exists()


def check_the_work_done(project):
    assert set(Job.objects.values_list("state", flat=True)) == {Job.State.DONE}
    assert any(Training.objects.get().folder.iterdir())
    experiment = Experiment.objects.get()
    assert experiment.results and {"rules", "sample-tagger"} < {system.name for system in experiment.systems.all()}
    assert 0.6 < measures.headline(ratings.items_of(project), project.scheme)["labels"]["alpha"] < 0.9
    assert Gold.objects.count() == 5 and Annotation.unfiltered.filter(kind=Kind.PRACTICE).exists()


def check_the_work_left(project):
    admin, lead, senior, reviewer = accounts.sample_accounts(project)
    tasks = [queue.next_task(project, user) for user in (reviewer, admin, lead)]
    assert [task.state.sentence.document.name[:2] for task in tasks] == ["邮路", "纱厂", "夜班"]
    assert not any(task.spot_check or task.state.blind or task.state.draft is None for task in tasks)
    assert not User.objects.exclude(CAN_SIGN_IN).exclude(pk=admin.pk).exists()
    disputes = adjudication.disputes(project, senior)
    assert disputes.count() >= 5 and disputes[0].sentence.spoken_text.startswith("七九年")
    assert discussion.open_flags(project, lead).filter(status=Status.FLAGGED).count() == 2
