// The speakers' buttons, and the dialog in which they are added, renamed and given roles.

import { colourOf } from "./lines.js";
import { element, fromTemplate, roleName, speakerName } from "./page.js";

const DIGITS = 9;
const dialog = element("speakers");
const table = element("speaker-rows");

let transcript;
let drawn;

export function drawSpeakers(opened) {
  transcript = opened;
  transcript.addEventListener("change", drawButtons);
  drawButtons();
  element("add-speaker").addEventListener("click", () => addRow({ name: "", role: "subject" }, null).focus());
  // Not at the dialog's close event, which comes later than the keys that follow it.
  table.closest("form").addEventListener("submit", apply);
}

function drawButtons() {
  if (drawn === transcript.speakers) return;
  drawn = transcript.speakers;
  const buttons = transcript.listedSpeakers.map((index, position) => {
    const button = fromTemplate("speaker-button");
    const [digit, name, role] = button.children;
    Object.assign(button.dataset, { speaker: index, colour: colourOf(index) });
    digit.textContent = position < DIGITS ? position + 1 : "";
    name.textContent = speakerName(drawn[index]);
    const hasOwnName = drawn[index].role && roleName(drawn[index].role) !== drawn[index].name;
    role.textContent = hasOwnName ? roleName(drawn[index].role) : "";
    return button;
  });
  element("speaker-buttons").replaceChildren(...buttons);
}

export function openSpeakers() {
  table.replaceChildren();
  for (const index of transcript.listedSpeakers) addRow(transcript.speakers[index], index);
  dialog.showModal();
  table.querySelector("input")?.focus();
}

function addRow({ name, role }, index) {
  const row = Object.assign(fromTemplate("speaker-row"), { speaker: index });
  row.cells[0].textContent = table.rows.length < DIGITS ? table.rows.length + 1 : "";
  row.querySelector("input").value = name;
  row.querySelector("select").value = role;
  row.cells[3].textContent = transcript.rows.filter((sentence) => sentence.speaker === index).length;
  table.append(row);
  return row.querySelector("input");
}

/** Speakers who are given one name become one. A role that a person has chosen is no guess. */
function apply() {
  const speakers = [...transcript.speakers];
  const withChosenRole = new Set();
  const listed = [];
  for (const row of table.rows) {
    const edited = { name: row.querySelector("input").value.trim(), role: row.querySelector("select").value };
    if (row.speaker === null && !edited.name) continue;
    const index = row.speaker ?? speakers.length;
    if (edited.role !== speakers[index]?.role) withChosenRole.add(index);
    speakers[index] = edited;
    listed.push(index);
  }
  const mergedInto = mergeNamesakes(speakers, listed);
  const rows = transcript.rows.map((row) => {
    const speaker = mergedInto.get(row.speaker) ?? row.speaker;
    const guess = row.guess === "role" && withChosenRole.has(speaker) ? "" : row.guess;
    return row.locked || (speaker === row.speaker && guess === row.guess) ? row : { ...row, speaker, guess };
  });
  if (JSON.stringify(speakers) !== JSON.stringify(transcript.speakers)) transcript.edit({ rows, speakers });
}

/** Of those with one name, the one that the server has under it stays, or else one that it knows at all. */
function mergeNamesakes(speakers, listed) {
  const mergedInto = new Map();
  const saved = transcript.savedSpeakers;
  const names = speakers.map((speaker) => speaker.name);
  for (const name of new Set(listed.map((index) => names[index]))) {
    const namesakes = listed.filter((index) => names[index] === name);
    const owner = namesakes.find((index) => transcript.speakers[index]?.name === name);
    const stays = [owner, ...namesakes].find((index) => saved[index]) ?? owner ?? namesakes[0];
    const role = speakers[owner]?.role || speakers[stays].role;
    for (const index of namesakes) {
      speakers[index] = index === stays ? { name, role } : { ...(saved[index] ?? speakers[index]), unlisted: true };
      if (index !== stays) mergedInto.set(index, stays);
    }
  }
  return mergedInto;
}
