// What the editor's keys and buttons do, short of saving.

import { box, changeTags, changeText, given, labelName, parseTag, quote, readTags, suggestions } from "./answer.js";
import { contentOf, keep } from "./keep.js";
import { csrfToken, failureNotice } from "./site.js";
import { index, paint } from "./spoken.js";
import { play } from "./voice.js";

export const parse = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;

export async function fetchPart(address, options) {
  const response = await fetch(address, { headers: { "HX-Request": "true" }, ...options }).catch(() => null);
  return response?.ok ? parse(await response.text()) : null;
}

export function showHints(form) {
  const tags = suggestions(form).map(parseTag);
  const hint = form.querySelector(".suggestion");
  hint.hidden = !tags.length;
  hint.querySelector("b").textContent = tags
    .map((tag) => `${labelName(form, tag.code)} ${quote(form, tag)}`.trim())
    .join(" · ");
  for (const label of form.querySelectorAll(".label"))
    label.classList.toggle(
      "suggested",
      tags.some(({ code }) => code === label.dataset.code),
    );
  paint(form);
}

/** Fetches the diff, checks and suggestions for the form as it is now. */
export async function inspect(form) {
  clearTimeout(form.inspection);
  const question = () => {
    const body = new URLSearchParams([
      ["written_text", box(form).value],
      ...readTags(form).map(([value]) => ["label", value]),
    ]);
    if (form.classList.contains("comparing")) body.set("base", given(form).draft.text);
    return body;
  };
  const body = question();
  const asked = body.toString();
  body.set("label_ids", form.elements.label_ids.value);
  body.set("csrfmiddlewaretoken", csrfToken());
  const line = form.querySelector(".spoken");
  const part = await fetchPart(line.dataset.inspect, { method: "POST", body });
  if (!part || question().toString() !== asked) return;
  line.replaceChildren(...part.querySelector(".spoken").childNodes);
  form.querySelector(".findings").replaceWith(part.querySelector(".findings"));
  index(form);
  showHints(form);
}

export function togglePanel(form, id) {
  for (const button of form.querySelectorAll("[data-opens]")) {
    const panel = document.getElementById(button.dataset.opens);
    // A comment that has been begun stays in sight, and goes with the save.
    const begun = panel.querySelector("[name=comment]")?.value.trim();
    panel.hidden = panel.disabled = !begun && (panel.id !== id || !panel.hidden);
    button.setAttribute("aria-expanded", !panel.hidden);
  }
  form.edited = true;
  keep(form);
  (form.querySelector(`#${id}:not([hidden]) :is(textarea, select)`) ?? box(form)).focus();
}

export function cancelPanel(form, panel) {
  if (panel.id === "repair") {
    form.elements.spoken_text.value = given(form).spoken;
    form.elements.speaker.value = form.elements.shown_speaker.value;
  }
  form.querySelector(".trouble").replaceChildren();
  togglePanel(form, "none");
}

/** Shows one of the page's reasons for not saving, and returns it. */
export function showTrouble(form, name) {
  const troubles = document.getElementById("troubles").content;
  const trouble = (
    troubles.querySelector(`[data-status="${name}"]`) ?? troubles.querySelector("[data-status=other]")
  ).cloneNode(true);
  form.querySelector(".trouble").replaceChildren(trouble);
  document.querySelector(".where .done").textContent = "";
  return trouble;
}

/** A save would leave a begun repair or exclusion behind. Points at it, and returns whether there is one. */
export function askAboutPanel(form) {
  const { fields } = contentOf(form);
  const repairing = "spoken_text" in fields || "speaker" in fields;
  if (!repairing && !("reason" in fields)) return false;
  const id = "reason" in fields ? "exclude" : "repair";
  if (document.getElementById(id).hidden) togglePanel(form, id);
  showTrouble(form, id);
  document.getElementById(id).scrollIntoView({ block: "nearest" });
  return true;
}

function toggleDialog(id) {
  const dialog = document.getElementById(id);
  if (dialog.open) dialog.close();
  else dialog.showModal();
  return dialog;
}

function reset(form, { text, tags }) {
  changeText(form, text);
  changeTags(form, tags);
  form.declined.clear();
}

export const commands = {
  async accept(form) {
    form.accepting = inspect(form).then(() =>
      changeTags(form, [...readTags(form), ...suggestions(form).map((value) => [value, ""])]),
    );
    await form.accepting;
    form.accepting = null;
  },
  note(form) {
    form.classList.add("noting");
    [...form.querySelectorAll(".spans-note")].at(-1)?.focus();
  },
  play,
  load: reset,
  draft: (form) => given(form).draft && reset(form, given(form).draft),
  spoken: (form) => reset(form, { text: given(form).spoken, tags: [] }),
  compare(form) {
    if (!given(form).draft) return;
    form.classList.toggle("comparing");
    inspect(form);
  },
  async context(form) {
    const shown = [...document.querySelectorAll(".neighbours")];
    const others = form.otherContext ?? (await fetchPart(form.dataset.context))?.querySelectorAll(".neighbours");
    if (!form.isConnected) return;
    if (!others) return form.querySelector(".trouble").replaceChildren(failureNotice());
    const top = form.getBoundingClientRect().top;
    shown.forEach((list, side) => list.replaceWith(others[side]));
    form.otherContext = shown;
    scrollBy(0, form.getBoundingClientRect().top - Math.max(top, innerHeight / 3));
  },
  help: () => toggleDialog("help"),
  async guideline() {
    const dialog = toggleDialog("guideline");
    if (dialog.open)
      dialog.querySelector(".stack").replaceChildren((await fetchPart(dialog.dataset.address)) ?? failureNotice());
  },
};
