"""Who may read and hear what is withheld."""

import pytest

from annotation.repairing import sentence_repairs
from annotation.reviewing import discussion
from evaluation.agreement.ratings import items_of
from evaluation.agreement.reviewer_stats import reviewers
from llm_jobs.recordings import attaching
from tests.films import wav
from tests.privacy.interviews import (
    API,
    FERRY,
    HOME,
    MINE,
    SECRET,
    add,
    document,
    mark_sensitive,
    released,
    set_consent,
    state_with,
)
from tests.scenes import answer, field, next_state, review, screen, set_process, states, words, work


def same(state):
    return answer(state.sentence.spoken_text)


def test_a_reviewer_finds_a_withdrawn_document_nowhere_and_it_counts_in_no_figure(
    project, reviewer, colleague, senior, signed_in
):
    set_process(project, overlap=100)
    add(project, "甲", MINE, as_final=False), add(project, "乙", FERRY, as_final=False)
    work(project, reviewer, same), work(project, colleague, same)
    first = states(project)[0]
    discussion.raise_flag(project, colleague, screen(first), "@rui 看看")
    set_consent("甲")
    client, own = signed_in(reviewer), f"sentences/?document={document('甲').pk}"
    for page in ("", "sentences/", "sentences/?q=煤", "discussion/", "discussion/meeting/", "review/back/"):
        assert "煤窑" not in client.get(f"{HOME}/{page}", follow=True).text, page
    for page in (own, f"sentences/{first.pk}/", f"review/{first.pk}/", f"review/{first.pk}/context/"):
        refused = client.get(f"{HOME}/{page}")
        assert refused.status_code == 403 and "has withdrawn consent" in refused.text and "煤窑" not in refused.text
    assert "4 of 4 sentences are final" in words(client.get(f"{HOME}/"))
    assert len(items_of(project)) == 4 and [row["reviews"] for row in reviewers(project)] == [4, 4]
    for page in (own, f"sentences/{first.pk}/"):
        assert "煤窑" in (text := signed_in(senior).get(f"{HOME}/{page}").text) and "Only seniors can read it" in text


@pytest.mark.parametrize("action", ["save", "flag", "repair", "exclude", "draft"])
def test_a_tab_that_was_open_at_the_withdrawal_saves_nothing_and_moves_on(project, reviewer, signed_in, action):
    add(project, "甲", MINE, as_final=False), add(project, "乙", FERRY, as_final=False)
    client = signed_in(reviewer)
    ticket = field(client.get(f"{HOME}/review/"), "ticket")
    set_consent("甲")
    typed = {"ticket": ticket, "action": action, "reason": "filler"}
    typed |= dict.fromkeys(["written_text", "comment", "spoken_text"], "跟着父亲下煤窑")
    page = client.post(f"{HOME}/review/{'draft' if action == 'draft' else 'save'}/", typed)
    assert page.status_code == 409 and "Your answer was not saved" in page.text
    assert "煤窑" not in page.text and "渡口" in page.text and not reviewer.annotations.exists()


def test_only_seniors_and_the_person_who_excluded_it_read_a_sensitive_sentence(
    project, reviewer, colleague, senior, signed_in, api
):
    add(project, "甲", MINE, as_final=False)
    state = mark_sensitive(project, colleague)
    for user, may in ((reviewer, False), (colleague, True), (senior, True)):
        listed = signed_in(user).get(f"{HOME}/sentences/").text
        assert "Hidden" in listed and SECRET not in listed and (f'/sentences/{state.pk}/"' in listed) == may
        assert (SECRET in signed_in(user).get(f"{HOME}/sentences/{state.pk}/").text) == may
        assert SECRET not in api(user).get(f"{API}/sentences/{state.pk}/").text


def test_the_history_of_a_split_sibling_does_not_show_it(project, reviewer, senior, signed_in):
    add(project, "甲", MINE, as_final=False)
    whole = state_with(project, SECRET)
    review(project, reviewer, whole, MINE[1])
    sibling = sentence_repairs.correct_or_split(project, senior, whole.pk, MINE[1].replace("，", "。\n"), "")
    sentence_repairs.correct_or_split(project, senior, state_with(project, SECRET).pk, f"嗯{SECRET}。", "")
    address = f"{HOME}/sentences/{sibling.pk}/"
    assert SECRET in signed_in(reviewer).get(address).text
    mark_sensitive(project, senior)
    page = signed_in(reviewer).get(address)
    assert page.status_code == 200 and "劳改" not in page.text and "The earlier text is withheld" in page.text
    assert SECRET in signed_in(senior).get(address).text


def test_no_reviewer_gets_a_recording_that_holds_a_sensitive_sentence(project, reviewer, senior, signed_in):
    add(project, "甲", MINE, as_final=False)
    attaching.attach(document("甲"), "甲.wav", [wav()])
    client, address = signed_in(reviewer), f"{HOME}/documents/{document('甲').pk}/recording/"
    assert client.get(address).getvalue() == wav()
    mark_sensitive(project, reviewer)
    assert client.get(address).status_code == client.get(address, HTTP_RANGE="bytes=0-9").status_code == 403
    assert address not in (page := client.get(f"{HOME}/review/").text) and "The recording is withheld." in page
    assert signed_in(senior).get(address).getvalue() == wav()


def test_a_comment_on_another_sentence_loses_the_line_that_quotes_it(
    project, reviewer, colleague, senior, signed_in, api
):
    add(project, "甲", MINE), add(project, "乙", FERRY)
    other = state_with(project, "渡口")
    discussion.raise_flag(project, colleague, screen(other), "要补主语吗？\n比如“在劳改农场，待过七年”那句")
    mark_sensitive(project, senior)
    pages = [signed_in(reviewer).get(f"{HOME}/{p}").text for p in ("", "discussion/meeting/", f"sentences/{other.pk}/")]
    for text in (*pages, api(reviewer).get(f"{API}/sentences/{other.pk}/").text, released(project)):
        assert "要补主语吗" in text and "[已隐去]" in text and "劳改" not in text


@pytest.mark.parametrize("sensitive", [MINE[1], "有的。"])
def test_a_neighbours_imported_column_does_not_carry_it_out(project, senior, admin, signed_in, sensitive):
    texts = [MINE[0], sensitive, *MINE[2:]]
    add(project, "甲", texts, 上一句=["", *texts[:-1]])
    mark_sensitive(project, senior, sensitive)
    dump = signed_in(admin).get(f"{HOME}/export/dump.jsonl").getvalue().decode()
    for text in (released(project), dump):
        assert sensitive not in text and f'"上一句": "{MINE[2]}"' in text


def test_a_withdrawal_frees_a_run_that_someone_holds(project, reviewer):
    add(project, "甲", MINE, as_final=False)
    first = next_state(project, reviewer)
    set_consent("甲")
    assert next_state(project, reviewer) is None
    set_consent("甲", "given")
    assert next_state(project, reviewer) == first
