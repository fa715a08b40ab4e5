import inspect
import os
import shutil
import subprocess
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest
from django.db import connection
from django.test import Client
from django.utils import translation
from hypothesis import settings as hypothesis_settings

from benchmarks.servers import Redis, new_database
from benchmarks.synthetic_video import burn
from chengwen import process
from corpus.models import Role
from corpus.projects.projects import create_project
from corpus.text import schemes
from llm_jobs.engine import execution
from tests import scenes
from tests.films import CUES, LOOK
from tests.migrated import MigratedDatabases
from tests.scripted_llm import ScriptedLLM
from tests.sites import Site

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
hypothesis_settings.load_profile("seeded")

process.collect_garbage_less_often()  # as every entry point does

pytest_plugins = ["tests.recordings"]

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skipped test fails under CI. {report.longrepr}"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that TEST_DATABASE_URL changes. The others use no database, or always the same one."""
    for item in items:
        fixtures = set(item.fixturenames)
        chooses_fixtures = "request" in inspect.signature(item.function).parameters
        in_process = item.get_closest_marker("django_db") or fixtures & {"db", "transactional_db"}
        if in_process or chooses_fixtures or ("site" in fixtures and "celery_site" not in fixtures):
            item.add_marker("either_database")


@pytest.fixture
def shared():
    """Real transcripts, whose licences keep them out of this repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real transcripts in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    """A short video with `CUES` burned in, beside a logo, a watermark and a name caption."""
    if not shutil.which("fc-list") or "Noto Sans CJK" not in subprocess.check_output("fc-list", text=True):
        pytest.skip("needs fontconfig and the Noto CJK fonts")
    burn(path := tmp_path_factory.mktemp("film") / "访谈.mp4", CUES, LOOK)
    return path


@pytest.fixture(autouse=True)
def _own_folders(settings, tmp_path):
    settings.RELEASES_DIR = tmp_path / "releases"
    settings.MODELS_DIR = tmp_path / "models"
    settings.MEDIA_DIR = tmp_path / "media"
    settings.KEYS_DIR = tmp_path / "keys"
    settings.ADDRESS_FILE = tmp_path / "address"


@pytest.fixture(autouse=True)
def _no_lease_thread_in_a_transaction(monkeypatch):
    """Another thread cannot see a job that the test has not committed, and after a second would take it as cancelled.
    Tests of the lease use `transactional_db` or a `site`."""
    repeating = execution.repeating
    monkeypatch.setattr(
        execution, "repeating", lambda action: nullcontext() if connection.in_atomic_block else repeating(action)
    )


@pytest.fixture
def project(db):
    """One review for each sentence; tests of overlap set their own."""
    made = create_project("talks", schemes.shipped("coas2w"))
    scenes.set_process(made, overlap=0)
    return made


@pytest.fixture
def span_project(db):
    return create_project("spans", schemes.shipped("cs2w"))


@pytest.fixture
def reviewer(project):
    return scenes.person("rui", project, Role.REVIEWER)


@pytest.fixture
def colleague(project):
    return scenes.person("kai", project, Role.REVIEWER)


@pytest.fixture
def senior(project):
    return scenes.person("sen", project, Role.SENIOR)


@pytest.fixture
def lead(project):
    return scenes.person("lea", project, Role.LEAD)


@pytest.fixture
def admin(project):
    return scenes.person("ada", project, Role.ADMIN)


@pytest.fixture
def signed_in():
    def sign_in(user):
        client = Client(HTTP_HOST="127.0.0.1")
        client.force_login(user)
        return client

    return sign_in


@pytest.fixture
def llm(settings, monkeypatch):
    """A scripted endpoint on loopback, set up as the `llm` drafter."""
    monkeypatch.setattr("llm_jobs.llm.pacing.FIRST_DELAY", 0.01)
    with ScriptedLLM() as server:
        settings.LLM = {"base_url": server.url, "api_key": "sk-test", "model": "scripted", "timeout": 5}
        yield server


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    with MigratedDatabases(tmp_path_factory.mktemp("migrated")) as databases:
        yield databases


@pytest.fixture
def site(request, tmp_path, migrated):
    """An installation of its own, driven through the real command. Its database has its tables already, unless the
    test is marked `first_start`."""
    first_start = request.node.get_closest_marker("first_start")
    with Site(tmp_path / "home") as installation, ExitStack() as stack:
        if server := os.environ.get("TEST_DATABASE_URL"):
            database = new_database(server) if first_start else migrated.new_database(server)
            installation.env["DATABASE_URL"] = stack.enter_context(database)
        elif not first_start:
            migrated.copy_into(installation.home)
        yield installation


@pytest.fixture
def sqlite_site(tmp_path):
    """A new installation that TEST_DATABASE_URL does not change. The demo needs no other: it always uses SQLite, so
    on PostgreSQL its tests would be exact repeats. test_serve.py checks that it ignores DATABASE_URL."""
    with Site(tmp_path / "home") as installation:
        yield installation


@pytest.fixture
def demo_site(sqlite_site, migrated):
    """An installation whose demo has been started once."""
    migrated.copy_demo_into(sqlite_site.home)
    return sqlite_site


@pytest.fixture
def postgres_server():
    if not (server := os.environ.get("TEST_POSTGRES_URL")):
        pytest.skip("set TEST_POSTGRES_URL to a PostgreSQL server where tests may create databases")
    return server


@pytest.fixture
def postgres(postgres_server):
    """The address of an empty PostgreSQL database."""
    with new_database(postgres_server) as url:
        yield url


@pytest.fixture(autouse=True)
def _english_again():
    """A request in Chinese leaves its language active in the thread."""
    yield
    translation.deactivate()


@pytest.fixture
def redis():
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server on PATH")
    with Redis() as server:
        yield server


@pytest.fixture
def celery_site(site, migrated, postgres_server, redis):
    with migrated.new_database(postgres_server) as url:
        site.env |= {"DATABASE_URL": url, "CELERY_BROKER_URL": redis.url}
        yield site
