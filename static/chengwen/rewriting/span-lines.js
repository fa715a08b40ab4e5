// The line under each span, in its label's look and with its label's number. Spans that overlap lie in lanes.

import { lookOf, parseLabel, readLabels } from "../answer.js";
import { offsetsInRewrite } from "./diff.js";

const LANES = 3;

function addLine(character, classes, number) {
  const line = Object.assign(document.createElement("i"), { className: `span-line ${classes}` });
  if (number) line.dataset.number = number;
  character.append(line);
}

/** With `shown` false, only clears them. A span's words keep its line in the rewrite, wherever they are there. */
export function drawSpanLines(form, shown) {
  for (const line of form.querySelectorAll(".span-line")) line.remove();
  const { spoken, written } = form.characters;
  const spans = readLabels(form)
    .map(([value]) => parseLabel(value))
    .filter(({ start }) => shown && start !== undefined)
    .sort((a, b) => a.start - b.start || b.end - a.end);
  const laneEnds = [];
  for (const { code, start, end } of spans) {
    const { classes, number } = lookOf(form, code);
    if (start === end) {
      addLine(spoken[start] ?? spoken.at(-1), `${classes} point ${spoken[start] ? "" : "last"}`, number);
      continue;
    }
    const free = laneEnds.findIndex((laneEnd) => laneEnd <= start);
    const lane = free < 0 ? laneEnds.length : free;
    laneEnds[lane] = end;
    const inLane = `${classes} lane-${lane % LANES}`;
    spoken.slice(start, end).forEach((character, index) => addLine(character, inLane, index === 0 && number));
    for (const offset of offsetsInRewrite(form.diff, [start, end])) addLine(written[offset], inLane);
    for (const character of spoken.slice(start, end)) character.classList.add("marked");
  }
}
