// In an archived project, turns off the forms that the server would refuse. A form or a button that it still takes has
// the attribute data-while-archived.

const reason = document.getElementById("archived").innerText.trim();

function turnOffForms() {
  for (const form of document.querySelectorAll("main form:is([method=post], [hx-post]):not([data-while-archived])")) {
    for (const control of form.elements) {
      if (control.hasAttribute("data-while-archived")) continue;
      // Other fields stay enabled, since a request that only reads may need their values.
      if (["submit", "file"].includes(control.type)) Object.assign(control, { disabled: true, title: reason });
      else if ("readOnly" in control) control.readOnly = true;
    }
  }
}
turnOffForms();
document.addEventListener("htmx:afterSwap", turnOffForms);
