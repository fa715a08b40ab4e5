// What every page needs.

export function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
}

// Signing in again, in another tab, changes the token that this page was sent.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb === "post") detail.parameters.csrfmiddlewaretoken = csrfToken();
});

// A job's card that cannot be refreshed says so, until the next answer replaces it.
for (const failure of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  document.addEventListener(failure, ({ target }) => {
    if (target.id !== "job") return;
    for (const part of target.querySelectorAll("[data-live], [data-unreachable]")) part.hidden = part.hasAttribute("data-live");
  });
}

for (const time of document.querySelectorAll("time[datetime]")) {
  const style = { dateStyle: "medium", timeStyle: "short" };
  time.textContent = new Date(time.dateTime).toLocaleString(document.documentElement.lang, style);
}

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
    for (const group of target.form.querySelectorAll("[role=radiogroup]:not(:has(:checked))")) group.querySelector(`[value=${target.dataset.picks}]`).checked = true;
  }
  if (target.dataset.confirm && !confirm(target.dataset.confirm)) event.preventDefault();
  if (target.dataset.sendsTicked) {
    const ticked = new FormData(target.form).getAll("document").map((id) => ["document", id]);
    location.href = `${target.dataset.sendsTicked}?${new URLSearchParams(ticked)}`;
  }
  if (!target.closest(".account")) document.querySelector(".account")?.removeAttribute("open");
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-on-change] select")) target.form.requestSubmit();
  if (target.hasAttribute("data-ticks-all")) for (const tick of target.form.querySelectorAll("[name=document]")) tick.checked = target.checked;
  if (target.dataset.chooses) target.form.elements.scheme.value = target.dataset.chooses;
});

// A slow form shows that it is at work, and is sent once.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.hasAttribute("data-once")) return;
  if (form.ariaBusy === "true") event.preventDefault();
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("[data-once]")) form.ariaBusy = "false";
});
