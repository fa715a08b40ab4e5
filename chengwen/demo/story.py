"""The sample project's two weeks, day by day. Each interview has 28 sentences."""

from annotation.models import Exclusion, Flag
from annotation.reviewing import examples, exclusions, gold, queue, review_settings
from annotation.reviewing.explanations import Explanation
from chengwen.demo import accounts, results
from chengwen.demo.clock import Clock
from chengwen.demo.simulation import MARK, Reviewer, Simulation
from corpus.models import Project, Role
from corpus.projects import glossaries
from corpus.text.glossary import Term

DAYS = 14
FIRST_GUIDELINE = """## 本项目（样例，由模型编写）

- 访谈和草稿都由模型编写，讲述人是虚构的，已有的审校是模拟的。
- 草稿读起来通顺，也可能是错的。先核对数字、否定词和“谁做了什么”，再看标签。
- 方言词先查词表。词表里没有、又拿不准的，提交讨论。"""
SECOND_GUIDELINE = "- 哪怕只补了一个“我”或“您”，也记成分缺失。第一周的分歧大多出在这里。"
FIRST_TERMS = {"辰光": "时候", "晓得": "知道", "莫得": "没有", "啥子": "什么", "俺": "我", "地窨子": "地窨子"}
LATER_TERMS = {"老汉": "父亲", "赶场": "赶集", "海椒": "辣椒", "夜儿个": "昨天", "姆妈": "妈妈", "麦香": "麦香"}
FIRST_DISPUTES = (14, 22, 24)  # in 渡口: a wrong year, an idiom and a dialect word, for the visitor to rule on
GOLD = {
    ("林场", 15): "量词用错了：树论“棵”，记成分错误。“就就”是重复，记成分冗余。",
    ("林场", 22): "“不到一半”是没有一半，别改成“一半多”。补了主语“我”，记成分缺失。",
    ("豆腐坊", 2): "改口时保留后说的“第四代”。",
    ("豆腐坊", 13): "“怕有”是估计的语气，要保留。只是换了说法，不加标签。",
    ("豆腐坊", 18): "“恼火”在这里是日子困难，不是生气。换方言词不加标签。",
}


class Story:
    def __init__(self, project: Project, clock: Clock) -> None:
        self.project = project
        self.clock = clock
        self.admin, _lead, _senior, sample_reviewer = accounts.sample_accounts(project)
        self.senior = accounts.create(project, "simulated-senior", Role.SENIOR)
        self.careful = Reviewer(accounts.create(project, "simulated-a", Role.REVIEWER), care=0.94, seconds=26)
        self.steady = Reviewer(accounts.create(project, "simulated-b", Role.REVIEWER), care=0.82, seconds=19)
        self.hasty = Reviewer(accounts.create(project, "simulated-c", Role.REVIEWER), care=0.62, seconds=9)
        self.newcomer = Reviewer(sample_reviewer, care=0.8, seconds=30)
        self.work = Simulation(project, self.senior, clock)

    def play(self) -> None:
        self.work.extend_guideline(FIRST_GUIDELINE)
        self._add_terms(FIRST_TERMS)
        self._first_week()
        self._second_week()
        self._leave_work_for_the_visitor()

    def _first_week(self) -> None:
        work = self.work
        self.clock.begin_day(13)
        work.begin("林场", self.careful, self.steady)
        self._review(12, self.careful, self.steady)

        self.clock.begin_day(12)
        self._review(16, self.careful, self.steady)
        work.rule_on_disputes("林场")

        self.clock.begin_day(11)
        work.begin("豆腐坊", self.hasty, self.newcomer)
        self._review(18, self.hasty, self.newcomer)
        work.discuss(
            "豆腐坊",
            15,
            Flag.Reason.REWRITE,
            (self.newcomer.user, "草稿把“我老汉”写成“我丈夫”，可她这时还是个孩子。是不是指父亲？"),
            (self.careful.user, "西南话里“老汉”是父亲，前面几句讲的也是跟妈妈学手艺。"),
        )

        self.clock.begin_day(10)
        self._review(10, self.hasty, self.newcomer)
        work.close_discussion("豆腐坊", 15, "是父亲。我把它和另外几个方言词加进词表。")
        self._add_terms(LATER_TERMS)
        work.rule_on_disputes("豆腐坊")

        self.clock.begin_day(9)
        work.begin("修表摊", self.steady, self.hasty)
        self._review(28, self.steady, self.hasty)
        work.discuss(
            "修表摊",
            15,
            Flag.Reason.GUIDELINE,
            (self.hasty.user, "只补了一个“他们”，也要记成分缺失吗？这样几乎句句都有。"),
            (self.steady.user, "我有时记有时不记，希望规范里写明白。"),
        )

        self.clock.begin_day(8)
        work.close_discussion("修表摊", 15, "要记。单看这一句，不知道是谁怕。规范已补上这一条。")
        work.rule_on_disputes("修表摊")
        self._choose_gold()
        work.extend_guideline(SECOND_GUIDELINE)
        example = Explanation(f"{MARK}补了主语“他们”，就记成分缺失。")
        examples.add(self.project, self.senior, work.state("修表摊", 15), example)

    def _second_week(self) -> None:
        work = self.work
        self.clock.begin_day(6)
        work.begin("村小", self.careful, self.newcomer)
        self._review(28, self.careful, self.newcomer)
        work.rule_on_disputes("村小")

        self.clock.begin_day(5)
        work.begin("养蚕", self.steady)
        self._review(28, self.steady)
        work.begin("小面摊", self.hasty)
        self._review(13, self.hasty)  # and never comes back to it
        work.discuss(
            "养蚕",
            16,
            Flag.Reason.TRANSCRIPT,
            (self.steady.user, "“辣烘”是不是转写错了？没有录音可以核对。@sample-lead"),
            (self.careful.user, "像是养蚕人家避讳用的叫法。按规范，拿不准的词照原样保留。"),
        )

        self.clock.begin_day(4)
        work.overlook(self.steady, "渡口", FIRST_DISPUTES)
        work.begin("渡口", self.careful, self.steady)
        self._review(20, self.careful, self.steady)

        self.clock.begin_day(3)
        self._review(8, self.careful, self.steady)
        work.rule_on_disputes("渡口", leave=FIRST_DISPUTES)
        results.publish_and_evaluate(self.project, self.admin, self.clock)

        self.clock.begin_day(2)
        work.begin("学手机", self.steady, self.careful)
        self._review(15, self.steady, self.careful)
        for title in ("豆腐坊", "修表摊", "养蚕"):
            work.mend_missed_mistakes(title)
        exclusions.exclude(self.project, self.senior, work.ids["修表摊", 23], Exclusion.Reason.FILLER)

        self.clock.begin_day(1)
        self._review(13, self.steady, self.careful)
        work.discuss(
            "学手机",
            22,
            Flag.Reason.REWRITE,
            (self.careful.user, "“要钱的都是坏蛋”是说明书上的话，补“上面写着”算不算添加内容？"),
            (self.steady.user, "上一句刚说了“最后一页写着呢”，我觉得有依据。请 @sample-senior @sample-admin 定一下。"),
        )

    def _leave_work_for_the_visitor(self) -> None:
        """The sample reviewer goes on with an interview of their own. 纱厂 is for whoever else opens Review first, and
        the rest of 夜班车 for the next."""
        self.work.begin("邮路", self.newcomer)
        self._review(9, self.newcomer)
        self.work.begin("夜班车", self.careful)
        self._review(10, self.careful)
        self.work.assign("夜班车", None)
        queue.hand_back(self.project, self.careful.user)
        review_settings.change(self.project, overlap=None)

    def _review(self, count: int, *reviewers: Reviewer) -> None:
        for reviewer in reviewers:
            self.work.review(reviewer, count)

    def _add_terms(self, terms: dict[str, str]) -> None:
        glossaries.add(self.project, [Term(spoken, written) for spoken, written in terms.items()])

    def _choose_gold(self) -> None:
        for sentence, explanation in GOLD.items():
            self.work.confirm(self.work.state(*sentence))
            gold.choose(self.project, self.senior, self.work.ids[sentence], Explanation(MARK + explanation))
