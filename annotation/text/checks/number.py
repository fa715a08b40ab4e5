"""The check for a number that the rewrite changes, loses or invents."""

from collections.abc import Iterator, Sequence

from annotation.text.checks.base import Case, Check, RaisedAlert
from annotation.text.edits import DELETE, INSERT, REPLACE
from annotation.text.numbers import NumberMention, mentions
from corpus.base.i18n import _

SELF_CORRECTION_REACH = 12  # characters between a wrong number and the one that corrects it


class NumberCheck(Check):
    kind = "number"

    @property
    def name(self) -> str:
        return _("number")

    def alerts(self, case: Case) -> Iterator[RaisedAlert]:
        spoken_numbers = list(mentions(case.spoken))
        lost, added = _lost_and_added(spoken_numbers, list(mentions(case.written)))
        if lost and added:
            old, new = lost[0], added[0]
            if not (case.scheme.on_spans and case.explains(REPLACE, old.span)):
                message = _("The number {old} has become {new}.", old=old.text, new=new.text)
                yield self.alert(message, old.span, new.span)
            return
        for old in lost:
            if not _is_loss_explained(case, old, spoken_numbers):
                yield self.alert(_("The number {old} is missing from the rewrite.", old=old.text), old.span)
        in_context = list(mentions("\n".join(case.around))) if added else []
        for new in added:
            if not (case.explains(INSERT) and any(map(new.equals, in_context))):
                yield self.alert(_("The number {new} is not in the spoken sentence.", new=new.text), written=new.span)


def _lost_and_added(
    spoken: Sequence[NumberMention], written: Sequence[NumberMention]
) -> tuple[list[NumberMention], list[NumberMention]]:
    only_spoken = _unmatched(spoken, written)
    stutters = [old for old in only_spoken if any(_is_stutter_of(old.text, new.text) for new in written)]
    lost = [old for old in only_spoken if old not in stutters]
    added = [new for new in _unmatched(written, spoken) if not any(old.text.endswith(new.text) for old in stutters)]
    return lost, added


def _unmatched(numbers: Sequence[NumberMention], others: Sequence[NumberMention]) -> list[NumberMention]:
    return [number for number in numbers if number.sure and number.readings and not any(map(number.equals, others))]


def _is_stutter_of(spoken: str, written: str) -> bool:
    """A stutter runs two numbers into one, as in 四十四十."""
    return spoken.endswith(written) and written.startswith(spoken[: -len(written)])


def _is_loss_explained(case: Case, lost: NumberMention, spoken_numbers: Sequence[NumberMention]) -> bool:
    if case.scheme.on_spans:
        return case.explains(DELETE, lost.span) or case.explains(REPLACE, lost.span)
    # A label on the whole sentence says too little, so the speaker must also have corrected the number.
    is_corrected = any(
        other is not lost and other.sure and abs(other.start - lost.end) < SELF_CORRECTION_REACH
        for other in spoken_numbers
    )
    return is_corrected and case.explains(DELETE, lost.span)
