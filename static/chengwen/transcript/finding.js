// Find and replace within the transcript. Each hit is listed with its own tick.

import { field, itemAt } from "./lines.js";
import { element, fromTemplate, say, text } from "./page.js";
import { withText } from "./sentences.js";

const MOST_LISTED = 500;
const CONTEXT = 14;
const panel = element("finding");
const { find: findField, replace: replaceField } = panel.elements;

let transcript;
let hits = [];

export function prepareFinding(opened) {
  transcript = opened;
  transcript.addEventListener("change", () => panel.hidden || listHits());
  findField.addEventListener("input", () => listHits(true));
  replaceField.addEventListener("input", () => listHits());
  panel.addEventListener("submit", replaceTicked);
  panel.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && closeFinding());
  panel.addEventListener("change", ({ target }) => {
    if (target.name === "all") for (const hit of hits) hit.tick.checked = target.checked;
    countTicked();
  });
}

export function openFinding() {
  findField.value = field.value.slice(field.selectionStart, field.selectionEnd) || findField.value;
  panel.hidden = false;
  listHits(true);
  findField.focus();
  findField.select();
}

export function closeFinding() {
  panel.hidden = true;
  field.focus();
}

function* occurrences(wanted) {
  for (const [index, row] of transcript.rows.entries()) {
    let offset = wanted && !row.locked ? row.text.indexOf(wanted) : -1;
    while (offset >= 0) {
      yield { index, row, offset };
      offset = row.text.indexOf(wanted, offset + wanted.length);
    }
  }
}

/** A hit that was unticked stays so, until something else is looked for. */
function listHits(isNewSearch = false) {
  const unticked = isNewSearch ? [] : hits.filter((hit) => !hit.tick.checked);
  const all = [...occurrences(findField.value)];
  hits = all.slice(0, MOST_LISTED);
  const items = hits.map((hit) => {
    const item = hitItem(hit);
    hit.tick = item.querySelector("input");
    hit.tick.checked = !unticked.some(({ row, offset }) => row === hit.row && offset === hit.offset);
    return item;
  });
  element("hits").replaceChildren(...items);
  element("more-hits").hidden = all.length <= MOST_LISTED;
  const everywhere = element("find-everywhere");
  if (everywhere) everywhere.search = new URLSearchParams({ find: findField.value, replace: replaceField.value });
  countTicked();
}

function hitItem({ index, row, offset }) {
  const item = fromTemplate("hit");
  const end = offset + findField.value.length;
  const [before, old, replacement, after] = item.querySelector(".zh").children;
  before.textContent = [...row.text.slice(0, offset)].slice(-CONTEXT).join("");
  old.textContent = findField.value;
  replacement.textContent = replaceField.value;
  after.textContent = [...row.text.slice(end)].slice(0, CONTEXT).join("");
  item.querySelector("small").textContent = row.status;
  const number = item.querySelector("button");
  number.textContent = index + 1;
  number.addEventListener("click", () => {
    transcript.moveTo(index, offset);
    itemAt(index).scrollIntoView({ block: "center" });
    field.focus();
  });
  return item;
}

function countTicked() {
  const ticked = hits.filter((hit) => hit.tick.checked).length;
  element("hit-count").textContent = `${ticked} / ${hits.length}`;
  panel.elements.all.checked = ticked > 0 && ticked === hits.length;
  element("replace-ticked").disabled = !ticked;
}

function replaceTicked(event) {
  event.preventDefault();
  const ticked = hits.filter((hit) => hit.tick.checked);
  const rows = [...transcript.rows];
  for (const { index, offset } of ticked.toReversed()) {
    const old = rows[index].text;
    rows[index] = withText(
      rows[index],
      old.slice(0, offset) + replaceField.value + old.slice(offset + findField.value.length),
    );
  }
  closeFinding();
  transcript.edit({ rows });
  say(text.replaced.replace("{n}", ticked.length));
}
