// Puts unsaved changes, as `Transcript.unsaved` gives them, on a transcript that others may have changed meanwhile.

/** Makes one step of all that still fits. Returns the lines that were typed into sentences which are gone. */
export function restore(transcript, { changes, speakers: speakerEdits }) {
  const speakers = restoredSpeakers(transcript, speakerEdits);
  const speakerIndex = (name) => {
    const index = transcript.speakerNamed(name, speakers);
    return index >= 0 ? index : speakers.push({ name, role: "" }) - 1;
  };
  const indexes = new Map(transcript.rows.map((row, index) => [row.id, index]));
  const places = transcript.rows.map((row) => [row]); // what will stand in each row's place
  const allText = linesOf(transcript.rows.map((row) => row.text.trim()));
  const misfits = [];
  let first = null;

  for (const change of changes) {
    const start = indexes.get(change.old_ids[0]);
    const old = transcript.rows.slice(start, start + change.old_ids.length);
    const isAsSaved = (id, offset) =>
      old[offset]?.id === id && !old[offset].locked && transcript.hasSavedText(old[offset]);
    if (!change.old_ids.every(isAsSaved)) {
      const isThereAlready = allText.includes(linesOf(change.new.map((row) => row.text.trim())));
      if (!isThereAlready && !change.onlyConfirms) misfits.push(...change.new.map(lineOf));
      continue;
    }
    const rows = change.new.map((row, offset) => {
      // Where the person left the speaker alone, someone else's change of it stands.
      const leftAlone = change.shown.findIndex(([name, guess]) => name === row.speaker && guess === row.guess);
      const { speaker, guess } = old[leftAlone] ?? { speaker: speakerIndex(row.speaker), guess: row.guess };
      return { ...old[0], ...row, id: offset ? null : old[0].id, end: old.at(-1).end, speaker, guess };
    });
    places.fill([], start, start + old.length);
    places[start] = rows;
    first ??= start;
  }
  const rows = places.flat();
  if (rows.length && (first !== null || speakerEdits.length)) {
    const index = Math.min(first ?? 0, rows.length - 1);
    transcript.edit({ rows, speakers, caret: { index, offset: 0 } });
  }
  return misfits;
}

const linesOf = (texts) => `\n${texts.map((text) => `${text}\n`).join("")}`;
const lineOf = ({ speaker, text }) => (speaker ? `${speaker}：${text}` : text);

function restoredSpeakers(transcript, edits) {
  const speakers = [...transcript.speakers];
  const renamed = edits.map(({ old_name: oldName }) => (oldName === null ? -1 : transcript.speakerNamed(oldName)));
  for (const [position, { name, role }] of edits.entries()) {
    const index = renamed[position];
    const namesake = transcript.speakerNamed(name, speakers);
    const isFree = namesake < 0 || renamed.includes(namesake) || !transcript.savedSpeakers[namesake];
    if (!isFree) continue;
    if (index >= 0 && namesake >= 0 && !renamed.includes(namesake)) speakers[namesake] = { name, role, unlisted: true };
    const target = [index, namesake, speakers.length].find((candidate) => candidate >= 0);
    speakers[target] = { name, role };
  }
  return speakers;
}
