// Sends the changes to the server, and keeps them in the browser's storage until it has them.

import * as copies from "../copies.js";
import { csrfToken } from "../site.js";
import { element, page, say, text } from "./page.js";
import { restore } from "./restoring.js";

const AUTOSAVE_MS = 1000;
const TIMEOUT_MS = 120_000;
const { address, storageName } = page.dataset;
// Before the import a save leaves no history, so it needs no key.
const savesByItself = "autosave" in page.dataset;

const key = copies.newKey(storageName);
let transcript;
let misfits = []; // typed lines that have no place any more
let queue = Promise.resolve();
let autosave;

export function keepSafe(opened) {
  transcript = opened;
  const earlierKeys = copies.restorableKeys(storageName);
  for (const earlier of earlierKeys) {
    const { content } = copies.read(earlier);
    misfits.push(...content.misfits, ...restore(transcript, content));
  }
  if (keepCopy()) earlierKeys.forEach(copies.remove);
  if (!transcript.unsaved().isEmpty) say(text.restored);
  listMisfits();
  transcript.addEventListener("change", () => {
    keepCopy();
    clearTimeout(autosave);
    if (savesByItself) autosave = setTimeout(() => save({ asks: false }), AUTOSAVE_MS);
  });
  // A second tab takes the copy over, and cannot know that this one is still open.
  addEventListener("storage", () => copies.read(key) || keepCopy());
  addEventListener("beforeunload", (event) => transcript.unsaved().isEmpty || event.preventDefault());
}

/** Returns whether the browser has room for it. */
function keepCopy() {
  const { request, isEmpty } = transcript.unsaved();
  page.classList.toggle("unsaved", !isEmpty);
  try {
    if (isEmpty && !misfits.length) copies.remove(key);
    else copies.write(key, { content: { ...request, misfits } });
    return true;
  } catch {
    say(text.noRoom, "error");
    return false;
  }
}

function listMisfits() {
  misfits = [...new Set(misfits)];
  element("misfits").hidden = !misfits.length;
  element("misfit-lines").textContent = misfits.join("\n");
}

export function dismissMisfits() {
  misfits = [];
  listMisfits();
  keepCopy();
}

/** Saves wait for each other. Resolves to whether all is saved. */
export function save({ asks = true } = {}) {
  queue = queue.then(async () => {
    page.classList.add("saving");
    try {
      return await send({ asks, maySendBack: [], mayRetry: true });
    } catch {
      say(text.unconfirmed, "error");
      return false;
    } finally {
      page.classList.remove("saving");
    }
  });
  return queue;
}

async function request(options) {
  const headers = { Accept: "application/json", "X-CSRFToken": csrfToken() };
  const response = await fetch(address, {
    headers,
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
    ...options,
  });
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (isJson) return { status: response.status, ...(await response.json()) };
  const errors = { 0: text.signedOut, 403: text.gone, 404: text.gone };
  return { status: response.status, error: errors[response.status] ?? text.unconfirmed };
}

async function send({ asks, maySendBack, mayRetry }) {
  const unsaved = transcript.unsaved();
  if (unsaved.isEmpty) return true;
  const body = JSON.stringify({ ...unsaved.request, may_send_back: maySendBack });
  const reply = await request({ method: "POST", body });
  if (reply.sentBack) {
    if (asks && (await isAgreed(reply.listing))) return send({ asks, maySendBack: reply.sentBack, mayRetry });
    return false;
  }
  if (reply.status === 409 && mayRetry) {
    const latest = await request({ method: "GET" });
    if (latest.rows) return (await rebase(latest)) && send({ asks, maySendBack, mayRetry: false });
  }
  if (reply.error) {
    say(reply.error, "error");
    return false;
  }
  transcript.markSaved(unsaved, reply);
  keepCopy();
  if (transcript.agreesWith(reply)) say(reply.message, "done");
  else if (rebase(reply)) say(`${reply.message} ${text.othersShown}`, "done");
  else return false;
  return true;
}

/** Puts the changes on the transcript as the server now has it. Returns whether they all fit. */
function rebase(latest) {
  const { request: changes } = transcript.unsaved();
  const { index, offset } = transcript.caret;
  transcript.load(latest);
  const lines = restore(transcript, changes);
  transcript.moveTo(Math.min(index, transcript.rows.length - 1), offset);
  misfits.push(...lines);
  listMisfits();
  keepCopy();
  if (lines.length) say(text.changedMeanwhile, "error");
  else if (transcript.unsaved().isEmpty) say(text.nothingLeft, "done");
  return !lines.length;
}

function isAgreed(listing) {
  const dialog = element("sent-back");
  element("sent-back-list").innerHTML = listing;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "save"), { once: true }),
  );
}
