"""The keystrokes from the `rules` draft to a published rewrite, without and with the keys for whole words.

    python -m benchmarks.rewrite_keys PAIRS_FOLDER CS2W_FILE

PAIRS_FOLDER has IUfA's elderly pairs, and CS2W_FILE is CS2W's val.jsonl. Either may be -, to leave it out. Each plan is
played in the real editor, in Chromium, and the run stops if one does not make its rewrite.
"""

import json
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Page, expect

from benchmarks import corpora
from benchmarks.browser import signed_in_page
from benchmarks.installation import PROJECT, PROJECT_NAME, Admin, installed
from benchmarks.rewrite_keys.keyboard import WORD_COMMANDS, Keyboard, Press, Typing, press_command
from benchmarks.rewrite_keys.search import Plan, Search

REVIEWER = "reviewer"


@dataclass(frozen=True, slots=True)
class Pair:
    spoken: str
    written: str
    document: str = ""  # empty if the sentence stands alone


def _rows(path: Path) -> Iterator[dict[str, str]]:
    return map(json.loads, path.read_bytes().splitlines())


def _one_line(text: str) -> str:
    return text.replace("\n", "").strip()


def elderly_pairs(folder: Path) -> list[Pair]:
    return [
        Pair(_one_line(row["origin_content"]), _one_line(row["formal_content"]), path.stem)
        for path in sorted(folder.glob("*.jsonl"))
        for row in _rows(path)
    ]


def cs2w_pairs(path: Path) -> list[Pair]:
    return [Pair(_one_line(row["content"]), _one_line(row["ref"])) for row in _rows(path)]


def word_keys_in(plan: Plan) -> list[str]:
    return [step.key for step in plan.steps if isinstance(step, Press) and step.key in WORD_COMMANDS]


def plan_and_play(page: Page, pair: Pair) -> tuple[Plan, Plan]:
    """The cheapest plans before and after, for the sentence that is open."""
    opened = json.loads(page.get_attribute("form.answer", "data-initial") or "")
    if opened["spoken"] != pair.spoken:
        raise SystemExit(f"The page shows {opened['spoken']}, and not {pair.spoken}")
    keyboard = Keyboard(page, pair.spoken)
    before = Search(keyboard, pair.written, with_word_keys=False).cheapest(opened["draft"]["text"])
    after = Search(keyboard, pair.written, with_word_keys=True).cheapest(opened["draft"]["text"])
    keyboard.close()
    if after.keystrokes >= before.keystrokes:
        after = before
    elif not word_keys_in(after):  # the second search was luckier, and that is no saving
        before = after
    for plan in {before, after}:
        if (made := keyboard.play(plan.steps)) != pair.written:
            raise SystemExit(f"{plan.steps} made {made}, and not {pair.written}")
    return before, after


def measure(pairs: Sequence[Pair]) -> list[tuple[Plan, Plan]]:
    """One reviewer goes through them in order, so a sentence's context holds the rewrites before it."""
    rows = [{"spoken_text": pair.spoken} | ({"document": pair.document} if pair.document else {}) for pair in pairs]
    with installed() as site:
        path = site.home / "pairs.jsonl"
        path.write_bytes(corpora.jsonl(rows))
        site.run("project", "create", PROJECT_NAME)
        site.run("import", PROJECT_NAME, path)
        site.run("draft", PROJECT_NAME, "--drafter", "rules")
        site.serve()
        admin = Admin(site)
        admin.post_form(f"{PROJECT}/members/process/", {"overlap": 0, "drafts": "on"}, allow_redirects=False)
        admin.invite_reviewer(REVIEWER)
        plans = []
        with signed_in_page(site.url, REVIEWER, f"{PROJECT}/review/") as page:
            for pair in pairs:
                plans.append(plan_and_play(page, pair))
                print(f"{len(plans)} of {len(pairs)}", end="\r", file=sys.stderr)
                ticket = page.input_value("[name=ticket]")
                with page.expect_response("**/save/"):
                    press_command(page, "save")
                expect(page.locator(f'[name=ticket][value="{ticket}"]')).to_have_count(0)
        return plans


def _typed(plan: Plan) -> int:
    return sum(step.keystrokes for step in plan.steps if isinstance(step, Typing))


def report(title: str, plans: Sequence[tuple[Plan, Plan]]) -> None:
    befores, afters = zip(*plans, strict=True)
    print(f"{title}: {len(plans)} pairs, of which {sum(not plan.steps for plan in befores)} need no key")
    for name, side in (("before", befores), ("after", afters)):
        total, typed = sum(plan.keystrokes for plan in side), sum(map(_typed, side))
        print(f"  {name}: {total} keystrokes, {total / len(plans):.1f} a pair; {typed} of them type text")
    saved = sum(before.keystrokes - after.keystrokes for before, after in plans)
    helped = sum(after.keystrokes < before.keystrokes for before, after in plans)
    print(f"  saved: {saved / sum(plan.keystrokes for plan in befores):.1%}, in {helped} pairs")
    print(f"  word keys pressed: {dict(Counter(key for plan in afters for key in word_keys_in(plan)).most_common())}")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("pairs_folder", type=Path)
    parser.add_argument("cs2w_file", type=Path)
    arguments = parser.parse_args()
    if arguments.pairs_folder != Path("-"):
        report("Elderly pairs", measure(elderly_pairs(arguments.pairs_folder)))
    if arguments.cs2w_file != Path("-"):
        report("CS2W", measure(cs2w_pairs(arguments.cs2w_file)))


if __name__ == "__main__":
    main()
