import subprocess
import sys

from corpus.base import child_processes

WITH_A_CHILD_THAT_READS = """
import subprocess, sys
from chengwen.server import job_runner

messages = job_runner.take_standard_input()
subprocess.run([sys.executable, "-c", "print(open(0).read().split())"])
print(sys.stdin.read().split(), [int(line) for line in messages])
"""


def test_no_library_or_child_process_shares_the_pipe_from_the_server():
    command = [sys.executable, "-c", WITH_A_CHILD_THAT_READS]
    output = subprocess.check_output(command, input="1\n2\n", text=True, env=child_processes.environment())
    assert output.splitlines() == ["[]", "[] [1, 2]"]
