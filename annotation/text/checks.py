"""Checks for what a tired reviewer misses. They never block, and stay quiet where they are unsure.

Supplying a subject and mending a pronoun are the job, so a check is silent where a chosen label explains the edit.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import rjieba

from annotation.text.edits import DELETE, FILLER_WORDS, INSERT, MOVE, REPLACE, Edit, edits, words
from annotation.text.numbers import NumberMention, mentions
from corpus.base.i18n import _, excerpt
from corpus.text.characters import content
from corpus.text.context import Context
from corpus.text.records import Answer
from corpus.text.schemes import EDITS, Scheme

NUMBER, NEGATION, NAME, BORROWED, LABELS = "number", "negation", "name", "borrowed", "labels"
# 不 in these negates nothing, or only asks: 不错, 去不去, 不是…吗.
NEGATOR = re.compile(
    r"(?<![差要恨巴舍])(?:没有|没|不|未(?!来)|别(?![的人处])|无法|毫无|缺乏)(?![错过少管论仅但然断久得光])"
)
QUESTION_FORM = re.compile(
    r"(.{1,2})[不没]\1|不是(?=[^，。]*[吗么嘛？])|[特分区告识差类性级个离]别|(?<![^，。])不[对是](?=，)"
)
PRONOUNS = "他她"
NAME_TAGS = ("nr", "nrfg", "nrt", "ns", "nt", "nz")
STYLE_WORDS = re.compile(f"{FILLER_WORDS.pattern}|[的地得了着儿就也都还是又才很挺们个些这那在会要么吗]")
CLAUSE = re.compile(r"[^\W_]+")
SHORTEST_CLAUSE, SHORTEST_PHRASE = 4, 8

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Finding:
    kind: str
    message: str
    spoken: Span | None = None
    written: Span | None = None


@dataclass(frozen=True)
class Case:
    context: Context
    answer: Answer
    scheme: Scheme
    names: Sequence[str] = ()

    @property
    def spoken(self) -> str:
        return self.context.spoken_text

    @property
    def written(self) -> str:
        return self.answer.written_text

    @cached_property
    def edits(self) -> list[Edit]:
        return edits(self.spoken, self.written)

    @cached_property
    def around(self) -> tuple[str, str]:
        """The text before the sentence, and after it."""
        if self.context.given is None:
            return "\n".join(n.text for n in self.context.before), "\n".join(n.text for n in self.context.after)
        before, _sentence, after = self.context.given.partition(self.spoken)
        return before, after

    def explains(self, kind: str, span: Span | None = None) -> bool:
        """Whether a chosen label stands for this kind of edit, at this place if it has a span."""
        for applied in self.answer.labels:
            edit = self.scheme.by_code[applied.code].edit or REPLACE
            here = (
                span is None
                or applied.start is None
                or applied.end is None
                or (applied.start < span[1] and span[0] < applied.end)
            )
            if kind in (edit, EDITS[edit]) and here:
                return True
        return False


def findings(case: Case) -> list[Finding]:
    return [*_numbers(case), *_negations(case), *_names(case), *_borrowed(case), *_labels(case)]


def _numbers(case: Case) -> Iterator[Finding]:
    said, wrote = list(mentions(case.spoken)), list(mentions(case.written))

    def missing(own: list[NumberMention], others: list[NumberMention]) -> list[NumberMention]:
        return [
            mention for mention in own if mention.sure and mention.readings and not any(map(mention.equals, others))
        ]

    def within(mention: NumberMention, text: str, others: list[NumberMention], other_text: str) -> bool:
        """A stutter runs two numbers into one, as in 四十四十."""
        own = text[mention.start : mention.end]
        halves = (other_text[other.start : other.end] for other in others)
        return any(own.endswith(half) and half.startswith(own[: -len(half)]) for half in halves)

    lost = [m for m in missing(said, wrote) if not within(m, case.spoken, wrote, case.written)]
    stuttered = [case.spoken[m.start : m.end] for m in missing(said, wrote) if m not in lost]
    new = [m for m in missing(wrote, said) if not any(s.endswith(case.written[m.start : m.end]) for s in stuttered)]
    if lost and new:
        was, now = case.spoken[lost[0].start : lost[0].end], case.written[new[0].start : new[0].end]
        if not (case.scheme.on_spans and case.explains(REPLACE, (lost[0].start, lost[0].end))):
            message = _("The number {old} has become {new}.", old=was, new=now)
            yield Finding(NUMBER, message, (lost[0].start, lost[0].end), (new[0].start, new[0].end))
        return
    for mention in lost:
        span = (mention.start, mention.end)
        corrected = any(abs(other.start - mention.end) < 12 and other is not mention and other.sure for other in said)
        if not (case.explains(DELETE, span) and (corrected or case.scheme.on_spans)) and not (
            case.scheme.on_spans and case.explains(REPLACE, span)
        ):
            yield Finding(NUMBER, _("The number {old} is lost.", old=case.spoken[slice(*span)]), span)
    nearby = list(mentions("\n".join(case.around))) if new else []
    for mention in new:
        if not (case.explains(INSERT) and any(map(mention.equals, nearby))):
            span = (mention.start, mention.end)
            yield Finding(NUMBER, _("The number {new} was not said.", new=case.written[slice(*span)]), written=span)


def _negators(text: str) -> list[re.Match[str]]:
    return list(NEGATOR.finditer(QUESTION_FORM.sub(lambda form: "　" * len(form[0]), text)))


def _negations(case: Case) -> Iterator[Finding]:
    said, wrote = _negators(case.spoken), _negators(case.written)
    for edit in case.edits:
        old = [n for n in said if edit.start <= n.start() < edit.end]
        new = [n for n in wrote if edit.at <= n.start() < edit.at + len(edit.new)]
        if old and not new and len(wrote) < len(said) and _flips(old[-1], case.spoken, case.written, wrote, edit.at):
            if not (case.scheme.on_spans and all(case.explains(DELETE, negator.span()) for negator in old)):
                yield Finding(NEGATION, _("The negation {old} is lost.", old=old[-1][0]), old[-1].span())
        elif (
            new and not old and len(wrote) > len(said) and _flips(new[-1], case.written, case.spoken, said, edit.start)
        ):
            message = _("The negation {new} was not said.", new=new[-1][0])
            yield Finding(NEGATION, message, written=new[-1].span())


def _flips(negator: re.Match[str], text: str, other: str, others: list[re.Match[str]], near: int) -> bool:
    """Whether what is negated here stands plainly in the other text, and is not negated there as well."""
    negated = text[negator.end() : negator.end() + 2]
    if not negated[:1].isalnum() or any(other.startswith(negated, n.end()) for n in others):
        return False
    if any(near - 3 <= n.start() <= near + 3 for n in others):
        return False
    window = other[max(near - 1, 0) : near + 8]
    before = text[negator.start() - 1 : negator.start()]
    return negated in window or (before + negated[0]) in other[max(near - 2, 0) : near + 8]


def _names(case: Case) -> Iterator[Finding]:
    names = _name_spans(case.spoken, case.names)
    for edit in case.edits:
        if edit.kind != REPLACE or case.explains(REPLACE, (edit.start, edit.end)):
            continue
        old, new = ([p for p in PRONOUNS if p in text.replace("其他", "")] for text in (edit.old, edit.new))
        was = next((case.spoken[a:b] for a, b in names if a < edit.end and edit.start < b), None)
        if len(old) == len(new) == 1 and old != new:
            message = _("{old} has become {new}, and no label says why.", old=old[0], new=new[0])
        elif was and was not in case.written and _is_other_name(case, edit, was):
            message = _("The name {old} has changed, and no label says why.", old=was)
        else:
            continue
        yield Finding(NAME, message, (edit.start, edit.end), (edit.at, edit.at + len(edit.new)))


def _name_spans(text: str, listed: Sequence[str]) -> list[Span]:
    tagged = (
        span
        for span in words(text)
        if span[1] - span[0] > 1 and rjieba.tag(text[slice(*span)], False)[0][1] in NAME_TAGS
    )
    return [*tagged, *((at, at + len(name)) for name in listed if (at := text.find(name)) >= 0)]


def _is_other_name(case: Case, edit: Edit, was: str) -> bool:
    """The dictionary takes many plain words for names, so both sides have to look like one."""
    if was in case.names:
        return True
    there = (
        span
        for span in _name_spans(case.written, case.names)
        if span[0] < edit.at + len(edit.new) and edit.at < span[1]
    )
    slip = len(edit.old) == len(edit.new) and len(was) > 2 and edit.new[0] == edit.old[0]
    return slip or any(case.written[slice(*span)] not in case.spoken for span in there)


def _borrowed(case: Case) -> Iterator[Finding]:
    before, after = case.around
    own = content(case.spoken)
    for text, is_next in ((after, True), (before, False)):
        clauses = [clause for clause in CLAUSE.findall(text) if len(clause) >= SHORTEST_CLAUSE]
        # From an earlier sentence comes the subject or topic that an omission lacks, so only more than that counts.
        if not is_next:
            clauses = [clause for clause in clauses if len(clause) >= SHORTEST_PHRASE or not case.explains(INSERT)]
        phrases = (
            [c[at : at + SHORTEST_PHRASE] for c in clauses for at in range(len(c) - SHORTEST_PHRASE + 1)]
            if is_next
            else []
        )
        for taken in (*clauses, *phrases):
            if (at := case.written.find(taken)) >= 0 and taken not in own and _is_inserted(case, at, at + len(taken)):
                if is_next:
                    message = _("“{text}” comes from a later sentence.", text=excerpt(taken))
                else:
                    message = _("“{text}” comes from an earlier sentence.", text=excerpt(taken))
                yield Finding(BORROWED, message, written=(at, at + len(taken)))
                return


def _is_inserted(case: Case, start: int, end: int) -> bool:
    new = sum(max(min(end, edit.at + len(edit.new)) - max(start, edit.at), 0) for edit in case.edits if not edit.move)
    return 2 * new > end - start


def _is_style(case: Case, edit: Edit) -> bool:
    """A particle more or less is style. So is a word for a word, unless the scheme labels each such span."""
    old = content(edit.old)
    if edit.kind == DELETE and (FILLER_WORDS.fullmatch(old) or content(case.spoken[edit.end :]).startswith(old[0])):
        return old in ("啊", "呀", "呢", "吧", "嘛", "啦") and not case.spoken[edit.end : edit.end + 1].isalnum()
    if edit.kind == REPLACE and not case.scheme.on_spans:
        return True
    return not edit.move and not STYLE_WORDS.sub("", old + content(edit.new))


def _labels(case: Case) -> Iterator[Finding]:
    changes = [edit for edit in case.edits if edit.kind]
    if not case.answer.labels:
        if edit := next((edit for edit in changes if not _is_style(case, edit)), None):
            spoken, written = ((edit.start, edit.end), None) if edit.old else (None, (edit.at, edit.at + len(edit.new)))
            yield Finding(LABELS, _("The rewrite changes the sentence, but it has no label."), spoken, written)
        return
    kinds = {edit.kind for edit in changes}
    for applied in case.answer.labels:
        label = case.scheme.by_code[applied.code]
        wanted = EDITS.get(label.edit) or label.edit
        # A replacement can hide any other edit, and a deletion beside an insertion can be a replacement or a move.
        possible = {DELETE, INSERT, REPLACE, MOVE} if REPLACE in kinds or MOVE in kinds or len(kinds) > 1 else kinds
        if not changes or (wanted in (DELETE, INSERT) and wanted not in possible):
            span = None if applied.start is None or applied.end is None else (applied.start, applied.end)
            message = _("Label {code} is chosen, but the rewrite has no such change.", code=label.code)
            yield Finding(LABELS, message, span)
            return
