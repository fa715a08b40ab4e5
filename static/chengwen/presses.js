// Tells a key that was pressed twice by accident from a press that is meant for the next sentence.

// A double press comes this soon after the key was let go.
const DOUBLE_MS = 150;
// A hand that has let go of Ctrl too needs this long to press both keys again. What comes sooner is a program.
const CHORD_MS = 100;
// Presses that keep coming this fast are a run, and are all meant.
const RUN_MS = 400;

let last = { pressed: -Infinity, released: -Infinity };

document.addEventListener("keyup", ({ code, key, timeStamp }) => {
  if (["Control", "Meta", "Alt"].includes(key)) last.chordReleased = true;
  if (code === last.code && last.released === last.pressed) last.released = timeStamp;
});

/** Call it once for each press that would store the form. */
export function isDoublePress({ code, timeStamp }, form, edited) {
  const pause = timeStamp - last.released;
  const again = code === last.code && form !== last.form;
  const byHand = !last.chordReleased || pause >= CHORD_MS;
  if (again && byHand && pause < DOUBLE_MS && !edited && !last.inRun) return true;
  last = { code, form, pressed: timeStamp, released: timeStamp, inRun: again && timeStamp - last.pressed < RUN_MS };
  return false;
}

/** Resolves once another press would no longer be taken for a double one. */
export async function readyForPress() {
  const left = () => (last.inRun ? 0 : last.released + DOUBLE_MS - performance.now());
  while (left() > 0) await new Promise((resolve) => setTimeout(resolve, left()));
}
