import subprocess
import sys

import pytest

from tests.sites import ROOT

ENTRY_POINTS = {
    "command": "from chengwen import cli; sys.argv[1:] = ['project', 'list']; cli.main()",
    "wsgi": "import chengwen.wsgi",
    "celery": "import chengwen.celery; from celery.signals import worker_init; worker_init.send(None)",
    "manage.py": f"sys.argv[1:] = ['version']; runpy.run_path({str(ROOT / 'manage.py')!r}, run_name='__main__')",
}


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_each_entry_point_tunes_the_collector_and_removes_the_variables_meant_for_openai(site, entry_point):
    site.run("project", "list")
    (site.home / ".env").write_text("OPENAI_PROJECT_ID=from-the-file\n")
    report = "print(gc.get_threshold()[0], [name for name in os.environ if name.startswith('OPENAI_')], flush=True)"
    script = f"import gc, os, runpy, sys; {ENTRY_POINTS[entry_point]}; {report}; os._exit(0)"
    env = {name: value for name, value in site.env.items() if not name.startswith("OPENAI_")}
    output = subprocess.check_output([sys.executable, "-c", script], env=env | {"OPENAI_ORG_ID": "private"}, text=True)
    assert output.splitlines()[-1] == "20000 []"
