// The keys of the page that lists the finals like a ruling.

import { commandOf, controlOf, isForInputMethod, worksWhileTyping } from "./keys.js";

const STEPS = { ArrowUp: -1, ArrowDown: 1 };
const ticks = [...document.querySelectorAll("[name=tick]")];

let lastTick = ticks[0];
lastTick?.focus({ preventScroll: true });

document.addEventListener("focusin", ({ target }) => {
  if (ticks.includes(target)) lastTick = target;
});

document.addEventListener("keydown", (event) => {
  if (isForInputMethod(event)) return;
  const isTyping = event.target.matches("[name=why]");
  const control = controlOf(commandOf(event));
  if (control && (!isTyping || worksWhileTyping(event))) {
    event.preventDefault();
    if (event.repeat) return;
    if (!control.matches("input")) return control.click();
    control.focus();
    // Or what is typed would run into the reason that the field starts with.
    control.select();
  } else if (isTyping && event.key === "Escape") {
    (lastTick ?? event.target).focus();
  } else if (event.key === "Enter" && ticks.includes(event.target)) {
    // The browser would send the form, before the senior has read the rest.
    event.preventDefault();
    event.target.click();
  } else if (!isTyping && lastTick && event.key in STEPS && !worksWhileTyping(event)) {
    event.preventDefault();
    const next = ticks[ticks.indexOf(lastTick) + STEPS[event.key]] ?? lastTick;
    next.focus({ preventScroll: true });
    next.closest("li").scrollIntoView({ block: "center" });
  }
});
