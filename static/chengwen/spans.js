// Labels on spans. The server counts code points, and the browser UTF-16 units; this file converts.

/** How many characters of the spoken sentence come before a place in its diff. */
function offsetAt(spoken, node, offset) {
  const range = new Range();
  range.selectNodeContents(spoken);
  const side = range.comparePoint(node, offset);
  if (side < 0) return 0;
  if (side === 0) range.setEnd(node, offset);
  const before = range.cloneContents();
  for (const inserted of before.querySelectorAll("ins")) inserted.remove();
  return [...before.textContent].length;
}

function selectedSpan(spoken) {
  const selection = getSelection();
  const range = selection.rangeCount ? selection.getRangeAt(0) : null;
  if (!range?.intersectsNode(spoken)) return null;
  return [offsetAt(spoken, range.startContainer, range.startOffset), offsetAt(spoken, range.endContainer, range.endOffset)];
}

/** Marks the selection with the button's label; with nothing selected, the whole sentence. */
export function addSpan(form, button) {
  const spoken = form.querySelector(".spoken");
  const characters = [...spoken.dataset.spoken];
  const [start, end] = selectedSpan(spoken) ?? [0, characters.length];
  const value = `${button.dataset.code}:${start}:${end}`;
  if (new FormData(form).getAll("label").includes(value)) return;
  const item = form.querySelector(".new-span").content.cloneNode(true);
  item.querySelector("input").value = value;
  item.querySelector("span").textContent = button.querySelector("span").textContent;
  item.querySelector("q").textContent = characters.slice(start, end).join("") || "‸";
  form.querySelector(".spans").append(item);
  form.elements.written_text.focus();
}
