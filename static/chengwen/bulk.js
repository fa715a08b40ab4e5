// Ticks on a list of sentences: how many there are, the tick for all of them, ranges with Shift, and the keys.

const TICKS = "[name=sentence][type=checkbox], [name=tick]";
let lastClicked = null;

function showTicks() {
  const ticks = [...document.querySelectorAll(TICKS)];
  const count = ticks.filter((tick) => tick.checked).length;
  const forPage = document.querySelector("[data-ticks-all]");
  if (forPage) {
    forPage.checked = count > 0 && count === ticks.length;
    forPage.indeterminate = count > 0 && count < ticks.length;
  }
  const counter = document.getElementById("ticked-count");
  if (counter) counter.textContent = count;
}

document.addEventListener("click", ({ target, shiftKey }) => {
  if (!target.matches(TICKS)) return;
  const ticks = [...document.querySelectorAll(TICKS)];
  if (shiftKey && ticks.includes(lastClicked)) {
    const ends = [ticks.indexOf(lastClicked), ticks.indexOf(target)];
    for (const tick of ticks.slice(Math.min(...ends), Math.max(...ends) + 1)) tick.checked = target.checked;
  }
  lastClicked = target;
});

// Enter would otherwise send the form, before the action is chosen or with a change that was to be unticked.
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!target.matches(`${TICKS}, [data-ticks-all], [name=all]`)) return;
  const ticks = [...document.querySelectorAll(TICKS)];
  const place = ticks.indexOf(target);
  const next = {
    ArrowDown: ticks[place + 1] ?? target,
    ArrowUp: ticks[place - 1] ?? target,
    Enter: target.form.querySelector("[name=kind], [value=apply]"),
  }[key];
  if (!next) return;
  event.preventDefault();
  next.focus();
});

// Runs after site.js has followed the tick for the whole page.
addEventListener("change", ({ target }) => {
  const fields = target.form?.elements;
  if (target.name === "all") {
    for (const tick of document.querySelectorAll(TICKS)) tick.checked = target.checked;
  } else if (target.matches(`${TICKS}, [data-ticks-all]`) && !target.checked && fields.all) {
    fields.all.checked = false;
  } else if (target.name === "kind" && target.value === "replace" && !fields.find.value) {
    const filters = new URLSearchParams(fields.filters.value);
    fields.find.value = filters.get("q") ?? "";
    fields.is_regex.checked = Boolean(filters.get("regex"));
  }
  showTicks();
});

addEventListener("pageshow", showTicks);
document.addEventListener("htmx:afterSwap", showTicks);
