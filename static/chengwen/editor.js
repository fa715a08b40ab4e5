// The answer form: its keys, its live diff, and what happens while a save is on its way.

import { csrfToken } from "./site.js";
import { addSpan } from "./spans.js";

const DIFF_DELAY_MS = 80;

let opened = "";
let leaving = false;
let diffTimer;
let seenMs = 0;
let visibleSince = 0;

const answerForm = () => document.querySelector("form.answer");
const isSaving = (form) => form.classList.contains("htmx-request");

function contentOf(form) {
  const data = new FormData(form);
  return JSON.stringify([data.get("written_text"), data.getAll("label"), data.get("comment")]);
}

function begin() {
  const form = answerForm();
  if (!form) return;
  opened = form.hasAttribute("data-unsaved") ? "" : contentOf(form);
  seenMs = 0;
  visibleSince = performance.now();
  const box = form.elements.written_text;
  if (box.autofocus) {
    box.focus();
    box.setSelectionRange(box.value.length, box.value.length);
  }
}

async function showDiff(form) {
  const spoken = form.querySelector(".spoken");
  const written = form.elements.written_text.value;
  const body = new URLSearchParams({ written_text: written, csrfmiddlewaretoken: csrfToken() });
  const response = await fetch(spoken.dataset.diff, { method: "POST", body, redirect: "manual" }).catch(() => null);
  const html = response?.ok ? await response.text() : null;
  if (html !== null && form.elements.written_text.value === written) spoken.innerHTML = html;
}

function togglePanel(form, id) {
  for (const button of form.querySelectorAll("[data-opens]")) {
    const panel = document.getElementById(button.dataset.opens);
    panel.hidden = panel.id !== id || !panel.hidden;
    panel.disabled = panel.hidden;
    button.ariaExpanded = String(!panel.hidden);
  }
  (form.querySelector(".panel:not([hidden]) :is(textarea, select)") ?? form.elements.written_text).focus();
}

document.addEventListener("keydown", (event) => {
  // Safari ends a composition before its last keydown, which then only has keyCode 229 to show for it.
  if (event.isComposing || event.keyCode === 229) return;
  const form = answerForm();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    const target = event.target.matches("textarea") ? event.target.form : form;
    if (!target || event.repeat || !target.checkVisibility()) return;
    const action = event.target.closest("[data-action]")?.dataset.action;
    target.requestSubmit(target.querySelector(action ? `button[value=${action}]` : "button[name=action]"));
    return;
  }
  if (!form || isSaving(form) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const digit = event.code.match(/^Digit([1-9])$/)?.[1];
  const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (digit && (event.altKey || !typing)) {
    event.preventDefault();
    if (!event.repeat) form.querySelector(`[data-key="${digit}"]`)?.click();
  } else if (event.key === "Escape" && event.target.closest(".answer .panel")) {
    togglePanel(form, null);
  }
});

document.addEventListener("input", ({ target }) => {
  if (target.name !== "written_text") return;
  clearTimeout(diffTimer);
  diffTimer = setTimeout(showDiff, DIFF_DELAY_MS, target.form);
});

// A press on a label button would clear the selection that it is about to mark.
document.addEventListener("mousedown", (event) => {
  if (event.target.closest(".answer .label")) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const form = event.target.closest("form.answer");
  const button = event.target.closest("button");
  if (!form || !button) return;
  // The second click of a double click would land on the next sentence's button.
  if (button.name === "action" && event.detail > 1) event.preventDefault();
  else if (button.dataset.code) addSpan(form, button);
  else if (button.dataset.opens) togglePanel(form, button.dataset.opens);
  else if (button.hasAttribute("data-removes")) button.closest("li").remove();
});

document.addEventListener("visibilitychange", () => {
  if (document.hidden) seenMs += performance.now() - visibleSince;
  visibleSince = performance.now();
});

document.addEventListener(
  "submit",
  ({ target }) => {
    if (!target.matches("form.answer")) return;
    target.elements.seconds.value = ((seenMs + performance.now() - visibleSince) / 1000).toFixed(1);
    leaving = !target.hasAttribute("hx-post");
  },
  true,
);

// What is typed after the save has left would vanish with the sentence, so the box takes no more.
document.addEventListener("htmx:beforeSend", ({ target }) => {
  if (target.matches("form.answer")) target.elements.written_text.readOnly = true;
});

document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (!target.matches("form.answer") || !target.isConnected) return;
  const troubles = document.getElementById("troubles").content;
  const trouble = troubles.querySelector(`[data-status="${detail.xhr.status}"]`) ?? troubles.querySelector("[data-status=other]");
  target.querySelector(".trouble").replaceChildren(trouble.cloneNode(true));
  document.querySelector(".where .done").textContent = "";
  target.elements.written_text.readOnly = false;
});

addEventListener("beforeunload", (event) => {
  const form = answerForm();
  if (form && !leaving && contentOf(form) !== opened) event.preventDefault();
});

document.addEventListener("htmx:afterSwap", begin);
begin();
