"""Pages call labels, splits and the origins of drafts by their names in the reader's language, not by their codes."""

from annotation.repairing import sentence_repairs
from tests.scenes import add_rows, add_texts, states, words

HOME = "/projects/talks"
CHINESE = {"Accept-Language": "zh-CN"}


def test_an_alert_names_its_label(project, reviewer, signed_in):
    (state,) = add_texts(project, "我来了。")
    client = signed_in(reviewer)
    address = f"{HOME}/review/{state.pk}/inspect/"
    unchanged = {"written_text": "我来了。", "label": "4"}
    label = project.scheme.by_code["4"]
    assert f"The label “{label.name_en}” is selected" in words(client.post(address, unchanged))
    assert f"已选“{label.name_zh}”标签" in words(client.post(address, unchanged, headers=CHINESE))


def test_imported_and_repaired_drafts_say_where_they_came_from(project, lead, signed_in):
    (state,) = add_rows(project, [{"spoken_text": "嗯我来了", "written_text": "我来了"}])
    client = signed_in(lead)
    assert "草稿来源：文件导入" in words(client.get(f"{HOME}/review/", headers=CHINESE))
    sentence_repairs.correct_or_split(project, lead, state.pk, "嗯我们来了", "")
    (repaired,) = states(project)
    assert "草稿来源：转写稿修正" in words(client.get(f"{HOME}/review/{repaired.pk}/", headers=CHINESE))
    sentences = client.get(f"{HOME}/sentences/", headers=CHINESE)
    assert '<option value="repair">转写稿修正</option>' in sentences.text


def test_documents_name_their_split(project, lead, signed_in):
    add_rows(project, [{"spoken_text": "我来了", "split": "test"}])
    assert "<td>测试集</td>" in signed_in(lead).get(f"{HOME}/documents/", headers=CHINESE).text
