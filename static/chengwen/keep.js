// Unsaved text lives in the browser until the server has it. Each tab has its own copy, which outlives a reload;
// the shared copy outlives the tab.

import { box, changeText, given, readTags, writeTags } from "./answer.js";

const PREFIX = "chengwen:";
const TEXT_FIELDS = ["comment", "spoken_text", "why"];

function read(key) {
  return JSON.parse(sessionStorage.getItem(PREFIX + key) ?? localStorage.getItem(PREFIX + key));
}

function write(key, value) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(PREFIX + key, JSON.stringify(value));
}

/** The shared copy goes only if it is this tab's: another tab may have typed since. */
export function forget(key) {
  const own = sessionStorage.getItem(PREFIX + key);
  if (own === localStorage.getItem(PREFIX + key)) localStorage.removeItem(PREFIX + key);
  sessionStorage.removeItem(PREFIX + key);
}

function contentOf(form) {
  const typed = TEXT_FIELDS.map((name) => form.elements[name]).filter((field) => field && (field.name === "spoken_text" ? field.value !== given(form).spoken : field.value));
  return { text: box(form).value, tags: readTags(form), fields: Object.fromEntries(typed.map(({ name, value }) => [name, value])) };
}

export function keep(form) {
  const content = contentOf(form);
  if (JSON.stringify(content) === form.opened) return forget(form.dataset.keep);
  const address = form.dataset.address && `${form.dataset.address}?ticket=${form.elements.ticket.value}`;
  write(form.dataset.keep, { content, place: form.dataset.place, address });
}

/** Puts unsaved text back into the form, and returns whether there was any. */
export function restore(form) {
  if (form.hasAttribute("data-unsaved")) return void keep(form);
  form.opened = JSON.stringify({ ...contentOf(form), text: box(form).defaultValue.replaceAll("\r\n", "\n") });
  const content = read(form.dataset.keep)?.content;
  if (!content) return false;
  write(form.dataset.keep, read(form.dataset.keep));
  if (JSON.stringify(content) === form.opened) return void forget(form.dataset.keep);
  box(form).value = content.text;
  writeTags(form, content.tags);
  for (const [name, value] of Object.entries(content.fields)) {
    const field = form.elements[name];
    if (!field) continue;
    field.value = value;
    Object.assign(field.closest("fieldset") ?? {}, { hidden: false, disabled: false });
  }
  form.closest("details")?.setAttribute("open", "");
  return true;
}

/** Moves a typed rewrite aside, where a new draft or a repair is about to take its place. */
export function setAside(form) {
  const stored = read(form.dataset.keep);
  forget(form.dataset.keep);
  if (stored && stored.content.text !== JSON.parse(form.opened ?? "{}").text) {
    write(`${form.dataset.keep}:${Date.now()}`, { content: stored.content, place: stored.place });
  }
}

/** Lists text that was typed for other sentences, or set aside, and never saved. */
export function showStrays(form) {
  const shelf = document.querySelector(".strays");
  if (!shelf) return;
  shelf.replaceChildren();
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + shelf.dataset.shelf));
  for (const key of keys.map((key) => key.slice(PREFIX.length)).filter((key) => key !== form?.dataset.keep)) {
    const { content, place, address } = read(key);
    const row = document.getElementById("stray").content.firstElementChild.cloneNode(true);
    const discard = () => {
      for (const storage of [sessionStorage, localStorage]) storage.removeItem(PREFIX + key);
      row.remove();
    };
    Object.assign(row.querySelector("a"), { textContent: place }, address && { href: address });
    row.querySelector(".zh").textContent = [content.text, ...Object.values(content.fields)].join(" · ");
    row.querySelector("[data-discard]").onclick = discard;
    Object.assign(row.querySelector("[data-use]"), { hidden: !form || Boolean(address), onclick: () => (changeText(form, content.text), discard()) });
    shelf.append(row);
    // The server refuses a sentence that has been withheld, and then what was typed for it goes too.
    const sentence = parseInt(key.slice(shelf.dataset.shelf.length));
    fetch(`${shelf.dataset.review}${sentence}/context/`, { method: "HEAD" }).then(({ status }) => status === 403 && discard(), () => {});
  }
}

/** A plain form has no reply to wait for, so its text is dropped once the next page shows it as stored. */
export function keepPlainFields() {
  const stored = Boolean(document.querySelector("main > .notice.success"));
  if (stored && sessionStorage.sent) forget(sessionStorage.sent);
  sessionStorage.removeItem("sent");
  for (const field of document.querySelectorAll("[data-keep-text]")) {
    field.value ||= read(field.dataset.keepText) ?? "";
    field.addEventListener("input", () => write(field.dataset.keepText, field.value));
  }
  document.addEventListener("submit", ({ target }) => {
    const key = target.querySelector("[data-keep-text]")?.dataset.keepText ?? target.dataset.keep;
    if (key && !target.closest("#work")) sessionStorage.sent = key;
  });
}
