// The diff between the spoken sentence and the rewrite, as annotation/text/live_diff.py sends it. No DOM is used here.
// Texts are arrays of code points, and a range is [start, end). An edit puts written[at, to) for spoken[start, end).

export const isLetter = (character = "") => /[\p{L}\p{N}]/u.test(character);

export function parseDiff({ spoken, written, edits, ...ranges }) {
  return {
    ...ranges,
    spoken: [...spoken],
    written: [...written],
    edits: edits.map(([start, end, at, to, move]) => ({ start, end, at, to, move })),
  };
}

/** One of deleted, inserted, replaced, moved and punctuation. */
export function kindOf(diff, { start, end, at, to, move }) {
  const old = diff.spoken.slice(start, end).filter(isLetter).join("");
  const added = diff.written.slice(at, to).filter(isLetter).join("");
  if (old === added) return "punctuation";
  if (move) return "moved";
  if (old && added) return "replaced";
  return old ? "deleted" : "inserted";
}

/** The edit, or both halves of its move. */
export const halvesOf = (diff, edit) => (edit.move ? diff.edits.filter(({ move }) => move === edit.move) : [edit]);

/** How many characters two texts share at their start and at their end. */
export function sharedEnds(first, second, longestTail = Infinity) {
  const shorter = Math.min(first.length, second.length);
  let tail = 0;
  while (tail < Math.min(shorter, longestTail) && first.at(-1 - tail) === second.at(-1 - tail)) tail++;
  let head = 0;
  while (head < shorter - tail && first[head] === second[head]) head++;
  return [head, tail];
}

/** For each character of the spoken sentence, its place in the rewrite. It is undefined if the character is gone. */
export function placesInRewrite(diff) {
  const places = [];
  let shift = 0;
  for (const edit of diff.edits) {
    while (places.length < edit.start) places.push(places.length + shift);
    const arrival = edit.move ? halvesOf(diff, edit).find(({ at, to }) => at < to) : undefined;
    while (places.length < edit.end) places.push(arrival && arrival.at + places.length - edit.start);
    shift = edit.to - edit.end;
  }
  while (places.length < diff.spoken.length) places.push(places.length + shift);
  return places;
}

/** The places in the rewrite that stand for a range of the spoken sentence, in order. Moved words are followed. */
export function offsetsInRewrite(diff, [start, end]) {
  const kept = placesInRewrite(diff).slice(start, end);
  const added = diff.edits
    .filter((edit) => !edit.move && edit.start < end && start < edit.end)
    .flatMap(({ at, to }) => Array.from({ length: to - at }, (_, index) => at + index));
  return [...kept.filter((place) => place !== undefined), ...added].sort((a, b) => a - b);
}

/** The same as a range, which is empty where the words are gone. It is null if a move has parted them. */
export function rangeInRewrite(diff, [start, end]) {
  const offsets = offsetsInRewrite(diff, [start, end]);
  if (offsets.length) {
    const [from, to] = [offsets[0], offsets.at(-1) + 1];
    return to - from === offsets.length ? [from, to] : null;
  }
  const edit = diff.edits.findLast((other) => other.start < start || (other.start === start && start < other.end));
  const cursor = edit && start < edit.end ? edit.at : start + (edit ? edit.to - edit.end : 0);
  return [cursor, cursor];
}

function editsAfterChange(diff, written, from, to) {
  const growth = written.length - diff.written.length;
  const before = diff.edits.filter((edit) => edit.to < from);
  const touched = diff.edits.filter((edit) => edit.to >= from && edit.at <= to);
  const after = diff.edits.filter((edit) => edit.at > to);
  const shiftAfter = (edit) => (edit ? edit.end - edit.to : 0);
  const at = Math.min(from, touched[0]?.at ?? from);
  const oldTo = Math.max(to, touched.at(-1)?.to ?? to);
  const start = at + shiftAfter(before.at(-1));
  const end = oldTo + shiftAfter(touched.at(-1) ?? before.at(-1));
  const [head, tail] = sharedEnds(diff.spoken.slice(start, end), written.slice(at, oldTo + growth));
  const joined = { start: start + head, end: end - tail, at: at + head, to: oldTo + growth - tail, move: 0 };
  const brokenMoves = touched.map(({ move }) => move);
  return [...before, joined, ...after.map((edit) => ({ ...edit, at: edit.at + growth, to: edit.to + growth }))]
    .filter((edit) => edit.start < edit.end || edit.at < edit.to)
    .map((edit) => (brokenMoves.includes(edit.move) ? { ...edit, move: 0 } : edit));
}

/** The diff for a rewrite that has just changed before the cursor. It serves until the server's own arrives. */
export function follow(diff, written, cursor) {
  if (written.join("") === diff.written.join("")) return diff;
  const [from, tail] = sharedEnds(diff.written, written, written.length - cursor);
  const to = diff.written.length - tail;
  const growth = written.length - diff.written.length;
  const earlier = (ranges) => ranges.filter(([, end]) => end <= from);
  const later = (ranges) => ranges.filter(([start]) => start >= to).map((range) => range.map((at) => at + growth));
  const [wordsBefore, wordsAfter] = [earlier(diff.writtenWords), later(diff.writtenWords)];
  const edges = [wordsBefore.at(-1)?.[1] ?? 0, from, to + growth, wordsAfter[0]?.[0] ?? written.length];
  const pieces = [edges.slice(0, 2), edges.slice(1, 3), edges.slice(2)].filter(([start, end]) => start < end);
  return {
    ...diff,
    written,
    edits: editsAfterChange(diff, written, from, to),
    writtenWords: [...wordsBefore, ...pieces, ...wordsAfter],
    stops: [...earlier(diff.stops), ...later(diff.stops)],
  };
}
