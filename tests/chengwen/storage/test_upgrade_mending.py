"""What storage format 1 grouped wrongly, or let out, is mended by the upgrade."""

import json
from collections import defaultdict

import pytest

from tests import format1
from tests.format1 import EXPECTED
from tests.sites import Site, Visitor

FILES = EXPECTED["groups"]["texts_by_file"]


@pytest.fixture(params=["data folder", "backup to PostgreSQL"])
def upgraded(request, tmp_path):
    """The backup comes without its secret key, as backups do."""
    with Site(tmp_path / "home") as site:
        if request.param == "data folder":
            format1.unpack_home(site.home)
        else:
            site.env["DATABASE_URL"] = request.getfixturevalue("postgres")
            site.run("restore", format1.BACKUP)
        yield site


def test_documents_are_separated_linked_and_withheld_as_an_import_now_would(upgraded, tmp_path):
    said, finals = defaultdict(list), 0
    for row in upgraded.dump("groups"):
        said[row["document"]].append(row["spoken_text"].replace("全部是人", "全都是人"))  # as before its repair
        assert row["position"] == len(said[row["document"]]) or row["document"].startswith("乙")
        finals += bool(row["final"])
    pairs = {
        "1": ("上海", "西安"),
        "2": ("上海", "西安"),
        "3": ("成都", "武汉"),
        "5": ("南京", "杭州"),
        "7": ("苏州", "兰州"),
    }
    for name, cities in pairs.items():
        assert sorted([said[name], said[f"{name} (2)"]]) == sorted(FILES[f"{city}.csv"][name] for city in cities)
    assert sorted(said["9"]) == sorted(FILES["林场上.csv"]["9"] + FILES["林场下.csv"]["9"])
    assert finals == sum(bool(row["final"]) for row in EXPECTED["groups"]["dump"])
    assert not {"甲", "甲 (2)", "丙"} & set(said)
    assert len(said["乙"]) == len(said["乙 (2)"]) == len(FILES["乙.csv"]["乙"]) - 1

    def would_erase(name):
        return upgraded.run("erase", "groups", name, ok=False).stderr

    assert "7 (2)" not in would_erase("7") and "11 (2)" in would_erase("11") and "release 1.0" in would_erase("1 (2)")

    # Work goes on in both halves of a document that was parted.
    token = upgraded.run("user", "token", "sample-kai").stdout.strip()
    upgraded.serve()
    headers, api = (
        {"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
        f"{upgraded.url}/api/projects/groups",
    )
    upgraded.query("update annotation_slot set expires_at = null, holder_id = null returning id")
    while (offered := Visitor().get(f"{api}/next/", b"{}", headers)).status == 200:
        sentence = json.loads(offered.text)
        review = json.dumps(sentence["answer"] | {"ticket": sentence["ticket"]}).encode()
        assert Visitor().get(f"{api}/reviews/", review, headers).status == 204
    assert {row["status"] for row in upgraded.dump("groups")} == {"final"}


def test_examples_refer_to_their_sentences_and_published_pseudonyms_stay(upgraded, tmp_path):
    upgraded.run("export", "talks", "--out", tmp_path / "out", "--name", "again", "--format", "full,chat")
    old, new = (path.read_text("utf-8") for path in (format1.full_file("talks"), tmp_path / "out" / "full.jsonl"))
    published = [name for name in EXPECTED["talks"]["pseudonyms"].values() if name in old]
    assert len(published) >= 3 and [new.count(name) for name in published] == [old.count(name) for name in published]
    texts = [text for (text,) in upgraded.query("select text from corpus_guideline order by version")]
    assert [text.count("[[example ") for text in texts] == [0, 1, 2, 2] and "→" not in texts[-1]
