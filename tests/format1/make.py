"""Makes the files in this folder: what Chengwen stored in storage format 1, and what it said of them.

It runs against commit b595646 only, and pytest does not collect it:

    git worktree add ../format1 b595646
    PYTHONPATH=../format1 python tests/format1/make.py

It is here to show how the files came about. Do not make them again to get a test to pass: users hold data like them.
The transcripts, reviews and comments are model-written samples, and the people in them are invented.
"""

import csv
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import django

from tests.sites import ROOT, Site, Visitor

HERE = Path(__file__).resolve().parent
INPUTS = HERE / "inputs"
COMMIT = "b595646"

if not subprocess.check_output(["git", "-C", ROOT, "rev-parse", "HEAD"], text=True).startswith(COMMIT):
    sys.exit(f"Set PYTHONPATH to a checkout of {COMMIT}.")
scratch = tempfile.TemporaryDirectory()
WORK = Path(scratch.name)
site = Site(WORK / "home")
site.env["PYTHONPATH"] = str(ROOT)
os.environ.clear()
os.environ.update(site.env, DJANGO_SETTINGS_MODULE="chengwen.settings")
django.setup()

from annotation.reviews import Screen  # noqa: E402
from corpus.records import Tag  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connections  # noqa: E402
from django.db.models.signals import pre_save  # noqa: E402
from django.test import Client  # noqa: E402

from annotation import adjudication, discussion, exclusions, gold, openings, process, queue, repairs  # noqa: E402
from annotation.models import SentenceState  # noqa: E402
from corpus import guidelines, metadata  # noqa: E402
from corpus.models import Document, Project, User  # noqa: E402
from evaluation import figures, privacy  # noqa: E402
from evaluation.models import Backup, Experiment, Release, Summary  # noqa: E402
from tests.films import wav  # noqa: E402
from tests.scenes import answer, field, jsonl, screen  # noqa: E402
from tests.scripted_llm import ScriptedLLM  # noqa: E402

PROJECTS = {"talks": "coas2w", "spans": "cs2w", "groups": "coas2w"}
ROLES = {"sample-rui": "reviewer", "sample-kai": "reviewer", "sample-sen": "senior", "sample-lea": "lead"}
ADMIN = "sample-ada"
TAGGER = "sample-tagger"
TAGGER_SENTENCES = ["嗯，我在码头上扛过包。", "那个，你想吃啥就说。", "呃，后来就搬到城里去了。", "今天天气很好。"]

MILL = [
    answer("我是一九六八年进的厂，那年十七岁。", 1, 4),
    answer("带我的师傅叫王示例，她的手很快。", 1, 3),
    answer("我们家就住在样本路12号，离工厂不远。", 3),
    answer("那时候很累，三班倒，一站就是八个小时。", 2, 3),
    answer("车间里很吵，说话全靠喊。", 3, 4),
    answer("后来厂里派我去黄山疗养了一回。", 4),
    answer("你们要找我，就打13800000000这个电话。"),
]
SHIP = [
    answer("我第一次上船，吐了整整三天。", 3, 4),
    answer("船长说，吐完就好了。", 4),
    answer("我们那条船从北往南运煤。", 2),
    answer("一趟下来至少要半个月。", 3, 4),
    answer("最怕的是起雾，什么也看不见。", 3, 4),
    answer("靠岸后的第一件事，就是给家里写信。", 3),
]
TOFU = [
    answer("我们家做豆腐已经有三代人了。", 3, 4),
    answer("豆子头天晚上就得泡上。", 4),
    answer("点卤最要紧，多了少了都不行。", 3),
    answer("天不亮就推着车上街去卖豆腐。", 4),
    answer("现在孩子们都不愿意干这个了。"),
]


def user(name):
    return User.objects.get(username=f"sample-{name}")


def signed_in(name):
    client = Client(HTTP_HOST="127.0.0.1")
    client.force_login(user(name))
    return client


def state(project, document, position):
    return SentenceState.objects.of(project).get(sentence__document__name=document, sentence__position=position)


def load(project, *names, flags=()):
    site.run("import", project.name, *(INPUTS / project.name / name for name in names), *flags)


def review(project, name, answers):
    """Saves the answers to the sentences that the queue offers this person next."""
    for number, given in enumerate(answers):
        opening = openings.opened(project, user(name), queue.next_task(project, user(name)))
        openings.save(project, user(name), opening.screen, given, 6.5 + number)


def export(project, *formats):
    out = WORK / project.name
    site.run("export", project.name, "--out", out, "--name", "1.0", "--format", ",".join(formats))
    if "full" in formats:
        shutil.copyfile(out / "full.jsonl", HERE / f"{project.name}.full.jsonl")


def review_in_overlap(talks):
    rui, kai, sen = map(user, ("rui", "kai", "sen"))
    process.change(talks, overlap=100, blind=50, spot_checks=0)
    load(talks, "纺织厂.csv", "跑船.csv", flags=["--context-only", "访员"])
    site.run("draft", "talks", "--drafter", "rules")
    review(talks, "rui", [*MILL, *SHIP])
    other = answer("那时候可累了，三班倒，一站就是九个钟头。", 2)  # the wrong number raises an alert
    review(talks, "kai", [*MILL[:3], other, *MILL[4:], *SHIP[:3], answer("一趟下来要半个多月。", 4), *SHIP[4:]])
    assert state(talks, "跑船", 1).blind and not state(talks, "纺织厂", 2).blind

    disputed = state(talks, "纺织厂", 5)
    typed = answer("那时候非常累，三班倒，一站就是八个钟头。", 2, 3)
    discussion.raise_flag(talks, kai, screen(disputed), "“钟头”算口语词吗？@sample-sen", typed, "labels")
    discussion.reply(talks, rui, disputed.sentence.flags.get(), "我觉得要换成“小时”。")
    adjudication.rule(talks, sen, screen(disputed), MILL[3], "“钟头”是*口语词*，一律改成“小时”。", 20.0)
    adjudication.rule(talks, sen, screen(state(talks, "跑船", 4)), SHIP[3], all_right=True)
    discussion.raise_flag(talks, rui, screen(state(talks, "跑船", 6)), "“头一件”要不要改？", reason="guideline")


def review_with_second_round(talks):
    rui, kai, sen = map(user, ("rui", "kai", "sen"))
    process.change(talks, overlap=0, second_round=100)
    load(talks, "豆腐坊.csv")
    site.run("draft", "talks", "--drafter", "rules")
    exclusions.exclude(talks, rui, state(talks, "豆腐坊", 4).pk, "filler")
    exclusions.exclude(talks, rui, state(talks, "豆腐坊", 5).pk, "sensitive")
    exclusions.exclude(talks, rui, state(talks, "豆腐坊", 7).pk, "needs_context")
    exclusions.bring_back(talks, sen, state(talks, "豆腐坊", 7).pk)
    repairs.correct(talks, rui, state(talks, "豆腐坊", 6).pk, "天不亮就推着车，呃，上街去卖豆腐。", "示例丙")
    review(talks, "rui", TOFU)
    for given in TOFU:
        checked = queue.next_task(talks, kai, second_round=True).state
        first_round = checked.sentence.annotations.get(kind="review")
        adjudication.check(talks, kai, Screen(checked.pk, parent_id=first_round.pk), [True, True, True], given, 3.0)
    process.change(talks, second_round=0)


def write_examples(talks):
    sen, lea = user("sen"), user("lea")
    discussion.add_to_guideline(talks, sen, state(talks, "纺织厂", 5))
    discussion.add_to_guideline(talks, sen, state(talks, "豆腐坊", 2))
    last = guidelines.current(talks)
    guidelines.revise(talks, lea, last.text + "\n\n## 拿不准的时候\n\n先提出讨论，不要猜。", last.version)


def make_talks(talks):
    start = "# 示例规范\n\n这份规范由模型撰写，只作示例。\n\n- 删去语气词和重复。\n- 不改变原意。\n\n## 例句"
    guidelines.revise(talks, user("lea"), start, 0)
    review_in_overlap(talks)
    review_with_second_round(talks)
    load(talks, "邮递员.jsonl", flags=["--as", "final"])
    load(talks, "果园.csv")
    site.run("describe", "talks", INPUTS / "talks" / "details.csv")
    write_examples(talks)

    chosen = state(talks, "邮递员", 5)
    gold.choose(talks, user("sen"), chosen.pk, "主语后置，要调回句首。")
    gold.attempt(talks, user("kai"), screen(chosen), answer("很多老人不识字，我就念给他们听。", 2, 3), 9.0, spot=True)
    decisions = {("name", "王示例"): "replace", ("address", "样本路12号"): "replace", ("name", "黄山"): "keep"}
    privacy.decide(talks, decisions)

    load(talks, "修表.srt")
    (sound := WORK / "修表.wav").write_bytes(wav())
    site.run("attach", "talks", sound)
    site.run("draft", "talks", "--drafter", "rules")
    review(talks, "rui", [answer("我这个修表摊已经摆了四十多年。", 3, 4)])

    export(talks, "coas2w", "full", "chat")
    site.run("train", "talks", "--name", TAGGER)
    site.run("evaluate", "talks", "--drafter", "rules", "--drafter", TAGGER)
    # Only a large project stores its figures, so the limit is lowered.
    for kind in (figures.OUTCOMES, figures.AGREEMENT, figures.STATISTICS, figures.MENTIONS):
        replace(kind, at_once_up_to=0).of(talks, user("lea"))
        while Summary.objects.exclude(job__state="done").exists():
            time.sleep(0.1)


def make_spans(spans):
    process.change(spans, overlap=0)
    load(spans, "菜市场.jsonl", flags=["--as", "final"])
    load(spans, "公交车.csv")
    assert signed_in("lea").post("/projects/spans/drafting/limits/", {"budget": "12.5"}).status_code == 302

    def unchanged(question):
        return json.dumps({"written_text": question["sentence"], "error_type": [], "spans": []})

    with ScriptedLLM(unchanged) as llm:
        endpoint = {"BASE_URL": llm.url, "MODEL": "sample-model", "PRICE_IN": "1", "PRICE_OUT": "2"}
        with Site(site.home) as drafting:
            drafting.env |= {f"CHENGWEN_LLM_{name}": value for name, value in endpoint.items()}
            drafting.run("draft", "spans")
    bus = [
        answer("这条线我开了十二年了。", Tag("filler", 0, 1)),
        answer("早高峰的时候人非常多。", Tag("colloquial", 7, 8, "东北话，意思是“非常”")),
        answer("到了终点站再检查一遍车。", Tag("asr", 5, 6, "同音字")),
    ]
    review(spans, "rui", bus)
    queue.hand_back(spans, user("rui"))
    process.reopen(spans, user("lea"), [Document.objects.get(name="公交车").pk])
    again = answer("这条线路我开了十二年。", Tag("filler", 0, 1), Tag("missing", 4, 4, "补“路”"))
    review(spans, "kai", [again, *bus[1:]])
    export(spans, "cs2w", "full")


def make_groups(groups):
    """Documents that this commit groups wrongly, beside two that it groups rightly."""
    process.change(groups, overlap=0)
    load(groups, "上海.csv", "西安.csv")
    site.run("draft", "groups", "--drafter", "rules")
    for document, count in (("1", 4), ("2", 3)):
        for position in range(1, count + 1):
            opening = openings.opened(groups, user("rui"), queue.Task(state(groups, document, position), None))
            openings.save(groups, user("rui"), opening.screen, opening.start, 5.0)
    slip = SentenceState.objects.get(sentence__spoken_text="一起大雾就停航，码头上全都是人。")
    repairs.correct(groups, user("rui"), slip.pk, "一起大雾就停航，码头上全部是人。", "")
    export(groups, "coas2w")

    load(groups, "成都.csv", "武汉.csv")
    load(groups, "南京.csv", "杭州.csv")
    load(groups, "苏州.csv")
    load(groups, "兰州.csv")
    load(groups, "林场上.csv", "林场下.csv")
    load(groups, "盐场上.csv")
    load(groups, "盐场下.csv")

    load(groups, "甲.csv")
    metadata.describe(Document.objects.get(name="甲"), {"consent": "withdrawn"})
    load(groups, "甲-改.csv")
    load(groups, "甲-副本.csv")

    load(groups, "乙.csv")
    exclusions.exclude(groups, user("rui"), state(groups, "乙", 3).pk, "sensitive")
    load(groups, "乙-改.csv")


def open_review():
    """A review page that is left open across the upgrade."""
    page = signed_in("rui").get("/projects/talks/review/")
    sentence = SentenceState.objects.get(pk=re.search(r'data-sentence="(\d+)"', page.text)[1]).sentence
    return {"user": "sample-rui", "spoken_text": sentence.spoken_text, "ticket": field(page, "ticket")}


def back_up():
    """The backup's own row gets a made-up path. Its members are then compressed, and otherwise unchanged."""

    def elsewhere(instance, **_signal):
        instance.path = "/backups/backup.zip"

    pre_save.connect(elsewhere, sender=Backup)
    call_command("backup", str(WORK / "backup.zip"))
    with zipfile.ZipFile(WORK / "backup.zip") as backup, zipfile.ZipFile(HERE / "backup.zip", "w") as smaller:
        for name in backup.namelist():
            smaller.writestr(name, backup.read(name), zipfile.ZIP_DEFLATED, compresslevel=9)


def pack_home():
    connections.close_all()
    with closing(sqlite3.connect(site.home / "chengwen.sqlite3", isolation_level=None)) as database:
        database.executescript("delete from django_session; vacuum; pragma wal_checkpoint(truncate)")
    with zipfile.ZipFile(HERE / "home.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for path in sorted(site.home.rglob("*")):
            if path.is_file() and not path.name.endswith(("lock", ".turn", "-wal", "-shm")):
                archive.write(path, path.relative_to(site.home))


def texts_by_file():
    found = {}
    for path in sorted((INPUTS / "groups").iterdir()):
        for row in csv.DictReader(path.read_text("utf-8").splitlines()):
            found.setdefault(path.name, {}).setdefault(row["文档"], []).append(row["口语"])
    return found


def reports(project):
    release = Release.objects.get(project__name=project)
    return {
        "dump": site.dump(project),
        "agreement": json.loads(site.run("agreement", project, "--json").stdout),
        "stats": json.loads(site.run("stats", project, "--json").stdout),
        "pseudonyms": privacy.pseudonyms(release.project),
        "release": {
            "id": release.pk,
            "name": release.name,
            "sha256": release.sha256,
            "files": {file["name"]: file["sha256"] for file in release.files},
        },
    }


def guideline_pages():
    """The HTML of each version's text."""
    site.serve()
    visitor = Visitor()
    assert visitor.sign_in(site.url, "sample-lea")
    versions = range(1, guidelines.version(Project.objects.get(name="talks")) + 1)
    pages = {n: visitor.get(f"{site.url}/projects/talks/guideline/?version={n}").text for n in versions}
    return {n: re.search("<article[^>]*>(.*?)</article>", page, re.DOTALL)[1] for n, page in pages.items()}


def tagger_drafts():
    site.run("project", "create", "new")
    site.load("new", "new.jsonl", jsonl({"spoken_text": text} for text in TAGGER_SENTENCES))
    site.run("draft", "new", "--drafter", TAGGER)
    return [{"spoken_text": row["spoken_text"], "draft": row["draft"]} for row in site.dump("new")]


def dump_after_import(project):
    with Site(WORK / f"{project}-imported") as empty:
        empty.run("project", "create", "new")
        empty.run("import", "new", HERE / f"{project}.full.jsonl")
        return empty.dump("new")


def main():
    site.add_user(ADMIN, "--admin")
    for project, scheme in PROJECTS.items():
        site.run("project", "create", project, "--scheme", scheme)
        for name, role in ROLES.items():
            site.add_user(name, "--project", project, "--role", role)
    make_talks(Project.objects.get(name="talks"))
    make_spans(Project.objects.get(name="spans"))
    make_groups(Project.objects.get(name="groups"))
    expected = {"token": site.run("user", "token", ADMIN).stdout.strip(), "open_review": open_review()}
    back_up()
    pack_home()

    # The data folder is packed, so nothing below is in it.
    expected |= {project: reports(project) for project in PROJECTS}
    for project in ("talks", "spans"):
        expected[project]["dump_after_import"] = dump_after_import(project)
    experiment = site.run("evaluate", "talks", "--show", Experiment.objects.get().pk, "--json")
    expected["talks"] |= {"experiment": json.loads(experiment.stdout), "guideline": guideline_pages()}
    expected["groups"]["texts_by_file"] = texts_by_file()
    expected["tagger"] = {"name": TAGGER, "drafts": tagger_drafts()}
    (HERE / "expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    with scratch, site:
        main()
