"""Repairs and gold, where another action or another person comes in between."""

import pytest

from annotation.documents import context_speakers
from annotation.repairing import lineage, sentence_repairs
from annotation.reviewing import discussion, exclusions, gold, reviews
from annotation.reviewing.explanations import Explanation
from corpus.base.errors import Conflict
from tests.annotation.web.test_unsaved_work import REVIEW, carried, post, spoken
from tests.scenes import add_rows, add_texts, draft, field, fresh, review, screen, states, words

SENTENCES = "/projects/talks/sentences/"


def test_a_change_of_speaker_is_reported_as_a_repair(project, reviewer, signed_in):
    add_texts(project, "嗯我来了。")
    client = signed_in(reviewer)
    reply = post(client, client.get(REVIEW), action="repair", speaker="甲", written_text="嗯我来了。")
    assert spoken(project) == [("甲", "嗯我来了。")] and "✓ Repaired" in words(reply)


def test_a_flag_does_not_open_a_gold_answer_to_its_reviewer(project, reviewer, senior):
    (state,) = add_texts(project, "嗯好。")
    first = review(project, reviewer, state, "好。")
    gold.choose(project, senior, state.pk, Explanation(""))
    discussion.raise_flag(project, reviewer, screen(state), "？")
    with pytest.raises(Conflict, match="made this sentence gold"):
        review(project, reviewer, state, "很好。", parent=first)
    discussion.withdraw_flag(project, reviewer, state.pk)
    assert fresh(state).final == first


def test_a_typo_keeps_the_order_in_which_back_goes(project, reviewer, senior):
    for state in add_texts(project, "我千活。", "他来了。", "再见。"):
        review(project, reviewer, state, state.sentence.spoken_text)
    sentence_repairs.correct_or_split(project, senior, states(project)[0].pk, "我干活。", "")
    one, two, three = (state.pk for state in states(project))
    assert [reviews.reviewed_before(project, reviewer, pk) for pk in (0, three, two, one)] == [three, two, one, one]


def test_back_opens_the_sentence_that_a_typo_fix_has_made(project, reviewer, senior, signed_in):
    old, _second = add_texts(project, "我千活。", "他来了。")
    client = signed_in(reviewer)
    page = client.get(REVIEW)
    post(client, page, written_text="我在千活。")
    sentence_repairs.correct_or_split(project, senior, old.pk, "我干活。", "")
    assert "我在干活。</textarea>" in client.get(f"{REVIEW}{old.pk}/", {"ticket": field(page, "ticket")}).text


def test_a_split_keeps_a_label_that_came_with_no_edit(project, reviewer, signed_in):
    add_texts(project, "我来了。他走了。")
    client = signed_in(reviewer)
    typed = {"written_text": "我来了。他走了。", "label": "2", "note:2": "拿不准"}
    reply = post(client, client.get(REVIEW), action="repair", spoken_text="我来了。\n他走了。", **typed)
    assert [copy["tags"] for copy in carried(reply)] == [[["2", "拿不准"]], []]


def test_a_merge_with_a_correction_says_that_gold_has_ended(project, reviewer, senior, signed_in):
    first, _second = add_texts(project, "我来。", "他走了。")
    review(project, reviewer, first, "我来。")
    gold.choose(project, senior, first.pk, Explanation(""))
    fields = {"action": "merge-next", "spoken_text": "我昨天来过。"}
    assert "is no longer gold" in signed_in(senior).post(f"{SENTENCES}{first.pk}/", fields, follow=True).text


@pytest.mark.parametrize("text", ["我来了。", "我昨天来了。"])
def test_an_old_tab_does_not_merge_away_the_final_that_a_colleague_gave_meanwhile(
    project, reviewer, colleague, signed_in, text
):
    first, _second = add_texts(project, "我来了。", "他走了。")
    client = signed_in(reviewer)
    page = client.get(REVIEW)
    final = review(project, colleague, first, "本人来了。")
    assert "only a senior can merge" in words(post(client, page, action="merge-next", spoken_text=text))
    assert fresh(first).final == final


def test_a_save_that_comes_after_a_colleagues_typo_fix_is_handed_back_corrected(project, reviewer, senior, signed_in):
    (old,) = add_texts(project, "嗯我千活。")
    client = signed_in(reviewer)
    page = client.get(REVIEW)
    new = sentence_repairs.correct_or_split(project, senior, old.pk, "嗯我干活。", "")
    reply = post(client, page, written_text="我在千活。", label="4", **{"note:4": "语气词"})
    assert reply.status_code == 409 and f'data-sentence="{new.pk}"' in reply.text
    assert carried(reply) == [{"text": "我在干活。", "tags": [["4", "语气词"]], "fields": {}}]
    assert not reviewer.annotations.exists()


def test_an_action_for_a_replaced_sentence_says_that_it_was_not_done(project, reviewer, senior, signed_in):
    (old,) = add_texts(project, "嗯我千活。")
    sentence_repairs.correct_or_split(project, senior, old.pk, "嗯我干活。", "")
    page = words(signed_in(reviewer).post(f"{SENTENCES}{old.pk}/", {"action": "sensitive"}, follow=True))
    assert "replaced meanwhile, so that was not done" in page and "You wrote" not in page


def test_a_typo_fix_keeps_the_final_of_a_context_only_speakers_restored_sentence(project, reviewer, senior):
    (state,) = add_rows(project, [{"document": "a", "speaker": "问", "text": "嗯你在地里千活吗？"}])
    context_speakers.choose(state.sentence.document, ["问"], [], senior)
    assert fresh(state).status == "excluded"
    exclusions.bring_back(project, senior, state.pk)
    review(project, reviewer, state, "你在地里千活吗？")
    corrected = sentence_repairs.correct_or_split(project, senior, state.pk, "嗯你在地里干活吗？", "问")
    assert fresh(corrected).final.written_text == "你在地里干活吗？"


def test_drafting_again_spares_a_persons_rewrite_through_two_repairs(project, reviewer):
    (state,) = add_texts(project, "嗯我千活，他上班。")
    review(project, reviewer, state, "本人千活，他上班。")
    first = sentence_repairs.correct_or_split(project, reviewer, state.pk, "嗯我千活，\n他上班。", "")
    corrected = sentence_repairs.correct_or_split(project, reviewer, first.pk, "嗯我去干活，", "")
    draft(project, "rules", again=True)
    assert fresh(corrected).draft.written_text.startswith("本人")


def test_a_repair_says_when_its_sentences_are_excluded(project, reviewer, senior):
    _question, state = add_rows(
        project,
        [
            {"document": "a", "speaker": "问", "text": "多大？"},
            {"document": "a", "speaker": "答", "text": "九十，真棒。"},
        ],
    )
    context_speakers.choose(state.sentence.document, ["问"], [], senior)
    review(project, reviewer, state, "九十。")
    first = sentence_repairs.correct_or_split(project, senior, state.pk, "九十，\n真棒。", "问")
    assert "is excluded as" in lineage.outcome(first.pk)
