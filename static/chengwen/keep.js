// Unsaved work lives in the browser until the server has it. This puts a form into its copy, and back.

import { box, changeText, given, labelName, parseTag, readTags, writeTags } from "./answer.js";
import * as copies from "./copies.js";

const FIELDS = ["comment", "flag_reason", "spoken_text", "speaker", "reason", "why", "wrong1", "wrong2", "wrong3"];
const TEXT_FIELDS = ["comment", "spoken_text", "speaker", "why"];

const same = (one, two) => JSON.stringify(one) === JSON.stringify(two);

function isFilledIn(form, field) {
  if (field.name === "spoken_text") return field.value !== given(form).spoken.replace(/\r\n?/g, "\n");
  if (field.name === "speaker") return field.value !== form.elements.shown_speaker.value;
  if (field.name === "reason") return !field.closest("fieldset").hidden;
  if (field.name === "flag_reason") return Boolean(form.elements.comment.value);
  return field.type === "checkbox" ? field.checked : Boolean(field.value);
}

export function contentOf(form) {
  const filled = FIELDS.map((name) => form.elements[name]).filter((field) => field && isFilledIn(form, field));
  return {
    text: box(form).value,
    tags: readTags(form),
    fields: Object.fromEntries(filled.map(({ name, value }) => [name, value])),
  };
}

/** A copy's content, with its labels under the codes that they have on this page. */
function contentFor(form, { content, labelIds = "" }) {
  const ids = new Map(labelIds.split(" ").map((pair) => pair.split(":")));
  const notes = new Map();
  for (const [stored, note] of content.tags) {
    const value = stored.replace(/^[^:]*/, (code) => given(form).codes[ids.get(code)] ?? code);
    notes.set(value, [...new Set([notes.get(value), note])].filter(Boolean).join("; "));
  }
  return { ...content, tags: [...notes] };
}

function fillFields(form, fields) {
  for (const [name, value] of Object.entries(fields)) {
    const field = form.elements[name];
    if (!field) continue;
    Object.assign(field, field.type === "checkbox" ? { checked: true } : { value });
    const panel = field.closest("fieldset");
    if (!panel) continue;
    panel.hidden = panel.disabled = false;
    form.querySelector(`[data-opens=${panel.id}]`).setAttribute("aria-expanded", "true");
  }
}

export function keep(form) {
  const content = contentOf(form);
  if (same(content, form.opened)) return copies.remove(form.copyKey);
  const { place, address } = form.dataset;
  copies.write(form.copyKey, {
    content,
    place,
    address: address && `${address}?ticket=${form.elements.ticket.value}`,
    replaces: given(form).replaces,
    labelIds: form.elements.label_ids.value,
    labelNames: content.tags.map(([value]) => labelName(form, parseTag(value).code)),
  });
}

/** Removes this copy, and those of other tabs that hold the same. */
export function forget(name, key) {
  const saved = copies.read(key)?.content;
  for (const other of copies.keysOf(name)) if (same(copies.read(other).content, saved)) copies.remove(other);
}

/** Moves the form's unsaved work to the list, where something else is about to take its place. */
export const setAside = (form) => copies.setAside(form.dataset.keep, form.copyKey);

/** An exclusion stores no answer, so what was typed stays on the list. Of a sensitive sentence nothing stays. */
export function keepAfterExclusion(form) {
  if (form.elements.reason.value === "sensitive") return copies.keysOf(form.dataset.keep).forEach(copies.remove);
  form.elements.reason.closest("fieldset").hidden = true;
  keep(form);
}

/** A repair hands the unsaved work back, cut to fit the sentences that it made. */
export function keepAfterRepair(form, reply) {
  forget(form.dataset.keep, form.copyKey);
  for (const { name, ...copy } of JSON.parse(reply.getElementById("carried")?.textContent ?? "[]"))
    copies.write(copies.newKey(name), copy);
}

/** The server has filled the form with an earlier version, or with a post that it refused. */
function keepAsShown(form) {
  const name = form.dataset.keep;
  const address = new URL(location);
  if (address.searchParams.has("restore")) {
    for (const key of copies.returningKeys(name)) if (copies.isFree(copies.read(key))) copies.setAside(name, key);
    // A reload would restore that version again, over what has been typed since.
    address.searchParams.delete("restore");
    history.replaceState(null, "", address);
  } else if (copies.lastKey(name)) {
    fillFields(form, copies.read(copies.lastKey(name)).content.fields);
    form.copyKey = copies.takeOver(name, copies.lastKey(name));
  } else {
    // This tab has no copy, so what it posted was untouched.
    form.opened = contentOf(form);
  }
  keep(form);
}

/** Puts unsaved work back into the form, and returns whether there was any. */
export function restore(form) {
  const name = form.dataset.keep;
  form.copyKey = copies.newKey(name);
  if (form.hasAttribute("data-unsaved")) return void keepAsShown(form);
  form.opened = { ...contentOf(form), text: box(form).defaultValue.replaceAll("\r\n", "\n") };
  if (form.hasAttribute("data-redrafted")) return false;
  for (const key of copies.returningKeys(name))
    if (same(contentFor(form, copies.read(key)), form.opened)) copies.remove(key);
  // Work that was begun before the latest save would replace that save unseen, so it is only listed.
  const key = copies.returningKeys(name).find((key) => (copies.read(key).replaces ?? null) === given(form).replaces);
  if (!key) return false;
  const content = contentFor(form, copies.read(key));
  form.copyKey = copies.takeOver(name, key);
  box(form).value = content.text;
  writeTags(form, content.tags);
  fillFields(form, content.fields);
  form.closest("details")?.setAttribute("open", "");
  keep(form);
  return true;
}

/** Swaps a listed copy with what is in the form. Labels and panels fit only the sentence that they were made for,
 * so another sentence's copy stays on the list if it has any. */
function use(form, key, copy) {
  const content = contentFor(form, copy);
  const fits = copies.isCopyOf(form.dataset.keep, key);
  setAside(form);
  // A box that is out of sight takes no text.
  form.closest("details")?.setAttribute("open", "");
  if (fits) {
    writeTags(form, content.tags);
    fillFields(form, content.fields);
  }
  changeText(form, content.text);
  form.dispatchEvent(new Event("input", { bubbles: true }));
  if (fits || !(content.tags.length || Object.keys(content.fields).length)) copies.remove(key);
  showStrays(form);
}

/** Lists the unsaved work that is not in the form: for other sentences, from other tabs, or set aside. */
export function showStrays(form) {
  const shelf = document.querySelector(".strays");
  if (!shelf) return;
  shelf.replaceChildren();
  const listed = new Set();
  for (const key of copies.keysFrom(shelf.dataset.shelf).sort()) {
    const copy = copies.read(key);
    const sentence = parseInt(key.slice(shelf.dataset.shelf.length));
    const name = shelf.dataset.shelf + sentence;
    const here = name === form?.dataset.keep;
    if (here && (key === form.copyKey || same(contentFor(form, copy), contentOf(form)))) continue;
    if (listed.has(name + JSON.stringify(copy.content))) continue;
    listed.add(name + JSON.stringify(copy.content));
    const { content, place, address, labelNames = [] } = copy;
    const row = document.getElementById("stray").content.firstElementChild.cloneNode(true);
    const [link, useButton] = [row.querySelector("a"), row.querySelector("[data-use]")];
    const discard = () => {
      forget(name, key);
      row.remove();
    };
    Object.assign(link, { textContent: place }, address && !here && { href: address });
    row.querySelector(".zh").textContent = [
      content.text,
      ...labelNames,
      ...TEXT_FIELDS.map((field) => content.fields[field]),
    ]
      .filter(Boolean)
      .join(" · ");
    row.querySelector("[data-discard]").onclick = discard;
    Object.assign(useButton, { hidden: !form || link.hasAttribute("href"), onclick: () => use(form, key, copy) });
    shelf.append(row);
    const onStatus = ({ status }) => {
      // The server refuses a sentence that has been withheld, and then what was typed for it goes too.
      if (status === 403) discard();
      if (status !== 404) return;
      link.removeAttribute("href");
      useButton.hidden = !form;
    };
    fetch(`${shelf.dataset.review}${sentence}/context/`, { method: "HEAD" }).then(onStatus, () => {});
  }
}

/** A plain form has no reply to wait for, so its text is dropped once the next page shows it as stored. */
export function keepPlainFields() {
  const { sent } = sessionStorage;
  if (sent && document.querySelector("main > .notice.success")) forget(sent.split("@")[0], sent);
  sessionStorage.removeItem("sent");
  for (const field of document.querySelectorAll("[data-keep-text]")) {
    const name = field.dataset.keepText;
    const formerNames = field.dataset.formerly?.match(/\S+/g) ?? [];
    const [key] = [name, ...formerNames].flatMap(copies.returningKeys);
    const { form } = field;
    const start = field.dataset.start ?? "";
    const keepText = () =>
      field.value !== start ? copies.write(form.copyKey, { content: field.value }) : copies.remove(form.copyKey);
    form.copyKey = copies.takeOver(name, key);
    if (key && field.value === start) field.value = copies.read(key).content;
    if (field.value !== start) field.closest("details")?.setAttribute("open", "");
    keepText();
    field.addEventListener("input", keepText);
  }
  document.addEventListener("submit", ({ target }) => {
    if (target.copyKey && !target.closest("#work")) sessionStorage.sent = target.copyKey;
  });
}
