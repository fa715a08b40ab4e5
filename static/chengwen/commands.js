// What the editor's keys and buttons do, short of saving.

import { rewriteBox, changeLabels, changeText, comparing, initialData, readLabels, suggestions } from "./answer.js";
import { contentOf, storeCopy } from "./unsaved.js";
import { csrfToken, failureNotice } from "./site.js";
import { controlOf } from "./keys.js";
import { showDiff } from "./rewriting/sides.js";
import { wordCommands } from "./rewriting/tools.js";
import { showAnswer } from "./scrolling.js";
import { highlight, startPicking } from "./spoken.js";
import { showSuggestions } from "./suggestions.js";

export const parseHtml = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;

export async function fetchPart(address, options) {
  const response = await fetch(address, { headers: { "HX-Request": "true" }, ...options }).catch(() => null);
  return response?.ok ? parseHtml(await response.text()) : null;
}

export function showHints(form) {
  showSuggestions(form);
  highlight(form);
}

/** Fetches the diff, checks and suggestions for the form as it is now. */
export async function inspect(form) {
  clearTimeout(form.inspectionTimer);
  const currentQuery = () => {
    const body = new URLSearchParams([
      ["written_text", rewriteBox(form).value],
      ...readLabels(form).map(([value]) => ["label", value]),
    ]);
    if (comparing(form)) body.set("base", initialData(form).draft.text);
    return body;
  };
  const body = currentQuery();
  const sentQuery = body.toString();
  body.set("label_ids", form.elements.label_ids.value);
  body.set("csrfmiddlewaretoken", csrfToken());
  const line = form.querySelector(".spoken");
  const part = await fetchPart(line.dataset.inspect, { method: "POST", body });
  if (!part || currentQuery().toString() !== sentQuery) return;
  form.querySelector(".alerts").replaceWith(part.querySelector(".alerts"));
  showDiff(form, part.querySelector(".spoken"));
  showHints(form);
}

export function togglePanel(form, id) {
  for (const button of form.querySelectorAll("[data-opens]")) {
    const panel = document.getElementById(button.dataset.opens);
    // A comment that has been begun stays in sight, and goes with the save.
    const hasComment = panel.querySelector("[name=comment]")?.value.trim();
    const opens = panel.id === id && panel.hidden;
    panel.hidden = panel.disabled = !(hasComment || opens);
    button.setAttribute("aria-expanded", !panel.hidden);
  }
  form.edited = true;
  storeCopy(form);
  (form.querySelector(`#${id}:not([hidden]) :is(textarea, select)`) ?? rewriteBox(form)).focus();
  form.querySelector(`#${id}:not([hidden])`)?.scrollIntoView({ block: "nearest" });
}

export function cancelPanel(form, panel) {
  if (panel.id === "repair") {
    form.elements.spoken_text.value = initialData(form).spoken;
    form.elements.speaker.value = form.elements.shown_speaker.value;
  }
  form.querySelector(".save-error").replaceChildren();
  togglePanel(form, "none");
}

/** Shows one of the page's reasons for not saving, and returns it. */
export function showSaveError(form, name) {
  const messages = document.getElementById("save-errors").content;
  const template = messages.querySelector(`[data-status="${name}"]`) ?? messages.querySelector("[data-status=other]");
  const message = template.cloneNode(true);
  form.querySelector(".save-error").replaceChildren(message);
  document.querySelector(".where .done").textContent = "";
  return message;
}

/** A save would leave a begun repair or exclusion behind. Points at it, and returns whether there is one. */
export function askAboutPanel(form) {
  const { fields } = contentOf(form);
  const repairing = "spoken_text" in fields || "speaker" in fields;
  if (!repairing && !("reason" in fields)) return false;
  const id = "reason" in fields ? "exclude" : "repair";
  if (document.getElementById(id).hidden) togglePanel(form, id);
  showSaveError(form, id);
  document.getElementById(id).scrollIntoView({ block: "nearest" });
  return true;
}

function toggleDialog(id) {
  const dialog = document.getElementById(id);
  if (dialog.open) dialog.close();
  else dialog.showModal();
  return dialog;
}

function reset(form, { text, tags: labels }) {
  changeText(form, text);
  changeLabels(form, labels);
  form.declined?.clear();
}

export const commands = {
  ...wordCommands,
  async accept(form) {
    form.accepting = inspect(form).then(() =>
      changeLabels(form, [...readLabels(form), ...suggestions(form).map((value) => [value, ""])]),
    );
    await form.accepting;
    form.accepting = null;
  },
  /** Makes an alert's fix. The rewrite may have changed since the alert came, so its place is asked for again. */
  async fix(form, { dataset: { fix } }) {
    form.accepting = inspect(form).then(() => {
      const alert = form.querySelector(`.alerts li:has([data-fix="${CSS.escape(fix)}"])`);
      if (!alert || !form.isConnected || form.querySelector(".spoken").dataset.written !== rewriteBox(form).value)
        return;
      const [start, end] = alert.dataset.written.split(":").map(Number);
      changeText(form, [...rewriteBox(form).value].toSpliced(start, end - start, fix).join(""));
    });
    await form.accepting;
    form.accepting = null;
  },
  note(form) {
    form.classList.add("noting");
    [...form.querySelectorAll(".spans-note")].at(-1)?.focus();
  },
  write(form) {
    const box = rewriteBox(form);
    box.focus();
    box.setSelectionRange(box.value.length, box.value.length);
    showAnswer(form);
  },
  load(form, answer) {
    reset(form, answer);
    showAnswer(form);
  },
  draft(form) {
    const { draft } = initialData(form);
    if (draft) reset(form, draft);
  },
  "earlier-answer": (form) => reset(form, initialData(form).answer),
  spoken: (form) => reset(form, { text: initialData(form).spoken, tags: [] }),
  compare(form) {
    if (!initialData(form).draft) return;
    form.classList.toggle("comparing");
    inspect(form);
  },
  async context(form) {
    const shown = [...document.querySelectorAll(".neighbours")];
    const others = form.otherContext ?? (await fetchPart(form.dataset.context))?.querySelectorAll(".neighbours");
    if (!form.isConnected) return;
    if (!others) return form.querySelector(".save-error").replaceChildren(failureNotice());
    const top = form.getBoundingClientRect().top;
    shown.forEach((list, index) => list.replaceWith(others[index]));
    form.otherContext = shown;
    scrollBy(0, form.getBoundingClientRect().top - Math.max(top, innerHeight / 3));
  },
  span: (form) => startPicking(form, suggestions(form)),
  help() {
    const dialog = toggleDialog("help");
    for (const row of dialog.querySelectorAll("[data-presses]")) row.hidden = !controlOf(row.dataset.presses);
    for (const group of dialog.querySelectorAll(".keys"))
      group.hidden = !group.querySelector("p, button:not([hidden])");
  },
  async guideline() {
    const dialog = toggleDialog("guideline");
    if (!dialog.open) return;
    const guideline = await fetchPart(dialog.dataset.address);
    dialog.querySelector(".stack").replaceChildren(guideline ?? failureNotice());
  },
};
