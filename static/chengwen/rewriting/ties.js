// Shows what belongs together in the spoken sentence and the rewrite, at the cursor and under the mouse.

import { rewriteBox } from "../answer.js";
import { boxSelection, counterparts, elementAt, flag } from "./sides.js";
import { outcomeOf } from "./tools.js";
import { wordAt } from "./word-edits.js";

const drawnForm = () => [...document.querySelectorAll("form.answer")].find((form) => form.diff);

function targetsOf({ characters }, outcome) {
  if (!outcome) return [];
  const spoken = (outcome.spokenTargets ?? []).flatMap((range) => characters.spoken.slice(...range));
  return [...spoken, ...characters.written.slice(...outcome.target)];
}

/** Ties the word at the cursor to the other side, and dims the buttons that have nothing to do. */
function showCursor(form) {
  const word = document.activeElement === rewriteBox(form) && wordAt(form.diff, boxSelection(form));
  const [, cursor] = boxSelection(form);
  const gap = form.diff.edits.findIndex(({ at, to }) => at === cursor && to === cursor);
  const elements = word ? [form.characters.written[word[0]], form.characters.written[word[1] - 1]] : [];
  if (word && gap >= 0) elements.push(form.querySelector(`[data-edit="${gap}"]`));
  const tied = elements.filter(Boolean).flatMap((element) => counterparts(form, element));
  flag(form, "data-at-cursor", tied);
  for (const button of form.querySelectorAll(".word-tools [data-command]")) {
    button.setAttribute("aria-disabled", !outcomeOf(form, button));
  }
}

/** Ties what is under the mouse to the other side, or shows what the button there would work on. */
function showHover(form, event) {
  const button = event.target.closest?.(".word-tools [data-command]");
  const element = event.target.closest?.(".spoken, .rewrite-box") && elementAt(event);
  let elements = element ? counterparts(form, element) : [];
  if (button) elements = targetsOf(form, outcomeOf(form, button));
  flag(form, "data-hovered", elements);
}

document.addEventListener("mousemove", (event) => {
  if (drawnForm()) showHover(drawnForm(), event);
});

let frame;

/** Once for each frame: opening a sentence draws it, focuses it and moves its cursor. */
export function showCursorSoon() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => drawnForm() && showCursor(drawnForm()));
}

for (const type of ["selectionchange", "focusin", "focusout", "compositionend", "sides-drawn"]) {
  document.addEventListener(type, showCursorSoon);
}
