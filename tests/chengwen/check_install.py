"""Installs the product as a user would, and does the whole job outside the checkout. `make wheel-check` runs it."""

import html
import json
import re
import subprocess
import sys

import pytest

from tests.scenes import srt
from tests.sites import ROOT, Site, Visitor


@pytest.fixture(params=["wheel", "git"])
def installed(request, tmp_path):
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT], check=True)
        (source,) = (tmp_path / "dist").glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", source], check=True)
    with Site(tmp_path / "home", [str(tmp_path / "venv/bin/chengwen")]) as site:
        yield site


def test_an_installed_copy_does_the_whole_job(installed, tmp_path):
    site = installed
    site.run("project", "create", "p")
    site.add_user("ada", "--admin")
    site.load("p", "a.srt", srt("嗯我我来了").encode())
    site.run("draft", "p")
    site.serve()
    visitor = Visitor()
    assert visitor.sign_in(site.url, "ada")
    page = visitor.get(f"{site.url}/projects/p/review/").text
    assets = re.findall(r'"(/static/[^"]*)"', page)
    assert len(assets) >= 5 and all(Visitor().get(site.url + asset).status == 200 for asset in assets)
    ticket = html.unescape(re.search(r'name="ticket" value="([^"]*)"', page)[1])
    visitor.post(f"{site.url}/projects/p/review/save/", ticket=ticket, written_text="我来了。", label=4)
    site.run("export", "p", "--out", tmp_path / "out")
    (record,) = json.loads((tmp_path / "out/train.json").read_bytes())
    assert (record["written_text"], record["error_type"]) == ("我来了。", [4])
    assert "模型编写" in Visitor().get(site.serve(command="demo")).text
