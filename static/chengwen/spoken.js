// The spoken sentence: what is marked on it, and selecting spans with mouse or keys.
// Each character gets an element that knows its place in code points, so no UTF-16 offset is ever used.

import { box, changeTags, changeText, given, onSpans, parseTag, readTags } from "./answer.js";

const DRAG_PIXELS = 5;

const line = (form) => form.querySelector(".spoken");
const comparing = (form) => form.classList.contains("comparing");
const spokenCharacters = (form) => (comparing(form) ? [] : [...line(form).querySelectorAll("[data-s]")]);
const ordered = ({ anchor, focus }) => [Math.min(anchor, focus), Math.max(anchor, focus)];

export function index(form) {
  const walker = document.createTreeWalker(line(form), NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  let [spoken, written] = [0, 0];
  for (const node of nodes) {
    const within = node.parentElement.tagName;
    const characters = [...node.data].map((character) => {
      const element = Object.assign(document.createElement("span"), { textContent: character });
      if (within !== "INS") element.dataset.s = spoken++;
      if (within !== "DEL") element.dataset.w = written++;
      return element;
    });
    node.replaceWith(...characters);
  }
  line(form).dataset.written = box(form).value;
}

export function paint(form) {
  for (const element of line(form).querySelectorAll("[data-s], [data-w]")) element.className = "";
  const characters = spokenCharacters(form);
  const mark = (start, end, name, point) => {
    if (start === end)
      (characters[start] ?? characters.at(-1))?.classList.add(`${point}-${characters[start] ? "before" : "after"}`);
    for (const { classList } of characters.slice(start, end)) classList.add(classList.contains(name) ? "twice" : name);
  };
  for (const { start, end } of readTags(form).map(([value]) => parseTag(value))) {
    if (start !== undefined) mark(start, end, "marked", "gap");
  }
  for (const { dataset } of form.querySelectorAll(".findings li")) {
    if (dataset.spoken) mark(...dataset.spoken.split(":").map(Number), "pointed", "gap");
    const written = dataset.written ? [...line(form).querySelectorAll("[data-w]")] : [];
    for (const element of written.slice(...dataset.written.split(":").map(Number))) element.classList.add("pointed");
  }
  if (form.picked) mark(...ordered(form.picked), "picked", "caret");
}

function pick(form, anchor, focus) {
  form.picked = anchor === undefined ? null : { anchor, focus };
  paint(form);
}

/** Starts selecting, on the first edit that has no span yet, else on the first word. */
export function startPicking(form, suggested) {
  if (!onSpans(form) || comparing(form)) return;
  line(form).focus();
  const { start, end } = suggested.length ? parseTag(suggested[0]) : {};
  if (!form.picked) pick(form, ...(start === undefined ? given(form).words[0] : [start, end]));
}

/** Labels the selection; with none, the whole sentence. The same label on the same span again takes it off. */
export function labelSpan(form, code) {
  const span = form.picked ? ordered(form.picked) : [0, [...given(form).spoken].length];
  const value = [code, ...span].join(":");
  const tags = readTags(form);
  const others = tags.filter(([other]) => other !== value && other !== code);
  if (document.activeElement !== line(form) || form.pickedByMouse) {
    form.picked = null;
    box(form).focus();
  }
  changeTags(form, tags.some(([other]) => other === value) ? others : [...others, [value, ""]]);
}

export function onPointerDown(form, event) {
  const from = event.target.closest?.(".spoken [data-s]");
  form.drag = null;
  if (!from || !onSpans(form) || comparing(form)) return;
  event.preventDefault();
  line(form).focus();
  form.drag = { from: Number(from.dataset.s), x: event.clientX, y: event.clientY };
}

/** A drag that leaves the sentence stops at its edge. */
export function onPointerMove(form, { target, clientX, clientY, buttons }) {
  const { drag } = form;
  if (!drag || !buttons || (!drag.moved && Math.hypot(clientX - drag.x, clientY - drag.y) < DRAG_PIXELS)) return;
  const { top, bottom } = line(form).getBoundingClientRect();
  const edge = clientY < top ? 0 : clientY > bottom ? spokenCharacters(form).length - 1 : (drag.to ?? drag.from);
  drag.to = Number(target.closest?.(".spoken [data-s]")?.dataset.s ?? edge);
  drag.moved = form.pickedByMouse = true;
  pick(form, Math.min(drag.from, drag.to), Math.max(drag.from, drag.to) + 1);
}

export function onPointerUp(form, target) {
  const { drag } = form;
  const edit = target.closest?.(".spoken .edit");
  form.drag = null;
  if (drag?.moved) return;
  if (edit && getSelection().isCollapsed && line(form).dataset.written === box(form).value) {
    const text = [...box(form).value];
    for (const [start, length, old] of JSON.parse(edit.dataset.undo)) text.splice(start, length, old);
    changeText(form, text.join(""));
  } else if (drag) {
    form.pickedByMouse = true;
    pick(form, ...given(form).words.find(([, end]) => drag.from < end));
  } else if (target === box(form)) {
    pick(form);
  }
}

/** Returns whether the key was one of span selection's. */
export function onKey(form, { key, shiftKey, target }) {
  if (target !== line(form) || comparing(form)) return false;
  const { words } = given(form);
  const length = words.at(-1)[1];
  const [start, end] = ordered(form.picked ?? { anchor: 0, focus: 0 });
  const units = ["ArrowLeft", "ArrowRight"].includes(key) ? words : Array.from({ length }, (_, at) => [at, at + 1]);
  const forward = ["ArrowRight", "ArrowDown"].includes(key);
  if (key.startsWith("Arrow") && shiftKey && form.picked) {
    const { anchor, focus } = form.picked;
    pick(
      form,
      anchor,
      forward
        ? (units.find(([, to]) => to > focus)?.[1] ?? length)
        : (units.findLast(([from]) => from < focus)?.[0] ?? 0),
    );
  } else if (key.startsWith("Arrow")) {
    // From a word, a step by character first narrows to the character at that end.
    const narrows = units !== words && end - start > 1;
    const next = forward
      ? units.find(([, to]) => to > (narrows ? start : end))
      : units.findLast(([from]) => from < (narrows ? end : start));
    if (next) pick(form, ...next);
  } else if (key === " ") {
    // Once for the point before the selection; at a point, on to the next.
    const at = start === end ? Math.min(end + 1, length) : start;
    pick(form, at, at);
  } else if (key === "Delete" || key === "Backspace") {
    const apart = (tag) =>
      tag.start === tag.end || start === end
        ? tag.end < start || end < tag.start
        : tag.end <= start || end <= tag.start;
    changeTags(
      form,
      readTags(form).filter(([value]) => parseTag(value).start === undefined || apart(parseTag(value))),
    );
  } else if (key === "Escape" || key === "Enter") {
    pick(form);
    box(form).focus();
  } else {
    return false;
  }
  form.pickedByMouse = false;
  return true;
}
