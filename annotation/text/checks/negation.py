"""The check for a negation that the rewrite loses or adds."""

import re
from collections.abc import Iterator, Sequence

from annotation.text.checks.base import Case, Check, RaisedAlert
from annotation.text.edits import DELETE
from corpus.base.i18n import _

# The lookarounds leave out words in which 不 negates nothing, such as 不错 and 差不多.
NEGATOR = re.compile(
    r"(?<![差要恨巴舍])(?:没有|没|不|未(?!来)|别(?![的人处])|无法|毫无|缺乏)(?![错过少管论仅但然断久得光])"
    r"|没得|甭|冇|(?<!约)莫(?![名非过如大斯言])"  # dialect, which a rewrite puts into the standard's words
)
# Questions (去不去, 有没得, 不是…吗), words with 别 (特别), and the 不对 of a self-correction.
NOT_NEGATING = re.compile(
    r"(.{1,2})[不没]\1|有(?:没得|冇)|不是(?=[^，。]*[吗么嘛？])|[特分区告识差类性级个离]别|(?<![^，。])不[对是](?=，)"
)

Negator = re.Match[str]


class NegationCheck(Check):
    kind = "negation"

    @property
    def name(self) -> str:
        return _("negation")

    def alerts(self, case: Case) -> Iterator[RaisedAlert]:
        in_spoken = _negators(case.spoken)
        in_written = _negators(case.written)
        for edit in case.edits:
            removed = [negator for negator in in_spoken if edit.start <= negator.start() < edit.end]
            added = [negator for negator in in_written if edit.at <= negator.start() < edit.written_end]
            if removed and not added and len(in_written) < len(in_spoken):
                old = removed[-1]
                is_labelled = case.scheme.on_spans and all(case.explains(DELETE, negator.span()) for negator in removed)
                if not is_labelled and _flips(old, case.spoken, case.written, in_written, edit.at):
                    yield self.alert(_("The negation {old} is missing from the rewrite.", old=old.group()), old.span())
            elif added and not removed and len(in_written) > len(in_spoken):
                new = added[-1]
                if _flips(new, case.written, case.spoken, in_spoken, edit.start):
                    yield self.alert(
                        _("The negation {new} is not in the spoken sentence.", new=new.group()), written=new.span()
                    )


def _negators(text: str) -> list[Negator]:
    blanked = NOT_NEGATING.sub(lambda match: "　" * len(match.group()), text)  # keeps the offsets
    return list(NEGATOR.finditer(blanked))


def _flips(negator: Negator, text: str, other_text: str, other_negators: Sequence[Negator], near: int) -> bool:
    """Whether the words that are negated in `text` stand near that offset of the other text, and not negated."""
    negated = text[negator.end() : negator.end() + 2]
    if not negated[:1].isalnum():
        return False
    for other in other_negators:
        if other_text.startswith(negated, other.end()) or abs(other.start() - near) <= 3:
            return False
    without_negator = text[negator.start() - 1 : negator.start()] + negated[0]
    return (
        negated in other_text[max(near - 1, 0) : near + 8] or without_negator in other_text[max(near - 2, 0) : near + 8]
    )
