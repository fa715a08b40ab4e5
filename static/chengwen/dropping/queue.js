// Sends the files of one upload, a few at a time. The server says which are wanted, and keeps them until the preview.
// Any request may be made again, so a failure only pauses the upload.

import { filesIn, isReadable } from "./folders.js";
import { addRow, clear, form, isTaken, setShare, setState, showSummary, text } from "./list.js";
import { Failure, post } from "./requests.js";

const MOST_FILES = Number(form.dataset.mostFiles);
const BATCH_FILES = 100;
const BATCH_BYTES = 900_000; // a larger file goes by itself. Some proxies refuse over a megabyte.
const RETRY_MS = 5000;

/** Cancelling replaces it, so whatever was still on its way for the old one changes nothing. */
let upload = newUpload();

function newUpload() {
  return {
    id: null, // the server's, once it has a file
    unplanned: [], // for each drop, a promise of its files
    items: [],
    hiddenCount: 0,
    wantsPreview: false,
    isFinishing: false,
    isHandedOver: false, // to the next page
    trouble: null,
    sending: null, // the AbortController of the files that are on their way
    runningSteps: new Set(),
  };
}

export function add(sources) {
  if (upload.isFinishing) return;
  upload.unplanned.push(filesIn(sources, MOST_FILES));
  resume();
}

function resume() {
  upload.trouble = null;
  goOn(upload);
}

/** Planning and sending go on side by side, so that a second drop is listed while a large file is sent. */
function goOn(own) {
  if (own !== upload) return;
  if (!own.trouble?.pauses) {
    if (own.unplanned.length) run(own, plan);
    if (own.items.some(({ state }) => state === "waiting")) run(own, sendBatch);
    if (!own.runningSteps.size && !own.items.some(isTaken)) own.wantsPreview = false;
    if (!own.runningSteps.size && own.wantsPreview) run(own, finish);
  }
  show();
}

async function run(own, step) {
  if (own.runningSteps.has(step)) return;
  own.runningSteps.add(step);
  try {
    await step(own);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    handleFailure(own, error);
  } finally {
    own.runningSteps.delete(step);
  }
  if (!own.isFinishing) goOn(own);
}

function handleFailure(own, { status, message }) {
  own.isFinishing = false;
  if (status === 409 && own.id) {
    // The server no longer has what was sent.
    own.id = null;
    for (const item of own.items) if (item.state === "sent") setState(item, "waiting");
    return;
  }
  const needsSignIn = [401, 403, 404].includes(status);
  own.trouble = { message: message || (text[status === 404 ? 403 : status] ?? text.other), pauses: true, needsSignIn };
  if (status === 0) setTimeout(() => own === upload && own.trouble?.message === text[0] && resume(), RETRY_MS);
}

async function plan(own) {
  const found = await own.unplanned[0];
  const taken = new Map(own.items.filter(isTaken).map(({ name, file }) => [name, file]));
  const isListed = ({ name, file }) => file && taken.has(name) && isSame(file, taken.get(name));
  if (!found || taken.size + found.filter((item) => !isListed(item)).length > MOST_FILES) {
    own.unplanned.shift();
    own.wantsPreview = false;
    own.trouble = { message: text.tooMany };
    return;
  }
  const readable = found.filter(({ file }) => file);
  const { verdicts } = await post(
    form.dataset.plan,
    readable.map(({ name, file }) => ({ name, size: file.size })),
  );
  if (own !== upload) return;
  own.unplanned.shift();
  own.hiddenCount += readable.length - verdicts.length;
  forgetLeftOut(own, new Set(found.map(({ name }) => name)));
  for (const { index, outcome, reason } of verdicts) {
    const item = readable[index];
    if (isListed(item)) continue;
    if (outcome !== "send") list(own, item, outcome, reason);
    else if (taken.has(item.name)) list(own, item, "refused", text.sameName);
    else {
      list(own, item, "waiting");
      taken.set(item.name, item.file);
    }
  }
  for (const item of found) if (!item.file) list(own, item, "refused", text.unreadable);
}

const isSame = (file, other) => file.size === other.size && file.lastModified === other.lastModified;

/** A file that is added again is judged again. */
function forgetLeftOut(own, names) {
  const isOutdated = (item) => !isTaken(item) && names.has(item.name);
  for (const item of own.items.filter(isOutdated)) item.row.remove();
  own.items = own.items.filter((item) => !isOutdated(item));
}

function list(own, item, state, reason) {
  own.items.push(item);
  addRow(item, remove);
  if (state === "refused") refuse(own, item, reason);
  else setState(item, state, reason);
}

/** The page then stays, so that the reason is seen. */
function refuse(own, item, reason) {
  setState(item, "refused", reason);
  own.wantsPreview = false;
}

function nextBatch(own) {
  const batch = [];
  let bytes = 0;
  for (const item of own.items) {
    if (item.state !== "waiting") continue;
    bytes += item.file.size;
    if (batch.length === BATCH_FILES || (batch.length && bytes > BATCH_BYTES)) break;
    batch.push(item);
  }
  return batch;
}

async function sendBatch(own) {
  const batch = nextBatch(own);
  const { signal } = (own.sending = new AbortController());
  for (const item of batch) setState(item, "sending");
  try {
    const readable = await Promise.all(batch.map(({ file }) => isReadable(file)));
    if (signal.aborted) return;
    if (readable.includes(false)) return refuse(own, batch[readable.indexOf(false)], text.unreadable);
    const files = batch.map(({ file }) => file);
    const options = { upload: own.id, files, signal, onProgress: (share) => showProgress(batch, share) };
    const reply = await post(
      form.dataset.receive,
      batch.map(({ name }) => name),
      options,
    );
    own.id = reply.upload;
    const reasons = new Map(reply.refused);
    for (const item of batch) {
      if (reasons.has(item.name)) refuse(own, item, reasons.get(item.name));
      else setState(item, "sent");
    }
  } catch (error) {
    if (error.status === 413) for (const item of batch) refuse(own, item, text[413]);
    else if (!signal.aborted) throw error;
  } finally {
    for (const item of batch) if (item.state === "sending") setState(item, "waiting");
  }
}

/** The files of a batch are sent one after the other. */
function showProgress(batch, share) {
  let bytesLeft = share * batch.reduce((sum, { file }) => sum + file.size, 0);
  for (const item of batch) {
    setShare(item, Math.min(Math.max(bytesLeft / item.file.size, 0), 1));
    bytesLeft -= item.file.size;
  }
  show();
}

async function finish(own) {
  own.isFinishing = true;
  const names = own.items.filter(isTaken).map(({ name }) => name);
  const { next } = await post(form.dataset.finish, names, { upload: own.id });
  own.isHandedOver = true;
  location.assign(next);
}

function remove(item) {
  if (item.state === "sending") upload.sending.abort();
  item.row.remove();
  upload.items = upload.items.filter((other) => other !== item);
  if (upload.items.length || upload.unplanned.length) goOn(upload);
  else cancel();
}

function cancel() {
  upload.sending?.abort();
  // If this fails, the server drops the files after a day.
  if (upload.id && !upload.isHandedOver) post(form.dataset.finish, [], { upload: upload.id }).catch(() => {});
  upload = newUpload();
  clear();
}

function phase() {
  if (upload.trouble?.pauses) return "paused";
  if (upload.isFinishing) return "finishing";
  if (upload.runningSteps.has(sendBatch)) return upload.wantsPreview ? "sendingFirst" : "sending";
  if (upload.unplanned.length) return "reading";
  return upload.items.some(isTaken) ? "ready" : "nothing";
}

const show = () => showSummary(upload.items, phase(), upload.hiddenCount, upload.trouble);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  upload.wantsPreview = true;
  resume();
});
form.noValidate = true;
form.querySelector("[data-retry]").onclick = resume;
form.querySelector("[data-cancel]").onclick = cancel;
// Coming back from the tab in which one has signed in again.
addEventListener("focus", () => upload.trouble?.needsSignIn && resume());
addEventListener("beforeunload", (event) => {
  if (!upload.isHandedOver && (upload.unplanned.length || upload.items.some(isTaken))) event.preventDefault();
});
addEventListener("pageshow", ({ persisted }) => persisted && upload.isHandedOver && cancel());
