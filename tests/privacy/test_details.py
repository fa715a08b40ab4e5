"""Consent, context speakers and the list of private names, as a lead sets them."""

import pytest

from annotation.documents import metadata
from annotation.repairing import sentence_repairs
from annotation.reviewing import discussion, exclusions
from corpus.base.errors import Refusal
from corpus.projects import guidelines
from tests.privacy.interviews import FERRY, HOME, MINE, add, document, mark_sensitive, released
from tests.scenes import field, release_of, screen, states, words

PERSONAL_DATA = f"{HOME}/documents/personal-data/"


@pytest.fixture
def described(project):
    add(project, "甲", MINE)

    def describe(header, row):
        notes = metadata.load(project, "说明.csv", f"文件名,年龄,{header}\n甲,82,{row}".encode())[1]
        return document("甲").consent, document("甲").licence, " ".join(notes)

    return describe


@pytest.mark.parametrize(
    "header", ["授权", "是否知情同意", "许可", "Informed consent", "是否授权（是/否）", "知情同意書"]
)
def test_a_yes_or_no_about_consent_is_read_as_consent(described, header):
    assert described(header, "是") == ("given", "", "")
    assert described(header, "否") == ("withdrawn", "", "Consent is withdrawn for: 甲.")


@pytest.mark.parametrize(
    ("header", "cell"),
    [("是否撤回", "是"), ("可否公开", "否"), ("版权", "no"), ("opt out", "Y"), ("状态", "已撤回"), ("备注", "不同意")]
    + [("备注", "已撤回同意"), ("情况", "家属不同意公开")]
    + [
        ("授权", cell)
        for cell in [
            "否。",
            "否（家属反对）",
            "不",
            "无",
            "没有",
            "未获授权",
            "不允许",
            "撤回授权",
            "❌",
            "已拒绝",
            "不愿意",
            "未签",
        ]
    ],
)
def test_one_that_only_might_be_is_refused_by_name(described, header, cell):
    with pytest.raises(Refusal, match=f"Line 2: “{cell}” under “{header}” may be about consent"):
        described(header, cell)
    assert document("甲").age is None


def test_a_licence_stays_a_licence_and_of_two_consents_the_no_holds(described):
    assert described("授权,是否退休", "CC BY 4.0,否") == ("", "CC BY 4.0", "These columns were not used: 是否退休.")
    for licence in ("非商业使用", "未经许可不得转载", "不允许商用", "Non-commercial", "不可撤销的许可"):
        assert described("授权", licence)[:2] == ("", licence)
    assert described("知情同意,授权", "是,否")[0] == "withdrawn"
    assert described("知情同意", "是")[2] == "Consent is no longer withdrawn for: 甲."


def test_context_only_takes_the_speakers_finals_out_and_an_old_tab_does_not_undo_it(project, lead, signed_in):
    add(project, "甲", MINE, 说话人=list("问答问答"))
    client, address = signed_in(lead), f"{HOME}/documents/{document('甲').pk}/"
    shown = field(client.get(address), "shown")
    saved = client.post(address, {"shown": shown, "context_only": "问"}, follow=True)
    assert "now context only, and are not released as records: 2." in words(saved)
    client.post(address, {"shown": shown, "age": "82"})
    assert (document("甲").age, document("甲").context_speakers) == (82, ["问"])
    assert sum(release_of(project).report["records"].values()) == 2
    saved = client.post(address, {"shown": field(client.get(address), "shown")}, follow=True)
    assert "back in the corpus: 2." in words(saved) and {state.status for state in states(project)} == {"final"}


def test_context_only_follows_a_new_speaker_and_outlasts_another_exclusion(project, lead, signed_in):
    add(project, "甲", MINE, 说话人=list("问问答答"))
    marked = mark_sensitive(project, lead)
    signed_in(lead).post(f"{HOME}/documents/{document('甲').pk}/", {"context_only": "问"})
    exclusions.bring_back(project, lead, marked.pk)
    for state, speaker in ((states(project)[0], "答"), (states(project)[2], "问")):
        sentence_repairs.correct_or_split(project, lead, state.pk, state.sentence.spoken_text, speaker)
    assert [state.status for state in states(project)] == ["final", "excluded", "excluded", "final"]


def test_an_old_tab_changes_neither_the_names_nor_the_masking_nor_a_later_decision(project, lead, signed_in):
    add(project, "甲", ["我叫王秀兰。", "我叫张建国。"])
    client = signed_in(lead)
    client.post(PERSONAL_DATA, {"action": "add", "kind": "name", "text": "阿娣\n小毛"})
    client.post(f"{HOME}/drafting/limits/", {"budget": "5", "names": ""})
    client.post(PERSONAL_DATA, {"name:王秀兰": "keep"})
    old_tab = {f"{was}name:{name}": "keep" for was in ("", "was:") for name in ["王秀兰"]}
    client.post(PERSONAL_DATA, {"name:王秀兰": "replace"})
    client.post(PERSONAL_DATA, old_tab | {"name:张建国": "keep", "was:name:张建国": "replace"})
    overtaken = client.post(PERSONAL_DATA, {"name:王秀兰": "keep", "was:name:王秀兰": ""}, follow=True)
    assert "changed since you opened the page, and were not overwritten: 王秀兰." in words(overtaken)
    project.refresh_from_db()
    assert (project.private_names, project.masking) == (["阿娣", "小毛", "王秀兰"], True)
    assert "王秀兰" not in (text := released(project)) and "张建国" in text


def test_comments_the_guideline_topics_and_document_names_are_searched(project, lead, signed_in):
    add(project, "访谈13700003333", FERRY)
    metadata.describe(document("访谈13700003333"), {"topics": "幸福路十二号的变迁"})
    discussion.raise_flag(project, lead, screen(states(project)[0]), "她老伴叫张建国")
    guidelines.revise(project, lead, "有问题写信给 wang@example.com", 0)
    listed = words(signed_in(lead).get(PERSONAL_DATA, {"show": "replaced"}))
    secrets = ["13700003333", "幸福路十二号", "张建国", "wang@example.com"]
    assert all(secret in listed for secret in secrets) and not [one for one in secrets if one in released(project)]


def test_an_address_that_is_added_by_hand_is_counted_and_goes_in_every_spelling(project, lead, signed_in):
    spoken, written = "我们家在和平里七区十二号楼五零二。", "我们家住在和平里7区的12号楼502。"
    add(project, "甲", [spoken], rewrites=[written])
    client = signed_in(lead)
    client.post(PERSONAL_DATA, {"action": "add", "kind": "address", "text": "和平里七区十二号楼\n柳荫街九号"})
    listed = words(client.get(PERSONAL_DATA, {"show": "replaced"}))
    assert (
        "和平里七区十二号楼五零二 address · 1×" in listed and "柳荫街九号 address · 0×" in listed and "#" not in listed
    )
    assert not [part for part in ("和平里", "五零二", "楼502", "]502") if part in released(project)]
