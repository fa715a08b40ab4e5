import ast
import gettext
import re
import shutil
import subprocess
import sys
from string import Formatter

import pytest

from tests.sites import ROOT

PACKAGES = ("chengwen", "corpus", "annotation", "llm_jobs", "evaluation")
CATALOGUE = "chengwen/locale/zh_Hans/LC_MESSAGES/django"
PLACEHOLDER = re.compile(r"\{\w+[^}]*\}|%\(\w+\)s")


def test_every_string_is_translated_and_the_compiled_catalogue_is_current(tmp_path):
    if not shutil.which("xgettext"):
        pytest.skip("needs GNU gettext")
    for folder in (*PACKAGES, "templates"):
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


def translation_calls():
    for package in PACKAGES:
        for path in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "_":
                    yield f"{path.relative_to(ROOT)}:{node.lineno}", node


def keywords_match_placeholders(call):
    """False too if the source does not show the string or the keywords, as with a variable or `**values`."""
    if len(call.args) != 1 or not isinstance(call.args[0], ast.Constant):
        return False
    fields = [
        field for _text, field, _format, _conversion in Formatter().parse(call.args[0].value) if field is not None
    ]
    placeholders = {re.match(r"\w*", field)[0] for field in fields}  # {a.b} and {a[0]} take the keyword a
    return placeholders == {keyword.arg for keyword in call.keywords}


def test_every_translation_call_passes_exactly_the_keywords_of_its_placeholders():
    calls = list(translation_calls())
    assert len(calls) > 400
    assert [place for place, call in calls if not keywords_match_placeholders(call)] == []


@pytest.mark.parametrize(
    "source", ['_("{n} left")', '_("{n} left", count=1)', '_("None left", n=1)', '_("{} left")', '_(f"{n} left")']
)
def test_a_mismatch_of_keywords_and_placeholders_is_noticed(source):
    assert not keywords_match_placeholders(ast.parse(source, mode="eval").body)


def test_no_template_has_words_outside_a_translation():
    technical = re.compile(
        r"Chengwen|English|UTC|SHA-256|CSV|Markdown|LaTeX|ms|v"
        r"|(?:Ctrl|Control|Alt|Shift)\+[\w+]*|Enter|Esc|Shift|Space|Delete|Backspace|Tab|Home|End|F1|[A-Z]"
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
