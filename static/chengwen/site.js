// What every page needs.

export function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
}

// Signing in again, in another tab, changes the token that this page was sent.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb === "post") detail.parameters.csrfmiddlewaretoken = csrfToken();
});

export function failureNotice(status) {
  const notices = document.getElementById("request-failures").content;
  return (
    notices.querySelector(`[data-status~="${status}"]`) ?? notices.querySelector("[data-status=other]")
  ).cloneNode(true);
}

// htmx leaves the page as it is when a request fails, so an old result would pass for the new one.
function showFailure({ detail: { elt, target, xhr } }) {
  if (xhr.status && xhr.status < 400) return;
  elt.failure?.remove();
  // A job's card has its own words for a server that is gone, until the next answer replaces it.
  if (elt.id === "job") {
    const refused = xhr.status >= 400 && xhr.status < 500;
    for (const part of elt.querySelectorAll("[data-live], [data-unreachable]"))
      part.hidden = refused || part.hasAttribute("data-live");
    if (!refused) return;
  }
  elt.failure = failureNotice(xhr.status);
  // What asks again by itself has to stay on the page.
  if (target.contains(elt)) elt.before(elt.failure);
  else target.replaceChildren(elt.failure);
}
for (const name of ["htmx:responseError", "htmx:sendError", "htmx:timeout"])
  document.addEventListener(name, showFailure);
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => detail.elt.failure?.remove());

// The server counts days in the reader's time zone. The first use of Intl takes as long as laying out a page, and
// only later requests need the zone, so the page does not wait for it.
function rememberTimeZone() {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const secure = location.protocol === "https:" ? "; secure" : "";
  document.cookie = `time_zone=${timeZone}; path=/; max-age=31536000; samesite=lax${secure}`;
}
addEventListener("load", () => setTimeout(rememberTimeZone));

const MINUTE_MS = 60_000;
function showLocalTimes() {
  for (const time of document.querySelectorAll("time[datetime]")) {
    const moment = new Date(time.dateTime);
    const onTheClock = new Date(moment - moment.getTimezoneOffset() * MINUTE_MS);
    time.textContent = onTheClock.toISOString().slice(0, 16).replace("T", " ");
  }
}
showLocalTimes();
document.addEventListener("htmx:afterSwap", showLocalTimes);

// navigator.clipboard is absent on a plain-HTTP address in the local network.
function copy(button, text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  if (!document.execCommand("copy")) return document.removeEventListener("copy", fill);
  button.dataset.idle ??= button.textContent;
  button.textContent = button.dataset.done;
  setTimeout(() => (button.textContent = button.dataset.idle), 2000);
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const button = target.closest("[data-copies], [data-copy]");
  if (button) copy(button, button.dataset.copy ?? document.getElementById(button.dataset.copies).value);
  if (target.dataset.picks) {
    for (const group of target.form.querySelectorAll("[role=radiogroup]:not(:has(:checked))"))
      group.querySelector(`[value=${target.dataset.picks}]`).checked = true;
  }
  if (target.dataset.confirm && !confirm(target.dataset.confirm)) event.preventDefault();
  if (target.dataset.sendsTicked) {
    const ticked = new FormData(target.form).getAll("document").map((id) => ["document", id]);
    location.href = `${target.dataset.sendsTicked}?${new URLSearchParams(ticked)}`;
  }
  for (const dropdown of openDropdowns()) if (!dropdown.contains(target)) dropdown.open = false;
});

const openDropdowns = () => document.querySelectorAll(".dropdown[open]");
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") for (const dropdown of openDropdowns()) dropdown.open = false;
});

// On a phone these tables have no head, so each cell shows its column's name.
function nameCells() {
  for (const table of document.querySelectorAll("table.stacks:has(thead)")) {
    const names = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.trim());
    for (const tick of table.tHead.querySelectorAll("input")) tick.parentNode.dataset.all = tick.ariaLabel;
    for (const cell of table.querySelectorAll("tbody td:not([colspan])"))
      if (names[cell.cellIndex] && cell.textContent.trim()) cell.dataset.column = names[cell.cellIndex];
  }
}
nameCells();
document.addEventListener("htmx:afterSwap", nameCells);

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-on-change] :is(select, [type=checkbox])")) target.form.requestSubmit();
  if (target.dataset.ticksAll)
    for (const tick of target.form.querySelectorAll(`[name=${target.dataset.ticksAll}]`)) tick.checked = target.checked;
  if (target.dataset.chooses) target.form.elements.scheme.value = target.dataset.chooses;
});

// A double click sends no form twice. One that is marked as slow also shows that it is at work, and stays locked.
const DOUBLE_CLICK_MS = 1000;
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  const isRepeat = event.timeStamp - (form.sentAt ?? -Infinity) < DOUBLE_CLICK_MS;
  if (isRepeat || form.getAttribute("aria-busy") === "true") return event.preventDefault();
  form.sentAt = event.timeStamp;
  if (form.hasAttribute("data-once")) form.setAttribute("aria-busy", "true");
});
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("[data-once]")) form.setAttribute("aria-busy", "false");
});
