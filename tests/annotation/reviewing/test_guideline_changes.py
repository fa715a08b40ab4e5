"""People see what has changed in the guideline since they last read it."""

from hypothesis import given
from hypothesis import strategies as st

from annotation.models import Bookmark
from annotation.reviewing import examples, exclusions, gold
from annotation.reviewing.explanations import Explanation
from annotation.text import line_changes
from annotation.text.line_changes import LineChange
from corpus.projects import guidelines
from tests.scenes import add_rows, field, fresh, interview, review, words

HOME = "/projects/talks/"
NOTICE = "The guideline has changed"


def revise(project, lead, text):
    guidelines.revise(project, lead, text, guidelines.version(project))


def test_a_change_shows_at_home_and_in_the_editor_until_it_is_read(project, reviewer, lead, signed_in):
    add_rows(project, interview("a", 1))
    revise(project, lead, "# 语气词\n- 删去句首的“嗯”。\n- 方言照录。")
    client = signed_in(reviewer)
    assert NOTICE not in words(client.get(HOME))  # nothing has changed for a newcomer
    revise(project, lead, "# 语气词\n- 删去句首的“嗯”和“啊”。")
    revise(project, lead, "# 语气词\n- 删去句首的“嗯”和“啊”。\n\n<b>数字</b>用汉字。")
    home = client.get(HOME)
    assert "v1 → v3" in words(home) and "<ins>和“啊”</ins>" in home.text and "<del>方言照录。</del>" in home.text
    assert "&lt;b&gt;数字" in home.text and "<unread-guideline" in client.get(f"{HOME}review/").text
    assert "<unread-guideline" not in signed_in(lead).get(f"{HOME}review/").text

    client.post(f"{HOME}guideline/read/", {"version": 2})  # from a tab that had not seen the third
    client.post(f"{HOME}guideline/read/", {"version": 1})
    client.get(f"{HOME}guideline/?version=1")
    dialog = words(client.get(f"{HOME}guideline/", headers={"HX-Request": "true"}))
    assert "What has changed v2 → v3" in dialog and "方言照录" not in dialog
    assert NOTICE not in words(client.get(HOME)) and "<unread-guideline" not in client.get(f"{HOME}review/").text
    assert "deleted 方言照录。" in words(client.get(f"{HOME}guideline/?version=2&since=1"))

    client.post(f"{HOME}guideline/read/", {"version": 99})
    revise(project, lead, "全新的规范。")
    assert "v3 → v4" in words(client.get(HOME))


def test_someone_from_before_bookmarks_knows_the_version_of_their_last_work(project, reviewer, lead, signed_in):
    add_rows(project, interview("a", 2))
    revise(project, lead, "第一条。")
    client = signed_in(reviewer)
    client.post(f"{HOME}review/save/", {"ticket": field(client.get(f"{HOME}review/"), "ticket"), "written_text": "好"})
    Bookmark.objects.all().delete()
    revise(project, lead, "第一条。\n另外一款")
    assert "v1 → v2" in words(client.get(HOME))


def test_changes_show_neither_gold_nor_withheld_text(project, reviewer, senior, lead, signed_in):
    chosen, secret = add_rows(
        project, [*interview("a", 1), {"document": "b", "spoken_text": "他当年偷偷藏起了那笔钱。"}]
    )
    revise(project, lead, "第一条。\n例：他当年偷偷藏起了那笔钱")
    client = signed_in(reviewer)
    client.get(HOME)
    review(project, senior, chosen, "金标准的写法。", 4)
    gold.choose(project, senior, chosen.pk, Explanation(""))
    examples.add(project, senior, fresh(chosen), Explanation(""))
    assert NOTICE not in words(client.get(HOME))

    exclusions.exclude(project, senior, secret.pk, "sensitive")
    revise(project, lead, "第一条。")
    for page in ("", "guideline/?since=0", "guideline/?since=1", "guideline/?since=2", "guideline/?version=2&since=1"):
        text = words(client.get(HOME + page))
        assert "金标准的写法" not in text and "偷偷藏起" not in text, page
    assert "金标准的写法" in words(signed_in(senior).get(f"{HOME}guideline/?since=2"))


def test_a_revised_line_is_paired_with_its_original_under_its_heading():
    old = "## 标点\n- 句末用句号。\n- 引语加引号。"
    new = "## 标点\n\n- 新添的一条\n  * 句末一律用**句号**。\n* 引语加引号。"
    assert line_changes.between(old, new) == [
        LineChange("", "新添的一条", "标点"),
        LineChange("句末用句号。", "句末一律用句号。", "标点"),
    ]


@given(*[st.lists(st.text("甲乙丙", min_size=1, max_size=4), max_size=6)] * 2)
def test_every_line_that_came_or_went_is_among_the_changes(old, new):
    changes = line_changes.between("\n".join(old), "\n".join(new))
    assert set(new) - set(old) <= {change.new for change in changes} <= {*new, ""}
    assert set(old) - set(new) <= {change.old for change in changes} <= {*old, ""}
