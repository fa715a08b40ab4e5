"""The editor's scripts for whole words, on the server's real diffs. They run in the Node that comes with Playwright."""

import json
import random
import subprocess
from pathlib import Path

import playwright
import pytest

from annotation.text.live_diff import live_diff, stops
from corpus.text.characters import content
from tests.sites import ROOT

NODE = Path(playwright.__file__).parent / "driver" / "node"
SCRIPTS = ROOT / "static/chengwen/rewriting"
SERVE = f"""
import {{ createInterface }} from "node:readline";
import * as diffs from "{(SCRIPTS / "diff.js").as_uri()}";
import * as wordEdits from "{(SCRIPTS / "word-edits.js").as_uri()}";
const functions = {{ ...diffs, ...wordEdits, ...wordEdits.BY_COMMAND }};
functions.takeAllBack = (diff) => wordEdits.takeBack(diff, diff.edits);
for await (const line of createInterface(process.stdin)) {{
  const [name, diff, ...rest] = JSON.parse(line);
  console.log(JSON.stringify(functions[name](diffs.parseDiff(diff), ...rest)));
}}
"""
PIECES = ["嗯", "那个", "他", "她们", "明天", "面对面", "说话", "听不见", "𠮷", "😀", "，", "。", "3.5", " ", "ok", "“"]
PEOPLE = ["我妈", "𠮷师傅"]


@pytest.fixture(scope="module")
def script():
    command = [NODE, "--no-warnings", "--input-type=module", "--eval", SERVE]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as node:

        def call(name, spoken, written, *arguments):
            print(json.dumps([name, live_diff(spoken, written), *arguments]), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield call


def press(script, command, box, spoken=None, last=None):
    """In a box, | is the cursor and [] the selection."""
    text = box.replace("|", "").replace("[", "").replace("]", "")
    selection = [box.index("|")] * 2 if "|" in box else [box.index("["), box.index("]") - 1]
    outcome = script(command, spoken or text, text, selection, PEOPLE, last)
    if outcome is None:
        return None
    written, (start, end) = "".join(outcome["written"]), outcome["selection"]
    return written[:start] + ("|" if start == end else f"[{written[start:end]}]") + written[end:]


@pytest.mark.parametrize(
    ("command", "box", "expected"),
    [
        ("delete-word", "𠮷😀明|天来", "𠮷😀|来"),
        ("delete-word", "明天来吧。|", "明天来|。"),
        ("delete-word", "|嗯，明天来", "|明天来"),
        ("delete-word", "明天，那个|。", "明天|。"),
        ("delete-word", "[3].5米", "|.5米"),
        ("delete-word", "。|", None),
        ("move-left", "听不见，面对面。|", "面对面|，听不见。"),
        ("move-left", "好，走了3.5里|。", "走了3.5里|，好。"),
        ("move-left", "他说：“走吧，天|黑了。”", "他说：“天|黑了，走吧。”"),
        ("move-left", "听不|见，面对面。", None),
        ("move-right", "[明天]我们走", "我们[明天]走"),
        ("move-right", "我们走[明天]", None),
        ("swap-pronoun", "他来了，其他人没来。|", "她来了，其他人没来。|"),
        ("swap-pronoun", "她|说他们走", "它|说他们走"),
        ("swap-pronoun", "[它说他们]走", "[他说他们]走"),
        ("swap-pronoun", "弹吉他|", None),
        ("next-person", "他|说她走了", "我妈|说她走了"),
        ("next-person", "|他们走了", "我妈|他们走了"),
        ("next-person", "后来他喂了它。|", "后来我妈|喂了它。"),
        ("next-person", "走了。|", "我妈|走了。"),
        ("next-person", "[那个人]走了", "我妈|走了"),
        ("find-filler", "那个我们去我们到了|", "那个[我们去]我们到了"),
        ("find-filler", "那个[我们去]我们到了", "[那个]我们去我们到了"),
        ("find-filler", "[那个]我们去我们到了", "那个[我们去]我们到了"),
        ("find-filler", "明天来|", None),
    ],
)
def test_a_key_edits_whole_words(script, command, box, expected):
    assert press(script, command, box) == expected


def test_the_key_for_people_goes_round_them(script):
    assert press(script, "next-person", "我妈|走了", last="我妈") == "𠮷师傅|走了"
    assert press(script, "next-person", "𠮷师傅|走了", last="𠮷师傅") == "我妈|走了"


@pytest.mark.parametrize(
    ("spoken", "box", "expected"),
    [
        ("嗯，那个明天来", "明天来|", "嗯，|明天来"),
        ("嗯我们常去溜达", "我们常去散步。|", "我们常去溜达|。"),
        ("说话都听不见面对面", "|面对面说话都听不见", "说话都听不见面对面|"),
        ("明天来吧", "明天来。|", "明天来吧|。"),
        ("明天来", "他明天来。|", None),
    ],
)
def test_the_nearest_spoken_word_comes_back(script, spoken, box, expected):
    assert press(script, "bring-back", box, spoken) == expected


@pytest.mark.parametrize(
    ("span", "expected"),
    [((0, 1), [0, 0]), ((1, 3), [3, 5]), ((7, 10), [0, 3]), ((1, 10), [0, 9]), ((5, 10), None), ((3, 3), [5, 5])],
)
def test_a_spoken_range_is_found_in_the_rewrite_unless_a_move_has_parted_it(script, span, expected):
    assert script("rangeInRewrite", "嗯说话都听不见面对面", "面对面说话都听不见", span) == expected


def random_pairs(seed, count=150):
    rng = random.Random(seed)
    for _pair in range(count):
        said = rng.choices(PIECES, k=rng.randint(1, 10))
        written = [piece for piece in said if rng.random() < 0.8]
        for piece in rng.choices([*said, *PIECES], k=rng.randint(0, 2)):
            written.insert(rng.randint(0, len(written)), piece)
        if written and rng.random() < 0.5:
            written.append(written.pop(0))
        yield rng, "".join(said), "".join(written)


def test_taking_every_edit_back_gives_the_spoken_sentence(script):
    for _rng, spoken, written in random_pairs(1):
        if spoken != written:
            restored = "".join(script("takeAllBack", spoken, written)["written"])
            assert content(restored) == content(spoken), (spoken, written)
            if restored != spoken:  # the rewrite's marks go at the second time
                assert "".join(script("takeAllBack", spoken, restored)["written"]) == spoken, (spoken, written)


def test_marks_that_follow_the_typing_still_describe_both_texts(script):
    for rng, spoken, written in random_pairs(2):
        start, end = sorted(rng.choices(range(len(written) + 1), k=2))
        added = rng.choice(["", *PIECES])
        typed = written[:start] + added + written[end:]
        diff = script("follow", spoken, written, list(typed), start + len(added))
        rebuilt = spoken
        for edit in reversed(diff["edits"]):
            rebuilt = rebuilt[: edit["start"]] + typed[edit["at"] : edit["to"]] + rebuilt[edit["end"] :]
        assert rebuilt == typed, (spoken, written)
        assert "".join(typed[slice(*word)] for word in diff["writtenWords"]) == typed


def test_no_key_loses_more_than_its_word_or_leaves_the_text(script):
    for rng, spoken, written in random_pairs(3):
        selection = sorted(rng.choices(range(len(written) + 1), k=2))
        selection = rng.choice([selection, [selection[0]] * 2])
        for command in ("move-left", "move-right", "delete-word", "swap-pronoun", "bring-back", "next-person"):
            if outcome := script(command, spoken, written, selection, PEOPLE):
                result, (start, end) = "".join(outcome["written"]), outcome["selection"]
                assert 0 <= start <= end <= len(result)
                if command.startswith("move"):
                    assert sorted(result) == sorted(written)
                    assert selection[0] == selection[1] or result[start:end] == written[slice(*selection)]
                if command == "delete-word":
                    assert result == written[: outcome["target"][0]] + written[outcome["target"][1] :] != written
        assert all(0 <= start < end <= len(written) for start, end in stops(written))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我们去我们到了，嗯，对吧。", ["我们去", "嗯", "对吧"]),
        ("嘿，买点菜什么的，那什么就回来。", ["嘿", "什么的", "那什么"]),
        ("我，我们走。", ["我，"]),
        ("要保健，吃点保健品。", []),
        ("自己对自己好。", []),
    ],
)
def test_fillers_and_restarts_are_found_whole(text, expected):
    assert [text[start:end] for start, end in stops(text)] == expected
