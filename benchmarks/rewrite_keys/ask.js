// Runs in the review page, for keyboard.py. Cursor keys are tried in a copy of the text box, which has the same lines.
window.ask = async ({ diffs, people, cursors, presses }) => {
  const script = (name) => import(document.querySelector(`link[href*="rewriting/${name}"]`).href);
  const [{ parseDiff }, wordEdits] = await Promise.all([script("diff"), script("word-edits")]);
  const form = document.querySelector("form.answer");
  form.askedDiffs ??= new Map();
  for (const diff of diffs) form.askedDiffs.set(diff.written, parseDiff(diff));

  const MOVES = {
    "Control+ArrowLeft": ["backward", "word"],
    "Control+ArrowRight": ["forward", "word"],
    ArrowUp: ["backward", "line"],
    ArrowDown: ["forward", "line"],
    Home: ["backward", "lineboundary"],
    End: ["forward", "lineboundary"],
  };
  const box = form.elements.written_text;
  if (!form.copyOfBox) {
    form.copyOfBox = Object.assign(box.cloneNode(), { name: "", tabIndex: -1 });
    const { fontSize, width } = getComputedStyle(box);
    // Out of the flow and unseen, so that the page is not drawn again for each question.
    Object.assign(form.copyOfBox.style, { fontSize, width, position: "fixed", top: 0, opacity: 0 });
    box.after(form.copyOfBox);
  }
  const copy = form.copyOfBox;
  copy.focus();
  const targets = cursors.map(([text, cursor]) => {
    if (copy.value !== text) copy.value = text;
    const entries = Object.entries(MOVES).map(([key, move]) => {
      copy.setSelectionRange(cursor, cursor);
      getSelection().modify("move", ...move);
      return [key, copy.selectionStart];
    });
    return Object.fromEntries(entries);
  });

  const outcomes = presses.map(([text, selection, last, command]) => {
    const outcome = wordEdits.BY_COMMAND[command](form.askedDiffs.get(text), selection, people, last);
    return outcome && [outcome.written.join(""), ...outcome.selection, outcome.person ?? ""];
  });
  return JSON.stringify([targets, outcomes]);
};
