// A video's band on its frame, and the proofreading of its lines.

import { csrfToken } from "./site.js";

const EDGES = ["top", "bottom", "left", "right"];

function showBand() {
  const band = document.querySelector(".band");
  if (!band) return;
  const [top, bottom, left, right] = EDGES.map((edge) => band.closest("form").elements[edge].valueAsNumber);
  band.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
}

showBand();
document.addEventListener("htmx:load", showBand);

document.addEventListener("pointerdown", (down) => {
  const frame = down.target.closest(".framed");
  if (!frame) return;
  const place = ({ clientX, clientY }, box = frame.getBoundingClientRect()) => ({
    x: (clientX - box.left) / box.width,
    y: (clientY - box.top) / box.height,
  });
  const percentages = (from, to) =>
    [Math.min(from, to), Math.max(from, to)].map((share) => Math.max(0, Math.min(100, 100 * share)).toFixed(1));
  const from = place(down);
  frame.setPointerCapture(down.pointerId);
  frame.onpointermove = (move) => {
    const values = [...percentages(from.y, place(move).y), ...percentages(from.x, place(move).x)];
    EDGES.forEach((edge, index) => (frame.closest("form").elements[edge].value = values[index]));
    showBand();
  };
  frame.onlostpointercapture = () => (frame.onpointermove = null);
});

document.addEventListener("input", ({ target }) => {
  target.closest(".proof")?.classList.remove("checked");
  showBand();
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches(".proof")) return;
  event.preventDefault();
  const { text, shown } = form.elements;
  const { striking } = form.closest("ul").dataset;
  if (striking && shown.value && !/[\p{L}\p{N}]/u.test(text.value) && !confirm(striking)) return;
  const body = new URLSearchParams({ text: text.value, shown: shown.value, csrfmiddlewaretoken: csrfToken() });
  const next = form.parentElement.nextElementSibling?.querySelector("[name=text]");
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "center" });
  const reply = await fetch(form.action, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ error: form.closest("ul").dataset.unconfirmed, shown: shown.value }));
  shown.value = reply.shown.split(/\s+/).join(" ");
  form.querySelector(".failed").textContent = reply.error ?? "";
  if (reply.error) return form.scrollIntoView({ block: "nearest" });
  if (text.value !== body.get("text")) return;
  text.value = shown.value;
  form.classList.add("checked");
});

addEventListener("beforeunload", (event) => {
  if ([...document.querySelectorAll(".proof")].some(({ elements }) => elements.text.value !== elements.shown.value))
    event.preventDefault();
});
