// The transcript editor: binds its keys, clicks and buttons.

import { commandOf, controlOf, isForInputMethod, nameOf } from "../keys.js";
import * as editing from "./editing.js";
import { closeFinding, openFinding, prepareFinding } from "./finding.js";
import { drawLines, field, indexOfItem, isDoubtful, itemAt, list, offsetAt } from "./lines.js";
import { element, page, player, say, text } from "./page.js";
import { setPictures } from "./pictures.js";
import { playOnwards, preparePlaying } from "./playing.js";
import { dismissMisfits, keepSafe, save } from "./saving.js";
import { drawSpeakers, openSpeakers } from "./speakers.js";
import { nudge, prepareTiming, setAtPlayHead } from "./timing.js";
import { Transcript } from "./transcript.js";

const ROWS_TO_A_PAGE = 15;

const data = JSON.parse(element("transcript-data").textContent);
const transcript = new Transcript(data);

const COMMANDS = {
  save: () => save(),
  leave: async () => (await save()) && transcript.unsaved().isEmpty && location.assign(page.dataset.back),
  undo: () => transcript.undo(),
  redo: () => transcript.redo(),
  split: () => editing.split(transcript),
  merge: () => editing.merge(transcript, transcript.caret.index - 1),
  accept: () => editing.accept(transcript),
  dismiss: () => editing.decideFix(transcript, 0, false),
  doubt: () => editing.toDoubt(transcript, 1) || transcript.moveTo(Math.max(transcript.rows.findIndex(isDoubtful), 0)),
  confirm: () => editing.confirmGuesses(transcript),
  "start-here": () => setAtPlayHead("start"),
  "end-here": () => setAtPlayHead("end"),
  find: openFinding,
  "close-find": closeFinding,
  speakers: openSpeakers,
  keys: () => element("transcript-keys").showModal(),
  "dismiss-misfits": dismissMisfits,
};

// These work wherever the focus is.
const PAGE_KEYS = {
  "Control+KeyS": "save",
  "Control+KeyH": "find",
  "Alt+BracketLeft": "start-here",
  "Alt+BracketRight": "end-here",
  "Alt+KeyR": "speakers",
  "Alt+KeyC": "confirm",
  "Alt+Slash": "keys",
};

const isAtStart = () => field.selectionEnd === 0;
const isAtEnd = () => field.selectionStart === field.value.length;
const toDoubt = (direction) => editing.toDoubt(transcript, direction) || say(text.noMoreDoubts);

// One that returns false leaves the key to the browser. Backspace and Delete, when held, stop at the sentence's edge.
const FIELD_KEYS = {
  Enter: COMMANDS.split,
  "Shift+Enter": COMMANDS.split,
  "Control+Enter": COMMANDS.accept,
  "Control+Shift+Enter": COMMANDS.dismiss,
  Backspace: ({ repeat }) => !repeat && isAtStart() && COMMANDS.merge(),
  Delete: ({ repeat }) => !repeat && isAtEnd() && editing.merge(transcript, transcript.caret.index),
  "Control+KeyZ": COMMANDS.undo,
  "Control+Shift+KeyZ": COMMANDS.redo,
  "Control+KeyY": COMMANDS.redo,
  ArrowDown: () => editing.toRow(transcript, 1),
  ArrowUp: () => editing.toRow(transcript, -1),
  PageDown: () => editing.toRow(transcript, ROWS_TO_A_PAGE),
  PageUp: () => editing.toRow(transcript, -ROWS_TO_A_PAGE),
  Home: () => transcript.moveTo(transcript.caret.index, 0),
  End: () => transcript.moveTo(transcript.caret.index, field.value.length),
  "Control+Home": () => editing.toRow(transcript, -Infinity),
  "Control+End": () => editing.toRow(transcript, Infinity),
  ArrowRight: () => isAtEnd() && editing.toRow(transcript, 1),
  ArrowLeft: () => isAtStart() && editing.toRow(transcript, -1, true),
  "Control+ArrowRight": () => editing.toClause(transcript, 1),
  "Control+ArrowLeft": () => editing.toClause(transcript, -1),
  "Alt+ArrowRight": () => editing.toWord(transcript, 1),
  "Alt+ArrowLeft": () => editing.toWord(transcript, -1),
  "Alt+ArrowUp": () => nudge("start", -1),
  "Alt+ArrowDown": () => nudge("start", 1),
  "Alt+Shift+ArrowUp": () => nudge("end", -1),
  "Alt+Shift+ArrowDown": () => nudge("end", 1),
  Tab: () => toDoubt(1),
  "Shift+Tab": () => toDoubt(-1),
  Escape: () => element("save").focus(),
};

/** Returns whether a speaker has that digit. */
function startTurnByDigit(digit) {
  const speaker = transcript.listedSpeakers[digit - 1];
  if (speaker !== undefined) editing.startTurn(transcript, speaker);
  return speaker !== undefined;
}

function noteCaret() {
  transcript.caret = { index: transcript.caret.index, offset: field.selectionStart };
}

document.addEventListener("keydown", (event) => {
  const command = PAGE_KEYS[nameOf(event)];
  const playerButton = player && controlOf(commandOf(event), player);
  if (!(command || playerButton) || isForInputMethod(event) || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  if (event.target === field) noteCaret();
  if (command) COMMANDS[command]();
  else if (!event.repeat) playerButton.click();
});

field.addEventListener("keydown", (event) => {
  if (isForInputMethod(event)) return;
  noteCaret();
  const name = nameOf(event);
  const digit = name.match(/^Alt\+Digit([1-9])$/)?.[1];
  const handle = digit ? () => startTurnByDigit(digit) || say(text.noSuchSpeaker) : FIELD_KEYS[name];
  const { index } = transcript.caret;
  if (handle && handle(event) !== false) event.preventDefault();
  if (transcript.caret.index > index) editing.showWhatFollows(transcript);
});

page.querySelector(".toolbar").addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !isForInputMethod(event)) field.focus({ preventScroll: true });
});

// Input methods and touch keyboards send these in place of keys.
const INPUT_COMMANDS = { insertLineBreak: "split", historyUndo: "undo", historyRedo: "redo" };
field.addEventListener("beforeinput", (event) => {
  if (event.isComposing) return;
  noteCaret();
  const typedText = event.inputType === "insertText" ? (event.data ?? "").normalize("NFKC") : "";
  if (event.inputType in INPUT_COMMANDS) {
    event.preventDefault();
    COMMANDS[INPUT_COMMANDS[event.inputType]]();
  } else if (/^\d$/.test(typedText) && isAtStart() && startTurnByDigit(typedText)) event.preventDefault();
});

field.addEventListener("input", () => editing.typed(transcript));

field.addEventListener("paste", (event) => {
  const lines = event.clipboardData.getData("text/plain").split(/\r\n?|\n/);
  if (lines.length < 2 || field.readOnly) return;
  event.preventDefault();
  const filled = lines.filter((line) => line.trim());
  if (filled.length) editing.pasteLines(transcript, filled);
});

list.addEventListener("click", (event) => {
  const { target } = event;
  const item = target.closest(".line");
  if (!item || target === field) return;
  if (!getSelection().isCollapsed && item.contains(getSelection().focusNode) && document.activeElement !== field)
    return;
  const position = target.closest("[data-position]")?.dataset.position;
  transcript.moveTo(indexOfItem(item), offsetAt(item, event));
  field.focus({ preventScroll: true });
  if (target.closest("time")) playOnwards();
  if (target.dataset.accepts) editing.decideFix(transcript, position, target.dataset.accepts === "true");
});

page.addEventListener("click", ({ target }) => {
  const { action, speaker } = target.closest("button")?.dataset ?? {};
  if (!action && !speaker) return;
  field.focus({ preventScroll: true });
  noteCaret();
  if (action) COMMANDS[action]();
  else editing.setSpeaker(transcript, Number(speaker));
});

// The mark speaks of the stored text, so the changes are saved first.
document.addEventListener("htmx:confirm", async (event) => {
  if (!event.target.querySelector(":scope > [name=proofread][value=yes]")) return;
  event.preventDefault();
  if (await save()) event.detail.issueRequest(true);
});

function showCounts() {
  const counts = {
    doubt: transcript.rows.filter(isDoubtful).length,
    confirm: transcript.rows.filter((row) => row.guess && !row.locked).length,
  };
  for (const [action, count] of Object.entries(counts)) {
    const button = page.querySelector(`[data-action=${action}]`);
    button.hidden = !count;
    button.querySelector("b").textContent = count;
  }
  page.querySelector("[data-action=undo]").disabled = !transcript.canUndo;
  page.querySelector("[data-action=redo]").disabled = !transcript.canRedo;
}

page.classList.toggle("with-pictures", setPictures(data.pictures));
drawLines(transcript);
drawSpeakers(transcript);
prepareFinding(transcript);
keepSafe(transcript);
transcript.addEventListener("change", () => element("transcript-message").dataset.kind === "error" || say(""));
for (const name of ["change", "move"]) transcript.addEventListener(name, showCounts);
showCounts();

const openedId = Number(new URLSearchParams(location.search).get("at"));
const openedIndex = transcript.rows.findIndex((row) => row.id === openedId);
if (openedIndex >= 0) {
  transcript.moveTo(openedIndex);
  itemAt(openedIndex).scrollIntoView({ block: "center" });
}
preparePlaying(transcript);
prepareTiming(transcript);
player?.addEventListener("pointerdown", () => document.activeElement === field && noteCaret());
transcript.addEventListener("move", () => element("transcript-message").dataset.kind || say(""));
field.focus({ preventScroll: true });
