// Reading and writing the answer in the form: its text, and its tags as [value, note].
// A value is a label's code, or code:start:end in code points.

export const given = (form) => (form.parsed ??= JSON.parse(form.dataset.given));
export const box = (form) => form.elements.written_text;
export const onSpans = (form) => form.querySelector(".spans").hasAttribute("data-empty");

export function parseTag(value) {
  const [code, start, end] = value.split(":");
  return start === undefined ? { code } : { code, start: Number(start), end: Number(end) };
}

export function labelName(form, code) {
  return form.querySelector(`.label[data-code="${CSS.escape(code)}"] span`)?.textContent ?? code;
}

export function quote(form, { start, end }) {
  return start === undefined ? "" : [...given(form).spoken].slice(start, end).join("") || "‸";
}

export function readTags(form) {
  const data = new FormData(form);
  return data.getAll("label").map((value) => [value, data.get(`note:${value}`) ?? ""]);
}

export function writeTags(form, tags) {
  const values = tags.map(([value]) => value);
  for (const tick of form.querySelectorAll(".label input")) tick.checked = values.includes(tick.value);
  const place = ([value]) => parseTag(value).start ?? -1;
  const items = [...tags]
    .sort((a, b) => place(a) - place(b))
    .map(([value, note]) => {
      const item = form.querySelector(".new-tag").content.firstElementChild.cloneNode(true);
      const tag = parseTag(value);
      item.querySelector("span").textContent = labelName(form, tag.code);
      Object.assign(item.querySelector(".spans-note"), { name: `note:${value}`, value: note });
      if (onSpans(form)) {
        item.querySelector("[name=label]").value = value;
        item.querySelector("q").textContent = quote(form, tag);
        item.querySelector(".failed").hidden = tag.start !== undefined;
      }
      return item;
    });
  form.querySelector(".spans").replaceChildren(...items);
}

/** Changes the tags as the person asked, and tells the form's listeners. */
export function changeTags(form, tags) {
  // What the person has taken off is never suggested again.
  form.declined ??= new Set();
  for (const [value] of readTags(form)) if (!tags.some(([kept]) => kept === value)) form.declined.add(value);
  writeTags(form, tags);
  form.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Replaces the rewrite the way typing would, so that Ctrl+Z brings the old one back. */
export function changeText(form, text) {
  box(form).focus();
  box(form).select();
  document.execCommand(text ? "insertText" : "delete", false, text);
}

/** The labels that the edits suggest, less those that the person has already decided on. */
export function suggestions(form) {
  const chosen = readTags(form).map(([value]) => parseTag(value));
  const decided = (tag) => (other) =>
    tag.start === undefined || other.start === undefined
      ? tag.code === other.code
      : (tag.code === other.code || other.end - other.start < [...given(form).spoken].length) &&
        (tag.start === tag.end || other.start === other.end
          ? other.start <= tag.end && tag.start <= other.end
          : other.start < tag.end && tag.start < other.end);
  return JSON.parse(form.querySelector(".findings").dataset.suggested).filter(
    (value) => !form.declined?.has(value) && !chosen.some(decided(parseTag(value))),
  );
}
