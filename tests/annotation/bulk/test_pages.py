import re

import pytest

from annotation.bulk import actions, steering
from annotation.documents import metadata
from annotation.models import BulkAction, Exclusion
from annotation.reviewing import exclusions, gold
from annotation.reviewing.explanations import Explanation
from annotation.text import patterns
from evaluation.erasure import erasing
from tests.bulk import act
from tests.scenes import add_rows, answer, field, fresh, interview, set_process, states, words, work

LIST = "/projects/talks/sentences/"
NEW = LIST + "actions/new/"
HTMX = {"HX-Request": "true"}


def found(client, expression, **filters):
    page = client.get(LIST, {"q": expression, "regex": 1} | filters)
    return [row.pk for row in page.context["rows"]]


def ticks(page):
    return re.findall(r'name="tick"\s+value="([^"]*)"[^>]*checked', page.text)


def post_preview(client, page, ticked, /, **fields):
    carried = {name: field(page, name) for name in ("unticked", "offered")}
    return client.post(page.request["PATH_INFO"], carried | {"tick": ticked} | fields, follow=True)


def test_hits_are_marked_in_both_texts_as_text(project, reviewer, signed_in):
    add_rows(project, [{"spoken_text": "𠮷那个那个<b>OK", "written_text": "<b>ok。"}, {"spoken_text": "a.b"}])
    client = signed_in(reviewer)
    page = client.get(LIST, {"q": "<b>ok"})
    assert "𠮷那个那个<mark>&lt;b&gt;OK</mark>" in page.text and "<mark>&lt;b&gt;ok</mark>。" in page.text
    page = client.get(LIST, {"q": r"(\p{Han}+)\1", "regex": 1})
    assert "𠮷<mark>那个那个</mark>&lt;b&gt;" in page.text and "1 of 2" in words(page)
    assert "1 of 2" in words(client.get(LIST, {"q": "."})) and len(found(client, ".")) == 2
    assert 'name="sentence"' not in page.text


@pytest.mark.parametrize("text", ["ＯＫ(", "ｏｋ(", "LǙ ", "lǚ S", "50%_"])
def test_either_database_finds_a_letter_in_either_case(project, reviewer, signed_in, text):
    hit, _other = add_rows(project, [{"spoken_text": "Ｏｋ(Lǚ shi) 50%_"}, {"spoken_text": "Ｏｋ lu 500个"}])
    (row,) = signed_in(reviewer).get(LIST, {"q": text}).context["rows"]
    assert row.pk == hit.pk and len(row.spoken_hits) == 1


def test_a_regular_expression_matches_only_what_the_person_may_see(project, reviewer, colleague, senior, signed_in):
    def rows(name):
        return [{"document": name, "spoken_text": f"{name}的话。", "written_text": f"{name}的草稿。"}]

    (chosen,) = add_rows(project, rows("金"), as_final=True)
    gold.choose(project, senior, chosen.pk, Explanation(""))
    set_process(project, overlap=100, blind=100)
    _gold, blind = add_rows(project, rows("盲"))
    work(project, colleague, lambda state: answer("同事写的。"))
    *_earlier, sensitive, withdrawn = add_rows(project, rows("密") + rows("撤"), as_final=True)
    exclusions.exclude(project, senior, sensitive.pk, "sensitive")
    metadata.describe(withdrawn.sentence.document, {"consent": "withdrawn"})
    client = signed_in(reviewer)
    assert found(client, ".") == [blind.pk] and found(client, "草稿|同事|[金密撤]") == []
    assert found(signed_in(colleague), "^同事") == [blind.pk]
    assert found(signed_in(senior), "草稿|同事|[密撤]") == [chosen.pk]


@pytest.mark.parametrize(
    ("expression", "message"),
    [("(", "not a regular expression"), ("(a|aa)+$", "was stopped"), ("a" * 201, "at most 200 characters")],
)
def test_a_bad_or_slow_expression_gets_a_message_and_no_action(
    project, lead, signed_in, monkeypatch, expression, message
):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.03)
    add_rows(project, [{"spoken_text": "a" * 80 + "!", "written_text": "a" * 80 + "!"}], as_final=True)
    client = signed_in(lead)
    for page in (
        client.get(LIST, {"q": expression, "regex": 1}),
        client.get(LIST, {"q": expression, "regex": 1}, headers=HTMX),
        client.post(NEW, {"kind": "replace", "find": expression, "is_regex": "on", "all": 1}),
    ):
        assert page.status_code == 400 and message in words(page)
    assert not BulkAction.objects.exists()


def test_all_that_a_filter_found_is_previewed_in_pages_and_applied_without_what_came_later(
    project, lead, admin, reviewer, signed_in, monkeypatch
):
    monkeypatch.setattr("annotation.views.bulk.PAGE_SIZE", 2)
    sentences = add_rows(project, interview("甲", 5), as_final=True)
    client = signed_in(lead)
    filters = field(client.get(LIST, {"q": "第[1-4]", "regex": 1}), "filters")
    choice = {"kind": "exclude", "exclusion_reason": "filler", "all": 1, "filters": filters}
    page = client.post(NEW, choice, follow=True)
    address = page.request["PATH_INFO"]
    assert "Sentences in this preview: 4." in words(page) and signed_in(admin).get(address).status_code == 404
    add_rows(project, interview("乙", 2))
    page = post_preview(client, page, ticks(page)[1:], page=2)
    assert ticks(post_preview(client, page, ticks(page), page=1)) == [str(sentences[1].pk)]
    exclusions.exclude(project, lead, sentences[3].pk, "sensitive")
    stale = post_preview(client, page, ticks(page), page=2)
    assert "changed meanwhile" in words(stale) and "第4句" not in stale.text
    for _twice in range(2):
        done = post_preview(client, page, ticks(page), action="apply")
        assert "Changed 2 Left alone, because they changed after the preview 1" in words(done)
    assert {row.sentence_id for row in Exclusion.objects.filter(reason="filler")} == {sentences[1].pk, sentences[2].pk}
    assert "applied meanwhile" in words(post_preview(client, page, [], page=1))
    history = words(signed_in(reviewer).get(f"{LIST}{sentences[1].pk}/"))
    assert "lea excluded it: only fillers or noise many at once" in history

    exclusions.bring_back(project, lead, sentences[1].pk)
    other = signed_in(admin)
    for page in (other.get(address, {"undo": 1}), other.post(address, {"action": "undo"}, follow=True)):
        assert [row.pk for row in page.context["rows"]] == [sentences[1].pk]
    assert "Put back 1 Not undone, because they had changed since 1" in words(page)
    assert "Exclude as: only fillers or noise 2 lea undone ada" in words(client.get(LIST + "actions/"))


def test_a_replacement_shows_each_change_and_its_history_says_what_it_was(project, lead, signed_in):
    (state,) = add_rows(project, [{"spoken_text": "他说他来", "written_text": "他说他来。"}], as_final=True)
    client = signed_in(lead)
    page = client.post(NEW, {"kind": "replace", "find": "他", "replacement": "<她>", "sentence": state.pk}, follow=True)
    assert page.text.count("<del>他</del><ins>&lt;她&gt;</ins>") == 2
    done = post_preview(client, page, ticks(page)[1:], action="apply")
    assert fresh(state).final.written_text == "他说<她>来。" and "lea, many at once" in words(done)
    assert client.get(LIST, {"reviewer": lead.pk}).context["rows"] == []
    client.post(page.request["PATH_INFO"], {"action": "undo"})
    history = words(client.get(f"{LIST}{state.pk}/"))
    assert "lea · ruling many at once undone" in history and "lea undid an action" in history


def test_a_long_action_goes_step_by_step_and_only_its_author_continues_it(project, lead, admin, signed_in, monkeypatch):
    monkeypatch.setattr(actions, "STEP_SECONDS", 0)
    monkeypatch.setattr(steering.Exclude, "batch_size", 1)
    add_rows(project, interview("甲", 3))
    client = signed_in(lead)
    page = client.post(NEW, {"kind": "exclude", "exclusion_reason": "filler", "all": 1}, follow=True)
    address = page.request["PATH_INFO"]
    assert "Applying: 1 of 3" in words(post_preview(client, page, ticks(page), action="apply"))
    assert "Sentences still to do: 2." in words(client.get(address))
    assert signed_in(admin).post(address, {"action": "continue"}).status_code == 403
    assert "Applying: 2 of 3" in words(client.post(address, {"action": "continue"}, headers=HTMX))
    assert client.post(address, {"action": "continue"}, headers=HTMX)["HX-Redirect"] == address
    assert "Undoing: 1 of 3" in words(client.post(address, {"action": "undo"}))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kind": "flag", "comment": " "}, "Write a comment first."),
        ({"kind": "relabel"}, "Choose a label"),
        ({"kind": "exclude", "exclusion_reason": "not_sampled"}, "Select a valid choice"),
        ({"kind": "replace", "find": "甲", "replacement": "甲"}, "the same as the text to find"),
        ({"kind": "replace", "find": "甲", "replacement": "一\n二"}, "one line"),
        ({"kind": "replace", "find": "甲", "replacement": r"\1", "is_regex": "on"}, "does not fit"),
    ],
)
def test_a_refused_choice_keeps_the_ticks(project, lead, signed_in, fields, message):
    (state,) = add_rows(project, interview("甲", 1), as_final=True)
    page = signed_in(lead).post(NEW, fields | {"sentence": state.pk})
    assert page.status_code == 400 and message in words(page) and field(page, "sentence") == str(state.pk)


def test_another_projects_sentences_and_actions_are_out_of_reach(project, span_project, admin, signed_in):
    (foreign,) = add_rows(span_project, [{"spoken_text": "别处的话。"}])
    client = signed_in(admin)
    page = client.post(NEW, {"kind": "exclude", "exclusion_reason": "filler", "sentence": foreign.pk}, follow=True)
    assert "would change none" in words(page)
    action = act(span_project, admin, [foreign], "exclude", exclusion_reason="filler")
    assert client.post(f"{LIST}actions/{action.pk}/", {"action": "undo"}).status_code == 404


def test_a_preview_whose_expression_is_stopped_later_says_so(project, lead, signed_in, monkeypatch):
    add_rows(project, interview("甲", 1), as_final=True)
    client = signed_in(lead)
    address = client.post(NEW, {"kind": "replace", "find": "句+", "is_regex": "on", "all": 1}).url
    monkeypatch.setattr(patterns, "TIME_LIMIT", -1)
    assert "was stopped" in words(client.get(address, follow=True))


def test_what_a_lead_typed_follows_withholding_and_erasure(project, lead, admin, signed_in):
    secret = "我那年在县城替人顶过一桩官司"
    (state,) = add_rows(project, [{"document": "甲", "spoken_text": secret, "written_text": secret}], as_final=True)
    add_rows(project, interview("乙", 1))
    done = [
        act(project, lead, [state], "replace", find=secret, replacement=secret + "。"),
        act(project, lead, states(project), "flag", comment=secret),
    ]
    metadata.describe(state.sentence.document, {"consent": "withdrawn"})
    client = signed_in(lead)
    for address in ("", *(f"{action.pk}/" for action in done)):
        page = client.get(f"{LIST}actions/{address}")
        assert page.status_code == 200 and "官司" not in page.text
    erasing.erase(state.sentence.document, admin)
    assert "官司" not in repr(list(BulkAction.objects.values()))
    assert client.post(f"{LIST}actions/{done[1].pk}/", {"action": "undo"}).status_code == 302
