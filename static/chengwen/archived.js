// In an archived project, turns off the forms that the server would refuse. A form or a button that it still takes has
// the attribute data-while-archived. A button that saves without a form has data-saves.

const reason = document.getElementById("archived").innerText.trim();

const turnOff = (button) => Object.assign(button, { disabled: true, title: reason });

function turnOffForms() {
  document.querySelectorAll("[data-saves]").forEach(turnOff);
  for (const form of document.querySelectorAll("main form:is([method=post], [hx-post]):not([data-while-archived])")) {
    for (const control of form.elements) {
      if (control.hasAttribute("data-while-archived")) continue;
      // Other fields stay enabled, since a request that only reads may need their values.
      if (["submit", "file"].includes(control.type)) turnOff(control);
      else if ("readOnly" in control) control.readOnly = true;
    }
  }
}
turnOffForms();
document.addEventListener("htmx:afterSwap", turnOffForms);
