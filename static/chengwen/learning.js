// Two small parts of the pages with an answer form, which come and go with the sentence that is shown.

import { fetchPart } from "./commands.js";

// A senior who rules faster than this has moved on, and the server is spared the search.
const SEARCH_DELAY_MS = 250;

/** Counts the finals that go against a ruling. It asks after the page is shown, since that may take a second. */
customElements.define(
  "similar-finals",
  class extends HTMLElement {
    connectedCallback() {
      this.timer = setTimeout(async () => {
        const part = await fetchPart(this.dataset.address);
        if (part) this.querySelector("[role=status]").replaceChildren(part);
      }, SEARCH_DELAY_MS);
    }

    disconnectedCallback() {
      clearTimeout(this.timer);
    }
  },
);

// The next sentence is fetched ahead, so its page may still have the mark after the guideline has been opened.
let readVersion = 0;

customElements.define(
  "unread-guideline",
  class extends HTMLElement {
    connectedCallback() {
      this.hidden = Number(this.dataset.version) <= readVersion;
    }
  },
);

document.addEventListener("click", ({ target }) => {
  const mark = target.closest("[data-command=guideline]")?.querySelector("unread-guideline");
  if (!mark) return;
  readVersion = Number(mark.dataset.version);
  mark.hidden = true;
});
