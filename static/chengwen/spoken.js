// The spoken sentence: what is pointed out on it, and selecting spans with mouse, finger or keys.

import {
  rewriteBox,
  changeLabels,
  comparing,
  initialData,
  onSpans,
  overlaps,
  parseLabel,
  readLabels,
} from "./answer.js";
import { kindOf } from "./rewriting/diff.js";
import { editOf, elementAt, spokenLine } from "./rewriting/sides.js";
import { drawSpanLines } from "./rewriting/span-lines.js";
import { showCursorSoon } from "./rewriting/ties.js";
import { clickWord } from "./rewriting/tools.js";

const DRAG_PIXELS = 5;

const spokenCharacters = (form) => (comparing(form) ? [] : form.characters.spoken);
const ordered = ({ anchor, focus }) => [Math.min(anchor, focus), Math.max(anchor, focus)];
const selection = (form) => ordered(form.picked ?? { anchor: 0, focus: 0 });
const sentenceLength = (form) => initialData(form).words.at(-1)[1];

export function highlight(form) {
  for (const element of [...form.characters.spoken, ...form.characters.written]) element.removeAttribute("class");
  const characters = spokenCharacters(form);
  const mark = (start, end, spanClass, pointClass) => {
    if (start === end && characters[start]) characters[start].classList.add(`${pointClass}-before`);
    else if (start === end) characters.at(-1)?.classList.add(`${pointClass}-after`);
    for (const { classList } of characters.slice(start, end)) classList.add(spanClass);
  };
  drawSpanLines(form, !comparing(form));
  for (const { dataset, className, innerText } of form.querySelectorAll(".terms [data-spans]")) {
    for (const element of JSON.parse(dataset.spans).flatMap((span) => characters.slice(...span))) {
      element.classList.add(className);
      element.title = innerText;
    }
  }
  for (const { dataset } of form.querySelectorAll(".alerts li")) {
    if (dataset.spoken) mark(...dataset.spoken.split(":").map(Number), "pointed", "gap");
    const written = dataset.written ? form.characters.written : [];
    for (const element of written.slice(...dataset.written.split(":").map(Number))) element.classList.add("pointed");
  }
  if (form.picked) mark(...ordered(form.picked), "picked", "caret");
}

function pick(form, anchor, focus) {
  form.picked = anchor === undefined ? null : { anchor, focus };
  highlight(form);
  showCursorSoon();
}

function firstUnlabelledEdit(form) {
  const spans = readLabels(form).map(([value]) => parseLabel(value));
  const needsLabel = (edit) => kindOf(form.diff, edit) !== "punctuation" && !(edit.move && edit.start === edit.end);
  return form.diff.edits.find((edit) => needsLabel(edit) && !spans.some((span) => overlaps(span, edit)));
}

/** Starts selecting, on the first suggestion or edit that has no span yet, else on the first word. */
export function startPicking(form, suggested) {
  if (!onSpans(form) || comparing(form)) return;
  spokenLine(form).focus();
  if (form.picked) return;
  const { start, end } = suggested.length ? parseLabel(suggested[0]) : (firstUnlabelledEdit(form) ?? {});
  if (start === undefined) pick(form, ...initialData(form).words[0]);
  else pick(form, start, end);
}

/** Labels the selection; with none, the whole sentence. The same label on the same span again takes it off. */
export function labelSpan(form, code) {
  const span = form.picked ? ordered(form.picked) : [0, [...initialData(form).spoken].length];
  const value = [code, ...span].join(":");
  const labels = readLabels(form);
  const others = labels.filter(([other]) => other !== value && other !== code);
  if (document.activeElement !== spokenLine(form) || form.pickedByPointer) {
    form.picked = null;
    // On a tablet, the focus would bring up the keyboard after each span.
    if (!form.pickedByTouch) rewriteBox(form).focus();
  }
  changeLabels(form, labels.some(([other]) => other === value) ? others : [...others, [value, ""]]);
}

const picksSpans = (form) => onSpans(form) && !comparing(form);

export function onPointerDown(form, { target, clientX, clientY, pointerType }) {
  const element = target.closest?.(".spoken :is([data-s], [data-edit])");
  form.drag = element && { from: Number(element.dataset.s), x: clientX, y: clientY };
  if (element) form.pickedByTouch = pointerType === "touch";
}

/** A drag that leaves the sentence stops at its edge. */
export function onPointerMove(form, event) {
  const { drag } = form;
  const { clientX, clientY } = event;
  if (!drag || (!drag.moved && Math.hypot(clientX - drag.x, clientY - drag.y) < DRAG_PIXELS)) return;
  // A finger that moves up or down is about to scroll the page.
  if (!drag.moved && form.pickedByTouch && Math.abs(clientY - drag.y) > Math.abs(clientX - drag.x)) return;
  drag.moved = true;
  if (!picksSpans(form) || Number.isNaN(drag.from)) return;
  const { top, bottom } = spokenLine(form).getBoundingClientRect();
  let edge = drag.to ?? drag.from;
  if (clientY < top) edge = 0;
  else if (clientY > bottom) edge = spokenCharacters(form).length - 1;
  // A finger's events all go to the element that it first touched, so the target does not say where it is.
  drag.to = Number(elementAt(event)?.dataset.s ?? edge);
  pickByPointer(form, Math.min(drag.from, drag.to), Math.max(drag.from, drag.to) + 1);
}

function pickByPointer(form, start, end) {
  spokenLine(form).focus();
  form.pickedByPointer = true;
  pick(form, start, end);
}

/** What a click selects: the word, as far as it is in one edit, or the point where words were added. */
function clickedSpan(form, element) {
  const edit = editOf(form, element);
  if (!element.dataset.s) return [edit.start, edit.end];
  const offset = Number(element.dataset.s);
  const [start, end] = initialData(form).words.find(([, to]) => offset < to);
  return edit ? [Math.max(start, edit.start), Math.min(end, edit.end)] : [start, end];
}

/** Where spans are labelled, a click only selects, and with Alt it only edits. Elsewhere it edits. */
export function onPointerUp(form, { target, altKey, detail }) {
  const { drag } = form;
  const element = target.closest?.(".spoken :is([data-s], [data-edit])");
  form.drag = null;
  if (!drag && target === rewriteBox(form)) pick(form);
  // A tap that wobbled is still a tap: after a real drag by touch, no mouse event comes.
  if (!drag || !element || (drag.moved && !form.pickedByTouch)) return;
  if (picksSpans(form) && !altKey) pickByPointer(form, ...clickedSpan(form, element));
  else if (detail < 2) clickWord(form, element, altKey);
}

/** The [start, end] of each word, or of each character. */
function unitsOf(form, byWord) {
  const { words } = initialData(form);
  return byWord ? words : Array.from({ length: sentenceLength(form) }, (_, at) => [at, at + 1]);
}

function extendSelection(form, byWord, forward) {
  const units = unitsOf(form, byWord);
  const { anchor, focus } = form.picked;
  if (forward) {
    const [, end = sentenceLength(form)] = units.find(([, to]) => to > focus) ?? [];
    pick(form, anchor, end);
  } else {
    const [start = 0] = units.findLast(([from]) => from < focus) ?? [];
    pick(form, anchor, start);
  }
}

function moveSelection(form, byWord, forward) {
  const units = unitsOf(form, byWord);
  const [start, end] = selection(form);
  // From a word, a step by character first narrows to the character at that end.
  const narrows = !byWord && end - start > 1;
  const [after, before] = narrows ? [start, end] : [end, start];
  const next = forward ? units.find(([, to]) => to > after) : units.findLast(([from]) => from < before);
  if (next) pick(form, ...next);
}

/** Returns whether the key was one of span selection's. */
export function onKey(form, { key, shiftKey, target }) {
  if (target !== spokenLine(form) || comparing(form)) return false;
  const [start, end] = selection(form);
  if (key.startsWith("Arrow")) {
    const byWord = ["ArrowLeft", "ArrowRight"].includes(key);
    const forward = ["ArrowRight", "ArrowDown"].includes(key);
    if (shiftKey && form.picked) extendSelection(form, byWord, forward);
    else moveSelection(form, byWord, forward);
  } else if (key === " ") {
    // Once for the point before the selection; at a point, on to the next.
    const at = start === end ? Math.min(end + 1, sentenceLength(form)) : start;
    pick(form, at, at);
  } else if (key === "Delete" || key === "Backspace") {
    const isSelected = (label) => label.start !== undefined && overlaps(label, { start, end });
    const remaining = readLabels(form).filter(([value]) => !isSelected(parseLabel(value)));
    changeLabels(form, remaining);
  } else if (key === "Escape" || key === "Enter") {
    pick(form);
    rewriteBox(form).focus();
  } else {
    return false;
  }
  form.pickedByPointer = form.pickedByTouch = false;
  return true;
}
