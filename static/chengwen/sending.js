// Sends the editor's form. The next sentence is fetched ahead, so a save shows it at once, and the reply
// brings the one after that. If the server does not confirm the save, the old sentence comes back, as it was.

import { rewriteBox } from "./answer.js";
import { fetchPart, parseHtml, showSaveError } from "./commands.js";
import { removeCopies, setAside, updateAfterExclusion, updateAfterPick, updateAfterRepair } from "./unsaved.js";
import { readyForPress } from "./presses.js";
import { csrfToken } from "./site.js";

const TIMEOUT_MS = 100_000;

/** The request that is on its way, if any. It resolves to whether the server took it. */
export let pendingRequest = null;

function show(nodes, fresh = true) {
  const work = document.getElementById("work");
  work.replaceChildren(...nodes);
  if (work.querySelector("[hx-get]")) htmx.process(work);
  if (fresh) document.dispatchEvent(new Event("sentence-shown"));
}

export async function fetchAhead(form) {
  if (!form.dataset.ahead) return;
  form.nextPage ??= await fetchPart(`${form.dataset.ahead}?ticket=${form.elements.ticket.value}`);
}

/** The next sentence's page, with this rewrite in its context. */
function takeNextPage(form) {
  const page = form.nextPage?.querySelector("form.answer") ? form.nextPage : null;
  const line = page?.querySelector(`.before [data-position="${form.dataset.position}"]`);
  if (line) {
    line.querySelector(".zh").lastChild.data = rewriteBox(form).value.trim();
    line.querySelector("small").textContent = line.parentElement.dataset.rewritten;
  }
  form.nextPage = null;
  return page;
}

// What is typed after the save has left would vanish with the sentence, so the fields take no more.
function freeze(form, frozen) {
  form.setAttribute("aria-busy", frozen);
  for (const field of form.querySelectorAll("textarea, input")) field.readOnly = frozen;
}

const isPick = (action) => action === "tie" || action.startsWith("pick:");

/** What becomes of the unsaved work, once the server has done the action. */
function updateUnsavedWork(form, action, reply) {
  if (action === "draft") setAside(form);
  else if (action === "exclude") updateAfterExclusion(form);
  else if (action === "repair" || action.startsWith("merge-")) updateAfterRepair(form, reply);
  else if (isPick(action)) updateAfterPick(form, { isSaved: true });
  else if (action !== "skip") removeCopies(form.dataset.storageName, form.copyKey);
}

const revealError = () => document.querySelector(".save-error p")?.scrollIntoView({ block: "nearest" });

/** A refusal comes as a whole page, which names the account that is signed in and gives the reason. */
function showFailure(form, status, reply) {
  const account = (page) => page.querySelector(".account summary")?.textContent;
  if ([403, 404].includes(status) && account(reply) !== account(document)) showSaveError(form, 403);
  else if (status === 403) showSaveError(form, "refused").append(reply.querySelector("main h1 + p")?.textContent ?? "");
  else showSaveError(form, status);
}

async function post(form, submitter) {
  const action = submitter?.value ?? "save";
  const body = new URLSearchParams(new FormData(form));
  body.set("action", action);
  body.set("csrfmiddlewaretoken", csrfToken());
  const currentNodes = [...document.getElementById("work").childNodes];
  const beforePrefetch = form.dataset.ahead && form.nextPage === undefined;
  const isPlainSave = action === "save" && rewriteBox(form).value.trim() && !body.get("comment");
  const nextPage = isPlainSave ? takeNextPage(form) : null;
  const nextForm = nextPage?.querySelector("form.answer");
  if (nextForm) body.set("ahead", nextForm.elements.ticket.value);
  const options = { method: "POST", body, headers: { "HX-Request": "true" }, signal: AbortSignal.timeout(TIMEOUT_MS) };
  const request = fetch(submitter?.getAttribute("formaction") ?? form.getAttribute("action"), options);
  clearTimeout(form.inspectionTimer);
  freeze(form, true);
  if (nextPage) show(nextPage.childNodes);
  const response = await request.catch(() => null);
  const text = await response?.text().catch(() => null);
  const reply = parseHtml(text ?? "");

  if (response?.ok && text !== null) {
    updateUnsavedWork(form, action, reply);
    // Only a program saves that early. It presses again as soon as it sees the next sentence, and that must count.
    if (beforePrefetch) await readyForPress();
    history.replaceState(null, "", response.headers.get("HX-Replace-Url") ?? location.href);
    if (response.status === 202) {
      nextForm.nextPage = reply;
      document.dispatchEvent(new CustomEvent("save-confirmed", { detail: reply }));
    } else show(reply.childNodes);
    return true;
  }
  if (text && [400, 409].includes(response.status) && !reply.querySelector("main")) {
    if (reply.getElementById("carried")) updateAfterRepair(form, reply);
    if (isPick(action) && reply.querySelector("form.answer")) updateAfterPick(form, { isSaved: false });
    show(reply.childNodes);
    revealError();
    return false;
  }
  if (nextPage) show(currentNodes, false);
  showFailure(form, response?.status, reply);
  freeze(form, false);
  // The key that picks a version will be pressed again, and must not land in the box.
  if (!isPick(action)) rewriteBox(form).focus();
  revealError();
  return false;
}

export function send(form, submitter) {
  // Not at once: showing the next sentence must already find `pendingRequest` set.
  pendingRequest ??= Promise.resolve()
    .then(() => post(form, submitter))
    .finally(() => (pendingRequest = null));
}
