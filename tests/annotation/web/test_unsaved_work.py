"""What the review page's posts do with the work that comes beside their action."""

import html
import json
import re

from annotation.models import Kind
from annotation.sentences import label_changes
from tests.scenes import add_rows, add_texts, field, fresh, interview, review, states, words

REVIEW = "/projects/talks/review/"


def post(client, page, address="save/", **fields):
    hidden = {name: field(page, name) for name in ("ticket", "label_ids", "shown_speaker")}
    return client.post(REVIEW + address, hidden | fields, headers={"HX-Request": "true"})


def carried(response):
    return [copy["content"] for copy in json.loads(re.search('id="carried"[^>]*>(.*?)</script>', response.text)[1])]


def spoken(project):
    return [(state.sentence.speaker, state.sentence.spoken_text) for state in states(project)]


def test_a_merge_applies_the_typo_fix_and_the_speaker_or_nothing(project, reviewer, signed_in):
    rows = [("甲", "我千活。"), ("乙", "很累。")]
    add_rows(project, [{"document": "a", "speaker": speaker, "spoken_text": text} for speaker, text in rows])
    client = signed_in(reviewer)
    page = client.get(REVIEW)
    refused = post(client, page, action="merge-next", spoken_text="我干活。", speaker="丙")
    assert (refused.status_code, field(refused, "speaker"), spoken(project)) == (400, "丙", rows)
    refused = post(client, page, action="merge-next", spoken_text="我\n干活。", speaker="乙")
    assert "split and merged at once" in words(refused) and spoken(project) == rows
    post(client, page, action="merge-next", spoken_text="我干活。", speaker="乙")
    assert spoken(project) == [("乙", "我干活，很累。")]


def test_a_repair_hands_back_unsaved_labels_and_a_comment_and_stores_neither(project, reviewer, signed_in):
    add_texts(project, "嗯我来了。")
    client = signed_in(reviewer)
    typed = {"written_text": "我来了。", "label": "4", "note:4": "语气词", "comment": "对吗", "flag_reason": "other"}
    reply = post(client, client.get(REVIEW), action="repair", speaker="甲", **typed)
    fields = {"comment": "对吗", "flag_reason": "other"}
    assert carried(reply) == [{"text": "我来了。", "tags": [["4", "语气词"]], "fields": fields}]
    assert not reviewer.annotations.exists()
    again = post(client, reply, action="repair", speaker="甲", written_text="嗯我来了。")
    assert "Nothing was changed" in words(again) and 'id="carried"' not in again.text


def test_a_new_draft_is_shown_once_and_the_saved_answer_stays(project, reviewer, signed_in):
    (state,) = add_rows(project, interview("a", 1))
    review(project, reviewer, state, "我的答案。", 1)
    client = signed_in(reviewer)
    drafted = post(client, client.get(f"{REVIEW}{state.pk}/"), "draft/")
    assert "a第1句。</textarea>" in drafted.text and "your answer stays: 我的答案。" in words(drafted)
    assert "我的答案。</textarea>" in client.get(f"{REVIEW}{state.pk}/").text


def test_an_open_page_follows_swapped_codes_and_merged_labels(project, reviewer, signed_in):
    (state,) = add_rows(project, interview("a", 1))
    client = signed_in(reviewer)
    page = client.get(REVIEW)
    ids = {label.code: label.id for label in project.scheme.labels}
    for old, new in (("4", "x"), ("1", "4"), ("4", "1")):
        project.labels.filter(pk=ids[old]).update(code=new)
    label_changes.merge(project, ids["2"], ids["3"])
    hints = post(client, page, f"{state.pk}/inspect/", written_text="a第1句。")
    assert 'data-suggested="["4"]"' in html.unescape(hints.text)
    post(client, page, written_text="改。", label=["2", "3", "4"], **{"note:2": "一", "note:3": "二"})
    marks = fresh(state).final.labels.values_list("label", "note")
    assert sorted(marks) == [(ids["3"], "一；二"), (ids["4"], "")]


def test_a_flag_keeps_a_note_that_is_the_only_change(project, reviewer, signed_in):
    add_rows(project, interview("a", 1))
    client = signed_in(reviewer)
    typed = {"written_text": "a第1句。", "label": "4", "note:4": "拿不准"}
    post(client, client.get(REVIEW), action="flag", comment="？", **typed)
    assert reviewer.annotations.get(kind=Kind.PROPOSAL).labels.get().note == "拿不准"
