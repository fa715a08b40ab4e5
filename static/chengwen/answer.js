// Reading and writing the answer in the form: its text, and its labels as [value, note].
// A value is a label's code, or code:start:end in code points.

/** What the server sent with the form: see annotation/web/answer_context.py. */
export function initialData(form) {
  form.initialData ??= JSON.parse(form.dataset.initial);
  return form.initialData;
}

export const rewriteBox = (form) => form.elements.written_text;
export const comparing = (form) => form.classList.contains("comparing");
export const onSpans = (form) => form.querySelector(".spans").hasAttribute("data-empty");

export function parseLabel(value) {
  const [code, start, end] = value.split(":");
  return start === undefined ? { code } : { code, start: Number(start), end: Number(end) };
}

export function labelName(form, code) {
  return form.querySelector(`.label[data-code="${CSS.escape(code)}"] span`)?.textContent ?? code;
}

/** The classes that give a span label its look, and its number. A retired label has neither. */
export function lookOf(form, code) {
  const { look = "", place } = form.querySelector(`.label[data-code="${CSS.escape(code)}"]`)?.dataset ?? {};
  return { classes: look, number: place };
}

function quote(form, { start, end }) {
  if (start === undefined) return "";
  return [...initialData(form).spoken].slice(start, end).join("") || "‸";
}

export function readLabels(form) {
  const data = new FormData(form);
  return data.getAll("label").map((value) => [value, data.get(`note:${value}`) ?? ""]);
}

export function writeLabels(form, labels) {
  const values = labels.map(([value]) => value);
  for (const tick of form.querySelectorAll(".label input")) tick.checked = values.includes(tick.value);
  const startOf = ([value]) => parseLabel(value).start ?? -1;
  const inOrder = [...labels].sort((a, b) => startOf(a) - startOf(b));
  form.querySelector(".spans").replaceChildren(...inOrder.map(([value, note]) => labelItem(form, value, note)));
}

function labelItem(form, value, note) {
  const item = form.querySelector(".new-label").content.firstElementChild.cloneNode(true);
  const label = parseLabel(value);
  item.querySelector("span").textContent = labelName(form, label.code);
  Object.assign(item.querySelector(".spans-note"), { name: `note:${value}`, value: note });
  if (onSpans(form)) {
    const { classes, number = "" } = lookOf(form, label.code);
    item.className += ` lined ${classes}`;
    item.dataset.number = number;
    item.querySelector("[name=label]").value = value;
    item.querySelector("q").textContent = quote(form, label);
    item.querySelector(".failed").hidden = label.start !== undefined;
  }
  return item;
}

/** What the person has taken off is never suggested again. */
export function decline(form, value) {
  form.declined ??= new Set();
  form.declined.add(value);
}

/** Changes the labels as the person asked, and tells the form's listeners. */
export function changeLabels(form, labels) {
  const values = labels.map(([value]) => value);
  for (const [value] of readLabels(form)) {
    if (!values.includes(value)) decline(form, value);
  }
  writeLabels(form, labels);
  form.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Replaces the rewrite the way typing would, so that Ctrl+Z brings the old one back. */
export function changeText(form, text) {
  rewriteBox(form).focus();
  rewriteBox(form).select();
  document.execCommand(text ? "insertText" : "delete", false, text);
}

/** Two spans must share a character. A point need only touch. */
export function overlaps(first, second) {
  if (first.start === first.end || second.start === second.end) {
    return second.start <= first.end && first.start <= second.end;
  }
  return second.start < first.end && first.start < second.end;
}

/** Whether a label that the person chose already answers the suggestion. */
function answersSuggestion(form, chosen, suggested) {
  const sameCode = chosen.code === suggested.code;
  if (chosen.start === undefined || suggested.start === undefined) return sameCode;
  const coversSentence = chosen.end - chosen.start >= [...initialData(form).spoken].length;
  return (sameCode || !coversSentence) && overlaps(chosen, suggested);
}

/** The labels that the edits suggest, less those that the person has already decided on. */
export function suggestions(form) {
  const chosen = readLabels(form).map(([value]) => parseLabel(value));
  const isDecided = (value) =>
    form.declined?.has(value) || chosen.some((label) => answersSuggestion(form, label, parseLabel(value)));
  return JSON.parse(form.querySelector(".alerts").dataset.suggested).filter((value) => !isDecided(value));
}
