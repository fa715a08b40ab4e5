"""Which documents are one transcript, and how far what is withheld reaches."""

import pytest

from annotation.documents import metadata
from annotation.repairing import sentence_repairs
from annotation.reviewing import exclusions
from corpus.models import Document
from evaluation.erasure import erasing
from evaluation.releases.contents import ReleaseOptions
from tests.privacy.interviews import (
    FERRY,
    HOME,
    MINE,
    SCHOOL,
    SECRET,
    add,
    document,
    hidden,
    mark_sensitive,
    released,
    set_consent,
    state_with,
    table,
)
from tests.scenes import field, load, release_of, review, srt, states, words


def names_withdrawn():
    return sorted(Document.objects.filter(consent="withdrawn").values_list("name", flat=True))


def as_subtitles(texts):
    return srt(*(clause for text in texts for clause in text.rstrip("。").split("，"))).encode()


@pytest.mark.parametrize(
    ("file_name", "data", "name"),
    [
        ("甲.csv", table(MINE, "甲", rewrites=["我十六岁随父亲下煤窑。", *MINE[1:]]), "甲 (2)"),
        ("别的名字.csv", table(MINE, "丙"), "丙"),
        ("甲.srt", as_subtitles(MINE), "甲 (2)"),
        ("录音7.srt", as_subtitles(MINE), "录音7"),
        ("校对.csv", table([text.replace("就", "便").replace("头", "面") for text in MINE]), "校对"),
        ("繁體.txt", "".join(MINE).replace("时", "時").replace("岁", "歲").replace("矿", "礦").encode(), "繁體"),
    ],
    ids=["a mended rewrite", "another name", "its subtitles", "renamed subtitles", "proofread", "traditional"],
)
def test_a_withdrawal_covers_what_is_imported_later_and_the_import_says_so(project, file_name, data, name):
    add(project, "甲", MINE), add(project, "乙", FERRY)
    set_consent("甲")
    (report,) = load(project, {file_name: data}, as_final=True)
    assert "copy of 甲, whose consent is withdrawn. So it is withheld too." in " ".join(report.notes)
    assert names_withdrawn() == sorted(["甲", name])
    assert "煤窑" not in (text := released(project)) and "渡口" in text


def test_a_withdrawal_covers_an_earlier_copy_and_the_page_says_which(project, lead, signed_in):
    add(project, "甲", MINE), add(project, "丙", MINE[1:]), add(project, "乙", FERRY)
    client, address = signed_in(lead), f"{HOME}/documents/{document('甲').pk}/"
    page = client.get(address)
    assert "share its consent: 丙" in words(page)
    saved = client.post(address, {"shown": field(page, "shown"), "consent": "withdrawn"}, follow=True)
    assert "Consent is withdrawn for: 甲, 丙." in words(saved)
    assert set_consent("丙", "given").held_by == ("甲",) and names_withdrawn() == ["丙", "甲"]
    assert set_consent("甲", "given").given_back == ("甲", "丙") and "煤窑" in released(project)


def test_two_withdrawals_of_one_transcript_each_hold_until_it_is_given_back(project):
    add(project, "甲", MINE), add(project, "丙", MINE[1:])
    set_consent("甲"), set_consent("丙")
    assert set_consent("甲", "given").held_by == ("丙",)
    _count, notes = metadata.load(project, "c.csv", "文档,知情同意\n甲,是\n丙,是".encode())
    assert notes == ["Consent is no longer withdrawn for: 甲, 丙."]
    metadata.load(project, "c.csv", "文档,知情同意\n甲,是\n丙,否".encode())
    assert names_withdrawn() == ["丙", "甲"]


@pytest.mark.parametrize("parted", ["59", "59 (2)"])
def test_a_document_that_is_parted_from_a_withdrawn_one_loses_only_its_copies(project, lead, signed_in, parted):
    add(project, "59", MINE), add(project, "59", [*FERRY, MINE[1]], first_id=5)
    set_consent("59")
    client, address = signed_in(lead), f"{HOME}/documents/{document(parted).pk}/"
    assert "Consent is no longer withdrawn for: 59 (2)." in words(client.post(address, {"part": ""}, follow=True))
    client.post(address, {"part": ""})
    assert names_withdrawn() == ["59"] and hidden(project) == [MINE[1]]


@pytest.mark.parametrize("old_tab", [True, False])
def test_details_records_a_withdrawal_beside_an_inherited_one(project, lead, signed_in, old_tab):
    add(project, "59", MINE), add(project, "59", FERRY, first_id=5)
    client, address = signed_in(lead), f"{HOME}/documents/{document('59 (2)').pk}/"
    before = client.get(address)
    set_consent("59")
    after = client.get(address)
    assert "59 (withdrawn there)" in words(after) and 'value="inherited" selected' in after.text
    client.post(address, {"shown": field(before if old_tab else after, "shown"), "consent": "withdrawn"})
    assert set_consent("59", "given").held_by == ("59 (2)",)


@pytest.mark.parametrize(
    ("first", "chosen", "expected"),
    [
        ("given", "given", ["given", ""]),
        ("", "withdrawn", ["", "withdrawn"]),
        ("withdrawn", "inherited", ["withdrawn", ""]),
        ("withdrawn", "given", ["withdrawn", "given"]),
        ("withdrawn", "withdrawn", ["withdrawn", "withdrawn"]),
    ],
)
def test_parting_saves_the_page_and_leaves_each_consent_where_it_was_recorded(
    project, lead, signed_in, first, chosen, expected
):
    add(project, "59", MINE), add(project, "59", FERRY, first_id=5)
    set_consent("59", first)
    client, address = signed_in(lead), f"{HOME}/documents/{document('59 (2)').pk}/"
    client.post(address, {"shown": field(client.get(address), "shown"), "consent": chosen, "age": "80", "part": ""})
    assert [document(name).consent for name in ("59", "59 (2)")] == expected
    assert document("59 (2)").age == 80


def test_answers_to_one_questionnaire_are_no_one_transcript(project):
    questions = ["您平时早上一般几点钟起床？", "您每个星期会出门买几次菜？", "家里现在还有几口人跟您一起住？"]
    for name, answers in (("甲", ["五点。", "两三次。", "就我。"]), ("乙", ["七点半。", "天天去。", "四口。"])):
        add(project, name, [text for turn in zip(questions, answers, strict=True) for text in turn])
    assert set_consent("甲").withdrawn == ("甲",) and not hidden(project)


def test_a_programmes_farewell_and_its_markup_are_no_copies(project):
    for name, own in (("甲", MINE), ("乙", FERRY)):
        body = [f"{name}{n}。" for n in range(8)]
        add(project, name, [*body, "<english> ok </english>", *own, *body, "今天的节目就到这里咱们下回接着聊。"])
    assert set_consent("甲").copies == 0


def test_an_admin_can_keep_what_only_looks_like_a_copy(project, admin, signed_in):
    song = "月亮爬上了东边的那道山梁梁。"
    add(project, "甲", [*MINE, song]), add(project, "乙", [*FERRY, song]), add(project, "丙", [*SCHOOL, MINE[1]])
    client, address = signed_in(admin), f"{HOME}/documents/{document('甲').pk}/erase/"
    page = client.get(address)
    assert f"乙 : 1 sentence {song}" in words(page)
    client.post(address, {"name": "甲", "reach": field(page, "reach"), "spare": document("乙").pk})
    assert [state.sentence.spoken_text for state in states(project)] == [*FERRY, song, *SCHOOL]
    assert not hidden(project)


@pytest.mark.parametrize("kept", [True, False])
def test_an_admin_can_keep_a_document_that_has_only_shared_sentences(project, admin, signed_in, kept):
    song = "月亮爬上了东边的那道山梁梁。"
    add(project, "甲", [*MINE, *FERRY, song]), add(project, "歌", [song])
    client, address = signed_in(admin), f"{HOME}/documents/{document('甲').pk}/erase/"
    page = client.get(address)
    assert f"歌 : 1 sentence, which is the whole document {song}" in words(page)
    client.post(address, {"name": "甲", "reach": field(page, "reach"), "spare": [field(page, "spare")] * kept})
    assert [state.sentence.spoken_text for state in states(project)] == [song] * kept
    assert [(one.name, one.consent) for one in Document.objects.all()] == [("歌", "")] * kept
    assert not hidden(project)


@pytest.mark.parametrize("marked_first", [True, False])
@pytest.mark.parametrize(
    "copy", [["我弟弟呃在劳改农场待过七年。"], ["那时候家里出了事。", f"{SECRET}。"]], ids=["a filler", "split"]
)
def test_a_sensitive_sentence_is_found_in_an_excerpt_under_another_name(project, senior, marked_first, copy):
    add(project, "甲", MINE)
    steps = [lambda: add(project, "摘", [*SCHOOL, *copy, *FERRY]), lambda: mark_sensitive(project, senior)]
    for step in reversed(steps) if marked_first else steps:
        step()
    assert hidden(project) == [MINE[1], *copy]


@pytest.mark.parametrize("marked_first", [True, False])
def test_so_is_a_neighbours_rewrite_that_quotes_it_in_another_version(project, senior, marked_first):
    add(project, "甲", MINE)
    rewrites = [*MINE[:2], f"{SECRET}以后，矿上分了平房。", MINE[3]]
    steps = [lambda: add(project, "甲", MINE, rewrites=rewrites), lambda: mark_sensitive(project, senior)]
    for step in reversed(steps) if marked_first else steps:
        step()
    assert hidden(project) == [MINE[1], *MINE[1:3]] and "劳改" not in released(project)


def test_an_old_tab_does_not_lift_a_later_exclusion_and_any_member_can_make_one(project, senior, reviewer, signed_in):
    add(project, "甲", MINE)
    state = state_with(project, SECRET)
    exclusions.exclude(project, senior, state.pk, "context_only")
    client, address = signed_in(senior), f"{HOME}/sentences/{state.pk}/"
    old_tab = client.get(address)
    assert "Exclude as sensitive" in words(signed_in(reviewer).get(address))
    signed_in(reviewer).post(address, {"action": "sensitive"})
    answer = client.post(address, {"action": "bring-back", "shown": field(old_tab, "shown")})
    assert answer.status_code == 409 and hidden(project) == [MINE[1]]


@pytest.mark.parametrize("marked_first", [True, False])
def test_a_sensitive_sentence_is_withheld_in_a_corrected_version_until_it_is_brought_back(
    project, senior, marked_first
):
    corrected = [MINE[0], "那时候家里出了点事。", "我弟在劳改农场呆过七年。", *MINE[2:]]
    add(project, "甲", MINE)
    if marked_first:
        original = mark_sensitive(project, senior)
    notes = add(project, "甲", corrected).notes
    if marked_first:
        assert "Sentences that copy withheld text, and are withheld too: 2." in notes
    else:
        original = mark_sensitive(project, senior)
    assert hidden(project) == [MINE[1], *corrected[1:3]] and "劳改" not in released(project)
    exclusions.bring_back(project, senior, original.pk)
    assert not hidden(project) and {state.status for state in states(project)} == {"final"}


def test_of_a_short_answer_only_the_same_one_is_withheld_in_another_version(project, senior):
    texts = ["有的。", *MINE, "有的。"]
    (
        add(project, "甲", texts),
        add(project, "甲", texts, rewrites=["改过。"] * 6),
        add(project, "乙", ["有的。", *FERRY]),
    )
    exclusions.exclude(project, senior, states(project)[5].pk, "sensitive")
    assert [n for n, state in enumerate(states(project)) if state.exclusion_id] == [5, 11]


def test_a_collection_loses_only_the_withdrawn_speakers_sentences_and_so_does_its_erasure(project, admin, signed_in):
    add(project, "甲", MINE), add(project, "乙", FERRY), add(project, "合集", [*FERRY, *MINE, *SCHOOL])
    assert set_consent("甲").copies == 4 and names_withdrawn() == ["甲"]
    assert hidden(project) == MINE and "石灰块" in released(project)
    page = signed_in(admin).get(f"{HOME}/documents/{document('甲').pk}/erase/")
    assert f"合集 : 4 sentences {MINE[0]}" in words(page)
    erasing.erase(document("甲"), admin)
    assert [state.sentence.spoken_text for state in states(project)] == [*FERRY, *FERRY, *SCHOOL]


def test_an_interviewers_script_makes_no_two_interviews_one(project):
    question, opening = "您能不能讲一讲年轻时候的工作？", "今天的访谈只用于学术研究不会公开。"
    for name, answers in zip("甲乙丙丁", (MINE, FERRY, SCHOOL, ["我卖过三十年的早点和夜宵。"] * 4), strict=True):
        add(project, name, [opening, *answers, *[question] * (name in "甲乙")])
    assert set_consent("甲").copies == 0 and names_withdrawn() == ["甲"]


def test_a_neighbours_rewrite_that_quotes_a_sensitive_sentence_is_withheld_or_refused(
    project, reviewer, senior, signed_in
):
    add(project, "甲", MINE, as_final=False)
    review(project, reviewer, state_with(project, "小平房"), f"因为{SECRET}，矿上分了一间小平房。")
    client = signed_in(reviewer)
    old_tab = client.get(f"{HOME}/review/")
    thread = f"{HOME}/sentences/{state_with(project, SECRET).pk}/"
    excluded = signed_in(senior).post(thread, {"action": "exclude", "reason": "sensitive"}, follow=True)
    assert "are now withheld too: 1." in words(excluded) and hidden(project) == MINE[1:3]
    saved = client.post(f"{HOME}/review/save/", {"ticket": field(old_tab, "ticket"), "written_text": SECRET})
    assert saved.status_code == 400 and "now withheld as sensitive" in saved.text


def test_a_repair_cannot_bring_a_sensitive_sentence_back_in(project, senior):
    add(project, "甲", MINE)
    mark_sensitive(project, senior)
    sentence_repairs.correct_or_split(project, senior, states(project)[3].pk, MINE[1], "")
    assert hidden(project) == [MINE[1]] * 2


def numbered(*documents, ids=True):
    """A file whose documents and rows are each numbered from 1."""
    texts = [text for own in documents for text in own]
    return table(texts, first_id=int(ids), 文档=[n for n, own in enumerate(documents, 1) for _text in own])


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("together", [True, False])
def test_files_that_each_count_from_one_share_nothing(project, admin, together, ids):
    # The second documents' ids do not collide, since the first ones differ in length.
    files = {"上海.csv": numbered(MINE[:1], MINE[1:3], ids=ids), "西安.csv": numbered(FERRY, SCHOOL, ids=ids)}
    for batch in [files] if together else [{name: data} for name, data in files.items()]:
        load(project, batch, as_final=True)
    said = {one.name: [s.spoken_text for s in one.sentences.order_by("position")] for one in Document.objects.all()}
    assert said == {"1": MINE[:1], "2": MINE[1:3], "1 (2)": FERRY, "2 (2)": SCHOOL}
    set_consent("2"), set_consent("2 (2)", "given")
    assert names_withdrawn() == ["2"]
    erasing.erase(document("1"), admin)
    assert sorted(Document.objects.values_list("name", flat=True)) == ["1 (2)", "2", "2 (2)"]


def test_an_import_warns_of_a_withdrawn_namesake(project):
    add(project, "1", MINE)
    set_consent("1")
    assert "withdrawn for another document named 1, which shares no text" in " ".join(add(project, "1", FERRY).notes)


def test_annotated_files_that_each_count_from_one_are_two_documents(project):
    for texts in (MINE, FERRY):
        add(project, "1", texts, 标注者=["amy"] * 4)
    assert sorted(Document.objects.values_list("name", "size")) == [("1", 4), ("1 (2)", 4)]


def test_parts_of_one_file_id_whose_ids_go_together_are_one_transcript(project):
    add(project, "59", MINE), add(project, "59", FERRY, first_id=5)
    assert set_consent("59 (2)").withdrawn == ("59", "59 (2)")


def test_the_full_format_keeps_which_documents_are_one_transcript(project, span_project):
    add(project, "59", MINE), add(project, "59", FERRY, first_id=5), add(project, "59", SCHOOL)
    full = release_of(project, options=ReleaseOptions(["full"])).folder / "full.jsonl"
    load(span_project, {"full.jsonl": full.read_bytes()})
    first, second, third = Document.objects.of(span_project).order_by("pk").values_list("transcript", flat=True)
    assert first == second != third
