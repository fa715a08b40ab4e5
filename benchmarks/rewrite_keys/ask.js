// Runs in the review page, for keyboard.py. Cursor keys are tried in a copy of the text box, which has the same lines.
async (question) => {
  const { diffs, people, cursors, presses } = JSON.parse(question);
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
  const copy = Object.assign(document.createElement("textarea"), { className: "zh", lang: "zh-Hans" });
  copy.style.fontSize = getComputedStyle(form.elements.written_text).fontSize;
  form.elements.written_text.after(copy);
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
  copy.remove();

  const outcomes = presses.map(([text, selection, last, command]) => {
    const outcome = wordEdits.BY_COMMAND[command](form.askedDiffs.get(text), selection, people, last);
    return outcome && [outcome.written.join(""), ...outcome.selection, outcome.person ?? ""];
  });
  return JSON.stringify([targets, outcomes]);
};
