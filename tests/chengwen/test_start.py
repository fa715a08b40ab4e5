"""What a process loads as it starts. A library that is slow to load, or large, is imported where it is first needed."""

import subprocess
import sys

import pytest

HEAVY = {
    *("av", "celery", "chardet", "docx", "httpx2", "numpy", "onnxruntime", "openai", "openpyxl", "pycrfsuite"),
    *("pypinyin", "rich", "rjieba", "sacrebleu", "torch", "transformers"),
}
# The server needs these, and a command that only lists does not.
OF_THE_SERVER = {"rest_framework", "waitress", "chengwen.urls", "annotation.gate", "corpus.formats", "corpus.pii"}


def modules_after(site, code):
    script = f"import os, sys; {code}; print(*sys.modules, flush=True); os._exit(0)"
    output = subprocess.check_output([sys.executable, "-c", script], env=site.env, text=True)
    return set(output.splitlines()[-1].split())


def command(*arguments):
    return f"from chengwen import cli; sys.argv[1:] = {list(arguments)}; cli.main()"


@pytest.mark.parametrize("name", ["project", "user"])
def test_a_plain_command_loads_no_heavy_library(site, name):
    loaded = modules_after(site, command(name, "list"))
    assert "corpus.models" in loaded
    assert not loaded & (HEAVY | OF_THE_SERVER)


def test_the_server_starts_without_a_heavy_library(site):
    loaded = modules_after(site, "import chengwen.wsgi, chengwen.management.commands.serve")
    assert loaded >= OF_THE_SERVER
    # The REST framework imports requests where that is installed, and requests imports chardet.
    assert loaded & HEAVY <= {"chardet"}


def test_the_list_of_commands_loads_none_of_them(site):
    loaded = modules_after(site, command("--help"))
    assert "chengwen.cli" in loaded
    assert not loaded & (HEAVY | {"chengwen.settings", "corpus.models"})


def test_a_commands_help_has_its_summary(site):
    summary = "Create, list, rename or archive projects."
    assert summary in site.run("--help").stdout
    assert summary in site.run("project", "--help").stdout
