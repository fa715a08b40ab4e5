// The panel that shows how the team rewrote the selected word elsewhere.

import { rewriteBox } from "./answer.js";
import { fetchPart } from "./commands.js";
import { isForInputMethod } from "./keys.js";
import { belowScreen } from "./scrolling.js";
import { csrfToken, failureNotice } from "./site.js";

// A selection that is typed over at once was no question.
const SETTLE_MS = 400;
const LONGEST_WORD = 12; // as in annotation/sentences/team_rewrites.py

let timer;

const openPanel = () => document.querySelector("form.answer .team-rewrites");

/** What is selected in the rewrite, or elsewhere on the sentence's card, or picked as a span. */
function selectedText(form) {
  const box = rewriteBox(form);
  const inBox = document.activeElement === box ? box.value.slice(box.selectionStart, box.selectionEnd) : "";
  const selection = getSelection();
  const isOnCard = form.contains(selection.anchorNode) && !openPanel().contains(selection.anchorNode);
  const picked = [...form.querySelectorAll(".spoken .picked")].map(({ textContent }) => textContent).join("");
  return inBox || (isOnCard && selection.toString().trim()) || picked;
}

async function show(panel, question) {
  panel.question = question;
  const body = new URLSearchParams({ ...question, csrfmiddlewaretoken: csrfToken() });
  const part = await fetchPart(panel.dataset.address, { method: "POST", body });
  if (panel.question !== question) return;
  panel.replaceChildren(part ?? failureNotice());
  panel.hidden = false;
}

function close(panel) {
  panel.hidden = true;
  panel.question = { text: selectedText(panel.closest("form")) }; // or that selection would open it again
}

function followSelection() {
  const panel = openPanel();
  const text = panel && selectedText(panel.closest("form"));
  if (panel?.hidden && !text) panel.question = null;
  const isWord = text && [...text].length <= LONGEST_WORD && /[\p{L}\p{N}]/u.test(text);
  if (isWord && text !== panel.question?.text) show(panel, { text });
}

/** With nothing selected it takes the word at the cursor. Asking the same again closes the panel, once it has
 * been seen: a selection may have opened it below the screen. */
async function toggle(panel) {
  const form = panel.closest("form");
  const { value, selectionStart } = rewriteBox(form);
  const text = selectedText(form);
  const question = text ? { text } : { text: value, cursor: [...value.slice(0, selectionStart)].length };
  const isInSight = !panel.hidden && (belowScreen(panel) < 1 || panel.getBoundingClientRect().top < 1);
  if (isInSight && JSON.stringify(question) === JSON.stringify(panel.question)) return close(panel);
  await show(panel, question);
  panel.scrollIntoView({ block: "nearest" });
}

for (const type of ["selectionchange", "keyup", "pointerup"]) {
  document.addEventListener(type, () => {
    clearTimeout(timer);
    timer = setTimeout(followSelection, SETTLE_MS);
  });
}

document.addEventListener("keydown", (event) => {
  const panel = openPanel();
  const closes = event.key === "Escape" && !isForInputMethod(event) && !document.querySelector("dialog[open]");
  if (closes && panel && !panel.hidden) close(panel);
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-command=team-rewrites]")) toggle(openPanel());
  if (target.closest(".team-rewrites [data-closes]")) {
    close(openPanel());
    rewriteBox(openPanel().closest("form")).focus();
  }
});
