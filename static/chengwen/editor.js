// Wires the answer form: its keys and clicks, and what happens while a save is on its way.

import { rewriteBox, changeLabels, decline, initialData, readLabels, writeLabels } from "./answer.js";
import { askAboutPanel, cancelPanel, commands, inspect, showHints, togglePanel } from "./commands.js";
import { commandOf, controlOf, isForInputMethod, worksWhileTyping } from "./keys.js";
import "./listening/player.js";
import { isDoublePress, readyForPress } from "./presses.js";
import { showSentence } from "./scrolling.js";
import { fetchAhead, send, pendingRequest } from "./sending.js";
import { followTyping, showDiff } from "./rewriting/sides.js";
import { labelSpan, onKey, onPointerDown, onPointerMove, onPointerUp } from "./spoken.js";
import "./team-rewrites.js";
import { restore, storeCopy } from "./unsaved.js";
import { watchTextFields } from "./unsaved-fields.js";
import { listUnsavedWork } from "./unsaved-list.js";

const INSPECT_DELAY_MS = 60;
// A key pressed while a save is on its way waits this long for it. Past that it is more likely an impatient
// second press than meant for the next sentence, and is dropped. The save of an edited sentence waits to the end.
const KEY_WAIT_MS = 200;
const DIALOG_COMMANDS = ["help", "guideline"];

let seenMs = 0;
let visibleSince = 0;

const answerForm = () => document.querySelector("form.answer");
const isEdited = (form) => form.edited || rewriteBox(form)?.value !== form.shownText;
const isShown = (form) => form.getClientRects().length > 0 && !form.closest("details:not([open])");
const isRuling = (form) => form?.matches(".adjudicate, .meeting");
const isField = (element) => element.matches("textarea, select, input:not([type=checkbox])");
const isInOtherField = (element) => isField(element) && element.name !== "written_text";
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Runs the action at once, or when the save before it is confirmed, if this sentence is still on screen. */
async function whenFree(form, action, waitsToTheEnd = false) {
  if (pendingRequest) {
    const confirmed = await (waitsToTheEnd ? pendingRequest : Promise.race([pendingRequest, sleep(KEY_WAIT_MS)]));
    if (!confirmed || !form?.isConnected) return;
  }
  action();
}

const press = (command) => controlOf(command)?.click();

function setUpForm() {
  const form = answerForm();
  Promise.resolve(pendingRequest).then(() => listUnsavedWork(answerForm()));
  if (!form) return document.querySelector("#work [autofocus]")?.focus();
  if (pendingRequest) pendingRequest.then(() => fetchAhead(form));
  else fetchAhead(form);
  seenMs = 0;
  visibleSince = performance.now();
  writeLabels(form, initialData(form).answer.tags);
  if (restore(form)) {
    form.querySelector(".restored").hidden = false;
    inspect(form);
  }
  form.shownText = rewriteBox(form).value;
  showDiff(form);
  showHints(form);
  if (rewriteBox(form).autofocus) {
    rewriteBox(form).focus();
    rewriteBox(form).setSelectionRange(rewriteBox(form).value.length, rewriteBox(form).value.length);
  }
  requestAnimationFrame(() => form.isConnected && showSentence(form));
}

async function submit(form, from) {
  if (form.accepting) await form.accepting;
  // An open repair or exclusion is what the person means, wherever the cursor is.
  const part = from.closest("fieldset") ?? form.querySelector("[data-modal]:not([hidden])") ?? form;
  const button = part.querySelector("button.primary[name=action]") ?? part.querySelector("button[name=action]");
  if (form.isConnected) form.requestSubmit(button);
}

const isDialogOpen = () => Boolean(document.querySelector("dialog[open]"));

/** The key for saving sends the form that the cursor is in, or else the answer. */
function onSubmitKey(event) {
  event.preventDefault();
  const form = event.target.matches("textarea, input") ? event.target.form : answerForm();
  if (!form || !isShown(form) || event.repeat || isDialogOpen()) return;
  const edited = isEdited(form);
  if (!isDoublePress(event, form, edited)) whenFree(form, () => submit(form, event.target), edited);
}

/** A key that works while typing, or the digit of a label. */
function onShortcut(event, form, command) {
  event.preventDefault();
  if (event.repeat || (isDialogOpen() && !DIALOG_COMMANDS.includes(command))) return;
  const rules = isRuling(form) && controlOf(command)?.name === "action";
  if (!(rules && isDoublePress(event, form, false))) whenFree(form, () => press(command));
}

document.addEventListener("keydown", (event) => {
  if (isForInputMethod(event)) return;
  const { target, key, code } = event;
  const form = answerForm();
  const command = commandOf(event);
  if (command === "save") return onSubmitKey(event);
  if (controlOf(command)?.closest(".word-tools") && isInOtherField(target)) return;
  if (command && worksWhileTyping(event)) return onShortcut(event, form, command);
  if (key === "Enter" && target.matches(".answer input")) {
    // The browser would press the form's first button, which saves.
    event.preventDefault();
    if (target.matches(".spans-note")) rewriteBox(form).focus();
    else if (isRuling(form) && target.name === "why") target.blur();
    return;
  }
  if (worksWhileTyping(event)) return;
  if (form && !pendingRequest && onKey(form, event)) return event.preventDefault();
  const typing = isField(target);
  const digit = code.match(/^Digit([1-9])$/)?.[1];
  if (digit && !typing && !event.shiftKey) {
    onShortcut(event, form, `label-${digit}`);
  } else if (controlOf(command) && !typing && !isDialogOpen()) {
    onShortcut(event, form, command);
  } else if (key === "Escape" && form && !isDialogOpen()) {
    if (isRuling(form)) target.blur();
    else togglePanel(form, "none");
  }
});

// A rewrite has line breaks only where the spoken sentence has some.
const takesOneLine = (field) => field.name === "written_text" && !/[\r\n]/.test(initialData(field.form).spoken);

document.addEventListener("beforeinput", (event) => {
  if (takesOneLine(event.target) && ["insertLineBreak", "insertParagraph"].includes(event.inputType))
    event.preventDefault();
});

document.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text/plain");
  if (!takesOneLine(event.target) || !/[\r\n]/.test(text)) return;
  event.preventDefault();
  document.execCommand("insertText", false, text.replace(/([!-~])[\r\n]+(?=\w)/g, "$1 ").replace(/[\r\n]/g, ""));
});

document.addEventListener("input", ({ target }) => {
  const form = target.closest("form.answer");
  if (!form) return;
  if (target.matches(".label input")) {
    if (!target.checked) decline(form, target.value);
    writeLabels(form, readLabels(form));
  }
  form.edited = true;
  storeCopy(form);
  followTyping(form);
  showHints(form);
  clearTimeout(form.inspectionTimer);
  form.inspectionTimer = setTimeout(inspect, INSPECT_DELAY_MS, form);
});

// A press on these would take the cursor from the rewrite, or clear the selection that it is about to work on.
document.addEventListener("mousedown", (event) => {
  const controls = ".label, .suggestion, .tools, .word-tools, .spoken[tabindex]";
  if (event.target.closest(`.answer :is(${controls})`)) event.preventDefault();
});

document.addEventListener("pointerdown", (event) => {
  if (answerForm() && event.isPrimary && !event.button) onPointerDown(answerForm(), event);
});

document.addEventListener("pointermove", (event) => {
  if (answerForm() && event.isPrimary && event.buttons) onPointerMove(answerForm(), event);
});

// Not "pointerup": after a tap, the browser would then move the focus away from the rewrite again.
document.addEventListener("mouseup", (event) => {
  if (answerForm() && !event.button) onPointerUp(answerForm(), event);
});

document.addEventListener("words-edited", ({ target: form }) => showHints(form));

document.addEventListener("click", (event) => {
  const form = answerForm();
  const button = event.target.closest("button");
  const tick = event.target.closest(".answer label.label")?.control;
  if (tick && event.target !== tick) {
    // The browser would take the cursor from the rewrite to the checkbox, and a tablet would put its keyboard away.
    event.preventDefault();
    tick.click();
  }
  if (!button) return;
  const { command, presses, code, opens } = button.dataset;
  if (presses) {
    button.closest("dialog").close();
    if (presses !== "help") press(presses);
  } else if (command in commands && (form || DIALOG_COMMANDS.includes(command))) commands[command](form, button);
  // The second click of a double click would land on the next sentence's button.
  else if (button.name === "action" && event.detail > 1) event.preventDefault();
  else if (code) labelSpan(form, code);
  else if (button.dataset.loads) commands.load(form, JSON.parse(button.dataset.loads));
  else if (opens) togglePanel(form, opens);
  else if (button.hasAttribute("data-cancels")) cancelPanel(form, button.closest("fieldset"));
  else if (button.hasAttribute("data-removes")) {
    const removed = button.closest("li").querySelector("[name=label]").value;
    const remaining = readLabels(form).filter(([value]) => value !== removed);
    changeLabels(form, remaining);
    rewriteBox(form).focus();
  }
});

document.addEventListener("visibilitychange", () => {
  if (document.hidden) seenMs += performance.now() - visibleSince;
  visibleSince = performance.now();
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!form.matches("form.answer")) return;
  form.elements.seconds.value = ((seenMs + performance.now() - visibleSince) / 1000).toFixed(1);
  if (!form.closest("#work")) return;
  event.preventDefault();
  if (["save", "flag"].includes(submitter?.value ?? "save") && askAboutPanel(form)) return;
  whenFree(form, () => send(form, submitter), isEdited(form));
});

document.addEventListener("save-confirmed", async ({ detail: laterPage }) => {
  const done = document.querySelector(".where .done");
  // Not each save makes a final, so the count is the server's.
  const [progress, counted] = [document, laterPage].map((page) => page.querySelector(".where progress"));
  if (counted?.dataset.document === progress.dataset.document) progress.value = counted.value;
  // Whoever waits for "Saved" and then presses again is never taken to have pressed twice.
  await readyForPress();
  done.textContent = `✓ ${done.dataset.saved}`;
});

// A page from the browser's back cache would show a sentence as it was before it was saved.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) location.reload();
});

document.addEventListener("htmx:afterSwap", setUpForm);
document.addEventListener("sentence-shown", setUpForm);
watchTextFields();
setUpForm();
