// Shows the files of an upload, each in a row, and how the whole of it stands.

export const form = document.getElementById("drop");
const panel = form.querySelector(".dropped");
const rows = panel.querySelector("ul");
const parts = form.querySelector("template").content;
export const text = Object.fromEntries(
  [...parts.querySelectorAll("[data-text]")].map((p) => [p.dataset.text, p.textContent]),
);

const UNITS = ["B", "KB", "MB", "GB"];
const fill = (template, values) => template.replace(/{(\w+)}/g, (_match, name) => values[name].toLocaleString());

function sizeInWords(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), UNITS.length - 1);
  const number = bytes / 1024 ** power;
  return `${number.toFixed(power && number < 10 ? 1 : 0)} ${UNITS[power]}`;
}

export const isTaken = ({ state }) => state !== "skipped" && state !== "refused";

export function addRow(item, onRemove) {
  item.row = parts.querySelector("li").cloneNode(true);
  item.row.querySelector(".name").textContent = item.name;
  item.row.querySelector(".size").textContent = item.file ? sizeInWords(item.file.size) : "";
  item.row.querySelector("progress").ariaLabel = item.name;
  const button = item.row.querySelector("button");
  button.ariaLabel = `${button.dataset.remove}: ${item.name}`;
  button.onclick = () => {
    const neighbour = item.row.nextElementSibling ?? item.row.previousElementSibling;
    neighbour?.querySelector("button").focus();
    onRemove(item);
  };
  rows.append(item.row);
}

/** A refused file goes to the top, where it is seen among thousands. */
export function setState(item, state, reason = "") {
  item.state = item.row.dataset.state = state;
  item.row.querySelector(".outcome span").textContent = reason || text[state];
  setShare(item, state === "sent" ? 1 : 0);
  if (state === "refused") rows.prepend(item.row);
}

export function setShare(item, share) {
  item.share = item.row.querySelector("progress").value = share;
  if (item.state === "sending") item.row.querySelector(".outcome span").textContent = `${Math.floor(share * 100)}%`;
}

/** `phase` is a key of `text`. `trouble` has a `message`, and says whether it `pauses` and `needsSignIn`. */
export function showSummary(items, phase, hiddenCount, trouble) {
  const taken = items.filter(isTaken);
  const bytes = taken.reduce((sum, { file }) => sum + file.size, 0);
  const sent = taken.filter(({ state }) => state === "sent").length;
  const figures = [
    taken.length && fill(text.figures, { sent, total: taken.length, size: sizeInWords(bytes) }),
    items.length > taken.length && fill(text.leftOut, { n: items.length - taken.length }),
    hiddenCount && fill(text.hidden, { n: hiddenCount }),
  ];
  panel.querySelector("[data-figures]").textContent = figures.filter(Boolean).join(" · ");
  const status = panel.querySelector("[role=status]");
  if (status.textContent !== text[phase]) status.textContent = text[phase];

  const bar = panel.querySelector(":scope > progress");
  bar.hidden = !bytes;
  bar.value = bytes && taken.reduce((sum, { file, share }) => sum + file.size * share, 0) / bytes;
  rows.hidden = !items.length;
  panel.querySelector("[data-cancel]").hidden = false;
  panel.querySelector("[data-retry]").hidden = !trouble?.pauses;
  panel.querySelector(".primary").disabled = phase === "nothing" || phase === "finishing";
  form.querySelector(".zone").inert =
    rows.inert =
    panel.querySelector("[data-cancel]").disabled =
      phase === "finishing";

  const notice = panel.querySelector("[role=alert]");
  notice.hidden = !trouble;
  const message = notice.querySelector("span");
  if (trouble && message.textContent !== trouble.message) message.textContent = trouble.message;
  notice.querySelector("a").hidden = !trouble?.needsSignIn;
}

export function clear() {
  rows.replaceChildren();
  delete form.dataset.listing;
  form.querySelector(".zone").inert = false;
  form.querySelector("[data-picks-with]").focus();
}
