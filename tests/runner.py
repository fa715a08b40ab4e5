import subprocess
import sys


class PytestRunner:
    """Lets `manage.py test` run the suite, in a process of its own so that it gets the test settings."""

    def __init__(self, **options):
        pass

    def run_tests(self, labels, **options):
        return subprocess.call([sys.executable, "-m", "pytest", "--ds=tests.settings", *labels])
