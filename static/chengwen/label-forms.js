// Each label has a form of its own, and sending one loads the page again. What was typed in the others comes along,
// with the token of what they showed, so that a colleague's edit is still noticed.

// By the project's id, since its name, and so the address, may change between the two pages.
const STORAGE_KEY = `label-forms:${document.querySelector("script[data-project]").dataset.project}`;
const forms = [...document.querySelectorAll("form:has([name=label])")];
const edited = new Set(forms.filter((form) => form.querySelector("[role=alert]")));

function restore(form, fields) {
  for (const [name, value] of Object.entries(fields)) {
    if (name !== "csrfmiddlewaretoken" && form.elements[name]) form.elements[name].value = value;
  }
  form.querySelector("[data-carried]").hidden = false;
  form.closest("details").open = true;
  edited.add(form);
}

const carried = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]");
sessionStorage.removeItem(STORAGE_KEY);

for (const form of forms) {
  const fields = carried.find(({ label }) => label === form.elements.label.value);
  if (fields) restore(form, fields);
  form.addEventListener("input", ({ target }) => {
    if (target.name !== "into") edited.add(form);
  });
  form.addEventListener("submit", () => {
    const others = [...edited].filter((other) => other !== form);
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(others.map((other) => Object.fromEntries(new FormData(other)))));
  });
}
