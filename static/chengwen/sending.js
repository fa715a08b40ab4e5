// Sends the editor's form. The next sentence is fetched ahead, so a save shows it at once, and the reply
// brings the one after that. If the server does not confirm the save, the old sentence comes back, as it was.

import { box } from "./answer.js";
import { fetchPart, parse, showTrouble } from "./commands.js";
import { forget, keepAfterExclusion, keepAfterRepair, setAside } from "./keep.js";
import { readyForPress } from "./presses.js";
import { csrfToken } from "./site.js";

const PATIENCE_MS = 100_000;

/** The request that is on its way, if any. It resolves to whether the server took it. */
export let underWay = null;

function show(nodes, fresh = true) {
  const work = document.getElementById("work");
  work.replaceChildren(...nodes);
  if (work.querySelector("[hx-get]")) htmx.process(work);
  if (fresh) document.dispatchEvent(new Event("sentence-shown"));
}

export async function fetchAhead(form) {
  if (form.dataset.ahead)
    form.following ??= await fetchPart(`${form.dataset.ahead}?ticket=${form.elements.ticket.value}`);
}

/** The next sentence's page, with this rewrite in its context. */
function following(form) {
  const page = form.following?.querySelector("form.answer") && form.following;
  const line = page?.querySelector(`.before [data-position="${form.dataset.position}"]`);
  if (line) {
    line.querySelector(".zh").lastChild.data = box(form).value.trim();
    line.querySelector("small").textContent = line.parentElement.dataset.rewritten;
  }
  form.following = null;
  return page;
}

// What is typed after the save has left would vanish with the sentence, so the fields take no more.
function freeze(form, frozen) {
  form.setAttribute("aria-busy", frozen);
  for (const field of form.querySelectorAll("textarea, input")) field.readOnly = frozen;
}

/** What becomes of the unsaved work, once the server has done the action. */
function settle(form, action, reply) {
  if (action === "draft") setAside(form);
  else if (action === "exclude") keepAfterExclusion(form);
  else if (action === "repair" || action.startsWith("merge-")) keepAfterRepair(form, reply);
  else if (action !== "skip") forget(form.dataset.keep, form.copyKey);
}

/** A refusal comes as a whole page, which names the account that is signed in and gives the reason. */
function explain(form, status, reply) {
  const account = (page) => page.querySelector(".account summary")?.textContent;
  if ([403, 404].includes(status) && account(reply) !== account(document)) showTrouble(form, 403);
  else if (status === 403) showTrouble(form, "refused").append(reply.querySelector("main h1 + p")?.textContent ?? "");
  else showTrouble(form, status);
}

async function exchange(form, submitter) {
  const action = submitter?.value ?? "save";
  const body = new URLSearchParams(new FormData(form));
  body.set("action", action);
  body.set("csrfmiddlewaretoken", csrfToken());
  const before = [...document.getElementById("work").childNodes];
  const beforePrefetch = form.dataset.ahead && form.following === undefined;
  const ahead = action === "save" && box(form).value.trim() && !body.get("comment") && following(form);
  const next = ahead && ahead.querySelector("form.answer");
  if (next) body.set("ahead", next.elements.ticket.value);
  const options = { method: "POST", body, headers: { "HX-Request": "true" }, signal: AbortSignal.timeout(PATIENCE_MS) };
  const request = fetch(submitter?.getAttribute("formaction") ?? form.getAttribute("action"), options);
  clearTimeout(form.inspection);
  freeze(form, true);
  if (ahead) show(ahead.childNodes);
  const response = await request.catch(() => null);
  const text = await response?.text().catch(() => null);
  const reply = parse(text ?? "");

  if (response?.ok && text !== null) {
    settle(form, action, reply);
    // Only a program saves that early. It presses again as soon as it sees the next sentence, and that must count.
    if (beforePrefetch) await readyForPress();
    history.replaceState(null, "", response.headers.get("HX-Replace-Url") ?? location.href);
    if (response.status === 202) {
      next.following = reply;
      document.dispatchEvent(new Event("save-confirmed"));
    } else show(reply.childNodes);
    return true;
  }
  if (text && [400, 409].includes(response.status) && !reply.querySelector("main")) {
    if (reply.getElementById("carried")) keepAfterRepair(form, reply);
    show(reply.childNodes);
    return false;
  }
  if (ahead) show(before, false);
  explain(form, response?.status, reply);
  freeze(form, false);
  box(form).focus();
  return false;
}

export function send(form, submitter) {
  // Not at once: showing the next sentence must already find `underWay` set.
  underWay ??= Promise.resolve()
    .then(() => exchange(form, submitter))
    .finally(() => (underWay = null));
}
