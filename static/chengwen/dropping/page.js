// Takes the files and folders that are dropped on the Documents page, or chosen there. The rest is loaded when needed.

const form = document.getElementById("drop");
const cover = form.querySelector(".drop-cover");
const hasFiles = ({ dataTransfer }) => dataTransfer.types.includes("Files");
// The form for a table of details has a file input of its own.
const isOtherInput = ({ target }) => target.matches?.("[type=file]") && target.form !== form;

/** Each source is a File, or an entry of the file system. */
async function take(sources) {
  if (!sources.length) return;
  const queue = await import("./queue.js").catch(() => null);
  form.dataset.listing = "";
  if (queue) return queue.add(sources);
  const notice = form.querySelector("[role=alert]");
  notice.querySelector("span").textContent = form
    .querySelector("template")
    .content.querySelector("[data-text=unloaded]").textContent;
  notice.hidden = false;
}

let depth = 0; // a drag enters each element before it leaves the last
function moveBy(steps, event) {
  if (!hasFiles(event)) return;
  depth = Math.max(depth + steps, 0);
  cover.hidden = !depth || (steps >= 0 && isOtherInput(event));
}
addEventListener("dragenter", (event) => moveBy(1, event));
addEventListener("dragleave", (event) => moveBy(-1, event));
addEventListener("dragover", (event) => {
  moveBy(0, event);
  if (hasFiles(event) && !isOtherInput(event)) event.preventDefault();
});
addEventListener("drop", (event) => {
  moveBy(-depth, event);
  if (!hasFiles(event) || isOtherInput(event)) return;
  event.preventDefault();
  // The items can be read only during the event.
  const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
  take(items.map((item) => item.webkitGetAsEntry() ?? item.getAsFile()).filter(Boolean));
  form.scrollIntoView({ block: "nearest" });
});

form.addEventListener("click", ({ target }) => {
  const input = target.closest("[data-picks-with]")?.dataset.picksWith;
  if (input) form.elements[input].click();
});
form.addEventListener("change", ({ target }) => {
  take([...target.files]);
  target.value = "";
});
