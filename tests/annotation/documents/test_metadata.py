import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.documents import metadata
from annotation.sentences import dump
from corpus.base.errors import Refusal
from corpus.models import Document
from corpus.text.history_schema import DocumentMetadata
from tests.files import workbook
from tests.scenes import add_rows, draft, field, interview, load, next_state, srt


@pytest.fixture
def documents(project):
    load(project, {"Wang.srt": srt("你好").encode(), "李.srt": srt("再见").encode()})
    return lambda: [document.about for document in Document.objects.order_by("pk")]


def test_details_load_from_a_table_as_people_fill_it_in(project, documents):
    rows = [["受访者一览"], ["文件名", "来源", "时长", "主题", "年龄", "性别", "地区", "知情同意", "许可", "电话"]]
    rows += [
        ["wang.SRT", "BV1", "13分1秒", "家庭、晚年生活", "82岁", "女", "北方", "是", "CC BY 4.0"],
        ["李", None, "1:00", None, "不详"],
        ["赵", "x"],
    ]
    count, notes = metadata.load(project, "a.xlsx", workbook(表=rows))
    assert documents() == [
        DocumentMetadata("BV1", "", 781, ("家庭", "晚年生活"), 82, "female", "北方", "given", "CC BY 4.0"),
        DocumentMetadata(duration_s=60),
    ]
    assert count == 2 and "line 5" in notes[0] and "电话" in notes[1]
    metadata.load(project, "b.csv", "document;age;时长（分钟）\nWang;;1.5\n".encode("gbk"))
    assert (documents()[0].age, documents()[0].duration_s) == (82, 90)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("document,age\nWang,80\n李,八十多", "Line 3: “八十多” is not an age"),
        ("document,consent\nWang,yes\n李,待定", "Line 3: “待定” is not one of: given, withdrawn"),
        ("document,age\nWang,80\nwang,81", "Line 3: Line 2 gives different details"),
        ("who,what\nWang,80", "needs a “document” column"),
        ("document,age\n赵,80", "No row"),
    ],
)
def test_a_bad_table_stores_nothing(project, documents, text, message):
    with pytest.raises(Refusal, match=message):
        metadata.load(project, "a.csv", text.encode())
    assert documents() == [DocumentMetadata(), DocumentMetadata()]


def test_an_old_tab_cannot_undo_a_withdrawal(project, documents, lead, signed_in):
    client, address = signed_in(lead), f"/projects/talks/documents/{Document.objects.order_by('pk')[0].pk}/"
    shown = field(client.get(address), "shown")
    client.post(address, {"shown": shown, "consent": "withdrawn"})
    client.post(address, {"shown": shown, "consent": "", "age": "82"})
    assert documents()[0] == DocumentMetadata(age=82, consent="withdrawn")
    refused = client.post(address, {"shown": shown, "age": "老", "region": "北方"})
    assert (refused.status_code, field(refused, "region")) == (400, "北方")


def test_a_withdrawn_document_goes_to_no_reviewer_model_or_dump(project, reviewer):
    add_rows(project, interview("a", 2, drafted=False))
    metadata.describe(Document.objects.get(), {"consent": "撤回"})
    assert (draft(project), next_state(project, reviewer), list(dump.rows(project))) == (None, None, [])


def test_the_documents_page_takes_the_table(documents, lead, signed_in):
    table = SimpleUploadedFile("a.csv", b"document,age\nWang,82\n")
    signed_in(lead).post("/projects/talks/documents/details/", {"table": table})
    assert [about.age for about in documents()] == [82, None]
