// The person's keys: which command a press stands for, and the hints that show them.
// The commands are listed in annotation/shortcuts/commands.py.

const readTable = () => JSON.parse(document.getElementById("key-table").textContent);

let { person, commands } = readTable();
const otherTabs = new BroadcastChannel(`keys:${person}`);

/** ⌘ counts as Ctrl. A letter counts by its place on the keyboard if Option has changed what it types. */
export function nameOf(event) {
  const modifiers = { Control: event.ctrlKey || event.metaKey, Alt: event.altKey, Shift: event.shiftKey };
  const held = Object.keys(modifiers).filter((modifier) => modifiers[modifier]);
  const isNamed = /^[A-Z][A-Za-z]+$/.test(event.key) && !["Dead", "Process", "Unidentified"].includes(event.key);
  const letter = /^[a-z]$/i.test(event.key) ? `Key${event.key.toUpperCase()}` : event.code;
  return [...held, isNamed ? event.key : letter].join("+");
}

// Safari ends a composition before it sends the key that ended it, and marks that key only by this code.
export const isForInputMethod = (event) => event.isComposing || event.keyCode === 229;

export const worksWhileTyping = (event) => event.ctrlKey || event.metaKey || event.altKey || /^F\d+$/.test(event.key);

export const controlOf = (command, within = document) => within.querySelector(`[data-command="${command}"]`);

/** Several commands may have the key, each on pages of its own. The one with a control here comes first. */
export function commandOf(event) {
  const key = nameOf(event);
  const names = Object.keys(commands).filter((name) => commands[name].key === key);
  return names.find((name) => controlOf(name)) ?? names[0];
}

/** Parts of a page come from the server at different times, and the keys may have changed in between. */
function showKeys() {
  for (const hint of document.querySelectorAll("[data-key-of]")) {
    const { keyOf, number } = hint.dataset;
    const { caption = "" } = commands[keyOf] ?? {};
    const shown = caption === `Alt+${number}` ? number : caption;
    if (hint.textContent !== shown) hint.textContent = shown;
  }
}

/** A control's tooltip has its key, after the tooltip that it came with, or else the command's title. */
function showTooltip({ target }) {
  const control = target.closest?.("[data-command]");
  const command = commands[control?.dataset.command];
  if (!command) return;
  control.ownTitle ??= control.title || command.title;
  control.title = command.key ? `${control.ownTitle} (${command.caption})` : control.ownTitle;
}

/** Gives the table that is on this page now to the person's other tabs. */
export const announceKeys = () => otherTabs.postMessage(readTable().commands);

otherTabs.addEventListener("message", ({ data }) => {
  commands = data;
  showKeys();
});
new MutationObserver(showKeys).observe(document.querySelector("main"), { childList: true, subtree: true });
document.addEventListener("mouseover", showTooltip);
document.addEventListener("focusin", showTooltip);
