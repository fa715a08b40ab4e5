import gettext
import re
import shutil
import subprocess
import sys

import pytest

from tests.sites import ROOT

CATALOGUE = "chengwen/locale/zh_Hans/LC_MESSAGES/django"
PLACEHOLDER = re.compile(r"\{\w+[^}]*\}|%\(\w+\)s")


def test_every_string_is_translated_and_the_compiled_catalogue_is_current(tmp_path):
    if not shutil.which("xgettext"):
        pytest.skip("needs GNU gettext")
    for folder in ("chengwen", "corpus", "annotation", "llm_jobs", "evaluation", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    extract = [sys.executable, "-m", "django", "makemessages", "-l", "zh_Hans", "--no-obsolete", "--no-location"]
    subprocess.run([*extract, "--settings=chengwen.settings"], cwd=tmp_path, check=True)
    po = tmp_path / f"{CATALOGUE}.po"
    for state in ("--untranslated", "--only-fuzzy"):
        assert subprocess.run(["msgattrib", state, po], capture_output=True, text=True, check=True).stdout == ""
    subprocess.run(["msgfmt", "-o", tmp_path / "fresh.mo", po], check=True)
    fresh, shipped = (catalogue(path) for path in (tmp_path / "fresh.mo", ROOT / f"{CATALOGUE}.mo"))
    assert fresh == shipped and len(shipped) > 400
    for english, chinese in shipped.items():
        english = english[0] if isinstance(english, tuple) else english
        assert set(PLACEHOLDER.findall(english)) == set(PLACEHOLDER.findall(chinese)), english


def catalogue(path):
    with path.open("rb") as file:
        return {english: chinese for english, chinese in gettext.GNUTranslations(file)._catalog.items() if english}


def test_no_template_has_words_outside_a_translation():
    technical = re.compile(
        r"Chengwen|English|UTC|SHA-256|CSV|Markdown|LaTeX|ms|v|(?:Ctrl|Alt)\+\w*|Enter|Esc|Shift|Space|Delete|F1|[A-Z]"
    )
    for path in (ROOT / "templates").rglob("*.html"):
        text = re.sub(
            r"\{% blocktranslate.*?endblocktranslate %\}|<code>.*?</code>|\{% block width %\}\w+",
            "",
            path.read_text(),
            flags=re.DOTALL,
        )
        text = re.sub(r"\{%.*?%\}|\{\{.*?\}\}|\{#.*?#\}", " ", text)
        shown = " ".join(
            [re.sub(r"<[^>]*>|&\w+;", " ", text), *re.findall(r'(?:placeholder|aria-label|title)="([^"]*)"', text)]
        )
        assert [word for word in re.findall(r"[A-Za-z][\w+-]*", shown) if not technical.fullmatch(word)] == [], path
