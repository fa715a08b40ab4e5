// A video's band on its frame.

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

document.addEventListener("input", showBand);
