// A span goes when its words are brought back, and returns when that is undone.

import { changeLabels, overlaps, parseLabel, readLabels, rewriteBox } from "../answer.js";

/** A span says what was wrong with its words. Once they are all back as they were said, it goes too. */
export function dropSpans(form, spokenTargets, textBefore) {
  const isRestored = ([value]) => {
    const { start, end } = parseLabel(value);
    const isTouched = spokenTargets.some(([from, to]) => overlaps({ start, end }, { start: from, end: to }));
    if (start === end) return spokenTargets.some(([from, to]) => from === start && to === end);
    const isWithin = (edit) => edit.start < end && start < edit.end;
    return isTouched && !form.diff.edits.some(isWithin);
  };
  const labels = readLabels(form);
  const dropped = labels.filter(isRestored);
  if (!dropped.length) return;
  (form.droppedSpans ??= []).push({ textBefore, textAfter: rewriteBox(form).value, dropped });
  changeLabels(form, without(labels, dropped));
}

const without = (labels, others) => labels.filter(([value]) => !others.some(([other]) => other === value));

/** Undo and redo take the spans along that went with an edit. */
function followHistory(form, isUndo) {
  const text = rewriteBox(form).value;
  const step = form.droppedSpans?.findLast(
    (step) => Boolean(step.undone) !== isUndo && text === (isUndo ? step.textBefore : step.textAfter),
  );
  if (!step) return;
  step.undone = isUndo;
  changeLabels(form, [...without(readLabels(form), step.dropped), ...(isUndo ? step.dropped : [])]);
}

document.addEventListener("input", ({ target, inputType }) => {
  if (target.name === "written_text" && inputType?.startsWith("history"))
    followHistory(target.form, inputType === "historyUndo");
});
