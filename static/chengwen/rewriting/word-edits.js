// Edits of whole words. No DOM is used here. Each takes a diff and the selection in the rewrite, and gives null if
// there is nothing to do, or else { written, selection } as they will be, and the `target` that it works on now.

import { halvesOf, isLetter, kindOf } from "./diff.js";

const PRONOUNS = ["他", "她", "它"];
const NOT_PRONOUNS = ["其他", "其它", "吉他", "排他", "利他", "他乡"];
const PLURAL_ENDINGS = ["们", "們", "俩", "倆"];
const PAUSES = [..."，、,"];
const SENTENCE_ENDS = [..."。！？.!?"];
const CLAUSE_ENDS = [..."，。！？；：…,.!?;:\n"];
const QUOTES_AND_SPACES = [..."“”‘’「」『』 　"];

const spliced = (text, [start, end], added = []) => [...text.slice(0, start), ...added, ...text.slice(end)];
const distance = ([start, end], cursor) => Math.max(start - cursor, cursor - end, 0);
const isInNumber = (text, at) => /^\d[.,:]\d$/.test(text.slice(at - 1, at + 2).join(""));
const wordsOf = (diff) => diff.writtenWords.filter((word) => diff.written.slice(...word).some(isLetter));

/** Of two that are equally near, the earlier. */
function nearest(items, rangeOf, cursor) {
  return [...items].sort((a, b) => distance(rangeOf(a), cursor) - distance(rangeOf(b), cursor))[0];
}

function replaced(diff, target, added = []) {
  const cursor = target[0] + added.length;
  return { written: spliced(diff.written, target, added), selection: [cursor, cursor], target };
}

/** The selection, or else the word that the cursor is in or after. */
export function wordAt(diff, [start, end]) {
  if (start < end) return [start, end];
  const words = wordsOf(diff);
  return words.findLast(([from]) => from < start) ?? words[0];
}

/** A mark that would be left with no words before it goes too. */
export function deleteWord(diff, selection) {
  const word = wordAt(diff, selection);
  if (!word) return null;
  const [start, end] = word;
  const [left, right] = [diff.written[start - 1], diff.written[end]];
  const endsClause = CLAUSE_ENDS.includes(right) || PAUSES.includes(right);
  if (!endsClause || isInNumber(diff.written, end)) return replaced(diff, word);
  if (PAUSES.includes(left)) return replaced(diff, [start - 1, end]);
  return replaced(diff, start === 0 || CLAUSE_ENDS.includes(left) ? [start, end + 1] : word);
}

/** What gives way when an edit's words come back. Marks that the rewrite has put around them stay: 溜达 for [散步]。 */
function placeToRestore(diff, { start, end, at, to }) {
  if (kindOf(diff, { start, end, at, to }) === "punctuation" || start === end) return [at, to];
  if (isLetter(diff.spoken[end - 1])) while (at < to && !isLetter(diff.written[to - 1])) to--;
  if (isLetter(diff.spoken[start])) while (at < to && !isLetter(diff.written[at])) at++;
  return [at, to];
}

/** Takes back edits. Of a plain deletion, only what lies in the spoken range comes back. */
export function takeBack(diff, edits, [start, end] = [0, diff.spoken.length]) {
  const undone = diff.edits.filter((edit) => edits.some((other) => halvesOf(diff, other).includes(edit)));
  if (!undone.length) return null;
  let { written } = diff;
  let tail;
  const spokenTargets = [];
  for (const edit of undone.reverse()) {
    const isPlain = edit.at === edit.to && !edit.move;
    const said = isPlain ? [Math.max(start, edit.start), Math.min(end, edit.end)] : [edit.start, edit.end];
    const place = placeToRestore(diff, edit);
    tail ??= written.length - place[1];
    // A text box holds no carriage return.
    const added = diff.spoken.slice(...said).filter((character) => character !== "\r");
    written = spliced(written, place, added);
    spokenTargets.push(said);
  }
  const cursor = written.length - tail;
  return { written, selection: [cursor, cursor], target: [undone[0].at, undone[0].to], spokenTargets };
}

/** The word of an edit at a spoken offset, with the punctuation that went with it. */
export function spokenWordIn(diff, edit, offset) {
  let [start, end] = diff.spokenWords.find(([, to]) => offset < to);
  while (end < edit.end && !isLetter(diff.spoken[end])) end++;
  if (!diff.spoken.slice(edit.start, start).some(isLetter)) start = edit.start;
  return [Math.max(start, edit.start), Math.min(end, edit.end)];
}

/** Of the nearest deletion its first word comes back, and of a replacement or move all. */
function bringBack(diff, [, cursor]) {
  const changes = diff.edits.filter((edit) => ["deleted", "replaced", "moved"].includes(kindOf(diff, edit)));
  const edit = nearest(changes, ({ at, to }) => [at, to], cursor);
  if (!edit) return null;
  if (edit.move) return takeBack(diff, [edit]);
  const firstLetter = edit.start + diff.spoken.slice(edit.start).findIndex(isLetter);
  return takeBack(diff, [edit], spokenWordIn(diff, edit, firstLetter));
}

function clausesOf(text) {
  const clauses = [];
  let clause = null;
  text.forEach((character, at) => {
    if (CLAUSE_ENDS.includes(character) && !isInNumber(text, at)) clause = null;
    else if (clause) clause[1] = at + 1;
    else if (!QUOTES_AND_SPACES.includes(character)) clauses.push((clause = [at, at + 1]));
  });
  return clauses;
}

/** The text with two ranges exchanged. What lies between them stays there. */
function exchanged(text, first, second) {
  return spliced(spliced(text, second, text.slice(...first)), first, text.slice(...second));
}

/** The cursor's clause changes places with its neighbour, and the punctuation stays. A selection passes one word. */
function move(diff, [start, end], forward) {
  const units = start < end ? diff.writtenWords : clausesOf(diff.written);
  const target = start < end ? [start, end] : (units.findLast(([from]) => from <= start) ?? units[0]);
  if (!target) return null;
  const [from, to] = target;
  const neighbour = forward ? units.find((unit) => unit[1] > to) : units.findLast((unit) => unit[0] < from);
  if (!neighbour) return null;
  const other = forward ? [Math.max(neighbour[0], to), neighbour[1]] : [neighbour[0], Math.min(neighbour[1], from)];
  const written = forward ? exchanged(diff.written, target, other) : exchanged(diff.written, other, target);
  const shift = forward ? other[1] - to : other[0] - from;
  return { written, selection: [start, end].map((at) => Math.min(Math.max(at, from), to) + shift), target };
}

function pronounsIn(text) {
  const isInOtherWord = (at) =>
    [text[at - 1] + text[at], text[at] + text[at + 1]].some((two) => NOT_PRONOUNS.includes(two));
  return [...text.keys()].filter((at) => PRONOUNS.includes(text[at]) && !isInOtherWord(at));
}

/** 他 becomes 她, 她 它 and 它 他: the nearest one, or all that are selected alike. The cursor stays. */
function swapPronoun(diff, selection) {
  const [start, end] = selection;
  const all = pronounsIn(diff.written);
  if (!all.length) return null;
  const selected = all.filter((at) => start <= at && at < end);
  const places = selected.length ? selected : [nearest(all, (at) => [at, at + 1], end)];
  const next = PRONOUNS[(PRONOUNS.indexOf(diff.written[places[0]]) + 1) % PRONOUNS.length];
  const written = diff.written.map((character, at) => (places.includes(at) ? next : character));
  return { written, selection, target: [places[0], places.at(-1) + 1] };
}

/** The selection, or a singular pronoun beside the cursor, or else the cursor. A sentence opens with the cursor after
 * its full stop, where no name belongs. From there it is the last 他 or 她, or else the sentence's start. */
function placeForPerson(text, [start, end]) {
  if (start < end) return [start, end];
  const singulars = pronounsIn(text).filter((at) => !PLURAL_ENDINGS.includes(text[at + 1]));
  const isPastTheEnd = start === text.length && SENTENCE_ENDS.includes(text.at(-1));
  const pronoun = singulars.findLast((at) => (isPastTheEnd ? text[at] !== "它" : at === start || at === start - 1));
  if (pronoun !== undefined) return [pronoun, pronoun + 1];
  return isPastTheEnd ? [0, 0] : [start, end];
}

export const putPerson = (diff, selection, name) => replaced(diff, placeForPerson(diff.written, selection), [...name]);

/** Puts in the first of the people. Straight after that, `last` is who it was, and the next one takes their place. */
function nextPerson(diff, selection, people, last) {
  if (!people.length) return null;
  const person = people[(people.indexOf(last) + 1) % people.length];
  const range = last ? [selection[0] - [...last].length, selection[0]] : selection;
  return { ...putPerson(diff, range, person), person };
}

/** Selects the stop before the cursor, and from the first one the last. The cursor starts at the sentence's end. */
function previousStop(diff, [start, end]) {
  const isEarlier = ([from, to]) => from < start || (from === start && to < end);
  const stop = diff.stops.findLast(isEarlier) ?? diff.stops.at(-1);
  return stop ? { written: diff.written, selection: stop, target: stop } : null;
}

/** By the names in annotation/shortcuts/commands.py. */
export const BY_COMMAND = {
  "find-filler": previousStop,
  "delete-word": deleteWord,
  "bring-back": bringBack,
  "move-left": (diff, selection) => move(diff, selection, false),
  "move-right": (diff, selection) => move(diff, selection, true),
  "swap-pronoun": swapPronoun,
  "next-person": nextPerson,
};
