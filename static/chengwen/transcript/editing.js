// What the keys and buttons do to the sentence that has the caret.

import { drawRow, field, isDoubtful, itemAt } from "./lines.js";
import { page, say, text } from "./page.js";
import { markChecked } from "./pictures.js";
import * as sentences from "./sentences.js";

const LOWEST_PLACE = 2 / 3; // of the window's height

export function typed(transcript) {
  const { row, caret } = transcript;
  const next = { index: caret.index, offset: field.selectionEnd };
  transcript.splice(caret.index, 1, [sentences.withText(row, field.value)], next, "typing");
}

export function split(transcript) {
  const { row, caret } = transcript;
  if (row.locked || !row.text.slice(0, field.selectionStart).trim()) return;
  const parts = sentences.split(row, field.selectionStart, field.selectionEnd);
  transcript.splice(caret.index, 1, parts, { index: caret.index + 1, offset: 0 });
}

/** Each pasted line becomes a sentence. */
export function pasteLines(transcript, lines) {
  const { row, caret } = transcript;
  const texts = [...lines];
  texts[0] = row.text.slice(0, field.selectionStart) + texts[0];
  const offset = texts.at(-1).length;
  texts[texts.length - 1] += row.text.slice(field.selectionEnd);
  const rows = texts.map((line, index) => sentences.withText(index ? { ...row, id: null } : row, line));
  transcript.splice(caret.index, 1, rows, { index: caret.index + rows.length - 1, offset });
}

/** Joins the row at this index with the next. */
export function merge(transcript, index) {
  const [first, second] = [transcript.rows[index], transcript.rows[index + 1]];
  if (!first || !second) return;
  const hasBlank = [first, second].some((row) => !row.locked && !row.text.trim());
  if (!hasBlank && (first.locked || second.locked)) return say(text.withheldStays, "error");
  if (!hasBlank && "standalone" in page.dataset) return say(text.unrelated, "error");
  const [row, offset] =
    first.locked || second.locked ? [first.locked ? first : second, 0] : sentences.joined(first, second);
  transcript.splice(index, 2, [row], { index, offset });
}

export function setSpeaker(transcript, speaker) {
  const { row, caret } = transcript;
  if (!row.locked) transcript.splice(caret.index, 1, [{ ...row, speaker, guess: "" }]);
}

/** Within a sentence it splits first, and the speaker gets the second part. */
export function startTurn(transcript, speaker) {
  const { row, caret } = transcript;
  const at = field.selectionStart;
  const isWithin = [row.text.slice(0, at), row.text.slice(at)].every(sentences.hasWords);
  if (!isWithin || row.locked) return setSpeaker(transcript, speaker);
  const [head, tail] = sentences.split(row, at, at);
  transcript.splice(caret.index, 1, [head, { ...tail, speaker, guess: "" }], { index: caret.index + 1, offset: 0 });
}

export function confirmGuesses(transcript) {
  transcript.edit({ rows: transcript.rows.map((row) => (row.guess && !row.locked ? { ...row, guess: "" } : row)) });
}

export function decideFix(transcript, position, accepts) {
  const { row, caret } = transcript;
  const fix = row.fixes[position];
  if (!fix) return;
  const decided = accepts ? sentences.withFix(row, fix) : sentences.withoutFix(row, fix);
  if (decided.text || transcript.rows.length === 1)
    transcript.splice(caret.index, 1, [decided], { ...caret, offset: 0 });
  else transcript.splice(caret.index, 1, [], { index: Math.max(caret.index - 1, 0), offset: 0 });
}

/** Accepts the first suggestion or, without one, takes the sentence as right. Then goes on to the next doubt. */
export function accept(transcript) {
  const { row, caret } = transcript;
  if (row.fixes.length) decideFix(transcript, 0, true);
  else {
    markChecked(row);
    if (row.guess) setSpeaker(transcript, row.speaker);
    else drawRow(caret.index);
  }
  if (!transcript.row.fixes.length && !toDoubt(transcript, 1)) toRow(transcript, 1);
}

/** Who said a sentence often shows only in the answer to it. */
export function showWhatFollows(transcript) {
  const { top } = itemAt(transcript.caret.index).getBoundingClientRect();
  scrollBy(0, Math.max(top - LOWEST_PLACE * innerHeight, 0));
}

/** Returns whether there was one in that direction. */
export function toDoubt(transcript, direction) {
  const { rows, caret } = transcript;
  for (let index = caret.index + direction; rows[index]; index += direction) {
    if (!isDoubtful(rows[index])) continue;
    transcript.moveTo(index);
    showWhatFollows(transcript);
    return true;
  }
  return false;
}

export function toRow(transcript, distance, atEnd = false) {
  const { rows, caret } = transcript;
  const index = Math.max(0, Math.min(caret.index + distance, rows.length - 1));
  transcript.moveTo(index, atEnd && index !== caret.index ? rows[index].text.length : 0);
}

export const toClause = (transcript, direction) => toStart(transcript, direction, sentences.clauseStarts);
export const toWord = (transcript, direction) => toStart(transcript, direction, sentences.wordStarts);

/** From a sentence's last clause or word it goes on to the next sentence, and back likewise. */
function toStart(transcript, direction, startsIn) {
  const { row, rows, caret } = transcript;
  const starts = startsIn(row.text);
  const at = field.selectionStart;
  const offset = direction > 0 ? starts.find((start) => start > at) : starts.findLast((start) => start < at);
  const neighbour = rows[caret.index + direction];
  if (offset !== undefined) transcript.moveTo(caret.index, offset);
  else if (neighbour) transcript.moveTo(caret.index + direction, direction > 0 ? 0 : startsIn(neighbour.text).at(-1));
}
