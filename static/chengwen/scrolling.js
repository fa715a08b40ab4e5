// Keeps what a person works on in sight on a low screen, since keys do not scroll the page as a mouse does.

const MARGIN_PIXELS = 8;

/** How far the page has to scroll down for all of the element to be seen. */
export const belowScreen = (element) => element.getBoundingClientRect().bottom - innerHeight;

const saveButton = (form) => form.querySelector("[data-command=save]");

/** Brings the labels and alerts under the text box into sight, but never at the cost of the spoken sentence. */
export function showAnswer(form) {
  const room = form.querySelector(".spoken").getBoundingClientRect().top - MARGIN_PIXELS;
  scrollBy(0, Math.max(0, Math.min(belowScreen(saveButton(form)) + MARGIN_PIXELS, room)));
}

/** Puts the heading, which says "Saved", at the top of the screen, if that shows more of a sentence that has just
 * opened. It is the same place for each sentence, so the page then stands still. */
export function showSentence(form) {
  const heading = form.closest("#work")?.querySelector(".where");
  const versions = form.querySelector(".choices-to-rule");
  // The reason for a refusal has been scrolled to, and matters more.
  if (!heading || form.querySelector(".save-error p")) return;
  const distance = heading.getBoundingClientRect().top - MARGIN_PIXELS;
  const covered = document.querySelector(".ruled")?.offsetHeight ?? 0;
  const isCutOff = belowScreen(versions ?? saveButton(form)) + covered > 0;
  const wouldFit = belowScreen(versions ?? form.querySelector(".labels")) + covered <= distance;
  if (distance > 0 ? isCutOff : wouldFit) scrollBy(0, distance);
}
