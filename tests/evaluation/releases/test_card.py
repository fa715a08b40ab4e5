import re

import pytest
from django.utils import translation

from annotation.documents import metadata
from annotation.sentences import label_changes
from corpus.models import Document, Project
from evaluation.erasure import erasing
from evaluation.releases import withholding
from tests.scenes import add_rows, interview, release_of

SECRET = "那年冬天我把粮票藏在灶台底下"


def cards(release):
    return [(release.folder / name).read_text("utf-8") for name in ("README.md", "README.zh.md")]


def test_both_cards_give_the_split_as_it_came_out_in_any_makers_language(project):
    add_rows(project, interview("甲", 7) + interview("乙", 6) + interview("丙", 3), as_final=True)
    with translation.override("zh-hans"):
        release = release_of(project)
    english, chinese = cards(release)
    assert "Asked for: 8:2 by document" in english and "设定的比例为 8:2，按文档划分" in chinese
    assert "| train | 80.00% | 13 | 81.25% | 2 | 66.67% |\n| test | 20.00% | 3 | 18.75% | 1 | 33.33% |" in english
    assert "| 测试集 | 20.00% | 3 | 18.75% | 1 | 33.33% |\n| 合计 | – | 16 | – | 3 | – |" in chinese
    prose = re.sub("`.*?`|（.*?）", "", chinese)
    assert not re.search("[a-z]{2,} [a-z]{2,}", prose) and "成分缺失" in prose
    assert "  README.zh.md\n" in (release.folder / "SHA256SUMS").read_text()
    assert release_of(project) == release


def test_a_divided_document_counts_in_each_split(project):
    add_rows(project, interview("甲", 60), as_final=True)
    english, _chinese = cards(release_of(project))
    assert english.count("| 1 | 100.00% |\n") >= 2 and "| Total | – | 56 | – | 1 | – |" in english
    assert "counts in each of them" in english


def test_imported_splits_were_asked_for_by_no_ratio(project):
    add_rows(project, [row | {"split": "test"} for row in interview("甲", 3)], as_final=True)
    english, _chinese = cards(release_of(project))
    assert "Asked for" not in english and "| test | – | 3 | 100.00% | 1 | 100.00% |" in english


@pytest.fixture
def quoting_in_chinese(project):
    """A release that holds none of the document, and quotes it in the Chinese card alone."""
    add_rows(project, [{"document": "密", "text": f"嗯{SECRET}。"}])
    add_rows(project, interview("甲", 3), as_final=True)
    label = project.scheme.by_code["4"]
    fields = {name: getattr(label, name) for name in label_changes.FIELDS}
    label_changes.save(project, label.id, fields | {"definition_zh": f"如“{SECRET}”"})
    release = release_of(Project.objects.get())
    assert [SECRET in card for card in cards(release)] == [False, True]
    return release


def test_a_quotation_in_the_chinese_card_withholds_the_release(quoting_in_chinese):
    metadata.describe(Document.objects.get(name="密"), {"consent": "withdrawn"})
    assert "withheld" in withholding.reason(quoting_in_chinese)
    assert SECRET not in "".join(cards(release_of(Project.objects.get())))


def test_a_quotation_in_the_chinese_card_is_erased(quoting_in_chinese, admin):
    assert erasing.erase(Document.objects.get(name="密"), admin).releases == ["v1"]
    assert not quoting_in_chinese.folder.exists()
