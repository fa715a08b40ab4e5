// Draws the spoken sentence and the rewrite, each whole and with its own marks, and ties them together.
// The rewrite's marks lie on an invisible copy of its text behind the text box, so the box stays the browser's own.
// Each character gets an element that knows its place in code points: data-s if spoken, and data-w if written.

import { rewriteBox } from "../answer.js";
import { follow, halvesOf, isLetter, kindOf, parseDiff, placesInRewrite } from "./diff.js";

export const spokenLine = (form) => form.querySelector(".spoken");
const backdrop = (form) => form.querySelector(".backdrop");

/** The selection in the rewrite, in code points. */
export function boxSelection(form) {
  const { value, selectionStart, selectionEnd } = rewriteBox(form);
  return [selectionStart, selectionEnd].map((offset) => [...value.slice(0, offset)].length);
}

export function selectInBox(form, range) {
  const text = [...rewriteBox(form).value];
  rewriteBox(form).setSelectionRange(...range.map((offset) => text.slice(0, offset).join("").length));
}

/** Fills the line, and returns the elements of its characters. Each edit gets an element, even if it is empty here. */
function drawLine(line, diff, text, key, tag, rangeOf) {
  const characters = text.map((character, offset) => {
    const element = Object.assign(document.createElement("span"), { textContent: character });
    element.dataset[key] = offset;
    if (!isLetter(character)) element.dataset.punctuation = "";
    return element;
  });
  const nodes = [];
  let position = 0;
  diff.edits.forEach((edit, place) => {
    const [start, end] = rangeOf(edit);
    const element = document.createElement(start < end ? tag : "span");
    element.className = `edit ${kindOf(diff, edit)}`;
    element.dataset.edit = place;
    element.append(...characters.slice(start, end));
    nodes.push(...characters.slice(position, start), element);
    position = end;
  });
  line.replaceChildren(...nodes, ...characters.slice(position));
  return characters;
}

function draw(form, diff) {
  form.diff = diff;
  form.characters = {
    spoken: drawLine(spokenLine(form), diff, diff.spoken, "s", "del", ({ start, end }) => [start, end]),
    written: drawLine(backdrop(form), diff, diff.written, "w", "ins", ({ at, to }) => [at, to]),
  };
  form.dispatchEvent(new Event("sides-drawn", { bubbles: true }));
}

const followed = (form, diff) => follow(diff, [...rewriteBox(form).value], boxSelection(form)[1]);

/** Shows the diff that the server has put on a spoken line: the form's own, or a reply's. */
export function showDiff(form, line = spokenLine(form)) {
  const diff = followed(form, parseDiff(JSON.parse(line.dataset.diff)));
  spokenLine(form).dataset.written = rewriteBox(form).value;
  if (JSON.stringify(diff) !== JSON.stringify(form.diff)) draw(form, diff);
}

/** Keeps the marks on their words from the moment that the rewrite changes. */
export function followTyping(form) {
  const diff = followed(form, form.diff);
  if (diff !== form.diff) draw(form, diff);
}

export const editOf = (form, element) => form.diff.edits[element.closest("[data-edit]")?.dataset.edit];

/** The elements on both sides that belong with this one: its whole edit, or else its word. */
export function counterparts(form, element) {
  const { diff, characters } = form;
  const edit = editOf(form, element);
  if (edit) {
    const places = halvesOf(diff, edit).map((half) => diff.edits.indexOf(half));
    return places.flatMap((place) => [...form.querySelectorAll(`[data-edit="${place}"]`)]);
  }
  const places = placesInRewrite(diff);
  const { s, w } = element.dataset;
  const offset = Number(w ?? places[s]);
  const [start, end] = diff.writtenWords.find(([, to]) => offset < to);
  const spoken = characters.spoken.filter((_element, at) => start <= places[at] && places[at] < end);
  return [...spoken, ...characters.written.slice(start, end)];
}

/** Gives these elements the attribute, and takes it from all others. */
export function flag(form, attribute, elements) {
  for (const element of form.querySelectorAll(`[${attribute}]`)) element.removeAttribute(attribute);
  for (const element of elements) element.setAttribute(attribute, "");
}

/** The character or edit at a point, on either side. The text box covers the rewrite's. */
export function elementAt({ clientX, clientY }) {
  return document
    .elementsFromPoint(clientX, clientY)
    .find((element) => element.matches("[data-s], [data-w], [data-edit]"));
}
