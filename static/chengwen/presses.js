// Tells a key that was pressed twice by accident from a press that is meant for the next sentence.

// A double press comes this soon after the key was let go.
const DOUBLE_MS = 150;
// No finger presses again sooner than this, but a program does.
const FINGER_MS = 80;
// Presses that keep coming this fast are a run, and are all meant.
const RUN_MS = 400;

let last = { pressed: -Infinity, released: -Infinity };

document.addEventListener("keyup", ({ code, timeStamp }) => {
  if (code === last.code && last.released === last.pressed) last.released = timeStamp;
});

/** Call it once for each press that would store the form. */
export function isDoublePress({ code, timeStamp }, form, edited) {
  const gap = timeStamp - last.pressed;
  const again = code === last.code && form !== last.form;
  if (again && !edited && !last.inRun && gap >= FINGER_MS && timeStamp - last.released < DOUBLE_MS) return true;
  last = { code, form, pressed: timeStamp, released: timeStamp, inRun: again && gap < RUN_MS };
  return false;
}

/** Resolves once another press would no longer be taken for a double one. */
export async function readyForPress() {
  const left = () => (last.inRun ? 0 : last.released + DOUBLE_MS - performance.now());
  while (left() > 0) await new Promise((resolve) => setTimeout(resolve, left()));
}
