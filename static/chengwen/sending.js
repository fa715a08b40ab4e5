// Sends the editor's form. The next sentence is fetched ahead, so a save shows it at once, and the reply
// brings the one after that. If the server does not confirm the save, the old sentence comes back, as it was.

import { box } from "./answer.js";
import { fetchPart, parse } from "./commands.js";
import { forget, setAside } from "./keep.js";
import { csrfToken } from "./site.js";

const PATIENCE_MS = 100_000;
const STORING = /^(save|flag|exclude|tie|pick:.*)$/;

/** The request that is on its way, if any. It resolves to whether the server took it. */
export let underWay = null;

function show(nodes, fresh = true) {
  const work = document.getElementById("work");
  work.replaceChildren(...nodes);
  if (work.querySelector("[hx-get]")) htmx.process(work);
  if (fresh) document.dispatchEvent(new Event("sentence-shown"));
}

export async function fetchAhead(form) {
  if (form.dataset.ahead) form.following ??= await fetchPart(`${form.dataset.ahead}?ticket=${form.elements.ticket.value}`);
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
  form.ariaBusy = String(frozen);
  for (const field of form.querySelectorAll("textarea, input")) field.readOnly = frozen;
}

async function exchange(form, submitter) {
  const action = submitter?.value ?? "save";
  const body = new URLSearchParams(new FormData(form, submitter));
  body.set("csrfmiddlewaretoken", csrfToken());
  const before = [...document.getElementById("work").childNodes];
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

  if (response?.ok && text !== null) {
    if (STORING.test(action)) forget(form.dataset.keep);
    else if (action !== "skip") setAside(form);
    history.replaceState(null, "", response.headers.get("HX-Replace-Url") ?? location.href);
    if (response.status === 202) {
      next.following = parse(text);
      document.dispatchEvent(new Event("save-confirmed"));
    } else show(parse(text).childNodes);
    return true;
  }
  if (text && [400, 409].includes(response.status) && !parse(text).querySelector("main")) {
    show(parse(text).childNodes);
    return false;
  }
  if (ahead) show(before, false);
  const troubles = document.getElementById("troubles").content;
  const trouble = troubles.querySelector(`[data-status="${response?.status}"]`) ?? troubles.querySelector("[data-status=other]");
  form.querySelector(".trouble").replaceChildren(trouble.cloneNode(true));
  document.querySelector(".where .done").textContent = "";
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
