// The buttons under the rewrite, and clicks on spoken words. They make the edits of word-edits.js in the text box.

import { comparing, onSpans, overlaps, rewriteBox } from "../answer.js";
import { rangeInRewrite, sharedEnds } from "./diff.js";
import { dropSpans } from "./restored-spans.js";
import { boxSelection, editOf, selectInBox } from "./sides.js";
import * as wordEdits from "./word-edits.js";

const peopleOf = (form) => [...form.querySelectorAll("[data-person]")].map(({ dataset }) => dataset.person);
const pickedRange = ({ picked }) => [picked.anchor, picked.focus].sort((a, b) => a - b);
const isPicking = (form) => form.picked && !comparing(form) && document.activeElement !== rewriteBox(form);
const boxState = (form) => JSON.stringify([rewriteBox(form).value, boxSelection(form)]);

// The letters that an input method is still composing lie in the box, and are no words yet.
let isComposing = false;
for (const type of ["compositionstart", "compositionend", "focusout"]) {
  document.addEventListener(type, () => (isComposing = type === "compositionstart"), { capture: true });
}

/** What the button would do now. Words that are selected in the spoken sentence stand for their part of the rewrite. */
export function outcomeOf(form, { dataset: { command, person } }) {
  if (isComposing) return null;
  const { diff } = form;
  const picked = isPicking(form) && pickedRange(form);
  if (picked && command === "bring-back") {
    const [start, end] = picked;
    const selected = diff.edits.filter((edit) => overlaps(edit, { start, end }));
    return wordEdits.takeBack(diff, selected, picked);
  }
  const selection = picked ? rangeInRewrite(diff, picked) : boxSelection(form);
  if (!selection) return null;
  if (person) return wordEdits.putPerson(diff, selection, person);
  // Spoken words that are gone already leave only a cursor, and its neighbour is not meant.
  if (picked && command === "delete-word" && selection[0] === selection[1]) return null;
  const last = !picked && form.lastPerson?.state === boxState(form) ? form.lastPerson.person : undefined;
  return wordEdits.BY_COMMAND[command](diff, selection, peopleOf(form), last);
}

/** Changes only the characters that differ, as one step of the browser's own undo. */
function write(form, written) {
  const box = rewriteBox(form);
  const old = [...box.value];
  const [head, tail] = sharedEnds(old, written);
  const added = written.slice(head, written.length - tail).join("");
  if (!added && old.length === written.length) return;
  // A browser joins an edit to the typing before and after it, unless the selection has moved in between.
  box.select();
  selectInBox(form, [head, old.length - tail]);
  document.execCommand(added ? "insertText" : "delete", false, added);
  box.select();
}

function apply(form, outcome) {
  const box = rewriteBox(form);
  if (!outcome || box.readOnly || outcome.written.join("").length > box.maxLength) return;
  box.focus();
  // A box that is out of sight takes no focus, and the text would go to whichever field has it.
  if (document.activeElement !== box) return;
  const textBefore = box.value;
  form.picked = null;
  write(form, outcome.written);
  selectInBox(form, outcome.selection);
  if (outcome.spokenTargets && onSpans(form) && !comparing(form)) dropSpans(form, outcome.spokenTargets, textBefore);
  form.lastPerson = outcome.person && { person: outcome.person, state: boxState(form) };
  form.dispatchEvent(new Event("words-edited", { bubbles: true }));
}

export const wordCommands = Object.fromEntries(
  [...Object.keys(wordEdits.BY_COMMAND), "put-person"].map((name) => [
    name,
    (form, button) => apply(form, outcomeOf(form, button)),
  ]),
);

/** What a click on the spoken sentence does: a changed word comes back, and any other is selected, or deleted. */
function clickOutcome(form, element, deletes) {
  const { diff } = form;
  const edit = editOf(form, element);
  const offset = Number(element.dataset.s);
  if (edit) return wordEdits.takeBack(diff, [edit], element.dataset.s && wordEdits.spokenWordIn(diff, edit, offset));
  const [from, to] = rangeInRewrite(diff, [offset, offset + 1]);
  const word = diff.writtenWords.find(([, end]) => from < end) ?? [from, to];
  return deletes ? wordEdits.deleteWord(diff, word) : { written: diff.written, selection: word, target: word };
}

export function clickWord(form, element, deletes) {
  if (!isComposing) apply(form, clickOutcome(form, element, deletes));
}
