// The page on which a person changes their keys. It catches a press, and the server decides whether it will do.

import { announceKeys, isForInputMethod, nameOf } from "./keys.js";

const MODIFIERS = ["Control", "Meta", "Alt", "AltGraph", "Shift", "CapsLock"];

const form = document.getElementById("own-keys");
const waitingButton = () => form.querySelector("[data-changes][aria-pressed=true]");

let lastChanged = null;

function stopWaiting() {
  const button = waitingButton();
  if (!button) return;
  button.setAttribute("aria-pressed", "false");
  button.textContent = button.dataset.caption;
}

function save(command, key) {
  lastChanged = command;
  form.elements.command.value = command;
  form.elements.key.value = key;
  form.requestSubmit();
}

document.addEventListener("click", ({ target }) => {
  const wasWaiting = target === waitingButton();
  stopWaiting();
  if (target.name === "reset") lastChanged = target.value;
  if (target.name === "reset_all") lastChanged = null;
  if (!target.dataset.changes || wasWaiting) return;
  target.focus(); // Safari does not focus a button that is clicked
  target.dataset.caption = target.textContent;
  target.textContent = form.dataset.prompt;
  target.setAttribute("aria-pressed", "true");
});

document.addEventListener("keydown", (event) => {
  const button = waitingButton();
  if (!button || MODIFIERS.includes(event.key) || isForInputMethod(event)) return;
  const key = nameOf(event);
  if (key === "Tab" || key === "Shift+Tab") return stopWaiting();
  event.preventDefault();
  if (event.repeat) return; // the Enter that pressed the button is still held
  stopWaiting();
  if (key !== "Escape") save(button.dataset.changes, key === "Backspace" ? "" : key);
});

document.addEventListener("htmx:afterSwap", () => {
  announceKeys();
  document.getElementById(`key-${lastChanged}`)?.focus();
});
