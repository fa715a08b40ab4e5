// The line of suggested labels. Each quotes the edits that suggest it, and outlines them under the mouse or the focus.

import { changeLabels, comparing, labelName, parseLabel, readLabels, rewriteBox, suggestions } from "./answer.js";

const MOST_QUOTED = 3;

const element = (name, textContent) => Object.assign(document.createElement(name), { textContent });

/** Each edit as [its place among the diff's edits, old text, new text]. */
const editsOf = (form, value) => JSON.parse(form.querySelector(".alerts").dataset.suggestedBy)[value] ?? [];

function suggestionButton(form, value) {
  const button = form.querySelector(".new-suggestion").content.firstElementChild.cloneNode(true);
  const edits = editsOf(form, value);
  const quotes = edits
    .slice(0, MOST_QUOTED)
    .flatMap(([, old, added]) => [" ", old && element("del", old), added && element("ins", added)]);
  button.value = value;
  button.querySelector("b").textContent = labelName(form, parseLabel(value).code);
  button.querySelector("span").append(...quotes, edits.length > MOST_QUOTED ? " …" : "");
  return button;
}

export function showSuggestions(form) {
  const values = suggestions(form);
  const line = form.querySelector(".suggestion");
  const list = line.querySelector(".suggested-labels");
  const buttons = values.map((value) => suggestionButton(form, value));
  // Replacing the buttons with their equals would take the focus from one.
  const isSame = (button, index) => button.isEqualNode(list.children[index] ?? null);
  if (buttons.length !== list.children.length || !buttons.every(isSame)) list.replaceChildren(...buttons);
  line.hidden = !values.length;
  const codes = values.map((value) => parseLabel(value).code);
  for (const label of form.querySelectorAll(".label")) {
    label.classList.toggle("suggested", codes.includes(label.dataset.code));
  }
  outlineEdits(form);
}

/** The values that the person is pointing at: one suggestion, or those of a label. */
function pointedValues(form) {
  const choices = ":is(.suggested-labels button, .label.suggested)";
  const pointed = form.querySelector(`${choices}:hover`) ?? form.querySelector(`${choices}:focus-within`);
  return suggestions(form).filter(
    (value) => value === pointed?.value || parseLabel(value).code === pointed?.dataset.code,
  );
}

function outlineEdits(form) {
  // Compared with the draft, the diff shows other edits than those that suggest.
  const values = comparing(form) ? [] : pointedValues(form);
  const places = values.flatMap((value) => editsOf(form, value).map(([place]) => place));
  for (const edit of form.querySelectorAll("[data-edit]")) {
    edit.classList.toggle("suggests", places.includes(Number(edit.dataset.edit)));
  }
}

for (const type of ["mouseover", "focusin", "focusout"]) {
  document.addEventListener(type, () => {
    const form = document.querySelector("form.answer");
    if (form) outlineEdits(form);
  });
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest(".suggested-labels button");
  if (!button) return;
  const { form, value } = button;
  if (document.activeElement === button) rewriteBox(form).focus();
  changeLabels(form, [...readLabels(form), [value, ""]]);
});
