"""Which recogniser made a text, whether it is proofread, and the error rates that follow."""

import json
from dataclasses import replace

import pytest
from django.core.management import call_command

from annotation.documents import metadata
from annotation.repairing import repairs
from annotation.repairing.changes import Change, as_edited
from annotation.reviewing import exclusions
from corpus.accounts import tokens
from corpus.models import Document
from corpus.projects.projects import create_project
from evaluation.dashboards.corpus_figures import STATISTICS
from evaluation.dashboards.figures import AGREEMENT
from evaluation.erasure import erasing
from evaluation.releases.contents import ReleaseOptions
from evaluation.study import overall_statistics, populations
from evaluation.study.population import Choice
from tests.privacy.interviews import FERRY, MINE, set_consent
from tests.scenes import draft, field, jsonl, load, release_of, review, srt, states, words


def tables_of(project):
    return overall_statistics.of(populations.choose(project)).of_recognisers


def add(project, name, *cues, recogniser="tiny", proofread=True):
    load(project, {f"{name}.srt": srt(*cues).encode()})
    Document.objects.filter(name=name).update(recogniser=recogniser, proofread=proofread)
    return Document.objects.get(name=name)


def correct(project, user, old_text, *new_texts):
    old = next(state.sentence for state in states(project) if state.sentence.spoken_text == old_text)
    new = tuple(replace(as_edited(old), text=text) for text in new_texts)
    repairs.apply(project, user, old.document, [Change((old.pk,), new)])


def figures(project):
    return {table.key: table.shown for table in tables_of(project)}


# 甲 has 6 + 7 + 7 = 20 characters once corrected: 1 is misheard, 2 are missed, and 4 are invented. 乙 has 5, all right.
RATES = [["small", "1", "0", "–", "–", "–", "–", "–"], ["tiny", "3", "2", "25", "1", "2", "4", "28.00%"]]
SO_FAR = [["small", "1", "5", "0", "0", "0", "0.00%"], ["tiny", "1", "8", "1", "0", "0", "12.50%"]]


@pytest.fixture
def corrected(project, lead):
    add(project, "甲", "我千了一辈子。", "地里种稻子。", "後來做ＣＴ檢查。", "谢谢观看。")
    correct(project, lead, "我千了一辈子。", "我干了一辈子。")
    correct(project, lead, "地里种稻子。", "那个，地里种稻子。")
    correct(project, lead, "後來做ＣＴ檢查。", "后来，", "做 ct 检查！")
    correct(project, lead, "谢谢观看。")
    add(project, "乙", "河上有条船。")
    add(project, "丙", "冬天这里常常下学。", proofread=False)
    correct(project, lead, "冬天这里常常下学。", "冬天这里常常下雪。")
    add(project, "丁", "夜里刮大风。", recogniser="small", proofread=False)
    add(project, "戊", "这是人打的字。", recogniser="")


def test_the_rate_counts_proofread_documents_and_the_others_give_a_lower_bound(project, corrected, senior):
    assert figures(project) == {"recognisers": RATES, "corrections": SO_FAR}
    for state, reason in zip(states(project), ["sensitive", "filler"], strict=False):
        exclusions.exclude(project, senior, state.pk, reason)
    assert figures(project) == {"recognisers": RATES, "corrections": SO_FAR}
    for name in "甲丙丁":
        set_consent(name)
    assert figures(project) == {"recognisers": [["tiny", "1", "1", "5", "0", "0", "0", "0.00%"]]}


def test_the_page_the_command_and_the_api_show_them(project, corrected, lead, signed_in, capsys):
    client = signed_in(lead)
    page = words(client.get("/projects/talks/documents/statistics/"))
    assert "tiny 3 2 25 1 2 4 28.00%" in page and "tiny 1 8 1 0 0 12.50%" in page and "only a lower bound" in page
    call_command("stats", "talks", "--json")
    headers = {"Authorization": f"Bearer {tokens.issue(lead, 'test')}"}
    for tables in (
        json.loads(capsys.readouterr().out),
        client.get("/api/projects/talks/statistics/", headers=headers).json(),
    ):
        assert tables["recognisers"]["rows"][1] == ["tiny", 3, 2, 25, 1, 2, 4, "28.00%"]
    about = client.get("/api/projects/talks/documents/", headers=headers).json()["results"][0]["about"]
    assert (about["recogniser"], about["proofread"]) == ("tiny", True)


def test_the_card_covers_the_released_documents_and_the_full_format_keeps_their_provenance(project, corrected, lead):
    assert not any(state.final_id for state in states(project))
    review(project, lead, states(project)[-1], "这是人打的字。")
    review(project, lead, states(project)[0], "我干了一辈子。")
    Document.objects.filter(name="甲").update(recogniser="tiny|13812345678")
    release = release_of(project, options=ReleaseOptions(["full"]))
    card = (release.folder / "README.md").read_text()
    assert (
        "a speech recogniser made: 1 of 2. Documents that a person has proofread against the recording: 2 of 2" in card
    )
    assert r"| tiny\|\[PHONE\_1\] | 1 | 1 | 20 | 1 | 2 | 4 | 35.00% |" in card and "small" not in card

    full = (release.folder / "full.jsonl").read_bytes()
    load(again := create_project("again", project.scheme), {"full.jsonl": full})
    provenance = Document.objects.of(again).order_by("pk").values_list("recogniser", "proofread")
    assert list(provenance) == [("tiny|[PHONE_1]", True), ("tiny", True), ("tiny", False), ("small", False), ("", True)]
    (table,) = tables_of(again)
    assert table.shown[1] == ["tiny", "2", "1", "–", "–", "–", "–", "–"] and "not measured: 4." in table.note

    rows = list(map(json.loads, full.splitlines()))
    for row in rows:
        del row["document"]["about"]["recogniser"], row["document"]["about"]["proofread"]
    load(older := create_project("older", project.scheme), {"full.jsonl": jsonl(rows)})
    assert set(Document.objects.of(older).values_list("recogniser", "proofread")) == {("", False)}


def test_segmenting_by_a_model_makes_no_errors(project, llm):
    llm.script = lambda question: json.dumps({"sentences": ["，".join(question["lines"]) + "。"]})
    add(project, "甲", "那年我十七", (3000, "进了纺织厂"), (3000, "师傅很严"))
    assert draft(project, kind="segment").succeeded == len(states(project)) == 1
    assert figures(project) == {"recognisers": [["tiny", "1", "1", "14", "0", "0", "0", "0.00%"]]}


def test_a_document_that_has_lost_sentences_to_an_erasure_is_not_measured(project):
    erased = add(project, "甲", *MINE)
    add(project, "乙", f"河上有条船。{MINE[0]}", MINE[1], *FERRY, *(f"第{n}年的收成是{n}担。" for n in range(30)))
    erasing.erase(erased, None)
    (table,) = tables_of(project)
    assert table.shown == [["tiny", "1", "1", "–", "–", "–", "–", "–"]] and "not measured: 1." in table.note


def test_stored_statistics_are_void_once_a_mark_or_a_recogniser_changes(project):
    def bases():
        both = [STATISTICS.for_choice(Choice(subject_only=subject_only)) for subject_only in (False, True)]
        return {figures.name: figures.basis(project) for figures in (*both, AGREEMENT)}

    document = add(project, "甲", "河上有条船。")
    for change in (
        lambda: metadata.mark_proofread(document, False),
        lambda: metadata.describe(document, {"recogniser": "b"}),
    ):
        before = bases()
        change()
        assert [name for name, basis in bases().items() if basis == before[name]] == [AGREEMENT.name]


def test_details_set_both_and_an_older_tab_undoes_neither(project, lead, signed_in):
    def stored():
        return Document.objects.values_list("recogniser", "proofread", "region").get()

    client = signed_in(lead)
    address = f"/projects/talks/documents/{add(project, '甲', '河上有条船。', recogniser='', proofread=False).pk}/"
    older = {"shown": field(client.get(address), "shown"), "recogniser": "", "proofread": "no"}
    client.post(address, older | {"recogniser": " whisper-small ", "proofread": "yes"})
    assert stored() == ("whisper-small", True, "")
    client.post(address, older | {"region": "北方"})
    client.post(address, {"note": "没有这两个字段"})
    assert stored() == ("whisper-small", True, "北方")
    assert client.post(address, older | {"recogniser": "other"}).status_code == 409
    for invalid in ({"recogniser": "长" * 1001}, {"proofread": "maybe"}):
        assert client.post(address, invalid).status_code == 400
    assert client.post(f"{address}proofread/", {"proofread": "maybe"}).status_code == 400
    for _twice in range(2):
        assert client.post(f"{address}proofread/", {"proofread": "no"}).url == f"{address}transcript/"
    assert stored() == ("whisper-small", False, "北方")
